"""The estimated probability that most of an answer's items are right."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from struclick_merger.extracted_lists import SourceList
from struclick_shared.models.item import Item
from struclick_shared.text.names import split_qualifier

_UNKNOWN_ENTITY_FACTOR = 0.98
_OUTLIER_ENTITY_FACTOR = 0.5
_OUTLIER_ITEM_ERROR_RATE = 0.35
_DISAGREEMENT_FACTOR = 0.9
_MIN_SHAPE_FREQUENCY = 0.03
_CHECKED_ITEMS_PER_END = 8
type Shape = tuple[bool, bool, bool]


def count_shapes(names: Iterable[str]) -> Counter[Shape]:
    return Counter(map(_get_shape, names))


def find_rare_shapes(counts: Counter[Shape]) -> list[Shape]:
    """A wrongly extracted name often has a shape that few others have, as a sentence does among methods."""
    min_count = _MIN_SHAPE_FREQUENCY * counts.total()
    shapes = ((a, b, c) for a in (False, True) for b in (False, True) for c in (False, True))
    return [shape for shape in shapes if counts[shape] < min_count] if min_count > 1 else []


def _get_shape(name: str) -> Shape:
    return " " in name, name[:1].isupper(), "(" not in name and ":" not in name and "[" not in name


class ConfidenceEstimator(NamedTuple):
    rare_entity_shapes: Sequence[Shape] = ()
    rare_item_shapes: Sequence[Shape] = ()

    def estimate_confidence(self, entity: str, lists: Sequence[SourceList], items: list[Item], is_known: bool) -> float:
        """`is_known` is True if the entity is listed, or a searcher opened its page."""
        plausibility = 1.0
        if not is_known:
            is_outlier = _get_shape(split_qualifier(entity)[0]) in self.rare_entity_shapes
            plausibility = _OUTLIER_ENTITY_FACTOR if is_outlier else _UNKNOWN_ENTITY_FACTOR
        # Wrong items are mostly at the ends of a list.
        ends = items[:_CHECKED_ITEMS_PER_END] + items[_CHECKED_ITEMS_PER_END:][-_CHECKED_ITEMS_PER_END:]
        shapes = [_get_shape(item.name) for item in ends if len(item.sources) == 1 and not item.clicks]
        outlier_count = sum([shape in self.rare_item_shapes for shape in shapes])
        plausibility *= 1 - _OUTLIER_ITEM_ERROR_RATE * outlier_count / max(len(ends), 1)
        return round(_combine_site_confidences(lists, items) * plausibility, 3)


def _combine_site_confidences(lists: Sequence[SourceList], items: list[Item]) -> float:
    """Return the wrappers' confidence, raised if the sites agree on `items` and lowered if they differ."""
    if len(lists) == 1:
        return min(1.0, lists[0].wrapper.confidence)
    by_site: dict[str, float] = {}
    for source in lists:
        by_site[source.wrapper.site] = min(by_site.get(source.wrapper.site, 1.0), source.wrapper.confidence)
    lowest = min(by_site.values())
    if len(by_site) == 1:
        return lowest
    sites = [source.wrapper.site for source in lists]
    confirmed_count = sum([sites[item.sources[0]] != sites[item.sources[-1]] for item in items])
    agreement = min(1.0, confirmed_count / min([len(source.items) for source in lists]))
    combined = 1 - math.prod(1 - confidence for confidence in by_site.values())
    return agreement * combined + (1 - agreement) * lowest * _DISAGREEMENT_FACTOR
