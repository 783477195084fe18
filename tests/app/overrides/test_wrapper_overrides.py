import pytest

import struclick
from struclick import NoAnswer, StruclickError
from struclick_shared.publications import SamplePage
from struclick_shared.storage.store import Store
from tests.support.published import make_row, publish_rows


@pytest.fixture
def store(tmp_path):
    html = "<h1>Adele</h1><ol><li><a href='/1'>1</a><li><a href='/2'>2</a></ol>"
    sample = SamplePage(wrapper="w-tunes", url="https://tunes.example/artist/adele", html=html)
    store = struclick.Reader(tmp_path / "store").store
    publish_rows(
        store, [make_row("Adele", ["Advert", ("Skyfall", [0, 1]), ("Hello", [1])]), make_row("Spam")], samples=[sample]
    )
    return store


def test_rejection_applies_immediately(store):
    struclick.reject("w-tunes", store=store)
    answer = struclick.ask("Adele songs", store=store)
    assert [(item.name, item.sources) for item in answer.items] == [("Skyfall", [0]), ("Hello", [0])]
    assert [source.site for source in answer.sources] == ["lyrics.example"]
    assert [record.state for record in struclick.wrappers(dropped=True, store=store)] == ["rejected", "kept"]
    with pytest.raises(NoAnswer):
        struclick.ask("Spam songs", store=store)
    publish_rows(store, [make_row("Adele", [("Skyfall", [1]), ("Hello", [1])])], run="r2", wrappers=[])
    struclick.reject("w-tunes", undo=True, store=store)
    assert not struclick.corrections(store=store).rejected


def test_pin_counts_sample_links_and_replaces_the_earlier_pin(store):
    struclick.pin("musician:songs", "tunes.example/artist/*", "//a", store=store)
    assert list(struclick.pin("musician:songs", "tunes.example", "//ol/li[1]/a", store=store).values()) == [1]
    [rule] = struclick.corrections(store=store).pinned
    assert (rule.site, rule.pattern, rule.xpath) == ("tunes.example", "tunes.example/artist/*", "//ol/li[1]/a")
    struclick.unpin("musician:songs", "tunes.example", store=store)
    assert not struclick.corrections(store=store).pinned


INVALID_XPATHS = [
    "",
    "\0",
    "//a[",
    "count(//a)",
    "string(//a)",
    "1",
    "'a'",
    "//title/text()",
    "//title/node()",
    "//a/@href",
    "//a/@*",
    "//img/attribute::*",
    "//ol",
    "//ol/.",
    "//a | //table/comment()",
    "(//a | //h2)[1]",
    "//ol[@id='x']//a[ends-with(., 'x')]",
    "//ol[@id and $name]//a",
    "//ol[@id or contains(.)]//a",
]
VALID_XPATHS = [
    "//a",
    "(//ol//a | //ul//a)[1]",
    "(//ol | //ul)/li/a",
    "//h2[. = 'a | b] (c'] / following-sibling::*[not(h2) and position() < 3]/descendant-or-self::a",
    "//*[self::a][contains(concat(' ', @class, ' '), ' song ') or @rel]",
    "//img/..",
    "id('songs')//a[text()]",
]


@pytest.fixture
def empty_topic_store(tmp_path):
    store = Store(tmp_path / "empty")
    publish_rows(store, [], wrappers=[])
    return store


@pytest.mark.parametrize("xpath", INVALID_XPATHS, ids=ascii)
def test_xpath_that_cannot_select_links_is_refused_without_samples(empty_topic_store, xpath):
    with pytest.raises(StruclickError, match=r"XPath 1\.0|<a> elements"):
        struclick.pin("musician:songs", "tunes.example", xpath, store=empty_topic_store)
    assert not struclick.corrections(store=empty_topic_store).pinned


@pytest.mark.parametrize("xpath", VALID_XPATHS)
def test_xpath_that_can_select_links_is_accepted_without_samples(empty_topic_store, xpath):
    assert struclick.pin("musician:songs", "tunes.example", xpath, store=empty_topic_store) == {}
    assert [rule.xpath for rule in struclick.corrections(store=empty_topic_store).pinned] == [xpath]


def test_xpath_that_selects_other_elements_on_a_sample_is_refused(store):
    with pytest.raises(StruclickError, match="<a> elements"):
        struclick.pin("musician:songs", "tunes.example", "//ol/*", store=store)
