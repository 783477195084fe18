"""The command line, a thin layer over the Python API."""

import gc
import io
import os
import sys
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, cast
lazy from importlib.metadata import version

import typer
from typer.core import TyperGroup

from struclick.fork_safety import SINGLE_THREAD_ENVIRONMENT
from struclick_shared.errors import StruclickError
lazy from struclick.cli.configuration import Command, Configuration
lazy from struclick.cli.terminal import sanitize_terminal_text

DEFAULT_CONFIGURATION_FILE = Path("struclick.toml")

# Command name -> "module:attribute" of its function or Typer group in this package.
COMMANDS = {
    "run": "runs:run",
    "topics": "runs:topics",
    "refresh": "runs:refresh",
    "evaluate": "evaluate:evaluate",
    "fetch": "crawl:fetch",
    "tracker": "tracker:tracker",
    "ask": "answers:ask",
    "explain": "answers:explain",
    "export": "answers:export",
    "serve": "answers:serve",
    "mcp": "mcp:serve_mcp",
    "wrappers": "corrections:wrappers",
    "block": "corrections:block",
    "edit": "corrections:edit",
    "example": "corrections:example",
    "join": "corrections:join_wording",
    "separate": "corrections:separate_wording",
    "withdraw": "corrections:withdraw",
    "rollback": "corrections:rollback",
    "enqueue": "cluster:enqueue_run",
    "worker": "cluster:start_worker",
    "status": "cluster:show_status",
    "cancel": "cluster:cancel_run",
    "retry": "cluster:retry_run",
}


def _print_version(is_requested: bool) -> None:
    if is_requested:
        typer.echo(f"struclick {version('struclick')}")
        raise typer.Exit


def _handle_global_options(
    _version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
    _config: Annotated[
        Path, typer.Option("--config", metavar="PATH", help="A file of default options. Can also follow the command.")
    ] = DEFAULT_CONFIGURATION_FILE,
) -> None:
    """Answer a query with the list itself, learned from search trails and web pages."""


def build_app(names: list[str]) -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_handle_global_options)
    for name in names:
        command = resolve_name(f"struclick.cli.{COMMANDS[name]}")
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def _build_group(names: list[str]) -> TyperGroup:
    return cast(TyperGroup, typer.main.get_command(build_app(names)))


def _load_command(name: str, group: TyperGroup) -> Command:
    return cast(Command, (group if name in group.commands else _build_group([name])).commands[name])


def _extract_configuration_path(arguments: list[str]) -> Path | None:
    """Remove `--config PATH` from `arguments`, because the file is read before the other options are parsed."""
    for index, argument in enumerate(arguments):
        flag, separator, value = argument.partition("=")
        if argument == "--":
            break
        if flag == "--config":
            del arguments[index]
            if not (value := value if separator or index == len(arguments) else arguments.pop(index)):
                raise StruclickError("--config needs the path of a TOML file")
            return Path(value)
    return DEFAULT_CONFIGURATION_FILE if DEFAULT_CONFIGURATION_FILE.exists() else None


def run_command(arguments: list[str]) -> None:
    path = _extract_configuration_path(arguments)
    # Only the requested command is imported, which keeps start-up short.
    requested = [name for name in arguments[:1] if name in COMMANDS]
    group = _build_group(requested or list(COMMANDS))
    defaults = {}
    if path and requested and "--help" not in arguments:
        configuration = Configuration(path, COMMANDS, lambda name: _load_command(name, group))
        defaults = {name: configuration.build_defaults(name, _load_command(name, group)) for name in requested}
    group(arguments, prog_name="struclick", default_map=defaults)


def main() -> None:
    os.environ.update(SINGLE_THREAD_ENVIRONMENT)
    # Imports allocate many objects and little garbage, so collections only slow the start.
    gc.set_threshold(100_000, 20, 20)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A legacy output encoding, such as that of a Windows pipe, cannot encode every name.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        run_command(sys.argv[1:])
    except KeyboardInterrupt:  # During the imports, before Typer handles it.
        sys.exit(130)
    except (StruclickError, OSError) as error:
        cause = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else str(error)
        sys.exit(f"struclick: {sanitize_terminal_text(cause)}")
    finally:
        gc.freeze()  # Skips the garbage collection at interpreter exit.
