"""Models of variability. Each returns magnitude offsets about 0 at increasing `mjd`, in days."""

import numpy as np
from numpy.random import Generator

from zcast.core.types import Array


def draw_damped_random_walk(mjd: Array, timescale: float, rng: Generator) -> Array:
    """Draw a walk with unit variance and correlation exp(-lag / `timescale`)."""
    correlation = np.exp(-np.diff(mjd, prepend=-np.inf) / timescale)
    walk = np.sqrt(1 - correlation**2) * rng.standard_normal(len(mjd))
    for index in range(1, len(walk)):
        walk[index] += correlation[index] * walk[index - 1]
    return walk


def draw_pulsation(mjd: Array, period: float, rng: Generator) -> Array:
    """Draw a sawtooth of unit range and random phase, which brightens quickly and fades slowly."""
    phase = (mjd / period + rng.random()) % 1
    return np.interp(phase, [0, 0.15, 1], [0.5, -0.5, 0.5])


def draw_stellar_variation(mjd: Array, rng: Generator) -> Array:
    """Draw eclipses, spots, flares or a slow drift, each equally likely, scaled to unit range."""
    period = 10 ** rng.uniform(-0.6, 1.2)
    phase = (mjd / period + rng.random()) % 1
    variation: Array
    match rng.integers(4):
        case 0:  # a primary and a shallower secondary eclipse
            width = rng.uniform(0.02, 0.1)
            primary = np.exp(-(((phase - 0.25) / width) ** 2))
            secondary = rng.random() * np.exp(-(((phase - 0.75) / width) ** 2))
            variation = primary + secondary
        case 1:  # the rotation of a spotted star
            variation = np.sin(2 * np.pi * phase)
        case 2:  # flares, independent from night to night
            night_index = np.unique(mjd.astype(int), return_inverse=True)[1]
            variation = -(rng.exponential(size=night_index.max() + 1) ** 3)[night_index]
        case _:
            variation = draw_damped_random_walk(mjd, 10 ** rng.uniform(0.5, 3), rng)
    return (variation - np.median(variation)) / max(np.ptp(variation), 1e-3)
