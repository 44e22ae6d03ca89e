"""Download one source file."""

from pathlib import Path

from zcast.workflow.downloads import download_file


def main(output: Path, *, url: str, sha256: str) -> None:
    download_file(url, output, sha256)
