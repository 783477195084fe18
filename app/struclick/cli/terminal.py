"""Options that commands share, and output that is safe for a terminal."""

import re
from typing import Annotated

import typer

from struclick_shared.storage.store import DEFAULT_STORE

StoreOption = Annotated[
    str | None,
    typer.Option(
        "--store",
        metavar="PATH",
        envvar="STRUCLICK_STORE",
        show_default=DEFAULT_STORE,
        help="The directory or s3:// URL that holds the results.",
    ),
]
EntityIdOption = Annotated[str, typer.Option("--id", help="The entity's id, to select one of several namesakes.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
TopicsOption = Annotated[list[str] | None, typer.Option("--topic", help="Only this CATEGORY:INTENT. Repeatable.")]

_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def sanitize_terminal_text(text: str) -> str:
    """Replace line breaks and control characters with spaces, so that `text` cannot control the terminal."""
    return _CONTROL_CHARACTER.sub(" ", text)


def print_lines(*lines: str, err: bool = False) -> None:
    typer.echo("\n".join(map(sanitize_terminal_text, lines)), err=err)


def print_json(text: str) -> None:
    """Print the JSON `text` as UTF-8, with its control characters escaped."""
    typer.echo(
        _CONTROL_CHARACTER.sub(lambda match: "\n" if match[0] == "\n" else f"\\u{ord(match[0]):04x}", text).encode()
    )


def format_count(count: int, noun: str, plural: str = "") -> str:
    """Return a phrase such as "1 item" or "1,200 items"."""
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"
