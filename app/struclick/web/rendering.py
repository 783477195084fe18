"""Rendering of the HTML templates, including the error pages."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from fastapi import FastAPI, Request, Response
from fastapi.exception_handlers import http_exception_handler, request_validation_exception_handler
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.exceptions import HTTPException

from struclick.serving.query_resolver import MAX_QUERY_LENGTH
from struclick.web.access import Viewer
from struclick_shared.errors import StruclickError
from struclick_shared.storage.correction_files import make_correction_id
from struclick_shared.urls.credentials import strip_credentials

_NO_SCRIPT_POLICY = (
    "default-src 'none'; style-src 'self'; img-src 'self'; base-uri 'none'; frame-ancestors 'none'; form-action 'self'"
)
_DEFAULT_POLICY = f"{_NO_SCRIPT_POLICY}; script-src 'self'; connect-src 'self'"


def make_url(path: str, **parameters: object) -> str:
    """Return a relative URL, so that the pages work under any path prefix of a proxy."""
    return f"{path}?{urlencode({name: value for name, value in parameters.items() if value})}".removesuffix("?")


def _format_value(value: Mapping[str, Any]) -> str:
    """Return the `value` of an item as text, such as "25,000,000 USD"."""
    if "number" not in value:
        return str(value.get("date", ""))
    return f"{value['number']:,} {value['unit']}" if "unit" in value else str(value["number"])


def _make_sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "?")) else ".")


_templates = Environment(
    loader=PackageLoader("struclick.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals.update(make_url=make_url, make_correction_id=make_correction_id, max_query_length=MAX_QUERY_LENGTH)
_templates.filters.update(
    format_number="{:,}".format,
    format_value=_format_value,
    make_sentence=_make_sentence,
    shorten_url=lambda url: strip_credentials(url).partition("://")[2],
    strip_credentials=strip_credentials,
)


def get_viewer(request: Request) -> Viewer:
    viewer: Viewer = request.app.state.access.identify_viewer(request)
    return viewer


def render_page(
    request: Request, template: str, status: int = 200, *, allows_scripts: bool = True, **values: object
) -> HTMLResponse:
    path, viewer = _get_route_path(request), get_viewer(request)
    parameters = {name: value for name, value in request.query_params.items() if name != "done"}
    values = {
        "viewer": viewer,
        "is_admin": request.app.state.access.is_admin,
        "root": "../" * (path.count("/") - 1),
        "current_url": f"{path[1:]}?{urlencode(parameters)}" if request.method == "GET" else "",
        "done": request.query_params.get("done", ""),
    } | values
    headers = {
        "content-security-policy": _DEFAULT_POLICY if allows_scripts else _NO_SCRIPT_POLICY,
        # With no-referrer, a form would send `Origin: null`.
        "referrer-policy": "same-origin",
        "x-dns-prefetch-control": "off",
    }
    headers |= {"cache-control": "no-store"} if viewer.has_token else {}
    headers |= {"www-authenticate": "Bearer"} if status == 401 else {}
    return HTMLResponse(_templates.get_template(f"{template}.html").render(values), status, headers)


def add_error_pages(api: FastAPI) -> None:
    """Answer errors with HTML, except under /api/."""

    def render_error(request: Request, status: int, message: str) -> Response:
        heading = "Page not found" if status == 404 else "This request was refused"
        return render_page(request, "error", status, heading=heading, message=message)

    @api.exception_handler(HTTPException)
    async def handle_http_error(request: Request, error: HTTPException) -> Response:
        if _get_route_path(request).startswith("/api/") or error.status_code == 405:
            return await http_exception_handler(request, error)
        if error.status_code == 401:
            return render_page(request, "login", 401, message="")
        message = "There is no page at this address." if error.detail == "Not Found" else error.detail
        return render_error(request, error.status_code, message)

    @api.exception_handler(RequestValidationError)
    async def handle_invalid_parameter(request: Request, error: RequestValidationError) -> Response:
        if _get_route_path(request).startswith("/api/"):
            return await request_validation_exception_handler(request, error)
        return render_error(request, 422, "; ".join(f"{entry['loc'][-1]}: {entry['msg']}" for entry in error.errors()))

    @api.exception_handler(StruclickError)
    async def handle_user_error(request: Request, error: StruclickError) -> Response:
        if _get_route_path(request).startswith("/api/"):
            raise error
        return render_error(request, 400, str(error))


def _get_route_path(request: Request) -> str:
    return str(
        request.scope["path"].removeprefix(request.scope.get("app_root_path", request.scope.get("root_path", "")))
    )
