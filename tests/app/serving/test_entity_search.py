import pytest

import struclick


@pytest.mark.parametrize(
    ("query", "entity", "intent"),
    [
        pytest.param("magnolia", "Magnolia", "cast", id="most requested list"),
        pytest.param("Little Children", "Little Children", "director", id="only list"),
        pytest.param("cable guy", "The Cable Guy", "cast", id="without article"),
        pytest.param("Magnolia movie", "Magnolia", "cast", id="learned noun"),
        pytest.param("Magnolia película", "Magnolia", "cast", id="synonym of the category name"),
        pytest.param("the film Magnolia", "Magnolia", "cast", id="category name"),
        pytest.param("Magnolia (film)", "Magnolia", "cast", id="category as qualifier"),
        pytest.param("director of the movie Magnolia", "Magnolia", "director", id="noun and intent"),
        pytest.param("bee movie", "Bee Movie", "cast", id="title that ends with the noun"),
        pytest.param("Cast Away", "Cast Away", "cast", id="title that starts with an intent"),
    ],
)
def test_name_is_answered_without_correction(film_store, query, entity, intent):
    answer = struclick.ask(query, exact=True, store=film_store)
    assert (answer.entity, answer.intent, answer.corrected_query) == (entity, intent, None)


def test_bare_name_lists_its_other_intents_and_skips_a_blocked_one(film_store):
    assert struclick.ask("Magnolia", store=film_store).other_intents == ["director"]
    struclick.block("Magnolia", topic="film:cast", store=film_store)
    answer = struclick.ask("Magnolia", store=film_store)
    assert (answer.intent, answer.other_intents) == ("director", [])


def test_plural_noun_does_not_ask_for_one_entity(film_store):
    with pytest.raises(struclick.NoAnswer):
        struclick.ask("Alien movies", store=film_store)


def test_bare_namesake_is_selected_by_id(store):
    assert struclick.ask("psycho", store=store).entity_id == "p60"
    assert struclick.ask("psycho", entity_id="p98", store=store).entity_id == "p98"
