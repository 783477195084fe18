"""A web server on loopback that serves a route table and records its requests."""

import hashlib
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class ReceivedRequest(NamedTuple):
    path: str
    headers: dict
    time: float


def make_handler(body=b"", status=200, **headers):
    def send_response(handler):
        data = body.encode() if isinstance(body, str) else body
        etag = f'"{hashlib.sha1(data).hexdigest()}"'
        is_unchanged = status == 200 and handler.headers["If-None-Match"] == etag
        handler.send_response(304 if is_unchanged else status)
        for name, value in {"Content_Type": "text/html", "ETag": etag, "Content_Length": len(data), **headers}.items():
            if value is not None:
                handler.send_header(name.replace("_", "-"), str(value))
        handler.end_headers()
        handler.wfile.write(b"" if is_unchanged else data)

    return send_response


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.requests.append(ReceivedRequest(self.path, dict(self.headers), time.monotonic()))
        route = self.server.routes.get(self.path, make_handler(status=404))
        if isinstance(route, list):
            route = route.pop(0) if len(route) > 1 else route[0]
        with suppress(ConnectionError):
            (route if callable(route) else make_handler(route))(self)

    def log_message(self, *_):
        pass


class LoopbackServer(ThreadingHTTPServer):
    """A route is a page's text, a function such as `make_handler` returns, or a list of these to be used in order."""

    def __init__(self, routes=()):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.routes, self.requests = dict(routes), []
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """Ignore client disconnects."""

    def list_paths(self):
        return [request.path for request in self.requests]
