"""The inverted index from an item's name to the answers that have it.

A posting is a 32-bit hash of the name followed by a 32-bit answer number, big-endian. Postings are sorted in segments
and stored in one blob per segment and bucket, which is much faster to write than one indexed row per item.
"""

import sqlite3
import string
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from struct import iter_unpack
from zlib import crc32

lazy import numpy as np

from struclick_shared.models.item import make_item_key

_SEGMENT_POSTING_COUNT = 2_000_000
_BUCKET_SHIFT = 20
_LOWER_CASE = bytes(range(256)).lower()
_PUNCTUATION = (string.punctuation + string.whitespace).encode()
_CREATE_TABLE = "CREATE TABLE item_index (bucket INTEGER, postings BLOB); CREATE INDEX buckets ON item_index (bucket);"


def hash_item_names(names: Sequence[str]) -> list[int]:
    """Return hashes that are equal for names with equal `make_item_key`. Other names can collide."""
    if not (text := "\0".join(names)).isascii() or ")" in text or text.count("\0") >= len(names):
        keys = [name if name.isascii() and ")" not in name else make_item_key(name) for name in names]
        text = "\0".join([key.replace("\0", "") for key in keys])
    return list(map(crc32, text.encode().translate(_LOWER_CASE, _PUNCTUATION).split(b"\0")))


def get_bucket(name_hash: int) -> int:
    return name_hash >> _BUCKET_SHIFT


def iterate_answer_numbers(postings: bytes, name_hash: int) -> Iterator[int]:
    """Yield the answer numbers that the blob `postings` has for `name_hash`."""
    offsets = range(0, len(postings), 8)
    index = bisect_left(offsets, name_hash, key=lambda offset: int.from_bytes(postings[offset : offset + 4]))
    for other_hash, number in iter_unpack(">II", postings[8 * index :]):
        if other_hash != name_hash:
            break
        yield number


class ItemIndexWriter:
    """Creates the table. Call `write_segment` after the last `add_answers`."""

    def __init__(self, database: sqlite3.Connection) -> None:
        database.executescript(_CREATE_TABLE)
        self._database = database
        self._postings: list[np.ndarray] = []
        self.item_count = self._written_count = 0

    def add_answers(self, first_number: int, item_hashes: Sequence[bytes]) -> None:
        """Add consecutively numbered answers, each with its `EncodedAnswer.item_hashes`."""
        numbers = np.arange(first_number, first_number + len(item_hashes), dtype=np.uint64)
        hashes = np.frombuffer(b"".join(item_hashes), "<u4").astype(np.uint64)
        self._postings.append(hashes << 32 | numbers.repeat([len(data) // 4 for data in item_hashes]))
        self.item_count += len(hashes)
        if self.item_count - self._written_count >= _SEGMENT_POSTING_COUNT:
            self.write_segment()

    def write_segment(self) -> None:
        if self.item_count == self._written_count:
            return
        postings = np.concatenate(self._postings)
        postings.sort()
        buckets = postings >> (32 + _BUCKET_SHIFT)
        starts = [0, *(np.flatnonzero(buckets[1:] != buckets[:-1]) + 1).tolist()]
        data = postings.astype(">u8").tobytes()
        blobs = (data[8 * start : 8 * end] for start, end in zip(starts, [*starts[1:], len(postings)], strict=True))
        rows = zip(buckets[starts].tolist(), blobs, strict=True)
        self._database.executemany("INSERT INTO item_index VALUES (?, ?)", rows)
        self._postings, self._written_count = [], self.item_count
