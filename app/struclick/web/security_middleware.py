"""The Host check, the scope of cross-origin access, and the security headers of every response."""

import ipaddress
from collections.abc import Sequence

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_PUBLIC_PATHS = ("/api/answer", "/api/complete", "/health", "/widget.js")


class SecurityMiddleware:
    """Routes the public paths to `cors_app` and all others to `app`. `hosts=None` disables the Host check."""

    def __init__(self, app: ASGIApp, hosts: Sequence[str] | None, cors_app: ASGIApp) -> None:
        self._app = app
        self._cors_app = cors_app
        self._allowed_hosts = None if hosts is None else {"localhost", *map(_strip_port, hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], (b"x-content-type-options", b"nosniff")]
                if all(name != b"cache-control" for name, _ in message["headers"]):
                    message["headers"].append((b"cache-control", b"no-cache"))
            await send(message)

        app = self._app
        if scope["type"] == "http":
            if self._allowed_hosts is not None:
                host = _strip_port(Headers(scope=scope).get("host", "localhost"))
                if host not in self._allowed_hosts and not _is_ip_address(host):
                    message = f"The host name {host!r} is not allowed. Pass it to `struclick serve --allow-host`.\n"
                    await PlainTextResponse(message, 400)(scope, receive, send_with_headers)
                    return
            if scope["path"].endswith(_PUBLIC_PATHS):
                app = self._cors_app
        await app(scope, receive, send_with_headers)


def _is_ip_address(host: str) -> bool:
    """Return True for an IP literal. It is always allowed, because DNS rebinding needs a host name."""
    try:
        ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return False
    return True


def _strip_port(host: str) -> str:
    name, colon, port = host.lower().rpartition(":")
    return name if colon and port.isdigit() else host.lower()
