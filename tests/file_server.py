"""An HTTP server on loopback, with the faults of real file servers."""

import http.server
import re
import threading
import time
from contextlib import contextmanager


class FileHandler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        content = server.files.get(self.path.lstrip("/"))
        server.requests.append(dict(self.headers))
        if content is None:
            return self.send_error(404)
        etag = f'"{hash(content)}"'
        byte_range = re.fullmatch(r"bytes=(\d+)-", self.headers.get("Range", ""))
        is_partial = byte_range and server.accepts_ranges and self.headers["If-Range"] == etag
        start = int(byte_range[1]) if is_partial else 0
        if start >= len(content) > 0:
            return self.send_error(416)
        self.send_response(206 if is_partial else 200)
        headers = {"ETag": etag, "Content-Length": len(content) - start} | server.headers
        for name, value in headers.items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content[start:][: server.max_bytes])
        time.sleep(server.stall_seconds)

    def log_message(self, *arguments):
        pass


class FileServer(http.server.ThreadingHTTPServer):
    """`headers` replaces response headers, or removes those set to None."""

    accepts_ranges = True
    max_bytes = None  # per response, after which the connection closes
    stall_seconds = 0

    def __init__(self, files):
        super().__init__(("127.0.0.1", 0), FileHandler)
        self.files = files
        self.headers = {}
        self.requests = []
        self.url = f"http://127.0.0.1:{self.server_port}"


@contextmanager
def serve_files(files):
    with FileServer(files) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()
