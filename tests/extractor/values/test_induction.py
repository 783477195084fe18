"""With a topic's name alone, the wrappers must give the items that the pages' markup or labels state."""

import html
import json

import pytest

from struclick_extractor.extraction.item_selector import ItemSelector
from struclick_extractor.values.document import Document
from struclick_extractor.values.induction import ValueTopic
from struclick_shared.models.pattern import Pattern
from struclick_shared.pages import parse_page
from tests.support.bookshops import BOOKS

PATTERN = Pattern(id="p", category="book", site="shop.example", text="shop.example/*", regex="")


def list_steps(book):
    return [f"Ask {name} for help." for name in book.characters]


def render_steps(book, template):
    return "".join(template.format(step, number=number) for number, step in enumerate(list_steps(book), 1))


def render_json_ld(item_type, **properties):
    return f'<script type="application/ld+json">{json.dumps({"@type": item_type, **properties})}</script>'


def render_microdata(body):
    return f'<div itemscope itemtype="https://schema.org/HowTo">{body}</div>'


def extract_names(topic, render_body):
    pages = [parse_page(f"https://shop.example/{b.number}", f"<h1>{b.title}</h1>{render_body(b)}") for b in BOOKS[:4]]
    reports = ValueTopic(topic, PATTERN, 1, list(map(Document, pages))).learn_from_pages()
    selectors = [ItemSelector(report.wrapper.rule_text) for report in reports]
    return [[item.name for selector in selectors for item in selector.select_items(page)] for page in pages]


STEP_LAYOUTS = {
    "numbered steps in one string": lambda b: render_json_ld("HowTo", step=render_steps(b, "{number}. {} ")),
    "subheadings in one microdata element": lambda b: render_microdata(
        f"<div itemprop=step>{render_steps(b, '<h3>Part {number}</h3><p>{}</p>')}</div>"
    ),
    "bold list item as a subheading": lambda b: render_microdata(
        f"<ul><li itemprop=step><b>First</b></li>{render_steps(b, '<li itemprop=step>{}</li>')}</ul>"
    ),
    "HTML in a content attribute": lambda b: render_microdata(
        f'<meta itemprop=step content="{html.escape(render_steps(b, "<p>{}</p>"))}">'
        f"<div class=text>{render_steps(b, '<p>{}</p>')}</div>"
    ),
    "description as a filler": lambda b: (
        render_json_ld("HowTo", description=b.title, step=b.title)
        + f"<h2>Steps</h2><ol>{render_steps(b, '<li>{}</li>')}</ol>"
    ),
    "inline synonym before the heading": lambda b: (
        f"<p><b>Method:</b> {b.title}</p><h2>Directions</h2><ol>{render_steps(b, '<li>{}</li>')}</ol>"
    ),
    "typed bullets": lambda b: f"<h2>Steps</h2><p>{render_steps(b, '• {}<br>')}</p>",
    "typed numbers and a subheading": lambda b: (
        f"<h2>Steps</h2><p>To begin:</p>{render_steps(b, '<p>Step {number}: {}</p>')}"
    ),
    "paragraphs in a named container": lambda b: (
        f"<div id=tab-steps_1><h2>Anleitung</h2>{render_steps(b, '<p>{}</p>')}</div>"
    ),
    "active tab": lambda b: (
        "<h2>Steps</h2><ul role=tablist><li>Short</li><li>Long</li></ul><div><div role=tabpanel><p>Ask.</p></div>"
        f"<div role=tabpanel class=active id=long>{render_steps(b, '<p>{}</p>')}</div></div>"
    ),
    "linked first column of a table": lambda b: (
        f"<h2>Steps</h2><table>{render_steps(b, '<tr><td><a href=/x>{}</a></td><td>{number} min</td></tr>')}</table>"
    ),
    "markup that abbreviates the visible list": lambda b: (
        render_json_ld("HowTo", step=list(b.characters)) + f"<h2>Steps</h2><ol>{render_steps(b, '<li>{}</li>')}</ol>"
    ),
    "tags after a numbered list": lambda b: (
        f"<h2>Steps</h2><ol>{render_steps(b, '<li>{}</li>')}</ol><ul><li>{b.title}</li><li>Home</li></ul>"
    ),
}


@pytest.mark.parametrize("render_body", STEP_LAYOUTS.values(), ids=STEP_LAYOUTS)
def test_steps(render_body):
    assert extract_names("tutorial:steps", render_body) == list(map(list_steps, BOOKS[:4]))


def test_commas_separate_the_items_of_a_plural_intent_only():
    def render_body(book):
        return f"<p><b>Authors:</b> {', '.join(book.authors)}</p><p><b>Address:</b> {book.title}, Paris</p>"

    assert extract_names("book:authors", render_body) == [book.authors for book in BOOKS[:4]]
    assert extract_names("book:address", render_body) == [[f"{book.title}, Paris"] for book in BOOKS[:4]]


def test_class_that_names_the_intent_gives_a_value_only_if_it_is_unique():
    template = "<span class=item-price>{}</span>"
    assert extract_names("book:price", lambda b: template.format(b.price)) == [[b.price] for b in BOOKS[:4]]
    assert extract_names("book:price", lambda b: template.format(b.price) + template.format("$1")) == [[]] * 4


def test_page_author_is_the_author_of_a_post_and_not_of_a_book():
    def render_body(book):
        return render_json_ld("Blog", name="News") + render_json_ld("WebPage", author={"name": book.authors[0]})

    assert extract_names("post:author", render_body) == [book.authors[:1] for book in BOOKS[:4]]
    assert extract_names("book:author", render_body) == [[]] * 4


def test_reference_to_a_person_is_no_name():
    def render_body(book):
        return render_json_ld("Book", author=f"https://shop.example/people/{book.number}#person")

    assert extract_names("book:author", render_body) == [[]] * 4


@pytest.mark.parametrize(("caption", "expected"), [("", True), ("<p>Products</p>", False)], ids=["values", "caption"])
def test_a_label_gives_no_wrapper_if_template_text_follows_it(caption, expected):
    bodies = (f"<h1>{b.title}</h1><h2>Steps</h2><div>{caption}{render_steps(b, '<p>{}</p>')}</div>" for b in BOOKS[:10])
    documents = [Document(parse_page(f"https://shop.example/{index}", body)) for index, body in enumerate(bodies)]
    reports = ValueTopic("book:steps", PATTERN, 1, documents).learn_from_pages()
    assert [report.is_used for report in reports] == [expected]
