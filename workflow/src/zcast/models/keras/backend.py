"""The few operations that `keras.ops` lacks, for the TensorFlow and the JAX backend."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import keras

from zcast.features.arrays import Tensor

IS_JAX = keras.backend.backend() == "jax"
MIN_FUSED_VALUE_COUNT = 100_000  # with fewer, fusion does not repay its compilation


def compile_function[**P, R](function: Callable[P, R], *, use_xla: bool) -> Callable[P, R]:
    """Compile a pure function of nested tensors. JAX always uses XLA."""
    if IS_JAX:
        import jax

        return jax.jit(function)
    import tensorflow as tf

    return tf.function(function, jit_compile=use_xla, autograph=False)


def compute_gradient[T](
    compute_loss: Callable[[Tensor], tuple[Tensor, T]], parameters: Tensor
) -> tuple[Tensor, T]:
    """Return the gradient of the first result of `compute_loss(parameters)`, and its second."""
    if IS_JAX:
        import jax

        return jax.grad(compute_loss, has_aux=True)(parameters)
    import tensorflow as tf

    with tf.GradientTape(watch_accessed_variables=False) as tape:
        tape.watch(parameters)
        loss, auxiliary = compute_loss(parameters)
    return tape.gradient(loss, parameters), auxiliary


def is_worth_fusing(shape: Sequence[int]) -> bool:
    """Return whether to call `fuse_operations` for work on a tensor of `shape`."""
    return None not in shape and math.prod(shape) >= MIN_FUSED_VALUE_COUNT


def fuse_operations(
    function: Callable[..., tuple[Tensor, ...]],
) -> Callable[..., tuple[Tensor, ...]]:
    """Compile a pure `function` and the gradient of its first result with XLA, as two clusters.

    This is for element-wise work in a TensorFlow graph that does not use XLA as a whole. The
    gradient recomputes the intermediate values, which is faster than storing them.
    """
    if IS_JAX:
        return function
    import tensorflow as tf

    def compute_gradients(upstream: Tensor, *arguments: Tensor) -> Any:
        with tf.GradientTape() as tape:
            tape.watch(arguments)
            result = function(*arguments)[0]
        return tape.gradient(result, arguments, upstream)

    run_forward = compile_function(function, use_xla=True)
    run_backward = compile_function(compute_gradients, use_xla=True)

    def run_fused(*arguments: Tensor) -> Any:
        results = run_forward(*map(tf.stop_gradient, arguments))
        return results, lambda upstream, *_: run_backward(upstream, *arguments)

    return tf.custom_gradient(run_fused)
