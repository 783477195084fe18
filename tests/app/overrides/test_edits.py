import json
from copy import replace
from functools import partial

import pytest

import struclick
from struclick import NoAnswer, StruclickError
from tests.support.commands import read_export
from tests.support.published import get_item_names, make_row, publish_rows, run_command


@pytest.fixture
def edit_albums(store):
    return partial(struclick.edit, "Adele", topic="musician:albums", store=store)


def list_albums(store):
    return get_item_names(struclick.ask("Adele albums", store=store))


def test_edits_apply_immediately_in_the_export_and_are_undone(store, edit_albums):
    before, urls = read_export(store), struclick.ask("Adele albums", store=store).items[0].urls
    edit_albums(item="25", url="https://user:secret@tunes.example/25", fields={"year": "2015"})
    edit_albums(item="Nineteen", replace="19")
    [exported] = [record for record in map(json.loads, read_export(store).splitlines()) if record["intent"] == "albums"]
    assert [(item["name"], item["urls"], item.get("fields")) for item in exported["items"][::2]] == [
        ("Nineteen", urls, None),
        ("25", ["https://tunes.example/25"], {"year": "2015"}),
    ]
    assert struclick.Reader(store).get_snapshot().topics["musician:albums"].counts == (1, 3)
    for name in ("25", "nineteen"):
        struclick.undo_edit("adele", topic="musician:albums", item=name, store=store)
    assert read_export(store) == before


@pytest.mark.parametrize(
    ("later_items", "expected"),
    [
        (["19", "21"], ["Nineteen", "21", "25"]),
        (["25", "21", "Nineteen"], ["25", "21", "Nineteen"]),
        (["21", "30"], ["21", "30", "Nineteen", "25"]),
    ],
    ids=["same-items", "site-has-the-edits", "replaced-item-is-gone"],
)
def test_edits_apply_after_a_later_run(store, edit_albums, later_items, expected):
    edit_albums(item="25")
    edit_albums(item="Nineteen", replace="19")
    publish_rows(store, [make_row("Adele", later_items, id="new-id")], "musician:albums", "r2", force=True)
    assert list_albums(store) == expected


def test_added_items_do_not_hold_back_a_later_run(store, edit_albums):
    edit_albums(item="25")
    assert publish_rows(store, [make_row("Adele", ["21", "19"])], "musician:albums", "r2").outcome == "published"


def test_replaced_single_value_stays_single(store):
    publish_rows(store, [make_row("Adele", ["1898"])], "musician:birth year")
    struclick.edit("Adele", topic="musician:birth year", item="1988", replace="1898", store=store)
    publish_rows(store, [make_row("Adele", ["1899"])], "musician:birth year", "r2", force=True)
    assert get_item_names(struclick.ask("Adele birth year", store=store)) == ["1988"]


def test_entered_text_gets_its_parsed_value(store, edit_albums):
    edit_albums(item="$25 million")
    assert struclick.ask("Adele albums", store=store).items[-1].value == {"number": 25_000_000, "unit": "USD"}


def test_second_edit_of_an_item_supersedes_the_first(store, edit_albums):
    edit_albums(item="Ninteen", replace="19")
    edit_albums(item="Nineteen", replace="Ninteen", url="")
    assert list_albums(store) == ["Nineteen", "21"]
    assert [(record.replaced_name, record.urls) for record in struclick.corrections(store=store).edited] == [("19", ())]


def test_listed_entity_without_an_answer_gets_one(store):
    struclick.edit("Silent Sam", topic="musician:songs", item="Hush", store=store)
    answer = struclick.ask("Silent Sam songs", store=store)
    assert (get_item_names(answer), answer.sources, answer.confidence) == (["Hush"], [], 1.0)
    assert b"Silent Sam" in read_export(store)
    assert run_command(store, "ask", "Silent Sam songs").stdout.startswith("Silent Sam songs (musician): 1 item\n")


def test_edit_follows_its_page_when_namesakes_exchange_ids(store):
    first, second = make_row("Psycho (1960 film)", ["A"], id="p60"), make_row("Psycho (1998 film)", ["B"], id="p98")
    struclick.edit(entity_id="p60", topic="film:cast", item="Vera Miles", store=store)
    rows = [first._replace(entity_id="p98"), second._replace(entity_id="p60")]
    publish_rows(store, rows, "film:cast", "r2", force=True)
    assert get_item_names(struclick.ask("Psycho 1960 cast", store=store)) == ["A", "Vera Miles"]
    assert get_item_names(struclick.ask("Psycho 1998 cast", store=store)) == ["B"]


def test_edit_replaces_only_the_item_with_its_url(store):
    row = make_row("Alien", ["A", "B"])
    items = [replace(item, name="Kane", fields={"role": item.name}) for item in row.items]
    publish_rows(store, [row._replace(items=items)], "film:actors")
    struclick.edit("Alien", topic="film:actors", item="Ash", replace=items[1].urls[0], store=store)
    assert get_item_names(struclick.ask("Alien actors", store=store)) == ["Kane", "Ash"]


def test_block_hides_an_edited_item_and_a_rejection_does_not(store, edit_albums):
    edit_albums(item="25")
    struclick.reject("w-tunes", store=store)
    assert list_albums(store)[-1] == "25"
    struclick.block("Adele", item="25", store=store)
    assert b'"25"' not in read_export(store)
    struclick.block("Adele", store=store)
    with pytest.raises(NoAnswer):
        list_albums(store)
    with pytest.raises(StruclickError, match="a block hides"):
        edit_albums(item="30")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"entity": "Adelle"}, "did you mean Adele"),
        ({"entity": "Psycho", "topic": "film:cast"}, "--id p60"),
        ({"topic": ""}, "unknown topic"),
        ({"item": " "}, "empty"),
        ({"item": "Hello"}, "already has"),
        ({"replace": "Helo"}, "matches 0 items"),
        ({"url": "javascript:alert(1)"}, "not an absolute http"),
    ],
    ids=["entity", "namesakes", "topic", "blank-item", "duplicate", "replaced-item", "url-scheme"],
)
def test_invalid_edit_is_refused(store, arguments, message):
    with pytest.raises(StruclickError, match=message):
        struclick.edit(**{"entity": "Adele", "topic": "musician:songs", "item": "New"} | arguments, store=store)
    assert not struclick.corrections(store=store).edited


def test_command_adds_lists_and_undoes_an_edit(store):
    arguments = ("edit", "Adele", "--topic", "musician:albums", "--item", "25", "--field", "note=a=b")
    assert run_command(store, *arguments).stdout == 'Added "25" to "Adele" in musician:albums\n'
    assert struclick.ask("Adele albums", store=store).items[-1].fields == {"note": "a=b"}
    assert '"25"' in run_command(store, "edit").stdout
    assert run_command(store, *arguments, "--undo").returncode == 0
    assert list_albums(store) == ["19", "21"]
