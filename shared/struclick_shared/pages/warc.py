"""Low-level operations on WARC files that have one gzip member for each record."""

import gzip
import zlib
from collections.abc import Mapping
from typing import IO


def pack_record(fields: Mapping[str, str], block: bytes) -> bytes:
    """Return a WARC record as one gzip member. Content-Length is added to `fields`."""
    header = "".join(f"{name}: {value}\r\n" for name, value in fields.items()).encode()
    record = b"WARC/1.1\r\n%bContent-Length: %d\r\n\r\n%b\r\n\r\n" % (header, len(block), block)
    return gzip.compress(record, compresslevel=3, mtime=0)


def find_member_end(stream: IO[bytes], start: int) -> int:
    """Return the end offset of the gzip member at `start`, or `start` if the member is truncated or damaged."""
    member = zlib.decompressobj(31)
    stream.seek(start)
    try:
        while not member.eof and (block := stream.read(4096)):
            member.decompress(block)
    except zlib.error:
        return start
    return stream.tell() - len(member.unused_data) if member.eof else start


def is_format_error(error: OSError) -> bool:
    """Return True if `error` reports invalid data (from FastWARC), and False for a disk or network failure."""
    return type(error) is OSError and not error.errno
