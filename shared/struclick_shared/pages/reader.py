"""Random access to indexed pages."""

import os
from contextlib import suppress
from functools import cache, partial
from typing import BinaryIO, Self
from urllib.parse import unquote_to_bytes

import deflate
from fastwarc.warc import ArchiveIterator, WarcRecord
from lxml import etree

from struclick_shared.errors import InputError
from struclick_shared.pages.frames import inline_frames
from struclick_shared.pages.http_body import GZIP_MAGIC, read_body, read_content_headers
from struclick_shared.pages.index import STORE_PREFIX, WHOLE_FILE_OFFSET, PageFinder, PageRef, read_mapping
from struclick_shared.pages.limits import MAX_PAGE_BYTES, PageError
from struclick_shared.pages.parsing import Html, Page, decode_html
from struclick_shared.storage.input_files import open_input
from struclick_shared.storage.store import Store

_MAX_OPEN_FILES = 32
_READ_AHEAD_BYTES = 128 << 10
_TYPICAL_HEADER_BYTES = 2048


class PageReader:
    """Raises `PageError` for one unusable page, and `InputError` if an input file was removed or modified."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._files: dict[str, BinaryIO] = {}
        self._read_renames = cache(partial(read_mapping, store))
        self._get_finder = cache(partial(PageFinder, store))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        while self._files:
            self._files.popitem()[1].close()

    def read(self, ref: PageRef) -> Page:
        return self.read_html(ref).parse()

    def read_html(self, ref: PageRef) -> Html:
        body, content_type = self._read_mirror_file(ref) if ref.offset == WHOLE_FILE_OFFSET else self._read_record(ref)
        if len(body) != ref.size:
            raise InputError(f"{ref.file}: the file changed during the run; run again when it is complete")
        html = decode_html(ref.url, body, content_type)
        if ref.renames:
            html = html._replace(renames=self._read_renames(ref.renames))
        return inline_frames(html, partial(self.read_by_key, ref.frame_index)) if ref.frame_index else html

    def read_by_key(self, index_directory: str, key: str) -> Page | None:
        """Return None if the index in `index_directory` has no such page, or if the page is unusable."""
        with suppress(PageError):
            return self.read(ref) if (ref := self._get_finder(index_directory).find_page(key)) else None
        return None

    def read_text(self, ref: PageRef) -> str:
        """Return HTML for which `parse_page` gives the same links as `read`."""
        html = self.read_html(ref)
        if html.charset == "utf-8" and not html.renames:
            return html.utf8.decode("utf-8-sig", "replace")
        return etree.tostring(html.parse().root, method="html", encoding="unicode")

    def _read_mirror_file(self, ref: PageRef) -> tuple[bytes, None]:
        with open_input(os.fsdecode(unquote_to_bytes(ref.file))) as file:
            return file.read(ref.size + 1), None

    def _read_record(self, ref: PageRef) -> tuple[bytes, str | None]:
        """Return the body and its content type. The body is empty if the indexed record is no longer readable."""
        file = self._open_archive(ref.file)
        file.seek(ref.offset)
        # libdeflate is the fastest, but it needs exactly one gzip member, whose last bytes state the inflated size.
        member = file.read(ref.record_size if ref.record_size <= MAX_PAGE_BYTES else 0)
        if member.startswith(GZIP_MAGIC) and 0 < int.from_bytes(member[-4:], "little") <= MAX_PAGE_BYTES:
            with suppress(deflate.DeflateError, OSError, ValueError, PageError):
                return _read_response(WarcRecord.from_bytes(bytes(deflate.gzip_decompress(member))))
        file.seek(ref.offset)
        buffer_size = min(ref.size + _TYPICAL_HEADER_BYTES, _READ_AHEAD_BYTES)
        with suppress(StopIteration, PageError):
            return _read_response(next(ArchiveIterator(file, parse_http=False, buffer_size=buffer_size)))
        return b"", None

    def _open_archive(self, name: str) -> BinaryIO:
        if name not in self._files:
            if len(self._files) >= _MAX_OPEN_FILES:
                self._files.pop(next(iter(self._files))).close()
            path = name.removeprefix(STORE_PREFIX)
            path = path if path == name else str(self._store.get_local_path(path))
            self._files[name] = open_input(path, _READ_AHEAD_BYTES)
        return self._files[name]


def _read_response(record: WarcRecord) -> tuple[bytes, str | None]:
    headers = read_content_headers(record)
    return read_body(record, headers), headers.get("Content-Type")
