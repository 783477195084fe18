"""Conditions on a node's own `href` and text."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cache, lru_cache
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from struclick_extractor.features.arrays import WORD_BITS, BoolArray, IndexArray, NodeSet, pack_bits, pack_intervals
from struclick_extractor.features.conditions import Condition
from struclick_extractor.induction.parameters import PARAMETERS
from struclick_extractor.xpath.expressions import is_xml_text

_PARAMETERS = PARAMETERS.features
_GENERIC_HREF_CONDITIONS = [
    Condition("href-start", "#"),
    Condition("href-start", "http"),
    Condition("href-part", "#"),
    Condition("href-part", "?"),
]
_PREFIX_END = re.compile(r"[^\W\d_][/.:=_-]")
_HREF_PART = re.compile(r"(?=([/#?&._:-][^\W\d_]{2,}(?:[/=._:-]|$)|[(]))")
_QUERY_PARAMETER = re.compile(r"[?&][\w-]+=[^&#]{1,30}(?=[&#]|$)")
_MAX_HREF_LENGTH = 200
_MAX_PREFIXES = 5
TEXT_CONDITIONS = [Condition("text"), *(Condition("name-part", symbol) for symbol in "(:[")]


def select_href_conditions(seed_hrefs: Sequence[tuple[int, Collection[str]]]) -> list[Condition]:
    """Return the `href` conditions that seeds satisfy on many pages, given each seed's page index and hrefs.

    Of the conditions that the same seeds satisfy, only the most specific query parameter and the most specific other
    condition are returned.
    """
    seeds_by_condition: dict[Condition, set[int]] = defaultdict(set)
    for seed_index, (_, hrefs) in enumerate(seed_hrefs):
        for condition in {*_list_href_conditions(href[:_MAX_HREF_LENGTH]) for href in hrefs}:
            seeds_by_condition[condition].add(seed_index)
    min_pages = max(2, _PARAMETERS.min_href_support * len({page_index for page_index, _ in seed_hrefs}))
    distinct: dict[tuple[frozenset[int], bool], Condition] = {}
    for condition in sorted(seeds_by_condition, key=lambda key: (key.kind != "href-start", -len(key.value), key)):
        seeds = seeds_by_condition[condition]
        if len({seed_hrefs[index][0] for index in seeds}) >= min_pages and is_xml_text(condition.value):
            distinct.setdefault((frozenset(seeds), bool(_QUERY_PARAMETER.fullmatch(condition.value))), condition)
    ranked = sorted(distinct.values(), key=lambda condition: -len(seeds_by_condition[condition]))
    return list(dict.fromkeys([*_GENERIC_HREF_CONDITIONS, *ranked[: _PARAMETERS.max_href_conditions]]))


@lru_cache(maxsize=2000)
def _list_href_conditions(href: str) -> list[Condition]:
    prefixes = [Condition("href-start", href[: end.end()]) for end in islice(_PREFIX_END.finditer(href), _MAX_PREFIXES)]
    return prefixes + [
        Condition("href-part", part) for part in _HREF_PART.findall(href) + _QUERY_PARAMETER.findall(href)
    ]


class NodeColumns:
    """The `href` and caption of every node of a feature matrix. Both are null for a bit that has no node."""

    def __init__(self, hrefs: pa.Array, captions: pa.Array, has_text: BoolArray, node_pages: IndexArray) -> None:
        self.all_nodes, self.text_nodes = pack_bits(np.asarray(hrefs.is_valid())), pack_bits(has_text)
        self._hrefs, self._href_ids = _encode_strings(hrefs)
        self._captions, self.caption_ids = _encode_strings(captions)
        self._has_text = has_text
        keys = node_pages * len(self._hrefs) + self._href_ids
        _, first_indices, inverse = np.unique(keys, return_index=True, return_inverse=True)
        self.repeat_distances = np.arange(len(keys)) - first_indices[inverse]
        """The distance from the page's first node with the same `href`."""
        self.evaluate_condition = cache(self._evaluate_condition)

    def _evaluate_condition(self, condition: Condition) -> NodeSet:
        if condition.kind == "text":
            return self.text_nodes
        match = pc.starts_with if condition.kind == "href-start" else pc.match_substring
        strings, ids = (self._hrefs, self._href_ids) if condition.is_href else (self._captions, self.caption_ids)
        nodes = pack_bits(np.asarray(match(strings, condition.value))[ids])
        return nodes if condition.is_href else nodes & self.text_nodes

    def evaluate_names(self, nodes: IndexArray, node_pages: IndexArray) -> tuple[list[Condition], NodeSet]:
        """Return a condition for each text that `nodes` have on most pages, and the `nodes` that satisfy each."""
        indices = np.flatnonzero(self._has_text[nodes])
        ids, page_count = self.caption_ids[nodes[indices]], int(node_pages.max()) + 1
        page_counts = np.bincount(np.unique(ids * page_count + node_pages[indices]) // page_count)
        min_pages = max(_PARAMETERS.min_common_name_pages, _PARAMETERS.common_name_page_share * page_count)
        common_ids = np.flatnonzero(page_counts >= min_pages)
        pairs = sorted(zip(self._captions.take(common_ids).to_pylist(), common_ids.tolist(), strict=True))
        pairs = [pair for pair in pairs if is_xml_text(pair[0])][: _PARAMETERS.max_name_conditions]
        rows = np.full(len(page_counts), -1)
        rows[[text_id for _, text_id in pairs]] = range(len(pairs))
        indices, rows = indices[rows[ids] >= 0], rows[ids][rows[ids] >= 0]
        node_sets = pack_intervals((len(pairs), len(nodes) // WORD_BITS), rows, indices, indices + 1, rows < 0)
        return [Condition("name", text) for text, _ in pairs], node_sets


def _encode_strings(strings: pa.Array) -> tuple[pa.Array, IndexArray]:
    encoded = strings.fill_null("").dictionary_encode()
    return encoded.dictionary, encoded.indices.to_numpy().astype(np.intp)
