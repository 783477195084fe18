import json

import pytest
from fastapi.testclient import TestClient

import struclick
from tests.support.published import make_row, publish_rows, run_command


@pytest.mark.parametrize(
    ("query", "corrected_query"),
    [
        pytest.param("The Cble Guy cast", "The Cable Guy cast", id="omission"),
        pytest.param("actors in cble guy", "The Cable Guy cast", id="omission and no article"),
        pytest.param("director of mangolia", "Magnolia director", id="transposition"),
        pytest.param("magnollia", "Magnolia", id="bare name"),
        pytest.param("magnola movie", "Magnolia", id="category noun"),
        pytest.param("little childran", "Little Children", id="entity of a less requested topic"),
        pytest.param("borat cast", "Borat: Cultural Learnings cast", id="short name"),
        pytest.param("Magnolia directr", "Magnolia director", id="intent"),
        pytest.param("who directs Magnolia", "Magnolia director", id="verb of the intent"),
        pytest.param("who acted in Magnolia", "Magnolia cast", id="verb of another wording"),
    ],
)
def test_query_is_corrected_unless_exact(film_store, query, corrected_query):
    answer = struclick.ask(query, store=film_store)
    assert answer.corrected_query == corrected_query
    assert answer.items == struclick.ask(corrected_query, exact=True, store=film_store).items
    with pytest.raises(struclick.NoAnswer) as raised:
        struclick.ask(query, exact=True, store=film_store)
    assert raised.value.miss.suggestions[0].entity == answer.entity


@pytest.mark.parametrize(
    "query",
    [
        pytest.param("Alien 2", id="sequel number"),
        pytest.param("Gigli Returns cast", id="sequel word"),
        pytest.param("Rocky III cast", id="roman numeral"),
        pytest.param("Magnolias cast", id="plural"),
        pytest.param("night movis cast", id="two names are one edit away"),
        pytest.param("Tom Banks cast", id="word of another name"),
        pytest.param("hobbit cast", id="two titles have the short name"),
        pytest.param("blade cast", id="listed name with no answer"),
        pytest.param("Gigli director", id="name with no answer for the intent"),
        pytest.param("Magnolia cost", id="another intent"),
        pytest.param("Magnolia acts", id="noun with the stem of an intent"),
        pytest.param("who is directing Magnolia remake", id="verb and another word"),
        pytest.param("mangolia coupons", id="unknown intent"),
    ],
)
def test_query_is_not_corrected(film_store, query):
    with pytest.raises(struclick.NoAnswer):
        struclick.ask(query, store=film_store)


def test_misspelled_name_whose_part_is_another_entity(store):
    publish_rows(store, [make_row("Alec"), make_row("Alec Guinness")], "actor:films")
    assert struclick.ask("Alec Gunness", store=store).corrected_query == "Alec Guinness"
    with pytest.raises(struclick.NoAnswer) as raised:
        struclick.ask("Alec Gunness", exact=True, store=store)
    assert raised.value.miss.suggestions[0].query == "Alec Guinness films"


def test_correction_does_not_bypass_a_block(film_store):
    struclick.block("Magnolia", store=film_store)
    with pytest.raises(struclick.NoAnswer):
        struclick.ask("mangolia", store=film_store)


def test_command_line_and_http_agree_with_python(film_store):
    client = TestClient(struclick.web_app(film_store), base_url="http://localhost")
    for query in ("mangolia", "Tom Cruise movies"):
        expected = struclick.ask(query, store=film_store).model_dump()
        assert json.loads(run_command(film_store, "ask", query, "--json").stdout) == expected
        assert client.get("/api/answer", params={"q": query}).json() == expected
    assert run_command(film_store, "ask", "mangolia", "--exact").returncode == 1
    assert client.get("/api/answer", params={"q": "mangolia", "exact": "true"}).status_code == 404
