"""`Model`: a trained and calibrated network that predicts from a user's tables and files."""

import html
import os
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from zcast.config.column_map import ColumnMapSource
from zcast.core.duplicates import find_repeated_id
from zcast.core.errors import InputError
from zcast.core.outputs import write_output_directory
from zcast.core.partitions import Partition, PartitionedTable
from zcast.core.progress import track_progress
from zcast.core.provenance import Provenance, make_provenance
from zcast.core.types import PathLike
from zcast.data.kept_columns import KeptColumns
from zcast.data.observations import Observations
from zcast.evaluation.metric_records import (
    MetricRecord,
    make_metrics_frame,
    read_metrics,
    write_metrics,
)
from zcast.models.archive import (
    extract_archive,
    is_archive_path,
    validate_archive_path,
    write_archive,
)
from zcast.models.postprocessing import make_predictions
from zcast.models.runner import NetworkRunner
from zcast.models.storage import ModelMetadata, StoredModel, read_model, write_model
from zcast.pdf.predictions import Predictions, iter_validated_blocks
from zcast.readers.inputs import InputRequirements, InputSources, TableInput
from zcast.readers.partition_layout import PartitionLayout, describe_layout, validate_layout
from zcast.readers.partition_readers import iter_readers
from zcast.readers.tables import TableSource

METRICS_NAME = "metrics.csv"
PENDING_BLOCKS_PER_THREAD = 2


class PartitionBlock(NamedTuple):
    """Consecutive predictions, with their partition and its layout if the table has partitions."""

    partition: Partition | None
    layout: PartitionLayout
    predictions: Predictions


class Model:
    """A finished model in memory. Get one from `zcast.fit_model` or `zcast.load_model`.

    Its network is built on the first prediction, and reused by later ones.
    """

    def __init__(self, stored: StoredModel, test_scores: Sequence[MetricRecord] = ()) -> None:
        self.stored = stored
        self._test_scores = list(test_scores)

    @property
    def metadata(self) -> ModelMetadata:
        """The content of model.json, such as `network`, `bands`, `units` and `recipe`."""
        return self.stored.metadata

    @property
    def scores(self) -> pd.DataFrame:
        """The scores on the test split, as in metrics.csv; empty for a workflow's model."""
        return make_metrics_frame(self._test_scores)

    @cached_property
    def _runner(self) -> NetworkRunner:
        return NetworkRunner(self.stored)

    def predict(
        self,
        table: TableInput | None = None,
        *,
        stamps: PathLike | None = None,
        light_curves: TableSource | None = None,
        columns: ColumnMapSource = None,
        survey: PathLike | None = None,
        keep_columns: Sequence[str] = (),
    ) -> Predictions:
        """Return one prediction per object, in the order of the input, in memory.

        For a catalogue whose PDFs would not fit in memory, use `zcast.predict`.

        Parameters
        ----------
        table
            One row per object: a path, a DataFrame, an Astropy or Arrow table, or a dict of
            arrays; or a directory, a glob, a list of paths or a HATS catalogue. A model that
            takes only stamps or light curves needs none.
        stamps
            An HDF5 or FITS file of cut-outs, if the model was trained on stamps.
        light_curves
            A table with one row per point, or the path of a Stripe 82 archive, if the model was
            trained on light curves.
        columns
            A column map, or the path of one: names, units and codes that are not recognised.
        survey
            The name of a built-in survey, or a survey file. By default it is recognised.
        keep_columns
            Columns of `table` to copy to the catalogue.
        """
        sources = InputSources.from_arguments(
            table, stamps, light_curves, columns, survey, keep_columns
        )
        blocks = list(iter_validated_blocks(self.iter_predictions(sources)))
        provenance = make_provenance("predict", {"columns": sources.column_map})
        predictions = replace(Predictions.concatenate_rows(blocks), provenance=provenance)
        if not isinstance(sources.table, PartitionedTable):
            return predictions
        if not predictions.has_ids:
            return replace(predictions, ids=np.arange(predictions.row_count))
        if len({block.ids.dtype.kind for block in blocks if block.row_count}) > 1:
            raise InputError(f"{sources.table_origin}: the partitions' ids differ in type")
        if (repeated_id := find_repeated_id(lambda: [predictions.ids])) is not None:
            raise InputError(
                f"{sources.table_origin}: id {repeated_id} occurs in more than one partition; "
                "remove the repeats, or name a unique column as 'id' in `columns=`"
            )
        return predictions

    def predict_observations(self, observations: Observations) -> Predictions:
        """Predict for objects whose measurements already have the model's bands and units."""
        raw = self._runner.compute_outputs(observations)
        return make_predictions(self.metadata, observations, raw)

    def iter_predictions(
        self, sources: InputSources, shard: int = 0, shard_count: int = 1
    ) -> Iterator[Predictions]:
        """Yield the predictions for one of `shard_count` equal runs of rows, in order.

        There is at least one block, and memory does not grow with the number of rows.
        """
        blocks = self.iter_partition_blocks(sources, None, shard, shard_count)
        return (block.predictions for block in blocks)

    def iter_partition_blocks(
        self,
        sources: InputSources,
        partitions: Sequence[Partition] | None,
        shard: int = 0,
        shard_count: int = 1,
    ) -> Iterator[PartitionBlock]:
        """Yield at least one block for each of `partitions`, by default all, in order.

        The threads predict ahead across partitions, so that small ones keep them all busy.
        """
        with ExitStack() as stack:
            thread_count = 1
            if self._runner.is_thread_safe:
                thread_count = int(os.getenv("OMP_NUM_THREADS") or len(os.sched_getaffinity(0)))
                stack.enter_context(threadpool_limits(1))
            pool = stack.enter_context(ThreadPoolExecutor(thread_count))
            tasks = self._iter_tasks(sources, partitions, shard, shard_count)
            pending = deque[Future[PartitionBlock]]()
            for task in stack.enter_context(closing(tasks)):
                pending.append(pool.submit(task))
                if len(pending) > PENDING_BLOCKS_PER_THREAD * thread_count:
                    yield pending.popleft().result()
            yield from (future.result() for future in pending)

    def _iter_tasks(
        self,
        sources: InputSources,
        partitions: Sequence[Partition] | None,
        shard: int,
        shard_count: int,
    ) -> Generator[Callable[[], PartitionBlock]]:
        """Read each block, and yield a function that predicts for it."""
        if partitions is None and isinstance(sources.table, PartitionedTable):
            partitions = sources.table.partitions
        readers = iter_readers(sources, self._get_requirements(), partitions=partitions)
        with ExitStack() as stack:
            if partitions is not None:
                report_progress = stack.enter_context(track_progress("partition", len(partitions)))
            first_layout: PartitionLayout = {}
            for index, (partition, reader) in enumerate(readers, 1):
                start = reader.object_count * shard // shard_count
                stop = reader.object_count * (shard + 1) // shard_count
                layout: PartitionLayout = {}
                if partitions and partition and reader.catalog:
                    layout = describe_layout(reader.catalog, converts_positions=False)
                    first_layout = first_layout or layout
                    validate_layout(partition.path, layout, partitions[0].path, first_layout)
                else:
                    report_progress = stack.enter_context(track_progress("object", stop - start))
                object_count = 0
                for rows, observations in reader.iter_blocks(range(start, stop)):
                    yield partial(self._predict_block, partition, layout, observations, rows.kept)
                    object_count += observations.row_count
                    report_progress(index if partition else object_count, "")

    def _predict_block(
        self,
        partition: Partition | None,
        layout: PartitionLayout,
        observations: Observations,
        kept: KeptColumns | None,
    ) -> PartitionBlock:
        predictions = self.predict_observations(observations).add_kept_columns(kept)
        return PartitionBlock(partition, layout, predictions)

    def _get_requirements(self) -> InputRequirements:
        metadata = self.metadata
        return InputRequirements(
            bands=metadata.bands,
            catalog_bands=metadata.catalog_bands,
            parts=metadata.parts,
            units=metadata.units,
            stamp_size=metadata.scaling.get("stamp_size"),
            extinction=metadata.extinction,
            network=metadata.network,
            measurement=metadata.measurement,
        )

    def save(self, directory: PathLike, *, overwrite: bool = False) -> Path:
        """Write the model to `directory`, and return that path.

        A name that ends in `.zip` gives one file instead. With `overwrite`, the files of an earlier
        model there are replaced.
        """
        if is_archive_path(Path(directory)):
            validate_archive_path(Path(directory), overwrite=overwrite)
            with write_archive(Path(directory)) as path:
                self.write_files(path)
            return Path(directory)
        with write_output_directory(Path(directory), "model", overwrite=overwrite) as path:
            self.write_files(path)
        return Path(directory)

    def write_files(self, directory: Path) -> None:
        """Write the model's files into an empty `directory`, which the caller then publishes."""
        write_model(directory, self.stored)
        if self._test_scores:
            provenance: Provenance = list(self.metadata.provenance.values())[-1]
            write_metrics(directory / METRICS_NAME, self._test_scores, provenance)

    def _describe_model(self) -> str:
        metadata = self.metadata
        bands = ", ".join(dict.fromkeys([*metadata.bands, *metadata.catalog_bands]))
        return (
            f"Model of {metadata.target}: {metadata.network} on bands {bands}, "
            f"trained on {metadata.training_objects:,} objects"
        )

    def __repr__(self) -> str:
        return f"<{self._describe_model()}>"

    def _repr_html_(self) -> str:
        heading = f"<p>{html.escape(self._describe_model())}</p>"
        if not self._test_scores:
            return heading
        table = self.scores[["metric", "value", "low", "high", "n", "data_kind"]].round(4)
        return f"{heading}\n<p>Test scores, with 68% intervals:</p>\n{table.to_html(index=False)}"


def load_model(directory: PathLike) -> Model:
    """Read the model that `zcast train`, `Model.save` or the workflow wrote to `directory`.

    It may also be a model in one `.zip` file. Models of earlier releases open too. Reading a model
    runs none of its content as code.
    """
    directory = Path(directory)
    if directory.is_file():
        with extract_archive(directory) as extracted_directory:
            return load_model(extracted_directory)
    stored = read_model(directory)
    if stored.metadata.target == "redshift" and stored.metadata.grid is None:
        raise InputError(f"{directory}: is not calibrated; use the directory 'model' beside it")
    metrics_path = directory / METRICS_NAME
    return Model(stored, read_metrics(metrics_path) if metrics_path.exists() else ())
