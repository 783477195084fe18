"""Induction of the XPaths that lead from an item's node to its fields."""

import re
from collections.abc import Iterator, Sequence

from struclick_extractor.extraction.item_selector import read_string
from struclick_extractor.values.document import Document, Element, Occurrence, compile_xpath, find_common_ancestor
from struclick_extractor.values.locators import propose_relative_paths
from struclick_extractor.values.matching import compute_fit
from struclick_extractor.values.text_cuts import find_span
from struclick_extractor.xpath.expressions import is_xml_text, is_xpath_name, normalize_space, quote_literal
from struclick_shared.models.item import Item

type ItemNode = tuple[Document, Element, Item]
_MAX_GENERATING_ITEMS = 4
_MAX_TESTED_ITEMS = 60
_MAX_OCCURRENCES = 3
_MIN_HIT_FRACTION = 0.5
_MAX_INITIAL_MISSES = 6
_MIN_LOSS_DIFFERENCE = 1e-6
_LAST_TOKEN = re.compile(r"\W*[^\W\d]+\W*$")
_LAST_DELIMITER = re.compile(r"\s*[^\w\s]+\s*$")
_FIRST_TOKEN = re.compile(r"\s*(?:[^\w\s]|\w+)")


def learn_field_xpaths(nodes: Sequence[ItemNode]) -> dict[str, str]:
    """Return the cheapest XPath among those that reproduce most values of each field. A field with none is omitted."""
    xpaths = {}
    for field in dict.fromkeys([*item.fields for _, _, item in nodes]):
        known = [(document, node, item.fields[field]) for document, node, item in nodes if field in item.fields]
        known = known[:: len(known) // _MAX_TESTED_ITEMS + 1]
        candidates = sorted({*_propose_xpaths(*entry) for entry in known[:_MAX_GENERATING_ITEMS]})
        max_loss = (1 - _MIN_HIT_FRACTION) * len(known)
        for _, xpath in candidates:
            loss = 0.0
            for count, (document, node, text) in enumerate(known, 1):
                loss += 1 - compute_fit([text], [read_string(compile_xpath(xpath), node, document.page)])
                if loss > max_loss or loss == count == _MAX_INITIAL_MISSES:
                    break
            else:
                xpaths[field], max_loss = xpath, loss - _MIN_LOSS_DIFFERENCE
            if max_loss < 0:
                break
    return xpaths


def _propose_xpaths(document: Document, node: Element, value: str) -> Iterator[tuple[float, str]]:
    order = {element: index for index, element in enumerate(document.page.root.iter())}

    def get_distance(occurrence: Occurrence) -> tuple[int, int]:
        depth = len(list(find_common_ancestor(node, occurrence.element).iterancestors()))
        return -depth, abs(order[occurrence.element] - order[node])

    for occurrence in sorted(document.find_occurrences(value), key=get_distance)[:_MAX_OCCURRENCES]:
        element, attribute = occurrence.element, occurrence.attribute
        steps = (
            [(1.0, f"/@{attribute}")] if is_xpath_name(attribute) else [(0.0, ""), (0.5, "/text()[normalize-space()]")]
        )
        paths = [(a + b, f".{path}{step}") for a, path in propose_relative_paths(node, element) for b, step in steps]
        # An inline element may be missing in other rows, where its parent has the text.
        if not attribute and (parent := element.getparent()) is not None and len(parent) == 1:
            paths += [(cost, f".{path}") for cost, path in propose_relative_paths(node, parent)]
        paths += [(0.3 + 0.1 * up, f".{'/..' * up}/following-sibling::node()[1]/self::text()") for up in range(2)]
        for cost, path in paths:
            path = path.removeprefix("./")
            yield cost, path
            text = normalize_space(str(node.xpath(f"string({path})")))
            if (span := find_span(text, occurrence.text)) and span != (0, len(text)) and is_xml_text(text):
                yield from ((cost + 1, xpath) for xpath in _propose_substrings(path, text[: span[0]], text[span[1] :]))


def _propose_substrings(path: str, before: str, after: str) -> Iterator[str]:
    prefixes = {match[0] for regex in (_LAST_DELIMITER, _LAST_TOKEN) if (match := regex.search(before))}
    # The last word with its spaces, as in "Tom Hanks as Forrest".
    for prefix in sorted(prefixes) or [""]:
        xpath = f"normalize-space({path})"
        xpath = f"substring-after({xpath}, {quote_literal(prefix)})" if prefix else xpath
        if suffix := _FIRST_TOKEN.match(after):
            literal = quote_literal(suffix[0])
            xpath = f"substring-before(concat({xpath}, {literal}), {literal})"
        yield xpath
