"""Reading of a mirror: a directory with the layout `HOST/PATH`, as wget writes it."""

import mimetypes
import os
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote

from struclick_shared.pages.http_body import is_html_body
from struclick_shared.pages.index import WHOLE_FILE_OFFSET
from struclick_shared.pages.limits import MAX_PAGE_BYTES, TOO_LARGE
from struclick_shared.pages.redirects import MAX_REFRESH_PAGE_BYTES, find_refresh_target
from struclick_shared.storage.input_files import InputFile, open_input
from struclick_shared.urls.credentials import strip_credentials
from struclick_shared.urls.domains import get_site, has_known_suffix
from struclick_shared.urls.keys import resolve_url
from struclick_summarizer.page_index.capture import Capture
from struclick_summarizer.page_index.capture_writer import compute_version
from struclick_summarizer.page_index.page_copies import PageCopier

# On Windows, wget writes `+` before a port.
_HOST = re.compile(r"((?:[\w-]+\.)+[^\W\d_][\w-]+|\d+\.\d+\.\d+\.\d+|localhost)(?:[:+_](\d+))?")
_HTML_SUFFIX = re.compile(r"\.(?:[sx]?html|htm)$", re.IGNORECASE)
_UNSAFE_IN_URL = re.compile(r"%(?![0-9A-F]{2})|[#\\\udc80-\udcff]")
_ASSET_TYPES = ("image/", "video/", "audio/", "font/", "text/css", "text/javascript", "application/pdf")


class MirrorPage(NamedTuple):
    file: InputFile
    path_url: str
    """The file's path as an https URL, or "" if no directory is named for a host."""


def list_mirror_pages(root: str, files: list[InputFile]) -> list[MirrorPage]:
    root_depth = len(root.rstrip("/").split("/"))
    return [MirrorPage(file, _make_path_url(file.path, root_depth)) for file in files if _is_html_file(file)]


def read_mirror_captures(
    pages: list[MirrorPage], original_urls: dict[str, str], renames: str, copier: PageCopier
) -> Iterator[Capture]:
    """Yield a capture for each page. `original_urls` is the result of `infer_original_urls`."""
    for file, path_url in pages:
        public_path = strip_credentials(file.path)
        name = quote(os.fsencode(public_path), safe="/:")
        url = original_urls.get(path_url, "")
        date = datetime.fromtimestamp(file.modified, UTC).replace(tzinfo=None).isoformat()
        if not url:
            yield Capture("failed", name, skip_reason="not inside a directory that is named for its host")
        elif file.size > MAX_PAGE_BYTES:
            yield Capture("malformed", url, skip_reason=TOO_LARGE)
        elif not file.size:
            yield Capture("failed", url, skip_reason="empty")
        elif file.size <= MAX_REFRESH_PAGE_BYTES and (target := find_refresh_target(url, _read_file(file), None)):
            yield Capture("redirect", url, date, target=original_urls.get(target) or strip_credentials(target))
        else:
            capture = Capture(
                "page", url, date, name, WHOLE_FILE_OFFSET, file.size, renames, version=compute_version(file)
            )
            # The index must not contain a path with a session id, so it refers to a copy of such a file.
            yield capture if public_path == file.path else copier.copy_page(capture, _read_file(file, file.size))


def _is_html_file(file: InputFile) -> bool:
    if _HTML_SUFFIX.search(file.path):
        return True
    media_type = mimetypes.types_map.get("." + file.path.rpartition(".")[2].lower(), "")
    # `wget -K` retains a backup of each page as `.orig`.
    return not (media_type.startswith(_ASSET_TYPES) or file.path.endswith(".orig")) and is_html_body(_read_file(file))


def _read_file(file: InputFile, max_bytes: int = MAX_REFRESH_PAGE_BYTES) -> bytes:
    with open_input(file.path, max_bytes) as stream:
        return stream.read(max_bytes)


def _make_path_url(path: str, root_depth: int) -> str:
    directory, _, name = path.rpartition("/")
    directory_url = _make_directory_url(directory, root_depth)
    return directory_url and resolve_url(directory_url + _escape_segment(name), "")


@lru_cache(maxsize=4096)
def _make_directory_url(directory: str, root_depth: int) -> str:
    """Return the URL of `directory`. Its host is the mirror root, a directory below it, or else one above it."""
    segments = directory.split("/")
    search_order = [*range(root_depth - 1, len(segments)), *range(root_depth - 2, -1, -1)]
    hosts = {index: match for index in search_order if (match := _HOST.fullmatch(segments[index].lower()))}
    # An unknown suffix is a weaker sign: `wiki.corp` is an intranet host, but `java.base` is a path segment.
    candidates = (
        [index for index in hosts if has_known_suffix(hosts[index][1])]
        or [index for index in hosts if index >= root_depth]
        or [index for index in hosts if index == root_depth - 1]
    )
    if not candidates:
        return ""
    index = candidates[0]
    if index + 1 in hosts and get_site(hosts[index + 1][1]) == get_site(hosts[index][1]):
        index += 1
    host, port = hosts[index].groups()
    return "/".join([f"https://{host}:{port or 443}", *map(_escape_segment, segments[index + 1 :]), ""])


def _escape_segment(name: str) -> str:
    return _UNSAFE_IN_URL.sub(lambda match: quote(match[0], errors="surrogateescape"), name)
