"""The one trainer. It needs only Keras and NumPy, on any Keras backend."""

import logging
import time
from collections.abc import Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace
from typing import Any

import keras
import numpy as np
from keras import ops

from zcast.config.recipes import Recipe, TrainingPlan
from zcast.core.errors import InputError
from zcast.core.progress import track_progress
from zcast.core.rng import derive_seed
from zcast.models.architecture import AnyArchitecture, Batch, Weights
from zcast.models.checkpoints import Checkpoint
from zcast.models.keras import device
from zcast.models.keras.device_data import Chunk, TrainingData, ValidationData, copy_to_device
from zcast.models.keras.fused_layers import list_named_layers
from zcast.models.keras.train_step import TrainStep
from zcast.models.keras.training_state import EpochLosses, TrainingState
from zcast.models.keras.weights import load_pretrained_weights, seed_layers
from zcast.models.storage import TrainingHistory

logger = logging.getLogger(__name__)

CALL_SECONDS = 2.0  # a signal waits for the compiled call, and Slurm kills a job 30 s after it
MIN_XLA_STEP_COUNT = 1500  # on a CPU, a shorter training does not repay XLA's compilation
CPU_DATA_BYTES = 2**27  # a CPU's "device" arrays are a second copy in the same memory
GPU_DATA_FRACTION = 0.4  # of its memory
CPU_BATCH_VALUE_COUNT = 2**18
GPU_BATCH_VALUE_COUNT = 2**22


@dataclass(frozen=True)
class ExecutionSettings:
    """How a training runs. Only `use_xla` and `mixed_precision` affect the weights, by rounding.

    Attributes
    ----------
    mixed_precision
        Whether feature maps are computed in bfloat16. Weights and dense layers stay in float32.
    max_device_bytes
        A split that is larger is streamed from the host.
    validation_value_count
        The number of input values per validation batch.
    """

    use_xla: bool
    mixed_precision: bool = False
    max_device_bytes: int = CPU_DATA_BYTES
    validation_value_count: int = CPU_BATCH_VALUE_COUNT


def choose_execution(architecture: AnyArchitecture, plan: TrainingPlan) -> ExecutionSettings:
    """Return the fastest settings for this process's device."""
    if device.has_gpu():
        return ExecutionSettings(
            use_xla=True,
            mixed_precision=architecture.is_convolutional and device.supports_bfloat16(),
            max_device_bytes=int(GPU_DATA_FRACTION * device.get_gpu_memory_bytes()),
            validation_value_count=GPU_BATCH_VALUE_COUNT,
        )
    is_long = plan.epochs * plan.steps_per_epoch >= MIN_XLA_STEP_COUNT
    return ExecutionSettings(use_xla=is_long and not architecture.is_convolutional)


@dataclass(frozen=True)
class TrainingResult:
    """`weights` are those of the epoch with the lowest validation loss."""

    weights: Weights
    history: TrainingHistory
    parameter_count: int


def fit_network(
    architecture: AnyArchitecture,
    plan: TrainingPlan,
    training: Batch[Any],
    validation: Batch[Any],
    *,
    seed: int,
    parent_weights: Sequence[Weights] = (),
    checkpoint: Checkpoint | None = None,
) -> TrainingResult:
    """Build the architecture's network, load any `parent_weights` into it, and train it.

    `training` and `validation` hold the whole splits. With a `checkpoint`, training resumes from
    it and ends with the same weights as without the interruption.
    """
    execution = choose_execution(architecture, plan)
    with seed_layers(derive_seed(seed, "weights") % 2**31):
        network = architecture.build_network()
    if parent_weights:
        load_pretrained_weights(network, parent_weights)
    if execution.mixed_precision:
        _use_bfloat16_feature_maps(network)

    trainer = _Trainer(architecture, network, plan, training, validation, seed, execution)
    with checkpoint.defer_signals() if checkpoint else nullcontext():
        state = trainer.run_epochs(checkpoint)
    logger.info(
        "keeping epoch %d, with validation loss %.4f",
        state.best_epoch,
        state.epochs[state.best_epoch - 1].validation_loss,
    )
    weights = trainer.step.get_weights(state.best)
    return TrainingResult(weights, state.get_history(), network.count_params())


def _use_bfloat16_feature_maps(network: keras.Model) -> None:
    """Set the policy per layer, since Keras's global one would reach the caller's networks."""
    for layer in network.layers:
        if len(layer.output.shape) == 4 and not isinstance(layer, keras.layers.InputLayer):
            for member in [layer, *list_named_layers([layer])]:
                member.dtype_policy = "mixed_bfloat16"


class _Trainer:
    def __init__(
        self,
        architecture: AnyArchitecture,
        network: keras.Model,
        plan: TrainingPlan,
        training: Batch[Any],
        validation: Batch[Any],
        seed: int,
        execution: ExecutionSettings,
    ) -> None:
        self.recipe: Recipe = architecture.recipe
        self.plan = plan
        training = replace(training, features=architecture.densify_features(training.features))
        self.training = TrainingData(
            training,
            plan,
            repeats=self.recipe.repeats,
            seed=seed,
            max_device_bytes=execution.max_device_bytes,
        )
        self.validation = ValidationData(
            architecture.encode_inputs(validation.features),
            validation.labels,
            max_batch_values=execution.validation_value_count,
            max_device_bytes=execution.max_device_bytes // 4,
        )
        self.validation_weight = validation.sample_weight
        self.step = TrainStep(
            architecture,
            network,
            plan,
            training,
            seed=derive_seed(seed, "augmentation"),
            use_xla=execution.use_xla,
        )
        initial_state = self.step.make_initial_state()
        self.state = TrainingState(current=initial_state, best=initial_state)
        self.steps_per_call = 1

    def run_epochs(self, checkpoint: Checkpoint | None) -> TrainingState:
        state = self.state
        if checkpoint is not None:
            state.restore_checkpoint(checkpoint)
        chunks = self.training.iter_chunks(state.step_count)
        with (
            closing(chunks),
            track_progress("epoch", self.plan.epochs, len(state.epochs)) as report_progress,
        ):
            while not self._is_finished():
                epoch = len(state.epochs) + 1
                while state.step_count < epoch * self.plan.steps_per_epoch:
                    self._run_chunk(*next(chunks), checkpoint)
                losses = self._finish_epoch(epoch)
                report_progress(
                    epoch,
                    f": loss {losses.train_loss:.4f}, validation {losses.validation_loss:.4f}, "
                    f"KL term {losses.kl_term:.4f}",
                )
        if not state.best_epoch:
            raise InputError("the validation loss was never finite; check the dataset for NaN")
        if checkpoint is not None:
            state.save(checkpoint)  # a duplicate job then has nothing to do
        return state

    def _is_finished(self) -> bool:
        early_stopping_epoch = self.state.best_epoch + self.recipe.early_stopping_epochs
        return len(self.state.epochs) >= min(self.plan.epochs, early_stopping_epoch)

    def _run_chunk(self, chunk: Chunk, steps: range, checkpoint: Checkpoint | None) -> None:
        """Run those of `steps` that are not done yet, in calls of about `CALL_SECONDS`."""
        state = self.state
        while state.step_count < steps.stop:
            start = state.step_count - steps.start
            stop = min(start + self.steps_per_call, len(steps))
            start_time = time.perf_counter()
            bounds = [copy_to_device(np.array(bound)) for bound in (start, stop)]
            state.current = self.step.run_steps(state.current, chunk, *bounds)
            ops.convert_to_numpy(state.current.loss_sum)  # waits for the device
            steps_per_second = (stop - start) / (time.perf_counter() - start_time)
            self.steps_per_call = max(int(CALL_SECONDS * steps_per_second), 1)
            state.step_count = steps.start + stop
            if checkpoint is not None and checkpoint.is_save_due():
                state.save(checkpoint)

    def _finish_epoch(self, epoch: int) -> EpochLosses:
        state = self.state
        train_loss = float(state.current.loss_sum) / self.plan.steps_per_epoch
        if not np.isfinite(train_loss):
            raise InputError(
                f"training diverged in epoch {epoch}; lower the learning_rate from "
                f"{self.recipe.learning_rate:g}"
            )
        losses = EpochLosses(train_loss, *self._validate_state())
        state.epochs.append(losses)
        state.current = state.current._replace(loss_sum=copy_to_device(np.zeros(())))
        if state.best_epoch == epoch:
            state.best = state.current
        return losses

    def _validate_state(self) -> tuple[float, float]:
        """Return the weighted mean loss, and the KL term.

        An ensemble's loss is that of its members' joint prediction.
        """
        results = [
            self.step.validate_batch(self.state.current, inputs, labels)
            for inputs, labels in self.validation.iter_batches()
        ]
        batches = [ops.convert_to_numpy(losses) for losses, _ in results]
        member_losses = np.concatenate(batches, dtype=float)[: len(self.validation_weight)]
        joint_losses = np.log(member_losses.shape[1]) - np.logaddexp.reduce(-member_losses, axis=1)
        return float(np.mean(self.validation_weight * joint_losses)), float(results[0][1])
