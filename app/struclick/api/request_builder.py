"""Conversion of user options to a `Request`, and validation of its inputs."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal, TypedDict, Unpack

from pydantic import ValidationError

from struclick_shared.errors import InputError
from struclick_shared.models.request import Method, Request, TrailFormat, TrailOptions
from struclick_shared.storage.input_files import validate_path_encoding
lazy from struclick_summarizer.page_index.inputs import check_pages
lazy from struclick_summarizer.tabular.entity_reader import read_entities
lazy from struclick_summarizer.tabular.example_reader import read_examples
lazy from struclick_summarizer.topics.discovery import check_trails_and_entities

Location = str | os.PathLike[str]
Paths = Location | Iterable[Location]
Texts = str | Iterable[str]


class RunOptions(TypedDict, total=False):
    """The options of `struclick run`. Those that repeat there take one value or several here."""

    trails: Paths
    examples: Paths
    pages: Paths
    entities: Paths
    topics: Texts
    method: Literal["default", "paper"] | Method
    trail_format: TrailFormat | None
    columns: Mapping[str, str]
    site: str | None
    search_parameters: Texts
    include: Texts
    exclude: Texts
    excluded_domains: Texts
    listed_only: bool
    truth: Paths
    min_f1: float | None
    force: bool


def make_request(**options: Unpack[RunOptions]) -> Request:
    if unknown := sorted(set(options) - set(RunOptions.__annotations__)):
        raise TypeError(f"unknown option {unknown[0]!r}")
    method = options.get("method", "default")
    if not isinstance(method, Method) and method not in ("default", "paper"):
        raise InputError(f"the method is 'default' or 'paper', not {method!r}")
    if (min_f1 := options.get("min_f1")) is not None:
        if not 0 <= min_f1 <= 1:
            raise InputError(f"--min-f1 must be between 0 and 1, not {min_f1}")
        if not options.get("truth"):
            raise InputError("--min-f1 needs known answers; pass a file or a directory with --truth")
    try:
        return Request(
            trails=_resolve_paths(options.get("trails", ())),
            examples=_resolve_paths(options.get("examples", ())),
            pages=_resolve_paths(options.get("pages", ())),
            entities=_resolve_paths(options.get("entities", ())),
            topics=tuple(map(_normalize_topic, _make_tuple(options.get("topics", ())))),
            method=method if isinstance(method, Method) else Method.from_preset(method),
            trail_options=TrailOptions(
                format=options.get("trail_format"),
                columns=dict(options.get("columns", {})),
                site=options.get("site"),
                search_parameters=_make_tuple(options.get("search_parameters", ())),
            ),
            include=_make_tuple(options.get("include", ())),
            exclude=_make_tuple(options.get("exclude", ())),
            excluded_domains=_make_tuple(options.get("excluded_domains", ())),
            listed_only=options.get("listed_only", False),
            truth=_resolve_paths(options.get("truth", ())),
            min_f1=min_f1,
            force=options.get("force", False),
        )
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{first['loc'][0]}: {first['msg']}") from None


def require_inputs(request: Request, *inputs: Literal["trails", "pages", "entities"]) -> None:
    for name in inputs:
        if not getattr(request, name):
            raise InputError(f"no {name} were given: name a file or a directory with --{name}")


def require_run_inputs(request: Request) -> None:
    if not (request.refresh or request.trails or request.examples or request.topics):
        raise InputError("no trails, examples or topics were given: pass --trails, --examples or --topic")
    require_inputs(request, *(("pages", "entities") if request.trails else ("pages",)))


def check_inputs(request: Request) -> None:
    """Raise `InputError` if an input is missing or unreadable, without reading any of them whole."""
    require_run_inputs(request)
    if request.trails:
        check_trails_and_entities(request)
    elif request.entities:
        read_entities(request.entities)
    read_examples(request.examples)
    check_pages(request)


def _make_tuple(value: Texts) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value)


def _resolve_paths(value: Paths) -> tuple[str, ...]:
    locations: Iterable[Location] = [value] if isinstance(value, str | os.PathLike) else value
    paths = (os.fspath(path) for path in locations)
    absolute_paths = tuple(path if "://" in path else str(Path(path).expanduser().absolute()) for path in paths)
    for path in absolute_paths:
        validate_path_encoding(path)
    return absolute_paths


def _normalize_topic(text: str) -> str:
    category, _, intent = (part.strip() for part in text.rpartition(":"))
    if not category or not intent:
        raise InputError(f"a topic is written CATEGORY:INTENT, such as actor:movies, not {text!r}")
    return f"{category}:{intent}"
