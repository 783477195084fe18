"""Copies of the pages that cannot be read in their input file."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from msgspec.structs import replace

from struclick_shared.pages.index import STORE_PREFIX
from struclick_shared.pages.warc import pack_record
from struclick_shared.storage.store import Store
from struclick_shared.urls.credentials import strip_link_credentials
from struclick_summarizer.page_index.capture import Capture


class PageCopier:
    """Writes page bodies to a WARC file in the store, without HTTP headers and without credentials in links."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        self._file, self._name = file, name

    def copy_page(self, capture: Capture, body: bytes, content_type: str = "") -> Capture:
        """Return `capture` with the location of the copy."""
        body, offset = strip_link_credentials(body), self._file.tell()
        # Only the parameters are retained: the media type may be `application/http`, and the body is HTML.
        content_type = "text/html;" + content_type.partition(";")[2]
        self._file.write(pack_record({"WARC-Type": "resource", "Content-Type": content_type}, body))
        return replace(capture, file=STORE_PREFIX + self._name, offset=offset, size=len(body))


@contextmanager
def open_page_copier(store: Store, name: str) -> Iterator[PageCopier]:
    with store.write_atomically(name) as path, path.open("wb") as file:
        yield PageCopier(file, name)
