from itertools import product

import pytest

from struclick_extractor.extraction.item_selector import ItemSelector
from struclick_extractor.induction.item_names import learn_name_xpath
from struclick_shared.models.wrapper import ItemRule
from struclick_shared.pages import parse_page

WORDS = ["".join(letters).title() for letters in product("bdfgkl", "aeiou", ["mo", "ra", "stin", "ve"])]
CASES = {
    "first and last name": ('<a><span class="first-name">{x}</span> <span class="last-name">{y}</span></a>', "{x} {y}"),
    "highlighted word": ("<a>{x} <em>{y}</em></a>", "{x} {y}"),
    "styled word inside the name": ('<a>{x} <span class="nowrap">de la</span> {y}</a>', "{x} de la {y}"),
    "subscript": ("<a>{x}<sub>{n}</sub>{y}</a>", "{x}{n}{y}"),
    "ruby for each word": ("<a><ruby>{x}<rt>x</rt></ruby> <ruby>{y}<rt>y</rt></ruby></a>", "{x} {y}"),
    "numbered names": ("<b>{x}</b> <a>Episode {n}</a>", "Episode {n}"),
    "all text hidden": ('<a><span aria-hidden="true">{x}</span></a>', "{x}"),
    "title and artist": ('<a><span class="artist">{y}</span> <span class="title">{x}</span></a>', "{x}"),
    "two lines": ("<a><div>{x}</div><div>{y}</div></a>", "{x}"),
    "name in the image": ('<a><img alt="{x}"><span class="p">{y}</span> <span class="q">{x}</span></a>', "{x}"),
    "badge in the heading": ("<a><h3>{x} <small>Hot</small></h3><p>{y}</p></a>", "{x}"),
    "rank and count": ('<a><span class="r">{n}.</span> {x} <span class="c">{n} plays</span></a>', "{x}"),
    "text for screen readers": ('<a>{x}<span class="sr"> (öffnet ein Fenster)</span></a>', "{x}"),
    "icon without a class": ("<a><i>star</i> {x}</a>", "{x}"),
    "price on a second line": ("<a>{x}<br>{n} €</a>", "{x}"),
    "name on two lines": ("<a>{x}<br>{y}</a>", "{x} {y}"),
    "fields without a space": ("<a><span>{x} {y}</span><span>{y}</span></a>", "{x} {y}"),
    "title hidden from screen readers": ('<a><span aria-hidden="true">{x}</span><span>, abre</span></a>', "{x}"),
    "full title on the parent": ('<p data-full="{x} {y}"><a>{x}…</a></p>', "{x} {y}"),
    "image label with a prefix": ('<a><img alt="Cover of {x}"></a>', "{x}"),
    "text with a common prefix": ("<a>University of {x}</a>", "University of {x}"),
    "link without a label": ('<span>{x}</span><a><i class="icon"></i></a>', "{x}"),
    "caption after text": ("{x} <a>Ver</a>", "{x}"),
    "constant image label": ('<span>{x}</span><a><img alt="Play"></a>', "{x}"),
    "label with the title": ('<span>{x}</span><a aria-label="Play {x}"></a>', "{x}"),
}


@pytest.mark.parametrize(("row", "expected"), CASES.values(), ids=CASES)
def test_the_learned_xpath_reads_the_name(row, expected):
    values = [{"x": word, "y": WORDS[-index - 1], "n": index} for index, word in enumerate(WORDS[:50])]
    row = row.replace("<a", '<a href="/{n}"')
    pages = [
        parse_page(
            "https://a.example/", "<ul>" + "".join(f"<li>{row.format(**item)}</li>" for item in values[start:][:5])
        )
        for start in range(0, 50, 5)
    ]
    rule = ItemRule(xpath="//a", name_xpath=learn_name_xpath([page.root.xpath("//a") for page in pages[:8]]))
    names = [item.name for page in pages for item in ItemSelector(rule.rule_text).select_items(page)]
    assert names == [expected.format(**item) for item in values]


@pytest.mark.parametrize(
    ("href", "name", "is_item"),
    [
        ("/s/{id}", "{title}", False),
        ("/s/${id}", "Song", False),
        ("#__init__", "__init__", True),
        ("/u/{id}", "GET /u/{id}", True),
    ],
    ids=["variables", "variable URL", "special method", "route"],
)
def test_only_an_unrendered_template_row_is_omitted(href, name, is_item):
    page = parse_page("https://a.example/", f'<a href="{href}">{name}</a>')
    assert bool(ItemSelector("//a").select_items(page)) == is_item


def test_a_rule_without_a_name_xpath_names_captions_by_their_cards():
    cards = "".join(f'<div><h3>{word}</h3><a href="/{word}">Weiterlesen</a></div>' for word in WORDS[:3])
    assert [item.name for item in ItemSelector("//a").select_items(parse_page("https://a.example/", cards))] == WORDS[
        :3
    ]
