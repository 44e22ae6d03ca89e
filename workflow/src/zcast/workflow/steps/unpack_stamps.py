"""Unpack the archive of GalSim-format stamps."""

from pathlib import Path

from zcast.workflow.downloads import unpack_archive


def main(archive: Path, output: Path) -> None:
    unpack_archive(archive, output)
