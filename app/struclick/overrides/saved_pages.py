"""Access to the crawled pages behind a publication, through the page index of a retained run."""

import re
import zlib
from collections.abc import Iterator
from contextlib import suppress

from pydantic import ValidationError

from struclick_shared.errors import StruclickError
from struclick_shared.models.pattern import Pattern
from struclick_shared.models.report import PatternReport, TopicReport
from struclick_shared.pages import Page, PageError, PageIndex, PageReader, PageRef
from struclick_shared.pages.index import PageFinder
from struclick_shared.pipeline.run_paths import Run
from struclick_shared.storage.parquet import convert_to_rows
from struclick_shared.storage.store import Store
from struclick_shared.urls.keys import make_page_key

_MAX_SCANNED_PAGES = 200


class PageUnavailable(StruclickError):
    """A saved page cannot be read. The message has the cause and names no file, because viewers may lack the token."""


def read_saved_page(store: Store, run_id: str, url: str) -> tuple[Page, str]:
    """Return the page at `url`, and the id of the run whose input has it: `run_id` if possible, or else the newest."""
    cause = "the store no longer has a run's page index; `struclick run` or `struclick refresh` builds one"
    has_page = False
    for index_run_id, index in _iter_page_indexes(store, run_id):
        # The index can have been removed after the listing, or lack a column because an earlier version wrote it.
        with suppress(FileNotFoundError, KeyError):
            if ref := PageFinder(store, index.directory).find_page(make_page_key(url)):
                has_page = True
                with suppress(StruclickError, OSError, PageError), PageReader(store) as reader:
                    return reader.read(ref), index_run_id
                cause = "its input file was moved, changed or is unreadable; restore it, or run `struclick refresh`"
            elif not has_page:
                cause = "it is not among the pages of a retained run; check the URL, or crawl it and run again"
    raise PageUnavailable(f"the saved page is not available: {cause}")


def iter_pattern_pages(store: Store, run_id: str, pattern: Pattern) -> Iterator[Page]:
    """Yield a pseudo-random sample of the pages of `pattern`, from the first index in which any is readable."""
    matches_key, is_readable = re.compile(pattern.regex).fullmatch, False
    for _, index in _iter_page_indexes(store, run_id):
        with suppress(FileNotFoundError), PageReader(store) as reader:
            table = index.read_pages(store)
            keys = enumerate(table["key"].to_pylist())
            for _, row in sorted((zlib.crc32(key.encode()), row) for row, key in keys if matches_key(key))[
                :_MAX_SCANNED_PAGES
            ]:
                with suppress(StruclickError, OSError, PageError):
                    yield reader.read(convert_to_rows(PageRef, table.slice(row, 1))[0])
                    is_readable = True
        if is_readable:
            return


def _iter_page_indexes(store: Store, run_id: str) -> Iterator[tuple[str, PageIndex]]:
    """Yield the distinct page indexes with their run ids: that of `run_id`, then the newest first."""
    seen: list[PageIndex] = []
    for candidate_id in dict.fromkeys([run_id, *reversed(store.list_names("runs"))]):
        try:
            index = store.read_model(Run(store, candidate_id).pages_file, PageIndex)
        except OSError, ValidationError:  # The run was removed, or an earlier version wrote it.
            continue
        if index not in seen:
            seen.append(index)
            yield candidate_id, index


def find_pattern(report: TopicReport, url: str) -> PatternReport | None:
    """Return the most specific pattern of `report` that matches `url`."""
    matches = [entry for entry in report.patterns if re.fullmatch(entry.pattern.regex, make_page_key(url))]
    return max(matches, key=lambda entry: len(entry.pattern.text), default=None)
