"""Downloading and unpacking the files of resources/sources.tsv."""

import ftplib
import gzip
import logging
import re
import tarfile
import zlib
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote, urlsplit

import requests
import urllib3

from zcast.core.errors import InputError, translate_read_errors
from zcast.core.files import compute_sha256, translate_write_errors, try_lock, write_atomically

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 60.0  # without any data
CHUNK_BYTES = 2**20
HTML_PATTERN = re.compile(rb"(?i)<!doctype html|<html")
TRANSFER_ERRORS: tuple[type[Exception], ...] = (*ftplib.all_errors, urllib3.exceptions.HTTPError)
FALLBACK_HINT = (
    "If you hold a copy, name it under 'paths' in the config or pass --config mirror=DIR"
)


class _PartialDownload:
    """The bytes received so far, and the server's version of the file that they belong to."""

    def __init__(self, file: BinaryIO, version_path: Path) -> None:
        self.file = file
        self.version_path = version_path

    @property
    def version(self) -> str:
        return self.version_path.read_text("utf-8") if self.version_path.exists() else ""

    def discard_bytes(self, version: str = "") -> None:
        self.file.truncate(0)
        self.file.seek(0)
        self.version_path.write_text(version, "utf-8")


def download_file(url: str, path: Path, sha256: str) -> None:
    """Download an HTTP(S) or FTP `url` to `path`, which appears only when whole and valid.

    An interrupted transfer resumes if the server's file is unchanged. An empty `sha256` means
    that the checksum is unknown; the length, and any gzip checksum, are verified instead.
    """
    partial_path = path.with_name(f".{path.name}.partial")
    version_path = path.with_name(f".{path.name}.version")
    with translate_write_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial_path.open("ab") as file:
            if try_lock(file.fileno()) is False:
                raise InputError(f"{path}: another process is downloading it")
            transfer = _transfer_ftp if url.startswith("ftp:") else _transfer_http
            try:
                is_length_verified = transfer(url, _PartialDownload(file, version_path), path)
            except TRANSFER_ERRORS as error:
                if not file.tell():
                    partial_path.unlink()
                    version_path.unlink(missing_ok=True)
                raise InputError(
                    f"{path}: cannot be downloaded from {url} ({error}). {FALLBACK_HINT}"
                ) from error
            file.flush()
            version_path.unlink(missing_ok=True)
            if fault := _find_fault(partial_path, path.suffix, sha256, is_length_verified):
                partial_path.unlink()
                raise InputError(f"{path}: the download from {url} {fault}. {FALLBACK_HINT}")
            partial_path.replace(path)


def _transfer_http(url: str, download: _PartialDownload, path: Path) -> bool:
    """Append the missing bytes, and return whether the protocol verified their number."""
    headers = {"Accept-Encoding": "identity"}
    if download.file.tell() and download.version:
        headers |= {"Range": f"bytes={download.file.tell()}-", "If-Range": download.version}
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS) as response:
        if response.status_code == requests.codes.range_not_satisfiable and "Range" in headers:
            download.discard_bytes()
            return _transfer_http(url, download, path)
        response.raise_for_status()
        # Servers label a .gz file with a gzip Content-Encoding; decoding it would unpack the file.
        is_encoded = "Content-Encoding" in response.headers and path.suffix != ".gz"
        if response.status_code == requests.codes.partial_content:
            logger.info("resuming after %d bytes", download.file.tell())
        else:
            version = response.headers.get("ETag") or response.headers.get("Last-Modified", "")
            download.discard_bytes("" if is_encoded else version)
        while chunk := response.raw.read1(CHUNK_BYTES, decode_content=is_encoded):
            download.file.write(chunk)
        return "Content-Length" in response.headers or response.raw.chunked


def _transfer_ftp(url: str, download: _PartialDownload, path: Path) -> bool:
    """The counterpart of `_transfer_http` for anonymous FTP."""
    address = urlsplit(url)
    name = unquote(address.path)
    with ftplib.FTP(timeout=TIMEOUT_SECONDS) as ftp:
        ftp.connect(address.hostname or "", address.port or ftplib.FTP_PORT)
        ftp.login()
        ftp.voidcmd("TYPE I")
        size = ftp.size(name)
        version = f"{size} {ftp.voidcmd(f'MDTM {name}')}"
        if version != download.version:
            download.discard_bytes(version)
        offset = download.file.tell() or None
        ftp.retrbinary(f"RETR {name}", download.file.write, CHUNK_BYTES, offset)
    if download.file.tell() != size:
        raise EOFError(f"received {download.file.tell()} of {size} bytes")
    return True


def _find_fault(path: Path, suffix: str, sha256: str, is_length_verified: bool) -> str | None:
    """Return what is wrong with a finished download, as the predicate of a sentence."""
    with path.open("rb") as file:
        head = file.read(1024)
    if not head or HTML_PATTERN.search(head):
        return "is an HTML page, not the file" if head else "is empty"
    if sha256:
        return None if compute_sha256(path) == sha256 else "has another checksum than sources.tsv"
    if suffix == ".gz":
        try:
            with gzip.open(path) as unpacked:
                while unpacked.read(CHUNK_BYTES):
                    pass
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            return f"is not a whole gzip file ({error})"
        return None
    return None if is_length_verified else "has no length or checksum, so it may be truncated"


def unpack_archive(archive: Path, directory: Path) -> None:
    """Unpack a tar file, refusing any member that would land outside `directory`."""
    with (
        write_atomically(directory) as temporary_path,
        translate_read_errors(archive),
        tarfile.open(archive) as members,
    ):
        members.extractall(temporary_path, filter="data")
