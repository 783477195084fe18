import random

import numpy as np
import pytest

from struclick_extractor.features.conditions import Condition, LabelLocator
from tests.extractor.random_pages import generate_markup
from tests.extractor.training import build_training_sets, click_nodes, parse_candidates


@pytest.mark.parametrize("seed", range(10))
def test_a_training_set_does_not_depend_on_the_other_topics(seed):
    rng = random.Random(seed)
    pages = [parse_candidates(f"<main>{generate_markup(rng, 3)}</main>") for _ in range(30)]
    songs = [click_nodes(page, page.nodes[:1]) for page in pages[:20]]
    albums = [click_nodes(page, page.nodes[1::2]) for page in reversed(pages[10:])]
    alone, shared = build_training_sets(songs=songs)["songs"], build_training_sets(albums=albums, songs=songs)["songs"]
    assert shared.conditions == alone.conditions
    for field in ("condition_nodes", "word_pages", "rank_order"):
        np.testing.assert_array_equal(getattr(shared, field), getattr(alone, field))
    labels = [condition for condition in alone.conditions if condition.is_label]
    assert labels
    for label in labels:
        assert shared.labels.spellings[label] == alone.labels.spellings[label]
        assert (label in shared.labels.with_sibling_labels) == (label in alone.labels.with_sibling_labels)


def test_spellings_include_headings_without_nodes():
    html = '<div><h2>Top songs</h2></div><p><a href="/1">One</a></p><div><div><div><h2>Old songs</h2></div></div></div>'
    pages = [parse_candidates(html) for _ in range(2)]
    training = build_training_sets(songs=[click_nodes(page, page.nodes) for page in pages])["songs"]
    word = Condition("word", "songs", locator=LabelLocator("wrapped", "h2"))
    assert training.labels.spellings[word] == {"Top songs", "Old songs"}
