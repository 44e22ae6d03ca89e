"""The three classes of Stripe 82 variables, and the rule that assigns them."""

import numpy as np

from zcast.core.types import Array

CLASSES = ("quasar", "pulsator", "other")
QUASAR, PULSATOR, OTHER = range(len(CLASSES))


def assign_labels(ids: Array, redshift: Array, *, pulsator_ids: Array, dr14_ids: Array) -> Array:
    """Return each object's index in `CLASSES`.

    An object is a quasar if it has a `redshift` (NaN where unknown), a pulsator if it is among
    `pulsator_ids`, a quasar if it is among `dr14_ids`, and otherwise `other`, in that order.
    """
    conditions = [np.isfinite(redshift), np.isin(ids, pulsator_ids), np.isin(ids, dr14_ids)]
    return np.select(conditions, [QUASAR, PULSATOR, QUASAR], OTHER)
