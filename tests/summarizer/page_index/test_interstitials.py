import pytest

from struclick_shared.pages import PageReader
from tests.support.warcs import HTML_HEADER, index_warc, make_response

NAMES = ["Amber", "Brisk", "Cedar", "Dusky"]
NAVIGATION = '<a href="/">Home</a> <a href="/charts">Charts</a>'
INTERSTITIALS = {
    "challenge": "<title>Un instant</title><h1>Vérification</h1> {index}f3a <script>nonce('{name}')</script>",
    "large consent wall": "<title>Tunes</title><p>Cookies?<script>" + "x" * 5000 + "</script>",
    "maintenance with the page's title": "<title>{name}</title>" + NAVIGATION + "<p>Back soon",
}


def render_page(name, song_count=20, title=None):
    songs = "".join(f'<li><a href="/song/{name}-{index}">{name} song</a>' for index in range(song_count))
    return f"<title>{title or name}</title>{NAVIGATION}<h1>{name}</h1><ul>{songs}</ul>"


def make_crawl(day, render=render_page, names=NAMES, **options):
    return [make_response(f"https://a.example/{name}", render(name), day=day, **options) for name in names]


def make_interstitials(day, kind, names):
    return make_crawl(day, lambda name: INTERSTITIALS[kind].format(name=name, index=NAMES.index(name) + day), names)


def count_songs(pages):
    return [len(pages.read_page(key).root.xpath("//li")) for key in pages.refs]


@pytest.mark.parametrize("kind", INTERSTITIALS)
def test_last_valid_capture_is_selected(tmp_path, kind):
    records = make_crawl(1) + make_crawl(2, lambda name: render_page(name, 21))
    records += make_interstitials(3, "challenge", NAMES[:3]) + make_interstitials(4, kind, NAMES[:3])
    pages = index_warc(tmp_path, records + make_crawl(5, lambda name: render_page(name, 22), NAMES[2:]))
    assert count_songs(pages) == [21, 21, 22, 22]
    assert list(pages.skip_counts.values()) == [4]


def test_single_challenge_is_detected(tmp_path):
    pages = index_warc(tmp_path, make_crawl(1) + make_interstitials(2, "challenge", NAMES[:1]))
    assert count_songs(pages) == [20] * 4


@pytest.mark.parametrize("header", ["cf-mitigated: challenge", "X-Amzn-Waf-Action: captcha"])
def test_challenge_header_is_sufficient(tmp_path, header):
    records = make_crawl(1, names=NAMES[:2]) + make_crawl(2, str, headers=[HTML_HEADER, header])
    pages = index_warc(tmp_path, records)
    assert (count_songs(pages), pages.skip_counts) == ([20, 20], {"bot challenge": 4})


@pytest.mark.parametrize(
    ("render", "song_count"),
    [
        (lambda name: render_page(name, 0), 0),
        (lambda name: render_page(name, 3, title="Tunes"), 3),
        (lambda name: f'<title>New</title><h2>{name}</h2><li><a href="/track/1">Song</a>', 1),
        (lambda name: render_page("Merged", 0) + "".join(map(render_page, NAMES)), 80),
    ],
    ids=["emptied lists", "shared title", "redesign", "merged pages"],
)
def test_real_update_is_selected(tmp_path, render, song_count):
    pages = index_warc(tmp_path, make_crawl(1) + make_crawl(2, render))
    assert (count_songs(pages), pages.skip_counts) == ([song_count] * 4, {})


def test_removal_before_or_after_an_interstitial_is_retained(tmp_path):
    records = make_crawl(1) + make_crawl(2, names=NAMES[:1], status=404) + make_interstitials(3, "challenge", NAMES)
    pages = index_warc(tmp_path, records + make_crawl(4, names=NAMES[1:2], status=410))
    assert (list(pages.refs), count_songs(pages)) == (["a.example/Cedar", "a.example/Dusky"], [20, 20])


def test_ordinary_captures_are_not_parsed(tmp_path, monkeypatch):
    monkeypatch.delattr(PageReader, "read")
    records = make_crawl(1, names=NAMES[:2]) + make_crawl(2, lambda name: render_page(name, 18))
    assert index_warc(tmp_path, records).index.pages == 4
