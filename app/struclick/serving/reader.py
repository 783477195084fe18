"""The Python API for queries."""

import logging
import os
import threading
import time
from functools import lru_cache
from pathlib import Path

from struclick.serving.miss_diagnosis import NoAnswer, diagnose_miss
from struclick.serving.query_resolver import ResolvedAnswer, resolve_query, sanitize_query
from struclick.serving.snapshot import StoreLike, StoreSnapshot, open_store
from struclick.serving.suggestions import complete_query
from struclick_shared.errors import StruclickError
from struclick_shared.models.answer import Answer, Suggestion
from struclick_shared.storage.change_marker import CHANGE_MARKER, get_marker_version
from struclick_shared.storage.store import Store


class Reader:
    """An open store that picks up new publications and corrections. It is thread-safe.

    A change is visible immediately in a directory, and within `max_age` seconds in a bucket.
    """

    def __init__(self, store: StoreLike = None, *, max_age: float = 2.0) -> None:
        self.store = open_store(store)
        self.reload_error = ""
        """The error of the last reload, if it failed. The previous snapshot is served until a reload succeeds."""
        self._max_age = max_age
        self._marker_path = None if "://" in self.store.location else self.store.get_local_path(CHANGE_MARKER)
        self._lock = threading.Lock()
        self._marker_version = self._read_marker_version()
        self._snapshot = StoreSnapshot.load(self.store)
        self._reload_time = time.monotonic()

    def ask(self, query: str, *, entity_id: str = "", exact: bool = False) -> Answer:
        """Return the answer to `query`, or raise `NoAnswer`.

        `entity_id` selects one of several namesakes. `exact` turns off the correction of the query.
        """
        return self.find_answer(query, entity_id, exact=exact).parse_answer()

    def complete(self, prefix: str, *, limit: int = 8) -> list[Suggestion]:
        """Return up to `limit` queries that start with `prefix` and have an answer, the most popular first."""
        return complete_query(self.get_snapshot(), sanitize_query(prefix), limit)

    def find_answer(self, query: str, entity_id: str = "", *, exact: bool = False) -> ResolvedAnswer:
        """Return the answer to `query` in its stored form, or raise `NoAnswer`."""
        snapshot, query, entity_id = self.get_snapshot(), sanitize_query(query), entity_id and sanitize_query(entity_id)
        if resolved := resolve_query(snapshot, query, entity_id, exact=exact):
            return resolved
        raise NoAnswer(diagnose_miss(snapshot, query, entity_id))

    def get_snapshot(self) -> StoreSnapshot:
        """Return the current snapshot, after a reload if the store has changed or `max_age` has passed."""
        if self._read_marker_version() != self._marker_version or time.monotonic() - self._reload_time > self._max_age:
            self.reload_snapshot()
        return self._snapshot

    def reload_snapshot(self) -> None:
        with self._lock:
            marker_version = self._read_marker_version()
            try:
                self._snapshot = StoreSnapshot.load(self.store, self._snapshot)
                self.reload_error = ""
            except (StruclickError, OSError) as error:
                if str(error) != self.reload_error:
                    logging.getLogger("struclick").warning("Cannot reload; serving the previous answers: %s", error)
                self.reload_error = str(error)
            self._marker_version, self._reload_time = marker_version, time.monotonic()

    def _read_marker_version(self) -> tuple[int, int] | None:
        return get_marker_version(self._marker_path) if self._marker_path else None


def ask(query: str, *, entity_id: str = "", exact: bool = False, store: StoreLike = None) -> Answer:
    """Return the answer to a query such as "Tom Hanks movies", or raise `NoAnswer` with the reason."""
    location = store.location if isinstance(store, Store) else os.fspath(store or os.environ.get("STRUCLICK_STORE", ""))
    reader = _get_cached_reader(location, Path.cwd(), os.getpid())
    reader.get_snapshot().require_runs()
    return reader.ask(query, entity_id=entity_id, exact=exact)


@lru_cache(maxsize=8)
def _get_cached_reader(location: str, _working_directory: Path, _process_id: int) -> Reader:
    return Reader(location)
