"""Compare one model under a variant with the same model under the run's own settings."""

from pathlib import Path

from zcast.config.variants import BASELINE
from zcast.core.provenance import Provenance
from zcast.data.dataset import read_dataset
from zcast.evaluation.comparison import make_comparison_frame
from zcast.evaluation.metric_records import write_summary
from zcast.pdf.predictions import iter_prediction_blocks
from zcast.pipeline.comparison import compare_predictions, compare_quasar_selections


def main(
    dataset: Path,
    baseline: list[Path],
    variant: list[Path],
    output: Path,
    *,
    task_label: str,
    variant_name: str,
    model: str,
    resamples: int,
    seed: int,
    provenance: Provenance,
) -> None:
    """`baseline` and `variant` have one directory of predictions per training seed."""
    truth = read_dataset(dataset, parts=())
    if truth.split is not None:  # the Stripe 82 sample has folds instead
        truth = truth.select_splits("test")
    is_selection = task_label == "quasar_class"
    compare_sides = compare_quasar_selections if is_selection else compare_predictions
    differences = compare_sides(
        [iter_prediction_blocks(directory) for directory in baseline],
        [iter_prediction_blocks(directory) for directory in variant],
        truth,
        resamples=resamples,
        seed=seed,
    )
    table = make_comparison_frame(
        differences,
        task=task_label,
        sample="real_only" if is_selection else "test",
        baseline=BASELINE,
        variant=variant_name,
        data_kind=truth.metadata.data_kind,
    )
    table.insert(2, "model", model)
    write_summary(output, table, provenance)
