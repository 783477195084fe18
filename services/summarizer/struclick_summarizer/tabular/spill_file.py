"""Temporary storage for tables that hold personal data."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from typing import Self

import pyarrow as pa

MAX_MEMORY_BYTES = 16 << 20


class SpillFile:
    """Arrow tables in numbered partitions, in a file that has no name, so that a killed process leaves nothing behind.

    DuckDB's spill files have names. Query text therefore goes here and not into a DuckDB table.
    """

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(MAX_MEMORY_BYTES)  # noqa: SIM115
        self._extents: dict[int, list[tuple[int, int]]] = defaultdict(list)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def append_table(self, table: pa.Table, partition: int | None = None) -> None:
        """Append `table` to `partition`, or by default to a new one."""
        offset = self._file.seek(0, 2)
        with pa.ipc.new_stream(self._file, table.schema) as writer:
            writer.write_table(table)
        size = self._file.tell() - offset
        self._extents[len(self._extents) if partition is None else partition].append((offset, size))

    def __iter__(self) -> Iterator[pa.Table]:
        """Yield each partition as one table, in order."""
        for _, extents in sorted(self._extents.items()):
            yield pa.concat_tables(self._read_table(*extent) for extent in extents)

    def _read_table(self, offset: int, size: int) -> pa.Table:
        self._file.seek(offset)
        return pa.ipc.open_stream(self._file.read(size)).read_all()
