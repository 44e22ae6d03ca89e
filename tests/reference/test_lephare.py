"""zcast's fixed-redshift fit against LePhare's, on the same real zCOSMOS galaxies."""

import numpy as np
import pytest

from sed_fits import CONFIG, compute_lephare_magnitudes, compute_zcast_magnitudes, read_zcosmos

pytestmark = pytest.mark.slow


def test_csst_magnitudes_match_lephare(data_directory, tmp_path):
    galaxies = read_zcosmos(data_directory).select_rows(slice(None, None, 8))
    actual = compute_zcast_magnitudes(data_directory, galaxies)
    expected = compute_lephare_magnitudes(data_directory, galaxies, tmp_path)
    median_difference = np.median(np.abs(actual - expected), axis=0).round(4).tolist()
    by_band = dict(zip(CONFIG.survey.bands, median_difference, strict=True))
    print(f"{galaxies.row_count} galaxies; median |difference| in mag: {by_band}")
    assert galaxies.row_count > 1000
    assert [by_band[band] for band in "griz"] == pytest.approx([0] * 4, abs=0.03)
