import random

import pytest

from struclick_shared.pages import PageError, parse_page
from struclick_shared.pages.limits import MAX_ATTRIBUTE_COUNT, MAX_DEPTH, MAX_NODE_COUNT
from struclick_shared.pages.parsing import parse_body

URL = "https://a.example/band/x"


@pytest.mark.parametrize(
    ("head", "base"),
    [
        ("", URL),
        ('<base target="_top"><BASE HREF=" ../song/ "><base href="/other/">', "https://a.example/song/"),
        ('<base href="//cdn.example">', "https://cdn.example/"),
        ('<base href="">', URL),
        ('<base href="http://[bad">', URL),
        ('<base href="javascript:x">', URL),
        ('<!-- <base href="/old/"> -->', URL),
    ],
)
def test_base_url_is_resolved(head, base):
    assert parse_page(URL, f"<head>{head}</head><p>x").base == base


@pytest.mark.parametrize(
    ("charset", "declaration", "content_type"),
    [
        ("cp1251", '<meta charset="windows-1251">', "text/html"),
        ("koi8-r", '<meta http-equiv="Content-Type" content="text/html; charset=KOI8-R">', None),
        ("cp1251", '<meta charset="utf-8">', "text/html; charset=windows-1251"),
        ("shift_jis", '<?xml version="1.0" encoding="Shift_JIS"?>', "application/xhtml+xml"),
        ("cp1251", "", None),
        ("utf-8", "", None),
        ("utf-8", '<meta charset="windows-1251">', "text/html; charset=utf-8"),
        ("utf-8-sig", "", "text/html; charset=iso-8859-1"),
        ("utf-16", "", None),
    ],
)
def test_charset_is_selected_as_in_a_browser(charset, declaration, content_type):
    text = "Берег и ветер над городом, дождь и звезда"
    page = parse_body(URL, f"{declaration}<p>{text}</p>".encode(charset), content_type)
    assert page.root.xpath("string()") == text


def test_a_query_is_encoded_in_the_charset_of_its_page():
    page = parse_body(URL, '<a href="/я?q=я#я">x</a>'.encode("cp1251"), "text/html; charset=windows-1251")
    assert page.root.xpath("//@href") == ["/я?q=%FF#я"]


LIST_HTML = "<ul><li><a>1</a></li><li><a>2</a></li></ul>"


@pytest.mark.parametrize(
    "html",
    [
        "<font size=2>" * 1500 + LIST_HTML,
        f"<body><p>x</p></body>{LIST_HTML}",
        f"<html><body><p>x</p></body></html><html><body>{LIST_HTML}",
        f"<title>No body tag</title><main>{LIST_HTML}</main>",
        f"<p>a\0b</p><!-- <li><a>0</a> -->{LIST_HTML}",
        f"<img src='data:{'x' * 11_000_000}'><script>{'if (a<b) c; ' * 5000}</script>{LIST_HTML}",
        "<ul><li><a>1<li><a>2</ul>",
        "<ul><li><b><font><a>1</a><li><b><font><a>2</a></ul>",
    ],
    ids=["deep", "after body", "after html", "no body", "nul and comment", "large attribute", "open li", "open inline"],
)
def test_malformed_html_retains_its_list(html):
    links = parse_page(URL, html).root.xpath("body//ul/li[not(.//li)]//a")
    assert [link.xpath("string()") for link in links] == ["1", "2"]


def test_rows_with_unclosed_tags_are_siblings_and_inner_lists_stay_inside():
    rows = "".join(f"<tr><td><font>{index}" for index in range(4))
    root = parse_page(URL, f"<table>{rows}</table><ul><li><b>a<ul><li><b>b<li>c</ul></ul>").root
    assert [row.xpath("string()") for row in root.xpath("//table/tr")] == list("0123")
    assert root.xpath("body/ul/li/b/ul/li//text()") == ["b", "c"]


def test_random_tag_sequences_lose_no_text():
    rng = random.Random(3)
    tags = ["html", "body", "head", "ul", "li", "b", "a", "font", "table", "tr", "td", "dl", "dd", "dt", "p", "main"]
    for _ in range(1500):
        html = "".join(f"<{rng.choice(['', '', '/'])}{rng.choice(tags)}>{index};" for index in range(20))
        numbers = parse_page(URL, html).root.xpath("string()").split(";")[:-1]
        assert sorted(map(int, numbers)) == list(range(20)), html


@pytest.mark.parametrize(
    ("html", "reason"),
    [
        ("</x>" * 200 + "<div>" * (MAX_DEPTH + 1), "nested deeper"),
        ("<br>" * (MAX_NODE_COUNT + 1), "tags"),
        ("<br a b c d e f g h i>" * (MAX_NODE_COUNT // 9), "tags and attributes"),
        ("<p>x</p><a " + " ".join(f"a{index}" for index in range(MAX_ATTRIBUTE_COUNT * 30)) + ">", "attributes"),
    ],
    ids=["depth", "tags", "all attributes", "attributes"],
)
def test_a_page_past_a_limit_is_refused_and_the_next_is_not(html, reason):
    with pytest.raises(PageError, match=reason):
        parse_page(URL, html)
    assert parse_page(URL, LIST_HTML).root.xpath("count(//a)") == 2


def test_an_empty_page_has_a_root():
    assert parse_page(URL, "<!-- nothing -->").root.tag == "html"


def test_random_bytes_give_a_tree_whose_text_can_be_read():
    rng = random.Random(6)
    tokens = [b"<a href='?", b"'>", b"<", b">", b"</html>", b"<body>", b"<base href=", b"&#1;", b"&#xD800;", b"<li>"]
    tokens += [b"\x00", b"\x0c", b"\xff", b"\xd0", b"\xed\xa0\x80", b"\xef\xbf\xbf", b"x:", b" ", b"=", b"{"]
    for _ in range(3000):
        charset = rng.choice(["utf-8", "windows-1251", "shift_jis", "utf-16", "iso-2022-kr", "x-user-defined", "none"])
        page = parse_body(URL, b"".join(rng.choices(tokens, k=20)), f"text/html; charset={charset}")
        texts = [
            text
            for element in page.root.iter()
            for text in (element.tag, element.text, element.tail, *element.attrib.values())
            if text
        ]
        assert page.base.startswith("https://") and "".join(texts).encode()
