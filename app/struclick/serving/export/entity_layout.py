"""The layout `entities`: one row or document for each entity, with one column for each intent."""

import hashlib
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import groupby
from typing import Any, BinaryIO, NamedTuple

import msgspec
from msgspec.json import encode

from struclick.serving.export.csv_cells import quote_cell
from struclick_shared.models.item import decode_items, encode_items
from struclick_shared.publications.correction_filter import CorrectedPublication

COLUMNS = ("category", "entity", "entity_id", "entity_urls")
_MAX_DOCUMENT_ID_BYTES = 512
_LIST_SEPARATOR = "|"
_MAX_MEAN_VALUES = 1.1


class _EntityItem(msgspec.Struct, omit_defaults=True, gc=False):
    """An `Item` without its evidence."""

    name: str
    urls: list[str]
    fields: dict[str, str] = {}
    value: dict[str, int | float | str] | None = None


_decode_items = msgspec.json.Decoder(list[_EntityItem]).decode


class EntityRow(NamedTuple):
    category: str
    entity: str
    entity_id: str
    entity_urls: list[str]
    items_by_column: dict[str, str]
    """The stored JSON of each answer's items."""

    def encode_json(self) -> bytes:
        items = {column: _decode_items(text) for column, text in self.items_by_column.items()}
        return encode(dict(zip(COLUMNS, self, strict=False)) | items)


def get_intent_column(topic: CorrectedPublication) -> str:
    intent = topic.publication.intent
    return f"intent_{intent}" if intent in COLUMNS else intent


def iter_entity_rows(topics: Sequence[CorrectedPublication]) -> Iterator[EntityRow]:
    """Yield the entities by category and id. The topics are joined in a temporary file, so memory is bounded."""
    columns = list(map(get_intent_column, topics))
    is_single_valued = list(map(_has_single_values, topics))
    answers = (
        (
            topic.publication.category,
            answer.entity_id,
            answer.entity,
            index,
            encode(answer.list_entity_urls()),
            _select_first_value(answer.items) if is_single_valued[index] else answer.items,
        )
        for index, topic in enumerate(topics)
        for answer in topic.iter_answers()
    )
    try:
        with closing(sqlite3.connect("")) as database:
            database.execute("CREATE TABLE answers (category, entity_id, entity, topic, urls, items)")
            database.executemany("INSERT INTO answers VALUES (?, ?, ?, ?, ?, ?)", answers)
            database.execute("CREATE INDEX answers_by_entity ON answers (category, entity_id)")
            records = database.execute("SELECT * FROM answers ORDER BY category, entity_id, rowid")
            for _, group in groupby(records, key=lambda record: record[:2]):
                yield _join_answers(list(group), columns)
    except sqlite3.OperationalError as error:
        raise OSError(f"cannot write a temporary file: {error}; free some space, or set TMPDIR") from error


def _has_single_values(topic: CorrectedPublication) -> bool:
    """Return True if each wrapper reads text, and gives about one item for each entity."""
    reports = topic.publication.report.used_wrappers
    return bool(reports) and all(
        report.wrapper.kind == "text" and report.decision.item_count <= _MAX_MEAN_VALUES * report.decision.entity_count
        for report in reports
    )


def _select_first_value(items_json: str) -> str:
    """Omit the values that only other pages than the first item's state. An item that a user added stays."""
    first, *others = decode_items(items_json)
    retained = [item for item in others if not item.sources or not set(item.sources).isdisjoint(first.sources)]
    return items_json if len(retained) == len(others) else encode_items([first, *retained])


def _join_answers(records: list[Any], columns: list[str]) -> EntityRow:
    category, entity_id, entity, *_ = records[0]
    urls: list[str] = []
    items_by_column: dict[str, str] = {}
    for *_, topic_index, answer_urls, items in records:
        urls += msgspec.json.decode(answer_urls)
        earlier_items = items_by_column.get(column := columns[topic_index])
        items_by_column[column] = f"{earlier_items[:-1]},{items[1:]}" if earlier_items else items
    return EntityRow(category, entity, entity_id, list(dict.fromkeys(urls)), items_by_column)


def write_jsonl(topics: Sequence[CorrectedPublication], file: BinaryIO) -> None:
    for row in iter_entity_rows(topics):
        file.write(row.encode_json() + b"\n")


def write_bulk(topics: Sequence[CorrectedPublication], file: BinaryIO, index: str | None) -> None:
    target = {"_index": index} if index else {}
    for row in iter_entity_rows(topics):
        file.write(b"%s\n%s\n" % (encode({"index": {**target, "_id": _make_document_id(row)}}), row.encode_json()))


def _make_document_id(row: EntityRow) -> str:
    """An entity's id is unique only in its category, whose name has no colon."""
    text = f"{row.category}:{row.entity_id}"
    return text if len(text.encode()) <= _MAX_DOCUMENT_ID_BYTES else hashlib.sha256(text.encode()).hexdigest()


def write_csv(topics: Sequence[CorrectedPublication], file: BinaryIO) -> None:
    """Write the names and each field of an intent's items as lists, as in an examples file."""
    fields_by_column = _find_fields(topics)
    header = [
        name for column, fields in fields_by_column.items() for name in (column, *(f"{column}.{f}" for f in fields))
    ]
    file.write(f"{','.join([*COLUMNS, *map(quote_cell, header)])}\r\n".encode())
    for row in iter_entity_rows(topics):
        cells = [row.category, row.entity, row.entity_id, " ".join(row.entity_urls)]
        for column, fields in fields_by_column.items():
            items = _decode_items(text) if (text := row.items_by_column.get(column)) else []
            cells.append(_LIST_SEPARATOR.join([item.name for item in items]))
            for field in fields:
                texts = [item.fields.get(field, "") for item in items]
                cells.append(_LIST_SEPARATOR.join(texts) if any(texts) else "")
        file.write(f"{','.join(map(quote_cell, cells))}\r\n".encode())


def _find_fields(topics: Sequence[CorrectedPublication]) -> dict[str, list[str]]:
    """Return the sorted field names of each intent column."""
    fields: dict[str, set[str]] = {get_intent_column(topic): set() for topic in topics}
    for topic in topics:
        for answer in topic.iter_answers():
            if '"fields":' in answer.items:
                fields[get_intent_column(topic)].update(*(item.fields for item in _decode_items(answer.items)))
    return {column: sorted(names) for column, names in fields.items()}
