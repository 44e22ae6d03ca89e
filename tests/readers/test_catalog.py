"""Tables of objects: formats, units, errors, ids and extinction."""

import logging
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table

from reader_support import FLUX_MODEL, assert_same_photometry, read_labelled, read_observations
from sample_data import BANDS, convert_to_fluxes, make_catalog
from zcast.core.errors import InputError
from zcast.readers import inputs, tables
from zcast.readers.inputs import InputReader, InputSources

NANOMAGGIES_PER_MICROJANSKY = 1 / 3.631


@pytest.fixture
def table():
    return make_catalog(60, seed=1)


@pytest.fixture
def expected(table):
    return read_observations(table)


def declare_units(table, flux_unit, error_unit):
    table = Table.from_pandas(table)
    for band in BANDS:
        table[f"flux_{band}"].unit = flux_unit
        table[f"flux_err_{band}"].unit = error_unit
    return table


def raise_errors_to_power(fluxes, exponent, template):
    errors = {template.format(band): fluxes[f"flux_err_{band}"] ** exponent for band in BANDS}
    return fluxes.drop(columns=fluxes.filter(like="err").columns).assign(**errors)


def test_magnitudes_become_microjansky(table, expected):
    fluxes = convert_to_fluxes(table)
    np.testing.assert_allclose(expected.photometry.flux, fluxes.filter(regex="flux_.$"))
    np.testing.assert_allclose(expected.photometry.flux_err, fluxes.filter(like="err"), 1e-6)


@pytest.mark.parametrize(
    "name", ["t.fits", "t.fits.gz", "t.parquet", "t.h5", "t.csv", "t.ecsv", "t.txt"]
)
def test_format_case_and_column_order_change_nothing(table, expected, tmp_path, name):
    reordered = Table.from_pandas(table[table.columns[::-1]].rename(columns=str.upper))
    options = {"t.txt": {"format": "ascii.commented_header"}, "t.h5": {"path": "data"}}
    reordered.write(tmp_path / name, **options.get(name, {}))
    assert_same_photometry(read_observations(tmp_path / name), expected, rtol=0)


@pytest.mark.parametrize("name", ["t.fits", "t.parquet", "t.ecsv", "t.h5", None])
def test_units_come_from_the_file(table, expected, tmp_path, name):
    source = declare_units(convert_to_fluxes(table, 1000), "nJy", "nJy")
    if name:
        options = {"path": "t", "serialize_meta": True} if "h5" in name else {}
        source.write(tmp_path / name, **options)
    assert_same_photometry(read_observations(tmp_path / name if name else source), expected)


def test_units_come_from_the_header_or_the_map(table, expected, tmp_path):
    fluxes = convert_to_fluxes(table, 1000)
    path = tmp_path / "t.csv"
    fluxes.rename(columns=lambda n: f"{n} (nJy)" if "flux" in n else n).to_csv(path, index=False)
    assert_same_photometry(read_observations(path), expected)
    header, rows = fluxes.to_csv(index=False).split("\n", 1)
    path.write_text(f"{header}\n,,deg,deg{',nJy' * 10}\n{rows}")
    assert_same_photometry(read_observations(path), expected)
    assert_same_photometry(read_observations(fluxes, columns={"unit": "nJy"}), expected)
    assert_same_photometry(read_observations(fluxes, columns={"zero_point": 31.4}), expected)


def test_map_unit_replaces_a_unit_declared_for_both_columns(table, expected):
    source = declare_units(convert_to_fluxes(table, 1000), "ct", "ct")
    assert_same_photometry(read_observations(source, columns={"unit": "nJy"}), expected)


def test_error_column_keeps_its_own_unit(table, expected):
    fluxes = convert_to_fluxes(table)
    fluxes[fluxes.filter(like="err").columns] *= 1000
    assert_same_photometry(read_observations(declare_units(fluxes, "uJy", "nJy")), expected)
    source = declare_units(fluxes, None, "nJy")
    assert_same_photometry(read_observations(source, columns={"unit": "uJy"}), expected)
    with pytest.raises(InputError, match="is in nJy, but 'flux_u' declares no unit"):
        read_labelled(source)
    columns = {"unit": "uJy", "bands": {band: {"error_unit": "nJy"} for band in BANDS}}
    assert_same_photometry(read_observations(fluxes, columns=columns), expected)


def test_magnitude_errors_may_be_in_millimagnitudes(table, expected):
    source = Table.from_pandas(table.assign(mag_err_g=1000 * table["mag_err_g"]))
    source["mag_err_g"].unit = "mmag"
    assert_same_photometry(read_observations(source), expected)


def test_wrong_or_unknown_units_are_refused(table):
    with pytest.raises(InputError, match="give it in `columns=`"):
        read_observations(convert_to_fluxes(table))
    with pytest.raises(InputError, match="had no declared unit"):
        read_observations(table, replace(FLUX_MODEL, units={"flux": "undeclared"}))
    with pytest.raises(InputError, match="neither 'AB' nor a flux"):
        read_observations(convert_to_fluxes(table), columns={"unit": "km"})
    mislabelled = convert_to_fluxes(table, 1e-3).rename(columns=lambda n: n.replace("flux", "mag"))
    with pytest.raises(InputError, match="does not hold AB magnitudes"):
        read_observations(mislabelled)


def test_flux_with_inverse_variance_is_in_nanomaggies(table, tmp_path):
    fluxes = convert_to_fluxes(table, NANOMAGGIES_PER_MICROJANSKY)
    legacy = raise_errors_to_power(fluxes, -2, "flux_ivar_{}")
    legacy.loc[:4, ["flux_u", "flux_ivar_u"]] = 0
    table.loc[:4, "mag_u"] = np.nan
    Table.from_pandas(legacy.rename(columns=str.upper)).write(tmp_path / "t.fits")
    assert_same_photometry(read_labelled(tmp_path / "t.fits"), read_labelled(table))


@pytest.mark.parametrize(
    ("template", "exponent"), [("flux_ivar_{}", -2), ("{}_invvar", -2), ("flux_var_{}", 2)]
)
def test_mapped_error_may_be_a_variance_or_its_inverse(table, expected, template, exponent):
    source = raise_errors_to_power(convert_to_fluxes(table), exponent, template)
    columns = {"unit": "uJy", "bands": list(BANDS), "error": template.format("{band}")}
    assert_same_photometry(read_observations(source, columns=columns), expected)


def test_inverse_square_unit_marks_an_inverse_variance(table, expected):
    fluxes = raise_errors_to_power(convert_to_fluxes(table, 1000), -2, "flux_err_{}")
    assert_same_photometry(read_observations(declare_units(fluxes, "nJy", "1/nJy^2")), expected)


def test_signal_to_noise_ratio_is_refused_as_an_error(table):
    source = table.rename(columns={"mag_err_u": "snr_u"})
    with pytest.raises(InputError, match="'snr_u' is named like a weight or a signal-to-noise"):
        read_labelled(source, columns={"bands": {"u": {"error": "snr_u"}, "g": {}}})


def test_shift_is_added_to_the_magnitude(table, expected):
    bands = {band: {"shift": 0.5 * (band == "u")} for band in BANDS}
    source = table.assign(mag_u=table["mag_u"] - 0.5)
    assert_same_photometry(read_observations(source, columns={"bands": bands}), expected)


@pytest.mark.parametrize("code", [99, -99, -99.9, np.nan, 30.5])
def test_missing_value_codes_are_masked(table, expected, code):
    table.loc[:9, "mag_u"] = code
    expected.photometry.flux[:10, 0] = expected.photometry.flux_err[:10, 0] = np.nan
    assert_same_photometry(read_observations(table, columns={"missing": [30.5]}), expected, 0)


def test_every_missing_model_band_is_named(table, expected):
    with pytest.raises(InputError, match="lacks the model's band u, g, r, z"):
        read_observations(table.drop(columns=table.filter(regex="_[ugrz]$").columns))
    suffixed = table.rename(columns=lambda name: f"{name}_lsst" if "mag" in name else name)
    assert_same_photometry(read_observations(suffixed), expected, rtol=0)


@pytest.mark.parametrize(
    "ids", [2**62 + np.arange(60), [f"{n:04}" for n in range(60)], [*map(str, range(59)), "é 1"]]
)
@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_ids_and_positions_are_unchanged(table, tmp_path, monkeypatch, ids, name):
    monkeypatch.setattr(tables, "CHUNK_SIZE", 16)
    getattr(table.assign(id=ids), f"to_{name[2:]}")(tmp_path / name, index=False)
    observations = read_observations(tmp_path / name)
    assert observations.has_ids and observations.ids.tolist() == list(ids)
    np.testing.assert_array_equal([observations.ra, observations.dec], table[["ra", "dec"]].T)


def test_repeated_ids_are_found_across_chunks(table, monkeypatch):
    monkeypatch.setattr(tables, "CHUNK_SIZE", 16)
    with pytest.raises(InputError, match="id 7 occurs more than once"):
        read_observations(table.assign(id=[*range(59), 7]))


@pytest.mark.parametrize("rows", [range(60), range(15, 50), range(16, 32), range(0), range(60, 60)])
def test_row_range_is_independent_of_chunks(table, expected, monkeypatch, rows):
    monkeypatch.setattr(tables, "CHUNK_SIZE", 16)
    monkeypatch.setattr(inputs, "MAX_BLOCK_SIZE", 9)
    with InputReader(InputSources.from_arguments(table), FLUX_MODEL) as reader:
        blocks = list(reader.iter_observations(rows))
    assert max(block.row_count for block in blocks) <= 9
    selection = expected.select_rows(slice(rows.start, rows.stop))
    assert_same_photometry(blocks[0].concatenate_rows(blocks), selection, rtol=0)


def test_table_without_rows_gives_one_empty_block(table, tmp_path):
    table[:0].to_csv(tmp_path / "t.csv", index=False)
    assert read_observations(tmp_path / "t.csv").photometry.flux.shape == (0, 5)


@pytest.mark.filterwarnings("ignore:File may have been truncated")
@pytest.mark.parametrize("name", ["t.fits", "t.parquet", "t.h5", "t.csv"])
def test_empty_and_truncated_files_are_refused(table, tmp_path, name):
    Table.from_pandas(table).write(tmp_path / name, **({"path": "t"} if "h5" in name else {}))
    content = (tmp_path / name).read_bytes()
    middle = len(content) // 2
    for length in (content.rindex(b",", 0, middle) - 60 if "csv" in name else middle, 0):
        (tmp_path / name).write_bytes(content[:length])
        with pytest.raises(InputError, match=f"{name}: "):
            read_observations(tmp_path / name)


def test_extinction_is_removed_once_and_recorded(table, expected):
    coefficients = {band: 5 - index for index, band in enumerate(BANDS)}
    ebv = np.linspace(0, 0.2, len(table))
    dimmed = {f"mag_{b}": table[f"mag_{b}"] + value * ebv for b, value in coefficients.items()}
    reddened = table.assign(ebv=ebv, **dimmed)
    dataset = read_labelled(reddened, columns={"extinction": coefficients})
    assert dataset.metadata.extinction == coefficients
    assert_same_photometry(dataset, expected)

    model = replace(FLUX_MODEL, extinction=coefficients)
    assert_same_photometry(read_observations(reddened, model), expected)
    assert_same_photometry(read_observations(table, model, columns={"ebv": None}), expected)
    with pytest.raises(InputError, match="needs a table with a column 'ebv'"):
        read_observations(table, model)

    assert_same_photometry(read_observations(table.assign(ebv=0.3)), expected)
    columns = {"ebv": "ebv", "extinction": coefficients}
    assert_same_photometry(read_observations(reddened, columns=columns), expected)


def test_sexagesimal_positions_pass_through(table):
    observations = read_observations(table.assign(ra="10:00:01.2", dec="+02 12 03"))
    assert (observations.ra[0], observations.dec[59]) == ("10:00:01.2", "+02 12 03")


def make_header(names):
    return pd.DataFrame(columns=names.split())


@pytest.mark.parametrize(
    ("names", "redshift", "band"),
    [
        ("ID z_spec z z_err u u_err", "z_spec", "z = z, z_err"),
        ("id z mag_z mag_err_z mag_u mag_err_u b", "z", "z = mag_z, mag_err_z"),
        (
            "id redshift mag_u_lsst mag_err_u_lsst mag_g_lsst mag_err_g_lsst",
            "redshift",
            "u_lsst = mag_u_lsst, mag_err_u_lsst",
        ),
        ("objid zspec umag e_umag gmag e_gmag", "zspec", "g = gmag, e_gmag"),
        (
            "id redshift redshift_err u_flux u_fluxerr g_flux g_fluxerr",
            "redshift",
            "u = u_flux, u_fluxerr",
        ),
        ("zs u z eu ez", "zs", "z = z, ez"),
        ("redshift z ez mag_z mag_err_z mag_u mag_err_u", "redshift", "z = mag_z, mag_err_z"),
        (
            "redshift flux_u flux_ivar_u flux_err_u flux_g flux_err_g",
            "redshift",
            "u = flux_u, flux_err_u",
        ),
    ],
)
def test_common_spellings_are_recognised_and_logged(caplog, names, redshift, band):
    with caplog.at_level(logging.INFO):
        dataset = read_labelled(make_header(names))
    assert len(dataset.metadata.bands) == 2
    assert f"redshift = {redshift}" in caplog.text and f"band {band} (" in caplog.text


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("id z z_err u u_err g g_err", "'z' could be a band or the redshift"),
        ("id z u u_err g g_err", "'z' could be a band or the redshift"),
        ("id zred z u u_err g g_err", r"\(unrecognised columns: zred\)"),
        ("id z_spec z_true u u_err g g_err", "could each be the redshift"),
        ("id zs z mag_z mag_err_z mag_u mag_err_u", "zs and z could each be the redshift"),
        ("id redshift mag_u mag_g mag_err_g", "'mag_u' has no errors beside it; add 'mag_err_u'"),
        ("id redshift u u_err mag_u mag_err_u g g_err", "could each be band u"),
        ("id mag_u mag_err_u mag_g mag_err_g", "no column 'redshift'"),
        ("id redshift", "needs at least two bands"),
        ("redshift " + " ".join(f"mag_{n} mag_err_{n}" for n in range(129)), "limit is 128"),
    ],
)
def test_ambiguous_or_missing_columns_are_refused_with_the_fix(names, message):
    with pytest.raises(InputError, match=message):
        read_labelled(make_header(names))


def test_map_names_columns_by_pattern(caplog):
    columns = {"redshift": "z", "bands": ["g", "u"], "value": "{band}_x", "error": "e{band}_x"}
    with caplog.at_level(logging.INFO):
        dataset = read_labelled(make_header("id z u_x eu_x g_x eg_x"), columns=columns)
    assert dataset.metadata.bands == ("u", "g")
    assert "redshift = z" in caplog.text and "band u = u_x, eu_x" in caplog.text
