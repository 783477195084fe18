"""Evaluation of the conditions that nodes satisfy through their ancestors and their ancestors' siblings."""

from functools import cache
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from struclick_extractor.features.arrays import IndexArray, NodeSet, factorize, join_keys, pack_intervals
from struclick_extractor.features.forest import Forest, NodeLayout
from struclick_extractor.features.label_scopes import LabelFinder, Labels
from struclick_extractor.features.markup_scopes import Scopes, find_markup_scopes
from struclick_extractor.features.vocabulary import Vocabulary
from struclick_extractor.xpath.expressions import normalize_space
from struclick_shared.pages import Element
from struclick_shared.pages.node_text import get_all_text


class LabelMatches(NamedTuple):
    """The arrays have one entry for each label and condition that it matches."""

    pages: IndexArray
    columns: IndexArray
    text_ids: IndexArray
    has_sibling_label: IndexArray
    texts: list[str]


def evaluate_tree_conditions(
    forest: Forest, layout: NodeLayout, vocabulary: Vocabulary
) -> tuple[NodeSet, LabelMatches]:
    """Return the nodes of `layout` that satisfy each column of `vocabulary`, and the labels that matched."""
    finder = LabelFinder(forest, layout, vocabulary)
    scopes = [(entry, False) for entry in find_markup_scopes(forest, layout, vocabulary)]
    matcher, matches = _LabelMatcher(forest, vocabulary, finder), []
    for labels in finder.find_labels():
        indices, columns, text_ids = matcher.match_labels(labels)
        scopes.append((Scopes(columns, labels.starts[indices], labels.stops[indices]), labels.is_excluded))
        has_sibling_label = np.broadcast_to(labels.has_sibling_label, len(labels.sources))[indices]
        matches.append([forest.pages[labels.sources[indices]], columns, text_ids, has_sibling_label])
    columns, starts, stops = np.concatenate([entry for entry, _ in scopes], axis=1)
    is_excluded = np.repeat([flag for _, flag in scopes], [len(entry.columns) for entry, _ in scopes])
    shape = len(vocabulary.columns), int(layout.word_counts.sum())
    nodes = pack_intervals(shape, columns, layout.offsets[starts], layout.offsets[stops], is_excluded)
    pages, columns, text_ids, has_sibling_label = np.concatenate(matches, axis=1)
    return nodes, LabelMatches(
        pages, columns, text_ids, has_sibling_label, [normalize_space(text) for text, _ in matcher.text_ids]
    )


class _LabelMatcher:
    def __init__(self, forest: Forest, vocabulary: Vocabulary, finder: LabelFinder) -> None:
        self.text_ids: dict[tuple[str, tuple[str, ...]], int] = {}
        """The distinct pairs of a label's text and the texts of its controls."""
        self._forest, self._vocabulary, self._locators = forest, vocabulary, finder.locators
        self._read_content = cache(_read_open_label if vocabulary.is_open else _read_label)

    def match_labels(self, labels: Labels) -> tuple[IndexArray, IndexArray, IndexArray]:
        """Return the index in `labels`, the column and the text id of each match."""
        sources, inverse = np.unique(labels.sources, return_inverse=True)
        elements = self._forest.get_elements(sources)
        if labels.text_part == "content":
            text_indices, texts = factorize(map(self._read_content, elements))
        else:
            text_indices, strings = factorize(map(attrgetter(labels.text_part), elements))
            texts = [(string or "", ()) for string in strings]
        locator_count, list_columns = len(self._locators), self._vocabulary.list_label_columns
        pairs, keys = np.unique(text_indices[inverse] * locator_count + labels.locator_ids, return_inverse=True)
        pair_list = pairs.tolist()

        def match_pair(key: int) -> list[int]:
            text_index, locator_id = divmod(pair_list[key], locator_count)
            (text, controls), locator = texts[text_index], self._locators[locator_id]
            columns = list_columns(locator, text)
            return list(set(columns).difference(*(list_columns(locator, c) for c in controls))) if controls else columns

        indices, columns = join_keys(keys, match_pair)
        if labels.tables is not None:
            _, groups = np.unique(labels.tables[indices] * (columns.max(initial=0) + 1) + columns, return_inverse=True)
            first_sources = np.full(len(groups), len(self._forest.elements))
            np.minimum.at(first_sources, groups, labels.sources[indices])
            is_first = labels.sources[indices] == first_sources[groups]
            indices, columns = indices[is_first], columns[is_first]
        _, text_ids = join_keys(
            text_indices[inverse[indices]], lambda key: [self.text_ids.setdefault(texts[key], len(self.text_ids))]
        )
        return indices, columns, text_ids


def _read_label(element: Element) -> tuple[str, tuple[str, ...]]:
    return get_all_text(element) if len(element) else element.text or "", ()


def _read_open_label(element: Element) -> tuple[str, tuple[str, ...]]:
    """A link after a label's own text is a control, such as "edit", and its words identify no list."""
    text, link_texts = _read_label(element)[0], (get_all_text(link).strip() for link in element.iterdescendants("a"))
    return text, tuple(link_text for link_text in link_texts if not text.lstrip().startswith(link_text))
