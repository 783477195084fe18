"""Both layouts as Parquet. Arrow parses the stored JSON, one row group at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import BinaryIO

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json as pj
import pyarrow.parquet as pq

from struclick.serving.export import entity_layout, item_layout
from struclick.serving.export.entity_layout import EntityRow
from struclick_shared.publications.correction_filter import CorrectedPublication
from struclick_shared.publications.schema import StoredAnswer

_ROW_GROUP_JSON_BYTES = 8_000_000
_STRING, _STRINGS, _INTEGER = pa.string(), pa.list_(pa.string()), pa.int64()
_FIELDS = pa.map_(_STRING, _STRING)
_VALUE = pa.struct({"number": pa.float64(), "unit": _STRING, "date": _STRING})
_STORED_ITEM = pa.struct(
    {"name": _STRING, "urls": _STRINGS, "clicks": _INTEGER, "sources": pa.list_(_INTEGER), "value": _VALUE}
)
_ENTITY_ITEM = pa.struct({"name": _STRING, "urls": _STRINGS, "fields": _FIELDS, "value": _VALUE})
_ITEM_TYPES = (*[_STRING] * 4, pa.bool_(), pa.float64(), _INTEGER, _STRING, _STRINGS, _INTEGER, *[_STRINGS] * 2)
_ITEM_SCHEMA = pa.schema(zip(item_layout.COLUMNS, (*_ITEM_TYPES, _FIELDS, _VALUE), strict=True))


class _ItemFields(msgspec.Struct, gc=False):
    fields: dict[str, str] | None = None


_decode_fields = msgspec.json.Decoder(list[_ItemFields]).decode


def write_items(topics: Iterable[CorrectedPublication], file: BinaryIO) -> None:
    with _open_writer(file, _ITEM_SCHEMA) as writer, ThreadPoolExecutor(1) as executor:
        for topic in topics:
            groups = _split_row_groups(topic.iter_answers(), lambda answer: len(answer.items))
            # Parsing releases the GIL, so it overlaps with reading and compression.
            for table in executor.map(partial(_build_item_table, topic), groups, buffersize=2):
                writer.write_table(table)


def write_entities(topics: Sequence[CorrectedPublication], file: BinaryIO) -> None:
    columns = list(dict.fromkeys(map(entity_layout.get_intent_column, topics)))
    types = [_STRING, _STRING, _STRING, _STRINGS, *[pa.list_(_ENTITY_ITEM)] * len(columns)]
    schema = pa.schema(zip([*entity_layout.COLUMNS, *columns], types, strict=True))
    all_rows = entity_layout.iter_entity_rows(topics)
    with _open_writer(file, schema) as writer:
        # An empty cell takes memory too.
        for rows in _split_row_groups(all_rows, lambda row: sum(map(len, row.items_by_column.values())) + len(types)):
            arrays = [[getattr(row, name) for row in rows] for name in entity_layout.COLUMNS]
            writer.write_table(pa.table(arrays + [_build_item_lists(rows, name) for name in columns], schema=schema))


def _open_writer(file: BinaryIO, schema: pa.Schema) -> pq.ParquetWriter:
    # Dictionaries and statistics for the other columns would double the time, and the file would be no smaller.
    keys = ["category", "intent"]
    return pq.ParquetWriter(file, schema, compression="zstd", use_dictionary=keys, write_statistics=keys)


def _split_row_groups[T](rows: Iterable[T], get_size: Callable[[T], int]) -> Iterator[list[T]]:
    group, size = [], 0
    for row in rows:
        group.append(row)
        if (size := size + get_size(row)) >= _ROW_GROUP_JSON_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group


def _parse_lists(json_lists: Sequence[str], element_type: pa.DataType) -> pa.ListArray:
    data = f'{{"list":{'}\n{"list":'.join(json_lists)}}}'.encode()
    options = pj.ParseOptions(pa.schema({"list": pa.list_(element_type)}), unexpected_field_behavior="ignore")
    read_options = pj.ReadOptions(use_threads=False, block_size=len(data) + 1)
    return pj.read_json(pa.BufferReader(data), read_options, options)["list"].chunk(0)


def _parse_items(json_lists: Sequence[str]) -> tuple[pa.ListArray, dict[str, pa.Array]]:
    """Return the lists, and one column for each attribute of all their items."""
    lists = _parse_lists(json_lists, _STORED_ITEM)
    columns = dict(zip(_STORED_ITEM.names, lists.values.flatten(), strict=True))
    if any('"fields":' in text for text in json_lists):  # Arrow does not parse an object as a map.
        columns["fields"] = pa.array([item.fields for text in json_lists for item in _decode_fields(text)], _FIELDS)
    else:
        columns["fields"] = pa.nulls(len(lists.values), _FIELDS)
    return lists, columns


def _build_item_table(topic: CorrectedPublication, answers: list[StoredAnswer]) -> pa.Table:
    lists, columns = _parse_items([answer.items for answer in answers])
    answer_indexes = pc.list_parent_indices(lists).to_numpy()
    answer_columns = {
        "category": [topic.publication.category] * len(answers),
        "intent": [topic.publication.intent] * len(answers),
        "entity": [answer.entity for answer in answers],
        "entity_id": [answer.entity_id for answer in answers],
        "listed": [bool(answer.listed) for answer in answers],
        "confidence": [answer.confidence for answer in answers],
        "entity_urls": [answer.list_entity_urls() for answer in answers],
    }
    for name, cells in answer_columns.items():
        columns[name] = pa.array(cells, _ITEM_SCHEMA.field(name).type).take(answer_indexes)
    columns["rank"] = np.arange(1, len(answer_indexes) + 1) - lists.offsets.to_numpy()[answer_indexes]
    columns["sites"] = _build_site_lists(answers, answer_indexes, columns.pop("sources"))
    return pa.table(columns, schema=_ITEM_SCHEMA)


def _build_site_lists(answers: list[StoredAnswer], answer_indexes: np.ndarray, sources: pa.ListArray) -> pa.ListArray:
    """Return the distinct sites of each item, in the order of its `sources`, which index those of its answer."""
    answer_sources = _parse_lists([answer.sources for answer in answers], pa.struct({"site": _STRING}))
    sites = answer_sources.values.field("site").dictionary_encode()
    item_indexes = pc.list_parent_indices(sources).to_numpy()
    positions = answer_sources.offsets.to_numpy()[answer_indexes[item_indexes]] + sources.values.to_numpy()
    site_codes = sites.indices.to_numpy()[positions]
    distinct = np.sort(np.unique(item_indexes * len(sites.dictionary) + site_codes, return_index=True)[1])
    offsets = np.searchsorted(item_indexes[distinct], np.arange(len(sources) + 1))
    return pa.ListArray.from_arrays(offsets, sites.dictionary.take(site_codes[distinct]))


def _build_item_lists(rows: list[EntityRow], column: str) -> pa.ListArray:
    lists, columns = _parse_items([row.items_by_column.get(column, "[]") for row in rows])
    items = pa.StructArray.from_arrays([columns[name] for name in _ENTITY_ITEM.names], fields=list(_ENTITY_ITEM))
    return pa.ListArray.from_arrays(lists.offsets, items, mask=pc.equal(lists.value_lengths(), 0))
