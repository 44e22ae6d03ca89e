"""The figures of `zcast evaluate`: one model on a user's own objects."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from zcast.core.provenance import Provenance
from zcast.evaluation.class_metrics import Classifications
from zcast.evaluation.metric_records import MetricRecord
from zcast.evaluation.residuals import Residuals
from zcast.evaluation.scoring import Evaluation
from zcast.pdf.grid import CREDIBLE_LEVELS
from zcast.pdf.predictions import Predictions
from zcast.report.products import write_products
from zcast.report.redshift_figures import plot_pit_histogram, plot_predictions, plot_reliability
from zcast.report.style import (
    GUIDE_LINE,
    apply_style,
    compute_error_bars,
    create_panels,
    escape_mathtext,
    save_figures,
    sign_figures,
)

QUARTILE_LABELS = {
    "magnitude": "quartile of magnitude, brightest first",
    "predicted_z": "quartile of predicted redshift, lowest first",
}


def write_evaluation_figures(
    directory: Path,
    evaluation: Evaluation[Residuals] | Evaluation[Classifications],
    blocks: Iterable[Predictions],
    provenance: Provenance,
) -> None:
    """Write an evaluation's figures, as PNG and PDF, into the existing `directory`.

    Classes give `precision`. Redshifts give `predictions`, and with PDFs also `pit`,
    `reliability`, `quartiles` and the subdirectory `products`.

    Parameters
    ----------
    evaluation
        The result of `score_predictions`.
    blocks
        The predictions that were scored, which are read again only if they have PDFs.
    """
    matches = evaluation.matches
    records = evaluation.records
    model = records[0].model
    data_kind = records[0].data_kind
    if isinstance(matches, Classifications):
        figures = {"precision": plot_precision_by_class(matches)}
    else:
        figures = {"predictions": plot_predictions({model: matches}, records)}
        if matches.has_pdfs:
            figures["pit"] = plot_pit_histogram({model: matches})
            figures["reliability"] = plot_reliability({model: matches})
            figures["quartiles"] = plot_coverage_by_quartile(records)
            write_products(
                directory / "products",
                blocks,
                matches,
                provenance,
                model=model,
                data_kind=data_kind,
            )
    signature = f"{data_kind} data, {matches.row_count:,} held-out objects"
    save_figures(directory, sign_figures(figures, signature), provenance)


@apply_style
def plot_coverage_by_quartile(records: Sequence[MetricRecord]) -> Figure:
    """Plot one model's 68% and 95% coverage in quartiles of magnitude and predicted redshift."""
    figure, panels = create_panels(1, 2, size=(4.4, 3.6), sharey=True)
    for axes, (quantity, label) in zip(panels, QUARTILE_LABELS.items(), strict=True):
        quartiles = {f"{quantity}_q{number}": number for number in (1, 2, 3, 4)}
        for interval, level in CREDIBLE_LEVELS.items():
            points = [
                record
                for record in records
                if record.sample in quartiles and record.metric == f"coverage{interval}"
            ]
            coverage = [point.value for point in points]
            axes.errorbar(
                [quartiles[point.sample] for point in points],
                coverage,
                compute_error_bars(coverage, [p.low for p in points], [p.high for p in points]),
                fmt="o",
                label=f"{interval}% interval",
            )
            axes.axhline(level, **GUIDE_LINE)
        axes.set(xlabel=label, xticks=list(quartiles.values()))
    panels[0].set_ylabel("fraction of true redshifts in the interval")
    panels[0].legend()
    return figure


@apply_style
def plot_precision_by_class(objects: Classifications) -> Figure:
    """Plot precision against recall for each class that has a true member."""
    from sklearn.metrics import precision_recall_curve  # slow to import

    figure, (axes,) = create_panels()
    labels = []
    for index, name in enumerate(objects.classes):
        is_member = objects.class_index == index
        if is_member.any():
            precision, recall, _ = precision_recall_curve(is_member, objects.probability[:, index])
            axes.plot(recall[:-1], precision[:-1])  # the last point selects no object
            labels.append(escape_mathtext(name))
    axes.set(xlabel="recall", ylabel="precision")
    # A label that is set on its line is omitted if it starts with an underscore.
    axes.legend(list(axes.lines), labels)
    return figure
