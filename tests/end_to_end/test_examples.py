"""Runs with examples, with a topic's name alone, and with text intents in a log."""

import csv
import shutil
from itertools import starmap

import pytest

import struclick
from benchmarks.product import read_export_rows
from struclick_shared.errors import InputError, StruclickError
from struclick_shared.models.correction import SelectedExample
from struclick_shared.storage.correction_files import add_corrections
from struclick_shared.storage.store import Store
from tests.support.bookshops import (
    BOOKS,
    get_shop_url,
    read_items,
    read_names,
    render_library_page,
    render_shop_page,
    write_examples,
    write_pages,
)
from tests.support.commands import read_export, run_struclick
from tests.support.warcs import gzip_each_record, make_response

AUTHORS = {book.title: book.authors for book in BOOKS}
PRICES = {book.title: [book.price] for book in BOOKS}
PUBLISHERS = {book.title: [book.publisher] for book in BOOKS if book.publisher}


@pytest.fixture(scope="module")
def learned_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("examples")
    pages, examples = write_pages(directory / "pages.warc.gz"), write_examples(directory, BOOKS[:1])
    assert struclick.run(pages=pages, examples=examples, store=directory / "store", workers=1).ok
    return directory


@pytest.fixture
def store(learned_directory, tmp_path):
    return shutil.copytree(learned_directory / "store", tmp_path / "store")


def test_one_example_gives_values_links_and_records(store):
    assert read_names(store, "author") == AUTHORS
    assert read_names(store, "publisher") == PUBLISHERS
    book = BOOKS[3]
    assert read_items(store, "author")[book.title][1]["urls"][0].startswith("https://shop.example/author/")
    (price,) = read_items(store, "price")[book.title]
    assert (price["urls"], price["value"]) == ([], {"number": float(book.price[1:].replace(",", "")), "unit": "USD"})
    characters = read_items(store, "characters")[book.title]
    assert {item["name"]: item["fields"]["role"] for item in characters} == book.characters


def test_export_is_independent_of_the_worker_count(learned_directory, tmp_path):
    inputs = {"pages": learned_directory / "pages.warc.gz", "examples": learned_directory / "book.csv"}
    struclick.run(**inputs, store=tmp_path, workers=2)
    assert read_export(tmp_path) == read_export(learned_directory / "store")


def test_ask_and_explain_print_fields_and_the_whole_rule(store):
    name, role = next(iter(BOOKS[2].characters.items()))
    output = run_struclick("ask", f"{BOOKS[2].title} characters", "--store", store).stdout
    assert any(name in line and f"role: {role}" in line for line in output.splitlines())
    output = run_struclick("explain", f"{BOOKS[2].title} price", "--store", store).stdout
    assert "learned from examples" in output
    assert "regex" in output


def test_catalog_with_wrong_cells_and_other_number_formats_is_matched_by_name(tmp_path):
    rows = [book._replace(price=book.price[1:].replace(",", "")[:-1]) for book in BOOKS[:10]]
    rows[2], rows[9] = rows[2]._replace(price="17"), rows[9]._replace(title="No Such Book")
    pages, examples = write_pages(tmp_path / "pages.warc.gz"), write_examples(tmp_path, rows, with_urls=False)
    report = struclick.run(pages=pages, examples=examples, topics="book:price", store=tmp_path / "store", workers=1)
    assert read_names(tmp_path / "store", "price") == PRICES
    assert [warning.partition(" differs")[0] for warning in report.topics[0].warnings] == ["book.csv, row 4: '17'"]
    assert [skipped.examples for skipped in report.skipped] == [("row 11",)]


def test_example_that_is_not_on_its_page_is_reported_and_gives_no_answer(tmp_path):
    examples = write_examples(tmp_path, [BOOKS[0]._replace(publisher="Unknown House")])
    pages = write_pages(tmp_path / "pages.warc.gz")
    (topic,) = struclick.run(pages=pages, examples=examples, topics="book:publisher", store=tmp_path / "s").topics
    assert topic.outcome == "empty"
    assert "book.csv, row 2: 'Unknown House' is not in the text of https://shop.example/book/0" in topic.reason


def test_one_site_teaches_another_and_disagreeing_values_keep_their_sources(tmp_path):
    def render_library(book):
        return render_library_page(book._replace(price="$1.00") if book is BOOKS[7] else book)

    pages, store = write_pages(tmp_path / "pages.warc.gz", library=render_library), tmp_path / "store"
    struclick.run(pages=pages, examples=write_examples(tmp_path, BOOKS[:1]), topics="book:price", store=store)
    items = read_items(store, "price")
    assert [(item["name"], item["sources"]) for item in items[BOOKS[6].title]] == [(BOOKS[6].price, [0, 1])]
    assert [(item["name"], item["sources"]) for item in items[BOOKS[7].title]] == [
        (BOOKS[7].price, [0]),
        ("$1.00", [1]),
    ]
    output = run_struclick("export", "--layout", "entities", "--format", "csv", "--store", store).stdout
    assert {row["entity"]: [row["price"]] for row in csv.DictReader(output.splitlines())} == PRICES


def test_column_with_no_value_is_learned_from_its_label(tmp_path):
    pages, examples = write_pages(tmp_path / "p.warc.gz"), write_examples(tmp_path, [BOOKS[4]])
    struclick.run(pages=pages, examples=examples, store=tmp_path / "store", workers=1)
    assert read_names(tmp_path / "store", "publisher") == PUBLISHERS


def run_on_pages(directory, html_by_url, name):
    """Return the price by URL that the first page teaches as an example."""
    (pages := directory / "p.warc.gz").write_bytes(gzip_each_record(starmap(make_response, html_by_url.items())))
    (directory / "book.csv").write_text(f'name,url,price\n{name},{next(iter(html_by_url))},"{BOOKS[0].price}"')
    struclick.run(pages=pages, examples=directory / "book.csv", store=directory / "store", workers=1)
    rows = read_export_rows(directory / "store")
    return {row["sources"][i]["url"]: item["name"] for row in rows for item in row["items"] for i in item["sources"]}


@pytest.mark.parametrize("host_count", [2, 6, 20], ids=["two hosts", "one for each city", "one for each entity"])
def test_example_teaches_the_subdomains_that_have_its_template(tmp_path, host_count):
    books = {f"https://h{book.number % host_count}.shop.example/book/{book.number}": book for book in BOOKS}
    pages = {url: render_shop_page(book).replace("Price", "Kosten") for url, book in books.items()}
    assert run_on_pages(tmp_path, pages, BOOKS[0].title) == {url: book.price for url, book in books.items()}


def test_name_is_found_after_a_label_on_pages_with_one_title(tmp_path):
    template = "<title>Details</title><table><tr><td>Title:<td>{0.title}<tr><td>Cost:<td>{0.price}</table>"
    run_on_pages(tmp_path, {get_shop_url(book): template.format(book) for book in BOOKS}, BOOKS[0].title)
    assert read_names(tmp_path / "store", "price") == PRICES


def test_pages_are_read_where_most_entities_are_namesakes(tmp_path):
    pages = {get_shop_url(book): render_shop_page(book._replace(title=BOOKS[book.number % 4].title)) for book in BOOKS}
    assert run_on_pages(tmp_path, pages, BOOKS[0].title) == {get_shop_url(book): book.price for book in BOOKS}


def test_topic_alone_is_learned_from_labels_and_a_constant_label_gives_no_answer(tmp_path):
    topics, pages = (
        ["book:publisher", "book:author", "book:coupons", "book:format"],
        write_pages(tmp_path / "p.warc.gz"),
    )
    report = struclick.run(pages=pages, topics=topics, store=tmp_path / "store", workers=1)
    assert [topic.outcome for topic in report.topics] == ["published", "published", "empty", "empty"]
    assert read_names(tmp_path / "store", "publisher") == PUBLISHERS
    assert read_names(tmp_path / "store", "author") == AUTHORS


def test_markup_seeds_a_wrapper_for_the_pages_that_lack_it(tmp_path):
    pages = write_pages(tmp_path / "p.warc.gz", shop=None, library=lambda b: render_library_page(b, b.number < 7))
    struclick.run(pages=pages, topics="book:authors", store=tmp_path / "store", workers=1)
    assert read_names(tmp_path / "store", "authors") == AUTHORS


def test_intent_without_follow_up_clicks_is_answered_only_where_a_label_names_it(tmp_path):
    (tmp_path / "book.txt").write_text("\n".join(AUTHORS))
    with (tmp_path / "trails.csv").open("w", newline="") as file:
        rows = [[f"{b.title} {intent}", get_shop_url(b), ""] for b in BOOKS * 3 for intent in ("price", "wallpaper")]
        csv.writer(file).writerows([["query", "result_url", "clicked_url"], *rows])
    inputs = {"trails": tmp_path / "trails.csv", "entities": tmp_path / "book.txt"}
    report = struclick.run(**inputs, pages=write_pages(tmp_path / "p.warc.gz"), store=tmp_path / "store", workers=1)
    assert {topic.intent: topic.outcome for topic in report.topics} == {"price": "published", "wallpaper": "empty"}
    assert read_names(tmp_path / "store", "price") == PRICES


def refresh_prices(store, tmp_path, render_page):
    pages = write_pages(tmp_path / "new.warc.gz", shop=render_page)
    return struclick.refresh(pages=pages, topics="book:price", store=store, workers=1).topics[0]


def test_refresh_publishes_changed_values(store, tmp_path):
    report = refresh_prices(
        store, tmp_path, lambda book: render_shop_page(book._replace(price=f"${book.number + 10}.99"))
    )
    assert (report.outcome, report.is_stale) == ("published", False), report.reason
    assert read_names(store, "price") == {book.title: [f"${book.number + 10}.99"] for book in BOOKS}


def test_refresh_relearns_a_value_that_moved(store, tmp_path):
    def render_page(book):
        return render_shop_page(book._replace(price="Log in")) + f'<p class="cost">{book.price}</p>'

    assert not refresh_prices(store, tmp_path, render_page).is_stale
    assert read_names(store, "price") == PRICES


def test_refresh_retains_values_that_other_text_replaced(store, tmp_path):
    assert refresh_prices(store, tmp_path, lambda book: render_shop_page(book._replace(price="Log in"))).is_stale
    assert read_names(store, "price") == PRICES


def test_pinned_xpath_selects_text(store, tmp_path):
    with pytest.raises(StruclickError, match="not valid XPath"):
        struclick.pin("book:price", "shop.example", "//b[nothing()]", store=store)
    struclick.pin("book:price", "shop.example", "//div[@class='facts']/text()[last()]", store=store)
    refresh_prices(store, tmp_path, render_shop_page)
    assert [wrapper.pinned for wrapper in struclick.wrappers(topics=["book:price"], store=store)] == [True]
    assert read_names(store, "price") == PRICES


def test_rejected_wrapper_is_not_learned_again_in_another_form(store, learned_directory):
    struclick.reject(struclick.wrappers(topics=["book:price"], store=store)[0].id, store=store)
    inputs = {"pages": learned_directory / "pages.warc.gz", "examples": learned_directory / "book.csv"}
    struclick.run(**inputs, topics="book:price", store=store, workers=1)
    assert read_names(store, "price") != PRICES


def test_selected_example_replaces_the_wrapper_in_a_refresh(store, tmp_path):
    book = BOOKS[1]
    example = SelectedExample(
        topic="book:author", entity=book.title, page_url=get_shop_url(book), name=[*book.characters][1]
    )
    add_corrections(Store(store), "examples", [example])
    struclick.refresh(pages=write_pages(tmp_path / "new.warc.gz"), topics="book:author", force=True, store=store)
    assert read_names(store, "author") == {book.title: list(book.characters) for book in BOOKS}


def test_run_with_only_pages_names_the_missing_options(tmp_path):
    with pytest.raises(InputError, match="--trails, --examples or --topic"):
        struclick.run(pages=tmp_path, store=tmp_path / "store")


def test_topics_lists_the_intents_that_markup_and_labels_offer(tmp_path):
    pages = write_pages(tmp_path / "pages.warc.gz", library=lambda book: render_library_page(book, markup=True))
    offers = {(offer.intent, offer.origin): offer for offer in struclick.topics(pages=pages).offered}
    assert {("author", "markup"), ("price", "label"), ("publisher", "label")} <= offers.keys()
    assert not {("coupons", "label"), ("format", "label")} & offers.keys()
    assert offers["price", "label"].samples[0] in run_struclick("topics", "--pages", pages).stdout
