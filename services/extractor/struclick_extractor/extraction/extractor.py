"""Application of a pattern's wrappers to a shard. Each page is parsed once for all wrappers."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby
from typing import NamedTuple

from struclick_extractor.extraction.fast_engine import FastEngine, PageResult, is_supported
from struclick_extractor.extraction.item_selector import ItemSelector
from struclick_extractor.extraction.pagination import ListFollower, PageItems
from struclick_extractor.page_format.learner import EntityNameExtractor
from struclick_shared.models.base import Model
from struclick_shared.models.item import Item
from struclick_shared.models.pattern import PageFormat, Pattern
from struclick_shared.pages import Html, Page, PageError, PageReader, PageRef
from struclick_shared.pipeline.tables import ExtractedList
from struclick_shared.text.digests import compute_digest
from struclick_shared.text.names import make_entity_key
from struclick_shared.urls.archives import make_capture_key
from struclick_shared.urls.pagination import Derivation, guess_first_pages

_CACHE_VERSION = "2"
"""Increment when parsing or extraction changes, to invalidate the cached lists."""
_MAX_PROBED_PAGES = 24
_MAX_PROBED_LINKS = 24
type _UrlItems = tuple[str, list[list[Item]]]


class ExtractionRules(Model):
    """The rules that the shards of one round apply."""

    format: PageFormat
    rule_texts: tuple[str, ...]
    link_index: str = ""
    """If lists continue at URLs that do not derive from the entity's: the directory of the page index."""
    uses_fast_engine: bool = False

    def list_output_files(self, pattern_id: str, shard_digests: Sequence[str]) -> tuple[str, ...]:
        """Return the names of the shards' cached output, which depend only on the rules and on each shard's pages."""
        digest = compute_digest(_CACHE_VERSION, self.model_dump_json())
        return tuple(f"cache/lists/{pattern_id}/{digest}-{shard_digest}.parquet" for shard_digest in shard_digests)


class ShardPage(NamedTuple):
    ref: PageRef
    first_page_key: str
    """The page whose list this one may continue; otherwise its own key."""
    in_pattern: bool


class ShardExtractor:
    def __init__(self, reader: PageReader, pattern: Pattern, rules: ExtractionRules) -> None:
        self._reader, self._pattern, self._link_index = reader, pattern, rules.link_index
        self._format, self._name_extractor = rules.format, EntityNameExtractor(rules.format)
        self._selectors = list(map(ItemSelector, rules.rule_texts))
        self._index_page_keys = frozenset(rules.format.index_page_keys)
        self._error_rows: list[ExtractedList] = []
        self._fast_engine = FastEngine(rules.format, self._selectors) if rules.uses_fast_engine else None

    def extract_lists(self, pages: Sequence[ShardPage]) -> Iterator[ExtractedList]:
        for _, (first, *others) in groupby(pages, lambda page: page.first_page_key):
            candidates = {page.ref.key: page.ref for page in others}
            yield from self._extract_entity(first.ref, candidates)
            for page in others:
                if page.in_pattern and page.ref.key in candidates:
                    yield from self._extract_entity(page.ref, {})
        yield from self._error_rows

    def is_engine_independent(self, sample_refs: Iterable[PageRef]) -> bool:
        """Return True if the fast engine gives lxml's results on `sample_refs`, and each rule selects items there."""
        if self._link_index or not all(map(is_supported, self._selectors)):
            return False
        engine, verified_indexes = FastEngine(self._format, self._selectors), set[int]()
        for ref in sample_refs:
            with suppress(PageError):
                if result := engine.extract_page(html := self._reader.read_html(ref)):
                    if result != self._extract_tree(html.parse()):
                        return False
                    verified_indexes.update(index for index, items in enumerate(result.items) if items)
        return len(verified_indexes) == len(self._selectors)

    def needs_link_index(self, sample_pages: Sequence[Page]) -> bool:
        """Return True if a list on `sample_pages` continues on a page of `link_index` that no shard would have."""
        read_count = 0

        def read_page(first_key: str, key: str) -> Page | None:
            nonlocal read_count
            is_derived = first_key in guess_first_pages(key, Derivation.ANCESTOR)
            page = None if is_derived or read_count >= _MAX_PROBED_LINKS else self._read_continuation({}, key)
            read_count += page is not None
            return page

        for page in sample_pages[:: len(sample_pages) // _MAX_PROBED_PAGES + 1]:
            entity, read = self._name_extractor.extract_name(page.root), partial(read_page, make_capture_key(page.url))
            _, *continuations = ListFollower(entity, self._name_extractor, read, (), True).read_lists(
                page, self._selectors
            )
            if any(any(items.values()) for _, items in continuations):
                return True
        return False

    def _extract_entity(self, ref: PageRef, candidates: dict[str, PageRef]) -> Iterator[ExtractedList]:
        """Yield the rows of the page `ref`. Its continuation pages are removed from `candidates`."""
        entity, pages = "", list[_UrlItems]()
        try:
            if ref.key not in self._index_page_keys:
                entity, pages = self._extract_pages(self._reader.read_html(ref), candidates)
        except PageError as error:
            return self._record_error(ref, error)
        yield (row := ExtractedList(self._pattern.id, ref.key, ref.url, ref.size, entity, make_entity_key(entity)))
        for index, (url, item_lists) in enumerate(pages):
            for selector, items in zip(self._selectors, item_lists, strict=True):
                if items:
                    yield row._replace(url=url, page_index=index, xpath=selector.rule_text).set_items(items)

    def _extract_pages(self, html: Html, candidates: dict[str, PageRef]) -> tuple[str, list[_UrlItems]]:
        """Return the entity's name and the items of each page of its lists; an empty name for another kind of page."""
        if not self._name_extractor.may_accept(html):
            return "", []
        if candidates or self._link_index:
            entity = self._name_extractor.extract_name((page := html.parse()).root)
            pages = self._follow_lists(page, entity, candidates) if entity else []
            return entity, [(page.url, [items.get(s, []) for s in self._selectors]) for page, items in pages]
        result = self._fast_engine.extract_page(html) if self._fast_engine else None
        result = result or self._extract_tree(html.parse())
        return result.entity, [(html.url, result.items)] if result.entity else []

    def _extract_tree(self, page: Page) -> PageResult:
        entity = self._name_extractor.extract_name(page.root)
        return PageResult(entity, [selector.select_items(page) for selector in self._selectors] if entity else [])

    def _follow_lists(self, first_page: Page, entity: str, candidates: dict[str, PageRef]) -> list[PageItems]:
        read_page = partial(self._read_continuation, candidates)
        follower = ListFollower(entity, self._name_extractor, read_page, candidates, bool(self._link_index))
        pages = list(follower.read_lists(first_page, self._selectors))
        for key in follower.continuation_keys:
            candidates.pop(key, None)
        return pages

    def _read_continuation(self, candidates: dict[str, PageRef], key: str) -> Page | None:
        if key not in candidates:
            return None if re.fullmatch(self._pattern.regex, key) else self._reader.read_by_key(self._link_index, key)
        try:
            return self._reader.read(candidates[key])
        except PageError as error:
            self._record_error(candidates[key], error)
            return None

    def _record_error(self, ref: PageRef, error: PageError) -> None:
        self._error_rows.append(ExtractedList(self._pattern.id, ref.key, ref.url, ref.size, error=str(error)))
