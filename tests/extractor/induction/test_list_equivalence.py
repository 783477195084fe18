import random

import pytest

from struclick_extractor.induction.list_equivalence import compute_equivalence_features, compute_same_list_log_odds
from tests.extractor.training import ClickedSite, render_list


def compare_lists(headings, other_share=None, intent="zorp", is_alternative=False):
    """Return the features and the log-odds. If `other_share` is None, clicks are uniform over both lists' links."""
    rng = random.Random(0)
    sizes = [{"main": rng.randint(1, 9), "other": rng.randint(1, 9)} for _ in range(60)]
    for index, page in enumerate(sizes if is_alternative else ()):
        page["main" if index % 3 == 0 else "other"] = 0

    def get_clicks(page):
        weights = [1 - other_share, other_share] if other_share else sizes[page].values()
        return [(kind, rng.randrange(sizes[page][kind])) for kind in rng.choices(["main", "other"], weights, k=3)]

    bodies = [
        render_list("main", index, page["main"], headings[0]) + render_list("other", index, page["other"], headings[1])
        for index, page in enumerate(sizes)
    ]
    site = ClickedSite(bodies, get_clicks, intent)
    arguments = site.training, site.get_nodes("main"), site.get_nodes("other"), site.intent_words, -2.0
    return compute_equivalence_features(*arguments), compute_same_list_log_odds(*arguments)


@pytest.mark.parametrize(("other_share", "expected"), [(None, True), (0.15, False)], ids=["by size", "constant share"])
def test_lists_are_one_if_they_divide_the_clicks_by_size(other_share, expected):
    features, log_odds = compare_lists(("Songs", "Albums"), other_share)
    assert (features.shared_page_evidence > 0, log_odds > 0) == (expected, expected)


def test_a_label_that_matches_the_intent_separates_its_list():
    features, log_odds = compare_lists(("Songs", "Albums"), intent="songs")
    assert features.only_main_matches_intent
    assert log_odds < compare_lists(("Songs", "Albums"))[1]


def test_labels_that_share_the_intent_word_join_their_lists():
    features, log_odds = compare_lists(("Public Slots", "Private Slots"), intent="slots")
    assert features.shares_intent_word
    assert log_odds > compare_lists(("Public Slots", "Private Types"), intent="slots")[1]


def test_lists_that_never_share_a_page_are_alternative_layouts():
    features, log_odds = compare_lists(("Tracks", "Singles"), is_alternative=True)
    assert (features.shared_page_evidence, features.alternative_label_agreement) == (0, -1)
    assert log_odds > 0
