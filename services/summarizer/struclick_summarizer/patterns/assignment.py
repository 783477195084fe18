"""Lookup of indexed pages by key, and their assignment to patterns. A page is identified by its row in the index."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from struclick_shared.models.request import Filters
from struclick_shared.pages import PageIndex
from struclick_shared.storage.store import Store
from struclick_shared.urls.domains import is_in_domains
from struclick_shared.urls.globs import UrlGlobs
from struclick_summarizer.patterns.url_pattern import UrlPattern

type Rows = NDArray[np.intp]

_MOBILE_HOST_PREFIXES = ("m.", "mobile.")
_MAX_REDIRECT_SOURCES = 20


class IndexedPages:
    def __init__(self, store: Store, index: PageIndex) -> None:
        self.table = index.read_pages(store).combine_chunks()
        self._sorted_keys: list[str] = self.table["key"].to_pylist()
        self._sizes = self.table["size"].to_numpy()
        self._redirects = index.read_redirects(store)
        self._redirect_sources = defaultdict(list)
        for source, target in self._redirects.items():
            self._redirect_sources[target].append(source)

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str) and self.find_row(key) >= 0

    def find_row(self, key: str) -> int:
        """Return -1 if no page has `key`."""
        row = bisect_left(self._sorted_keys, key)
        return row if self._sorted_keys[row : row + 1] == [key] else -1

    def find_rows(self, keys: Iterable[str]) -> Rows:
        return np.fromiter(map(self.find_row, keys), np.intp)

    def get_size(self, key: str) -> int:
        return int(self._sizes[self.find_row(key)])

    def follow_redirects(self, key: str) -> str:
        """Return the key of the page that `key` opens. A mobile page that was not saved maps to the main host's."""
        if key.startswith(_MOBILE_HOST_PREFIXES) and key not in self and key not in self._redirects:
            key = key.partition(".")[2]
        return self._redirects.get(key, key)

    def list_equivalent_links(self, link_key: str) -> list[str]:
        """Return the link keys that open the same page as `link_key`. A log may record either end of a redirect."""
        key, separator, fragment = link_key.partition("#")
        target = self.follow_redirects(key)
        keys = dict.fromkeys([key, target, *self._redirect_sources.get(target, [])[:_MAX_REDIRECT_SOURCES]])
        return [key + separator + fragment for key in keys if key]

    def find_nearby_rows(self, pattern: UrlPattern) -> Rows:
        """Return the rows whose key starts with the text of `pattern` up to its first wildcard or its query."""
        prefix = re.split("[*?]", pattern.text)[0].removesuffix("/" if "/**" in pattern.text else "")
        return np.arange(bisect_left(self._sorted_keys, prefix), bisect_left(self._sorted_keys, f"{prefix}\U0010ffff"))

    def assign_pages(self, patterns: Sequence[UrlPattern], filters: Filters) -> Rows:
        """Return for each row the index of the first of `patterns` that matches it, or -1 if `filters` exclude it."""
        assignment = np.full(len(self.table), -1, np.intp)
        for index, pattern in enumerate(patterns):
            rows = self.find_nearby_rows(pattern)
            rows = rows[assignment[rows] < 0]
            is_match = pc.match_substring_regex(self.table["key"].take(rows), f"^(?:{pattern.regex})$")
            assignment[self.filter_rows(rows[is_match.to_numpy()], filters)] = index
        return assignment

    def filter_rows(self, rows: Rows, filters: Filters) -> Rows:
        if filters.excluded_domains:
            hosts = pc.list_element(pc.split_pattern(self.table["key"].take(rows), "/", max_splits=1), 0)
            excluded = [host for host in hosts.unique().to_pylist() if is_in_domains(host, filters.excluded_domains)]
            rows = rows[~pc.is_in(hosts, pa.array(excluded, pa.string())).to_numpy()]
        if filters.include or filters.exclude:
            urls = self.table["url"].take(rows).to_pylist()
            rows = rows[np.fromiter(map(UrlGlobs(filters.include, filters.exclude).is_allowed, urls), bool)]
        return rows

    def remove_duplicates(self, rows: Rows, retained_rows: Rows) -> Rows:
        """Return `rows` without the pages whose `rel=canonical` original is among them, except `retained_rows`."""
        pages = self.table.select(["key", "original_key"]).take(rows)
        if pages["original_key"].null_count == len(rows):
            return rows
        is_duplicate = pc.is_in(pages["original_key"], pages["key"].combine_chunks()).to_numpy()
        return np.compress(~is_duplicate | np.isin(rows, retained_rows), rows)
