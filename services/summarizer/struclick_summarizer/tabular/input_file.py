"""Decompression and decoding of an input file, as blocks of numbered lines."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from struclick_shared.errors import InputError
from struclick_shared.storage.input_files import open_input
from struclick_summarizer.tabular.row_counter import RowCounter

MAX_ROW_LENGTH = 1 << 20
BLOCK_LENGTH = MAX_ROW_LENGTH
"""At most MAX_ROW_LENGTH, so that only the last line of a block can be too long."""
_MAX_FIRST_LINE_COUNT = 200
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_INVALID_LINE = re.compile(r"(?m)^.*\ufffd.*$")


class TableFile:
    """A file of trails or entities. Text is UTF-16 if it has that byte order mark, and UTF-8 otherwise."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.counter = RowCounter(path)
        with self.open_bytes() as stream:
            leading_bytes = stream.read(2 * MAX_ROW_LENGTH)
        if leading_bytes.startswith(b"\x28\xb5\x2f\xfd"):
            raise InputError(f"{path}: the file is compressed with Zstandard; decompress it, or use gzip")
        self.is_parquet = leading_bytes.startswith(b"PAR1\x15")
        self.is_workbook = leading_bytes.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))
        self.is_text = not (self.is_parquet or self.is_workbook)
        is_utf16 = leading_bytes.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        self._encoding = "utf-16" if is_utf16 else "utf-8-sig"
        text = io.TextIOWrapper(io.BytesIO(leading_bytes), self._encoding, "replace")
        self.first_lines = list(islice(text, _MAX_FIRST_LINE_COUNT)) if self.is_text else []

    @contextmanager
    def open_bytes(self) -> Iterator[io.BufferedReader[_DecompressedStream]]:
        with open_input(self.path) as file:
            if not file.seekable():
                raise InputError(f"{self.path}: a pipe cannot be read twice; pass a file")
            magic = file.read(8)
            file.seek(0)
            opener = next((opener for regex, opener in _DECOMPRESSORS.items() if re.match(regex, magic)), None)
            yield io.BufferedReader(_DecompressedStream(opener(file) if opener else file, self.path), 1 << 20)

    def read_text(self) -> str:
        with self.open_bytes() as stream:
            text = stream.read().decode(self._encoding, "replace")
        self.validate_encoding(text, max_invalid_share=0)
        return text

    def read_blocks(self, *, is_log: bool = False) -> Iterator[tuple[int, str]]:
        """Yield blocks of complete lines, each with its first line's number.

        Lines that are too long or cannot be decoded are counted and emptied. A log may have any number of the latter.
        """
        line_number = 1
        with self.open_bytes() as stream:
            text = io.TextIOWrapper(stream, self._encoding, "replace")
            while block := text.read(BLOCK_LENGTH) + (remainder := text.readline(MAX_ROW_LENGTH + 1)):
                last_line_offset = block.rfind("\n", 0, -1) + 1
                if len(block) - last_line_offset > MAX_ROW_LENGTH:
                    while remainder and remainder[-1] != "\n":
                        remainder = text.readline(MAX_ROW_LENGTH)
                    block = block[:last_line_offset] + "\n"
                    self.counter.add("longer than 1 MiB", [line_number + block.count("\n") - 1], is_malformed=True)
                elif block[-1] != "\n":
                    block = (block[:last_line_offset] if stream.raw.is_truncated else block) + "\n"
                if "\ufffd" in block:
                    if not is_log:
                        self.validate_encoding(block, line_number)
                    numbers = [number for number, line in enumerate(block.split("\n"), line_number) if "\ufffd" in line]
                    self.counter.add("bytes that are not text in the file's encoding", numbers, is_malformed=True)
                    block = _INVALID_LINE.sub("", block)
                yield line_number, block
                line_number += block.count("\n")
            if stream.raw.is_truncated:
                self.counter.warnings.append(f"{self.path}: the file is truncated; its complete rows were read")

    def read_lines(self, *, is_log: bool = False) -> Iterator[pa.Table]:
        """Yield tables with the columns `row` (the line's number) and `line` (without its terminator)."""
        for line_number, block in self.read_blocks(is_log=is_log):
            lines = block[:-1].split("\n")
            yield pa.table({"row": np.arange(line_number, line_number + len(lines)), "line": lines})

    def validate_encoding(self, text: str, first_line_number: int = 1, max_invalid_share: float = 0.001) -> None:
        """Raise InputError if the undecodable lines in `text` indicate another encoding, not isolated damage."""
        lines = text.split("\n")
        numbers = [n for n, line in enumerate(lines, first_line_number) if "\ufffd" in line or line.count("\0") > 1]
        valid_count = sum(not line.isascii() and "\ufffd" not in line for line in lines) if max_invalid_share else 0
        if len(numbers) > max(valid_count, max_invalid_share * (first_line_number + len(lines))):
            raise InputError(
                f"{self.path}: line {numbers[0]} is not text in UTF-8, and the file does not declare its encoding; "
                'save it as "CSV UTF-8" or .xlsx, or convert it, as with `iconv -f WINDOWS-1252 -t UTF-8`'
            )


class _DecompressedStream(io.RawIOBase):
    """A stream that ends without an error where a compressed file is truncated, as it is while being written."""

    def __init__(self, file: Any, path: str) -> None:
        self._file, self._path = file, path
        self.is_truncated = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return int(self._file.readinto1(buffer))
        except EOFError:
            self.is_truncated = True
            return 0
        except zlib.error, lzma.LZMAError, gzip.BadGzipFile:
            raise InputError(f"{self._path}: the compressed data is damaged; copy the file again") from None
