import pickle

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import struclick
from struclick import NoAnswer, Reader, StruclickError
from struclick_shared.models.report import Funnel
from tests.support.published import get_item_names, make_row, publish_rows

WORDINGS = {
    ("Adele", "songs"): "Adele songs|  ADELE   SONG? |songs adele|songs by Adele|the songs of Adele|Adele’s songs|"
    "list of Adele songs|list of songs by Adele|what are the songs by Adele|Adele songs list|"
    "Adele Adkins songs|Ａdele songs|Adkins Adele songs|best Adele songs|all Adele songs|Adele's best songs|"
    "top 10 adele songs|best songs by adele|songs featuring adele|show me songs by adele|show me Adele songs",
    ("Tom Waits", "songs"): "Waits Tom songs|Waits, Tom songs|songs by waits tom|Tom songs Waits|best tom waits songs|"
    "tom waits all songs|all of Tom Waits' songs|tom waits most popular songs",
    ("The Bucket", "cast"): "Bucket cast|cast of bucket|Bucket, The cast",
    ("Adele", "tour dates"): "adele tour date|tour dates for Adele|tour Adele dates|Adele dates tour",
    ("Beyoncé", "songs"): "beyonce songs|Beyonce\u0301 songs|queen b songs",
    ("Prince", "songs"): "Prince songs",
    ("Mia", "songs"): "Mia songs|mia songs",
    ("M.I.A.", "songs"): "m.i.a. songs|M I A songs",
    ("C++", "songs"): "c++ songs",
    ("C", "songs"): "c songs",
    ("!!!", "songs"): "!!! songs|songs by !!!",
    ("宇多田ヒカル", "songs"): "宇多田ヒカルのsongs|ヒカル 宇多田 songs",
    ("Кино", "songs"): "КИНО songs",
    ("José", "songs"): "josé songs",
    ("Ocean's", "cast"): "Ocean's cast|oceans cast",
    ("Psycho (1960 film)", "cast"): "Psycho cast",
    ("Psycho (1998 film)", "cast"): "Psycho (1998 film) cast|cast of psycho 1998|Psycho (1998) cast",
}


def get_miss(store, query, **options):
    with pytest.raises(NoAnswer) as raised:
        struclick.ask(query, store=store, **options)
    return raised.value.miss


def test_every_wording_finds_its_answer(store):
    for expected, queries in WORDINGS.items():
        for query in queries.split("|"):
            answer = struclick.ask(query, store=store)
            assert (answer.entity, answer.intent) == expected, query


def test_a_near_miss_gets_a_suggestion_and_no_answer(store):
    queries_by_suggestion = {
        "Aliens cast": "Alien cast|Alien's cast|Aliens 3 cast|Aliens 3 best cast|Alien csat",
        "Who songs": "The Who songs|songs by The Who",
        "Morrison songs": "Van Morrison songs",
        "Saints songs": "All Saints songs|all saints songs",
        "Love songs": "Show Me Love songs|Best Love songs|top love songs",
        "Model cast": "Model S cast|Model A cast",
        "The Bucket cast": "cast of The Bucket List|who stars in Bucket|The Bcket 2 cast",
        "Adele songs": "songs by Sdele|Adele sogns now|Sdele|how old is Adele now",
        "Tom Waits songs": "Waits songs|Tom Alan Waits songs",
        "Psycho (1960 film) cast": "Psycho (2030 film) cast",
    }
    for expected, queries in queries_by_suggestion.items():
        for query in queries.split("|"):
            assert expected in [suggestion.query for suggestion in get_miss(store, query).suggestions][:2], query


def test_miss_reason_identifies_the_unknown_part(store):
    reasons = {
        "unknown_entity": "Nobody songs|The Adele songs",
        "unknown_intent": "Adele coupons|Adele cast|Silent Sam coupons",
        "unknown_entity_and_intent": "weather tomorrow||'; DROP TABLE answers; --",
        "no_answer": "Silent Sam|Silent Sam songs|Hush songs|Jose songs|Prince albums",
    }
    expected = {query: reason for reason, queries in reasons.items() for query in queries.split("|")}
    assert {query: get_miss(store, query).reason for query in expected} == expected


def test_variant_never_matches_another_entity(store):
    members = ["Lee Tom", "Batman", "Theory", "Sun Red Moon", "Red Sun Moon", "Coast Line", "The Flood", "山田"]
    publish_rows(store, list(map(make_row, [*members, "Ray Ann", "Ann Ray Jones"])), "band:members")
    publish_rows(store, list(map(make_row, ["Tom Lee", "Best Coast Line", "Flood"])), "band:labels")
    for name in ("Tom Lee", "Ann Ray", "Man Bat", "Ory", "Moon Sun Red", "best Coast Line", "Flood", "田山"):
        assert get_miss(store, f"{name} members").reason in ("no_answer", "unknown_entity"), name


def test_published_wording_has_priority_over_its_normalized_intent(store):
    publish_rows(store, [make_row("Adele")], "musician:best songs", listed=["Tom Waits"])
    assert struclick.ask("best Tom Waits songs", store=store).intent == "songs"
    assert struclick.ask("best Adele songs", store=store).intent == "best songs"
    assert struclick.ask("Adele songs", store=store).intent == "songs"
    assert struclick.ask("top 10 Adele songs", store=store).intent == "songs"


def test_block_is_not_bypassed_through_another_wording_of_the_intent(store):
    publish_rows(store, [make_row("Tom Waits")], "musician:best songs")
    struclick.block("Tom Waits", topic="musician:songs", store=store)
    for query in ("Tom Waits songs", "Waits Tom songs", "show me songs by Tom Waits", "top 10 Tom Waits songs"):
        assert get_miss(store, query).reason == "no_answer", query
    assert struclick.ask("best Tom Waits songs", store=store).intent == "best songs"


def test_topic_named_with_a_modifier_answers_the_plain_wording(store):
    publish_rows(store, [make_row("Lost")], "series:best songs")
    assert struclick.ask("Lost songs", store=store).category == "series"


def test_published_wordings_are_accepted_by_queries_and_corrections(store):
    publish_rows(store, [make_row("Lost"), make_row("Dark")], "series:cast", "r2", force=True)
    struclick.block("Dark", topic="series:cast", store=store)
    rows = [make_row("Lost"), make_row("Dark"), make_row("Heat")]
    publish_rows(store, rows, "series:actors", "r3", wordings=("who stars", "best actors", "cast"))
    for query in ("who stars in lost", "best lost actors"):
        assert struclick.ask(query, store=store).intent == "actors", query
    assert get_miss(store, "Dark actors").reason == "no_answer"
    struclick.block("Heat", topic="series:who stars", store=store)
    assert get_miss(store, "Heat actors").reason == "no_answer"
    struclick.unblock("Heat", topic="series:who stars", store=store)
    assert struclick.ask("Heat actors", store=store).entity == "Heat"


def test_answer_has_entity_urls_and_other_intents(store):
    answer = struclick.ask("Adele songs", store=store)
    assert answer.entity_urls == ["https://tunes.example/artist/adele", "https://lyrics.example/artist/adele"]
    assert (answer.other_intents, answer.corrected_query, answer.reverse) == (["albums", "tour dates"], None, False)
    struclick.block("Adele", topic="musician:albums", store=store)
    assert struclick.ask("Adele songs", store=store).other_intents == ["tour dates"]


def test_namesakes_are_listed_and_selectable_by_id(store):
    most_popular = struclick.ask("psycho cast", store=store)
    assert [(other.entity, other.entity_id) for other in most_popular.namesakes] == [("Psycho (1998 film)", "p98")]
    for query in ("psycho cast", "cast"):
        other = struclick.ask(query, entity_id="p98", store=store)
        assert (get_item_names(other), other.namesakes[0].entity_id) == (["Vince Vaughn"], "p60")
    assert get_miss(store, "psycho cast", entity_id="p00").reason == "unknown_entity"
    assert get_miss(store, "songs", entity_id="Q7").reason == "no_answer"


def test_namesakes_of_two_categories(store):
    film = struclick.ask("Fargo cast", store=store)
    assert (film.category, film.namesakes[0].category) == ("film", "series")
    assert struclick.ask("Fargo (series) cast", store=store).entity_id == "2"
    assert struclick.ask("Lost cast", entity_id="1", store=store).entity == "Lost"


def test_completions(store):
    def complete(prefix):
        return [suggestion.query for suggestion in Reader(store).complete(prefix, limit=3)]

    assert complete("ade") == ["Adele albums", "Adele songs", "Adele tour dates"]
    assert complete("ADELE so") == ["Adele songs"]
    assert complete("adele tour d") == ["Adele tour dates"]
    assert complete("songs by ade") == ["Adele songs", "Adema songs"]
    assert complete("wait") == ["Tom Waits songs"]
    assert complete("queen") == ["Beyoncé songs"]
    assert complete("silent") == complete("%") == []


def test_an_answer_is_completed_once_under_its_most_requested_wording(store):
    for intent, trail_count in {"actors": 9, "cast": 50, "csat": 3}.items():
        publish_rows(
            store, [make_row("Heat")], f"play:{intent}", funnel=Funnel(trails=trail_count), wordings=("stars",)
        )
    for prefix in ("hea", "heat sta", "stars of he"):
        assert [suggestion.query for suggestion in Reader(store).complete(prefix)] == ["Heat cast"], prefix


def test_a_popular_entity_is_completed_among_thousands(store):
    publish_rows(
        store, [*(make_row(f"Band {n}") for n in range(2500)), make_row("Band Zed", popularity=50)], "band:members"
    )
    assert Reader(store).complete("ba")[0].entity == "Band Zed"


def test_query_over_the_length_limit_is_rejected(store):
    with pytest.raises(StruclickError, match="limit is 500"):
        struclick.ask("a " * 10**6, store=store)


def test_no_answer_can_be_pickled(store):
    miss = get_miss(store, "Sdele songs")
    assert pickle.loads(pickle.dumps(NoAnswer(miss))).miss == miss


QUERY_TOKENS = st.sampled_from(
    ["Adele", "songs", "the", "by", "'s", "cast", "Psycho", "(", ")", "list", "\ud800", "\0"]
)


@settings(max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(QUERY_TOKENS | st.text(max_size=5), max_size=7).map(" ".join))
def test_every_suggestion_for_any_query_has_its_answer(store, query):
    assert_suggestions_are_answered(Reader(store), query)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        pytest.param("ade", "Adema songs", id="completion"),
        pytest.param("Sdele songs", "Adele songs", id="unknown-entity"),
        pytest.param("Adele coupons", "Adele tour dates", id="unknown-intent"),
        pytest.param("Alien csat", "Aliens cast", id="unknown-entity-and-intent"),
        pytest.param("Prince albums", "Prince songs", id="no-answer"),
        pytest.param("Psycho songs", "Psycho (1998 film) cast", id="namesake"),
    ],
)
def test_expected_suggestion_is_offered_and_has_its_answer(store, query, expected):
    assert expected in assert_suggestions_are_answered(Reader(store), query)


def test_blocked_answer_is_not_suggested(store):
    struclick.block("Adema", store=store)
    queries = assert_suggestions_are_answered(Reader(store), "ade")
    assert "Adele songs" in queries
    assert "Adema songs" not in queries


def assert_suggestions_are_answered(reader, query):
    """Check all completions and miss suggestions for `query`, and return their queries."""
    suggestions = reader.complete(query)
    try:
        reader.ask(query)
    except NoAnswer as error:
        suggestions += error.miss.suggestions
    for suggestion in suggestions:
        answer = reader.ask(suggestion.query, entity_id=suggestion.entity_id)
        assert (answer.entity, answer.intent) == (suggestion.entity, suggestion.intent)
    return [suggestion.query for suggestion in suggestions]
