"""Candidate rules that reproduce one page's example."""

import heapq
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from struclick_extractor.values.document import Document, Element, Occurrence
from struclick_extractor.values.locators import Locator, propose_locators, propose_tail_locators
from struclick_extractor.values.matching import compute_fit, fold_text
from struclick_extractor.values.text_cuts import TextCut, propose_cuts
from struclick_extractor.xpath.expressions import is_xpath_name
from struclick_shared.models.item import Item
from struclick_shared.models.seed import SeedOrigin
from struclick_shared.models.wrapper import DocumentKind, ItemRule
from struclick_shared.pages.text_lines import BLOCK_TAGS, cut_text

_MAX_OCCURRENCES = 8
_MAX_PARTIAL_OCCURRENCES = 4
_MAX_CONTAINER_DEPTH = 4
_MAX_EXTRA_CHARACTERS = 1000
"""In a container, beyond those of the example."""
_MAX_TESTS = 6000
_MAX_COST_RANGE = 4.0
"""Above the cheapest candidate that reproduces the example exactly."""
_FIT_WEIGHT = 20
_MAX_NODES = 3000
_MAX_CANDIDATES_PER_ANCHOR = 10
_MAX_CANDIDATES = 80
_RECALL_WEIGHTS = {SeedOrigin.SELECTION: math.inf, SeedOrigin.EXAMPLE: 16.0, SeedOrigin.CATALOG: 3.0}
_MAX_NODES_FOR_ONE_ITEM = 40
_MIN_FIT = 0.25
_MIN_HIT_FITS = {SeedOrigin.EXAMPLE: _MIN_FIT, SeedOrigin.LABEL: 0.8}
"""A person may list a few of many items. A list that was read from the page itself must be reproduced closely."""
_LINK_BONUS = 0.3
_RANK_COST = 0.3
"""Of equal values, such as a total and its only part, the first is likelier to be the example."""
_INNER_COST = 0.5
"""For an inline element whose parent has the same text here, and may have the rest of the value on another page."""


class Example(NamedTuple):
    document: Document
    items: Sequence[Item]
    origin: SeedOrigin = SeedOrigin.LABEL
    source: str = ""

    @property
    def names(self) -> list[str]:
        return [item.name for item in self.items]

    def compute_fit(self, texts: Sequence[str]) -> float:
        """A person's list often has only some of the page's items, and a selection says nothing of the others."""
        is_single = len(self.items) == 1 and self.origin is not SeedOrigin.SELECTION
        recall_weight = 1.0 if is_single else _RECALL_WEIGHTS.get(self.origin, 1.0)
        return compute_fit(self.names, texts, recall_weight)

    def is_reproduced(self, texts: Sequence[str]) -> bool:
        return self.compute_fit(texts) >= _MIN_HIT_FITS.get(self.origin, 0.5)


class Candidate(NamedTuple):
    kind: DocumentKind
    anchor: str
    path: str
    regex: str = ""
    separator: str = ""

    def read_texts(self, document: Document) -> tuple[str, ...]:
        document = document.get_document(self.kind)
        nodes = document.select_nodes(self.anchor, self.path)[:_MAX_NODES]
        return tuple(dict.fromkeys([*cut_text(document.read_text(node), self.regex, self.separator) for node in nodes]))

    def build_rule(self) -> ItemRule:
        xpath = self.anchor + self.path
        return ItemRule(xpath=xpath, kind="text", source=self.kind, regex=self.regex, separator=self.separator)


def make_candidate(rule: ItemRule) -> Candidate:
    return Candidate(rule.source, rule.xpath, "", rule.regex, rule.separator)


def propose_candidates(
    example: Example, probes: Sequence[Document], intent: str, kind: DocumentKind
) -> dict[Candidate, float]:
    """Return the costs of the rules on the tree of `kind` that best reproduce `example`.

    A rule that selects nothing on some of the other pages `probes` may test this page's own data, so it displaces only
    rules of its anchor that answer as many.
    """
    costs: dict[Candidate, float] = {}
    document = example.document.get_document(kind)
    is_single = len(example.items) == 1 and example.origin is not SeedOrigin.SELECTION
    max_node_count = _MAX_NODES_FOR_ONE_ITEM if is_single else _MAX_NODES
    ranks: dict[Candidate, float] = {}
    fit_by_result: dict[object, float] = {}
    groups: dict[Candidate, tuple[str, int]] = {}
    exact_counts, max_cost = Counter[tuple[str, int]](), math.inf
    # Where examples may be wrong, many pages have none of them, and the search on those must end early.
    max_test_count = _MAX_TESTS // (1 if example.origin in (SeedOrigin.EXAMPLE, SeedOrigin.SELECTION) else 4)
    for cost, candidate in heapq.merge(*_list_candidate_streams(document, example.names, intent, kind)):
        if cost > max_cost or len(costs) >= max_test_count:
            break
        if candidate in costs:
            continue
        costs[candidate] = cost
        # Costs ascend, so no candidate displaces an earlier one that is exact and general.
        if exact_counts[candidate.anchor, len(probes)] >= _MAX_CANDIDATES_PER_ANCHOR:
            continue
        if (result := (document.select_nodes(candidate.anchor, candidate.path), *candidate[3:])) not in fit_by_result:
            is_plausible = len(result[0]) <= max_node_count
            fit_by_result[result] = example.compute_fit(candidate.read_texts(example.document)) if is_plausible else 0
        if (fit := fit_by_result[result]) < _MIN_FIT:
            continue
        group = groups[candidate] = candidate.anchor, sum(bool(candidate.read_texts(probe)) for probe in probes)
        is_general = not probes or group[1] > 0
        ranks[candidate] = cost - _FIT_WEIGHT * fit + _MAX_COST_RANGE * (not is_general)
        if fit == 1 and is_general and exact_counts[group] < _MAX_CANDIDATES_PER_ANCHOR:
            exact_counts[group] += 1
            max_cost = min(max_cost, cost + _MAX_COST_RANGE) if exact_counts.total() < _MAX_CANDIDATES else -math.inf
    members: dict[tuple[str, int], list[Candidate]] = {}
    for candidate in (ranked := sorted(ranks, key=ranks.__getitem__)):
        members.setdefault(groups[candidate], []).append(candidate)
    retained = {*group[:_MAX_CANDIDATES_PER_ANCHOR] for group in members.values()}
    return {
        candidate: costs[candidate] for candidate in [each for each in ranked if each in retained][:_MAX_CANDIDATES]
    }


def _list_candidate_streams(
    document: Document, names: Sequence[str], intent: str, kind: DocumentKind
) -> Iterator[Iterator[tuple[float, Candidate]]]:
    """Yield iterators of candidates by ascending cost. Start from the first of `names` that the page has."""

    @cache
    def list_locators(element: Element, text_index: int) -> list[Locator]:
        return sorted(propose_locators(document, element, text_index, intent))

    def iterate_candidates(
        locators: Sequence[Locator], node_cost: float, step: str, cut: TextCut, rank: int
    ) -> Iterator[tuple[float, Candidate]]:
        for cost, anchor, path in locators:
            total_cost = node_cost + cost + cut.cost + _RANK_COST * min(rank, 2)
            yield total_cost, Candidate(kind, anchor, path + step, cut.regex, cut.separator)

    found = ((index, document.find_occurrences(name)) for index, name in enumerate(names[:3]))
    start, occurrences = next((pair for pair in found if pair[1]), (0, []))
    max_length = sum(map(len, names)) + _MAX_EXTRA_CHARACTERS

    def get_rank(occurrence: Occurrence) -> tuple[bool, int]:
        text = "" if occurrence.attribute else document.text_nodes[occurrence.text_index].text.strip()
        return not occurrence.is_whole or bool(occurrence.attribute), 0 if occurrence.is_whole else len(text) or 100

    if len(names) > start + 1:  # In the list, the second value follows the first.
        next_indexes = [each.text_index for each in document.find_occurrences(names[start + 1])]
        occurrences.sort(
            key=lambda each: min((i - each.text_index for i in next_indexes if i >= each.text_index), default=0)
        )
    ranked = sorted(occurrences, key=get_rank)[:_MAX_OCCURRENCES]
    for rank, occurrence in enumerate(ranked[: sum(each.is_whole for each in ranked) + _MAX_PARTIAL_OCCURRENCES]):
        values = [occurrence.text, *names[start + 1 :]]
        if not occurrence.attribute:
            text = " ".join(document.text_nodes[occurrence.text_index].text.split())
            locators = sorted(propose_tail_locators(document, occurrence.text_index, intent))
            for cut in propose_cuts(text, values) if locators else ():
                yield iterate_candidates(locators, 0.0, "", cut, rank)
        for node_cost, element, step, text in _list_containers(document, occurrence):
            for cut in propose_cuts(text, values) if len(text) <= max_length else ():
                yield iterate_candidates(list_locators(element, occurrence.text_index), node_cost, step, cut, rank)


def _list_containers(document: Document, occurrence: Occurrence) -> Iterator[tuple[float, Element, str, str]]:
    """Yield the nodes whose text has the value, each as a cost, an element, the step from it, and the text."""
    element, attribute = occurrence.element, occurrence.attribute
    if attribute:
        if is_xpath_name(attribute):
            text = document.read_text(element.xpath(f"@{attribute}")[0])
            yield 0.7 if attribute in ("content", "datetime") else 2.0, element, f"/@{attribute}", text
        return
    node = document.text_nodes[occurrence.text_index]
    if node.parent is element and len(element):
        own_texts = element.xpath("text()[normalize-space()]")
        text = " ".join(node.text.split())
        yield 1.0, element, "/text()", text
        if node.text in own_texts:
            position = own_texts.index(node.text) + 1
            yield 0.7 if position == 1 else 2.5, element, f"/text()[normalize-space()][{position}]", text
    # A value that is a link's whole text stays a link, of which another page may have several.
    key, is_link = fold_text(occurrence.text), False
    for container in [element, *element.iterancestors()][:_MAX_CONTAINER_DEPTH]:
        text = document.read_text(container)
        is_whole = fold_text(text) == key
        if container.tag == "a" and is_whole:
            yield -_LINK_BONUS, container, "", text
            is_link = True
        else:
            parent = container.getparent()
            is_inner = container.tag not in BLOCK_TAGS and parent is not None and document.read_text(parent) == text
            yield _LINK_BONUS * is_link + _INNER_COST * is_inner, container, "", text
        if container.tag in BLOCK_TAGS and not is_whole and (container is not element or len(text) > 200):
            return
