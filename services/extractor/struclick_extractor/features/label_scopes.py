"""The candidate labels of a forest, each with the range of elements that it labels; see `LabelLocator`."""

from collections.abc import Iterator
from functools import cached_property
from itertools import count
from operator import attrgetter
from typing import Literal, NamedTuple

import numpy as np

from struclick_extractor.features.arrays import BoolArray, IndexArray, join_keys, rank_in_groups
from struclick_extractor.features.conditions import HEADING_TAGS, MAX_ROW_ELEMENTS, LabelLocator, LabelRelation
from struclick_extractor.features.forest import Forest, NodeLayout
from struclick_extractor.features.references import find_references
from struclick_extractor.features.vocabulary import Vocabulary
from struclick_extractor.xpath.expressions import split_classes

_MAX_WRAPPER_DEPTH = 3
_NON_LABEL_TAGS = ("a", "head", "script", "style", "noscript", "svg")
_MAX_LABEL_ELEMENTS = 30


class Labels(NamedTuple):
    """The arrays have one entry for each label and range. `sources` are the elements that have the labels' texts."""

    locator_ids: IndexArray
    sources: IndexArray
    starts: IndexArray
    stops: IndexArray
    has_sibling_label: BoolArray | bool = False
    is_excluded: bool = False
    """If true, the ranges are exceptions within other ranges of the same labels."""
    text_part: Literal["content", "text", "tail"] = "content"
    tables: IndexArray | None = None
    """For column headers: of the headers of one table that match a condition, only the first counts."""

    def filter_entries(self, is_retained: BoolArray) -> Labels:
        return Labels._make(field[is_retained] if isinstance(field, np.ndarray) else field for field in self)


class LabelFinder:
    """Finds the labels at the vocabulary's locators that may apply to the nodes of `layout`."""

    def __init__(self, forest: Forest, layout: NodeLayout, vocabulary: Vocabulary) -> None:
        self.locators: list[LabelLocator] = []
        self._forest, self._layout, self._vocabulary = forest, layout, vocabulary
        self._locator_ids: dict[LabelLocator, int] = {}
        has_nodes = layout.has_nodes | (forest.depths == 0)
        self._children = np.flatnonzero(has_nodes[forest.parents] & (forest.depths > 0))
        self._is_heading = forest.has_tag(*HEADING_TAGS)
        self._headings = np.flatnonzero(self._is_heading)

    def find_labels(self) -> Iterator[Labels]:
        forest, children, parents = self._forest, self._children, self._forest.parents[self._children]
        yield from self._find_preceding_siblings()
        yield from self._find_wrapped_headings()
        firsts = children[children == parents + 1]
        indices, ids = self._join_tags("first", forest.parents[firsts])
        yield self._filter_labels(
            Labels(ids, firsts := firsts[indices], forest.stops[firsts], forest.stops[firsts - 1])
        )
        besides = children[(forest.child_counts[parents] <= MAX_ROW_ELEMENTS) & ~self._is_heading[children]]
        indices, ids = self._join_tags("beside", besides)
        yield self._filter_labels(Labels(ids, besides := besides[indices], forest.parents[besides] + 1, besides))
        leads = np.flatnonzero(self._layout.has_nodes & (forest.child_counts > 0))
        indices, ids = self._join_tags("lead", leads)
        yield self._filter_labels(
            Labels(ids, leads := leads[indices], leads + 1, forest.stops[leads], text_part="text")
        )
        for locator_id in self._list_ids(LabelLocator("tail")):
            nodes = self._layout.nodes
            yield Labels(np.full(len(nodes), locator_id), nodes, nodes, nodes + 1, text_part="tail")
        for locator_id in self._list_ids(LabelLocator("colon")):
            yield from map(self._filter_labels, self._find_colon_texts(locator_id))
        yield from self._find_column_headers()
        references = list(find_references(forest, self._layout, self._vocabulary))
        element_indices = dict(zip(forest.elements, count(), strict=False)) if references else {}
        entries = [
            (locator_id, element_indices[label], element_indices[target])
            for locator, label, target in references
            for locator_id in self._list_ids(locator)
        ]
        ids, sources, targets = np.array(entries, np.intp).reshape(-1, 3).T
        yield Labels(ids, sources, targets + 1, forest.stops[targets])

    def _list_ids(self, *locators: LabelLocator) -> list[int]:
        """Return the index in `self.locators` of each of `locators` that the vocabulary has."""
        for locator in filter(self._vocabulary.has_locator, locators):
            if self._locator_ids.setdefault(locator, len(self.locators)) == len(self.locators):
                self.locators.append(locator)
        return [self._locator_ids[locator] for locator in locators if locator in self._locator_ids]

    def _join_tags(
        self, relation: LabelRelation, elements: IndexArray, path: str = ""
    ) -> tuple[IndexArray, IndexArray]:
        """Return the indices of the `elements` whose tag has a locator with `relation`, and the locators' ids."""
        tags = self._forest.tags
        return join_keys(
            self._forest.tag_ids[elements],
            lambda key: self._list_ids(LabelLocator(relation, path + tags[key])) if tags[key] != "*" else [],
        )

    @cached_property
    def _has_links(self) -> BoolArray:
        return self._forest.count_descendants(self._forest.has_tag("a")) > 0

    def _filter_labels(self, labels: Labels, is_relevant: BoolArray | None = None) -> Labels:
        """Retain the entries that can be labels and that are relevant: by default, those whose range has nodes."""
        forest, sources = self._forest, labels.sources
        is_retained = self._layout.contains_nodes(labels.starts, labels.stops) if is_relevant is None else is_relevant
        if labels.text_part == "content":
            is_retained &= self._is_heading[sources] | (forest.stops[sources] - sources <= _MAX_LABEL_ELEMENTS)
            may_match_row = np.array([locator.may_match_row for locator in self.locators], bool)[labels.locator_ids]
            is_retained &= ~(may_match_row & self._has_links[sources])
            if self._vocabulary.is_open:
                is_retained &= ~forest.has_tag(*_NON_LABEL_TAGS)[sources]
        return labels.filter_entries(is_retained)

    def _find_preceding_siblings(self) -> Iterator[Labels]:
        """A label's range includes the sibling that ends it, and excludes a sibling with its own such heading."""
        forest, size = self._forest, len(self._forest.elements)

        def list_entries(signature_id: int) -> list[int]:
            """Return twice the id of each locator whose range the element ends, plus one if it also starts one."""
            tag, classes = forest.signatures[signature_id]
            tokens = [] if tag in HEADING_TAGS else split_classes(classes)
            own = [LabelLocator("after", tag, token) for token in dict.fromkeys(["", *tokens]) if tag != "*"]
            ended = [LabelLocator("after", lower) for lower in HEADING_TAGS if tag in HEADING_TAGS[1:] and lower > tag]
            return [2 * id_ + 1 for id_ in self._list_ids(*own)] + [2 * id_ for id_ in self._list_ids(*ended)]

        indices, entries = join_keys(forest.signature_ids[self._children], list_entries)
        enclosing, enclosed_ids = self._join_tags("after", self._headings)
        if not len(entries):
            return
        sources, locator_count = self._children[indices], len(self.locators)
        keys = (forest.parents[sources] * locator_count + entries // 2) * size + sources
        order = np.argsort(keys)
        keys, sources, ids, is_label = keys[order], sources[order], entries[order] // 2, entries[order] % 2 == 1
        has_next = np.append(np.diff(keys // size) == 0, False)
        parent_stops = forest.stops[forest.parents[sources]]
        stops = np.where(has_next, np.roll(forest.stops[sources], -1), parent_stops)
        has_sibling_label = has_next | np.roll(has_next & is_label, 1)
        if self._vocabulary.is_open:
            # An element that encloses a heading is a label through that heading, not through its whole text.
            is_label &= forest.count_descendants(self._is_heading)[sources] == 0
        starts = forest.stops[sources]
        # Without a sibling label, an XPath does not test where the range ends, so an empty range is relevant too.
        is_label &= self._layout.contains_nodes(starts, stops if self._vocabulary.is_open else parent_stops)
        yield self._filter_labels(Labels(ids, sources, starts, stops, has_sibling_label), is_label.copy())
        holes = forest.parents[self._headings[enclosing]]
        hole_keys = np.unique((forest.parents[holes] * locator_count + enclosed_ids) * size + holes)
        previous, holes = np.searchsorted(keys, hole_keys) - 1, hole_keys % size
        is_in_range = (previous >= 0) & (keys[previous] // size == hole_keys // size) & is_label[previous]
        labels = Labels(ids[previous], sources[previous], holes, forest.stops[holes], True, is_excluded=True)
        yield labels.filter_entries(is_in_range)

    def _find_wrapped_headings(self) -> Iterator[Labels]:
        """Headings without nodes are spellings too, which reveal the words that many headings share."""
        forest, headings, wrappers, size = self._forest, self._headings, self._headings, len(self._forest.elements)
        for depth in range(_MAX_WRAPPER_DEPTH):
            wrappers = forest.parents[wrappers]
            indices, ids = self._join_tags("wrapped", headings, "*/" * depth)
            own = wrappers[indices]
            keys, inverse = np.unique(
                (forest.parents[own] * len(self.locators) + ids) * size + own, return_inverse=True
            )
            has_next = np.diff(keys // size, append=-1) == 0
            stops = np.where(has_next[inverse], np.roll(keys % size, -1)[inverse], forest.stops[forest.parents[own]])
            labels = Labels(
                ids, headings[indices], forest.stops[own], stops, (has_next | np.roll(has_next, 1))[inverse]
            )
            yield self._filter_labels(labels, None if self._vocabulary.is_open else forest.depths[own] > 0)

    def _find_colon_texts(self, locator_id: int) -> Iterator[Labels]:
        """Yield the text nodes with a colon: those that start their parent, and those that follow an element."""
        forest, children = self._forest, self._children
        leads, tails = (
            indices[np.array([":" in (read(element) or "") for element in forest.get_elements(indices)], bool)]
            for indices, read in (
                (children[children == forest.parents[children] + 1] - 1, attrgetter("text")),
                (children, attrgetter("tail")),
            )
        )
        parents, starts = np.append(leads, forest.parents[tails]), np.append(leads + 1, forest.stops[tails])
        order, stops = np.lexsort((starts, parents)), forest.stops[parents]
        has_next = np.diff(parents[order], append=-1) == 0
        stops[order[has_next]] = np.roll(starts[order], -1)[has_next]
        ids, size = np.full(len(starts), locator_id), len(leads)
        yield Labels(ids[:size], leads, starts[:size], stops[:size], text_part="text")
        yield Labels(ids[size:], tails, starts[size:], stops[size:], text_part="tail")

    def _find_column_headers(self) -> Iterator[Labels]:
        """Counting the cells from the end allows for a leading `rowspan`."""
        forest = self._forest
        is_row, is_table = forest.has_tag("tr"), forest.has_tag("table")
        cells, rows = np.flatnonzero(is_row[forest.parents]), np.flatnonzero(is_row)
        tables = forest.parents[cells]
        while (is_pending := ~is_table[tables] & (forest.depths[tables] > 0)).any():
            tables = np.where(is_pending, forest.parents[tables], tables)
        header_rows, is_data = rows[np.searchsorted(rows, tables)], forest.has_tag("td")[cells] & is_table[tables]
        is_header = (forest.parents[cells] == header_rows) & is_table[tables]
        from_start = rank_in_groups(forest.parents[cells])
        by_row = cells[np.argsort(forest.parents[cells], kind="stable")]
        header_offsets = np.searchsorted(forest.parents[by_row], header_rows)
        widths = forest.child_counts[header_rows]
        from_end = from_start + widths - forest.child_counts[forest.parents[cells]]
        relations: dict[LabelRelation, IndexArray] = {"column": from_start, "column-end": from_end}
        for relation, columns in relations.items():
            # A header has an entry even without a cell, because it precedes any other header with the same words.
            is_labelled = (is_data & (columns >= 0) & (columns < widths)) | is_header
            headers = by_row[(header_offsets + columns)[is_labelled]]
            indices, ids = self._join_tags(relation, headers)
            own, own_tables = cells[is_labelled][indices], tables[is_labelled][indices]
            stops = np.where(is_data[is_labelled][indices], forest.stops[own], own)
            is_relevant = self._layout.contains_nodes(own, stops) | is_header[is_labelled][indices]
            is_relevant &= forest.has_tag("th", "td")[headers[indices]] & self._layout.has_nodes[own_tables]
            yield self._filter_labels(Labels(ids, headers[indices], own, stops, tables=own_tables), is_relevant)
