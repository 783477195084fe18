"""The input options that `run`, `enqueue`, `topics` and `refresh` share."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, Literal

import typer

from struclick.api.request_builder import make_request
from struclick_shared.errors import InputError
from struclick_shared.models.request import TrailFormat

Command = Callable[..., None]


def _make_list_option(flag: str, metavar: str, text: str) -> tuple[Any, None]:
    return Annotated[list[str] | None, typer.Option(flag, metavar=metavar, help=f"{text} Repeatable.")], None


def _make_flag_option(flag: str, text: str) -> tuple[Any, bool]:
    return Annotated[bool, typer.Option(flag, help=text)], False


_OPTIONS: dict[str, tuple[Any, Any]] = {
    "trails": _make_list_option(
        "--trails", "PATH", "Search trails: a table, an access log or a GA4 export, or a directory."
    ),
    "examples": _make_list_option(
        "--examples", "PATH", "A table of example answers named for its category, or a directory."
    ),
    "pages": _make_list_option("--pages", "PATH", "Saved pages: WARC, WACZ or a mirror directory."),
    "entities": _make_list_option(
        "--entities", "PATH", "An entity list named for its category, or a directory of them."
    ),
    "topics": _make_list_option(
        "--topic", "CATEGORY:INTENT", "Publish this topic only. With no trails, learn it from markup and labels."
    ),
    "method": (
        Annotated[Literal["default", "paper"], typer.Option(help="`paper` turns the refinements off.")],
        "default",
    ),
    "trail_format": (Annotated[TrailFormat | None, typer.Option(help="Detected from each file if not given.")], None),
    "columns": _make_list_option("--column", "OURS=YOURS", "Name a column of the trails, as in query=search_term."),
    "site": (
        Annotated[str | None, typer.Option(metavar="URL", help="The site of an access log, or the site to fetch.")],
        None,
    ),
    "search_parameters": _make_list_option("--search-parameter", "NAME", "The URL parameter that holds the query."),
    "include": _make_list_option("--include", "GLOB", "Use only the pages whose URL matches."),
    "exclude": _make_list_option("--exclude", "GLOB", "Exclude the pages whose URL matches."),
    "excluded_domains": _make_list_option("--exclude-domain", "DOMAIN", "Learn nothing from this domain."),
    "listed_only": _make_flag_option("--listed-only", "Answer only for the entities in your lists."),
    "truth": _make_list_option("--truth", "PATH", "Known answers, against which each topic is scored."),
    "min_f1": (
        Annotated[float | None, typer.Option("--min-f1", min=0, max=1, help="Hold back a topic with a lower F1.")],
        None,
    ),
    "force": _make_flag_option("--force", "Publish even where over a fifth of a topic would be lost."),
}
TRAIL_OPTIONS = ("trails", "entities", "trail_format", "columns", "site", "search_parameters")


def add_options(*names: str) -> Callable[[Command], Command]:
    """Give a command these options in place of its parameter `request`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def call_with_request(**values: Any) -> None:
            options = {name: value for name in names if (value := values.pop(name)) is not None}
            if "columns" in options:
                options["columns"] = dict(map(_parse_column, options["columns"]))
            command(request=make_request(**options), **values)

        keyword = inspect.Parameter.KEYWORD_ONLY
        parameters = [inspect.Parameter(n, keyword, annotation=_OPTIONS[n][0], default=_OPTIONS[n][1]) for n in names]
        own_parameters = inspect.signature(command, eval_str=True).parameters.values()
        parameters += [parameter.replace(kind=keyword) for parameter in own_parameters if parameter.name != "request"]
        call_with_request.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        call_with_request.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return call_with_request

    return decorate


takes_request = add_options(*_OPTIONS)


def _parse_column(text: str) -> tuple[str, str]:
    standard_name, equals, column_name = text.partition("=")
    if not equals:
        raise InputError(f"a column is named OURS=YOURS, such as query=search_term, not {text!r}")
    return standard_name.strip(), column_name.strip()
