from dataclasses import replace

import numpy as np
import pytest

from zcast.core.ids import find_row_indices
from zcast.core.provenance import make_provenance
from zcast.data.dataset import read_dataset, write_dataset
from zcast.surveys.stripe82.extinction import ReddeningTable, estimate_reddening
from zcast.surveys.stripe82.labels import OTHER, PULSATOR, QUASAR, assign_labels
from zcast.surveys.stripe82.sample import merge_sources


def select_ids(records, ids):
    return records.select_rows(find_row_indices(records.ids, ids))


def select_real(sample):
    return sample.select_rows(~sample.annotations["simulated"])


@pytest.mark.parametrize(
    ("fixture_name", "hidden_quasar_label"), [("sample", QUASAR), ("blind_sample", OTHER)]
)
def test_sample_recovers_labels_and_redshifts(
    request, true_objects, fixture_name, hidden_quasar_label
):
    objects = select_real(request.getfixturevalue(fixture_name))
    truth = select_ids(true_objects, objects.ids)
    labels = {"quasar": QUASAR, "rr_lyrae": PULSATOR, "delta_scuti": PULSATOR, "star": OTHER}
    labels["hidden_quasar"] = hidden_quasar_label
    assert set(truth.kind) == set(labels)
    assert objects.annotations["label"].tolist() == [labels[kind] for kind in truth.kind]
    expected_redshift = np.where(truth.kind == "quasar", truth.redshift, np.nan)
    np.testing.assert_allclose(objects.redshift, expected_redshift, atol=1e-5)
    np.testing.assert_allclose(objects.ra, truth.ra, atol=1e-5)


def test_sample_removes_extinction(true_objects, sources, sample):
    objects = select_real(sample)
    true_ebv = select_ids(true_objects, objects.ids).ebv
    np.testing.assert_allclose(objects.annotations["ebv"], true_ebv, atol=0.006)

    variables = sources[0]
    raw = variables.light_curves.flatten_points()
    corrected = select_ids(objects, variables.ids).light_curves.flatten_points()
    u_extinction = 5.155 * select_ids(true_objects, variables.ids).ebv[raw.object_index]
    expected = u_extinction * np.array([1, 0.736, 0.534, 0.405, 0.287])[raw.band]
    np.testing.assert_allclose(raw.mag - corrected.mag, expected, atol=0.03)


def test_reddening_excludes_own_value():
    ebv = np.array([0.1, 0.1, 0.7, 0.1, 0.1, 0.1])
    table = ReddeningTable(np.arange(6), np.arange(6.0), np.zeros(6), ebv)
    np.testing.assert_allclose(estimate_reddening(table, table)[1:4], [0.3, 0.1, 0.3])


def test_last_source_gives_redshift(sources):
    quasars = sources[2]
    revised = replace(quasars, redshift=quasars.redshift + 1)
    unknown = replace(quasars, redshift=np.full(quasars.row_count, -9.9))
    merged = merge_sources([quasars, revised, unknown])
    np.testing.assert_array_equal(select_ids(merged, quasars.ids).redshift, revised.redshift)


def test_label_precedence():
    redshift = np.array([1.0, np.nan, np.nan, np.nan])
    labels = assign_labels(np.arange(4), redshift, pulsator_ids=[0, 1], dr14_ids=[0, 1, 2])
    assert labels.tolist() == [QUASAR, PULSATOR, QUASAR, OTHER]


def test_counts_separate_quasars_without_redshift(true_objects, sample, blind_sample):
    hidden_count = np.sum(true_objects.kind == "hidden_quasar")
    counts = sample.metadata.counts
    blind_counts = blind_sample.metadata.counts
    assert list(blind_counts) == ["quasar", "pulsator", "other", "other, simulated"]
    assert counts["quasar, without redshift"] == hidden_count
    assert counts["other"] == blind_counts["other"] - hidden_count
    assert sum(counts.values()) == sample.row_count


def test_dr14_list_never_labels_simulated_star(build_stand_in_sample, true_objects, tmp_path):
    np.savetxt(tmp_path / "dr14", true_objects.ids, "%d")
    labelled = build_stand_in_sample({"later_quasars": tmp_path / "dr14"}, others=["simulated"])
    blind = build_stand_in_sample(others=["simulated"], blind_dr14=True)
    assert labelled.annotations["simulated"].any()
    np.testing.assert_equal(labelled.annotations, blind.annotations)
    assert labelled.metadata == blind.metadata


def test_whole_catalog_classifies_only_members_and_simulated_stars(sample, sources):
    is_member = np.isin(sample.ids, sources[0].ids)
    is_classified = sample.annotations["classified"]
    np.testing.assert_array_equal(sample.annotations["paper_subset"], is_member)
    np.testing.assert_array_equal(is_classified, is_member | sample.annotations["simulated"])
    assert not is_classified.all()


@pytest.mark.parametrize("rows", [[0, 1, 2, 3, 4], [3, 3], [1]])
def test_ragged_curves_round_trip_even_if_equal_in_length(tmp_path, sample, rows):
    objects = sample.select_rows(np.array(rows))
    write_dataset(tmp_path / "dataset.h5", objects, make_provenance("test", {}))
    np.testing.assert_equal(
        read_dataset(tmp_path / "dataset.h5").light_curves.flatten_points().to_columns(),
        objects.light_curves.flatten_points().to_columns(),
    )
