import numpy as np
import pytest

from zcast.core.errors import InputError
from zcast.data.splits import assign_splits, complete_splits, count_splits, find_split_keys

FRACTIONS = {"test": 0.25, "validation": 0.1, "calibration": 0.1}


def test_split_depends_on_the_id_alone(rng):
    ids = np.arange(20_000)
    splits = assign_splits(ids, seed=0, **FRACTIONS)
    subset = rng.permutation(ids)[:500]
    np.testing.assert_array_equal(assign_splits(subset, seed=0, **FRACTIONS), splits[subset])
    fractions = np.array(list(count_splits(splits).values())) / len(ids)
    np.testing.assert_allclose(fractions, [0.6, 0.075, 0.075, 0.25], atol=0.01)
    assert (assign_splits(ids, seed=1, **FRACTIONS) != splits).mean() > 0.4


def test_folds_test_each_object_once():
    options = FRACTIONS | {"seed": 0, "test": 0.2}
    folds = [assign_splits(np.arange(999), fold_offset=k / 5, **options) for k in range(5)]
    assert ((np.array(folds) == "test").sum(axis=0) == 1).all()


def test_rows_at_one_position_share_a_key_in_any_order(rng):
    ra = np.tile(rng.uniform(0, 360, 100), 3) + rng.normal(0, 0.03 / 3600, 300)
    dec = np.tile(rng.uniform(-60, 60, 100), 3)
    ids = rng.permutation(300)
    keys = find_split_keys(ids, ra, dec)
    assert len(set(keys)) == 100
    assert (keys.reshape(3, 100) == keys[:100]).all()
    order = rng.permutation(300)
    np.testing.assert_array_equal(find_split_keys(ids[order], ra[order], dec[order]), keys[order])


def test_split_column_is_kept_and_completed():
    column = np.array(["TEST"] * 100 + ["train"] * 900)
    splits = complete_splits(np.arange(1000), column, seed=0, **FRACTIONS)
    assert (splits == "test").tolist() == [True] * 100 + [False] * 900
    assert min(count_splits(splits).values()) > 60
    with pytest.raises(InputError, match="holds 'dev'"):
        complete_splits(np.arange(1), np.array(["dev"]), seed=0, **FRACTIONS)
    with pytest.raises(InputError, match="every split needs 10"):
        count_splits(splits[:110])


def test_split_column_cannot_hold_out_a_duplicate_of_a_training_object():
    keys = np.array([7, 8, 7, 9, 9, 10])
    column = np.array(["test", "test", "train", "test", "validation", "calibration"])
    splits = complete_splits(keys, column, seed=0, **FRACTIONS)
    assert splits.tolist() == ["train", "test", "train", "validation", "validation", "calibration"]
