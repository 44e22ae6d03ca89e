"""A training's state: all that it takes to continue as if it had never stopped."""

import logging
from dataclasses import asdict, dataclass, field

import keras
import numpy as np

from zcast.models.checkpoints import Checkpoint
from zcast.models.keras.train_step import NetworkState
from zcast.models.storage import TrainingHistory

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class EpochLosses:
    """A row of `TrainingHistory`."""

    train_loss: float
    validation_loss: float
    kl_term: float


@dataclass
class TrainingState:
    """The state after `step_count` steps. `best` is `current` as it was after `best_epoch`."""

    current: NetworkState
    best: NetworkState
    step_count: int = 0
    epochs: list[EpochLosses] = field(default_factory=list)

    @property
    def best_epoch(self) -> int:
        """The epoch with the lowest validation loss, counted from 1; 0 if none has been finite."""
        return int(np.nanargmin([np.inf, *(epoch.validation_loss for epoch in self.epochs)]))

    def get_history(self) -> TrainingHistory:
        return TrainingHistory(
            epoch=np.arange(1, len(self.epochs) + 1),
            train_loss=np.array([epoch.train_loss for epoch in self.epochs]),
            validation_loss=np.array([epoch.validation_loss for epoch in self.epochs]),
            kl_term=np.array([epoch.kl_term for epoch in self.epochs]),
        )

    def save(self, checkpoint: Checkpoint) -> None:
        arrays = {
            f"tensor {index}": np.atleast_1d(keras.ops.convert_to_numpy(tensor))
            for index, tensor in enumerate(keras.tree.flatten([self.current, self.best]))
        }
        progress = {
            "backend": keras.backend.backend(),
            "step_count": self.step_count,
            "epochs": [asdict(epoch) for epoch in self.epochs],
        }
        checkpoint.save(arrays, progress)

    def restore_checkpoint(self, checkpoint: Checkpoint) -> None:
        """Replace this state by the saved one, if there is one that fits."""
        if (saved := checkpoint.load()) is None:
            return
        arrays, progress = saved
        if progress["backend"] != keras.backend.backend():
            logger.info("ignoring a checkpoint of the Keras backend %s", progress["backend"])
            return

        structure = [self.current, self.best]
        tensors = [
            keras.ops.convert_to_tensor(arrays[f"tensor {index}"].reshape(tuple(tensor.shape)))
            for index, tensor in enumerate(keras.tree.flatten(structure))
        ]
        self.current, self.best = keras.tree.pack_sequence_as(structure, tensors)
        self.step_count = progress["step_count"]
        self.epochs = [EpochLosses(**epoch) for epoch in progress["epochs"]]
        logger.info("resuming after %d epochs, at step %d", len(self.epochs), self.step_count)
