"""Validation of the two column maps."""

import pytest

from zcast.config.base import WORKFLOW_ROOT, read_yaml, validate_settings
from zcast.config.column_map import CatalogMap, load_column_map
from zcast.core.errors import InputError

CATALOG_DIRECTORY = WORKFLOW_ROOT / "resources/catalogs"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"redshfit": "z"}, "unknown key redshfit; did you mean redshift"),
        ({"light_curves": {"mdj": "t"}}, "unknown key light_curves.mdj; did you mean mjd"),
        ({"value": "{band}_x"}, "need a list of 'bands'"),
        ({"value": "x", "bands": ["u"]}, "value: String should match"),
        ({"extinction": {"u": -1}}, "extinction.u: Input should be greater"),
    ],
)
def test_invalid_map_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        load_column_map(keys)


def test_absent_and_null_keys_survive_serialization(tmp_path):
    (tmp_path / "map.yaml").write_text("id: null\nclass: Kind\nlight_curves: {flags: null}\n")
    column_map = load_column_map(tmp_path / "map.yaml")
    for copy in (column_map, load_column_map(column_map.model_dump(mode="json"))):
        assert copy.role_columns == {"id": None, "class": "kind"}
        assert copy.light_curves.role_columns == {"flags": None}


@pytest.mark.parametrize("name", ["3dhst", "cosmos2015", "cosmos2015_full", "zcosmos"])
def test_built_in_catalog_maps_survive_serialization(name):
    catalog_map = validate_settings(CatalogMap, read_yaml(CATALOG_DIRECTORY / f"{name}.yaml"), name)
    copy = CatalogMap.model_validate_json(catalog_map.model_dump_json())
    assert copy.model_dump() == catalog_map.model_dump()


@pytest.mark.parametrize(
    ("name", "key"), [("zcosmos", "unit"), ("zcosmos", "dec"), ("3dhst", "error_floor")]
)
def test_catalog_map_names_a_missing_key(name, key):
    keys = read_yaml(CATALOG_DIRECTORY / f"{name}.yaml")
    del keys[key]
    with pytest.raises(InputError, match=f"the required key {key} is missing"):
        validate_settings(CatalogMap, keys, name)
