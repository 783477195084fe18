"""Labels that are bound to an element by its id, such as a tab to its panel."""

from collections.abc import Iterator

import numpy as np
from lxml import etree

from struclick_extractor.features.conditions import LabelLocator
from struclick_extractor.features.forest import Forest, NodeLayout
from struclick_extractor.features.vocabulary import Vocabulary
from struclick_shared.pages import Element

_LABELLED = LabelLocator("labelled")
_REFERRER_TAGS = ("a", "button", "li", "label")
_REFERENCE_PREFIXES = {"aria-controls": "", "href": "#", "data-target": "#", "data-bs-target": "#"}
_select_labels = etree.XPath("id(@aria-labelledby)")
_select_by_id = etree.XPath("id($id)")

type Reference = tuple[LabelLocator, Element, Element]
"""The locator, the label, and the element that it labels."""


def find_references(forest: Forest, layout: NodeLayout, vocabulary: Vocabulary) -> Iterator[Reference]:
    """Yield the references to the ancestors of the nodes of `layout`."""
    has_references = any(locator.relation == "reference" for locator in vocabulary.locators)
    if not (vocabulary.is_open or has_references or vocabulary.has_locator(_LABELLED)):
        return
    ancestors = np.flatnonzero(layout.has_nodes & (forest.child_counts > 0))
    for page_ancestors in map(forest.get_elements, np.split(ancestors, np.searchsorted(ancestors, forest.roots[1:]))):
        for element in page_ancestors if vocabulary.has_locator(_LABELLED) else ():
            if element.get("aria-labelledby"):
                yield from ((_LABELLED, label, element) for label in _select_labels(element))
        if vocabulary.is_open:
            yield from _find_panels(page_ancestors)
        elif has_references:
            yield from _find_referrers(page_ancestors)


def _find_panels(elements: list[Element]) -> Iterator[Reference]:
    """Yield the references whose target has a sibling with a reference too. That of "Skip to content" has none."""
    siblings = {
        element: [
            sibling
            for sibling in (element.getprevious(), element.getnext())
            if sibling is not None and sibling.get("id")
        ]
        for element in elements
        if element.get("id")
    }
    references = list(_find_referrers([*(element, *others) for element, others in siblings.items() if others]))
    targets = {target for _, _, target in references}
    return (reference for reference in references if not targets.isdisjoint(siblings.get(reference[2], ())))


def _find_referrers(elements: list[Element]) -> Iterator[Reference]:
    ids = {element.get("id") for element in elements} - {None}
    for label in elements[0].getroottree().iter(*_REFERRER_TAGS) if ids else ():
        for name, value in label.items():
            prefix = _REFERENCE_PREFIXES.get(name)
            if prefix is not None and value.startswith(prefix) and value[len(prefix) :] in ids:
                locator = LabelLocator("reference", str(label.tag), attribute=name)
                yield from ((locator, label, target) for target in _select_by_id(label, id=value[len(prefix) :]))
