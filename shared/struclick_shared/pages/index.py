"""The index of pages: the file and offset of each page's current capture."""

from bisect import bisect_right
from functools import cached_property, lru_cache
from typing import NamedTuple

lazy import pyarrow as pa
lazy from pyarrow.parquet import read_metadata

from struclick_shared.models.base import Model
from struclick_shared.models.report import SkippedInput
from struclick_shared.storage.parquet import convert_to_rows, read_row_groups, read_table
from struclick_shared.storage.store import Store

STORE_PREFIX = "store:"
"""Prefix of the `file` of a page that was copied into the store."""
WHOLE_FILE_OFFSET = -1
"""The `offset` of a mirror page. Its `file` is percent-encoded, because file names need not be UTF-8."""
_MAX_CACHED_ROW_GROUPS = 32


class PageRef(NamedTuple):
    key: str
    url: str
    file: str
    offset: int
    size: int
    """Bytes, after decompression."""
    renames: str = ""
    """For a mirror page: the path in the store of the table for `Html.renames`."""
    record_size: int = 0
    """Bytes in the file up to the next WARC record, or 0 if unknown."""
    frame_index: str = ""
    """If the page is read together with its frames: the directory of the index that has them."""


class PageIndex(Model):
    directory: str
    """Path in the store, named by a digest of the inputs."""
    input_directories: tuple[str, ...] = ()
    """The caches of the single inputs, which are retained as long as this index is."""
    pages: int
    skipped: tuple[SkippedInput, ...] = ()
    warnings: tuple[str, ...] = ()

    def read_pages(self, store: Store) -> pa.Table:
        """Return a row for each page, sorted by key. Its first columns are those of `PageRef`."""
        return read_table(store, f"{self.directory}/pages.parquet")

    def read_redirects(self, store: Store) -> dict[str, str]:
        """Return the final target's key by the key of each redirecting URL and each unsaved canonical URL."""
        return read_mapping(store, f"{self.directory}/redirects.parquet")


class PageFinder:
    """Looks up single pages in the index in `directory`, and reads only the row groups that it needs."""

    def __init__(self, store: Store, directory: str) -> None:
        self._store, self._name = store, f"{directory}/pages.parquet"
        self._read_group = lru_cache(_MAX_CACHED_ROW_GROUPS)(self._read_uncached_group)

    def find_page(self, key: str) -> PageRef | None:
        keys, table = self._read_group(max(0, bisect_right(self._first_keys, key) - 1))
        row = bisect_right(keys, key) - 1
        return convert_to_rows(PageRef, table.slice(row, 1))[0] if keys[row] == key else None

    @cached_property
    def _first_keys(self) -> list[str]:
        metadata = read_metadata(self._store.get_local_path(self._name))
        return [metadata.row_group(index).column(0).statistics.min for index in range(metadata.num_row_groups)]

    def _read_uncached_group(self, group_index: int) -> tuple[list[str], pa.Table]:
        table = read_row_groups(self._store, self._name, [group_index])
        return table["key"].to_pylist(), table


def read_mapping(store: Store, name: str) -> dict[str, str]:
    keys, values = read_table(store, name).columns
    return dict(zip(keys.to_pylist(), values.to_pylist(), strict=True))
