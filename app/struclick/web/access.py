"""Who may open the inspector and make corrections: the token, browser sessions, and the cross-site request check."""

import hmac
import ipaddress
import time
from typing import NamedTuple

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from struclick_shared.errors import StruclickError

MIN_TOKEN_LENGTH = 16
_SESSION_SECONDS = 12 * 3600


class Viewer(NamedTuple):
    """The permissions of one request."""

    can_inspect: bool
    has_token: bool
    """It sent the token or a session cookie, and so sees saved pages unredacted."""
    can_correct: bool
    can_sign_in: bool
    csrf_token: str
    """The value that the forms of its session must send. Empty without a session."""


class AccessPolicy:
    """With a `token`, the inspector needs it, except for a loopback Host header if `trusts_loopback` is set."""

    def __init__(self, token: str, is_admin: bool, trusts_loopback: bool) -> None:
        if (token or is_admin) and len(token) < MIN_TOKEN_LENGTH:
            raise StruclickError(
                f"the token has {len(token)} characters, and needs at least {MIN_TOKEN_LENGTH};"
                " `openssl rand -hex 16` makes one"
            )
        self.is_admin = is_admin
        self._token, self._trusts_loopback = token.encode(errors="replace"), trusts_loopback
        # A browser shares cookies between the ports of a host, so each token has its own cookie name.
        self._cookie_name = f"struclick-{self._sign_message('name')[:8]}"

    def identify_viewer(self, request: Request) -> Viewer:
        if not self._token:
            return Viewer(can_inspect=True, has_token=False, can_correct=False, can_sign_in=False, csrf_token="")
        session = request.cookies.get(self._cookie_name, "")
        expiry, _, signature = session.partition(".")
        has_session = _are_equal(signature, self._sign_message(f"session {expiry}")) and int(expiry) > time.time()
        has_token = has_session or self._has_bearer_token(request)
        return Viewer(
            can_inspect=has_token or (self._trusts_loopback and is_loopback(request.url.hostname or "")),
            has_token=has_token,
            can_correct=has_token and self.is_admin,
            can_sign_in=not has_token,
            csrf_token=self._sign_message(f"form {session}") if has_session else "",
        )

    def is_token(self, text: str) -> bool:
        return bool(self._token) and hmac.compare_digest(text.strip().encode(errors="replace"), self._token)

    def start_session(self, request: Request, response: Response) -> None:
        expiry = int(time.time()) + _SESSION_SECONDS
        # Behind a proxy that terminates TLS, only the Origin header shows the browser's scheme.
        is_secure = request.headers.get("origin", request.url.scheme).startswith("https")
        session = f"{expiry}.{self._sign_message(f'session {expiry}')}"
        response.set_cookie(self._cookie_name, session, _SESSION_SECONDS, path=None, secure=is_secure, httponly=True)

    def end_session(self, response: Response) -> None:
        response.set_cookie(self._cookie_name, "", max_age=0, path=None)

    def authorize_write(self, request: Request, csrf_token: str) -> None:
        """Raise HTTPException unless the request has the token, or comes from a form of its own session."""
        require_same_origin(request)
        viewer = self.identify_viewer(request)
        if not viewer.has_token:
            raise HTTPException(401)
        if not self._has_bearer_token(request) and not _are_equal(csrf_token, viewer.csrf_token):
            raise HTTPException(403, "This form is not from your current session. Reload its page, and send it again.")

    def _has_bearer_token(self, request: Request) -> bool:
        scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and self.is_token(credentials)

    def _sign_message(self, message: str) -> str:
        return hmac.digest(self._token, message.encode(errors="replace"), "sha256").hex()


def require_same_origin(request: Request) -> None:
    """Raise HTTPException if a browser reports that another origin sent the request."""
    if site := request.headers.get("sec-fetch-site"):
        is_same_origin = site in ("same-origin", "none")
    else:  # Browsers send Sec-Fetch-Site only over HTTPS and to loopback.
        origin = request.headers.get("origin")
        is_same_origin = origin is None or origin.partition("://")[2] == request.headers.get("host")
    if not is_same_origin:
        raise HTTPException(403, "Another site sent this request, so nothing was changed.")


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _are_equal(first: str, second: str) -> bool:
    return hmac.compare_digest(first.encode(errors="replace"), second.encode())
