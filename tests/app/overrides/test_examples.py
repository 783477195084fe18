import json
import shutil

import pytest

import struclick
from struclick import StruclickError
from struclick_shared.storage.store import Store
from tests.support.commands import read_export
from tests.support.published import MUSIC, get_item_names, run_command

PAGE_URL = "https://www.tunes.example/band/velvet-harbor"
INPUTS = {"trails": MUSIC / "trails.csv", "pages": MUSIC / "pages.warc.gz", "entities": MUSIC / "entities"}


@pytest.fixture(scope="module")
def run_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("examples")
    struclick.run(**INPUTS, include=["*tunes.example/*"], store=directory)
    return directory


@pytest.fixture
def store(run_directory, tmp_path):
    return Store(shutil.copytree(run_directory, tmp_path / "store"))


@pytest.mark.parametrize("is_refresh", [False, True], ids=["run", "refresh"])
def test_later_run_serves_what_the_preview_showed(store, is_refresh):
    album = struclick.ask("Velvet Harbor albums", store=store).items[0]
    preview = struclick.add_example("band:songs", PAGE_URL, album.urls[0], store=store)
    if is_refresh:
        report = struclick.refresh(pages=INPUTS["pages"], store=store.location)
    else:
        report = struclick.run(**INPUTS, include=["*tunes.example/*"], store=store.location)
    assert report.ok
    answers = [json.loads(line) for line in read_export(store).splitlines()]
    served = {
        answer["sources"][0]["url"]: {item["name"] for item in answer["items"]}
        for answer in answers
        if answer["intent"] == "songs"
    }
    expected = {page.url: {item.name for item in page.items} for page in preview.pages}
    assert {url: served.get(url, set()) for url in expected} == expected
    assert album.name in expected[PAGE_URL]
    assert sum(page.is_changed and bool(page.items) for page in preview.pages) > 10


def test_refresh_learns_a_topic_without_answers_from_an_example(store):
    struclick.run(**INPUTS, include=["*tunes.example/*"], topics=["band:neighbours"], store=store.location)
    assert "band:neighbours" not in struclick.Reader(store).get_snapshot().topics
    struclick.add_example("band:neighbours", PAGE_URL, "Sunday Canyon", store=store)
    struclick.refresh(pages=INPUTS["pages"], topics=["band:neighbours"], store=store.location)
    assert "Sunday Canyon" in get_item_names(struclick.ask("Velvet Harbor neighbours", store=store))


def test_command_previews_saves_lists_and_undoes_an_example(store):
    arguments = ("example", "band:songs", PAGE_URL, "sunday canyon")
    assert "(unchanged)" in run_command(store, *arguments, "--preview").stdout
    assert not struclick.corrections(store=store).examples
    assert "Saved" in run_command(store, *arguments).stdout
    assert '"Sunday Canyon"' in run_command(store, "example").stdout
    assert run_command(store, *arguments, "--undo").returncode == 0
    assert not struclick.corrections(store=store).examples


@pytest.mark.parametrize(
    ("page_url", "item", "message"),
    [
        ("https://other.example/", "Sunday Canyon", "matches no pattern"),
        (f"{PAGE_URL}-live", "Sunday Canyon", "not available"),
        (PAGE_URL, "Monday Canyon", "no text or link"),
        (PAGE_URL, " ", "no text or link"),
    ],
    ids=["other-site", "unsaved-page", "absent-text", "blank-text"],
)
def test_unusable_example_is_refused(store, page_url, item, message):
    with pytest.raises(StruclickError, match=message):
        struclick.add_example("band:songs", page_url, item, store=store)
    assert not struclick.corrections(store=store).examples


def test_example_on_a_pinned_pattern_is_refused(store):
    struclick.pin("band:songs", "tunes.example", "//nav/a", store=store)
    with pytest.raises(StruclickError, match="undo the pin"):
        struclick.add_example("band:songs", PAGE_URL, "Sunday Canyon", store=store)
