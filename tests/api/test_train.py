import json
import logging

import numpy as np
import pandas as pd
import pytest

import zcast
from sample_data import BANDS, QUICK_RECIPE, get_score, make_catalog
from zcast.config.sections import SplitsConfig
from zcast.pipeline.training_set import read_training_set
from zcast.readers.inputs import InputSources


def read_redshift_set(table, columns=None):
    sources = InputSources.from_arguments(table, columns=columns)
    return read_training_set(
        sources, target="redshift", data_kind="simulated", splits=SplitsConfig(), seed=0
    )


def test_unusable_rows_are_counted_and_left_out(caplog):
    table = make_catalog(400)
    table.loc[:2, "redshift"] = [np.nan, -99, 9.99]
    table.loc[3, table.filter(regex="mag_.$").columns] = -99
    table.loc[4:8, "mag_u"] = 99
    with caplog.at_level(logging.INFO):
        assert set(read_redshift_set(table).ids) == set(range(4, 400))
    assert "397 of 400 left after: a redshift" in caplog.text
    assert "396 of 400 left after: a usable band" in caplog.text
    assert "band u: missing in 5 objects" in caplog.text


def test_one_object_under_several_ids_lies_in_one_split():
    table = make_catalog(400)
    repeated = table.assign(id=table["id"] + 1000, dec=table["dec"] + 0.1 / 3600)
    dataset = read_redshift_set(pd.concat([table, repeated]))
    assert set(pd.Series(dataset.split).groupby(dataset.ids % 1000).nunique()) == {1}


def test_placeholder_positions_are_refused_with_a_fix_that_works():
    table = make_catalog(400).assign(ra=150.0, dec=2.0)
    with pytest.raises(zcast.InputError, match=r"400 of 400 rows lie at one position.*'ra: null'"):
        read_redshift_set(table)
    assert read_redshift_set(table, {"ra": None}).row_count == 400


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"redshift": 0.5}, {}, "nothing to learn"),
        ({"redshift": [21.0, *np.linspace(0, 1, 399)]}, {}, "the limit is 20"),
        ({"redshift": np.linspace(0, 9, 400)}, {"grid_step": 0.0005}, "limit is 20000"),
        ({"class": "star"}, {"target": "class"}, "has 1 classes"),
        ({"mag_u": np.nan}, {}, "band u has no usable value"),
        ({}, {"network": "cnn"}, "cnn cannot learn a redshift from a table alone"),
        ({}, {"recipe": {"epoch": 3}}, "did you mean epochs"),
        ({}, {"target": "z"}, "target: .*got 'z'"),
        ({}, {"seed": -1}, "seed: .*got -1"),
    ],
)
def test_invalid_training_is_refused_and_writes_nothing(tmp_path, changes, options, message):
    with pytest.raises(zcast.InputError, match=message):
        zcast.train(make_catalog(400).assign(**changes), tmp_path / "model", **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_model_json_records_the_epochs_and_batch_size_that_were_used(tmp_path):
    zcast.train(make_catalog(400), tmp_path / "m", recipe={"epochs": 50, "most_steps": 48})
    metadata = json.loads((tmp_path / "m/model.json").read_text())
    assert metadata["recipe"]["batch_size"] == metadata["training_objects"] // 16
    assert metadata["recipe"]["epochs"] == metadata["epochs_completed"] <= 3


@pytest.mark.slow
def test_extinction_is_removed_once_and_recorded(predict_catalog, assert_refused, table):
    coefficients = {band: 5 - index for index, band in enumerate(BANDS)}

    def add_extinction(clean):
        ebv = np.linspace(0, 0.2, len(clean))
        dimmed = {f"mag_{b}": clean[f"mag_{b}"] + coefficients[b] * ebv for b in BANDS}
        return clean.assign(ebv=ebv, **dimmed)

    columns = {"extinction": coefficients}
    model = zcast.fit_model(add_extinction(make_catalog(400)), columns=columns, recipe=QUICK_RECIPE)
    assert model.metadata.extinction == coefficients
    np.testing.assert_allclose(
        predict_catalog(add_extinction(table), model)["z_median"],
        predict_catalog(table, model, columns={"ebv": None})["z_median"],
        atol=2e-4,
    )
    assert_refused("needs a table with a column 'ebv'", table, model)


@pytest.mark.slow
def test_weights_move_the_prior_and_a_split_column_is_used():
    table = make_catalog(900)
    table["redshift"] = np.where(table["id"] % 2, 0.5, 1.5)  # independent of the colours
    table["weight"] = np.where(table["id"] % 2, 9, 1)
    table["split"] = np.where(table["id"] < 100, "TEST", "train")
    model = zcast.fit_model(table, recipe=QUICK_RECIPE)
    assert set(model.scores["n"]) == {100}
    catalog = model.predict(make_catalog(99, seed=1)).catalog
    assert catalog["z_mean"].mean() == pytest.approx(0.6, abs=0.1)


@pytest.mark.slow
def test_classifier_gives_a_probability_per_class(table, tmp_path):
    def add_classes(table):
        return table.assign(**{"class": np.where(table["redshift"] > 1, "Far", "near")})

    zcast.train(add_classes(make_catalog(600)), tmp_path / "m", target="class", recipe=QUICK_RECIPE)
    catalog = pd.read_parquet(zcast.predict(tmp_path / "m", table, tmp_path / "out"))
    np.testing.assert_allclose(catalog["p_Far"] + catalog["p_near"], 1, atol=1e-6)
    assert get_score(zcast.evaluate(tmp_path / "out", add_classes(table)), "accuracy") > 0.9


@pytest.mark.slow
def test_papers_mlp_trains_and_accepts_a_missing_band(table):
    model = zcast.fit_model(make_catalog(800), network="mlp", recipe={"epochs": 8})
    assert get_score(model.scores, "nmad") < 0.08
    assert set(model.scores["estimate"]) == {"mean", "pdf"}
    table.loc[0, "mag_u"] = np.nan
    assert model.predict(table).catalog["z_mean"].notna().all()
