"""Train, predict, evaluate and compare on your own data. The command line calls these functions."""

import logging
import os
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import pandas as pd
from pydantic import Field

from zcast.config.base import ConfigModel, validate_settings
from zcast.config.column_map import ColumnMapSource, load_column_map
from zcast.config.recipes import load_recipes
from zcast.config.registry import select_network
from zcast.config.sections import MetricsConfig, PredictionConfig, SplitsConfig
from zcast.core.errors import InputError
from zcast.core.outputs import (
    EVALUATION_DIRECTORY,
    WORK_DIRECTORY,
    get_checkpoint_directory,
    write_output_directory,
)
from zcast.core.partitions import DATASET_DIRECTORY, PartitionedTable
from zcast.core.provenance import make_provenance
from zcast.core.types import DataKind, PathLike, Target
from zcast.evaluation.comparison import make_comparison_frame
from zcast.evaluation.metric_records import make_metrics_frame, write_summary
from zcast.models.archive import is_archive_path, validate_archive_path
from zcast.models.model import Model, load_model
from zcast.pdf.catalog_file import CATALOG_NAME, CatalogFormat
from zcast.pdf.predictions import (
    Predictions,
    iter_prediction_blocks,
    iter_validated_blocks,
    write_prediction_files,
)
from zcast.pdf.qp_file import PdfFormat
from zcast.pipeline.comparison import COMPARISON_NAME, compare_predictions
from zcast.pipeline.evaluation import add_magnitudes, evaluate_predictions, read_point_estimates
from zcast.pipeline.partitions import (
    assemble_partitions,
    predict_partitions,
    validate_partition_format,
)
from zcast.pipeline.training import train_model
from zcast.pipeline.training_set import read_training_set
from zcast.readers.inputs import InputSources, TableInput
from zcast.readers.labels import read_truth
from zcast.readers.tables import TableSource

logger = logging.getLogger(__name__)


class _Keywords(ConfigModel):
    """The keywords whose values nothing else validates."""

    target: Target = "redshift"
    data_kind: DataKind = "real"
    seed: int = Field(default=0, ge=0)


def fit_model(
    table: TableInput,
    *,
    stamps: PathLike | None = None,
    light_curves: TableSource | None = None,
    network: str | None = None,
    target: Target = "redshift",
    columns: ColumnMapSource = None,
    survey: PathLike | None = None,
    seed: int = 0,
    recipe: Mapping[str, object] | None = None,
    grid_step: float | None = None,
    data_kind: DataKind = "real",
    checkpoint_directory: PathLike | None = None,
) -> Model:
    """Split the objects, then train, calibrate and score a model in memory.

    Parameters
    ----------
    table
        One row per labelled object: a path, a DataFrame, an Astropy or Arrow table, or a dict of
        arrays; or a directory, a glob, a list of paths or a HATS catalogue.
    stamps
        An HDF5 or FITS file of the objects' cut-outs.
    light_curves
        A table with one row per point, or the path of a Stripe 82 archive.
    network
        By default `flux_net`, `stamp_net` or `epoch_net`, whichever suits the inputs.
    target
        The column to learn: `redshift` or `class`.
    columns
        A column map, or the path of one: names, units and codes that are not recognised.
    survey
        The name of a built-in survey, or a survey file: column names, units and extinction
        coefficients. By default it is recognised from the table's columns.
    seed
        Determines the splits, the initial weights and the augmentation.
    recipe
        Changed keys of the network's recipe, such as `{"epochs": 50}`.
    grid_step
        The redshift step of the model's PDFs; by default 0.005.
    data_kind
        The label of the scores: `real`, `mock` or `simulated`.
    checkpoint_directory
        Where to save the training's state, so that the same call resumes after an interruption.

    Returns
    -------
    Model
        Its `scores` are those of the test split, a quarter of the objects.
    """
    keywords = {"target": target, "data_kind": data_kind, "seed": seed}
    validate_settings(_Keywords, keywords, "")
    grid = {} if grid_step is None else {"grid_step": grid_step}
    prediction = validate_settings(PredictionConfig, grid, "")
    sources = InputSources.from_arguments(table, stamps, light_curves, columns, survey)
    spec = select_network(
        network, target, stamps=stamps is not None, light_curves=light_curves is not None
    )
    recipes = load_recipes(
        overrides={spec.get_recipe_name(target): recipe or {}}, origin="`recipe=`"
    )
    dataset = read_training_set(
        sources, target=target, data_kind=data_kind, splits=SplitsConfig(), seed=seed
    )
    return train_model(
        dataset,
        spec,
        recipes,
        seed=seed,
        prediction=prediction,
        checkpoint_directory=None if checkpoint_directory is None else Path(checkpoint_directory),
    )


def train(
    table: TableInput,
    out: PathLike,
    *,
    stamps: PathLike | None = None,
    light_curves: TableSource | None = None,
    network: str | None = None,
    target: Target = "redshift",
    columns: ColumnMapSource = None,
    survey: PathLike | None = None,
    seed: int = 0,
    recipe: Mapping[str, object] | None = None,
    grid_step: float | None = None,
    data_kind: DataKind = "real",
    overwrite: bool = False,
) -> pd.DataFrame:
    """Call `fit_model`, save the model to the directory `out`, and return its test scores.

    If `out` ends in `.zip`, the model is one file. After an interruption, the same call resumes the
    training. With `overwrite`, the files of an earlier model in `out` are replaced. The other
    parameters are those of `fit_model`.
    """
    fit = partial(
        fit_model,
        table,
        stamps=stamps,
        light_curves=light_curves,
        network=network,
        target=target,
        columns=columns,
        survey=survey,
        seed=seed,
        recipe=recipe,
        grid_step=grid_step,
        data_kind=data_kind,
    )
    out = Path(out)
    if is_archive_path(out):
        validate_archive_path(out, overwrite=overwrite)
        checkpoint_directory = out.with_name(f"{WORK_DIRECTORY}-{out.name}")
        model = fit(checkpoint_directory=checkpoint_directory)
        model.save(out, overwrite=overwrite)
        shutil.rmtree(checkpoint_directory, ignore_errors=True)
        return model.scores
    inputs = _list_paths(table, stamps, light_curves, columns)
    with write_output_directory(out, "model", overwrite=overwrite, inputs=inputs) as path:
        model = fit(checkpoint_directory=get_checkpoint_directory(path))
        model.write_files(path)
    return model.scores


def predict(
    model: Model | PathLike,
    table: TableInput | None = None,
    out: PathLike = "predictions",
    *,
    stamps: PathLike | None = None,
    light_curves: TableSource | None = None,
    columns: ColumnMapSource = None,
    survey: PathLike | None = None,
    keep_columns: Sequence[str] = (),
    pdfs: PdfFormat = "grid",
    format: CatalogFormat = "parquet",
    overwrite: bool = False,
) -> Path:
    """Stream predictions into the directory `out`, and return the path of their catalogue.

    Memory does not grow with the number of rows. `model` is a `Model` or its directory. The inputs
    are those of `Model.predict`, and `pdfs`, `format` and `overwrite` those of `Predictions.save`.

    A directory, a glob, a list or a HATS catalogue gives one catalogue and one PDF file per
    partition, and the result is the directory of the Parquet dataset. After an interruption, the
    same call predicts only the remaining partitions.
    """
    sources = InputSources.from_arguments(
        table, stamps, light_curves, columns, survey, keep_columns
    )
    settings: dict[str, object] = {"pdfs": pdfs, "format": format, "columns": sources.column_map}
    if not isinstance(model, Model):
        settings["model"] = os.fspath(model)
        model = load_model(model)
    inputs = _list_paths(table, stamps, light_curves, columns)
    out = Path(out)
    provenance = make_provenance("predict", settings)
    if isinstance(partitioned := sources.table, PartitionedTable):
        validate_partition_format(format)
        for directory in partitioned.directories:
            if out.resolve().is_relative_to(directory.resolve()):
                raise InputError(f"{out}: is inside the input {directory}; choose another name")
        inputs += partitioned.paths
        with write_output_directory(out, "predictions", overwrite=overwrite, inputs=inputs) as path:
            results = get_checkpoint_directory(path)
            partitions = partitioned.partitions
            predict_partitions(model, sources, partitions, results, provenance, pdfs=pdfs)
            assemble_partitions(partitioned, [results], path, provenance)
        return out / DATASET_DIRECTORY
    with write_output_directory(out, "predictions", overwrite=overwrite, inputs=inputs) as path:
        blocks = iter_validated_blocks(model.iter_predictions(sources))
        write_prediction_files(path, blocks, provenance, pdfs=pdfs, format=format)
    return (out / CATALOG_NAME).with_suffix(f".{format}")


def evaluate(
    predictions: Predictions | TableSource,
    truth: TableInput,
    out: PathLike | None = None,
    *,
    estimate: str | None = None,
    magnitude: str | None = None,
    columns: ColumnMapSource = None,
    survey: PathLike | None = None,
    data_kind: DataKind = "real",
    overwrite: bool = False,
) -> pd.DataFrame:
    """Score predictions against true redshifts or classes, and return the rows of metrics.csv.

    Objects that the model was trained, validated or calibrated on are left out.

    Parameters
    ----------
    predictions
        `Predictions` or their directory; or, with `estimate`, any table of another tool's results.
    truth
        A table with the true values. It is joined by id, or by row if neither side has ids.
    out
        The directory for metrics.csv and the figures. For a directory of predictions it defaults
        to `evaluation` inside that; otherwise nothing is written by default.
    estimate
        The column that holds the other tool's redshifts. Only point-estimate metrics are computed.
    magnitude
        The column of `truth` whose magnitudes bin the scores. By default the bins are of
        `delta_mag`, the magnitude relative to the training set's mean.
    columns
        A column map for `truth`, or the path of one.
    survey
        The name of a built-in survey, or a survey file, that names the columns of `truth`.
    data_kind
        The label of the scores: `real`, `mock` or `simulated`.
    overwrite
        Replace the files of an earlier evaluation in `out`.
    """
    keywords = validate_settings(_Keywords, {"data_kind": data_kind}, "")
    column_map = load_column_map(columns, survey)
    open_blocks: Callable[[], Iterable[Predictions]]
    if isinstance(predictions, Predictions):
        open_blocks = partial(list, [predictions])
    elif estimate is not None:
        open_blocks = partial(list, [read_point_estimates(predictions, estimate, column_map)])
    elif isinstance(predictions, str | os.PathLike) and not Path(predictions).is_file():
        open_blocks = partial(iter_prediction_blocks, Path(predictions))
        out = out or Path(predictions) / EVALUATION_DIRECTORY
    else:
        raise InputError(
            "give the directory of the predictions; or, for a table of another tool's redshifts, "
            "name their column with `estimate=`"
        )
    target = next(iter(open_blocks())).target

    inputs = _list_paths(predictions, truth, columns)
    settings = {"resamples": MetricsConfig().resamples, "seed": keywords.seed}
    with (
        write_output_directory(Path(out), "evaluation", overwrite=overwrite, inputs=inputs)
        if out
        else nullcontext()
    ) as directory:
        labels = read_truth(truth, column_map, target, data_kind)
        if magnitude is not None:
            labels = add_magnitudes(labels, truth, magnitude, column_map)
        records = evaluate_predictions(
            open_blocks,
            labels,
            directory,
            **settings,
            with_bins=True,
            provenance=make_provenance("evaluate", settings, seed=keywords.seed),
        )
    if out:
        logger.info("metrics and figures are in %s", out)
    return make_metrics_frame(records)


def compare(
    baseline: Predictions | PathLike | Sequence[Predictions | PathLike],
    variant: Predictions | PathLike | Sequence[Predictions | PathLike],
    truth: TableInput,
    out: PathLike | None = None,
    *,
    columns: ColumnMapSource = None,
    data_kind: DataKind = "real",
    overwrite: bool = False,
) -> pd.DataFrame:
    """Compare two models' redshifts or classes, and return the rows of comparison.csv.

    Both are scored on the objects that both hold out, and on the same bootstrap resamples. Each
    difference is `variant` minus `baseline`.

    Parameters
    ----------
    baseline, variant
        `Predictions` or their directory; or a list of them with one per training seed, in the
        same order on both sides.
    truth
        A table with the true values. It is joined by id, or by row if no table has ids.
    out
        The directory for comparison.csv. By default nothing is written.
    columns
        A column map for `truth`, or the path of one.
    data_kind
        The label of the scores: `real`, `mock` or `simulated`.
    overwrite
        Replace an earlier comparison in `out`.
    """
    keywords = validate_settings(_Keywords, {"data_kind": data_kind}, "")
    baselines = _list_repeats(baseline, "baseline")
    variants = _list_repeats(variant, "variant")
    targets = {next(iter(_open_blocks(source))).target for source in (*baselines, *variants)}
    if len(targets) > 1:
        raise InputError("predictions of redshifts cannot be compared with predictions of classes")
    (target,) = targets

    inputs = _list_paths(truth, columns)
    settings = {"resamples": MetricsConfig().resamples, "seed": keywords.seed}
    with (
        write_output_directory(Path(out), "comparison", overwrite=overwrite, inputs=inputs)
        if out
        else nullcontext()
    ) as directory:
        differences = compare_predictions(
            [_open_blocks(source) for source in baselines],
            [_open_blocks(source) for source in variants],
            read_truth(truth, load_column_map(columns), target, data_kind),
            **settings,
        )
        table = make_comparison_frame(
            differences,
            task=target,
            sample="test",
            baseline=_get_label(baselines[0]),
            variant=_get_label(variants[0]),
            data_kind=data_kind,
        )
        if directory is not None:
            provenance = make_provenance("compare", settings, seed=keywords.seed)
            write_summary(directory / COMPARISON_NAME, table, provenance)
    return table


def _list_repeats(side: object, keyword: str) -> list[Predictions | Path]:
    repeats: list[Predictions | Path] = []
    for source in side if isinstance(side, list | tuple) and side else [side]:
        if isinstance(source, Predictions):
            repeats.append(source)
        elif isinstance(source, str | os.PathLike) and Path(source).is_dir():
            repeats.append(Path(source))
        else:
            is_path = isinstance(source, str | os.PathLike)
            raise InputError(
                f"the {keyword} must be predictions or their directory; got "
                f"{source if is_path else type(source).__name__}"
            )
    return repeats


def _open_blocks(source: Predictions | Path) -> Iterable[Predictions]:
    return iter_prediction_blocks(source) if isinstance(source, Path) else [source]


def _get_label(source: Predictions | Path) -> str:
    return str(source) if isinstance(source, Path) else source.network or "model"


def _list_paths(*sources: object) -> list[Path]:
    items = (item for s in sources for item in (s if isinstance(s, list | tuple) else [s]))
    return [Path(item) for item in items if isinstance(item, str | os.PathLike)]
