"""The cached tables of each input's captures."""

import zlib
from collections.abc import Iterable, Iterator
from itertools import batched

import pyarrow as pa
from msgspec.structs import astuple

from struclick_shared.models.base import Model
from struclick_shared.storage.input_files import InputFile
from struclick_shared.storage.parquet import convert_to_table, make_schema, write_tables
from struclick_shared.storage.store import Store
from struclick_shared.text.digests import compute_digest
from struclick_shared.urls.archives import make_capture_key
from struclick_shared.urls.equivalence import get_location
from struclick_shared.urls.globs import UrlGlobs
from struclick_summarizer.page_index.capture import Capture

_BATCH_ROWS = 4000
_DERIVED_COLUMNS = {
    **dict.fromkeys(["input", "key", "target_key", "canonical_key"], pa.string()),
    **dict.fromkeys(["key_hash", "location_hash"], pa.uint32()),
    "is_included": pa.bool_(),
}


class CapturedInput(Model):
    """The result of reading an input, or a byte range of one."""

    tables: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    first_offset: int = -1
    """For a byte range: where its first record starts, or -1 if the file cannot be read in ranges."""
    next_offset: int = -1
    """For a byte range: where the first record after it starts."""


def compute_version(file: InputFile) -> int:
    return int(compute_digest(ascii(file[:3])), 16)


def hash_text(text: str) -> int:
    return zlib.crc32(text.encode())


class CaptureWriter:
    """Writes tables whose names start with `prefix`. `version` applies to the captures that have none."""

    def __init__(self, store: Store, prefix: str, globs: UrlGlobs, version: int = 0) -> None:
        self.warnings: list[str] = []
        self._store, self._prefix, self._globs, self._version = store, prefix, globs, version
        self._tables: list[str] = []

    def add_input(self, name: str, captures: Iterable[Capture]) -> None:
        """Write all captures of input `name`, or none if reading them raises."""
        schema = pa.schema([*make_schema(Capture), *_DERIVED_COLUMNS.items()])
        batches = batched(self._make_rows(name, captures), _BATCH_ROWS, strict=False)
        table_name = f"{self._prefix}-{len(self._tables)}.parquet"
        write_tables(self._store, table_name, schema, (convert_to_table(batch, schema) for batch in batches))
        self._tables.append(table_name)

    def get_result(self, **offsets: int) -> CapturedInput:
        return CapturedInput(tables=tuple(self._tables), warnings=tuple(self.warnings), **offsets)

    def _make_rows(self, name: str, captures: Iterable[Capture]) -> Iterator[tuple[object, ...]]:
        for capture in captures:
            key, target_key = make_capture_key(capture.url), capture.target and make_capture_key(capture.target)
            # A redirect to https or to a trailing slash does not change the key.
            if capture.skip_reason or (key and not (capture.kind == "redirect" and target_key in ("", key))):
                capture.version = capture.version or self._version
                canonical_key = capture.canonical_url and make_capture_key(capture.canonical_url)
                keys = key, target_key, "" if canonical_key == key else canonical_key
                hashes = hash_text(key), hash_text(key and get_location(key))
                yield *astuple(capture), name, *keys, *hashes, self._globs.is_allowed(capture.url)
