"""Paired ratios of the mock's models' scores, over several noise realisations of its test split.

Usage: python tests/benchmarks/realisations.py results/public/galaxies DATA

DATA is the directory of the survey files.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import (
    DEFAULT_CONFIG,
    bootstrap_metrics,
    compute_residuals,
    print_ratios,
    print_scores,
)
from reobserving import reobserve_dataset

from zcast.config.registry import IDEAL_MODELS, get_point_estimate
from zcast.core.ids import find_row_indices
from zcast.data.dataset import read_dataset
from zcast.data.observations import Observations
from zcast.evaluation.residuals import Residuals, read_residuals
from zcast.models.runner import NetworkRunner
from zcast.models.storage import read_model
from zcast.pdf.distributions import HistogramDistribution
from zcast.pdf.grid import make_redshift_grid
from zcast.pdf.predictions import Predictions
from zcast.sed.curves import read_curves
from zcast.sed.library import read_library
from zcast.sed.photometry import ForwardModel
from zcast.surveys.csst.camera import Camera
from zcast.surveys.csst.ideal import REDSHIFT_BIN_WIDTH, Population, compute_posterior
from zcast.surveys.csst.photometry import MeasuredFluxes, read_fluxes
from zcast.surveys.csst.seds import read_sed_fits

NEW_REALISATION_COUNT = 3  # in addition to the run's own
DRAW_COUNT = 10  # of the variational weights
NETWORKS = ("mlp", "transfer", "flux_net", "stamp_net")
MODELS = (*NETWORKS, *IDEAL_MODELS)
RATIOS = (
    ("flux_net", "mlp"),
    ("flux_net", "ideal"),
    ("stamp_net", "flux_net"),
    ("stamp_net", "transfer"),
    ("stamp_net", "ideal_optimal"),
)


class IdealModels:
    """`ideal` and `ideal_optimal`, with priors from the run's own realisation, `dataset`."""

    def __init__(self, mock_directory, data_directory, dataset):
        fits = read_sed_fits(mock_directory / "seds.h5")
        catalog_rows = find_row_indices(fits.ids, dataset.ids)
        optimal = read_fluxes(mock_directory.glob("optimal_fluxes/*.h5"), MeasuredFluxes)
        optimal = optimal.select_rows(find_row_indices(optimal.row, catalog_rows))
        truth = (dataset.ids, fits.model[catalog_rows], dataset.redshift)
        self.populations = {
            "ideal": Population(*truth, dataset.photometry.flux, dataset.photometry.flux_err),
            "ideal_optimal": Population(*truth, optimal.flux, optimal.flux_err),
        }
        self.camera = Camera.from_dataset(dataset.metadata)
        highest_redshift = dataset.metadata.highest_redshift
        self.redshifts = np.arange(REDSHIFT_BIN_WIDTH / 2, highest_redshift, REDSHIFT_BIN_WIDTH)
        passband_files = DEFAULT_CONFIG.galaxies.survey.passband_files
        self.forward_model = ForwardModel(
            read_library(mock_directory / "library.h5"),
            read_curves(data_directory / name for name in passband_files),
            self.redshifts[-1],
        )

    def compute_residuals(self, dataset):
        """Return each model's `Residuals` for `dataset`, a result of `reobserve_dataset`."""
        annotations = dataset.annotations
        measurements = {
            "ideal": (dataset.photometry.flux, dataset.photometry.flux_err),
            "ideal_optimal": (annotations["optimal_flux"], annotations["optimal_flux_err"]),
        }
        residuals = {}
        for model, (flux, flux_err) in measurements.items():
            population = self.populations[model]
            targets = population.select_rows(find_row_indices(population.ids, dataset.ids))
            targets = replace(targets, flux=flux, flux_err=flux_err)
            probability = compute_posterior(
                self.forward_model, self.camera, self.redshifts, population, targets
            )
            predictions = Predictions.from_distribution(
                Observations(ids=dataset.ids),
                HistogramDistribution(probability[:, None], REDSHIFT_BIN_WIDTH),
                make_redshift_grid(self.redshifts[-1], REDSHIFT_BIN_WIDTH),
            )
            residuals[model] = Residuals.from_pdfs(
                predictions.get_pdfs(), dataset.redshift, get_point_estimate(model)
            )
        return residuals


def main(mock_directory, data_directory):
    dataset = read_dataset(mock_directory / "dataset.h5")
    test_set = dataset.select_splits("test")
    ideal_models = IdealModels(mock_directory, data_directory, dataset)
    runners = {
        name: NetworkRunner(read_model(mock_directory / name / "model"), draw_count=DRAW_COUNT)
        for name in NETWORKS
    }
    run_residuals = {
        model: read_residuals(mock_directory / model / "residuals.h5").drop_copied_columns()
        for model in MODELS
    }
    realisations = [run_residuals]
    for realisation in range(1, NEW_REALISATION_COUNT + 1):
        reobserved = reobserve_dataset(mock_directory, test_set, realisation)
        residuals = {name: compute_residuals(runners[name], reobserved) for name in NETWORKS}
        realisations.append(residuals | ideal_models.compute_residuals(reobserved))

    samples = {"test": slice(None), "paper_depth": test_set.annotations["paper_depth"]}
    for sample, rows in samples.items():
        scores = {}
        for model in MODELS:
            parts = [residuals[model].select_rows(rows) for residuals in realisations]
            scores[model] = bootstrap_metrics(Residuals.concatenate_rows(parts), len(parts))
            print_scores(f"{sample}, {model}", scores[model])
        for model, baseline in RATIOS:
            print_ratios(f"{sample}, {model} / {baseline}", scores[model], scores[baseline])


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
