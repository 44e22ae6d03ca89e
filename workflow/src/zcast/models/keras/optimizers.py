"""Adam and SGD as pure functions of one parameter vector.

They compute what Keras's optimisers do. Those keep their state in variables under TensorFlow, and
add a dozen operations per weight to the graph, which take longer to compile than a small network.
"""

import keras
from keras import ops

from zcast.config.recipes import Recipe, TrainingPlan
from zcast.features.arrays import Tensor

WARMUP_FRACTION = 0.05  # of a cosine schedule's steps
WARMUP_RATE_RATIO = 100  # the peak learning rate over the first
MOMENTUM = 0.9  # SGD's, and Adam's first beta
ADAM_BETA_2 = 0.999
ADAM_EPSILON = 1e-7


class Optimizer:
    """The recipe's optimiser. Its state is `slot_count` vectors, which start at zero."""

    def __init__(self, recipe: Recipe, plan: TrainingPlan) -> None:
        self.recipe = recipe
        self.plan = plan
        self.slot_count = 1 if recipe.optimizer == "sgd" else 2

    def compute_learning_rate(self, step: Tensor) -> Tensor:
        peak_rate = self.recipe.learning_rate
        if self.recipe.schedule == "constant":
            return peak_rate
        step_count = self.plan.epochs * self.plan.steps_per_epoch
        warmup_steps = int(WARMUP_FRACTION * step_count) + 1
        schedule = keras.optimizers.schedules.CosineDecay(
            initial_learning_rate=peak_rate / WARMUP_RATE_RATIO,
            decay_steps=max(step_count - warmup_steps, 1),
            warmup_target=peak_rate,
            warmup_steps=warmup_steps,
        )
        return schedule(step)

    def apply_gradient(
        self, parameters: Tensor, slots: list[Tensor], gradient: Tensor, step: Tensor
    ) -> tuple[Tensor, list[Tensor]]:
        """Return the parameters and slots after `step`, which is counted from 0."""
        rate = self.compute_learning_rate(step)
        if (max_norm := self.recipe.clip_norm) is not None:
            norm = ops.sqrt(ops.sum(ops.square(gradient)))
            gradient = gradient * (max_norm / ops.maximum(norm, max_norm))
        if self.recipe.optimizer == "sgd":
            velocity = MOMENTUM * slots[0] - rate * gradient
            return parameters + velocity, [velocity]

        if self.plan.weight_decay:
            parameters = parameters - parameters * (self.plan.weight_decay * rate)
        mean, mean_square = slots
        mean = mean + (gradient - mean) * (1 - MOMENTUM)
        mean_square = mean_square + (ops.square(gradient) - mean_square) * (1 - ADAM_BETA_2)
        count = ops.cast(step + 1, "float32")
        rate = rate * ops.sqrt(1 - ADAM_BETA_2**count) / (1 - MOMENTUM**count)
        return parameters - rate * mean / (ops.sqrt(mean_square) + ADAM_EPSILON), [
            mean,
            mean_square,
        ]
