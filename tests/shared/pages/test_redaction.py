import random

import pytest

from struclick_shared.pages import parse_page
from struclick_shared.pages.redaction import redact_page, select_elements

URL = "https://tunes.example/band/1"
HTML = """<html><head><title>Adele | Tunes</title><meta name=csrf content=SECRET1><script>t = "SECRET2"</script></head>
<body data-user=SECRET3><div><h4>Hello SECRET4</h4><span>Signed in as SECRET5</span>
<a href="/users/SECRET6" title=SECRET7>SECRET8</a><a href="/shop?access_token=SECRET9">Shop</a></div>
<form action=/SECRET10><input type=hidden value=SECRET11><textarea>SECRET12</textarea></form><!-- SECRET13 -->
<h1>Adele</h1><aside><h3>For SECRET14</h3></aside><h2><b>Top</b> tracks</h2>
<ul data-list=songs><li><a href="/song/é;jsessionid=SECRET15" onclick=SECRET16>R&amp;B<script>SECRET17</script></a>
<li><a href=/song/2>Skyfall</a><li><a href=/song/all-1>See all (2)</a></ul>
<h2>Albums</h2><p>Label: <a href=/label/1>XL</a></p></body></html>"""


@pytest.mark.parametrize(
    ("xpath", "link_count"),
    [
        ("//h2[normalize-space() = 'Top tracks']/following-sibling::*[1]//a", 3),
        ("//ul[@data-list = 'songs']//a[not(contains(., 'See all'))]", 2),
        ("//a[starts-with(@href, '/song/')][not(contains(@href, '/all-'))]", 2),
        ("//a[contains(@href, 'é')]", 1),
        ("//a[preceding-sibling::text()[contains(., ':')][1][normalize-space() = 'Label:']]", 1),
    ],
)
def test_private_content_is_removed_and_the_xpath_selects_the_same_links(xpath, link_count):
    html = redact_page(parse_page(URL, HTML), xpath, "string(//h1)", ["tunes.example/shop"])
    assert "SECRET" not in html
    assert "Signed in" not in html
    for expected in ("<h1>Adele</h1>", "<h2>Albums</h2>", '<a href="/shop">Shop</a>'):
        assert expected in html
    assert len(select_elements(parse_page(URL, html), xpath)) == link_count
    assert redact_page(parse_page(URL, html), xpath, "string(//h1)", ["tunes.example/shop"]) == html


def test_page_is_refused_if_redaction_changes_the_selection():
    xpath = "//a[../preceding-sibling::p > 5]"
    assert redact_page(parse_page(URL, "<p>7</p><div><a href=/1>One</a></div>"), xpath, "", []) is None


def test_string_tests_give_the_same_result_on_random_text():
    generator = random.Random(0)
    xpaths = [
        "//p[contains(., 'top songs')]/a",
        "//p[normalize-space(span) = 'top songs']/a",
        "//p[not(starts-with(span, 'top'))][string-length(normalize-space(span)) <= 12]/a",
    ]
    for _ in range(50):
        texts = ("".join(generator.choices(["top", "songs", " ", "\n", "Ünï", "&lt;"], k=5)) for _ in range(20))
        page = parse_page(URL, "".join(f"<p><span>{text}</span><a href=/1>1</a></p>" for text in texts))
        for xpath in xpaths:
            assert "Ünï" not in redact_page(page, xpath, "", [])
