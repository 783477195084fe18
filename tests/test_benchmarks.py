"""Tests of the scorer and the accuracy gate."""

import pytest

from benchmarks.accuracy import TrialResult, find_gate_failures
from benchmarks.files import Truth, write_trails
from benchmarks.score import Score, find_spurious_topics, group_by_entity, score_answers
from benchmarks.trials import reword_trails

EXPECTED_ITEMS = {"Amber": ["https://a.example/1", "https://b.example/1"], "Brisk": ["https://a.example/2"]}
TRUTH = group_by_entity([Truth("band", "songs", "Kelp", EXPECTED_ITEMS).build_export_row()])


def score_items(*items, entity="Kelp"):
    items = [{"name": name, "urls": [f"https://{url}" for url in urls]} for name, *urls in items]
    row = {"category": "band", "intent": "songs", "entity": entity, "items": items}
    return score_answers(TRUTH, group_by_entity([row]))["band:songs"]


def test_case_a_parenthesis_and_a_missing_link_are_ignored():
    assert score_items(("AMBER (live)", "b.example/1"), ("Kelp.Brisk", "a.example/2"), entity="Kelp (band)") == (
        1,
        1,
        1,
        1,
    )


@pytest.mark.parametrize(
    "wrong_item",
    [("Amber", "b.example/1"), ("Cedar", "a.example/2"), ("Brisk", "a.example/2", "a.example/9"), ("Brisk",)],
    ids=["a repeat", "another name", "a link too many", "no link"],
)
def test_wrong_items_cost_precision(wrong_item):
    assert score_items(("Amber", "a.example/1"), wrong_item) == (0.5, 0.5, 0.5, 0.5)


def test_another_entitys_items_are_wrong():
    assert score_items(("Amber", "a.example/1"), entity="Moss").f1 == 0


def test_an_answered_topic_with_no_truth_is_spurious():
    assert find_spurious_topics(
        TRUTH, group_by_entity([Truth("band", "coupons", "Kelp", EXPECTED_ITEMS).build_export_row()])
    ) == ["band:coupons"]


@pytest.mark.parametrize(
    ("f1s", "answered", "messages"),
    [([1, 1], [], []), ([0.94, 0.94], [], ["mean_f1"]), ([1] * 20 + [0.6], [], ["worst_f1"]), ([1], ["a:b"], ["a:b"])],
    ids=["passes", "low mean", "low worst topic", "spurious topic"],
)
def test_the_gate_reports_each_failure(f1s, answered, messages):
    scores = {f"band:{n}": Score(1, 1, 1, f1) for n, f1 in enumerate(f1s)}
    lines = list(find_gate_failures("trails.csv", [TrialResult("default", "trails.csv", scores, answered, [])]))
    assert all(message in line for message, line in zip(messages, lines, strict=True))


@pytest.mark.parametrize(
    ("answers", "message"),
    [([(0.95, 1)] * 9 + [(0.95, 0.2)], "90.0% of the confident"), ([(0.95, 1)] + [(0.6, 1)] * 3, "25.0% of the right")],
    ids=["overconfident", "underconfident"],
)
def test_the_gate_reports_miscalibration(answers, message):
    result = TrialResult("default", "trails.csv", {"band:songs": Score(1, 1, 1, 1)}, [], answers)
    (line,) = find_gate_failures("trails.csv", [result])
    assert message in line


def test_rewording_leaves_an_entity_that_is_named_like_an_intent(tmp_path):
    write_trails(tmp_path / "log", [["fields methods", "u", ""], ["methods Fields", "u", "v"], ["Map", "u", ""]])
    assert list(reword_trails(tmp_path / "log", {"fields": "bo", "methods": "ka"})) == [
        ("methods", ["fields ka", "u", ""]),
        ("methods", ["ka Fields", "u", "v"]),
        ("", ["Map", "u", ""]),
    ]
