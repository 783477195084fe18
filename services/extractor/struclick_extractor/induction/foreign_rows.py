"""Exclusion of rows that have a list's markup but are not its items: advertisements, decoys and footnote marks."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from struclick_extractor.features.arrays import BoolArray, FloatArray, IndexArray
from struclick_extractor.features.conditions import MAX_ROW_ELEMENTS
from struclick_extractor.induction.parameters import PARAMETERS
from struclick_extractor.induction.seed_matching import SeededPage
from struclick_extractor.xpath.expressions import is_xml_text, is_xpath_name, normalize_space, quote_literal
from struclick_shared.pages import Element
from struclick_shared.pages.node_text import get_all_text, is_hiding_attribute

_PARAMETERS = PARAMETERS.foreign_rows
_IGNORED_ATTRIBUTES = frozenset({"class", "href", "id", "title", "rowspan", "colspan"})
_VALUED_ATTRIBUTES = frozenset({"style", "rel", "aria-hidden", "tabindex"})
_NON_BADGE_TAGS = ("a", "h1", "h2")
_MAX_VALUE_LENGTH = 120
_ROW_DEPTH = 3
_CAPTION_WORDS = 3
_WITHOUT_DIGITS = str.maketrans("", "", "0123456789")


def learn_exclusions(pages: Sequence[SeededPage], links_by_page: Sequence[Sequence[Element]]) -> list[str]:
    """Return an XPath test for each kind of row among the selected links that the seeds significantly avoid."""
    rows: list[tuple[int, int, float]] = []
    texts: list[str] = []
    indices_by_mark: dict[tuple[str, str], list[int]] = defaultdict(list)
    for page_index, (page, links) in enumerate(zip(pages, links_by_page, strict=True)):
        weights: dict[Element, float] = defaultdict(float)
        for seed in page.seeds:
            for link in seed.links:
                weights[link] += seed.weight
        limit = _PARAMETERS.max_links_per_page
        for rank, link in enumerate([*links[:limit], *links[limit:][-1:]]):
            for mark in dict.fromkeys(_list_marks(link)):
                indices_by_mark[mark].append(len(rows))
            rows.append((page_index, rank, weights[link]))
            texts.append(get_all_text(link))
    columns = np.array(rows).reshape(-1, 3).T
    link_pages, ranks, seed_weights = columns[0].astype(np.intp), columns[1].astype(np.intp), columns[2]
    # Next to known items, a row without seeds may be a new item, so only standard markup excludes it.
    has_only_clicks = all(seed.clicks for page in pages for seed in page.seeds)
    candidates = []
    for (kind, test), indices in sorted(indices_by_mark.items(), key=lambda entry: -len(entry[1])):
        if kind in ("caption", "other") and not has_only_clicks:
            continue
        min_pages = 1 if kind == "declared" else _PARAMETERS.min_pages
        if min_pages <= len(indices) <= len(rows) / 2 and len(set(link_pages[indices])) >= min_pages:
            is_marked = np.zeros(len(rows), bool)
            is_marked[indices] = True
            if kind != "caption" or _is_closing_caption(is_marked, link_pages, {texts[index] for index in indices}):
                candidates.append((kind, test, is_marked))
    tests, is_excluded = [], np.zeros(len(rows), bool)
    for kind, test, is_marked in candidates:
        is_interleaved = (is_marked[:-1] & ~is_marked[1:] & (link_pages[:-1] == link_pages[1:])).any()
        # Rows that end their lists and vary in number are items that are collapsed at first.
        is_collapsed = not is_interleaved and np.ptp(np.unique(link_pages[is_marked], return_counts=True)[1]) > 1
        min_evidence = _PARAMETERS.min_evidence["decoy" if kind == "hidden" and is_interleaved else kind]
        # Of many marks, one may lack seeds by chance.
        min_evidence += math.log(len(candidates)) * (kind == "other")
        is_new = not is_collapsed and not is_excluded[is_marked].all()
        if is_new and _compute_evidence(is_marked, link_pages, ranks, seed_weights) > min_evidence:
            tests.append(test)
            is_excluded |= is_marked
    return tests


def _list_marks(link: Element) -> Iterator[tuple[str, str]]:
    """Yield the kind and the XPath test of the link's first words, and of each attribute and short text of its row."""
    words = normalize_space(get_all_text(link).translate(_WITHOUT_DIGITS)).split(" ")
    if is_xml_text(start := " ".join(words[:_CAPTION_WORDS])) and start:
        text, literal = "normalize-space(translate(., '0123456789', ''))", quote_literal(start)
        yield "caption", f"starts-with({text}, {literal})" if words[_CAPTION_WORDS:] else f"{text} = {literal}"
    path, child = "", None
    for element in (link, *islice(link.iterancestors(), _ROW_DEPTH)):
        if not is_xpath_name(tag := str(element.tag)):
            return
        path = f"{path}/parent::{tag}".removeprefix("self::a/") if path else f"self::{tag}"
        if tag in ("sup", "template"):
            yield "declared" if tag == "sup" else "hidden", f"ancestor::{tag}"
        for name, value in element.items():
            if name == "rel" and "sponsored" in value:
                yield "declared", "contains(@rel, 'sponsored')"
            elif name not in _IGNORED_ATTRIBUTES and is_xpath_name(name):
                has_literal = name in _VALUED_ATTRIBUTES and len(value) <= _MAX_VALUE_LENGTH and is_xml_text(value)
                kind = "hidden" if is_hiding_attribute(name, value) else "other"
                kind = "inert" if (name, value) in (("aria-hidden", "true"), ("tabindex", "-1")) else kind
                if has_literal or name not in _VALUED_ATTRIBUTES:
                    yield kind, f"{path}[@{name}{f' = {quote_literal(value)}' * has_literal}]"
        if child is not None and 1 < len(siblings := element[: MAX_ROW_ELEMENTS + 1]) <= MAX_ROW_ELEMENTS:
            for sibling in siblings:
                if (
                    sibling is not child
                    and not len(sibling)
                    and sibling.tag not in _NON_BADGE_TAGS
                    and is_xpath_name(str(sibling.tag))
                ):
                    text = normalize_space(sibling.text or "")
                    if 0 < len(text) <= _MAX_VALUE_LENGTH and not text.isdigit() and is_xml_text(text):
                        yield "other", f"{path}/{sibling.tag!s}[normalize-space() = {quote_literal(text)}]"
        child = element


def _is_closing_caption(is_marked: BoolArray, link_pages: IndexArray, texts: set[str]) -> bool:
    """Return True for a link such as "See all (12)": the last of many lists, with a count or a name that varies."""
    is_last = np.append(link_pages[:-1] != link_pages[1:], True)
    is_frequent = is_marked.sum() >= _PARAMETERS.min_caption_page_share * is_last.sum()
    return bool(is_frequent and is_last[is_marked].all()) and len(texts) > 1


def _compute_evidence(is_marked: BoolArray, link_pages: IndexArray, ranks: IndexArray, weights: FloatArray) -> float:
    """Return the log-likelihood ratio of a low seed rate on the marked links against the other links' rate.

    Clicks fall with rank, so a link is compared only with links at the same or a later rank.
    """
    exposures = np.bincount(link_pages, weights)[link_pages]
    later_weights, later_exposures = (
        np.bincount(ranks, values * ~is_marked)[::-1].cumsum()[::-1] for values in (weights, exposures)
    )
    rates = later_weights / np.maximum(later_exposures, 1e-9)
    expected, ratio = exposures[is_marked] @ rates[ranks[is_marked]], _PARAMETERS.seed_rate_ratio
    return float(weights[is_marked].sum() * math.log(ratio) + (1 - ratio) * expected)
