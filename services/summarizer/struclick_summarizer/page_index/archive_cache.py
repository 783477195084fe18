"""The cached captures of each archive file. A large file is read in byte ranges, which can run in parallel."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from struclick_shared.storage.store import Store
from struclick_shared.urls.globs import UrlGlobs
from struclick_summarizer.page_index.archive_reader import read_archive, read_archive_range
from struclick_summarizer.page_index.capture_writer import CapturedInput, CaptureWriter
from struclick_summarizer.page_index.page_copies import open_page_copier

MIN_RANGE_BYTES = 8 << 20
_MAX_RANGES_PER_FILE = 64


class ArchiveRange(NamedTuple):
    path: str
    size: int
    version: int
    directory: str
    """The file's cache in the store."""
    begin: int
    end: int

    @property
    def prefix(self) -> str:
        return f"{self.directory}/{self.begin}-{self.end}"


def list_missing_batches(store: Store, archives: Iterable[ArchiveRange]) -> Iterator[list[ArchiveRange]]:
    """Yield the uncached ranges of `archives`, in batches that are each large enough for a task."""
    batch, byte_count = [], 0
    for archive in archives:
        for part in [] if store.exists(f"{archive.prefix}.json") else _split_archive(archive):
            batch.append(part)
            if (byte_count := byte_count + part.end - part.begin) >= MIN_RANGE_BYTES:
                yield batch
                batch, byte_count = [], 0
    if batch:
        yield batch


def load_range(store: Store, part: ArchiveRange, globs: UrlGlobs) -> CapturedInput:
    """Return the captures of `part`, and read them first if they are not cached."""
    if store.exists(f"{part.prefix}.json"):
        return store.read_model(f"{part.prefix}.json", CapturedInput)
    writer = CaptureWriter(store, part.prefix, globs, part.version)
    if part.end - part.begin < part.size:
        result = read_archive_range(part.path, part.begin, part.end, writer)
    elif tables := _join_ranges(store, part, globs):
        result = CapturedInput(tables=tables)
    else:
        with open_page_copier(store, f"{part.directory}/copies.warc.gz") as copier:
            read_archive(part.path, writer, copier)
        result = writer.get_result()
    store.write_model(f"{part.prefix}.json", result)
    return result


def _split_archive(archive: ArchiveRange) -> list[ArchiveRange]:
    count = min(_MAX_RANGES_PER_FILE, archive.size // MIN_RANGE_BYTES)
    if count < 2 or archive.path.lower().endswith((".wacz", ".zst")):
        return [archive]
    offsets = (archive.size * index // count for index in range(count + 1))
    return [archive._replace(begin=begin, end=end) for begin, end in pairwise(offsets)]


def _join_ranges(store: Store, archive: ArchiveRange, globs: UrlGlobs) -> tuple[str, ...]:
    """Return the tables of all ranges of `archive`, or none unless each range starts where the previous one ended."""
    if (parts := _split_archive(archive)) == [archive]:
        return ()
    tables, offset = list[str](), 0
    for part in parts:
        result = load_range(store, part, globs)
        if result.first_offset != min(offset, part.end):
            return ()
        tables += result.tables
        offset = max(offset, result.next_offset)
    return tuple(tables)
