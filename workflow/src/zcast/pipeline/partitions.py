"""Prediction for a partitioned table, one directory of results per partition.

A finished partition is not predicted again, which lets a command resume and lets the workflow
divide the partitions among jobs.
"""

import hashlib
import json
import logging
import shutil
import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from pydantic import BaseModel

from zcast.core.errors import InputError, translate_read_errors
from zcast.core.files import write_atomically
from zcast.core.outputs import PARTITION_RECORD_NAME
from zcast.core.partitions import Partition, PartitionedTable
from zcast.core.provenance import Provenance
from zcast.models.model import Model, PartitionBlock
from zcast.pdf.flags import MAX_OUT_OF_RANGE_FRACTION, count_flags, validate_flag_counts
from zcast.pdf.partitioned_files import link_partitions
from zcast.pdf.predictions import Predictions, write_prediction_files
from zcast.pdf.qp_file import PdfFormat
from zcast.readers.inputs import InputSources
from zcast.readers.partition_layout import validate_layout

logger = logging.getLogger(__name__)


class PartitionRecord(BaseModel):
    """Written last in a partition's directory. `fingerprint` covers all that the results need."""

    fingerprint: str
    layout: dict[str, str]
    flag_counts: dict[str, int]


def validate_partition_format(format: str) -> None:
    if format != "parquet":
        raise InputError(
            f"partitioned predictions are written as Parquet only; got `format=` {format!r}"
        )


def predict_partitions(
    model: Model,
    sources: InputSources,
    partitions: Sequence[Partition],
    directory: Path,
    provenance: Provenance,
    *,
    pdfs: PdfFormat,
) -> None:
    """Write a subdirectory of `directory` for each of `partitions` that lacks an up-to-date one."""
    directory.mkdir(parents=True, exist_ok=True)
    shared_fingerprint = _compute_shared_fingerprint(model, sources, provenance, pdfs)
    fingerprints = {p: f"{shared_fingerprint} {_describe_file(p.path)}" for p in partitions}
    pending = []
    for partition in partitions:
        record = _read_record(directory / _make_result_name(partition))
        if record is None or record.fingerprint != fingerprints[partition]:
            pending.append(partition)
    if finished_count := len(partitions) - len(pending):
        logger.info("resuming: %d of %d partitions are finished", finished_count, len(partitions))

    blocks = model.iter_partition_blocks(sources, pending)
    for partition, group in groupby(blocks, lambda block: block.partition):
        assert partition
        result_directory = directory / _make_result_name(partition)
        _write_partition(result_directory, group, fingerprints[partition], provenance, pdfs)


def _write_partition(
    directory: Path,
    blocks: Iterator[PartitionBlock],
    fingerprint: str,
    provenance: Provenance,
    pdfs: PdfFormat,
) -> None:
    counts = Counter[str]()
    layout: dict[str, str] = {}

    def iter_predictions() -> Iterator[Predictions]:
        for block in blocks:
            assert block.predictions.flags is not None
            counts.update(count_flags(block.predictions.flags))
            layout.update(block.layout)
            yield block.predictions

    (directory / PARTITION_RECORD_NAME).unlink(missing_ok=True)
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir()
    write_prediction_files(directory, iter_predictions(), provenance, pdfs=pdfs)
    record = PartitionRecord(fingerprint=fingerprint, layout=layout, flag_counts=counts)
    with write_atomically(directory / PARTITION_RECORD_NAME) as temporary_path:
        temporary_path.write_text(record.model_dump_json(), encoding="utf-8")


def assemble_partitions(
    table: PartitionedTable, directories: Sequence[Path], output: Path, provenance: Provenance
) -> None:
    """Validate the results that `predict_partitions` wrote to `directories`, and link them."""
    available = {path.name: path for directory in directories for path in directory.iterdir()}
    results = []
    records = []
    for partition in table.partitions:
        result = available.get(_make_result_name(partition))
        if result is None or (record := _read_record(result)) is None:
            raise InputError(f"{partition.path}: was added during the prediction; predict again")
        results.append(result)
        records.append(record)

    total_counts = Counter[str]()
    for path, record in zip(table.paths, records, strict=True):
        validate_layout(path, record.layout, table.paths[0], records[0].layout)
        counts = Counter(record.flag_counts)
        total_counts.update(counts)
        unusable_count = counts["out_of_range"] + counts["no_data"]
        if unusable_count > MAX_OUT_OF_RANGE_FRACTION * counts["objects"]:
            message = "%s: %d of %d objects are flagged out_of_range or no_data; check its units"
            logger.warning(message, path, unusable_count, counts["objects"])
    validate_flag_counts(total_counts)
    link_partitions(output, table, results, provenance)


def _make_result_name(partition: Partition) -> str:
    return hashlib.sha256(bytes(partition.path.resolve())).hexdigest()[:32]


def _read_record(directory: Path) -> PartitionRecord | None:
    path = directory / PARTITION_RECORD_NAME
    if not path.exists():
        return None
    with translate_read_errors(path):
        return PartitionRecord.model_validate_json(path.read_bytes())


def _describe_file(path: Path) -> str:
    with translate_read_errors(path):
        status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns}"


def _compute_shared_fingerprint(
    model: Model, sources: InputSources, provenance: Provenance, pdfs: PdfFormat
) -> str:
    """Hash the model, the settings, the versions, and any stamps or separate light curves."""
    layout = sources.column_map.survey_layout
    values = [model.metadata.model_dump_json(), provenance.model_dump_json(), pdfs, repr(layout)]
    values += [sources.column_map.model_dump_json(), *sources.keep_columns]
    for source in (sources.stamps, sources.light_curves):
        if isinstance(source, Path):
            paths = sorted(source.rglob("*")) if source.is_dir() else [source]
            values += [f"{path.resolve()} {_describe_file(path)}" for path in paths]
        elif source is not None and not isinstance(source, PartitionedTable):
            values.append(str(uuid.uuid4()))  # a table in memory may have changed
    digest = hashlib.sha256(json.dumps(values).encode())
    for weights in model.stored.weights.values():
        digest.update(weights.tobytes())
    return digest.hexdigest()
