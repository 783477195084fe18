"""Assembly and start-up of the HTTP service."""

import math
import os
import secrets
import socket
import sys
import threading
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlsplit

import uvicorn
from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp

from struclick.serving.reader import Reader
from struclick.serving.snapshot import StoreLike
from struclick.web.access import AccessPolicy, is_loopback
from struclick.web.api import TOTAL_COUNT_HEADER, add_operator_routes, add_public_routes
from struclick.web.metrics import MetricsMiddleware
from struclick.web.security_middleware import SecurityMiddleware
from struclick_shared.errors import StruclickError
lazy from struclick.web.admin_routes import add_admin_routes
lazy from struclick.web.api_reference import describe_fields
lazy from struclick.web.inspector_pages import add_inspector_routes
lazy from struclick.web.rendering import add_error_pages
lazy from struclick.web.search_pages import add_search_routes

_RELOAD_INTERVAL_SECONDS = 1.0


def web_app(
    store: StoreLike = None,
    *,
    api_only: bool = False,
    origins: Sequence[str] = (),
    hosts: Sequence[str] | None = None,
    admin: bool = False,
    token: str = "",
    trust_loopback: bool = False,
) -> ASGIApp:
    """Return the service as an ASGI application.

    If `hosts` is given, the Host header must be one of them, `localhost` or an IP address. With a `token`, the
    inspector needs it, except under a loopback host name if `trust_loopback` is set. `admin` needs a token.
    """
    if admin and api_only:
        raise StruclickError("--admin needs the web pages, which --api-only omits; start one server for each")
    # A background thread reloads the store, so that no request waits for a bucket.
    reader = Reader(store, max_age=math.inf)

    @asynccontextmanager
    async def run_reload_thread(_: FastAPI) -> AsyncIterator[None]:
        stop_event = threading.Event()
        threading.Thread(target=_reload_periodically, args=(reader, stop_event), daemon=True).start()
        yield
        stop_event.set()

    api = FastAPI(
        title="STRUCLICK",
        summary="Answers a query with the list itself.",
        version=version("struclick"),
        lifespan=run_reload_thread,
        openapi_url=None if api_only else "/openapi.json",
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
    )
    add_public_routes(api, reader)
    app: ASGIApp = api
    if not api_only:
        app = metrics = MetricsMiddleware(api, reader)
        add_operator_routes(api, reader, metrics)
        api.state.access = AccessPolicy(token, admin, trust_loopback)
        add_search_routes(api, reader)
        add_inspector_routes(api, reader)
        add_admin_routes(api, reader, api.state.access)
        add_error_pages(api)
        api.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
        build_spec = api.openapi
        api.openapi = lambda: describe_fields(build_spec())  # type: ignore[method-assign]
    allowed_origins = list(map(_normalize_origin, origins))
    cors_app = CORSMiddleware(app, allowed_origins, expose_headers=[TOTAL_COUNT_HEADER]) if origins else app
    return SecurityMiddleware(app, hosts, cors_app)


def run_server(
    store: StoreLike, *, host: str, port: int, api_only: bool, admin: bool, origins: Sequence[str], hosts: Sequence[str]
) -> None:
    """Serve until interrupted. The Host check is on for every `host`, unless `api_only` is set without `hosts`."""
    with _create_listener(host, port) as listener:
        address, port = listener.getsockname()[:2]
        allowed_hosts = None if api_only and not hosts else [host, *hosts]
        token, is_local = os.environ.get("STRUCLICK_TOKEN", "").strip(), is_loopback(address)
        generated_token = "" if token or api_only or (is_local and not admin) else secrets.token_urlsafe(24)
        app = web_app(
            store,
            api_only=api_only,
            origins=origins,
            hosts=allowed_hosts,
            admin=admin,
            token=token or generated_token,
            trust_loopback=is_local,
        )
        url = f"http://{f'[{address}]' if ':' in address else address}:{port}"
        print(f"Serving on {url}{'/api/answer?q=' if api_only else ''} (Ctrl+C stops)", file=sys.stderr, flush=True)
        if generated_token:
            print(
                f"Sign in with the token {generated_token} (STRUCLICK_TOKEN sets a permanent one)",
                file=sys.stderr,
                flush=True,
            )
        # The access log is off because queries can contain personal data.
        config = uvicorn.Config(app, log_level="warning", access_log=False, server_header=False, proxy_headers=False)
        uvicorn.Server(config).run([listener])


def _create_listener(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise StruclickError(f"cannot listen on {host}:{port}: {error.strerror}") from error
    # Without TCP_NODELAY, a response's body waits until the client acknowledges its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _reload_periodically(reader: Reader, stop_event: threading.Event) -> None:
    while not stop_event.wait(_RELOAD_INTERVAL_SECONDS):
        reader.reload_snapshot()


def _normalize_origin(origin: str) -> str:
    """Return `origin` in the form of a browser's Origin header."""
    if origin == "*":
        return origin
    parts = urlsplit(origin.lower())
    if parts.scheme not in ("http", "https") or not parts.netloc or parts.path.strip("/") or "*" in origin:
        raise StruclickError(f'"{origin}" is not an origin such as https://www.example.org')
    return f"{parts.scheme}://{parts.netloc.removesuffix(':443' if parts.scheme == 'https' else ':80')}"
