import random

import pytest

from struclick_shared.models.request import Request
from struclick_summarizer.topics.discovery import discover_topics
from tests.support.visits import (
    BANDS,
    HEADER,
    discover_band_topics,
    list_trail_rows,
    make_band_url,
    make_song_url,
    write_csv,
    write_text,
)


def discover_from_queries(tmp_path, queries, names=BANDS, **options):
    rows = [(query, make_band_url(n), make_song_url(n)) for n, query in enumerate(queries)]
    return discover_band_topics(write_csv(tmp_path / "trails.csv", rows), names, **options)


def get_topic_counts(discovery):
    return {topic.intent: (topic.trails, topic.entities) for topic in discovery.report.topics}


def test_order_case_accents_and_small_words_make_one_topic_in_its_commonest_spelling(tmp_path):
    queries = [
        "Amber Fox songs",
        "songs by BJORK LANE",
        "the songs of cedar salt & ash",
        "Fable's song",
        "fable  Songs",
    ]
    assert get_topic_counts(discover_from_queries(tmp_path, queries)) == {"songs": (5, 4)}


@pytest.mark.parametrize("intent", ["tour dates", "zorbl", "películas", "песни", "电影", "5 star hotels", "c++ api"])
def test_an_intent_may_be_any_words(tmp_path, intent):
    assert get_topic_counts(discover_from_queries(tmp_path, [f"{name} {intent}" for name in BANDS])) == {intent: (6, 6)}


def test_an_intent_needs_several_entities_unless_it_is_named(tmp_path):
    queries = ["Amber Fox rumours"] * 50 + ["Fable rumours"] + [f"{name} songs" for name in BANDS]
    default_discovery = discover_from_queries(tmp_path, queries)
    assert get_topic_counts(default_discovery) == {"songs": (6, 6)}
    assert {row[3] for row in list_trail_rows(default_discovery) if not row[0]} == set(map(make_song_url, range(51)))
    assert discover_from_queries(tmp_path, queries, topics=("band:songs", "other:rumours")) == default_discovery
    assert get_topic_counts(discover_from_queries(tmp_path, queries, topics=("Band:rumour",))) == {
        "songs": (6, 6),
        "rumours": (51, 2),
    }


@pytest.mark.parametrize(
    ("wording", "intent"),
    [("best {} songs", "best songs"), ("list of {} songs", "songs"), ("top 10 {} live albums", "top 10 live albums")],
)
def test_an_entity_may_stand_in_the_middle(tmp_path, wording, intent):
    assert get_topic_counts(discover_from_queries(tmp_path, [wording.format(name) for name in BANDS])) == {
        intent: (6, 6)
    }


def test_a_name_inside_an_unlisted_one_is_no_match(tmp_path):
    queries = [f"{film} cast" for film in ("Big", "Up", "Heat", "The Great Big Sea", "Dial Up Again")]
    discovery = discover_from_queries(tmp_path, queries, ["Big", "Up", "Heat"])
    assert (get_topic_counts(discovery), discovery.report.unmatched_share) == ({"cast": (3, 3)}, 0.4)


def test_a_name_inside_a_listed_one_is_no_match(tmp_path):
    names = ["Ash", "Birch", "Cole", "Tom Ash", "Tom Birch", "Tom Cole"]
    queries = ["Tom Ash films", "Tom Birch films", "Tom Cole films", "Tom Ash awards"]
    assert get_topic_counts(discover_from_queries(tmp_path, queries, names)) == {"films": (3, 3)}


def test_the_report_gives_the_shares_of_topics_entities_and_unmatched_queries(tmp_path):
    report = discover_from_queries(
        tmp_path, [f"{name} songs" for name in BANDS[:5]] + ["Fable", "the fable", "x", "y z", "?"]
    ).report
    assert (report.trails, report.topic_share, report.entity_share, report.unmatched_share) == (10, 0.5, 0.2, 0.3)


def test_entities_that_look_like_intents(tmp_path):
    films = ["Dune", "Up", "Jaws", "Heat"]
    queries = [f"{film} {intent}" for film in films for intent in ("cast", "director", "producers")]
    queries += [f"the cast of {film}" for film in films] + ["List director", "The Cast", "Cast Away", "The Cast cast"]
    discovery = discover_from_queries(
        tmp_path, queries, [*films, "The Cast", "Director", "The Producers", "List", "Cast Away", "Away"]
    )
    assert get_topic_counts(discovery) == {"cast": (9, 5), "director": (5, 5), "producers": (4, 4)}
    assert [row[1] for row in list_trail_rows(discovery) if not row[0]] == ["Cast Away", "The Cast"]


@pytest.mark.parametrize("ending", ["2", "II", "Part Two", "2021"])
def test_a_sequel_is_its_own_entity_or_none(tmp_path, ending):
    films = ["Dune", "Rocky", "Shrek", "Jaws", "Heat"]
    queries = [f"{film} {rest}" for film in films for rest in ("cast", f"{ending} cast", ending)]
    discovery = discover_from_queries(tmp_path, queries, [*films, f"Dune {ending}"])
    assert get_topic_counts(discovery) == {"cast": (6, 6)}
    assert [row[1] for row in list_trail_rows(discovery) if not row[0]] == [f"Dune {ending}"]


def test_a_qualifier_or_an_article_may_be_left_out_or_added(tmp_path):
    names = ["Dune (1984)", "Dune (2021)", "Prince (singer)", "The Beatles", "Eagles"]
    discovery = discover_from_queries(
        tmp_path, ["dune 2021 songs", "prince songs", "beatles songs", "the eagles songs"], names
    )
    assert [row[:2] for row in list_trail_rows(discovery)] == [("songs", name) for name in sorted(names[1:])]


def test_a_trail_counts_in_each_category_of_its_entity_and_once_in_the_shares(tmp_path):
    entity_paths = [write_text(tmp_path / f"{name}.txt", "A1\nB2\nC3\n") for name in ("singer", "actor")]
    trails = write_csv(
        tmp_path / "t.csv", [(f"{name} films", make_band_url(0), make_song_url(0)) for name in ("A1", "B2", "C3")]
    )
    discovery = discover_topics(Request(trails=(str(trails),), entities=tuple(map(str, entity_paths))))
    assert [topic.topic for topic in discovery.report.topics] == ["actor:films", "singer:films"]
    assert (discovery.report.topic_share, len(discovery.trails)) == (1.0, 6)


def test_a_small_topic_stands_out_of_a_large_log_and_its_long_tail_does_not(tmp_path):
    rng, names = random.Random(1), [f"Band{n}" for n in range(300)]
    rows = [(f"{name} songs", make_band_url(0), make_song_url(0), 30_000) for name in names]
    rows += [
        (f"{name} w{word}x", make_band_url(0), make_song_url(0), 2)
        for word in range(2000)
        for name in rng.sample(names, 3)
    ]
    rows += [(f"{name} tour dates", make_band_url(0), make_song_url(0), 3) for name in names[:12]]
    discovery = discover_band_topics(write_csv(tmp_path / "t.csv", rows, [*HEADER, "count"]), names)
    assert get_topic_counts(discovery) == {"songs": (9_000_000, 300), "tour dates": (36, 12)}
