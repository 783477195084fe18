"""DuckDB queries on a stream of Arrow tables."""

from collections.abc import Iterable, Iterator

import pyarrow as pa

from struclick_shared.storage.database import Database

_STREAM_BATCH_ROW_COUNT = 1 << 16


def query_stream(database: Database, sql: str, schema: pa.Schema, tables: Iterable[pa.Table]) -> pa.Table:
    """Return the result of `sql`, which reads `schema`'s columns of `tables` once, as `stream`; None for DDL."""
    errors = []

    def generate_batches() -> Iterator[pa.RecordBatch]:
        try:
            for table in tables:
                yield from table.select(schema.names).cast(schema).to_batches(_STREAM_BATCH_ROW_COUNT)
        except Exception as error:  # DuckDB would replace the exception with its text.
            errors.append(error)

    database.register("stream", pa.RecordBatchReader.from_batches(schema, generate_batches()))
    relation = database.sql(sql)
    result = None if relation is None else relation.to_arrow_table()
    if errors:
        raise errors[0]
    return result
