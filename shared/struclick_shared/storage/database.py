"""DuckDB connections, for grouping and sorting more data than fits in memory."""

import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import duckdb

type Database = duckdb.DuckDBPyConnection
_MEMORY_LIMIT = "400MB"
_idle_databases: dict[int, tuple[Database, Path]] = {}
"""By process id, so that a forked process does not use its parent's."""


@contextmanager
def open_database(*, thread_count: int, may_spill: bool = True) -> Iterator[Database]:
    """Yield an in-memory database. With `may_spill`, data beyond the memory limit goes to named temporary files."""
    with (
        tempfile.TemporaryDirectory(prefix="struclick-") if may_spill else nullcontext("") as spill_directory,
        _connect_database(thread_count, spill_directory) as database,
        _open_cursor(database) as cursor,
    ):
        yield cursor


@contextmanager
def open_session() -> Iterator[Database]:
    """Yield a single-threaded connection, in which every table and view must be TEMP.

    Starting a database costs more than a small topic's queries, so it is kept for the next session unless it spilled.
    """
    if not (entry := _idle_databases.pop(os.getpid(), None)):
        spill_directory = Path(tempfile.gettempdir(), f"struclick-{uuid.uuid4().hex}")  # DuckDB creates and removes it.
        entry = _connect_database(1, str(spill_directory)), spill_directory
    with _open_cursor(entry[0]) as cursor:
        yield cursor
    if not entry[1].exists():
        _idle_databases[os.getpid()] = entry


def _connect_database(thread_count: int, spill_directory: str) -> Database:
    config = {
        "temp_directory": spill_directory,
        "threads": thread_count,
        "preserve_insertion_order": False,
        "autoinstall_known_extensions": False,
    } | ({"memory_limit": _MEMORY_LIMIT} if spill_directory else {})
    return duckdb.connect(config=config)  # type: ignore[arg-type]


@contextmanager
def _open_cursor(database: Database) -> Iterator[Database]:
    with database.cursor() as cursor:
        try:
            yield cursor.execute("SET enable_progress_bar = false")
        except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
            raise OSError(str(error).splitlines()[0]) from error
