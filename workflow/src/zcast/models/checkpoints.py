"""A training's state on disk, so that an interrupted job loses minutes and not days."""

import hashlib
import json
import logging
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from types import FrameType
from typing import NoReturn

import numpy as np

from zcast.config.recipes import Recipe
from zcast.config.registry import NetworkSpec
from zcast.core.errors import InputError
from zcast.core.files import translate_write_errors, try_lock
from zcast.core.provenance import get_package_versions, make_provenance
from zcast.core.types import Columns, JsonObject
from zcast.data import store
from zcast.data.dataset import Dataset
from zcast.models.storage import StoredModel

logger = logging.getLogger(__name__)

SAVE_INTERVAL_SECONDS = 120.0
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def compute_checkpoint_key(
    dataset: Dataset,
    spec: NetworkSpec,
    recipe: Recipe,
    *,
    seed: int,
    parents: Sequence[StoredModel] = (),
    code: str = "",
) -> str:
    """Return a hash of the arguments of `train_network` and of the installed versions.

    `code` is the workflow's code hash; outside the workflow, zcast's version stands for it.
    """
    settings = [
        spec.name,
        recipe.model_dump(),
        seed,
        code,
        get_package_versions(),
        dataset.metadata.model_dump(mode="json", exclude={"counts"}),
    ]
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode())
    blocks = (block.to_columns() for block in dataset.iter_loaded_blocks())
    for arrays in chain(blocks, (parent.weights for parent in parents)):
        for name, array in sorted(arrays.items()):
            if array.dtype.kind == "O":
                digest.update(np.fromiter(map(len, array), np.int64).tobytes())
                array = np.concatenate(list(array))
            digest.update(f"{name} {array.dtype} {array.shape}".encode())
            digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


class Checkpoint:
    """One training's checkpoint file. State that was saved under another `key` is ignored."""

    def __init__(self, path: Path, key: str) -> None:
        self.path = path
        self.key = key
        self._last_save_time = time.monotonic()
        self._defers_signals = False
        self._pending_signal: signal.Signals | None = None

    def load(self) -> tuple[Columns, JsonObject] | None:
        """Return the arguments of the last `save`, or None if there is nothing to resume from."""
        if not self.path.exists():
            return None
        try:
            metadata = store.read_metadata(self.path, "checkpoint")
            if metadata.get("key") != self.key:
                logger.info("ignoring a checkpoint of other code, settings or data")
                return None
            return store.read_store(self.path, "checkpoint"), metadata["progress"]
        except InputError as error:
            logger.warning("ignoring a damaged checkpoint: %s", error)
            return None

    def is_save_due(self) -> bool:
        elapsed = time.monotonic() - self._last_save_time
        return self._pending_signal is not None or elapsed > SAVE_INTERVAL_SECONDS

    def save(self, arrays: Columns, progress: JsonObject) -> None:
        """Replace the file atomically, and then stop if a signal has been deferred."""
        metadata = {"key": self.key, "progress": progress}
        store.write_store(self.path, "checkpoint", arrays, make_provenance("train", {}), metadata)
        self._last_save_time = time.monotonic()
        self._stop_if_signalled()

    @contextmanager
    def defer_signals(self) -> Iterator[None]:
        """Within the block, a stop signal takes effect after the next `save`, which is then due."""
        self._defers_signals = True
        try:
            yield
        finally:
            self._defers_signals = False
        self._stop_if_signalled()

    def handle_signal(self, number: int, frame: FrameType | None) -> None:
        if not self._defers_signals:
            _raise_stop(number)
        self._pending_signal = signal.Signals(number)

    def _stop_if_signalled(self) -> None:
        if (number := self._pending_signal) is not None:
            self._pending_signal = None
            logger.info("stopped by %s; a rerun resumes from %s", number.name, self.path)
            _raise_stop(number)


def _raise_stop(number: int) -> NoReturn:
    if number == signal.SIGINT:
        raise KeyboardInterrupt
    raise SystemExit(128 + number)


@contextmanager
def open_checkpoint(path: Path, key: str) -> Iterator[Checkpoint]:
    """Wait until no other job uses `path`, then yield its checkpoint.

    Within the block, SIGINT raises `KeyboardInterrupt` and SIGTERM raises `SystemExit(143)`; during
    training, a checkpoint is saved first. The caller's signal handlers are restored afterwards.
    The checkpoint and its lock file, `path` with the suffix .lock, are left for the caller.
    """
    with ExitStack() as stack:
        with translate_write_errors(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            lock = stack.enter_context(path.with_suffix(".lock").open("w"))
        if try_lock(lock.fileno()) is False:
            logger.info("waiting for another job that trains this network")
            try_lock(lock.fileno(), wait=True)

        checkpoint = Checkpoint(path, key)
        if threading.current_thread() is threading.main_thread():  # no other may handle signals
            for number in STOP_SIGNALS:
                previous_handler = signal.signal(number, checkpoint.handle_signal)
                # None stands for a handler that was installed from C, and cannot be restored.
                stack.callback(signal.signal, number, previous_handler or signal.SIG_DFL)
        yield checkpoint
