"""Parquet files in the store, as Arrow tables or as rows of a `NamedTuple` type."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import cache
from itertools import batched
from typing import Any, get_type_hints

lazy import pyarrow as pa
lazy import pyarrow.compute as pc
lazy from pyarrow.parquet import ParquetFile, ParquetWriter

from struclick_shared.storage.store import Store

type Row = tuple[Any, ...]
_WRITE_BATCH_ROWS = 4000
_READ_BATCH_ROWS = 10_000
_get_column_types = cache(get_type_hints)


def make_schema(row_type: type) -> pa.Schema:
    """Return the Arrow schema for `row_type`. Enums are stored as strings."""
    strings = pa.list_(pa.string())
    arrow_types = {int: pa.int64(), float: pa.float64(), bool: pa.bool_(), list[str]: strings, tuple[str, ...]: strings}
    return pa.schema([(name, arrow_types.get(hint, pa.string())) for name, hint in _get_column_types(row_type).items()])


def write_tables(store: Store, name: str, schema: pa.Schema, tables: Iterable[pa.Table]) -> None:
    """Write each of `tables` as one row group."""
    with store.write_atomically(name) as path, ParquetWriter(path, schema, use_dictionary=False) as writer:
        for table in tables:
            writer.write_table(table, row_group_size=max(1, len(table)))


def write_rows[R: Row](store: Store, name: str, row_type: type[R], rows: Iterable[R]) -> None:
    schema, batches = make_schema(row_type), batched(rows, _WRITE_BATCH_ROWS, strict=False)
    write_tables(store, name, schema, (convert_to_table(batch, schema) for batch in batches))


def convert_to_table(rows: Iterable[Row], schema: pa.Schema) -> pa.Table:
    return pa.table(list(zip(*rows, strict=True)), schema=schema)


def convert_to_rows[R: Row](row_type: type[R], table: pa.Table | pa.RecordBatch) -> list[R]:
    columns = []
    for name, hint in _get_column_types(row_type).items():
        values = table.column(name).to_pylist()
        columns.append(map(hint, values) if isinstance(hint, type) and issubclass(hint, StrEnum) else values)
    return list(map(row_type, *columns, strict=True))


def read_rows[R: Row](store: Store, name: str, row_type: type[R], **allowed_values: Iterable[str]) -> Iterator[R]:
    """Yield the rows in which each column named in `allowed_values` has one of those values."""
    filters = {column: pa.array(values, pa.string()) for column, values in allowed_values.items()}
    with ParquetFile(store.get_local_path(name)) as file:
        for batch in file.iter_batches(_READ_BATCH_ROWS, use_threads=False):
            for column, values in filters.items():
                batch = batch.filter(pc.is_in(batch[column], values))
            yield from convert_to_rows(row_type, batch)


def read_table(store: Store, name: str, columns: list[str] | None = None) -> pa.Table:
    with ParquetFile(store.get_local_path(name)) as file:
        return file.read(columns, use_threads=False)


def read_row_groups(store: Store, name: str, group_indexes: Iterable[int]) -> pa.Table:
    with ParquetFile(store.get_local_path(name)) as file:
        return file.read_row_groups(list(group_indexes), use_threads=False)
