from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from zcast.core.csv_files import write_csv
from zcast.core.errors import InputError, rename_keywords, translate_read_errors
from zcast.core.ids import IdIndex, find_row_indices
from zcast.core.records import Records
from zcast.core.sky import compute_unit_vectors, group_positions, match_positions


@dataclass(frozen=True, eq=False)
class Example(Records):
    values: np.ndarray
    name: str = "example"
    child: Records | None = None


@given(st.integers(0, 20), st.integers(1, 7))
def test_blocks_concatenate_to_the_table(row_count, block_size):
    table = Example(np.arange(row_count), "parent", Example(np.ones((row_count, 3))))
    joined = Example.concatenate_rows(list(table.iter_blocks(block_size)))
    assert (joined.name, joined.values.tolist()) == ("parent", list(range(row_count)))
    assert joined.child.values.shape == (row_count, 3)


def test_fields_of_different_lengths_are_refused():
    with pytest.raises(ValueError, match="differ in length"):
        Example(np.arange(2), child=Example(np.arange(3)))


@given(
    st.lists(st.integers(0, 2**63 - 1) | st.integers(2**62, 2**62 + 9), max_size=9),
    st.sampled_from([np.int64, np.uint64, str]),
    st.sampled_from([np.int64, np.uint64, str]),
)
def test_ids_join_exactly_across_dtypes(ids, left_dtype, right_dtype):
    queries = [*ids[::-1], 2**62 + 3]
    rows = IdIndex(np.array(ids, left_dtype)).find_rows(np.array(queries, right_dtype))
    assert rows.tolist() == [ids.index(query) if query in ids else -1 for query in queries]


def test_whole_valued_ids_join_integers_and_a_missing_one_raises():
    for ids in ([7.0, 12.0], ["7.0", "12.0"]):
        assert find_row_indices(np.array(ids), np.array([12, 7])).tolist() == [1, 0]
    with pytest.raises(KeyError):
        find_row_indices(np.array(["007"]), np.array([7]))


def test_position_groups_chain_and_cross_ra_zero():
    ra = np.array([10, -0.4, np.nan, 0, 0.4, 1.0, 10, np.nan]) / 3600 % 360
    assert group_positions(ra, np.zeros(8), radius=0.5).tolist() == [0, 1, 2, 1, 1, 5, 0, 7]


def test_positions_match_only_their_mutual_nearest():
    left = compute_unit_vectors(np.array([0, 0.3, 9]) / 3600, np.zeros(3))
    right = compute_unit_vectors(np.array([20, 0.2]) / 3600, np.zeros(2))
    np.testing.assert_array_equal(match_positions(left, right, radius=0.5), [[1], [1]])


def test_no_csv_cell_or_header_is_a_formula(tmp_path):
    formulas = ["=1+1", " @SUM(A1)", "+A1", "-2+3", "\t=A1"]
    literals = ["-1.5", "-02:12:03.5", "a=b"]
    block = pd.DataFrame({"=name": formulas + literals, "value": -1.0})
    write_csv(tmp_path / "t.csv", [block, block])
    expected = [f"'{text}" for text in formulas] + literals
    assert pd.read_csv(tmp_path / "t.csv").to_dict("list") == {
        "'=name": 2 * expected,
        "value": 16 * [-1.0],
    }


def test_only_read_errors_are_blamed_on_the_file():
    with pytest.raises(InputError, match=r"^a\.h5: cannot be read"), translate_read_errors("a.h5"):
        raise EOFError
    with pytest.raises(TypeError), translate_read_errors("a.h5"):
        raise TypeError


def test_keywords_become_options():
    message = "pass `light_curves=` or `overwrite=True`"
    assert rename_keywords(message, "--", "-") == "pass --light-curves or --overwrite"
