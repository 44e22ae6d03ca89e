"""Draw the figures that compare the galaxy networks."""

from pathlib import Path

from zcast.core.ids import find_row_indices
from zcast.core.provenance import Provenance
from zcast.data.dataset import read_dataset
from zcast.evaluation.metric_records import read_metrics
from zcast.evaluation.residuals import read_residuals
from zcast.models.storage import read_model
from zcast.pdf.predictions import read_predictions
from zcast.report.examples import select_examples
from zcast.report.redshift_figures import plot_model_comparison
from zcast.report.style import sign_figures, write_figure_directory
from zcast.report.training_figures import plot_learning_curves


def main(
    dataset: Path,
    metrics: Path,
    residuals: list[Path],
    predictions: list[Path],
    weights: list[Path],
    output: Path,
    *,
    models: list[str],
    provenance: Provenance,
) -> None:
    """`residuals`, `predictions` and `weights` are in the order of `models`."""
    galaxies = read_dataset(dataset, parts=(), splits=["test"])
    examples = select_examples(galaxies)
    example_pdfs = {}
    for model, path in zip(models, predictions, strict=True):
        model_predictions = read_predictions(path)
        rows = find_row_indices(model_predictions.ids, examples.ids)
        example_pdfs[model] = model_predictions.get_pdfs().select_rows(rows).to_grid()
    model_residuals = dict(zip(models, map(read_residuals, residuals), strict=True))
    histories = {
        model: read_model(path).history for model, path in zip(models, weights, strict=True)
    }

    signature = f"{galaxies.metadata.data_kind} data"
    figures = sign_figures(
        plot_model_comparison(
            model_residuals, read_metrics(metrics), example_pdfs, examples.labels
        ),
        f"{signature}, {galaxies.row_count:,} test galaxies",
    )
    figures |= sign_figures({"training": plot_learning_curves(histories)}, signature)
    write_figure_directory(output, figures, provenance)
