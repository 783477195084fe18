import random

import pytest
from rapidfuzz.distance import OSA

from struclick_shared.publications import open_active_publications
from struclick_shared.storage.store import Store
from tests.support.published import make_row, publish_rows


@pytest.mark.parametrize("alphabet", ["abz0", "абвя"], ids=["Latin", "Cyrillic"])
def test_search_equals_a_comparison_with_every_name(tmp_path, alphabet):
    rng, store = random.Random(1), Store(tmp_path)
    keys = ["".join(rng.choices(alphabet, k=rng.randint(1, 6))) for _ in range(400)]
    publish_rows(store, map(make_row, sorted(set(keys[:300]))))
    [publication] = open_active_publications(store).values()
    for key in keys[200:]:
        expected = {other for other in keys[:300] if OSA.distance(key, other) == 1}
        assert {match.key for match in publication.find_edited_names(key)} == expected, key
