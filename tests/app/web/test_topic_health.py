import pytest

import struclick
from struclick.serving.snapshot import StoreSnapshot
from struclick.web.topic_health import assess_topics, list_least_confident
from struclick_shared.models.report import Funnel
from struclick_shared.storage.store import Store
from tests.support.published import make_row, publish_rows

NAMES = [f"Band {letter}" for letter in "ABCDEFGH"]


def make_rows(*extra_items, confidence=0.9):
    rows = (make_row(name, [(f"Song of {name}", [0, 1]), *extra_items]) for name in NAMES)
    return [row._replace(confidence=confidence) for row in rows]


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path)
    publish_rows(store, [make_row(name, [(f"Hit of {name}", [0, 1])]) for name in NAMES])
    return store


@pytest.mark.parametrize(
    ("rows", "fields", "expected"),
    [
        (make_rows("Log in", "Help"), {}, "tunes.example have the same items: Help, Log in"),
        (make_rows(confidence=0.5), {}, "100% of the answers have a confidence below"),
        ([make_row(name, [f"[{index}]"]) for index, name in enumerate(NAMES)], {}, "are not names: [0]"),
        ([make_row(name, [(f"a {name}", [0]), (f"b {name}", [1])]) for name in NAMES], {}, "no item in common"),
        (make_rows(), {"is_stale": True}, "could not be updated"),
        (make_rows(), {"funnel": Funnel(clicks_sampled=90, clicks_matched=9)}, "Only 9 of 90"),
        (make_rows(), {"funnel": Funnel(clicks_matched=90)}, "only 18 of 90 follow-up clicks"),
    ],
    ids=["menu", "confidence", "footnotes", "disagreement", "stale", "unmatched-clicks", "few-clicks"],
)
def test_weak_topic_is_first_and_has_its_reason(store, rows, fields, expected):
    assert publish_rows(store, rows, "musician:tickets", **fields).outcome == "published"
    weak, good = assess_topics(StoreSnapshot.load(store)).values()
    assert (weak.topic, weak.status, good.problems) == ("musician:tickets", "weak", [])
    assert any(expected in problem.description for problem in weak.problems)


def test_two_topics_with_the_same_lists_name_each_other(store):
    for topic in ("musician:tickets", "musician:tours"):
        publish_rows(store, make_rows(), topic)
    results = assess_topics(StoreSnapshot.load(store)).values()
    assert [[problem.description.split()[-1] for problem in health.problems] for health in results] == [
        ["musician:tours"],
        ["musician:tickets"],
        [],
    ]


def test_problem_disappears_when_it_is_corrected(store):
    publish_rows(store, make_rows("Log in"), run="r2", force=True)
    assert assess_topics(StoreSnapshot.load(store))["musician:songs"].status == "weak"
    struclick.block(item="Log in", store=store)
    assert not assess_topics(StoreSnapshot.load(store))["musician:songs"].problems


def test_topics_of_the_music_example_have_no_problem(music_store):
    results = assess_topics(StoreSnapshot.load(music_store))
    assert results["band:songs"].problems == results["band:albums"].problems == []


def test_least_confident_answers_are_first_and_omit_blocked_ones(store):
    publish_rows(
        store, [row._replace(confidence=1 - index / 10) for index, row in enumerate(make_rows())], run="r2", force=True
    )
    struclick.block("Band G", store=store)
    topic = StoreSnapshot.load(store).topics["musician:songs"]
    assert [row.entity for row in list_least_confident(topic, 0, 2)] == ["Band H", "Band F"]
