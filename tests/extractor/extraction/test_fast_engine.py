import json
import random

import pytest

from benchmarks.product import read_export_rows, run_in_process
from struclick.runners.dispatch import execute_task
from struclick_extractor import extraction_tasks
from struclick_extractor.extraction.fast_engine import FastEngine, is_supported
from struclick_extractor.extraction.item_selector import ItemSelector
from struclick_shared.models.pattern import PageFormat
from struclick_shared.models.wrapper import ItemRule
from struclick_shared.pages import Html
from struclick_shared.storage.store import Store
from tests.support.web import Site, assert_answers_match

SELECTOR = ItemSelector("/descendant::ul/descendant::a")
ENGINE = FastEngine(PageFormat(name_xpath="normalize-space(//h1)"), [SELECTOR])


def make_html(rows, head="", charset="utf-8"):
    return Html("https://a.example/band/x", f"<head>{head}</head><h1>Zoë</h1><ul>{rows}</ul>".encode(), charset)


@pytest.mark.parametrize(
    "html",
    [
        pytest.param(make_html('<li><a href="1?a=1&amp;b=2">R&amp;B &lt;3&nbsp;é</a><a name="x"></a>'), id="escapes"),
        pytest.param(make_html('<a href="1"><b>One</b><i hidden>0</i></a><a href="2"><h3>Two</h3>$9</a>'), id="markup"),
        pytest.param(make_html('<a href="1"><img alt="Cover"></a><a href="1">One</a>'), id="image"),
        pytest.param(make_html('<a href="1">One</a>', '<base href="https://b.example/y/">'), id="base"),
        pytest.param(make_html('<a href="?q=я">One</a>', charset="cp1251"), id="legacy charset"),
    ],
)
def test_items_equal_those_of_lxml(html):
    expected = SELECTOR.select_items(html.parse())
    assert expected
    assert ENGINE.extract_page(html) == ("Zoë", [expected])


@pytest.mark.parametrize(
    "rows",
    [
        pytest.param('<li><h3>One</h3><a href="1">More</a><li><h3>Two</h3><a href="2">More</a>', id="captions"),
        pytest.param('<li><h3>One</h3><a href="1"><img></a>', id="unnamed link"),
        pytest.param("<div>" * 3000 + '<a href="1">One</a>', id="past the depth limit"),
    ],
)
def test_a_page_that_needs_the_reference_tree_is_declined(rows):
    assert ENGINE.extract_page(make_html(rows)) is None


def test_a_name_within_the_link_is_read_as_lxml_reads_it():
    selector = ItemSelector(ItemRule(xpath=SELECTOR.rule.xpath, name_xpath="descendant::b[1]/text()").rule_text)
    engine = FastEngine(PageFormat(name_xpath="normalize-space(//h1)"), [SELECTOR, selector])
    result = engine.extract_page(make_html('<a href="1"><b>One</b> $9</a>'))
    assert is_supported(selector)
    assert [[item.name for item in items] for items in result.items] == [["One $9"], ["One"]]


@pytest.mark.parametrize("name_xpath", ["ancestor::li[1]/h3", "../b", "preceding-sibling::*[1]", "string(//h1)"])
def test_a_name_outside_the_link_needs_the_reference_tree(name_xpath):
    assert not is_supported(ItemSelector(ItemRule(xpath="//a", name_xpath=name_xpath).rule_text))


class LinksOutsideCells(Site):
    """An HTML5 parser moves these rows out of the table, and lxml does not."""

    def render_main(self, band, songs):
        lists = (self.render_album_links(band), self.render_links(band), self.render_related_links(band))
        tables = (f'<table class="list-{"abc"[index]}">{"".join(links)}</table>' for index, links in enumerate(lists))
        return "".join(sorted(tables, key=lambda table: hash((band.id, len(table)))))


@pytest.mark.parametrize(("site", "expected"), [(Site(), True), (LinksOutsideCells(), False)], ids=["equal", "unequal"])
def test_the_fast_engine_is_used_only_if_the_sample_gives_equal_results(tmp_path, monkeypatch, site, expected):
    monkeypatch.setattr(extraction_tasks, "MIN_FAST_ENGINE_PAGES", 1)
    site.write_inputs(tmp_path)
    run_in_process(tmp_path, execute_task, Store(tmp_path / "store"))
    (rules_file,) = tmp_path.glob("store/runs/*/patterns/*/rules-1.json")
    assert json.loads(rules_file.read_bytes())["uses_fast_engine"] is expected
    assert_answers_match(
        [truth.build_export_row() for truth in site.build_truth()], read_export_rows(tmp_path / "store")
    )


HREFS = [
    "/a/1",
    "/a/1/",
    "b",
    "#x",
    "",
    "/a/../b",
    "//b.example/",
    "/a?sid=0123456789abcdef0123456789",
    "mailto:a",
    "{{u}}",
]
TEXTS = [
    "One",
    " Two\n 2 ",
    "<b>B</b>old",
    "<i style='display:none'>0</i>X",
    "Tr...",
    "{{n}}",
    "a<br>b",
    "<!--c-->d",
    "",
]


def test_items_of_random_links_equal_those_of_lxml():
    rng, accepted_count = random.Random(1), 0
    for _ in range(500):
        links = (
            f'<a href="{rng.choice(HREFS)}" title="Truth">{rng.choice(TEXTS)}</a>' for _ in range(rng.randint(1, 3))
        )
        if result := ENGINE.extract_page(html := make_html("".join(links))):
            accepted_count += 1
            assert result.items == [SELECTOR.select_items(html.parse())], html.utf8
    assert accepted_count > 300
