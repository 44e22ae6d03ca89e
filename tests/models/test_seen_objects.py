import numpy as np
import pytest

from zcast.core.units import convert_to_flux
from zcast.models.seen_objects import SeenIndex, SeenObjects

SOFTENING = 0.03


def draw_magnitudes(rng, object_count, band_count):
    brightness = 25 - rng.exponential(1, (object_count, 1))
    slope = rng.normal(0, 0.3, (object_count, 1)) * np.arange(band_count)
    return brightness + slope + rng.normal(0, 0.1, (object_count, band_count))


def make_objects(magnitudes, first_id=0):
    """Return objects whose ids are their row numbers, as for a table without ids."""
    ids = first_id + np.arange(len(magnitudes))
    return SeenObjects(ids, np.nanmean(magnitudes, axis=1), convert_to_flux(magnitudes))


def make_index(magnitudes, has_fluxes=True):
    objects = make_objects(magnitudes)
    flux = objects.flux.astype("f4") if has_fluxes else None
    seen = SeenObjects(objects.ids, objects.delta_mag, flux)
    return SeenIndex(seen, [SOFTENING] * magnitudes.shape[1])


@pytest.mark.parametrize(
    ("band_count", "rewrite"),
    [
        (5, lambda magnitudes: magnitudes.round(3)),
        (2, lambda magnitudes: magnitudes.round(5)),
        (2, lambda magnitudes: magnitudes.astype("f4")),
    ],
    ids=["three_decimals", "two_bands_five_decimals", "two_bands_float32"],
)
def test_reordered_rounded_objects_are_recognised(rng, band_count, rewrite):
    magnitudes = draw_magnitudes(rng, 20_000, band_count)
    reordered = make_objects(rewrite(rng.permutation(magnitudes)))
    assert make_index(magnitudes).match_objects(reordered).all()


@pytest.mark.parametrize(
    ("object_count", "band_count", "decimals"),
    [(200, 2, 9), (100_000, 2, 9), (50_000, 2, 3), (50_000, 2, 2), (20_000, 6, 2), (500, 1, 9)],
)
def test_chance_matches_are_negligible(rng, object_count, band_count, decimals):
    index = make_index(draw_magnitudes(rng, object_count, band_count).round(decimals))
    unseen = draw_magnitudes(rng, 50_000, band_count).round(decimals)
    assert index.match_objects(make_objects(unseen, first_id=10**6)).mean() < 5e-4


def test_id_identifies_object_in_coarsely_rounded_catalogue(rng):
    magnitudes = draw_magnitudes(rng, 20_000, 2).round(2)
    index = make_index(magnitudes)
    assert index.tolerance == 0
    assert index.match_objects(make_objects(magnitudes)).all()


def test_same_id_with_other_fluxes_is_not_seen(rng):
    index = make_index(draw_magnitudes(rng, 5000, 5))
    assert not index.match_objects(make_objects(draw_magnitudes(rng, 5000, 5))).any()


def test_repeated_objects_and_missing_bands_are_recognised(rng):
    magnitudes = draw_magnitudes(rng, 2000, 5)
    magnitudes[::3, 0] = np.nan
    index = make_index(np.vstack([magnitudes, magnitudes[:500]]))
    assert index.match_objects(make_objects(magnitudes.round(3), first_id=10**6)).all()


def test_model_without_fluxes_matches_exact_delta_mag_or_id(rng):
    magnitudes = draw_magnitudes(rng, 5000, 5)
    index = make_index(magnitudes, has_fluxes=False)
    assert index.match_objects(make_objects(rng.permutation(magnitudes))).all()
    assert index.match_objects(make_objects(magnitudes.round(3))).all()
    unseen = make_objects(draw_magnitudes(rng, 50_000, 5), first_id=10**6)
    assert index.match_objects(unseen).mean() < 5e-4
