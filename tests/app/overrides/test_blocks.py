import io
import json
from copy import replace

import pytest

import struclick
from struclick import NoAnswer, StruclickError
from struclick_shared.text.digests import compute_digest
from tests.support.published import get_item_names, make_row, publish_rows


def collect_all_output(store):
    file = io.BytesIO()
    struclick.export(file, store=store)
    reader = struclick.Reader(store)
    with pytest.raises(NoAnswer) as miss_info:
        reader.ask("Adelle songs", exact=True)
    return f"{file.getvalue()} {reader.complete('ad')} {miss_info.value.miss} {reader.ask('Psycho cast')}"


def test_blocked_entity_is_hidden_immediately_and_after_a_later_run(store):
    before = collect_all_output(store)
    struclick.block("adele adkins", store=store)
    assert "Adele" in before
    assert "Adele" not in collect_all_output(store)
    with pytest.raises(NoAnswer, match="blocked"):
        struclick.explain("Adele songs", store=store)
    struclick.unblock("adele adkins", store=store)
    assert collect_all_output(store) == before

    struclick.block("Adele", store=store)
    publish_rows(
        store,
        [make_row("ADELE (singer)", id="new"), make_row("Miss A", id=make_row("Adele").entity_id)],
        "musician:videos",
        "r2",
    )
    for query in ("Adele videos", "Miss A videos"):
        with pytest.raises(NoAnswer):
            struclick.ask(query, store=store)


@pytest.mark.parametrize(
    "arguments",
    [{"entity": "Psycho (1960 film)"}, {"entity_id": "p60"}, {"entity": "psycho 1960"}],
    ids=["qualified-name", "id", "shortened-name"],
)
def test_one_namesake_can_be_blocked(store, arguments):
    struclick.block(**arguments, store=store)
    assert "p60" not in collect_all_output(store)
    assert struclick.ask("Psycho cast", store=store).entity_id == "p98"
    struclick.unblock(**arguments, store=store)
    assert struclick.ask("Psycho cast", store=store).entity_id == "p60"


def test_unqualified_name_covers_later_namesakes(store):
    struclick.block("psycho", store=store)
    publish_rows(store, [make_row("Psycho", id="plain"), make_row("Psycho (2030 film)")], "film:writers")
    for query in ("Psycho cast", "Psycho writers"):
        with pytest.raises(NoAnswer):
            struclick.ask(query, store=store)
    with pytest.raises(StruclickError, match="no block matches"):
        struclick.unblock("Psycho (1960 film)", store=store)


def test_block_applies_only_to_its_topic(store):
    struclick.block("Adele", topic="musician:albums", store=store)
    assert [suggestion.intent for suggestion in struclick.Reader(store).complete("adele")] == ["songs", "tour dates"]
    publish_rows(store, [make_row("Adele")], "musician:album", "r2")
    assert [suggestion.intent for suggestion in struclick.Reader(store).complete("adele")] == ["songs", "tour dates"]


def test_item_block_applies_after_the_item_is_renamed(store):
    struclick.block("Adele", item="19", store=store)
    assert get_item_names(struclick.ask("Adele albums", store=store)) == ["21"]
    later = make_row("Adele", ["19", "21"])
    renamed = later._replace(items=[replace(later.items[0], name="Nineteen"), later.items[1]])
    publish_rows(store, [renamed, make_row("Adema", ["19"])], "musician:albums", "r2")
    assert get_item_names(struclick.ask("Adele albums", store=store)) == ["21"]
    assert get_item_names(struclick.ask("Adema albums", store=store)) == ["19"]
    struclick.unblock("Adele", item="19", store=store)
    assert get_item_names(struclick.ask("Adele albums", store=store)) == ["Nineteen", "21"]


def test_an_item_can_be_blocked_everywhere_by_name_or_url(store):
    publish_rows(store, [make_row("List", ["operator==", "operator<", "size"])], "class:methods")
    struclick.block(item="OPERATOR==", store=store)
    struclick.block(item=make_row("List", ["size"]).items[0].urls[0], store=store)
    assert get_item_names(struclick.ask("List methods", store=store)) == ["operator<"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"entity": "Adelle"}, "did you mean Adele"),
        ({"entity": "Adele", "item": "Helo"}, "Helo"),
        ({"item": "Helo"}, "Helo"),
        ({"item": "https://tunes.example/none"}, "nothing was blocked"),
        ({"item": "Hello", "topic": "film:cast"}, "in film:cast"),
        ({"topic": "film:cast"}, "withdraw"),
        ({}, "name an"),
    ],
    ids=["entity", "entity-item", "item", "url", "item-of-other-topic", "only-topic", "nothing"],
)
def test_a_block_that_would_hide_nothing_is_refused(store, arguments, message):
    with pytest.raises(StruclickError, match=message):
        struclick.block(**arguments, store=store)
    assert not struclick.corrections(store=store).blocked


def list_served_entities(store, topic):
    file = io.BytesIO()
    struclick.export(file, topics=[topic], store=store)
    return [json.loads(line)["entity"] for line in file.getvalue().splitlines()]


def make_renamed_row(old_name, new_name):
    return make_row(old_name)._replace(entity=new_name, entity_id="renamed")


@pytest.mark.parametrize("entity", ["", "Adele"], ids=["every-entity", "one-entity"])
@pytest.mark.parametrize(
    "template",
    ["http://{}", "https://www.{}", "https://{}/", "https://{}?utm_source=mail", "https://user:secret@{}"],
)
def test_item_block_matches_url_variants(store, entity, template):
    url = struclick.ask("Adele albums", store=store).items[0].urls[0]
    [block] = struclick.block(entity, item=template.format(url.removeprefix("https://")), store=store)
    assert "secret" not in block.item
    assert get_item_names(struclick.ask("Adele albums", store=store)) == ["21"]
    struclick.unblock(entity, item=url, store=store)
    assert get_item_names(struclick.ask("Adele albums", store=store)) == ["19", "21"]


def test_item_block_ignores_accents_if_no_name_matches_exactly(store):
    publish_rows(store, [make_row("Björk", ["Jóga", "Hunter"])], "singer:hits")
    struclick.block(item="joga", store=store)
    assert get_item_names(struclick.ask("Björk hits", store=store)) == ["Hunter"]


@pytest.mark.parametrize("has_context", [True, False], ids=["current-format", "block-file-without-context"])
def test_block_applies_after_the_page_name_changes(store, has_context):
    if has_context:
        struclick.block("Adele", store=store)
    else:
        content = '{"category":"musician","entity":"Adele","entity_id":"4164656c65"}'
        store.write_bytes(f"corrections/blocked-{compute_digest(content)}.json", content.encode())
    for run in range(2, 9):  # More runs than the store retains.
        publish_rows(store, [make_renamed_row("Adele", "Miss A"), make_row("Adema")], "musician:albums", f"r{run}")
    assert list_served_entities(store, "musician:albums") == ["Adema"]
    struclick.unblock("Adele", store=store)
    assert list_served_entities(store, "musician:albums") == ["Miss A", "Adema"]
    assert store.list_names("corrections") == []


def test_block_follows_an_entity_that_gets_its_first_page_later(store):
    struclick.block("Silent Sam", store=store)
    publish_rows(store, [make_row("Silent Sam"), make_row("Adema")], "musician:videos", "r2")
    publish_rows(store, [make_renamed_row("Silent Sam", "Sam"), make_row("Adema")], "musician:videos", "r3")
    assert list_served_entities(store, "musician:videos") == ["Adema"]


@pytest.mark.parametrize(
    "arguments",
    [{"entity": "Adele"}, {"entity_id": b"Adele".hex()}, {"entity": "Adele", "topic": "musician:albums"}],
    ids=["name", "id", "name-in-topic"],
)
def test_block_applies_after_the_category_is_renamed(store, arguments):
    struclick.block(**arguments, store=store)
    publish_rows(store, [make_row("Adele"), make_row("Adema")], "singer:albums", "r2")
    assert list_served_entities(store, "singer:albums") == ["Adema"]


def test_topic_block_spares_a_category_that_already_existed(store):
    struclick.block("Fargo", topic="film:cast", store=store)
    publish_rows(store, [make_row("Fargo", id="2"), make_row("Lost", id="1")], "series:cast", "r2")
    assert "Fargo" not in list_served_entities(store, "film:cast")
    assert list_served_entities(store, "series:cast") == ["Fargo", "Lost"]
