"""Reading of WARC and WACZ files: in place if they allow random access, and otherwise by copying their pages."""

import io
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, cast

from struclick_shared.errors import InputError
from struclick_shared.pages.http_body import ZSTD_MAGIC
from struclick_shared.storage.input_files import open_input
from struclick_summarizer.page_index.capture_writer import CapturedInput, CaptureWriter
from struclick_summarizer.page_index.page_copies import PageCopier
from struclick_summarizer.page_index.warc_repacking import ZSTD_DICTIONARY_MAGIC, WarcRepacker
from struclick_summarizer.page_index.warc_scanner import RepackRequiredError, WarcScanner

ARCHIVE_SUFFIX = re.compile(r"\.(?:warc(?:\.(?:gz|zst))?(?:\.open)?|wacz)$", re.IGNORECASE)
_WARC_HEADER = re.compile(rb"WARC/\S+\r\n")
_ZIP_MAGIC = b"PK\x03\x04"

type _WarcStream = tuple[str, IO[bytes], int | None]
"""A WARC's name, its bytes, and its offset in the input file (None inside a compressed ZIP member)."""


def validate_archive(path: str) -> None:
    with open_input(path, 1 << 16) as file:
        prefix = _read_prefix(file)
    if prefix and not prefix.startswith((b"WARC/", _ZIP_MAGIC, ZSTD_MAGIC, ZSTD_DICTIONARY_MAGIC)):
        raise InputError(f"{path}: not a WARC or WACZ file. For saved HTML files, pass the mirror directory")


def read_archive(path: str, writer: CaptureWriter, copier: PageCopier) -> None:
    """Add the captures in the WARC or WACZ file at `path` to `writer`."""
    validate_archive(path)
    with open_input(path) as file:
        warcs = _open_wacz_members(path, file, 0) if file.read(4) == _ZIP_MAGIC else [(path, file, 0)]
        try:
            for name, stream, start in warcs:
                if start is not None and _WARC_HEADER.match(_read_prefix(stream)):
                    with suppress(RepackRequiredError):
                        _add_captures(name, WarcScanner(stream, path, start), writer)
                        continue
                _add_captures(name, WarcRepacker(stream, copier), writer)
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
            raise InputError(f"{path}: the WACZ file is damaged or truncated ({error}); download it again") from None


def read_archive_range(path: str, begin: int, end: int, writer: CaptureWriter) -> CapturedInput:
    """Read the records that start in a byte range. The result has no offsets if the file requires `read_archive`."""
    with open_input(path) as file, suppress(RepackRequiredError):
        if _WARC_HEADER.match(_read_prefix(file)):
            warc = WarcScanner(file, path, 0)
            warc.limit_range(begin, end)
            writer.add_input(path, warc)
            if not (warc.damaged_bytes or warc.is_truncated):
                return writer.get_result(first_offset=warc.first_offset, next_offset=warc.next_offset)
    return CapturedInput()


def _add_captures(name: str, warc: WarcScanner | WarcRepacker, writer: CaptureWriter) -> None:
    writer.add_input(name, warc)
    if warc.damaged_bytes > warc.size / 2:
        raise InputError(
            f"{name}: most of the file is damaged ({warc.damaged_bytes:,} of {warc.size:,} bytes); replace or omit it"
        )
    if warc.is_truncated:
        writer.warnings.append(f"{name}: the file is truncated or damaged at its end; its complete records were read")
    if warc.damaged_bytes:
        writer.warnings.append(f"{name}: {warc.damaged_bytes:,} damaged bytes were skipped")


def _read_prefix(stream: IO[bytes]) -> bytes:
    """Return the first bytes of `stream`, decompressed if they are gzip."""
    stream.seek(0)
    prefix = stream.read(4096)
    with suppress(zlib.error):
        prefix = zlib.decompressobj(31).decompress(prefix, 64)
    return prefix.lstrip()


def _open_wacz_members(name: str, file: IO[bytes], start: int | None, is_nested: bool = False) -> Iterator[_WarcStream]:
    """Yield the WARC files in a WACZ, and those in the WACZ files that a multi-WACZ contains."""
    with zipfile.ZipFile(file) as wacz:
        suffix = r"warc(?:\.gz)?" if is_nested else r"warc(?:\.gz)?|wacz"
        members = [info for info in wacz.infolist() if re.search(rf"(?:^|/)[^./][^/]*\.(?:{suffix})$", info.filename)]
        if not members and not is_nested:
            raise InputError(f"{name}: the ZIP file contains no WARC files. If it is a mirror, unpack it")
        for member in sorted(members, key=lambda member: member.filename):
            if member.flag_bits & 1:
                raise InputError(f"{name}: the ZIP file is encrypted; unpack it and pass its WARC files")
            with wacz.open(member) as stream:
                member_name, member_start = f"{name}/{member.filename}", None
                if member.compress_type == zipfile.ZIP_STORED:
                    file.seek(member.header_offset + 26)  # The lengths of the local header's name and extra field.
                    offset = member.header_offset + 30 + sum(struct.unpack("<HH", file.read(4)))
                    stream = cast(IO[bytes], _FileSlice(file, offset, member.file_size))
                    member_start = None if start is None else start + offset
                if member_name.endswith(".wacz"):
                    yield from _open_wacz_members(member_name, stream, member_start, is_nested=True)
                else:
                    yield member_name, stream, member_start


class _FileSlice(io.RawIOBase):
    """A byte range of a file, with constant-time seeks and no checksum."""

    def __init__(self, file: IO[bytes], start: int, size: int) -> None:
        self._file, self._start, self._size = file, start, size

    def seekable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        remaining_bytes = max(self._size - self.tell(), 0)
        return self._file.read(remaining_bytes if size < 0 else min(size, remaining_bytes))

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(self._start + offset + (0, self.tell(), self._size)[whence]) - self._start

    def tell(self) -> int:
        return self._file.tell() - self._start
