import numpy as np
import pytest
from astropy.io import fits

from support import GALAXIES
from zcast.core.errors import InputError
from zcast.imaging.tiles import iter_cutouts, read_tile
from zcast.surveys.synthetic.cosmos_files import write_image
from zcast.surveys.synthetic.cosmos_images import make_wcs

WCS = make_wcs(GALAXIES.mosaic.grid, (30_000, -50_000))


@pytest.fixture(params=[".fits", ".fits.gz"])
def tile_paths(request, tmp_path, rng):
    """A sky of 0.01 and noise of 0.002, twice that on the right, with one bright pixel."""
    weight = np.full((1000, 1200), 7.0)
    weight[:, 600:] /= 4
    image = 0.01 + 0.002 * np.sqrt(7 / weight) * rng.standard_normal(weight.shape)
    image[700, 300] = 5.0
    weight[:100] = 0
    paths = [tmp_path / f"{kind}{request.param}" for kind in ("sci", "wht")]
    write_image(paths[0], image, WCS)
    write_image(paths[1], weight, WCS)
    return paths


def test_cutouts_are_centred_and_sky_subtracted_with_local_noise(tile_paths):
    tile = read_tile(*tile_paths)
    x, y = np.array([[300, 700], [900, 500], [5, 500], [300, 50], [-500, 500]]).T
    ra, dec = tile.wcs.pixel_to_world_values(x, y)
    bright, shallow, edge, *empty = iter_cutouts(tile, ra, dec, np.full(5, 2.25))
    assert bright.image.shape == (75, 75)
    assert bright.image[37, 37] == pytest.approx(4.99, abs=1e-3)
    assert [bright.noise, shallow.noise] == pytest.approx([0.002, 0.004], rel=0.05)
    assert np.isnan(edge.image).all(axis=0).sum() == 32
    assert empty == [None, None]


def test_truncated_tile_is_named(tile_paths):
    science, weight = tile_paths
    weight.write_bytes(weight.read_bytes()[: weight.stat().st_size // 2])
    with pytest.raises(InputError, match=weight.name):
        read_tile(science, weight)


@pytest.mark.parametrize(
    ("image", "header", "message"),
    [
        (np.ones((8, 8), "i2"), WCS.to_header(), "floating-point image"),
        (None, WCS.to_header(), "floating-point image"),
        (np.ones((8, 8), "f4"), None, "no celestial WCS"),
        (np.ones((8, 9), "f4"), WCS.to_header(), "differs in shape"),
    ],
)
def test_unusable_tile_is_refused(tmp_path, image, header, message):
    fits.PrimaryHDU(image, header).writeto(tmp_path / "sci.fits")
    write_image(tmp_path / "wht.fits", np.ones((8, 8)), WCS)
    with pytest.raises(InputError, match=message):
        read_tile(tmp_path / "sci.fits", tmp_path / "wht.fits")
