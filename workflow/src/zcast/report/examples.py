"""The example galaxies that figures 3, 4 and 8 of Zhou et al. 2022 have in common."""

import numpy as np

from zcast.data.dataset import Dataset

EXAMPLE_REDSHIFTS = (0.3, 0.7, 1.2, 2.5)
MAX_NEIGHBOUR_COUNT = 15
GALAXIES_PER_NEIGHBOUR = 50


def select_examples(galaxies: Dataset) -> Dataset:
    """Return, for each of `EXAMPLE_REDSHIFTS`, the galaxy of median SNR among those nearest it."""
    snr = galaxies.annotations["snr"]
    neighbour_count = np.clip(galaxies.row_count // GALAXIES_PER_NEIGHBOUR, 1, MAX_NEIGHBOUR_COUNT)
    example_rows: list[int] = []
    for redshift in EXAMPLE_REDSHIFTS:
        rows = np.argsort(np.abs(galaxies.labels - redshift), kind="stable")
        neighbours = rows[~np.isin(rows, example_rows)][:neighbour_count]
        example_rows.append(neighbours[snr[neighbours].argsort()[len(neighbours) // 2]])
    return galaxies.select_rows(np.array(example_rows))
