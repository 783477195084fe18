"""`struclick.toml`: default values for the long options of all commands."""

import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any
lazy from difflib import get_close_matches

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption

from struclick_shared.errors import InputError
from struclick_shared.storage.store import DEFAULT_STORE

type Command = TyperCommand | TyperGroup


class Configuration:
    """A top-level key applies to each command that has the option. A table applies to the command that names it."""

    def __init__(self, path: Path, command_names: Iterable[str], load_command: Callable[[str], Command]) -> None:
        """Raise InputError if the file is not valid TOML, or has a key or a value that its commands do not accept."""
        self._path, self._command_names, self._load_command = path, list(command_names), load_command
        try:
            document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise InputError(f"{path}: invalid TOML: {error}") from None
        self._tables = {
            name: table for name, table in document.items() if name in self._command_names and isinstance(table, dict)
        }
        self._shared = {key: value for key, value in document.items() if key not in self._tables}
        for name, table in self._tables.items():
            self._validate_keys(table, [name], f" in [{name}]")
        self._validate_keys(self._shared, self._command_names, "")

    def build_defaults(self, name: str, command: Command) -> dict[str, Any]:
        """Return the `default_map` of `command`. A switch that the file turns on gains a `--no-` form."""
        options = _get_options(command)
        # Options such as `--topic` and `--item` state what a correction applies to, so they are never inherited.
        shared = {key: value for key, value in self._shared.items() if key == "store" or "undo" not in options}
        defaults = {}
        for key, value in ({"store": DEFAULT_STORE} | shared | self._tables.get(name, {})).items():
            if option := options.get(key):
                defaults[str(option.name)] = self._convert_value(command, option, key, value)
                if value is True and not option.secondary_opts:
                    option.secondary_opts = [f"--no-{key}"]
        for child_name, child in getattr(command, "commands", {}).items():
            defaults[child_name] = self.build_defaults(f"{name} {child_name}", child)
        return defaults

    def _validate_keys(self, values: Mapping[str, Any], command_names: list[str], location: str) -> None:
        """Commands are imported only until every key is found, which keeps start-up short."""
        known_keys: set[str] = set()
        for name in command_names:
            if values.keys() <= known_keys:
                return
            command = self._load_command(name)
            for key, option in _get_options(command).items():
                if key in values and key not in known_keys:
                    self._convert_value(command, option, key, values[key])
                known_keys.add(key)
        for key in values.keys() - known_keys:
            candidates = self._command_names if isinstance(values[key], dict) and not location else sorted(known_keys)
            advice = next((f"did you mean `{match}`?" for match in get_close_matches(key, candidates)), "")
            advice = advice or "the keys are the long options that `struclick COMMAND --help` lists, without `--`"
            raise InputError(f"{self._path}: unknown key `{key}`{location}; {advice}")

    def _convert_value(self, command: Command, option: TyperOption, key: str, value: object) -> object:
        """Return `value` as the command line would give it."""
        if option.is_flag:
            if not isinstance(value, bool):
                raise InputError(f"{self._path}: `{key}` must be true or false, not {value!r}")
            return value
        texts = list(self._format_values(option, key, value))
        converted = texts if option.multiple else texts[0]
        try:
            option.process_value(typer.Context(command), converted)
        except typer.BadParameter as error:
            raise InputError(f"{self._path}: invalid value for `{key}`: {error.message}") from None
        return converted

    def _format_values(self, option: TyperOption, key: str, value: object) -> Iterator[str]:
        is_path = option.metavar in ("PATH", "FILE", "DIRECTORY") or option.type_descriptor.annotation is Path
        if option.multiple and isinstance(value, dict) and "=" in (option.metavar or ""):
            value = [f"{name}={text}" for name, text in value.items()]
        for entry in value if option.multiple and isinstance(value, list) else [value]:
            if type(entry) not in (str, int, float) or entry == "":
                expected = "text, or a list of texts" if option.multiple else "one text or number"
                raise InputError(f"{self._path}: `{key}` must be {expected}, not {entry!r}")
            text = str(entry)
            is_local_path = is_path and text != "-" and "://" not in text
            yield str(self._path.absolute().parent / Path(text).expanduser()) if is_local_path else text


def _get_options(command: Command) -> dict[str, TyperOption]:
    """Return the options of `command`, by long name without the dashes."""
    options = (parameter for parameter in command.params if isinstance(parameter, TyperOption))
    return {flag[2:]: option for option in options for flag in option.opts if flag.startswith("--")}
