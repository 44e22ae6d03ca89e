"""Random streams keyed by their purpose, never by job or row order.

The labels that callers pass determine the splits, the noise and the stored weights. Never change
an existing label.
"""

import hashlib

import numpy as np
from numpy.random import Generator


def derive_seed(seed: int, *labels: object) -> int:
    """Return a 64-bit hash of the run's `seed` and `labels`, such as a stage and an object id."""
    key = "/".join(map(str, (seed, *labels))).encode()
    return int.from_bytes(hashlib.blake2b(key, digest_size=8).digest(), "big")


def make_rng(seed: int, *labels: object) -> Generator:
    """Return the random generator seeded with `derive_seed(seed, *labels)`."""
    return np.random.default_rng(derive_seed(seed, *labels))
