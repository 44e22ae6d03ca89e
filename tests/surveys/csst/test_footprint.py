import numpy as np
import pytest

from support import GALAXIES
from zcast.surveys.csst.footprint import assign_tiles, is_in_field, list_tiles

GRID = GALAXIES.mosaic.grid
FIELD = GALAXIES.cuts.field


def test_listed_tiles_are_those_that_own_the_field(rng):
    ra = rng.uniform(149.3, 150.9, 200_000)
    dec = rng.uniform(1.4, 3.0, 200_000)
    is_inside = is_in_field(ra, dec, FIELD)
    assert is_inside.mean() * 1.6**2 == pytest.approx(0.85**2, rel=0.02)
    assert set(assign_tiles(GRID, ra[is_inside], dec[is_inside])) == set(list_tiles(GRID, FIELD))


def test_antipode_is_outside_the_field():
    ra = np.array([FIELD.ra + 180])
    dec = np.array([-FIELD.dec])
    assert not is_in_field(ra, dec, FIELD)[0]
    assert assign_tiles(GRID, ra, dec)[0] == ""
