"""The compiled part of training: many steps per call, from the rows' indices to the new weights."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import keras
import numpy as np
from keras import ops

from zcast.config.recipes import TrainingPlan
from zcast.features.arrays import Tensor
from zcast.models.architecture import AnyArchitecture, Batch, Weights
from zcast.models.keras.backend import compile_function, compute_gradient, is_worth_fusing
from zcast.models.keras.counter_random import CounterRandom
from zcast.models.keras.device_data import Chunk, replace_arrays
from zcast.models.keras.flipout import list_flipout_layers
from zcast.models.keras.optimizers import Optimizer
from zcast.models.keras.weights import get_weights


class NetworkState(NamedTuple):
    """The tensors that a step reads and replaces.

    `parameters` joins the trainable weights in one vector. `other_variables` are the frozen
    weights, the moving statistics and the layers' random counters. `loss_sum` covers the epoch.
    """

    parameters: Tensor
    other_variables: list[Tensor]
    optimizer_slots: list[Tensor]
    augmentation_counter: Tensor
    loss_sum: Tensor


class TrainStep:
    """Pure functions of a `NetworkState` that train and validate `network`.

    They minimise the negative ELBO per object: the weighted mean loss, plus the plan's `kl_weight`
    times the KL divergence. `template` is any batch with the structure of the training data.
    """

    def __init__(
        self,
        architecture: AnyArchitecture,
        network: keras.Model,
        plan: TrainingPlan,
        template: Batch[Any],
        *,
        seed: int,
        use_xla: bool,
    ) -> None:
        self.architecture = architecture
        self.network = network
        self.kl_weight = plan.kl_weight
        self.template = template
        self.rng = CounterRandom(keras.random.SeedGenerator(seed % 2**31))
        self.compute_losses = architecture.build_loss()
        self.optimizer = Optimizer(architecture.recipe, plan)
        self.trainable_variables = list(network.trainable_variables)
        self.other_variables = list(network.non_trainable_variables)
        self.run_steps = compile_function(self._run_steps, use_xla=use_xla)
        self.validate_batch = compile_function(self._validate_batch, use_xla=use_xla)

    def make_initial_state(self) -> NetworkState:
        weights = [ops.convert_to_numpy(weight).ravel() for weight in self.trainable_variables]
        parameters = np.concatenate(weights)
        state = NetworkState(
            parameters=parameters,
            other_variables=[ops.convert_to_numpy(variable) for variable in self.other_variables],
            optimizer_slots=[np.zeros_like(parameters)] * self.optimizer.slot_count,
            augmentation_counter=ops.convert_to_numpy(self.rng.generator.state),
            loss_sum=np.zeros((), np.float32),
        )
        return keras.tree.map_structure(ops.convert_to_tensor, state)

    def get_weights(self, state: NetworkState) -> Weights:
        """Return the weights of `state` by name."""
        for variable, value in self._map_variables(state.parameters, state.other_variables):
            variable.assign(value)
        return get_weights(self.network)

    def _map_variables(
        self, parameters: Tensor, other_values: Sequence[Tensor]
    ) -> list[tuple[keras.Variable, Tensor]]:
        shapes = [tuple(variable.shape) for variable in self.trainable_variables]
        offsets = np.cumsum([math.prod(shape) for shape in shapes])[:-1].tolist()
        weights = map(ops.reshape, ops.split(parameters, offsets), shapes)
        variables = self.trainable_variables + self.other_variables
        return list(zip(variables, [*weights, *other_values], strict=True))

    def _run_steps(
        self, state: NetworkState, chunk: Chunk, start: Tensor, stop: Tensor
    ) -> NetworkState:
        """Train on the batches `chunk.rows[start:stop]`.

        The bounds are tensors, so that any number of steps runs the same compiled code.
        """

        def run_step(index: Tensor, state: NetworkState) -> NetworkState:
            arrays = [ops.take(values, chunk.rows[index], axis=0) for values in chunk.arrays]
            return self._train_batch(state, arrays, chunk.first_step + index)

        return ops.fori_loop(start, stop, run_step, state)

    def _prepare_batch(
        self, arrays: list[Tensor], counter: Tensor
    ) -> tuple[dict[str, Tensor], Tensor, Tensor, Tensor]:
        """Augment and encode a batch. Return inputs, labels, sample weights and the new counter."""
        batch = replace_arrays(self.template, iter(arrays))
        with keras.StatelessScope([(self.rng.generator.state, counter)]) as scope:
            batch = self.architecture.augment_batch(batch, self.rng, ops)
        inputs = self.architecture.encode_inputs(batch.features, ops)
        counter = scope.get_current_value(self.rng.generator.state)
        return inputs, batch.labels, batch.sample_weight, counter

    def _train_batch(self, state: NetworkState, arrays: list[Tensor], step: Tensor) -> NetworkState:
        prepare_batch = self._prepare_batch
        if any(is_worth_fusing(values.shape) for values in arrays):
            prepare_batch = compile_function(prepare_batch, use_xla=True)
        inputs, labels, sample_weight, counter = prepare_batch(arrays, state.augmentation_counter)

        def compute_objective(parameters: Tensor) -> tuple[Tensor, tuple[Tensor, list[Tensor]]]:
            mapping = self._map_variables(parameters, state.other_variables)
            with keras.StatelessScope(mapping) as scope:
                outputs = self.network(inputs, training=True)
                kl_term = self._compute_kl_term()
            # An ensemble's members train independently, so take the mean of their losses.
            losses = ops.mean(self._compute_member_losses(labels, outputs), axis=1)
            mean_loss = ops.mean(sample_weight * losses)
            other_values = [scope.get_current_value(variable) for variable in self.other_variables]
            return mean_loss + kl_term, (mean_loss, other_values)

        gradient, (loss, other_values) = compute_gradient(compute_objective, state.parameters)
        parameters, slots = self.optimizer.apply_gradient(
            state.parameters, state.optimizer_slots, gradient, step
        )
        return NetworkState(parameters, other_values, slots, counter, state.loss_sum + loss)

    def _validate_batch(
        self, state: NetworkState, inputs: dict[str, Tensor], labels: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return each object's and member's loss at the weights' means, and the KL term."""
        with keras.StatelessScope(self._map_variables(state.parameters, state.other_variables)):
            outputs = self.network(inputs, training=False)
            return self._compute_member_losses(labels, outputs), self._compute_kl_term()

    def _compute_member_losses(self, labels: Tensor, outputs: Tensor) -> Tensor:
        return ops.reshape(self.compute_losses(labels, outputs), (labels.shape[0], -1))

    def _compute_kl_term(self) -> Tensor:
        layers = [layer for layer in list_flipout_layers(self.network) if layer.trainable]
        return self.kl_weight * sum(
            (layer.compute_kl_divergence() for layer in layers), ops.zeros(())
        )
