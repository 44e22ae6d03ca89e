import itertools
import json
import re

import h5py
import numpy as np
import pandas as pd
import pytest
import qp
from qp.metrics import PIT

from zcast.core.ids import find_row_indices
from zcast.data.dataset import read_dataset
from zcast.data.store import read_store
from zcast.evaluation.metric_records import read_metrics
from zcast.models.model import load_model

pytestmark = pytest.mark.slow

CATALOG_COLUMNS = (
    "id z_mode z_median z_mean z_std z_low68 z_high68 z_low95 z_high95 "
    "sigma_model sigma_data odds z_best flags"
)


def get_metric(results, *key):
    records = read_metrics(results / "metrics.csv")
    (record,) = (r for r in records if (r.task, r.sample, r.model, r.metric) == key)
    return record.value


def read_split_ids(path, split):
    return set(read_dataset(path, parts=(), splits=[split]).ids)


def test_report_embeds_every_figure(results):
    page = (results / "report.html").read_text()
    assert page.count("<img") == len(list(results.rglob("*.png"))) == 24
    assert len(list(results.rglob("*.pdf"))) == 24
    assert not re.search(r'(src|href)="(?!data:|#)', page)


def test_report_starts_with_headline_and_ends_with_provenance(results):
    page = (results / "report.html").read_text()
    assert page.index("<table") == page.index('<table id="headline"') < page.index("<h2")
    assert page.rindex("<img") < page.index('<h2 id="provenance"') < page.index("Training code")
    headline = page[: page.index("</table>")]
    assert headline.count("<b>simulated</b>") == 4
    for key, format_spec, published in [
        (("galaxy_redshift", "paper_depth", "transfer", "outliers"), ".2%", "1.17%"),
        (("quasar_redshift", "paper_subset_shared_folds", "epoch_net", "rms"), ".3f", "0.349"),
    ]:
        (row,) = [row for row in headline.split("<tr>") if published in row]
        assert f"{get_metric(results, *key):{format_spec}} ({key[2]})" in row


def test_layers_match_published_tables(results):
    mlp, cnn = (pd.read_csv(results / f"galaxies/{name}/layers.csv") for name in ("mlp", "cnn"))
    assert (mlp["parameters"].sum(), cnn["parameters"].sum()) == (18_802, 66_922)
    joined = cnn.query("kind == 'Concatenate'")["output"].tolist()
    assert joined == ["8 x 8 x 72", "4 x 4 x 72", "2 x 2 x 72"]


def test_tomography_table_matches_bootstrap(results):
    bins = pd.read_csv(results / "galaxies/stamp_net/products/tomography.csv")
    rows = pd.read_csv(results / "metrics.csv").query("model == 'stamp_net'")
    rows = rows[rows["sample"].str.startswith("bin_")]
    np.testing.assert_allclose(rows["value"], bins["bias"], rtol=1e-4)
    np.testing.assert_allclose(rows["high"] - rows["low"], bins["high"] - bins["low"], rtol=0.35)


def test_metrics_have_columns_intervals_and_data_kind(results):
    table = pd.read_csv(results / "metrics.csv")
    assert " ".join(table) == "task sample model metric value low high n estimate data_kind"
    assert table.groupby("task")["model"].nunique().to_dict() == {
        "galaxy_redshift": 8,
        "quasar_class": 4,
        "quasar_redshift": 7,
    }
    assert (table["low"] <= table["high"]).all()
    assert set(table["data_kind"]) == {"simulated"}


def test_every_model_meets_its_accuracy_threshold(results):
    networks = [f"galaxies/{name}" for name in ("mlp", "cnn", "hybrid", "transfer")]
    for directory in (*networks, "quasars/redshift/lci_cnn"):
        residuals = read_store(results / directory / "residuals.h5", "residuals")
        true = residuals["redshift"]
        assert np.corrcoef(true, true + residuals["error"])[0, 1] > 0.4
    for model in ("flux_net", "stamp_net", "ideal", "ideal_optimal"):
        assert get_metric(results, "galaxy_redshift", "test", model, "nmad") < 0.06
    assert get_metric(results, "quasar_redshift", "test", "epoch_net", "within_0.1") > 0.7
    for model in ("mlp", "cnn", "hybrid", "transfer"):
        assert get_metric(results, "galaxy_redshift", "test", model, "rms") < 0.45
    assert get_metric(results, "quasar_redshift", "test", "lci_cnn", "rms") < 0.6
    assert get_metric(results, "quasar_redshift", "test", "knn", "within_0.1") > 0.7
    for model in ("lci_cnn", "forest", "cnn_forest", "epoch_net"):
        assert get_metric(results, "quasar_class", "real_only", model, "precision_at_0.90") > 0.85


def test_mock_recovers_each_simulated_galaxy_once(results):
    dataset = read_store(results / "galaxies/dataset.h5", "dataset")
    seds = read_store(results / "galaxies/seds.h5", "seds")
    rows = find_row_indices(seds["id"], dataset["id"])
    true = {name: values[rows] for name, values in seds.items()}
    assert len(np.unique(dataset["id"])) == len(dataset["id"]) > 700
    assert dataset["stamps"].shape[1:] == (32, 32, 7)
    assert (dataset["flux"] / dataset["flux_err"])[:, [2, 4]].max(axis=1).min() > 10
    assert (dataset["flux"] < 0).any()
    assert np.median(true["chi2"] / true["bands_used"]) < 1
    weight = true["flux"] / dataset["flux_err"] ** 2
    flux_fraction = np.sum(weight * dataset["flux"], 1) / np.sum(weight * true["flux"], 1)
    standardized_residuals = (dataset["flux"] - flux_fraction[:, None] * true["flux"]) / dataset[
        "flux_err"
    ]
    assert np.sqrt(np.mean(standardized_residuals**2) * 7 / 6) == pytest.approx(1, abs=0.05)
    assert 0.5 < np.median(flux_fraction) < 0.75


def test_qp_reads_pdfs_with_matching_medians_and_pit(results):
    directory = results / "galaxies/transfer"
    catalog = pd.read_parquet(directory / "predictions/catalog.parquet")
    pdfs = qp.read(str(directory / "predictions/pdfs.hdf5"))
    residuals = read_store(directory / "residuals.h5", "residuals")
    assert " ".join(catalog) == CATALOG_COLUMNS
    np.testing.assert_array_equal(pdfs.ancil["object_id"], catalog["id"])
    np.testing.assert_allclose(pdfs.median().ravel(), catalog["z_median"], atol=0.005)
    np.testing.assert_allclose(
        PIT(pdfs, residuals["redshift"]).pit_samps, residuals["pit"], atol=0.02
    )


@pytest.mark.parametrize(
    ("task", "name"), [("galaxies", "transfer"), ("quasars/redshift/fold0", "lci_cnn")]
)
def test_loaded_model_reproduces_predictions(results, task, name):
    model = load_model(results / task / name / "model")
    test_set = read_dataset(results / task / "dataset.h5", splits=["test"])
    catalog = model.predict_observations(test_set.select_rows(np.arange(9, 4, -1))).catalog
    saved = pd.read_parquet(results / task / name / "predictions/catalog.parquet")
    np.testing.assert_allclose(catalog["z_mean"], saved["z_mean"][9:4:-1], atol=1e-4)


def test_splits_are_disjoint(results):
    datasets = [results / "galaxies/dataset.h5", *results.glob("quasars/*/fold*/dataset.h5")]
    assert len(datasets) == 5
    for path in datasets:
        splits = ("train", "validation", "calibration", "test")
        ids = [read_split_ids(path, split) for split in splits]
        assert not any(a & b for a, b in itertools.combinations(ids, 2))
    merged = list(results.glob("quasars/*/*/predictions/catalog.parquet"))
    assert len(merged) == 11
    for path in merged:
        for fold, objects in pd.read_parquet(path).groupby("fold"):
            expected_ids = read_split_ids(path.parents[2] / f"fold{fold}/dataset.h5", "test")
            assert set(objects["id"]) == expected_ids


def test_candidates_are_unlabelled_and_mostly_dr14_quasars(results):
    candidates = pd.read_parquet(results / "quasars/candidates.parquet")
    objects = read_store(results / "quasars/dataset.h5", "dataset", ["id", "label"])
    rows = find_row_indices(objects["id"], candidates["id"].to_numpy())
    assert set(objects["label"][rows]) == {2}
    assert (candidates["p_quasar"] >= candidates["threshold"]).all()
    assert candidates[["ra", "dec", "z_mean"]].notna().all(axis=None)
    assert candidates["dr14_quasar"].mean() > 0.6


def test_combined_models_follow_published_rules(results):
    def read_catalog(target, model):
        return pd.read_parquet(
            results / f"quasars/{target}/fold0/{model}/predictions/catalog.parquet"
        )

    knn, cnn, both = (
        read_catalog("redshift", model)["z_mean"] for model in ("knn", "lci_cnn", "knn_cnn")
    )
    assert 0 < (knn > 2.5).sum() < len(knn)
    np.testing.assert_array_equal(both, np.where(knn > 2.5, knn, cnn))
    forest, cnn, both = (
        read_catalog("class", model)["p_quasar"] for model in ("forest", "lci_cnn", "cnn_forest")
    )
    np.testing.assert_allclose(both, (forest + cnn) / 2, atol=1e-6)


def test_outputs_record_format_version_and_provenance(results):
    with h5py.File(results / "galaxies/dataset.h5") as file:
        assert file.attrs["format_version"] == 1
        provenance = json.loads(file.attrs["provenance"])
    assert (len(provenance["code"]), provenance["settings"]["seed"]) == (16, 0)
    assert provenance["versions"]["numpy"] == np.__version__
    for name in ("metrics.csv", "report.html"):
        assert json.loads((results / f"{name}.json").read_text()).keys() == provenance.keys()
