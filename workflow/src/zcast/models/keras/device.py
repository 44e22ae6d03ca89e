"""The device that Keras networks run on, and its configuration in zcast's own processes."""

import logging
import os
import re
import subprocess
import sys
from contextlib import suppress

import keras
import numpy as np
from keras import ops

from zcast.core.errors import InputError
from zcast.features.arrays import Tensor
from zcast.models.keras.backend import IS_JAX, compile_function, compute_gradient

logger = logging.getLogger(__name__)

PROBE_TIMEOUT_SECONDS = 120
MAX_REASON_LINES = 12


def has_gpu() -> bool:
    if IS_JAX:
        import jax

        return bool(jax.default_backend() == "gpu")
    import tensorflow as tf

    return bool(tf.config.get_visible_devices("GPU"))


def get_gpu_memory_bytes() -> int:
    """Return the memory that this process may allocate on its first GPU."""
    if IS_JAX:
        import jax

        return int(jax.devices()[0].memory_stats()["bytes_limit"])
    import tensorflow as tf

    with tf.compat.v1.Session(graph=tf.Graph()) as session:  # the only public source of the limit
        devices = session.list_devices()
    return next(device.memory_limit_bytes for device in devices if device.device_type == "GPU")


def supports_bfloat16() -> bool:
    """Return whether the first GPU computes in bfloat16, as NVIDIA's do from the A100 on."""
    if IS_JAX:
        import jax

        return float(getattr(jax.devices()[0], "compute_capability", 0)) >= 8
    import tensorflow as tf

    details = tf.config.experimental.get_device_details(tf.config.get_visible_devices("GPU")[0])
    return bool(details.get("compute_capability", (0, 0)) >= (8, 0))


def check_device(gpus: int, allow_cpu: bool) -> None:
    """Configure this process for a job that was allocated `gpus`, and log its device.

    A job without GPUs sees none, and any other takes only the memory that it uses. These settings
    are process-wide, so only zcast's own processes call this, before they create any tensor.

    Raises
    ------
    InputError
        If a GPU cannot run a convolution. Also if the job sees no GPU although it was allocated
        one, unless `allow_cpu`: on a CPU, it would hold its GPU node for days.
    """
    _configure_gpus(is_visible=gpus > 0)
    logger.info("Keras on %s, using the %s", keras.backend.backend(), "GPU" if has_gpu() else "CPU")
    if has_gpu():
        _check_convolution()
    elif gpus and not allow_cpu:
        raise InputError(
            "this job asked for a GPU but sees none. Check the GPU partition in slurm/config.yaml "
            "and that the environment has CUDA (envs/gpu.yaml), or set training.allow_cpu to true."
            f"\n{_explain_missing_gpu()}"
        )


def _configure_gpus(*, is_visible: bool) -> None:
    if IS_JAX:
        import jax

        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        if not is_visible:
            jax.config.update("jax_platforms", "cpu")
        return
    import tensorflow as tf

    if not is_visible:
        tf.config.set_visible_devices([], "GPU")
    for gpu in tf.config.get_visible_devices("GPU"):
        tf.config.experimental.set_memory_growth(gpu, True)


def _check_convolution() -> None:
    """Differentiate a convolution. A GPU is listed even if its cuDNN does not support it."""

    def compute_sum(kernel: Tensor) -> tuple[Tensor, tuple[()]]:
        return ops.sum(ops.conv(images, kernel)), ()

    differentiate = compile_function(lambda x: compute_gradient(compute_sum, x)[0], use_xla=True)
    try:
        images = ops.ones((2, 8, 8, 8))
        gradient = ops.convert_to_numpy(differentiate(ops.ones((3, 3, 8, 8))))
        np.testing.assert_allclose(gradient, 2 * 6 * 6, rtol=1e-3)
    except Exception as error:  # each backend has its own exceptions
        raise InputError(
            "the GPU cannot run a convolution. Check that the environment's CUDA and cuDNN "
            f"(envs/gpu.yaml) support its model and driver.\n{error}"
        ) from error


def _explain_missing_gpu() -> str:
    """Return what the backend logs about CUDA in a new process, with no messages hidden."""
    probe = "import tensorflow as tf; tf.config.list_physical_devices('GPU')"
    if IS_JAX:
        probe = "import jax; jax.devices('gpu')"
    environment = os.environ | {"TF_CPP_MIN_LOG_LEVEL": "0", "TF_CPP_VMODULE": "dso_loader=1"}
    lines = [f"CUDA_VISIBLE_DEVICES is {os.getenv('CUDA_VISIBLE_DEVICES')!r}"]
    with suppress(subprocess.TimeoutExpired):
        log = subprocess.run(
            [sys.executable, "-c", probe],
            env=environment,
            capture_output=True,
            text=True,
            timeout=PROBE_TIMEOUT_SECONDS,
            check=False,
        ).stderr
        pattern = r"(?im)^(?!.*successfully).*(?:cuda|cudnn|gpu|dlopen).*$"
        lines += re.findall(pattern, log)[-MAX_REASON_LINES:]
    return "\n".join(lines)
