"""Verify that a job with a training's GPU request can use its GPU."""

from zcast.core.errors import InputError
from zcast.models.keras.device import check_device


def main(*, gpu: int) -> None:
    if not gpu:
        raise InputError(
            "check_device requested no GPU. Give it the resources of train in the profile's "
            "set-resources, or pass --resources gpu=1 on a workstation"
        )
    check_device(gpu, allow_cpu=False)
