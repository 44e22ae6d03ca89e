"""Text tables: one row out for each row in, or a refusal that names the line."""

import bz2
import gzip
import logging
import lzma
import random
import re
from compression import zstd

import numpy as np
import pytest
from astropy.table import Table
from hypothesis import given
from hypothesis import strategies as st

from zcast.core.errors import InputError
from zcast.readers import tables, text_tables
from zcast.readers.tables import open_table, read_columns


@pytest.fixture
def write_table(tmp_path):
    def write_content(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_content


def read_magnitudes(path):
    return read_columns(path, ["mag"], ["id"])


@pytest.mark.parametrize(
    "content",
    [
        "id,mag\n1,21.5\n2,\n",
        "id,mag\r1,21.5\r2,",
        "\ufeffID , MAG\r\n1 , 21.5\r\n2 , NaN\r\n",
        "id;mag\n1;21,5\n2;\n",
        "sep=;\nid;mag\n1;+21,5\n2;#N/A\n",
        "id\tmag\n\tmag\n---\t-----\n1\t21.5\n2\t\n",
        "id\tmag\n1\t21.5\n2\t\n",
        "|id|mag|\n|--|---|\n|1|21.5|\n|2||\n",
        "# made by hand\n#  id   mag\n  1\t21.5\n# a remark\n  2   nan\n",
        "#id mag\n- mag\n1 21.5\n2 --\n",
        "My galaxies, by id\n\nid,mag,\n1,21.5,\n,,\n\n2,null,\n",
        '"note","id","mag"\n"a, b\nc","1","2.15e1"\n"d","2",""\n',
        'id, note, mag\n1, "a, b", 21.5\n2, 5" seeing,\n',
        'id note mag\n1  "a  b"\t21.5\n2 "" ""\n',
        'id,mag,note\n1,21.5,"a\n\n# b"\n# a "remark\n2,,"say ""c"""\n',
        "id,mag,note\n1,21.5,caf\xe9\n2,,x\n".encode("latin-1"),
    ],
)
def test_text_variants_equal_clean_file(write_table, content):
    columns = read_magnitudes(write_table(content))
    assert columns["id"].tolist() == [1, 2]
    np.testing.assert_array_equal(columns["mag"], [21.5, np.nan])


@pytest.mark.parametrize(
    "content",
    [
        "id,mag\n# mag,id\n1,21.5\n2,22.5\n",
        "# mag,id\nid,mag\n1,21.5\n2,22.5\n",
        "id,mag\n1,21.5\n# the id and mag of the next row were checked\n2,22.5\n",
        "# id mag\n1 21.5\n# mag and id were checked\n2 22.5\n",
        "# id mag\n# the id and mag were checked\n1 21.5\n2 22.5\n",
        "# id mag\n# mag is AB\n1 21.5\n2 22.5\n",
    ],
)
def test_comment_never_becomes_header(write_table, content):
    columns = read_magnitudes(write_table(content))
    assert columns["id"].tolist() == [1, 2]
    assert columns["mag"].tolist() == [21.5, 22.5]


def test_comment_with_more_known_names_is_not_header(write_table):
    path = write_table("# redshift,id,mag\nid,mag,note\n1,21.5,a\n")
    assert list(open_table(path, {"id", "mag", "redshift"}.__contains__).units)[-1] == "note"


@pytest.mark.parametrize(
    "ids",
    [
        ["007", "8"],
        ["6648.0", "1.0"],
        ["NA", "é"],
        ["1e5", "2"],
        ["1e+05", "1.200000000000000000e+01"],
        ["#1", "#a"],
        ["1", "#2"],
        [str(2**63), "1"],
    ],
)
@pytest.mark.parametrize("separator", ",\t ")
def test_non_integer_ids_stay_text(write_table, ids, separator):
    content = f"id,mag\n{ids[0]},1\n{ids[1]},2\n".replace(",", separator)
    assert read_magnitudes(write_table(content))["id"].tolist() == ids


def test_unicode_minus_and_booleans_are_numbers(write_table):
    columns = read_columns(
        write_table("mag,flag\n\N{MINUS SIGN}0.1,True\n2,false\n"), ["mag", "flag"]
    )
    assert columns["mag"].tolist() == [-0.1, 2]
    assert columns["flag"].tolist() == [1, 0]


def test_commented_out_row_is_reported(write_table, caplog):
    with caplog.at_level(logging.WARNING):
        columns = read_magnitudes(write_table("id,mag\n1,2.5\n# 2,3.5\n"))
    assert columns["id"].tolist() == [1]
    assert "commented out with '# ', first in line 3" in caplog.text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no header line"),
        ("1,2\n3,4\n", "no header line"),
        ("id,flux\n1,2\n", "no column mag"),
        ("id,mag,MAG\n1,2,3\n", "more than one column named mag"),
        ("id,mag\n1,2\n2,bright\n", "line 3: 'bright' in column 'mag'"),
        ("id,mag\n1,2.5\n2,true\n", "line 3: 'true' in column 'mag'"),
        ("id,mag\n1,21,5\n", "line 2 has 3 values"),
        ("id,mag,err\n1,2,3\n2,2", "line 3 has 2 values"),
        ("id,mag,err\n1,2,3\n#2,2\n", "line 3 has 2 values"),
        ("id,mag\n1,2\nend of table\n", "line 3 has 1 values"),
        ("id;mag\n1;1,234.5\n", "is not a number"),
        ("id,mag\n,2\n", "line 2: column 'id' is blank"),
        ("id,mag\ncaf\xe9,2\n".encode("latin-1"), "UTF-8"),
        ("id,mag,ra\n,mag\n1,2,3\n", "line 2 needs one unit per column"),
        ("1,21.5\nid,mag\n2,22.5\n", "line 1 is a row of values above the header"),
        ('id,mag,note\n1,2,"a\n2,3,b\n', "line 2 has an unclosed quote"),
        ('id,mag,note\n1,2,a\n2,3,"b\n', "line 3 has an unclosed quote"),
        ('id,mag,note\n1,2,"a\n2,3,b\n3,4,c"\n4,5,d\n', "line 2 has an unclosed quote"),
        ('id,mag,note\n1,2,"a\n2,3,"b\n', "line 2 has an unclosed quote"),
        ("id,mag\n1,2\nmag,id\n3,4\n", "line 3 differs in column names or their order"),
        ("# id mag\n1 2\n# mag id\n3 4\n", "line 3 differs in column names or their order"),
        ("id,mag\n1,2\nid,mag,ra\n3,4,5\n", "line 3 differs in column names"),
        ("id,mag (uJy)\n1,2\nid,mag (mJy)\n3,4\n", "line 3 differs in units"),
        ("id,mag\n,uJy\n1,2\nid,mag\n,mJy\n3,4\n", "line 5 differs in units"),
        ("# id mag\n# - uJy\n1 2\n# id mag\n# - mJy\n3 4\n", "line 5 differs in units"),
        ("id,mag,ra\n1,2,3\n2,2\nid,mag,ra\n3,4,5\n", "line 3 has 2 values"),
        ("id,mag,ra\na,2,3\nb,2\nid,mag,ra\nc,4,5\n", "line 3 has 2 values"),
        ("id,mag\n1,2\n2,3\nTotal,5\n", "line 4: 'Total' in column 'id' marks a summary row"),
        ("id,mag\n1,2id,mag\n3,4\n", "line 2 has 3 values"),
        ("id,mag\n1.30000000000000E+18,2\n", "line 2: .* rounded by a spreadsheet.*'id: null'"),
        ("id;mag\n1;2\n1,23457E+11;2\n", "line 3: .* rounded by a spreadsheet"),
    ],
)
def test_invalid_text_is_refused_with_cause(write_table, content, cause):
    with pytest.raises(InputError, match=f"table.csv: .*{cause}"):
        read_magnitudes(write_table(content))


@pytest.mark.parametrize(
    ("suffix", "codec"), [("gz", gzip), ("bz2", bz2), ("xz", lzma), ("zst", zstd)]
)
def test_compressed_text_is_read_unless_truncated(write_table, suffix, codec):
    content = "id,mag\n" + "".join(f"{index},{index / 7}\n" for index in range(9999))
    archive = codec.compress(content.encode())
    name = f"t.csv.{suffix}"
    assert read_magnitudes(write_table(archive, name))["id"].tolist() == list(range(9999))
    with pytest.raises(InputError, match=f"{name}: cannot be read"):
        read_magnitudes(write_table(archive[: len(archive) // 2], name))


def test_sextractor_header_gives_names_and_units(write_table):
    header = "#   1 NUMBER  Running number\n#   2 MAG_APER  Aperture  [mag]\n#   4 FLAGS\n"
    content = f"{header}  1 21.5 21.25 0\n{header}  2 22.5 22.25 3\n"
    table = open_table(write_table(content), "id".__eq__)
    assert table.units == {"number": "", "mag_aper": "mag", "mag_aper_1": "mag", "flags": ""}
    assert table.read_columns(["mag_aper_1"])["mag_aper_1"].tolist() == [21.25, 22.25]
    path = write_table(content + header.replace("APER", "AUTO"))
    with pytest.raises(InputError, match="line 10 differs"):
        read_columns(path, ["flags"])


@pytest.mark.parametrize(
    "content",
    [
        "id,flux (nJy),ra [deg]\n1,2,3\n",
        "# id flux (nJy) ra[deg]\n1 2 3\n",
        "id,flux,ra\n,nJy,deg\n1,2,3\n",
        "id flux ra\n# - [nJy] [deg]\n1 2 3\n",
        "id;flux;ra\n\n;nJy;deg\n--;----;--\n1;2;3\n",
    ],
)
def test_units_come_from_header(write_table, content):
    table = open_table(write_table(content), "id".__eq__)
    assert table.units == {"id": "", "flux": "nJy", "ra": "deg"}
    assert table.read_columns(["flux"])["flux"].tolist() == [2]


@pytest.mark.parametrize("table_format", ["ascii.ecsv", "ascii.ipac"])
def test_concatenated_astropy_files_need_equal_units(write_table, table_format):
    path = write_table("", "t.tbl" if table_format == "ascii.ipac" else "t.ecsv")
    parts = []
    for object_id, unit in enumerate(["uJy", "uJy", "mJy"]):
        table = Table({"id": [object_id], "mag": [1.5]}, units={"mag": unit})
        table.write(path, format=table_format, overwrite=True)
        parts.append(path.read_text())
    path.write_text(parts[0] + parts[1])
    assert read_magnitudes(path)["id"].tolist() == [0, 1]
    path.write_text(parts[0] + parts[2])
    with pytest.raises(InputError, match=r"line \d+ differs"):
        read_magnitudes(path)


def test_concatenated_files_may_differ_in_title(write_table):
    content = "Field A,,\nid,mag,ra\na,1.5,2\nb,,\n\ufeffField B,,\nPart 2\nID,MAG,RA\nc,3.5,4\n"
    assert read_magnitudes(write_table(content))["id"].tolist() == ["a", "b", "c"]


def test_table_without_numbers_keeps_every_row(write_table):
    ids = [f"object_{index}" for index in range(2 * text_tables.MAX_HEADER_LINES + 7)]
    content = "id,class\n" + "".join(f"{object_id},star\n" for object_id in ids)
    columns = read_columns(write_table(2 * content), identifiers=["id"], text=["class"])
    assert columns["id"].tolist() == 2 * ids


def test_header_is_found_once(write_table, monkeypatch):
    table = open_table(write_table("id,mag\n1,2\n"), "id".__eq__)
    monkeypatch.delattr(text_tables, "find_header")
    for _ in range(2):
        assert table.read_columns(["mag"])["mag"].tolist() == [2]


@given(st.lists(st.floats(allow_infinity=False), max_size=8), st.sampled_from(",;\t| "))
def test_floats_round_trip_exactly(tmp_path_factory, values, separator):
    rows = [f"{index}{separator}{value!r}" for index, value in enumerate(values)]
    path = tmp_path_factory.mktemp("table") / "table.csv"
    path.write_text("\n".join([f"id{separator}mag", *rows]))
    np.testing.assert_array_equal(read_magnitudes(path)["mag"], values)


def make_concatenated_rows(rng):
    """Return the lines of several concatenated files, their ids, and each row's line index."""
    separator = rng.choice(",;\t| ")
    preamble = rng.sample(["My galaxies", "# id and mag of each object", ""], rng.randint(0, 3))
    preamble.append(rng.choice(["", "#", "# "]) + separator.join(["id", "mag", "note"]))
    if rng.random() < 0.3:
        preamble.append(separator.join(["-", "mag", "-"]))
    notes = ["a", "id", '"b c"', f'"d{separator}e"', '5"', '"f\ng"', '"h ""i"""', "#j"]
    lines = []
    ids = []
    row_indices = []
    for _ in range(rng.randint(1, 4)):
        lines += [rng.choice(["", "\ufeff"]) + preamble[0], *preamble[1:]]
        for _ in range(rng.randint(0, 12)):
            ids.append(rng.choice(["", "#", "obj"]) + str(len(ids)))
            magnitude = rng.choice(["21.5", "nan", "-99", '""'])
            row_indices.append(len(lines))
            lines.append(separator.join([ids[-1], magnitude, rng.choice(notes)]))
            lines += rng.choice([[], [], [""], ["# a remark on this"], [2 * separator]])
    return lines, ids, row_indices


@pytest.mark.slow
@pytest.mark.parametrize("stray_quote_count", [0, 1, 2])
def test_row_counts_are_conserved(write_table, monkeypatch, stray_quote_count):
    monkeypatch.setattr(tables, "CHUNK_SIZE", 7)
    for seed in range(100):
        rng = random.Random(seed)
        lines, expected_ids, row_indices = make_concatenated_rows(rng)
        for index in rng.sample(row_indices, min(stray_quote_count, len(row_indices))):
            position = rng.choice([0, len(lines[index]) - 1, len(lines[index])])
            lines[index] = f'{lines[index][:position]}"{lines[index][position:]}'
        path = write_table(rng.choice(["\n", "\r\n"]).join(lines))
        try:
            ids = read_magnitudes(path)["id"].astype(str).tolist()
        except InputError as error:
            assert stray_quote_count and re.search(r"line \d+", str(error)), seed
        else:
            assert ids == expected_ids, seed
