"""Learning curves."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from zcast.models.storage import TrainingHistory
from zcast.report.style import apply_style, create_wrapped_panels

# The y range, in nats, about the final losses. The first epochs' losses would compress the rest.
MARGIN_BELOW = 0.05
MARGIN_ABOVE = 0.7


@apply_style
def plot_learning_curves(histories: Mapping[str, TrainingHistory]) -> Figure:
    """Plot a panel per history, titled by its key, and mark the epoch whose weights were kept."""
    column_count = len(histories) if len(histories) <= 4 else 3
    figure, panels = create_wrapped_panels(len(histories), column_count, size=(2.9, 3.0))
    for axes, (title, history) in zip(panels, histories.items(), strict=True):
        axes.plot(history.epoch, history.train_loss, label="training")
        axes.plot(history.epoch, history.validation_loss, label="validation")
        best_row = np.nanargmin(history.validation_loss)
        axes.plot(history.epoch[best_row], history.validation_loss[best_row], "k.", label="kept")
        axes.set(title=title, xlabel="epoch")
        axes.locator_params("x", integer=True)
        min_losses = (history.train_loss.min(), history.validation_loss[best_row])
        axes.set_ylim(min(min_losses) - MARGIN_BELOW, max(min_losses) + MARGIN_ABOVE)
    figure.supylabel("negative log-likelihood (nats)", fontsize="medium")
    panels[0].legend()
    return figure
