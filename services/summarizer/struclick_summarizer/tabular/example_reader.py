"""Examples files: one row for each entity, and one column for each intent. A file's name is its category."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from struclick_shared.errors import InputError
from struclick_shared.models.item import Item
from struclick_shared.models.topic import make_topic_key
from struclick_shared.storage.input_files import find_input_files
from struclick_summarizer.tabular.csv_reader import NumberedRow
from struclick_summarizer.tabular.entity_reader import normalize_cell, split_file_name
from struclick_summarizer.tabular.tables import read_small_table

_LIST_SEPARATOR = "|"


class ExampleRow(NamedTuple):
    path: str
    row_number: int
    category: str
    name: str
    url: str
    """The entity's page. Empty if it is not given."""
    items_by_intent: dict[str, list[Item]]
    """An intent whose cell is empty is unknown, and is omitted. An item has only a name and fields."""
    intents: tuple[str, ...]
    """Of all columns of the file."""


def read_examples(paths: Sequence[str]) -> list[ExampleRow]:
    """Return the rows of the examples files at or below `paths`. Raise InputError for the first invalid row."""
    file_paths, _ = find_input_files(paths, skip_numbered_copies=True)
    return [row for path in file_paths for row in _read_file(path)]


def _read_file(path: str) -> Iterator[ExampleRow]:
    category, _ = split_file_name(path)
    table = read_small_table(
        path, lambda names: len(names) > 1 and "name" in [_normalize_column(name) for name in names]
    )
    if not table:
        raise InputError(f"{path}: no header has the column `name` and one column for each intent, as in `name,price`")
    header, rows = [normalize_cell(name) for name in table[0]], list(_filter_fenced_rows(table[1]))
    fields_by_intent = _parse_header(path, header)
    if not rows:
        raise InputError(f"{path}: the file has a header and no rows; add a row for each example")
    for row_number, row in rows:
        location = f"{path}, row {row_number}"
        cells = {_normalize_column(column): normalize_cell(cell) for column, cell in zip(header, row, strict=True)}
        if unnamed := [cell for column, cell in zip(header, row, strict=True) if cell and not column]:
            raise InputError(f"{location}: the column of {unnamed[0]!r} has no header; name its intent")
        if not cells["name"]:
            raise InputError(f"{location}: the `name` cell is empty; enter the entity's name")
        items = {intent: _parse_items(location, intent, fields, cells) for intent, fields in fields_by_intent.items()}
        known_items = {intent: entries for intent, entries in items.items() if entries}
        url = cells.get("url", "")
        url = f"https://{url}" if url and "://" not in url else url
        yield ExampleRow(path, row_number, category, cells["name"], url, known_items, tuple(items))


def _filter_fenced_rows(rows: Sequence[NumberedRow]) -> Iterator[NumberedRow]:
    """Omit the Markdown code fences of a pasted table, and the text after a closing one."""
    is_in_table = True
    for row_number, cells in rows:
        if cells[0].startswith("```"):
            is_in_table = not is_in_table
        elif is_in_table:
            yield row_number, cells


def _normalize_column(column: str) -> str:
    return normalize_cell(column).casefold()


def _parse_header(path: str, header: Sequence[str]) -> dict[str, list[str]]:
    """Map each intent to its fields. A column with a dot is a field if the part before the dot is a column too."""
    columns, keys = [_normalize_column(column) for column in header if column], dict[str, str]()
    fields_by_intent: dict[str, list[str]] = {}
    for column in columns:
        intent, _, field = column.partition(".")
        is_field = bool(field) and intent in columns and intent not in ("name", "url")
        key = column if is_field or column in ("name", "url") else make_topic_key(f":{column}")
        if key in keys:
            raise InputError(f"{path}: the columns `{keys[key]}` and `{column}` have the same meaning; rename one")
        keys[key] = column
        if is_field:
            fields_by_intent.setdefault(intent, []).append(field)
        elif ":" in column:
            raise InputError(f"{path}: the column `{column}` names an intent, which must not contain a colon")
        elif column not in ("name", "url"):
            fields_by_intent.setdefault(column, [])
    if not fields_by_intent:
        raise InputError(f"{path}: the header has no column for an intent; add one, as in `name,url,price`")
    return fields_by_intent


def _parse_items(location: str, intent: str, fields: Sequence[str], cells: dict[str, str]) -> list[Item]:
    """The values of a field's cell correspond by position to those of the intent's cell."""
    items = [Item(name.strip(), [], 0, []) for name in cells[intent].split(_LIST_SEPARATOR)]
    for field in fields:
        if cell := cells[f"{intent}.{field}"]:
            texts = [text.strip() for text in cell.split(_LIST_SEPARATOR)]
            if len(texts) != len(items):
                raise InputError(
                    f"{location}: `{intent}` has {len(items)} values and `{intent}.{field}` has {len(texts)}; "
                    f"give one for each item, and leave an unknown one empty, as in `a{_LIST_SEPARATOR * 2}c`"
                )
            for item, text in zip(items, texts, strict=True):
                item.fields.update({field: text} if text else {})
    return [item for item in items if item.name]
