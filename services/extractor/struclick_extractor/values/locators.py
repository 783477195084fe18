"""Candidate XPaths for an element that holds a value: an anchor that is found by a label or an attribute, and a path.

A cost is in nats, and estimates how unlikely the XPath is to select the same kind of value on other pages.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from struclick_extractor.values.document import Document, Element, TextNode, find_common_ancestor
from struclick_extractor.values.intent_words import compute_word_overlap
from struclick_extractor.values.matching import fold_text
from struclick_extractor.xpath.expressions import (
    build_class_test,
    build_stem_test,
    get_class_stem,
    is_hash_like,
    is_xml_text,
    is_xpath_name,
    normalize_space,
    quote_literal,
    split_classes,
)
from struclick_shared.pages.node_text import HEADING_TAGS

LABEL_TAGS = frozenset({*HEADING_TAGS, "th", "dt", "b", "strong", "label", "caption", "legend", "summary"})
MAX_LABEL_LENGTH = 60
_NAMING_ATTRIBUTES = re.compile(r"id|itemprop|property|name|rel|aria-label|data-[\w-]+")
_MAX_ANCHOR_DEPTH = 7
_MAX_LABEL_DISTANCE = 400
"""In text nodes."""
_MAX_LABELS = 7
_INTENT_BONUS = 2.0
_STEP_COST = 0.15
_TAIL_COST = 0.9
INLINE_LABEL = re.compile(r"[^:：\d]{2,40}[:：](?=.)(?!//)")
_ANY_COLUMN_COST = 2.0


class Locator(NamedTuple):
    cost: float
    anchor: str
    path: str


def propose_locators(document: Document, element: Element, text_index: int, intent: str) -> Iterator[Locator]:
    """`text_index` is that of the text node in which the value starts, or -1 for a value in an attribute."""
    ancestors = [element, *element.iterancestors()]
    for depth, ancestor in enumerate(ancestors):
        paths = None
        for cost, anchor in _propose_attribute_anchors(ancestor, intent) if depth <= _MAX_ANCHOR_DEPTH else ():
            paths = paths or list(propose_paths(ancestors[:depth][::-1]))
            matches = document.select_nodes(anchor, "")
            variants = [(cost, anchor)]
            if ancestor in matches:
                position = matches.index(ancestor) + 1
                variants.append((cost + (0.7 if position == 1 else 2.5), f"{anchor}[{position}]"))
            yield from (Locator(a + b, variant, path) for a, variant in variants for b, path in paths)
    yield from (Locator(3.0 + cost, "/*", path) for cost, path in propose_paths(ancestors[-2::-1]))
    for rank, label in enumerate(_find_labels(document, ancestors, text_index)):
        paths = list(propose_relative_paths(label.parent, element))
        # A label with a colon that does not name the intent belongs to the text that follows it directly.
        is_foreign = rank > 0 and ":" in label.text and not compute_word_overlap(label.text, intent)
        distance_cost = min(1.5, 0.6 * rank) + 0.7 * is_foreign
        for cost, anchor in _propose_label_anchors(label, intent, has_scope=not rank):
            yield from (Locator(cost + distance_cost + path_cost, anchor, path) for path_cost, path in paths)
    if text_index >= 0 and (node := document.text_nodes[text_index]).parent is element:
        yield from _propose_inline_label_locators(node, intent)


def propose_tail_locators(document: Document, text_index: int, intent: str) -> Iterator[Locator]:
    """Yield locators of a text node that follows a label's element, as in `<b>Height:</b> 6-9<br>`."""
    node, label = document.text_nodes[text_index], document.text_nodes[max(0, text_index - 1)]
    if node.previous is not None and label is not node and _can_be_label(label):
        chain = [label.parent, *label.parent.iterancestors()]
        if node.parent in chain[1:]:
            parent_path = "/.." * (chain.index(node.parent) - 1)
            # If the value is empty, the next node with text is the next label, and nothing is selected.
            step = "node()[normalize-space()][1]/self::text()"
            for cost, anchor in _propose_label_anchors(label, intent, has_scope=True):
                yield Locator(cost + _TAIL_COST, anchor, f"{parent_path}/following-sibling::{step}")


def _propose_inline_label_locators(node: TextNode, intent: str) -> Iterator[Locator]:
    """Yield locators of an element whose text has both the label and the value, as in `<li>Height: 6-9</li>`."""
    if (match := INLINE_LABEL.match(normalize_space(node.text))) and is_xml_text(match[0]):
        cost = 0.5 - _INTENT_BONUS * compute_word_overlap(match[0], intent)
        test = f"text()[starts-with(normalize-space(), {quote_literal(match[0])})]"
        for tag_cost, tag in ((0.0, _get_tag(node.parent)), (0.5, "*")):
            yield Locator(cost + tag_cost, anchor := f"/descendant::{tag}[{test}]", "")
            yield Locator(cost + tag_cost + 0.6, f"{anchor}[1]", "")


def propose_relative_paths(source: Element, target: Element) -> Iterator[tuple[float, str]]:
    """Yield paths that go up from `source`, then to a sibling if necessary, and then down to `target`."""
    common = find_common_ancestor(source, target)
    upward, downward = _list_steps(common, source), _list_steps(common, target)
    if not upward or not downward:
        yield from ((0.05 * len(upward) + cost, "/.." * len(upward) + path) for cost, path in propose_paths(downward))
        return
    if len(upward) > _MAX_ANCHOR_DEPTH:
        return
    parent_path = "/.." * (len(upward) - 1)
    for sibling_cost, sibling_path in _propose_sibling_paths(upward[0], downward[0], source):
        for cost, path in propose_paths(downward[1:]):
            yield 0.05 * len(upward) + sibling_cost + cost, parent_path + sibling_path + path


def propose_paths(steps: Sequence[Element]) -> Iterator[tuple[float, str]]:
    """Yield paths down through `steps`, which test the tags, and the classes or the positions of some."""
    if not steps:
        yield 0.0, ""
        return
    base_cost, indexes = _STEP_COST * len(steps), range(len(steps))
    tags, classed = [_get_tag(step) for step in steps], [_get_classed_tag(step) for step in steps]
    positions = [len(list(step.itersiblings(str(step.tag), preceding=True))) + 1 for step in steps]
    costs = [0.5 if position == 1 or tag == "td" else 1.3 for tag, position in zip(tags, positions, strict=True)]
    # A table's columns differ in meaning, so a path to a cell should say which one it selects.
    cell_costs = [
        _ANY_COLUMN_COST * (tag == "td" and len(step.xpath("../td")) > 1) for tag, step in zip(tags, steps, strict=True)
    ]
    class_cost = sum(cost for cost, test in zip(cell_costs, classed, strict=True) if test == "td")
    yield base_cost + class_cost, "".join(f"/{test}" for test in classed)
    yield base_cost + 0.3 + sum(cell_costs), "".join(f"/{tag}" for tag in tags)
    yield base_cost + 0.2 + class_cost, f"/descendant::{classed[-1]}"
    yield base_cost + 0.6, f"/descendant::{classed[-1]}[1]"
    near_indexes = indexes[-5:]
    subsets = [{*indexes}, *({*indexes} - {index} for index in near_indexes), *({index} for index in near_indexes)]
    subsets += [{*indexes[:index]} for index in near_indexes]
    for subset in dict.fromkeys(map(frozenset, filter(None, subsets))):
        path = "".join(
            f"/{tags[index]}[{positions[index]}]" if index in subset else f"/{tags[index]}" for index in indexes
        )
        yield base_cost + 0.1 + sum(costs[index] if index in subset else cell_costs[index] for index in indexes), path


def _list_steps(ancestor: Element, element: Element) -> list[Element]:
    chain = [element, *element.iterancestors()]
    return chain[: chain.index(ancestor)][::-1]


def _get_tag(element: Element) -> str:
    return tag if is_xpath_name(tag := str(element.tag)) else "*"


def _get_classed_tag(element: Element) -> str:
    return _get_tag(element) + _build_class_predicate(element.get("class", ""))


@lru_cache(maxsize=10_000)
def _build_class_predicate(classes: str) -> str:
    return next((f"[{test}]" for _, test in _propose_class_tests(classes)), "")


def _propose_class_tests(classes: str) -> Iterator[tuple[str, str]]:
    """Yield the text that each test looks for, and the test."""
    tokens = split_classes(classes)
    stable_tokens = [token for token in tokens if not get_class_stem(token) and not is_hash_like(token)]
    if tokens and tokens == stable_tokens and is_xml_text(classes):
        yield classes, f"@class = {quote_literal(classes)}"
    for token in tokens[:4] if len(tokens) > 1 or not stable_tokens else ():
        stem = get_class_stem(token)
        yield stem or token, build_stem_test(stem) if stem else build_class_test(token)


def _propose_attribute_anchors(element: Element, intent: str) -> Iterator[tuple[float, str]]:
    tag = _get_tag(element)
    if tag in ("h1", "title", "time", "address", "main", "article"):
        yield 1.5, f"/descendant::{tag}"
    tests = [
        (1.5 + 0.1 * bool(index), *test) for index, test in enumerate(_propose_class_tests(element.get("class", "")))
    ]
    tests += [
        (1.8 if name.startswith("data-") else 1.2, value, f"@{name} = {quote_literal(value)}")
        for name, value in element.items()
        if _NAMING_ATTRIBUTES.fullmatch(name) and 0 < len(value) <= MAX_LABEL_LENGTH and is_xml_text(value)
    ][:4]
    for cost, text, test in tests:
        cost += any(map(str.isdigit, text)) - _INTENT_BONUS * compute_word_overlap(text, intent)
        yield cost, f"/descendant::{tag}[{test}]"


def _find_labels(document: Document, ancestors: Sequence[Element], text_index: int) -> list[TextNode]:
    """Return the two texts before the value, and the first text of some earlier siblings of each ancestor."""
    preceding = document.text_nodes[max(0, text_index - _MAX_LABEL_DISTANCE) : max(0, text_index)]
    labels = list(islice(filter(_can_be_label, reversed(preceding[-4:])), 2))
    first_texts: dict[Element, TextNode] = {}
    for node in preceding:
        for element in (node.parent, *node.parent.iterancestors()):
            if first_texts.setdefault(element, node) is not node:
                break
    for ancestor in ancestors[:_MAX_ANCHOR_DEPTH]:
        # Of the siblings with one tag and class, the nearest is the likeliest label.
        siblings = [sibling for sibling in ancestor.itersiblings(preceding=True) if sibling in first_texts]
        nearest = {_get_classed_tag(sibling): sibling for sibling in reversed(siblings)}
        labels += islice((first_texts[sibling] for sibling in siblings if sibling in nearest.values()), 3)
        if text_index < 0 and (previous := ancestor.getprevious()) is not None and previous.text:
            labels.append(TextNode(previous, None, previous.text))
    return list(dict.fromkeys(filter(_can_be_label, labels)))[:_MAX_LABELS]


def _can_be_label(node: TextNode) -> bool:
    return len(node.text.strip()) <= MAX_LABEL_LENGTH and bool(fold_text(node.text)) and is_xml_text(node.text)


def _propose_label_anchors(label: TextNode, intent: str, has_scope: bool) -> Iterator[tuple[float, str]]:
    """If `has_scope`, one anchor requires the label's container, for pages that have the label elsewhere too."""
    text = normalize_space(label.text)
    is_label = ":" in text or label.parent.tag in LABEL_TAGS
    cost = (0.3 if is_label else 1.0) - _INTENT_BONUS * compute_word_overlap(text, intent)
    spellings = [[text]]
    # "Director:" is "Directors:" on a page that has two.
    if match := re.fullmatch(r"(.*?[a-z])s?(\W*)", text):
        spellings.append([match[1] + plural + match[2] for plural in ("", "s")])
    for index, texts in enumerate(spellings):
        test = " or ".join(f"normalize-space() = {quote_literal(each)}" for each in texts)
        anchor = f"/descendant::{_get_tag(label.parent)}[text()[{test}]]"
        yield cost + 0.05 * index, anchor
        if not index:
            yield cost + 0.6, f"{anchor}[1]"
            scopes = filter(None, map(_get_container_test, label.parent.iterancestors()))
            for scope in islice(scopes, 1 if has_scope else 0):
                yield cost + 0.7, f"{anchor}[ancestor::{scope}]"


def _get_container_test(element: Element) -> str:
    """Return an XPath step for `element` if it is a block with a stable id or class, and no row."""
    if element.tag not in ("table", "div", "dl", "ul", "section") or len(element) < 3:
        return ""
    if re.fullmatch(r"[A-Za-z_-]+", element_id := element.get("id", "")):
        return f"{element.tag!s}[@id = '{element_id}']"
    return test if "[" in (test := _get_classed_tag(element)) else ""


def _propose_sibling_paths(start: Element, target: Element, source: Element) -> Iterator[tuple[float, str]]:
    """Yield steps from `start`, which contains `source`, to its sibling `target`."""
    axis, siblings = "following-sibling", list(start.itersiblings())
    if target not in siblings:
        axis, siblings = "preceding-sibling", list(start.itersiblings(preceding=True))
    siblings = siblings[: siblings.index(target) + 1]
    tag, classed = _get_tag(target), _get_classed_tag(target)
    if len(siblings) == 1:
        yield 0.0, f"/{axis}::*[1]/self::{classed}"
        yield 0.1, f"/{axis}::*[1]"
    position = sum(sibling.tag == target.tag for sibling in siblings)
    yield 0.3 + min(2.0, 0.7 * (position - 1)), f"/{axis}::{tag}[{position}]"
    yield 0.7, f"/{axis}::{classed}[1]"
    yield 0.9, f"/{axis}::{classed}"
    # All siblings up to the next one that is like the label's.
    if axis == "following-sibling" and (texts := [text for text in source.xpath("text()") if text.strip()]):
        peers = {_get_classed_tag(start), _get_tag(start)}
        if start.get("id") and is_xml_text(start.get("id", "")):
            peers.add(f"{_get_tag(start)}[@id]")
        test = f"descendant::text()[normalize-space() = {quote_literal(normalize_space(texts[0]))}]"
        for peer in sorted(peers) if is_xml_text(texts[0]) else ():
            for cost, step in ((0.4, classed), (0.5, tag)):
                yield cost, f"/{axis}::{step}[not(self::{peer})][preceding-sibling::{peer}[1][{test}]]"
