import gzip
import hashlib
import io
import os
import socket
import stat
import tarfile
import threading

import pytest
from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler
from pyftpdlib.servers import FTPServer

from zcast.core.errors import InputError
from zcast.workflow import downloads
from zcast.workflow.downloads import download_file, unpack_archive

SHA256 = hashlib.sha256(b"curve").hexdigest()
CONTENT = bytes(range(256)) * 40


def test_download_is_verified_and_respects_the_umask(server, tmp_path):
    previous_umask = os.umask(0o027)
    try:
        download_file(f"{server}/g.fil", tmp_path / "g.fil", SHA256)
    finally:
        os.umask(previous_umask)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"curve"]
    assert stat.S_IMODE((tmp_path / "g.fil").stat().st_mode) == 0o640


@pytest.mark.parametrize(
    ("name", "content", "sha256", "headers", "message"),
    [
        ("a.fil", b"curve", "0" * 64, {}, "another checksum"),
        ("a.fil", None, "", {}, "404"),
        ("a.fil", b"", "", {}, "is empty"),
        ("a.tbl", b"\n<!DOCTYPE html><p>Down for maintenance", "", {}, "HTML page"),
        ("a.tbl", b"|ra|dec|\n 1 ", "", {"Content-Length": None}, "may be truncated"),
        ("a.gz", gzip.compress(CONTENT)[:-9], "", {"Content-Length": None}, "not a whole gzip"),
    ],
)
def test_invalid_content_leaves_nothing(
    file_server, tmp_path, name, content, sha256, headers, message
):
    file_server.files[name] = content
    file_server.headers = headers
    with pytest.raises(InputError, match=f"{message}.*mirror=DIR"):
        download_file(f"{file_server.url}/{name}", tmp_path / name, sha256)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["a.dat.gz", "a.dat"])
def test_content_encoding_is_decoded_unless_the_file_is_gzip(file_server, tmp_path, name):
    file_server.files[name] = gzip.compress(CONTENT)
    file_server.headers = {"Content-Encoding": "x-gzip"}
    download_file(f"{file_server.url}/{name}", tmp_path / name, "")
    expected = file_server.files[name] if name.endswith("gz") else CONTENT
    assert (tmp_path / name).read_bytes() == expected


@pytest.mark.parametrize("change", [None, "new content", "no ranges"])
def test_interrupted_download_resumes_only_the_same_file(file_server, tmp_path, change):
    file_server.files["a.dat"] = CONTENT
    file_server.max_bytes = 6000
    arguments = (f"{file_server.url}/a.dat", tmp_path / "a.dat", "")
    with pytest.raises(InputError, match="cannot be downloaded"):
        download_file(*arguments)
    assert not (tmp_path / "a.dat").exists()
    if change:  # otherwise the limit stays, so only a resumed transfer can finish
        file_server.max_bytes = None
        file_server.accepts_ranges = change != "no ranges"
        file_server.files["a.dat"] = CONTENT[::-1] if change == "new content" else CONTENT
    download_file(*arguments)
    assert file_server.requests[-1]["Range"] == "bytes=6000-"
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [file_server.files["a.dat"]]


@pytest.mark.parametrize("scheme", ["http", "ftp"])
def test_silent_server_times_out(tmp_path, monkeypatch, scheme):
    monkeypatch.setattr(downloads, "TIMEOUT_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"{scheme}://127.0.0.1:{listener.getsockname()[1]}/a.dat"
        with pytest.raises(InputError, match="timed out"):
            download_file(url, tmp_path / "a.dat", "")


@pytest.fixture
def ftp_url(tmp_path_factory):
    directory = tmp_path_factory.mktemp("ftp")
    (directory / "a+b.dat").write_bytes(CONTENT)

    class Handler(FTPHandler):
        authorizer = DummyAuthorizer()

    Handler.authorizer.add_anonymous(str(directory))
    server = FTPServer(("127.0.0.1", 0), Handler)
    stop = threading.Event()

    def serve_until_stopped():
        while not stop.is_set():
            server.serve_forever(timeout=0.01, blocking=False, handle_exit=False)
        server.close_all()

    thread = threading.Thread(target=serve_until_stopped)
    thread.start()
    yield f"ftp://127.0.0.1:{server.address[1]}"
    stop.set()
    thread.join()


def test_ftp_resumes_and_reports_a_missing_file(ftp_url, tmp_path, monkeypatch):
    def interrupt_transfer(ftp, command, write, *_):
        write(bytes(100))
        raise TimeoutError

    with monkeypatch.context() as patch:
        patch.setattr(downloads.ftplib.FTP, "retrbinary", interrupt_transfer)
        with pytest.raises(InputError, match="cannot be downloaded"):
            download_file(f"{ftp_url}/a+b.dat", tmp_path / "a.dat", "")
    download_file(f"{ftp_url}/a+b.dat", tmp_path / "a.dat", "")
    assert (tmp_path / "a.dat").read_bytes() == bytes(100) + CONTENT[100:]
    with pytest.raises(InputError, match="550"):
        download_file(f"{ftp_url}/absent", tmp_path / "absent", "")
    assert list(tmp_path.iterdir()) == [tmp_path / "a.dat"]


def test_archive_cannot_write_outside_its_directory(tmp_path):
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        archive.addfile(tarfile.TarInfo("../../outside"), io.BytesIO())
    with pytest.raises(InputError, match=r"a\.tar: cannot be read"):
        unpack_archive(tmp_path / "a.tar", tmp_path / "unpacked")
    assert list(tmp_path.iterdir()) == [tmp_path / "a.tar"]
