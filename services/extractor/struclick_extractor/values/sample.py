"""The sample pages of one pattern, as documents with examples."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from copy import replace
from functools import cached_property
from itertools import islice

from struclick_extractor.induction.parameters import PageBudget
from struclick_extractor.page_format.learner import EntityNameExtractor, learn_page_format
from struclick_extractor.page_format.name_rules import LabelledPage
from struclick_extractor.page_selection import limit_pages
from struclick_extractor.sampling import PatternSample
from struclick_extractor.values.candidates import Example
from struclick_extractor.values.document import Document
from struclick_extractor.values.entity_names import select_name_rules
from struclick_shared.models.item import Item
from struclick_shared.models.pattern import PageFormat
from struclick_shared.models.request import Method
from struclick_shared.models.seed import EntityPage, Seed
from struclick_shared.pages import Page
from struclick_shared.text.names import make_entity_key

_EXAMPLE_PAGES = PageBudget(40, 12 << 20)
_UNLABELLED_PAGES = PageBudget(24, 6 << 20)
_SCANNED_PAGES = PageBudget(200, 40 << 20)
_MAX_TRANSFER_PAGES = 20
_MIN_CLASSIFIER_PAGES = 10


def learn_few_shot_format(sample: PatternSample, rows: Sequence[EntityPage], method: Method) -> PageFormat | None:
    """Learn the name from the `rows` that have one, and the page check from those that have the same template."""
    names = {row.page_key: row.entity for row in sorted(rows, key=lambda row: bool(row.entity))}
    pages: dict[str, Page] = {}
    for has_name in (True, False):
        refs = (ref for key, ref in sample.refs.items() if key in names and bool(names[key]) == has_name)
        pages |= {ref.key: page for ref in limit_pages(refs, _UNLABELLED_PAGES) if (page := sample.read_page(ref))}
    labelled = [(page, names[key]) for key, page in pages.items() if names[key]]
    if not (xpaths := [rule.xpath for rule in select_name_rules(labelled, list(pages.values()))]):
        return None
    page_format = PageFormat(name_xpath=xpaths[0], fallback_name_xpaths=tuple(xpaths[1:]))
    if labelled and len(pages) >= _MIN_CLASSIFIER_PAGES:
        extract_name = EntityNameExtractor(page_format).extract_name
        named = [LabelledPage(page.root, {make_entity_key(extract_name(page.root))}) for page in pages.values()]
        if learned := learn_page_format(named, sample.read_unvisited_pages(), sample.entities.find_main_keys, method):
            return replace(page_format, check_xpath=learned.check_xpath, prefilter_tokens=learned.prefilter_tokens)
    return page_format


class ValueSample:
    def __init__(self, sample: PatternSample, page_format: PageFormat) -> None:
        self._sample, self._name_extractor = sample, EntityNameExtractor(page_format)
        self._documents: dict[str, Document] = {}
        self._entity_keys: dict[str, str] = {}

    @cached_property
    def documents(self) -> list[Document]:
        """A sample of the entity pages."""
        refs = limit_pages(self._sample.refs.values(), _UNLABELLED_PAGES)
        documents = filter(None, (self._read_document(ref.key) for ref in refs))
        return [document for document in documents if self._name_extractor.extract_name(document.page.root)]

    def read_examples(self, seeds: Iterable[Seed]) -> list[Example]:
        """Return one example for the seeds of each page and source. A seed with no page applies to its entity's."""
        groups: dict[str, dict[str, list[Seed]]] = defaultdict(lambda: defaultdict(list))
        for seed in seeds:
            groups[seed.page_key or seed.entity_key][seed.source].append(seed)
        refs = limit_pages((ref for key, ref in self._sample.refs.items() if key in groups), _EXAMPLE_PAGES)
        page_keys = {ref.key: ref.key for ref in refs}
        if groups and not page_keys:
            page_keys = dict(
                islice((pair for pair in self._iterate_entity_keys() if pair[1] in groups), _MAX_TRANSFER_PAGES)
            )
        return [
            Example(document, list(map(_convert_to_item, group)), group[0].origin, source)
            for page_key, key in page_keys.items()
            if (document := self._read_document(page_key))
            for source, group in groups[key].items()
        ]

    def _iterate_entity_keys(self) -> Iterator[tuple[str, str]]:
        for ref in limit_pages(self._sample.refs.values(), _SCANNED_PAGES):
            if ref.key not in self._entity_keys:
                page = self._sample.read_page(ref)
                key = make_entity_key(self._name_extractor.extract_name(page.root)) if page else ""
                self._entity_keys[ref.key] = self._sample.entities.find_main_keys([key]).get(key, key)
            yield ref.key, self._entity_keys[ref.key]

    def _read_document(self, key: str) -> Document | None:
        if key not in self._documents and (page := self._sample.read_page(self._sample.refs[key])):
            if len(self._documents) > 3 * _EXAMPLE_PAGES.max_pages:
                del self._documents[next(reversed(self._documents))]
            self._documents[key] = Document(page)
        return self._documents.get(key)


def _convert_to_item(seed: Seed) -> Item:
    return Item(seed.name, [], 0, [], json.loads(seed.fields or "{}"))
