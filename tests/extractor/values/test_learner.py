"""A rule that is learned from one page must give exactly the items of the others."""

import json

import pytest

from struclick_extractor.extraction.item_selector import ItemSelector
from struclick_extractor.values.candidates import Example
from struclick_extractor.values.confidence import estimate_confidence
from struclick_extractor.values.document import Document
from struclick_extractor.values.learner import learn_rules
from struclick_extractor.values.preview import preview_rules
from struclick_shared.models.item import Item
from struclick_shared.models.seed import SeedOrigin
from struclick_shared.pages import parse_page
from struclick_shared.pages.linear_xpath import select_linearly
from tests.support.bookshops import BOOKS, render_shop_page


def join_people(book, template, separator=""):
    return separator.join(template.format(*pair) for pair in book.characters.items())


def make_page(book, body):
    return parse_page(f"https://shop.example/{book.number}", f"<h1>{book.title}</h1>{body}<p>Thank you</p>")


def assert_generalizes(render_body, list_items):
    pages = [make_page(book, render_body(book)) for book in BOOKS]
    example = Example(
        Document(pages[0]), [Item(name, [], 0, [], f) for name, f in list_items(BOOKS[0])], SeedOrigin.EXAMPLE
    )
    (learned,) = learn_rules([example], list(map(Document, pages[1:])), "fact", is_noisy=False)
    selector = ItemSelector(learned.rule.rule_text)
    assert [[(i.name, i.fields) for i in selector.select_items(page)] for page in pages] == list(map(list_items, BOOKS))
    assert select_linearly(learned.rule.xpath, pages[1].root) == pages[1].root.xpath(learned.rule.xpath)


VALUE_LAYOUTS = {
    "label in a cell": lambda b: (
        f"<table>{f'<tr><th>House</th><td>{b.publisher}</td></tr>' * bool(b.publisher)}"
        f"<tr><th>Writer</th><td>{b.authors[0]}</td></tr></table>"
    ),
    "segment of a line": lambda b: f"<p class=meta>{b.price} / {b.publisher} / {b.authors[0]}</p>" * bool(b.publisher),
    "end of a sentence": lambda b: f"<p>{b.title} was published by {b.publisher}.</p>" * bool(b.publisher),
    "attribute": lambda b: f'<img class=logo alt="{b.publisher}"><img alt="{b.authors[0]}">',
    "footnote mark": lambda b: f"<dl><dt>House<dd>{b.publisher}{'<sup><a href=#n>[1]</a></sup>' * (b.number % 2)}</dl>",
    "embedded JSON": lambda b: (
        f"<script>window.state = {json.dumps({'book': {'house': b.publisher, 'id': 1}})};</script>"
    ),
    "comment": lambda b: f"<!-- <p class=house>{b.publisher}</p> -->",
    "text after a label in a long cell": lambda b: (
        f"<table><tr><td>{'<b>Note:</b> signed<br>' * (b.number % 3)}<b>House:</b> {b.publisher}<br>"
        f"<b>Writer:</b> {b.authors[0]}<br>{'Many words. ' * 200}</td></tr></table>"
    ),
    "label and value in one text node of any element": lambda b: (
        "<ul><li>House: {}</li></ul>",
        "<div><p>House: {}</p></div>",
    )[b.number % 2].format(b.publisher),
    "value after another varying value": lambda b: (
        f"<p>Printed: {'Paris' if b.number % 3 else 'Rome'} by {b.publisher}</p>" * bool(b.publisher)
    ),
    "missing row among rows with one class": lambda b: (
        f"<div id=main><div class=facts>{f'<p><b>House</b><span class=v>{b.publisher}</span></p>' * bool(b.publisher)}"
        f"<p><b>Editor</b><span class=v>{b.authors[0]}</span></p></div></div>"
    ),
    "label that a related item has too": lambda b: (
        f"<table class=own><tr><th>Code:<td>{b.number}{f'<tr><th>House:<td>{b.publisher}' * bool(b.publisher)}"
        f"<tr><th>Price:<td>{b.price}</table><table class=related><tr><th>House:<td>{b.title} Press</table>"
    ),
    "class that a related item has too": lambda b: (
        f"<div class=own><i>{b.price}</i>{f'<span class=house>{b.publisher}</span>' * bool(b.publisher)}</div>"
        f"<div class=related><span class=house>{b.title} Press</span></div>"
    ),
}


@pytest.mark.parametrize("render_body", VALUE_LAYOUTS.values(), ids=VALUE_LAYOUTS)
def test_single_value(render_body):
    assert_generalizes(render_body, lambda book: [(book.publisher, {})] if book.publisher else [])


@pytest.mark.parametrize(
    ("template", "example"),
    [("March {}, 2003", "2003-03-01"), ("${},000,000", "1000000"), ("${} million", "1000000")],
    ids=["date", "amount", "amount with a scale"],
)
def test_part_of_a_line_is_matched_in_another_format_and_keeps_its_unit(template, example):
    texts = [template.format(book.number + 1) for book in BOOKS]
    pages = [make_page(b, f"<p class=meta>{b.authors[0]} | {texts[b.number]} | Paperback</p>") for b in BOOKS]
    assert [item.name for item in learn_and_select(pages, [example])] == texts


@pytest.mark.parametrize(
    ("attribute", "has_url"),
    [("data-href=/p/{}", True), ("onclick=\"location.href='/p/{}'\"", True), ("onclick=\"show('{}')\"", False)],
    ids=["data-href", "onclick that navigates", "other onclick"],
)
def test_text_of_a_scripted_link_gives_its_url(attribute, has_url):
    pages = [make_page(b, f"<span class=who {attribute.format(b.number)}>{b.authors[0]}</span>") for b in BOOKS]
    expected = [[f"https://shop.example/p/{book.number}"] * has_url for book in BOOKS]
    assert [item.urls for item in learn_and_select(pages, BOOKS[0].authors)] == expected


def learn_and_select(pages, names):
    example = Example(Document(pages[0]), [Item(name, [], 0, []) for name in names], SeedOrigin.EXAMPLE)
    (learned,) = learn_rules([example], list(map(Document, pages[1:])), "fact", is_noisy=False)
    return [*ItemSelector(learned.rule.rule_text).select_items(page) for page in pages]


LIST_LAYOUTS = {
    "commas": lambda b: f"<p>With: {join_people(b, '{}', ', ')}</p>",
    "line breaks": lambda b: f"<div class=with>{join_people(b, '{}', '<br>')}</div>",
    "paragraphs up to a heading": lambda b: f"<h2>With</h2>{join_people(b, '<p>{}</p>')}<h2>Price</h2><p>{b.price}</p>",
}


@pytest.mark.parametrize("render_body", LIST_LAYOUTS.values(), ids=LIST_LAYOUTS)
def test_list(render_body):
    assert_generalizes(render_body, lambda book: [(name, {}) for name in book.characters])


@pytest.mark.parametrize(
    "template",
    ["<p class=who>{}</p>", "<a href=/x>{}</a>, ", "<dd>{}</dd>"],
    ids=["paragraphs", "links", "definitions"],
)
def test_example_with_one_item_generalizes_to_longer_lists(template):
    def render_body(book):
        return f"<dl><dt>With</dt>{''.join(map(template.format, book.authors))}<dt>Price</dt><dd>{book.price}</dd></dl>"

    assert_generalizes(render_body, lambda book: [(name, {}) for name in book.authors])


def test_absent_list_is_replaced_neither_by_its_notice_nor_by_the_next_list():
    def render_body(book):
        names = f"<ul>{join_people(book, '<li>{}</li>')}</ul>" if book.publisher else "<p>Nobody is listed</p>"
        return f"<div><h3>With</h3>{names}<h3>Help</h3><ul><li>Contact page</li><li>Known issues</li></ul></div>"

    assert_generalizes(render_body, lambda book: [(name, {}) for name in book.characters if book.publisher])


RECORD_LAYOUTS = {
    "sibling rows": ("table", "<tr class=who><td>{}</td></tr><tr><td>{}</td></tr>"),
    "definition list": ("dl", "<dt>{}</dt><dd>{}</dd>"),
    "text after a link": ("ul", "<li><a href=/x>{}</a> as {}</li>"),
    "one text node": ("ul", "<li>{} ({})</li>"),
}


@pytest.mark.parametrize(("tag", "row"), RECORD_LAYOUTS.values(), ids=RECORD_LAYOUTS)
def test_records(tag, row):
    assert_generalizes(
        lambda book: f"<{tag}>{join_people(book, row)}</{tag}>",
        lambda book: [(name, {"role": role}) for name, role in book.characters.items()],
    )


def test_preview_generalizes_one_selected_item_to_its_list():
    first, *others = (parse_page("https://shop.example/", render_shop_page(book)) for book in BOOKS)
    (rule,) = preview_rules("characters", [(first, [*BOOKS[0].characters][:1])], others)
    lists = map(ItemSelector(rule.rule_text).select_items, others)
    assert [[item.name for item in items] for items in lists] == [list(book.characters) for book in BOOKS[1:]]


def test_confidence_is_high_unless_the_example_fits_two_rules_that_differ():
    def get_confidence(render_body):
        first, *others = (Document(make_page(book, render_body(book))) for book in BOOKS)
        example = Example(first, [Item(BOOKS[0].price, [], 0, [])], SeedOrigin.EXAMPLE)
        return estimate_confidence(learn_rules([example], others, "fact", False)[0], SeedOrigin.EXAMPLE)

    assert get_confidence(lambda b: f"<p class=a>{b.price}</p>") >= 0.95
    assert get_confidence(lambda b: f"<p class=a>{b.price}</p><div class=b>{BOOKS[-b.number].price}</div>") < 0.92


def test_noisy_examples_that_match_by_chance_give_no_rule():
    """Each page mentions its example, but in another position."""
    examples = []
    for book in BOOKS:
        cells = [f"<p>{other.title}</p>" for other in BOOKS]
        page = make_page(BOOKS[0], "".join(cells))
        examples.append(Example(Document(page), [Item(book.title, [], 0, [])], SeedOrigin.CATALOG))
    assert learn_rules(examples, [], "sequel", is_noisy=True) == []
