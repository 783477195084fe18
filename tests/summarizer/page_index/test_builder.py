import gzip
import random

import pytest

from struclick_shared.errors import InputError
from struclick_shared.urls.credentials import strip_credentials
from tests.support.warcs import (
    HTML_HEADER,
    IndexedPages,
    gzip_each_record,
    gzip_single_stream,
    index_warc,
    make_record,
    make_record_id,
    make_response,
    read_stored_bytes,
)

ORIGIN = "https://a.example"


def make_redirect(path, target, day=1):
    return make_response(ORIGIN + path, status=301, headers=[f"Location: {target}"], day=day)


def test_newest_capture_is_selected_in_any_record_order(tmp_path):
    rng = random.Random(5)
    records, texts, redirects = [], {}, {}
    for index in range(200):
        history = [(day, rng.choice([200, 200, 301, 404, 410, 503])) for day in rng.sample(range(1, 29), 4)]
        for day, status in history:
            url = rng.choice(["http://a.example", "https://www.a.example"]) + f"/{index}"
            records.append(make_response(url, f"day {day}", status, [HTML_HEADER, f"Location: /new/{day}"], day))
        day, status = max((capture for capture in history if capture[1] != 503), default=(0, 0))
        if status == 200:
            texts[f"a.example/{index}"] = f"day {day}"
        elif status == 301:
            redirects[f"a.example/{index}"] = f"a.example/new/{day}"
    rng.shuffle(records)
    (tmp_path / "crawls").mkdir()
    (tmp_path / "crawls/notes.txt").write_text("Not a WARC.")
    for index in range(3):
        (tmp_path / f"crawls/{index}.warc.gz").write_bytes(gzip_each_record(records[index::3]))
    pages = IndexedPages(tmp_path, tmp_path / "crawls")
    assert (pages.read_texts(), pages.redirects) == (texts, redirects)


@pytest.mark.parametrize(
    "newer",
    [
        make_response(f"{ORIGIN}/x", "<p>ne", day=2, fields=["WARC-Truncated: length"]),
        make_response(f"{ORIGIN}/x", "<p>ne", day=2, headers=[HTML_HEADER, "Content-Length: 99"]),
        make_response(f"{ORIGIN}/x", "9\r\n<p>ne", day=2, headers=[HTML_HEADER, "Transfer-Encoding: chunked"]),
        make_response(
            f"{ORIGIN}/x", gzip.compress(b"<p>new")[:-9], day=2, headers=[HTML_HEADER, "Content-Encoding: gzip"]
        ),
        make_response(f"{ORIGIN}/x", "<p>ne", 206, day=2),
        make_response(f"{ORIGIN}/x", "", day=2),
        make_response(f"{ORIGIN}/x/", "Not found", 404, day=2),
        make_redirect("/x", "/x/", day=2),
    ],
    ids=[
        "warc truncated",
        "short body",
        "short chunk",
        "short gzip",
        "206",
        "empty",
        "404 of variant",
        "self redirect",
    ],
)
def test_unusable_capture_does_not_replace_a_page(tmp_path, newer):
    pages = index_warc(tmp_path, [make_response(f"{ORIGIN}/x", "old"), newer])
    assert (pages.read_texts(), pages.redirects) == ({"a.example/x": "old"}, {})


def test_redirect_chains_are_resolved(tmp_path):
    refresh_page = '<meta http-equiv="Refresh" content="0; URL=\'go/1\'"><a href="go/1">Moved</a>'
    pages = index_warc(
        tmp_path,
        [
            *(
                make_redirect("/go/1", "2"),
                make_redirect("/go/2", "//www.a.example/é?utm_source=go"),
                make_response(f"{ORIGIN}/%C3%A9", "end"),
            ),
            *(make_redirect("/loop/1", "2"), make_redirect("/loop/2", "1"), make_redirect("/bad", "http://[")),
            make_response(f"{ORIGIN}/stub", refresh_page),
            make_response(f"{ORIGIN}/live", '<meta http-equiv="refresh" content="300; url=/go/1">live'),
            make_response(f"{ORIGIN}/script", f"<head><noscript>{refresh_page}</noscript></head>"),
        ],
    )
    assert pages.redirects == {f"a.example/{start}": "a.example/é" for start in ["go/1", "go/2", "stub"]}
    assert list(pages.refs) == ["a.example/live", "a.example/script", "a.example/é"]


def test_a_revisit_takes_the_body_of_its_first_capture(tmp_path):
    def make_revisit(path, *fields, status=200):
        return make_response(ORIGIN + path, status=status, day=9, kind="revisit", fields=fields)

    records = [
        make_response(f"{ORIGIN}/de/first", "one", fields=["WARC-Payload-Digest: sha1:ONE"]),
        make_response(f"{ORIGIN}/back", "two"),
        make_response(f"{ORIGIN}/back", status=404, day=2),
        make_revisit("/back", status=304),
        make_revisit("/digest", "WARC-Payload-Digest: sha1:ONE"),
        make_revisit("/id", f"WARC-Refers-To: <urn:test:response:1:{ORIGIN}/de/first>"),
        make_revisit("/url", f"WARC-Refers-To-Target-URI: {ORIGIN}/de/first"),
        make_revisit("/orphan", "WARC-Payload-Digest: sha1:NONE"),
    ]
    pages = index_warc(tmp_path, records, exclude=("*/de/*",))
    assert pages.read_texts() == {"a.example/back": "two"} | {
        f"a.example/{method}": "one" for method in ["digest", "id", "url"]
    }
    assert pages.read_page("a.example/id").url == f"{ORIGIN}/id"
    assert [skipped.examples for skipped in pages.index.skipped] == [(f"{ORIGIN}/orphan",)]


def test_include_and_exclude_choose_pages_but_keep_redirects(tmp_path):
    records = [make_response(f"{ORIGIN}/{path}", "x") for path in ["v1/a", "v2/a", "v2/old/a"]] + [
        make_redirect("/latest/a", "/v2/a")
    ]
    pages = index_warc(tmp_path, records, include=("/v2/*",), exclude=("*/old/*",))
    assert (list(pages.refs), pages.redirects) == (["a.example/v2/a"], {"a.example/latest/a": "a.example/v2/a"})
    with pytest.raises(InputError, match="--include"):
        index_warc(tmp_path, records, include=("/v3/*",))


def test_the_index_is_built_once_for_the_same_inputs(tmp_path):
    first = index_warc(tmp_path, [make_response(ORIGIN, "one")])
    table = first.store.get_local_path(f"{first.index.directory}/pages.parquet")
    inode = table.stat().st_ino
    assert IndexedPages(tmp_path, tmp_path / "pages.warc.gz").index == first.index
    assert table.stat().st_ino == inode
    assert IndexedPages(tmp_path, tmp_path / "pages.warc.gz", exclude=("/x",)).index.directory != first.index.directory
    assert index_warc(tmp_path, [make_response(ORIGIN, "another")]).read_texts() == {"a.example/": "another"}


def test_revisit_uses_the_capture_at_its_refers_to_date(tmp_path):
    def make_revisit(path, day):
        fields = [f"WARC-Refers-To-Target-URI: {ORIGIN}/x", f"WARC-Refers-To-Date: 2026-03-0{day}T00:00:00.000Z"]
        return make_response(ORIGIN + path, day=9, kind="revisit", fields=fields)

    records = [make_response(f"{ORIGIN}/x", f"day {day}", day=day) for day in (1, 2, 4)]
    pages = index_warc(tmp_path, [*records, make_revisit("/x", 1), make_revisit("/y", 2), make_revisit("/z", 3)])
    assert pages.read_texts() == {"a.example/x": "day 1", "a.example/y": "day 2"}
    assert [skipped.examples for skipped in pages.index.skipped] == [(f"{ORIGIN}/z",)]


@pytest.mark.parametrize("pack", [gzip_each_record, gzip_single_stream])
@pytest.mark.parametrize("is_linked", [True, False], ids=["linked", "adjacent"])
@pytest.mark.parametrize("is_request_first", [True, False], ids=["wget order", "browsertrix order"])
def test_response_to_post_neither_replaces_nor_removes_a_page(tmp_path, pack, is_linked, is_request_first):
    def make_exchange(method, url, day, status):
        first_id = make_record_id(url, day, "request" if is_request_first else "response")
        link = [f"WARC-Concurrent-To: {first_id}"] * is_linked
        block = f"{method} / HTTP/1.1\r\n\r\n".encode()
        request = make_record("request", url, block, day, () if is_request_first else link, "application/http")
        headers = [HTML_HEADER, "Location: /thanks"]
        response = make_response(url, method, status, headers, day, fields=link if is_request_first else ())
        return [request, response] if is_request_first else [response, request]

    records = [make_response(f"{ORIGIN}/200?__wb_method=POST&a=1", "POST")]
    for status in (200, 303, 404):
        for day, method in enumerate(["POST", "GET", "POST"], 1):
            records += make_exchange(method, f"{ORIGIN}/{status}", day, 200 if method == "GET" else status)
    pages = index_warc(tmp_path, pack(records))
    assert (pages.read_texts(), pages.redirects) == ({f"a.example/{status}": "GET" for status in (200, 303, 404)}, {})
    assert sum(skipped.count for skipped in pages.index.skipped) == 7


@pytest.mark.parametrize("pack", [gzip_each_record, gzip_single_stream])
def test_credentials_reach_no_file_in_the_store(tmp_path, pack):
    origin = "https://crawler:SECRET@a.example"
    link = '<a href="/song;jsessionid=SECRET?a=1&amp;csrf_token=SECRET&amp;b=2">song</a>'
    records = [
        make_response(f"{origin}/x?PHPSESSID=SECRET", link, headers=[HTML_HEADER, "Set-Cookie: id=SECRET"]),
        make_response(f"{origin}/old", status=301, headers=["Location: /x?access_token=SECRET"]),
        make_response(f"{origin}/busy;jsessionid=SECRET", status=503),
        make_response(f"{origin}/orphan", kind="revisit"),
    ]
    pages = index_warc(tmp_path, pack(records))
    assert (pages.refs["a.example/x"].url, pages.redirects) == (f"{ORIGIN}/x", {"a.example/old": "a.example/x"})
    assert strip_credentials(pages.read_page("a.example/x").root.xpath("string(//@href)")) == "/song?a=1&b=2"
    assert len(pages.index.skipped) == 2
    assert b"SECRET" not in read_stored_bytes(tmp_path / "store")
