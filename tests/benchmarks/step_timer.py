"""The time per step of zcast's trainer, after its compilation."""

import time
from contextlib import suppress
from unittest.mock import patch

from zcast.config.registry import get_network_spec
from zcast.models.keras import trainer
from zcast.models.training import train_network


class _MeasurementCompleteError(Exception):
    """Stops a training that has been timed for long enough."""


def measure_step_seconds(
    dataset, network, recipe, *, duration, parents=(), clock=time.perf_counter, on_compiled=None
):
    """Train for `duration` seconds after the first validation, and return the mean time per step.

    All that the host does between steps counts, and so does any later validation. `on_compiled` is
    called before the timing starts.
    """
    start_time = None
    step_count = 0
    elapsed = 0.0

    class TimedStep(trainer.TrainStep):
        def __init__(self, *arguments, **keywords):
            super().__init__(*arguments, **keywords)
            self.run_untimed_steps = self.run_steps
            self.run_steps = self.run_timed_steps
            self.validate_untimed_batch = self.validate_batch
            self.validate_batch = self.validate_and_record
            self.has_validated = False

        def validate_and_record(self, *arguments):
            self.has_validated = True
            return self.validate_untimed_batch(*arguments)

        def run_timed_steps(self, state, chunk, start, stop):
            nonlocal start_time, step_count, elapsed
            if self.has_validated:
                if start_time is None:
                    if on_compiled:
                        on_compiled()
                    start_time = clock()
                elapsed = clock() - start_time
                if elapsed > duration and step_count:
                    raise _MeasurementCompleteError
                step_count += int(stop) - int(start)
            return self.run_untimed_steps(state, chunk, start, stop)

    endless = recipe.model_copy(update={"epochs": 10**5, "early_stopping_epochs": 10**5})
    with patch.object(trainer, "TrainStep", TimedStep), suppress(_MeasurementCompleteError):
        train_network(dataset, get_network_spec(network), endless, seed=0, parents=parents)
    return elapsed / step_count
