"""One HTTP request to a verified address, with limits on size and time. Redirects are not followed."""

import http.client
import os
import socket
import threading
from contextlib import suppress
from typing import Any, NamedTuple

import requests
from requests.adapters import HTTPAdapter
from urllib3 import HTTPConnectionPool, HTTPHeaderDict, HTTPSConnectionPool
from urllib3.exceptions import HTTPError

from struclick.crawl.address_filter import AddressFilter, NotFetchedError
from struclick.crawl.options import FetchOptions
from struclick_shared.pages.http_body import BOT_CHALLENGE, decompress_body, is_bot_challenge, is_html_content_type
from struclick_shared.pages.limits import PageError

_MAX_CONNECT_SECONDS = 15


class HttpResponse(NamedTuple):
    status: int
    """203, a page that a proxy modified, is reported as 200."""
    headers: HTTPHeaderDict
    body: bytes = b""
    """Decompressed. Empty unless the status is 2xx."""


class TransientError(NotFetchedError):
    """A failure that a retry can resolve."""


class _FinalResponse(http.client.HTTPResponse):
    """Skips all interim responses (RFC 9110, section 15.2). The base class skips only status 100."""

    def _read_status(self) -> tuple[str, int, str]:
        version, status, reason = super()._read_status()  # type: ignore[misc]
        return version, 100 if status < 200 else status, reason


class HttpClient:
    """Not thread-safe, except for `abort`.

    It uses the requests adapter without a session, so no proxy from the environment bypasses the address filter, and
    no cookie or `.netrc` password is sent.
    """

    def __init__(self, options: FetchOptions, address_filter: AddressFilter) -> None:
        self._timeout, self._address_filter = options.timeout, address_filter
        self._headers = {"User-Agent": options.user_agent, "Accept": "text/html,*/*;q=0.5", "Accept-Encoding": "gzip"}
        self._socket: socket.socket | None = None
        self._is_aborted = False
        self._adapter = HTTPAdapter(pool_connections=1, pool_maxsize=1)
        self._adapter.poolmanager.pool_classes_by_scheme = {
            "http": self._make_pool_class(HTTPConnectionPool),
            "https": self._make_pool_class(HTTPSConnectionPool),
        }

    def fetch_url(self, url: str, max_bytes: int, headers: dict[str, str], html_only: bool) -> HttpResponse:
        # A socket timeout restarts with each received byte, so a timer limits the whole request.
        self._is_aborted = False
        watchdog = threading.Timer(self._timeout, self.abort)
        watchdog.start()
        try:
            response = self._send_request(url, max_bytes, headers, html_only)
        except requests.exceptions.SSLError:
            raise NotFetchedError("invalid TLS certificate or handshake") from None
        except (ValueError, PageError) as error:
            raise NotFetchedError(str(error) if isinstance(error, PageError) else "invalid URL or response") from None
        except OSError, HTTPError:
            if not self._is_aborted:
                raise TransientError("the connection failed") from None
        finally:
            watchdog.cancel()
        if self._is_aborted:
            raise NotFetchedError(f"timed out after {self._timeout:g} s")
        return response

    def abort(self) -> None:
        """Interrupt the current request from another thread."""
        self._is_aborted = True
        if active_socket := self._socket:
            with suppress(OSError):
                active_socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._adapter.close()
        self._replace_socket(None)

    def _send_request(self, url: str, max_bytes: int, headers: dict[str, str], html_only: bool) -> HttpResponse:
        request = requests.Request("GET", url, self._headers | headers).prepare()
        ca_bundle = os.environ.get("REQUESTS_CA_BUNDLE") or True
        with self._adapter.send(request, stream=True, timeout=self._timeout + 1, verify=ca_bundle) as response:
            status, fields = response.status_code, response.raw.headers
            if status >= 300:
                # Reading a short body to its end permits reuse of the connection.
                response.raw.read(1 << 16, decode_content=False)
                return HttpResponse(status, fields)
            if is_bot_challenge(fields.get):
                raise NotFetchedError(BOT_CHALLENGE)
            if html_only and is_html_content_type(fields.get("Content-Type", "")) is False:
                raise NotFetchedError("not HTML")
            body = bytearray()
            for block in response.raw.stream(1 << 16, decode_content=False):
                body += block
                if len(body) > max_bytes:
                    break
        content = decompress_body(bytes(body), fields.get("Content-Encoding", ""), max_bytes)
        return HttpResponse(200 if status == 203 else status, fields, content)

    def _make_pool_class(self, base: type[HTTPConnectionPool]) -> type[HTTPConnectionPool]:
        overrides = {"_new_conn": lambda connection: self._open_socket(connection), "response_class": _FinalResponse}
        connection_class = type("FilteredConnection", (base.ConnectionCls,), overrides)
        return type("FilteredPool", (base,), {"ConnectionCls": connection_class})

    def _open_socket(self, connection: Any) -> socket.socket:
        last_error = OSError()
        connect_timeout = min(self._timeout, _MAX_CONNECT_SECONDS)
        for address in self._address_filter.resolve_host(connection.host, connection.port):
            try:
                new_socket = socket.create_connection((address, connection.port), connect_timeout)
            except OSError as error:
                last_error = error
                continue
            # `abort` needs a duplicate, because TLS detaches the original socket.
            self._replace_socket(new_socket.dup())
            new_socket.settimeout(self._timeout + 1)
            if self._is_aborted:
                self.abort()
            return new_socket
        raise last_error

    def _replace_socket(self, new_socket: socket.socket | None) -> None:
        if self._socket:
            self._socket.close()
        self._socket = new_socket
