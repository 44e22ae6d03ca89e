"""The paper's Table 1: the kNN's errors with each set of features, over all folds."""

from pathlib import Path

from zcast.core.provenance import Provenance
from zcast.data import store
from zcast.data.dataset import read_dataset
from zcast.features.summary_features import read_summary_features
from zcast.pipeline.quasars import compare_feature_sets


def main(
    folds: list[Path],
    features: Path,
    output: Path,
    *,
    resamples: int,
    seed: int,
    provenance: Provenance,
) -> None:
    study = compare_feature_sets(
        [read_dataset(path, parts=()) for path in folds],
        read_summary_features(features),
        resamples=resamples,
        seed=seed,
    )
    store.write_store(output, "study", study, provenance)
