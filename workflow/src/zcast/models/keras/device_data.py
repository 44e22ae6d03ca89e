"""The training and validation splits on the device: whole if they fit, and otherwise streamed."""

import logging
import math
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, replace
from typing import Any, NamedTuple

import numpy as np
from keras import ops

from zcast.config.recipes import TrainingPlan
from zcast.core.records import Records
from zcast.core.rng import make_rng
from zcast.core.types import Array, Columns
from zcast.features.arrays import Tensor
from zcast.models.architecture import Batch

logger = logging.getLogger(__name__)

CHUNKS_PER_BUDGET = 4  # one in use, one being copied, and room to spare
MAX_CHUNK_BYTES = 2**30  # a chunk is assembled in the host's memory


class Chunk(NamedTuple):
    """Consecutive batches of one epoch: `rows`, shape (step_count, batch_size), index `arrays`.

    `first_step` is the number of training steps before that of `rows[0]`.
    """

    arrays: list[Tensor]
    rows: Tensor
    first_step: Tensor


def list_arrays(records: Records) -> list[Array]:
    """Return the arrays of `records` and of the records within it, in order of their fields."""
    arrays = []
    for field in fields(records):
        value = getattr(records, field.name)
        if isinstance(value, Records):
            arrays += list_arrays(value)
        elif isinstance(value, np.ndarray):
            arrays.append(value)
    return arrays


def replace_arrays[R: Records](records: R, tensors: Iterator[Tensor]) -> R:
    """Return `records` with the arrays that `list_arrays` gives replaced by `tensors`."""
    changes = {}
    for field in fields(records):
        value = getattr(records, field.name)
        if isinstance(value, Records):
            changes[field.name] = replace_arrays(value, tensors)
        elif isinstance(value, np.ndarray):
            changes[field.name] = next(tensors)
    return replace(records, **changes)


def copy_to_device(values: Array) -> Tensor:
    """Return `values` as a tensor of 32-bit numbers."""
    dtype = np.float32 if values.dtype.kind == "f" else np.int32
    return ops.convert_to_tensor(values.astype(dtype, copy=False))


def _count_device_bytes(arrays: Iterable[Array]) -> int:
    return sum(4 * values.size for values in arrays)


class TrainingData:
    """Cuts the shuffled epochs into chunks. The batches do not depend on `max_device_bytes`."""

    def __init__(
        self,
        training: Batch[Any],
        plan: TrainingPlan,
        *,
        repeats: int,
        seed: int,
        max_device_bytes: int,
    ) -> None:
        self.arrays = list_arrays(training)
        self.object_count = training.row_count
        self.plan = plan
        self.repeats = repeats
        self.seed = seed
        self.steps_per_chunk = plan.steps_per_epoch
        self.device_arrays = None
        byte_count = _count_device_bytes(self.arrays)
        if byte_count <= max_device_bytes:
            self.device_arrays = [copy_to_device(values) for values in self.arrays]
        else:
            chunk_bytes = min(max_device_bytes // CHUNKS_PER_BUDGET, MAX_CHUNK_BYTES)
            batch_bytes = byte_count // self.object_count * plan.batch_size
            self.steps_per_chunk = min(max(chunk_bytes // batch_bytes, 1), plan.steps_per_epoch)
            logger.debug("streaming %d bytes, %d steps at a time", byte_count, self.steps_per_chunk)

    def iter_chunks(self, first_step: int) -> Generator[tuple[Chunk, range]]:
        """Yield each chunk from that of `first_step` on, with the steps that it holds.

        A thread prepares the next chunk while the caller trains on this one.
        """
        chunks = self._make_chunks(first_step)
        with ThreadPoolExecutor(1) as executor:
            pending = executor.submit(next, chunks, None)
            while (result := pending.result()) is not None:
                pending = executor.submit(next, chunks, None)
                yield result

    def _make_chunks(self, first_step: int) -> Iterator[tuple[Chunk, range]]:
        steps_per_epoch = self.plan.steps_per_epoch
        for epoch_index in range(first_step // steps_per_epoch, self.plan.epochs):
            epoch_rows = self._draw_batch_rows(epoch_index + 1)
            for start in range(0, steps_per_epoch, self.steps_per_chunk):
                rows = epoch_rows[start : start + self.steps_per_chunk]
                step = epoch_index * steps_per_epoch + start
                if step + len(rows) > first_step:
                    yield self._make_chunk(rows, step), range(step, step + len(rows))

    def _draw_batch_rows(self, epoch: int) -> Array:
        """Return shape (steps_per_epoch, batch_size); a short batch would upset normalisation."""
        rng = make_rng(self.seed, "epoch", epoch)
        order = np.concatenate([rng.permutation(self.object_count) for _ in range(self.repeats)])
        row_count = self.plan.steps_per_epoch * self.plan.batch_size
        return order[:row_count].reshape(-1, self.plan.batch_size)

    def _make_chunk(self, rows: Array, first_step: int) -> Chunk:
        arrays = self.device_arrays
        if arrays is None:
            # An epoch's last chunk is filled with repeats, since a new shape would compile again.
            rows = np.resize(rows, (self.steps_per_chunk, self.plan.batch_size))
            arrays = [copy_to_device(values[rows.ravel()]) for values in self.arrays]
            rows = np.arange(rows.size).reshape(rows.shape)
        return Chunk(arrays, copy_to_device(rows), copy_to_device(np.array(first_step)))


class ValidationData:
    """Encoded inputs and labels in batches of one shape; the last is filled with repeats."""

    def __init__(
        self, inputs: Columns, labels: Array, *, max_batch_values: int, max_device_bytes: int
    ) -> None:
        self.inputs = inputs
        self.labels = labels
        object_count = len(labels)
        value_count = sum(values.size for values in inputs.values())
        batch_count = min(math.ceil(value_count / max_batch_values), object_count)
        batch_size = math.ceil(object_count / batch_count)
        self.rows = np.resize(np.arange(object_count), (batch_count, batch_size))
        self.device_batches = None
        if _count_device_bytes(inputs.values()) <= max_device_bytes:
            self.device_batches = list(self.iter_batches())

    def iter_batches(self) -> Iterator[tuple[dict[str, Tensor], Tensor]]:
        if self.device_batches is not None:
            yield from self.device_batches
            return
        for rows in self.rows:
            inputs = {name: copy_to_device(values[rows]) for name, values in self.inputs.items()}
            yield inputs, copy_to_device(self.labels[rows])
