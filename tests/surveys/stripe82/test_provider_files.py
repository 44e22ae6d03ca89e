import numpy as np
import pytest

from zcast.core.errors import InputError
from zcast.core.ids import find_row_indices
from zcast.surveys.stripe82 import provider_files
from zcast.surveys.stripe82.provider_files import STAR_COLUMNS


def format_star(star_id, extra=""):
    return f"{star_id} 1.0 0.5 0.2 0.1 0.3 0.2 0.1{extra}\n"


def test_three_formats_give_same_curve(sources):
    variables, *other_sources = sources
    for source in other_sources:
        source = source.select_rows(np.isin(source.ids, variables.ids))
        assert source.row_count > 5
        matched = variables.select_rows(find_row_indices(variables.ids, source.ids))
        expected = matched.light_curves.flatten_points().to_columns()
        for name, values in source.light_curves.flatten_points().to_columns().items():
            np.testing.assert_allclose(values, expected[name], rtol=0, atol=6e-4)


def test_truncated_archive_is_named(paths, tmp_path):
    content = paths["quasar_curves"].read_bytes()
    (tmp_path / "cut.tar.gz").write_bytes(content[: len(content) * 9 // 10])
    with pytest.raises(InputError, match=r"cut\.tar\.gz: .*cannot be read"):
        provider_files.read_quasars(paths["quasars"], tmp_path / "cut.tar.gz")


def test_wrong_archive_or_table_is_refused(paths):
    with pytest.raises(InputError, match="light curves for only 0"):
        provider_files.read_quasars(paths["quasars"], paths["rr_lyrae_curves"])
    with pytest.raises(InputError, match="needs rows of 15 values"):
        provider_files.read_quasars(paths["variables"], paths["quasar_curves"])


def test_concatenated_tables_keep_every_row(tmp_path):
    path = tmp_path / "stars"
    parts = [f"# {STAR_COLUMNS}\n", format_star(1), "\n", f"{STAR_COLUMNS}\n", format_star(2, " 7")]
    path.write_text("".join(parts))
    assert provider_files.read_stars(path).ids.tolist() == [1, 2]


def test_header_reorders_columns(tmp_path):
    path = tmp_path / "stars"
    path.write_text("gr ug ri iz gAmpl rAmpl iAmpl ID\n0.5 1.5 0 0 0 0 0 7\n")
    stars = provider_files.read_stars(path)
    assert (stars.ids.tolist(), stars.colours.tolist()) == ([7], [[1.5, 0.5, 0, 0]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"# comment\n{format_star(1)}2 1.0\n", "line 3 has 2"),
        (format_star(1) + format_star("x"), "cannot be read.*'x'"),
        (format_star(1.5), "ids must be integers; got 1.5"),
        ("# comment\n", "no rows"),
        (
            f"{STAR_COLUMNS}\n{format_star(1)}id gr ug ri iz gAmpl rAmpl iAmpl\n{format_star(2)}",
            "different column orders",
        ),
    ],
)
def test_malformed_table_is_refused(tmp_path, text, message):
    (tmp_path / "stars").write_text(text)
    with pytest.raises(InputError, match=f"stars: .*{message}"):
        provider_files.read_stars(tmp_path / "stars")


def test_id_list_refuses_extra_value(tmp_path):
    (tmp_path / "ids").write_text("1\n2 3\n")
    with pytest.raises(InputError, match="line 2 has 2"):
        provider_files.read_id_list(tmp_path / "ids")


def test_dropped_stars_are_logged(tmp_path, caplog):
    caplog.set_level("INFO", "zcast")
    path = tmp_path / "stars"
    path.write_text(format_star(2) + format_star(2) + format_star(3).replace("0.5", "nan"))
    assert provider_files.read_stars(path).ids.tolist() == [2]
    assert "2 of 3 left" in caplog.text
    assert "1 distinct ids in 2 rows" in caplog.text


def test_delta_scuti_row_needs_id(tmp_path):
    path = tmp_path / "table"
    path.write_text("# DSCT (table6)\nF  12  0.0 +0.0 DSCT 1\nF  13  0.0 +0.0 ab 1\n")
    assert provider_files.read_delta_scuti_ids(path).tolist() == [12]
    path.write_text("F  12  0.0 +0.0 DSCT 1\nF      0.0 +0.0 DSCT 1\n")
    with pytest.raises(InputError, match="line 2 has the type DSCT but no id"):
        provider_files.read_delta_scuti_ids(path)
