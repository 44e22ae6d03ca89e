"""Draw the figures of the Stripe 82 sample and its models."""

from pathlib import Path

from zcast.core.provenance import Provenance
from zcast.data.dataset import read_dataset
from zcast.evaluation.residuals import read_residuals
from zcast.features.summary_features import read_summary_features
from zcast.models.storage import read_model
from zcast.pdf.predictions import read_predictions
from zcast.report.quasar_figures import plot_quasar_figures
from zcast.report.style import write_figure_directory


def main(
    dataset: Path,
    features: Path,
    classes: list[Path],
    residuals: list[Path],
    cnn_models: list[Path],
    output: Path,
    *,
    classifiers: list[str],
    regressors: list[str],
    selector: str,
    area: float,
    provenance: Provenance,
) -> None:
    """`classes` are the predictions of `classifiers`, and `residuals` those of `regressors`."""
    figures = plot_quasar_figures(
        read_dataset(dataset),
        read_summary_features(features),
        dict(zip(classifiers, map(read_predictions, classes), strict=True)),
        dict(zip(regressors, map(read_residuals, residuals), strict=True)),
        [read_model(path) for path in cnn_models],
        selector=selector,
        area=area,
    )
    write_figure_directory(output, figures, provenance)
