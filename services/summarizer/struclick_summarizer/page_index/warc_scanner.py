"""Scanning of a WARC file whose records can be read by offset, with recovery after damaged bytes."""

import io
from collections.abc import Iterator
from typing import IO

from fastwarc.warc import ArchiveIterator, WarcHeader, WarcRecord, WarcRecordType

from struclick_shared.pages.http_body import GZIP_MAGIC
from struclick_shared.pages.warc import find_member_end, is_format_error
from struclick_summarizer.page_index.capture import Capture
from struclick_summarizer.page_index.warc_records import parse_record

_BLOCK_BYTES = 1 << 16


class RepackRequiredError(Exception):
    """FastWARC cannot read the file's records by offset. Use `WarcRepacker`."""


class WarcScanner:
    """Iterates over the captures of a plain or record-gzipped WARC that starts at offset `start` of `file`."""

    def __init__(self, stream: IO[bytes], file: str, start: int) -> None:
        self._stream, self._file, self._start = stream, file, start
        self.size = stream.seek(0, io.SEEK_END)
        self.is_truncated = False
        self.damaged_bytes = 0
        self.first_offset, self.next_offset = 0, self.size
        self._end_offset = self.size
        self._is_gzipped = self._read_bytes(0, 3) == GZIP_MAGIC
        self._last_offset = -1
        self._last_id: str | None = None
        self._last_length = 0
        # A gzip checksum can fail as late as when the next record is read, so each capture is pending until then.
        self._pending: Capture | None = None

    def limit_range(self, begin: int, end: int) -> None:
        """Scan only the records that start from `begin` to before `end`, and set `first_offset` and `next_offset`.

        A body can contain what appears to be a record, so the caller must verify that adjacent ranges agree.
        """
        self._end_offset, offset = end, begin
        while (offset := self._find_magic(offset, end)) < end and not self._read_record_id(offset):
            offset += 1
        self.first_offset, self.next_offset = offset, self.size if offset < end else end

    def __iter__(self) -> Iterator[Capture]:
        offset = self.first_offset
        while offset < self._end_offset:
            try:
                yield from self._scan_records(offset)
            except OSError as error:
                if not is_format_error(error):
                    raise
                offset = self._skip_damage(offset)
            else:
                if self.next_offset < self.size:
                    break
                # FastWARC raises nothing if the file ends within a record's first bytes.
                if self._is_gzipped:
                    self.is_truncated |= self._find_last_record_end() < self.size
                else:
                    self.is_truncated |= not self._read_bytes(self.size - 1).isspace()
                break
        self._verify_last_offset()
        if self._pending:
            yield self._pending

    def _scan_records(self, offset: int) -> Iterator[Capture]:
        for index, record in enumerate(self._open_iterator(offset)):
            if capture := self._pending:
                self._pending = None
                capture.record_size = max(0, record.stream_pos - self._last_offset) * self._is_gzipped
                yield capture
            if record.stream_pos <= self._last_offset or _has_misread_fields(record):
                raise RepackRequiredError
            if self._end_offset <= record.stream_pos and self._end_offset < self.size:
                self.next_offset, record_id = record.stream_pos, str(record.record_id)
                if self._read_record_id(self.next_offset) != record_id:
                    raise RepackRequiredError
                return
            self._last_offset, self._last_id = record.stream_pos, record.record_id
            self._last_length = record.content_length
            if index == 1:
                self._verify_last_offset()
            capture = parse_record(record, self._file, self._start + self._last_offset).capture
            record.consume()
            if record.reader.tell() >= record.content_length and WarcHeader.CONTENT_LENGTH in record.headers:
                self._pending = capture
            else:
                self.is_truncated = True

    def _open_iterator(self, offset: int) -> ArchiveIterator:
        self._stream.seek(offset)
        return ArchiveIterator(self._stream, parse_http=False)

    def _read_bytes(self, offset: int, size: int = _BLOCK_BYTES) -> bytes:
        self._stream.seek(offset)
        return self._stream.read(size)

    def _verify_last_offset(self) -> None:
        """Raise `RepackRequiredError` if the last record starts no gzip member, as in a single-stream file."""
        if not self._is_gzipped or self._last_offset < 0:
            return
        position, offset = self._stream.tell(), self._last_offset
        if self._read_bytes(offset, 3) != GZIP_MAGIC or self._read_record_id(offset) != str(self._last_id):
            raise RepackRequiredError
        self._stream.seek(position)

    def _read_record_id(self, offset: int) -> str:
        """Return "" if no record starts at `offset`, and "None" if the record has no id."""
        try:
            return str(next(self._open_iterator(offset)).record_id)
        except OSError, StopIteration:
            return ""

    def _find_magic(self, offset: int, end: int) -> int:
        """Return the first offset from `offset` at which a record can start, or `end` if none is before it."""
        magic = GZIP_MAGIC if self._is_gzipped else b"WARC/1."
        while offset < end and len(block := self._read_bytes(offset)) >= len(magic):
            if magic in block:
                return min(end, offset + block.index(magic))
            offset += len(block) - len(magic) + 1
        return end

    def _skip_damage(self, offset: int) -> int:
        """Return the next offset at which a record can start, and count the bytes before it as damaged."""
        self._verify_last_offset()
        if (end := self._find_last_record_end()) == self._last_offset:
            self._pending = None
        start = max(offset, end)
        offset = self._find_magic(start + 1, self.size)
        if offset == self.size and not self._is_gzipped and offset - start < _BLOCK_BYTES:
            self.is_truncated = True
        else:
            self.damaged_bytes += offset - start
        return offset

    def _find_last_record_end(self) -> int:
        """Return the last record's end (a lower bound if plain), or its start if its gzip member is damaged."""
        if self._last_offset < 0 or not self._is_gzipped:
            return max(self._last_offset, 0) + self._last_length
        return find_member_end(self._stream, self._last_offset)


def _has_misread_fields(record: WarcRecord) -> bool:
    """Return True if FastWARC missed WARC-Type or Content-Length because the name is not in canonical case."""
    if record.content_length and record.record_type != WarcRecordType.unknown:
        return False
    names = record.headers.keys()
    return any(name in record.headers and name not in names for name in ("WARC-Type", "Content-Length"))
