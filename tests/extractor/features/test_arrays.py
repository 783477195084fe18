import random

import numpy as np
import pytest

from struclick_extractor.features.arrays import count_bits_before, get_bits, pack_intervals, unpack_bits
from struclick_extractor.features.forest import Forest
from tests.extractor.random_pages import generate_markup
from tests.extractor.training import parse_candidates


@pytest.mark.parametrize("seed", range(20))
def test_bits_are_set_where_more_intervals_include_than_exclude_them(seed):
    rng = np.random.default_rng(seed)
    rows, is_excluded = rng.integers(3, size=seed), rng.random(seed) < 0.3
    starts, stops = np.sort(rng.choice([0, 1, 63, 64, 65, 100, 128, 191, 192], (2, seed)), axis=0)
    counts = np.zeros((3, 192), int)
    for row, start, stop, excludes in zip(rows, starts, stops, is_excluded, strict=True):
        counts[row, start:stop] += -1 if excludes else 1
    nodes, indices = pack_intervals((3, 3), rows, starts, stops, is_excluded), np.arange(192)
    np.testing.assert_array_equal(unpack_bits(nodes), counts > 0)
    np.testing.assert_array_equal(get_bits(nodes, indices), counts > 0)
    np.testing.assert_array_equal(count_bits_before(nodes, indices), (counts > 0).cumsum(axis=1) - (counts > 0))


@pytest.mark.parametrize("seed", range(5))
def test_a_forest_has_the_structure_of_its_trees(seed):
    rng = random.Random(seed)
    forest = Forest([parse_candidates(html) for html in (generate_markup(rng, 4), "", generate_markup(rng, 4))])
    for index, element in enumerate(forest.elements):
        assert forest.elements[index : forest.stops[index]] == list(element.iter())
        assert forest.depths[index] == len(list(element.iterancestors()))
        if forest.depths[index]:
            assert forest.elements[forest.parents[index]] is element.getparent()
            assert forest.positions[index] == len(list(element.itersiblings(element.tag, preceding=True)))
