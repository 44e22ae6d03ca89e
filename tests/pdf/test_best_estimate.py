import numpy as np
from scipy.stats import norm

from zcast.pdf.best_estimate import compute_best_estimates
from zcast.pdf.grid import GriddedPdfs


def test_best_estimate_minimises_the_expected_loss():
    rng = np.random.default_rng(0)
    grid = 0.005 * np.arange(801)
    loc = rng.uniform(0, 4, (200, 2, 1))
    scale = 10 ** rng.uniform(-2.2, -0.5, loc.shape)
    density = (norm.pdf(grid, loc, scale) * np.array([[0.8], [0.2]])).sum(axis=1)
    density /= np.trapezoid(density, grid)[:, None]
    candidates = np.linspace(0, 4, 8001)
    loss = 1 - 1 / (1 + ((candidates - grid[:, None]) / (1 + grid[:, None]) / 0.15) ** 2)
    weights = np.trapezoid(np.eye(len(grid)), grid)
    expected = candidates[(density * weights @ loss).argmin(axis=1)]
    best = compute_best_estimates(GriddedPdfs(grid, density.astype("f4")))
    assert (np.abs(best - expected) / (1 + expected)).max() < 0.001
