"""The rules of Pasquet-Itam & Pasquet 2018 that combine their CNN with a classical model."""

from collections.abc import Sequence

import numpy as np

from zcast.core.types import Array
from zcast.pdf.grid import GriddedPdfs
from zcast.pdf.predictions import Predictions


def average_probabilities(outputs: Sequence[Array]) -> Array:
    """Average classifiers' raw `outputs` over their draws, then over the classifiers.

    Each has shape (object_count, draw_count, class_count); the result lacks the second axis.
    """
    return np.mean([classifier_outputs.mean(axis=1) for classifier_outputs in outputs], axis=0)


def switch_redshifts(knn: Predictions, cnn: Predictions, *, threshold: float) -> Predictions:
    """Take the kNN's row where its `z_mean` exceeds `threshold`, else the CNN's (equation 3).

    Both must hold the same objects in the same order, with PDFs on the same grid.
    """
    if not np.array_equal(knn.ids, cnn.ids):
        raise ValueError("knn and cnn must predict the same objects in the same order")
    assert knn.flags is not None and cnn.flags is not None
    uses_knn = knn.columns["z_mean"] > threshold
    knn_pdfs = knn.get_pdfs().to_grid()
    cnn_pdfs = cnn.get_pdfs().to_grid()
    density = np.where(uses_knn[:, None], knn_pdfs.density, cnn_pdfs.density)
    return Predictions(
        ids=knn.ids,
        columns={
            name: np.where(uses_knn, values, cnn.columns[name])
            for name, values in knn.columns.items()
        },
        flags=np.where(uses_knn, knn.flags, cnn.flags),
        pdfs=GriddedPdfs(knn_pdfs.grid, density),
    )
