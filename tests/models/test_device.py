import pytest
import tensorflow as tf

from zcast.core.errors import InputError
from zcast.models.keras import device
from zcast.models.keras.device import check_device

pytestmark = pytest.mark.slow


@pytest.fixture
def gpus(monkeypatch):
    """A stand-in for TensorFlow's visible GPUs: whether each has memory growth, by name."""
    gpus = {"a": False, "b": False}
    monkeypatch.setattr(tf.config, "get_visible_devices", lambda kind: list(gpus))
    monkeypatch.setattr(tf.config, "set_visible_devices", lambda devices, kind: gpus.clear())
    monkeypatch.setattr(tf.config.experimental, "set_memory_growth", gpus.__setitem__)
    return gpus


def test_gpu_job_enables_memory_growth(gpus):
    check_device(gpus=1, allow_cpu=False)
    assert gpus == {"a": True, "b": True}


def test_cpu_job_sees_no_gpu(gpus):
    check_device(gpus=0, allow_cpu=False)
    assert not device.has_gpu()


def test_missing_gpu_is_refused_with_reason(gpus, monkeypatch):
    gpus.clear()
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    check_device(gpus=1, allow_cpu=True)
    with pytest.raises(InputError, match="asked for a GPU but sees none") as error:
        check_device(gpus=1, allow_cpu=False)
    assert "\nCUDA_VISIBLE_DEVICES is '-1'" in str(error.value)


def test_failing_convolution_is_reported(gpus, monkeypatch):
    def fail_convolution(*arguments):
        raise RuntimeError("CUDNN_STATUS_ARCH_MISMATCH")

    monkeypatch.setattr(device.ops, "conv", fail_convolution)
    with pytest.raises(InputError, match=r"(?s)cannot run a convolution.*ARCH_MISMATCH"):
        check_device(gpus=1, allow_cpu=True)
