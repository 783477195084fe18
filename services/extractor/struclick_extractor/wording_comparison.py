"""How each wording relates to the lists of the other wordings. The summarizer pools wordings from this."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from statistics import fmean

from struclick_extractor.extraction.item_selector import ItemSelector
from struclick_extractor.induction.intent_labels import is_synonym
from struclick_extractor.induction.seed_matching import SeededPage
from struclick_shared.models.topic import parse_topic
from struclick_shared.pages import Element
from struclick_shared.pipeline.stage_outputs import WordingClicks
from struclick_shared.text.wordings import contains_stems, have_same_stems, list_content_words

_LABEL_LITERAL = re.compile(r"""(?:\) = |contains\(\., )(['"])(.+?)\1""")
_LABEL_TAGS = ("h2", "h3", "h4", "h5", "h6", "th", "dt", "caption", "legend", "label", "b", "strong", "span")
_MAX_LABEL_LENGTH = 40
_MAX_SECTION_LINKS = 8
_MAX_LABELLED_PAGES = 24
_MAX_CLICKS_PER_PAGE = 10
type _Section = tuple[frozenset[str], list[Element]]
"""A label's content words, and the first links after it."""

_list_label_words = lru_cache(maxsize=4096)(list_content_words)


def compare_wordings(
    rule_by_topic: Mapping[str, str], pages_by_wording: Iterable[tuple[str, Sequence[SeededPage]]]
) -> Iterator[WordingClicks]:
    """Yield a row for each wording and each topic that has a rule, the wording's own topic included."""
    selectors = {topic: ItemSelector(rule) for topic, rule in rule_by_topic.items()}
    sections_by_url: dict[str, tuple[SeededPage, list[_Section]]] = {}
    for wording, pages in pages_by_wording:
        for page in pages:
            if len(sections_by_url) < _MAX_LABELLED_PAGES and page.page.url not in sections_by_url:
                sections_by_url[page.page.url] = page, _list_sections(page.page.root)
        words = list_content_words(parse_topic(wording).intent)
        labelled = [
            (page, [links for label, links in sections if _is_label_of(label, words)])
            for page, sections in sections_by_url.values()
        ]
        for topic, selector in selectors.items():
            hits, total = _count_clicks(pages, selector)
            yield WordingClicks(
                topic=topic,
                wording=wording,
                hits=hits,
                total=total,
                matches_label=_matches_label(words, selector.rule.xpath),
                section_overlap=_compute_section_overlap(labelled, selector),
                list_overlap=_compute_list_overlap(pages, selector, selectors[wording])
                if wording in selectors
                else None,
            )


def _count_clicks(pages: Iterable[SeededPage], selector: ItemSelector) -> tuple[float, float]:
    hits = total = 0.0
    for page in pages:
        if (nodes := set(page.select_nodes(selector))) and (count := sum(seed.clicks for seed in page.seeds)):
            scale = min(1.0, _MAX_CLICKS_PER_PAGE / count)
            hits += scale * sum(seed.clicks for seed in page.seeds if not nodes.isdisjoint(seed.links))
            total += scale * count
    return hits, total


def _matches_label(words: frozenset[str], xpath: str) -> bool:
    labels = [] if "not(ancestor-or-self" in xpath else [text for _, text in _LABEL_LITERAL.findall(xpath)]
    return any(have_same_stems(words, list_content_words(label)) or is_synonym(label, words) for label in labels)


def _is_label_of(label: frozenset[str], words: frozenset[str]) -> bool:
    """A label may have one more word, as "Public Slots" does. One more Chinese character makes another word."""
    return len(label) <= len(words) + all(len(word) > 1 for word in words) and contains_stems(label, words)


def _list_sections(root: Element) -> list[_Section]:
    """A section ends at the next label with the same tag and class."""
    sections: list[_Section] = []
    open_sections: dict[tuple[object, str | None], list[Element]] = {}
    for element in root.iter("a", *_LABEL_TAGS):
        if element.tag == "a":
            for links in open_sections.values() if element.get("href") else ():
                links.append(element)
            open_sections = {key: links for key, links in open_sections.items() if len(links) < _MAX_SECTION_LINKS}
        elif 1 < len(text := (element.text or "").strip()) <= _MAX_LABEL_LENGTH and element.xpath("not(ancestor::a)"):
            links = open_sections[element.tag, element.get("class")] = []
            sections.append((_list_label_words(text), links))
    return [section for section in sections if section[1]]


def _compute_section_overlap(
    labelled: Iterable[tuple[SeededPage, list[list[Element]]]], selector: ItemSelector
) -> float | None:
    """A label that follows the list's first item names only a part of the list, and has no overlap."""
    overlaps = [
        max(fmean(link in nodes for link in links) * (nodes[0] in links) for links in sections)
        for page, sections in labelled
        if sections and (nodes := page.select_nodes(selector))
    ]
    return round(fmean(overlaps), 3) if len(overlaps) > 1 else None


def _compute_list_overlap(pages: Iterable[SeededPage], *selectors: ItemSelector) -> float | None:
    lists = ([{node.get("href", node) for node in page.select_nodes(s)} for s in selectors] for page in pages)
    overlaps = [len(first & second) / len(first | second) for first, second in lists if first and second]
    return round(fmean(overlaps), 3) if len(overlaps) > 1 else None
