"""Candidates for the entity name wrapper (section 3.3): an element, and the text around the name in it."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from lxml import etree

from struclick_extractor.induction.parameters import PARAMETERS
from struclick_extractor.induction.tag_paths import build_tag_path
from struclick_extractor.xpath.expressions import (
    build_class_test,
    get_class_stem,
    is_xml_text,
    is_xpath_name,
    quote_literal,
    split_classes,
)
from struclick_shared.text.names import WORD, make_entity_key, make_name_key

type ListedKeyFilter = Callable[[Iterable[str]], Collection[str]]
"""Returns those of the given entity keys that are in the category's entity list."""

MAX_NAME_LENGTH = 300
_TITLE_XPATHS = (
    "/descendant::title[1]",
    "/descendant::h1[1]",
    "/descendant::meta[@property = 'og:title'][1]/@content",
    "/descendant::h1[1]/text()[normalize-space()][1]",
    "/descendant::h1[2]",
    "/descendant::h2[1]",
)
_QUALIFIER = re.compile(r"\s+\([^()]*\)")
_TOKEN = re.compile(r"\w+|.")
_MAX_PREFIX_TOKENS, _MAX_SUFFIX_TOKENS = 4, 12


class NameRule(NamedTuple):
    element_xpath: str
    prefix: str
    suffix: str

    @property
    def xpath(self) -> str:
        text = f"normalize-space({self.element_xpath})"
        text = f"substring-after({text}, {quote_literal(self.prefix)})" if self.prefix else text
        return f"substring-before({text}, {quote_literal(self.suffix)})" if self.suffix else text

    @property
    def preference(self) -> tuple[int, int, NameRule]:
        """A sort key for equally accurate rules. A long prefix or suffix is the least likely to occur in a name."""
        return (*_TITLE_XPATHS, self.element_xpath).index(self.element_xpath), -len(self.prefix + self.suffix), self


class LabelledPage(NamedTuple):
    """A page that a searcher opened, with the keys of the entity in the query."""

    root: etree._Element
    entity_keys: Collection[str]


def propose_name_rules(pages: Sequence[LabelledPage], search_all_elements: bool) -> list[NameRule]:
    """Return the rules that match on at least two pages, with several lengths of prefix and suffix."""
    votes = Counter[NameRule]()
    for root, keys in pages:
        xpaths = [*_TITLE_XPATHS, *(_propose_element_xpaths(root, keys) if search_all_elements else ())]
        votes.update({*_propose_affixes(root, xpath, keys) for xpath in xpaths})
    ties: dict[tuple[str, int], list[NameRule]] = {}
    for rule in sorted((rule for rule in votes if votes[rule] > 1), key=lambda rule: (-votes[rule], rule.preference)):
        ties.setdefault((rule.element_xpath, votes[rule]), []).append(rule)
    # Among rules with equal votes, the longest and the shortest affixes represent the rest.
    return [*dict.fromkeys(rules[:3] + rules[-6:]) for rules in ties.values()][: PARAMETERS.names.max_rules]


def propose_tag_path_rules(pages: Sequence[LabelledPage]) -> list[NameRule]:
    """Return the paper's candidates: a tag path with all of the text around the name."""
    votes = Counter[NameRule]()
    for root, keys in pages:
        for path in dict.fromkeys(map(build_tag_path, _find_mentions(root, keys))):
            votes.update(NameRule(path, prefix, suffix) for prefix, suffix in _find_affixes(root, path, keys)[:1])
    return [rule for rule, _ in votes.most_common(PARAMETERS.names.max_rules)]


def _propose_affixes(root: etree._Element, xpath: str, keys: Collection[str]) -> Iterator[NameRule]:
    for prefix, suffix in _find_affixes(root, xpath, keys):
        starts = [token.start() for token in _TOKEN.finditer(prefix)]
        ends = [token.end() for token in _TOKEN.finditer(suffix)]
        for start in starts[:1] + starts[-_MAX_PREFIX_TOKENS:] or [0]:
            for end in ends[:_MAX_SUFFIX_TOKENS] + ends[-1:] or [0]:
                yield NameRule(xpath, prefix[start:], suffix[:end])


def _find_affixes(root: etree._Element, xpath: str, keys: Collection[str]) -> list[tuple[str, str]]:
    """Return the text before and after the name, and also around the name with its qualifier if it has one."""
    text = str(root.xpath(f"normalize-space({xpath})"))
    if len(text) > MAX_NAME_LENGTH or not is_xml_text(text) or not (span := _find_name_span(text, keys)):
        return []
    qualifier = _QUALIFIER.match(text, span[1])
    return [(text[: span[0]], text[end:]) for end in [span[1], *([qualifier.end()] if qualifier else [])]]


def _find_name_span(text: str, keys: Collection[str]) -> tuple[int, int] | None:
    words = [(word.start(), word.end(), make_name_key(word.group())) for word in WORD.finditer(text)]
    for index, (start, _, _) in enumerate(words):
        span_key = ""
        for _, end, word_key in words[index:]:
            span_key += word_key
            if span_key in keys:
                return start, end
            if not any(key.startswith(span_key) for key in keys):
                break
    return None


def _find_mentions(root: etree._Element, keys: Collection[str]) -> Iterator[etree._Element]:
    """Return the first elements whose own text contains the name."""

    def has_name(element: etree._Element) -> bool:
        text = "".join(element.itertext()) if element.tag in ("h1", "h2", "h3") else element.text or ""
        return 0 < len(text) <= MAX_NAME_LENGTH and any(key in make_name_key(text) for key in keys)

    return islice(filter(has_name, root.iter()), PARAMETERS.names.max_mentions)


def _propose_element_xpaths(root: etree._Element, keys: Collection[str]) -> Iterator[str]:
    for element in _find_mentions(root, keys):
        for anchor in (element, *islice(element.iterancestors(), 2)):
            if not is_xpath_name(anchor_tag := str(anchor.tag)) or not is_xpath_name(tag := str(element.tag)):
                continue
            tests = [
                build_class_test(token) for token in split_classes(anchor.get("class")) if not get_class_stem(token)
            ]
            tests += [
                f"@{name} = {quote_literal(value)}"
                for name in ("id", "itemprop", "aria-current")
                if (value := anchor.get(name)) and is_xml_text(value) and make_entity_key(value) not in keys
            ]
            steps = [""] if anchor is element else [f"/descendant::{tag}[1]", f"/descendant::{tag}[last()]"]
            yield from (f"/descendant::{anchor_tag}[{test}][1]{step}" for test in tests for step in steps)
        yield build_tag_path(element)
