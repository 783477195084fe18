"""Selected examples, from which later runs learn a pattern's wrapper, and a preview of that wrapper."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from struclick.overrides.blocks import MAX_ITEM_LENGTH
from struclick.serving.query_resolver import sanitize_query
from struclick.serving.snapshot import StoreLike, StoreSnapshot, open_store
from struclick_shared.errors import StruclickError
from struclick_shared.models.base import Model
from struclick_shared.models.correction import SelectedExample, XPathCorrection
from struclick_shared.models.item import Item, make_item_label
from struclick_shared.models.report import PatternReport
from struclick_shared.models.topic import make_topic_key
from struclick_shared.models.wrapper import ItemRule, parse_rule
from struclick_shared.publications import Publication
from struclick_shared.publications.correction_filter import CorrectedPublication, ItemMatcher
from struclick_shared.storage.correction_files import add_corrections, remove_corrections
lazy from struclick.overrides.saved_pages import PageUnavailable, find_pattern, iter_pattern_pages, read_saved_page
lazy from struclick_extractor.extraction.item_selector import ItemSelector
lazy from struclick_extractor.page_format.learner import EntityNameExtractor
lazy from struclick_extractor.values.preview import preview_rules
lazy from struclick_shared.pages import Page
lazy from struclick_shared.pages.node_text import get_visible_text, read_link_items
lazy from struclick_shared.urls.credentials import strip_credentials
lazy from struclick_shared.urls.keys import make_page_key

_OTHER_PAGE_COUNT = 20


class PagePreview(Model):
    url: str
    entity: str
    current_items: list[Item]
    """The items of the wrappers in use."""
    items: list[Item]

    @property
    def is_changed(self) -> bool:
        return [item.name for item in self.items] != [item.name for item in self.current_items]


class ExamplePreview(Model):
    """The rules that are learned from `example` and the saved examples of its pattern."""

    example: SelectedExample
    pattern: str
    rules: list[ItemRule]
    pages: list[PagePreview]
    """The example's page, and then other entities' pages."""


def preview_example(topic: str, page_url: str, item: str, *, store: StoreLike = None) -> ExamplePreview:
    """Return what would be extracted with `item` as an example, and save nothing.

    `item` is a text or a link's URL on the saved page at `page_url`. Raise StruclickError if no rule is found.
    """
    snapshot = StoreSnapshot.load(store)
    publication = snapshot.open_reports()[snapshot.resolve_topic(topic)]
    report, corrections = publication.report, snapshot.corrections
    if not (entry := find_pattern(report, page_url)) or not entry.format:
        patterns = ", ".join(other.pattern.text for other in report.patterns if other.format) or "none"
        raise StruclickError(f'"{page_url}" matches no pattern of {report.topic}; its patterns are: {patterns}')
    if any(pin.pattern == entry.pattern.text for pin in _select_rules(corrections.pinned, report.topic, entry)):
        raise StruclickError(f"{entry.pattern.text} has a pinned XPath, which overrides examples; undo the pin first")
    page, name_extractor = read_saved_page(snapshot.store, report.run, page_url)[0], EntityNameExtractor(entry.format)
    if not (entity := name_extractor.extract_name(page.root)):
        raise StruclickError(f"{page_url} is not recognized as an entity's page; select the example on another one")
    selected = _find_item(page, sanitize_query(item, MAX_ITEM_LENGTH))
    example = SelectedExample(
        topic=report.topic,
        entity=entity,
        page_url=strip_credentials(page.url),
        name=selected.name,
        url="".join(selected.urls),
    )
    names_by_url = defaultdict(list)
    for other in dict.fromkeys([example, *corrections.list_examples(report.topic)]):
        if find_pattern(report, other.page_url) == entry:
            names_by_url[other.page_url].append(other.name)
    selections = [(page, names_by_url.pop(example.page_url))]
    for url, names in names_by_url.items():
        with suppress(PageUnavailable):  # A run skips such an example too.
            selections.append((read_saved_page(snapshot.store, report.run, url)[0], names))
    selected_urls = {selected_page.url for selected_page, _ in selections}
    candidates = iter_pattern_pages(snapshot.store, report.run, entry.pattern)
    entity_pages = (
        other for other in candidates if other.url not in selected_urls and name_extractor.extract_name(other.root)
    )
    other_pages = list(islice(entity_pages, _OTHER_PAGE_COUNT))
    rejected = [parse_rule(rule.xpath) for rule in _select_rules(corrections.rejected, report.topic, entry)]
    if not (rules := preview_rules(report.intent, selections, other_pages, rejected)):
        raise StruclickError(f'no rule selects "{selected.name}" on {page_url}; select another item, or pin an XPath')
    current_rules = _list_current_rules(snapshot, publication, entry)
    previews = [
        PagePreview(
            url=strip_credentials(other.url),
            entity=name_extractor.extract_name(other.root),
            current_items=_extract_items(other, current_rules),
            items=_extract_items(other, rules),
        )
        for other in (page, *other_pages)
    ]
    return ExamplePreview(example=example, pattern=entry.pattern.text, rules=rules, pages=previews)


def add_example(topic: str, page_url: str, item: str, *, store: StoreLike = None) -> ExamplePreview:
    """Save the example of `preview_example` for later runs and refreshes, and return the preview."""
    preview = preview_example(topic, page_url, item, store=store)
    add_corrections(open_store(store), "examples", [preview.example])
    return preview


def remove_example(topic: str, page_url: str, item: str, *, store: StoreLike = None) -> SelectedExample:
    """Remove and return the example that `add_example` saves for the same arguments."""
    snapshot = StoreSnapshot.load(store)
    examples = [
        example
        for example in snapshot.corrections.list_examples(topic)
        if make_page_key(example.page_url) == make_page_key(page_url)
        and ItemMatcher(item).matches(Item(example.name, [example.url], 0, []))
    ]
    if not examples:
        raise StruclickError(f'{topic} has no example "{item}" on {page_url}; `struclick example` lists them')
    remove_corrections(snapshot.store, "examples", examples)
    return examples[0]


def _find_item(page: Page, text_or_url: str) -> Item:
    """Return the link with the URL or name `text_or_url`, or else that text if the page has it."""
    if link := next(filter(ItemMatcher(text_or_url).matches, read_link_items(page.root.iter("a"), page.base)), None):
        return link
    if not text_or_url or make_item_label(text_or_url) not in make_item_label(get_visible_text(page.root)):
        raise StruclickError(f'the saved page has no text or link "{text_or_url}"; copy it from the page')
    return Item(text_or_url, [], 0, [])


def _select_rules(rules: Sequence[XPathCorrection], topic: str, entry: PatternReport) -> list[XPathCorrection]:
    return [
        rule for rule in rules if (make_topic_key(rule.topic), rule.site) == (make_topic_key(topic), entry.pattern.site)
    ]


def _list_current_rules(snapshot: StoreSnapshot, publication: Publication, entry: PatternReport) -> list[ItemRule]:
    rejected_ids = CorrectedPublication(publication, snapshot.corrections).rejected_ids
    wrappers = (report.wrapper for report in publication.report.used_wrappers)
    return [
        wrapper for wrapper in wrappers if wrapper.pattern_id == entry.pattern.id and wrapper.id not in rejected_ids
    ]


def _extract_items(page: Page, rules: Sequence[ItemRule]) -> list[Item]:
    return [item for rule in rules for item in ItemSelector(rule.rule_text).select_items(page)]
