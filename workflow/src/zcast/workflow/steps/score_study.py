"""Score every network of one study, on each of its datasets."""

from itertools import batched
from pathlib import Path

from zcast.config.studies import StudyName
from zcast.core.provenance import Provenance
from zcast.data.dataset import read_dataset
from zcast.evaluation.metric_records import write_metrics
from zcast.evaluation.residuals import read_residuals
from zcast.pipeline.studies import score_study_model


def main(
    datasets: list[Path],
    residuals: list[Path],
    output: Path,
    *,
    study: StudyName,
    variants: list[str],
    estimates: dict[str, str],
    band: str,
    resamples: int,
    seed: int,
    provenance: Provenance,
) -> None:
    """`estimates` maps each network to its point estimate.

    `datasets` are in the order of `variants`, and `residuals` by variant and then by network.
    """
    records = []
    residuals_by_variant = batched(residuals, len(estimates), strict=True)
    for variant, dataset, paths in zip(variants, datasets, residuals_by_variant, strict=True):
        galaxies = read_dataset(dataset, parts=["photometry"])
        for (model, estimate), path in zip(estimates.items(), paths, strict=True):
            records += score_study_model(
                galaxies,
                read_residuals(path),
                study=study,
                variant=variant,
                model=model,
                estimate=estimate,
                band=band,
                resamples=resamples,
                seed=seed,
            )
    write_metrics(output, records, provenance)
