import pytest

from struclick_shared.models.correction import Corrections
from struclick_shared.models.report import TopicStatistics
from struclick_shared.pipeline.stage_outputs import WordingClicks
from struclick_shared.statistics import ClickRate
from struclick_summarizer.topics.join_evidence import ListComparison
from struclick_summarizer.topics.pooling import WordingPools
from struclick_summarizer.topics.wording_rules import WordingRules

HEAD = "person:movies"
MAIN_LIST, MINOR_LIST = ClickRate(80, 200), ClickRate(4, 200)


def make_row(topic, wording, hits, total, matches_label=False, **fields):
    return WordingClicks(topic=topic, wording=wording, hits=hits, total=total, matches_label=matches_label, **fields)


def is_joined(baseline, hits, total, intent="credits", own_list=None, **fields):
    """`own_list` has the hits of the wording and of the head on a list that the wording has as its label."""
    wording = f"person:{intent}"
    rows = [make_row(HEAD, HEAD, 32, 40), make_row(HEAD, wording, hits, total, **fields)]
    baselines, confirmed = {HEAD: baseline}, {HEAD: 30.0}
    if own_list:
        rows += [make_row(wording, wording, own_list[0], total, True), make_row(wording, HEAD, own_list[1], 40)]
        baselines[wording], confirmed[wording] = MINOR_LIST, 5.0
    topics = [
        TopicStatistics(category="person", intent=name, trails=3 * clicks, clicks=clicks, entities=9)
        for name, clicks in (("movies", 40), (intent, total))
    ]
    pools = WordingPools(topics, WordingRules([], Corrections()))
    pools.join_by_clicks([ListComparison({(row.topic, row.wording): row for row in rows}, baselines, confirmed)], ())
    return pools.map_intents()[wording] == "movies"


@pytest.mark.parametrize(
    ("baseline", "hits", "total", "fields", "expected"),
    [
        pytest.param(MINOR_LIST, 1, 1, {}, False, id="one click"),
        pytest.param(MINOR_LIST, 3, 5, {}, True, id="few clicks on a list that others seldom click"),
        pytest.param(MINOR_LIST, 4, 14, {}, False, id="the rate of another intent"),
        pytest.param(MAIN_LIST, 3, 3, {}, False, id="few clicks on the main list"),
        pytest.param(MAIN_LIST, 9, 10, {}, True, id="many clicks on the main list"),
        pytest.param(MAIN_LIST, 20, 50, {}, False, id="an unserved intent"),
        pytest.param(MAIN_LIST, 2, 2, {"section_overlap": 0.9}, True, id="a label above the list"),
        pytest.param(MAIN_LIST, 4, 4, {"section_overlap": 0.0}, False, id="a label above another list"),
        pytest.param(MAIN_LIST, 1, 2, {"intent": "películas"}, True, id="a synonym"),
        pytest.param(MAIN_LIST, 1, 20, {"intent": "films"}, False, id="a synonym that the clicks contradict"),
        pytest.param(MAIN_LIST, 9, 10, {"own_list": (7, 8)}, False, id="a labelled part of the list"),
        pytest.param(MAIN_LIST, 6, 13, {"own_list": (6, 32), "list_overlap": 1.0}, True, id="the same published list"),
        pytest.param(MAIN_LIST, 6, 13, {"list_overlap": 1.0}, False, id="the same list by habit"),
    ],
)
def test_wording_joins_a_topic(baseline, hits, total, fields, expected):
    assert is_joined(baseline, hits, total, **fields) == expected


def test_topic_is_named_for_its_most_frequent_plain_wording():
    counts = {"what books like": 50, "books like": 30}
    topics = [TopicStatistics(category="book", intent=k, trails=n, clicks=1, entities=9) for k, n in counts.items()]
    assert [topic.intent for topic in WordingPools(topics, WordingRules([], Corrections())).list_topics()] == [
        "books like"
    ]
