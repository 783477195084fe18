import pytest

import struclick
from struclick.serving import reverse_queries
from struclick_shared.models.item import Item
from struclick_shared.publications import item_index, reader
from tests.support.published import get_item_names, make_row, publish_rows

FILMS_BY_FIELD = ["Little Children", "In the Bedroom"]


@pytest.mark.parametrize(
    ("query", "intent", "entities"),
    [
        pytest.param("films directed by Todd Field", "director", FILMS_BY_FIELD, id="verb of the intent"),
        pytest.param("directed by todd field", "director", FILMS_BY_FIELD, id="no noun"),
        pytest.param("movies with director Todd Field", "director", FILMS_BY_FIELD, id="intent"),
        pytest.param("what films did Todd Field direct", "director", FILMS_BY_FIELD, id="question"),
        pytest.param("Todd Field films", "director", FILMS_BY_FIELD, id="topic with the most entities"),
        pytest.param("movies with todd field", "cast", ["Eyes Wide Shut"], id="most requested topic"),
        pytest.param(
            "best movies starring Tom Cruise", "cast", ["Eyes Wide Shut", "Magnolia"], id="most popular first"
        ),
        pytest.param("audrey tautou's films", "cast", ["Amélie"], id="item with a qualifier"),
        pytest.param("clemence poesy films", "cast", ["Amélie"], id="item with accents"),
    ],
)
def test_entities_that_have_the_item(film_store, query, intent, entities):
    answer = struclick.ask(query, store=film_store)
    assert (answer.reverse, answer.intent, get_item_names(answer)) == (True, intent, entities)


@pytest.mark.parametrize(
    "query",
    [
        pytest.param("films directed by Tom Cruise", id="item of another topic"),
        pytest.param("films produced by Todd Field", id="unknown relation"),
        pytest.param("films without Tom Cruise", id="negation"),
        pytest.param("books with Tom Cruise", id="another noun"),
        pytest.param("Tom Cruise cast", id="forward query"),
        pytest.param("Cruise films", id="part of a name"),
    ],
)
def test_other_queries_have_no_answer(film_store, query):
    with pytest.raises(struclick.NoAnswer):
        struclick.ask(query, store=film_store)


def test_items_link_to_the_entity_pages(film_store):
    answer = struclick.ask("movies with Todd Field", store=film_store)
    [item] = answer.items
    assert item.urls == struclick.ask("Eyes Wide Shut", store=film_store).entity_urls
    assert [answer.sources[index].site for index in item.sources] == ["lyrics.example"]
    assert (answer.entity, answer.other_intents) == ("Todd Field", ["director"])
    assert answer.entity_urls == struclick.ask("Eyes Wide Shut", store=film_store).items[1].urls


def test_corrections_apply(film_store):
    struclick.block("Little Children", store=film_store)
    assert get_item_names(struclick.ask("films directed by Todd Field", store=film_store)) == ["In the Bedroom"]
    struclick.block("Magnolia", item="Tom Cruise", store=film_store)
    assert get_item_names(struclick.ask("Tom Cruise films", store=film_store)) == ["Eyes Wide Shut"]
    struclick.reject("w-lyrics", store=film_store)
    assert struclick.ask("movies with Todd Field", store=film_store).intent == "director"


def test_text_values_in_several_index_segments(film_store, monkeypatch):
    monkeypatch.setattr(item_index, "_SEGMENT_POSTING_COUNT", 7)
    rows = [make_row(f"Film {n}")._replace(items=[Item(f"Genre {n % 3}", [], 0, [0])]) for n in range(30)]
    publish_rows(film_store, rows, "film:genre")
    answer = struclick.ask("genre 2 films", store=film_store)
    assert (get_item_names(answer), answer.entity_urls) == ([f"Film {n}" for n in range(2, 30, 3)], [])


def test_an_answer_says_whether_more_entities_have_the_item(film_store, monkeypatch):
    monkeypatch.setattr(reverse_queries, "MAX_REVERSE_ENTITIES", 3)
    monkeypatch.setattr(reader, "_BATCH_ROWS", 2)
    rows = [make_row(f"Film {n}", popularity=n)._replace(items=[Item("Noir", [], 0, [0])]) for n in range(5)]
    publish_rows(film_store, rows, "film:genre")
    for blocked, expected, is_truncated in [("Film 4", [3, 2, 1], True), ("Film 2", [3, 1, 0], False)]:
        struclick.block(blocked, store=film_store)
        answer = struclick.ask("noir films", store=film_store)
        assert (get_item_names(answer), answer.truncated) == ([f"Film {n}" for n in expected], is_truncated)


@pytest.mark.parametrize("category", ["film", "电影"])
def test_category_noun_in_a_query_without_spaces(store, category):
    publish_rows(store, [make_row("功夫", ["周星驰"])], f"{category}:导演")
    for query in ("周星驰电影", "周星驰导演的电影"):
        assert get_item_names(struclick.ask(query, store=store)) == ["功夫"]
    for query in ("功夫电影", "电影功夫的导演"):
        assert get_item_names(struclick.ask(query, store=store)) == ["周星驰"]
    with pytest.raises(struclick.NoAnswer):
        struclick.ask("周星驰电影下载", store=store)
