"""The commands that read answers."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import Annotated, Literal

import typer

from struclick.cli.terminal import (
    EntityIdOption,
    JsonOption,
    StoreOption,
    TopicsOption,
    format_count,
    print_json,
    print_lines,
)
from struclick.serving import reader
from struclick.serving.miss_diagnosis import NoAnswer
from struclick_shared.models.answer import Answer
from struclick_shared.models.item import Item
lazy from struclick.serving.explanation import explain as explain_answer
lazy from struclick.serving.export import export as export_answers
lazy from struclick.web.server import run_server

QueryArgument = Annotated[
    list[str], typer.Argument(metavar="QUERY", help='An entity, with or without an intent: "Tom Hanks movies".')
]
ExactOption = Annotated[bool, typer.Option("--exact", help="Do not correct typing errors or short names.")]
_MAX_NAME_COLUMN_WIDTH = 40


def ask(
    query: QueryArgument,
    entity_id: EntityIdOption = "",
    exact: ExactOption = False,
    as_json: JsonOption = False,
    store: StoreOption = None,
) -> None:
    """Print the answer to a query, or print why there is none and exit with status 1.

    Example: struclick ask "songs by Adele"
    """
    with _exit_on_miss(as_json):
        answer = reader.ask(" ".join(query), entity_id=entity_id, exact=exact, store=store)
    if as_json:
        print_json(answer.model_dump_json())
        return
    width = min(max(len(item.name) for item in answer.items), _MAX_NAME_COLUMN_WIDTH)
    item_lines = (
        f"{rank:>4}. {item.name:<{width}}  {'  '.join([*_format_fields(item), *item.urls[:1]])}".rstrip()
        for rank, item in enumerate(answer.items, 1)
    )
    print_lines(_format_heading(answer), *item_lines, *_format_other_intents(answer), *_format_namesakes(answer))


def explain(
    query: QueryArgument,
    entity_id: EntityIdOption = "",
    exact: ExactOption = False,
    as_json: JsonOption = False,
    store: StoreOption = None,
) -> None:
    """Print the pages, wrappers and clicks behind each item of an answer.

    Example: struclick explain "Adele songs"
    """
    with _exit_on_miss(as_json):
        explanation = explain_answer(" ".join(query), entity_id=entity_id, exact=exact, store=store)
    if as_json:
        print_json(explanation.model_dump_json())
        return
    answer = explanation.answer
    origin = "on your entity list" if answer.listed else "not on your entity list"
    lines = [_format_heading(answer), f"Entity id {answer.entity_id}, {origin}; confidence {answer.confidence:.2f}"]
    lines += [f"Published by run {explanation.run}", "", "Pages"]
    lines += [f"  [{index}] {source.url}  (wrapper {source.wrapper})" for index, source in enumerate(answer.sources, 1)]
    lines += ["", "Wrappers"]
    for wrapper in explanation.wrappers.values():
        lines += [
            f"  {wrapper.id}  {wrapper.pattern_text}",
            f"      {wrapper.xpath}",
            *(f"      {name}: {part}" for name, part in wrapper.list_rule_parts().items()),
            f"      {wrapper.describe_state()}",
        ]
    lines += ["", "Items"]
    for rank, item in enumerate(answer.items, 1):
        page_references = "".join(f"[{index + 1}]" for index in item.sources)
        lines += [f"{rank:>4}. {item.name}  ({format_count(item.clicks, 'click')}; pages {page_references})"]
        lines += [f"        {detail}" for detail in (*_format_fields(item), *item.urls)]
    print_lines(*lines, *(f"Blocked: {block.item}" for block in explanation.blocks), *_format_namesakes(answer))


def export(
    format: Annotated[
        Literal["jsonl", "csv", "parquet", "bulk"] | None,
        typer.Option(help="`bulk` is for OpenSearch and Elasticsearch.", show_default="--output's suffix, or jsonl"),
    ] = None,
    layout: Annotated[
        Literal["items", "entities"] | None,
        typer.Option(
            help="`entities` has one row for each entity, and a column for each intent.", show_default="items"
        ),
    ] = None,
    index: Annotated[str | None, typer.Option(metavar="NAME", help="The index that `bulk` actions name.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", show_default="standard output")] = None,
    topics: TopicsOption = None,
    store: StoreOption = None,
) -> None:
    """Write all answers to a file or to standard output.

    Example: struclick export --format csv --output answers.csv
    """
    write_export = partial(export_answers, format=format, layout=layout, index=index, topics=topics or (), store=store)
    if output and str(output) != "-":
        write_export(output)
    elif not sys.stdout.isatty():
        write_export(sys.stdout.buffer)
        sys.stdout.flush()
    elif format == "parquet":
        raise typer.BadParameter("Parquet is binary and cannot be printed to a terminal; pass --output FILE")
    else:
        with TemporaryFile() as file:
            write_export(file)
            file.seek(0)
            for line in file:
                print_lines(line.decode().rstrip())


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 selects a free port.")] = 8000,
    api_only: Annotated[bool, typer.Option("--api-only", help="Serve only answers, completions and health.")] = False,
    admin: Annotated[bool, typer.Option("--admin", help="Allow corrections in the browser, with the token.")] = False,
    allow_origin: Annotated[
        list[str] | None, typer.Option(help="An origin whose pages may call the API: https://example.org. Repeatable.")
    ] = None,
    allow_host: Annotated[
        list[str] | None, typer.Option(help="A host name by which clients or a proxy reach the service. Repeatable.")
    ] = None,
    store: StoreOption = None,
) -> None:
    """Serve the answers over HTTP, with web pages to search, review and correct them.

    Corrections need a token, and so do the review pages on a non-loopback --host: STRUCLICK_TOKEN, or a printed one.
    """
    run_server(
        store, host=host, port=port, api_only=api_only, admin=admin, origins=allow_origin or (), hosts=allow_host or ()
    )


@contextmanager
def _exit_on_miss(as_json: bool) -> Iterator[None]:
    """On `NoAnswer`, print the reason and the suggestions, and exit with status 1."""
    try:
        yield
    except NoAnswer as error:
        if as_json:
            print_json(error.miss.model_dump_json())
        queries = dict.fromkeys(suggestion.query for suggestion in error.miss.suggestions)
        print_lines(f"struclick: {error}", *(f"  Try: {query}" for query in queries), err=True)
        raise typer.Exit(1) from None


def _format_heading(answer: Answer) -> str:
    sites = ", ".join(dict.fromkeys(source.site for source in answer.sources))
    item_count = format_count(len(answer.items), "item")
    subject = f"{answer.entity} {answer.intent} ({answer.category})"
    if answer.reverse:
        subject = f"Entities with {answer.entity} in {answer.category}:{answer.intent}"
    remark = " (query corrected)" if answer.corrected_query else ""
    if answer.truncated:
        remark += " (only the most popular; more entities have this item)"
    return f"{subject}: {item_count}{sites and f' from {sites}'}{remark}"


def _format_fields(item: Item) -> list[str]:
    return [f"{name}: {text}" for name, text in item.fields.items()]


def _format_other_intents(answer: Answer) -> list[str]:
    return ["", f"Other intents: {', '.join(answer.other_intents)}"] if answer.other_intents else []


def _format_namesakes(answer: Answer) -> list[str]:
    lines = [f"  {other.entity} ({other.category})  --id {other.entity_id}  {other.url}" for other in answer.namesakes]
    return ["", "Other entities with this name:", *lines] if lines else []
