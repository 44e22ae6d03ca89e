"""Tests on the real Stripe 82 files, which are skipped without them."""

import tarfile

import numpy as np
import pytest

from zcast.core.ids import find_row_indices
from zcast.surveys.stripe82 import provider_files
from zcast.surveys.stripe82.labels import OTHER, QUASAR, assign_labels

DR14_QUASAR_COUNT = 8236


@pytest.fixture(scope="module")
def directory(data_directory):
    return data_directory / "stripe82"


@pytest.mark.slow
def test_archives_agree_point_for_point(directory, tmp_path):
    """An RR Lyrae has the same curve in both archives, so the format cannot reveal the class."""
    rr_lyrae = provider_files.read_rr_lyrae(
        directory / "table3.dat.gz", directory / "table1.tar.gz"
    )
    assert rr_lyrae.row_count == 409

    ids = [4099, 13350]
    header, first_row, *_ = (directory / "uwvsc/catalog_8rows.txt").read_text().splitlines()
    values = first_row.split(maxsplit=1)[1]
    (tmp_path / "table").write_text("\n".join([header, *(f"{id_} {values}" for id_ in ids)]))
    with tarfile.open(tmp_path / "curves.tar", "w") as archive:
        archive.add(directory / "uwvsc", "AllLCs")
    variables = provider_files.read_variables(tmp_path / "table", tmp_path / "curves.tar")
    assert variables.ids.tolist() == ids

    matched = rr_lyrae.light_curves.select_rows(find_row_indices(rr_lyrae.ids, variables.ids))
    expected = matched.flatten_points().to_columns()
    for name, values in variables.light_curves.flatten_points().to_columns().items():
        np.testing.assert_allclose(values, expected[name], rtol=0, atol=1e-5)


def test_every_delta_scuti_is_read(directory):
    assert len(provider_files.read_delta_scuti_ids(directory / "uwvsc/delta_scuti.txt")) == 104


def test_no_dr14_quasar_is_labelled_other(directory):
    member_ids = np.unique(provider_files.read_member_ids(directory / "uwvsc/feature_matrix.csv"))
    dr14_ids = provider_files.read_id_list(directory / "uwvsc/ID_spec_QSO")
    is_confirmed = np.isin(member_ids, dr14_ids)
    assert (len(member_ids), is_confirmed.sum()) == (67_507, DR14_QUASAR_COUNT)

    macleod_ids = np.loadtxt(directory / "DB_QSO_S82.dat.gz", int, usecols=0)
    redshift = np.where(np.isin(member_ids, macleod_ids), 1.0, np.nan)
    pulsator_ids = np.concatenate(
        [
            np.loadtxt(directory / "table3.dat.gz", int, usecols=0),
            provider_files.read_delta_scuti_ids(directory / "uwvsc/delta_scuti.txt"),
        ]
    )
    labels = assign_labels(member_ids, redshift, pulsator_ids=pulsator_ids, dr14_ids=dr14_ids)
    blind_labels = assign_labels(member_ids, redshift, pulsator_ids=pulsator_ids, dr14_ids=[])
    assert (labels[is_confirmed] == QUASAR).all()
    # MacLeod's whole table has 6,574 members of the catalogue, and a subset of it has fewer.
    assert np.sum(blind_labels[is_confirmed] == OTHER) >= DR14_QUASAR_COUNT - 6574
