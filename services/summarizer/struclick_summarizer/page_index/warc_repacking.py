"""Sequential reading of a WARC file whose records FastWARC cannot read by offset. Its pages are copied."""

import gzip
import io
import zlib
from collections.abc import Buffer, Callable, Iterator
from compression import zstd
from typing import IO

from fastwarc.warc import WarcRecord

from struclick_shared.pages.http_body import GZIP_MAGIC, ZSTD_MAGIC
from struclick_shared.pages.limits import MAX_PAGE_BYTES
from struclick_summarizer.page_index.capture import Capture
from struclick_summarizer.page_index.page_copies import PageCopier
from struclick_summarizer.page_index.warc_records import parse_record

ZSTD_DICTIONARY_MAGIC = b"\x5d\x2a\x4d\x18"
_MAX_LINE_BYTES = 1 << 20
# A longer block is cut to this length, which `parse_record` still reports as too large.
_MAX_BLOCK_BYTES = MAX_PAGE_BYTES + (2 << 20)


class WarcRepacker:
    """Iterates over the captures. Accepts any compression layout, LF line endings and field names in any case."""

    def __init__(self, stream: IO[bytes], copier: PageCopier) -> None:
        self._stream, self._copier = stream, copier
        self.size = stream.seek(0, io.SEEK_END)
        self.is_truncated = False
        self.damaged_bytes = 0

    def __iter__(self) -> Iterator[Capture]:
        try:
            for record in self._read_records(io.BufferedReader(_RawReader(_open_decompressor(self._stream)))):
                capture, body, content_type = parse_record(record)
                if capture:
                    yield self._copier.copy_page(capture, body, content_type) if body else capture
        except EOFError, gzip.BadGzipFile, zlib.error, zstd.ZstdError:
            self.is_truncated = True
            self.damaged_bytes += self.size - self._stream.tell()

    def _read_records(self, source: IO[bytes]) -> Iterator[WarcRecord]:
        while line := source.readline(_MAX_LINE_BYTES):
            if not line.startswith(b"WARC/"):
                self.damaged_bytes += len(line.strip())
                continue
            fields = {}
            while line := source.readline(_MAX_LINE_BYTES).strip():
                name, _, value = line.partition(b":")
                fields[name.lower()] = value.strip()
            if not (length := fields.pop(b"content-length", b"")).isdigit() or len(length) > 18:
                self.is_truncated = True
                continue
            block = source.read(min(int(length), _MAX_BLOCK_BYTES))
            remaining_bytes = int(length) - len(block)
            while remaining_bytes:
                if not (skipped := source.read(min(remaining_bytes, 1 << 20))):
                    raise EOFError
                remaining_bytes -= len(skipped)
            # FastWARC recognizes these two names only in their canonical case.
            fields |= {b"WARC-Type": fields.pop(b"warc-type", b""), b"Content-Length": b"%d" % len(block)}
            header = b"".join(b"%b: %b\r\n" % field for field in fields.items())
            yield WarcRecord.from_bytes(b"WARC/1.1\r\n%b\r\n%b\r\n\r\n" % (header, block))


class _RawReader(io.RawIOBase):
    """Adapts a `read1` method, so that all bytes before a decompression error are delivered."""

    def __init__(self, read_block: Callable[[int], bytes]) -> None:
        self._read_block = read_block

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer) -> int:
        view = memoryview(buffer)
        block = self._read_block(len(view))
        view[: len(block)] = block
        return len(block)


def _open_decompressor(stream: IO[bytes]) -> Callable[[int], bytes]:
    """Return a function that reads decompressed bytes from the start of `stream`."""
    stream.seek(0)
    header = stream.read(8)
    if header.startswith(ZSTD_DICTIONARY_MAGIC):
        dictionary = stream.read(min(int.from_bytes(header[4:], "little"), MAX_PAGE_BYTES))
        if dictionary.startswith(ZSTD_MAGIC):
            dictionary = zstd.ZstdFile(io.BytesIO(dictionary)).read(MAX_PAGE_BYTES)
        return zstd.ZstdFile(stream, zstd_dict=zstd.ZstdDict(dictionary, is_raw=True)).read1
    stream.seek(0)
    if header.startswith(ZSTD_MAGIC):
        return zstd.ZstdFile(stream).read1
    return gzip.GzipFile(fileobj=stream, mode="rb").read1 if header.startswith(GZIP_MAGIC) else stream.read
