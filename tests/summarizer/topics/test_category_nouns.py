from collections import Counter

import pytest

from struclick_summarizer.topics.category_nouns import find_category_nouns


@pytest.mark.parametrize(
    ("trail_counts", "expected"),
    [
        pytest.param({"movie": 70, "movie cast": 9, "cast": 90, "full cast": 9}, ("movie",), id="optional word"),
        pytest.param({"coupons": 70, "cast": 90}, (), id="frequent intent"),
        pytest.param({"sequel": 5, "sequel cast": 4, "cast": 90}, (), id="rare word"),
        pytest.param({"tour": 70, "tour dates": 90, "dates": 9}, (), id="required word"),
        pytest.param({"songs": 70, "songs lyrics": 9, "lyrics": 90}, (), id="plural"),
        pytest.param({"电影": 70, "电影演员": 9, "演员": 90}, ("电影",), id="optional word without spaces"),
    ],
)
def test_nouns(trail_counts, expected):
    spelling_counts = [Counter({text: count}) for text, count in trail_counts.items()]
    assert find_category_nouns("title", spelling_counts, bare_name_count=1000) == expected


@pytest.mark.parametrize(
    ("category", "expected"),
    [
        pytest.param("films", ("movie", "电影"), id="synonyms"),
        pytest.param("person", ("actor",), id="subtype"),
        pytest.param("gadget", (), id="unknown type"),
    ],
)
def test_known_noun_needs_no_other_intent_after_it(category, expected):
    spelling_counts = [Counter({text: 70}) for text in ("movie", "电影", "actor", "coupons", "movies")]
    assert find_category_nouns(category, spelling_counts, bare_name_count=1000) == expected
