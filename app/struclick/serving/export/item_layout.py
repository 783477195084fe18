"""The layout `items`: one answer per line of JSON Lines, and one item per row of a table."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import BinaryIO

import msgspec

from struclick.serving.answer_json import serialize_answer
from struclick.serving.export.csv_cells import escape_cell, quote_cell
from struclick_shared.publications.correction_filter import CorrectedPublication

ANSWER_COLUMNS = ("category", "intent", "entity", "entity_id", "listed", "confidence")
LEADING_COLUMNS = (*ANSWER_COLUMNS, "rank", "name", "urls", "clicks", "sites")
"""The columns with which the table export of every version starts."""
COLUMNS = (*LEADING_COLUMNS, "entity_urls", "fields", "value")
_MAX_CACHED_SITE_LISTS = 256


class _Source(msgspec.Struct, frozen=True, gc=False):
    site: str


class _Item(msgspec.Struct, gc=False):
    """An `Item` whose `sources` are hashable."""

    name: str
    urls: list[str]
    clicks: int
    sources: tuple[int, ...]
    fields: dict[str, str] | None = None
    value: dict[str, int | float | str] | None = None


_decode_items = msgspec.json.Decoder(list[_Item]).decode
_decode_sources = msgspec.json.Decoder(tuple[_Source, ...]).decode


def write_jsonl(topics: Iterable[CorrectedPublication], file: BinaryIO) -> None:
    for topic in topics:
        for answer in topic.iter_answers():
            namesakes = topic.find_namesakes(answer.key, answer.number)
            file.write(serialize_answer(topic.publication, answer, namesakes) + b"\n")


def write_csv(topics: Iterable[CorrectedPublication], file: BinaryIO) -> None:
    """The cells that the items of an answer share are formatted once."""
    file.write(f"{','.join(COLUMNS)}\r\n".encode())
    for topic in topics:
        topic_cells = f"{quote_cell(topic.publication.category)},{quote_cell(topic.publication.intent)}"
        for answer in topic.iter_answers():
            entity_cells = f"{quote_cell(answer.entity)},{quote_cell(answer.entity_id)}"
            prefix = f"{topic_cells},{entity_cells},{bool(answer.listed)},{answer.confidence}"
            sites = _get_site_cells(_decode_sources(answer.sources))
            suffix, has_quotes = quote_cell(" ".join(answer.list_entity_urls())), '\\"' in answer.items
            rows = []
            for rank, item in enumerate(_decode_items(answer.items), 1):
                name, urls = item.name, " ".join(item.urls)
                if has_quotes or not (name[:1].isalnum() and urls[:1] in "h"):
                    name, urls = escape_cell(name), escape_cell(urls)
                details = f"{_quote_json(item.fields)},{_quote_json(item.value)}" if item.fields or item.value else ","
                rows.append(
                    f'{prefix},{rank},"{name}","{urls}",{item.clicks},{sites[item.sources]},{suffix},{details}\r\n'
                )
            file.write("".join(rows).encode())


def _quote_json(record: Mapping[str, object] | None) -> str:
    return quote_cell(msgspec.json.encode(record).decode()) if record else ""


class _SiteCells(dict[tuple[int, ...], str]):
    """Maps an item's source indexes to its `sites` cell. Few combinations occur."""

    def __init__(self, sources: tuple[_Source, ...]) -> None:
        self._sources = sources

    def __missing__(self, indexes: tuple[int, ...]) -> str:
        self[indexes] = quote_cell(" ".join(dict.fromkeys(self._sources[index].site for index in indexes)))
        return self[indexes]


_get_site_cells = lru_cache(_MAX_CACHED_SITE_LISTS)(_SiteCells)
