"""Generated bookshops whose facts are text, for the tests of examples, markup and labels."""

import csv
import json
import random
from itertools import product
from typing import NamedTuple

from benchmarks.product import read_export_rows
from tests.support.warcs import gzip_each_record, make_response

WORDS = ["Amber", "Brisk", "Cedar", "Dusky", "Ember", "Fable", "Glade", "Harbor", "Ivory", "Jolly", "Kelp", "Lunar"]


class Book(NamedTuple):
    number: int
    title: str
    authors: list[str]
    price: str
    publisher: str
    characters: dict[str, str]


def make_books(count=20):
    generator = random.Random(5)
    people = [f"{first}a {last}son" for first, last in product(WORDS, WORDS)]
    titles = generator.sample([f"{first} {last}" for first, last in product(WORDS, WORDS) if first != last], count)
    return [
        Book(
            number,
            title,
            generator.sample(people, 1 + number % 2),
            f"${generator.randint(1, 9)},{generator.randint(100, 999)}.50",
            f"{generator.choice(WORDS)}wood Press" if number % 5 != 4 else "",
            {name: f"{generator.choice(WORDS).lower()} keeper" for name in generator.sample(people, 3)},
        )
        for number, title in enumerate(titles)
    ]


BOOKS = make_books()


def render_shop_page(book):
    authors = " and ".join(f'<a href="/author/{name.replace(" ", "-")}">{name}</a>' for name in book.authors)
    publisher = f"<b>Publisher:</b> {book.publisher}<br>" if book.publisher else ""
    rows = "".join(f"<tr><td>{name}</td><td>{role}</td></tr>" for name, role in book.characters.items())
    return (
        f"<title>{book.title} | Shop</title><nav><a href=/>Home</a> <b>Coupons:</b> none today</nav>"
        f'<h1>{book.title}</h1><p class="byline">By {authors}</p>'
        f'<div class="facts">{publisher}<b>Format:</b> Paperback<br><b>Price:</b> {book.price}<br></div>'
        f"<h2>People</h2><table>{rows}</table>"
    )


def render_library_page(book, markup=False):
    data = {"@type": "Book", "name": book.title, "author": [{"@type": "Person", "name": n} for n in book.authors]}
    script = f'<script type="application/ld+json">{json.dumps(data)}</script>' if markup else ""
    authors = "".join(f"<li>{name}</li>" for name in book.authors)
    return (
        f'<title>Library: {book.title}</title>{script}<h1>{book.title}</h1><ul class="a">{authors}</ul>'
        f'<span class="b">{book.price}</span>'
    )


def get_shop_url(book):
    return f"https://shop.example/book/{book.number}"


def write_pages(path, books=BOOKS, shop=render_shop_page, library=None):
    """Write the pages that the render functions `shop` and `library` give. Either may be None."""
    records = [make_response(get_shop_url(book), shop(book)) for book in books if shop]
    records += [make_response(f"https://library.example/w/{b.number}.html", library(b)) for b in books if library]
    path.write_bytes(gzip_each_record(records))
    return path


def write_examples(directory, books, with_urls=True):
    with (path := directory / "book.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["name", "url", "author", "price", "publisher", "characters", "characters.role"])
        for book in books:
            url, people = get_shop_url(book) if with_urls else "", (book.characters, book.characters.values())
            writer.writerow(
                [book.title, url, "|".join(book.authors), book.price, book.publisher, *map("|".join, people)]
            )
    return path


def read_items(store, intent):
    return {row["entity"]: row["items"] for row in read_export_rows(store) if row["intent"] == intent}


def read_names(store, intent):
    return {entity: [item["name"] for item in items] for entity, items in read_items(store, intent).items()}
