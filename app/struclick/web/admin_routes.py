"""The routes that take a form: signing in and out, and corrections."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import Annotated
from urllib.parse import parse_qsl

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.responses import RedirectResponse
from starlette.exceptions import HTTPException

from struclick.overrides.blocks import block
from struclick.overrides.descriptions import list_correction_entries
from struclick.overrides.edits import edit
from struclick.overrides.examples import add_example, preview_example
from struclick.overrides.withdrawal import withdraw
from struclick.overrides.wrapper_overrides import reject
from struclick.serving.reader import Reader
from struclick.web.access import AccessPolicy, require_same_origin
from struclick.web.rendering import render_page
from struclick_shared.errors import StruclickError
from struclick_shared.storage.correction_files import make_correction_id, read_corrections, remove_corrections
from struclick_shared.storage.store import Store

_MAX_FORM_BYTES = 256 << 10
_OWN_PAGE = re.compile(r"(?:topic|entity|saved|page|corrections|docs|)\?[\w%+=&.~-]*", re.ASCII)
_FIELD_PREFIX = "field."


async def _read_form(request: Request) -> defaultdict[str, str]:
    """Return the URL-encoded body. A missing field reads as an empty string."""
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > _MAX_FORM_BYTES:
            raise HTTPException(413, f"The form exceeds {_MAX_FORM_BYTES:,} bytes")
    return defaultdict(str, parse_qsl(body.decode(errors="replace"), keep_blank_values=True))


type Form = Annotated[defaultdict[str, str], Depends(_read_form)]


def add_admin_routes(api: FastAPI, reader: Reader, access: AccessPolicy) -> None:
    router = APIRouter(include_in_schema=False)

    def authorize_correction(request: Request, form: dict[str, str]) -> None:
        if not access.is_admin:
            raise HTTPException(
                403, "This server is read-only. Start it with `struclick serve --admin` to correct answers."
            )
        access.authorize_write(request, form["csrf_token"])

    @router.get("/login")
    def show_login(request: Request, back: str = "") -> Response:
        return render_page(request, "login", message="", current_url=back)

    @router.post("/login")
    def sign_in(request: Request, form: Form) -> Response:
        require_same_origin(request)
        if not access.is_token(form["token"]):
            return render_page(
                request, "login", 401, message="That is not this server's token.", current_url=form["back"]
            )
        response = _redirect_back(form["back"])
        access.start_session(request, response)
        return response

    @router.post("/logout")
    def sign_out(request: Request) -> Response:
        require_same_origin(request)
        response = _redirect_back("")
        access.end_session(response)
        return response

    @router.post("/correct")
    def apply_correction(request: Request, form: Form) -> Response:
        authorize_correction(request, form)
        if (action := form["action"]) not in _ACTIONS:
            raise StruclickError(f'unknown action "{action}"; the actions are {", ".join(_ACTIONS)}')
        _ACTIONS[action](form, reader.store)
        reader.reload_snapshot()  # A bucket has no change marker to watch.
        return _redirect_back(form["back"] or "corrections?", action)

    @router.post("/preview")
    def show_preview(request: Request, form: Form) -> Response:
        authorize_correction(request, form)
        preview = preview_example(form["topic"], form["url"], form["item"], store=reader.store)
        return render_page(request, "preview", allows_scripts=False, preview=preview)

    api.include_router(router)


def _redirect_back(url: str, done: str = "") -> Response:
    """Redirect to `url` if it is a page of this service, or else to the home page."""
    url = url if _OWN_PAGE.fullmatch(url) else "?"
    return RedirectResponse(f"./{url}{f'&done={done}' if done else ''}".replace("?&", "?").removesuffix("?"), 303)


def _block_item(form: dict[str, str], store: Store) -> None:
    entity, entity_id = ("", "") if form["scope"] == "topic" else (form["entity"], form["entity_id"])
    block(entity, item=form["item"], entity_id=entity_id, topic=form["topic"], store=store)


def _edit_item(form: dict[str, str], store: Store) -> None:
    fields = {key.removeprefix(_FIELD_PREFIX): text for key, text in form.items() if key.startswith(_FIELD_PREFIX)}
    edit(
        form["entity"],
        topic=form["topic"],
        item=form["item"],
        replace=form["replace"],
        url=form.get("url"),
        fields=fields,
        entity_id=form["entity_id"],
        store=store,
    )


def _undo_correction(form: dict[str, str], store: Store) -> None:
    for entry in list_correction_entries(read_corrections(store)):
        if (entry.kind, make_correction_id(entry.correction)) == (form["kind"], form["id"]):
            return remove_corrections(store, entry.kind, [entry.correction])
    raise StruclickError("this correction was already removed")


_ACTIONS: dict[str, Callable[[dict[str, str], Store], object]] = {
    "block": _block_item,
    "edit": _edit_item,
    "example": lambda form, store: add_example(form["topic"], form["url"], form["item"], store=store),
    "reject": lambda form, store: reject(form["wrapper"], store=store),
    "restore": lambda form, store: reject(form["wrapper"], undo=True, store=store),
    "withdraw": lambda form, store: withdraw(form["topic"], store=store),
    "undo": _undo_correction,
}
