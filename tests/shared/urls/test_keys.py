import random
import re
from urllib.parse import quote

import pytest
from ada_url import join_url

from struclick_shared.urls.domains import get_site, is_in_domains
from struclick_shared.urls.globs import UrlGlobs
from struclick_shared.urls.keys import make_link_key, make_page_key, make_url_regex, resolve_url, strip_tracking

EQUIVALENT_URLS = {
    "a.example/b": [
        "http://a.example/b",
        "HTTPS://WWW.A.Example:443/b/",
        " https://user:secret@a.example.:80/c/../%62/index.html\n",
        "https://a.example/b;jsessionid=1A2B?utm_source=x&GCLID=1&PHPSESSID=2#top",
        "https://a.example/(S(lit3py55t21z5v55vlm25s55))/b?sid=0123456789abcdef0123456789abcdef&",
        "https://a.example/b?highlight=word#:~:text=word",
    ],
    "a.example/": ["https://a.example", "https://a.example/index.htm?", "https://a.example/#!/"],
    "a.example/Björk & C++": ["https://a.example/Björk & C++", "https://a.example/Bj%c3%b6rk%20%26%20C%2B%2B"],
    "a.example/s?a=x y&b=2": ["https://a.example/s?b=2&a=x+y", "https://a.example/s?a=x%20y&fbclid=1&b=%32"],
    "a.example/100%25": ["https://a.example/100%", "https://a.example/100%25"],
    "xn--bcher-kva.example/": ["https://BÜCHER.example", "https://xn--bcher-kva.example/"],
    "a.example/#!/band/7": ["https://a.example/#!/band/7", "https://a.example/index.html#!/band/%37"],
}
DISTINCT_SUFFIXES = """
    / /b /B /b.html /b/c /b%2Fc /b%252Fc /b%3Fid=1 /b%23x /b;v=2 /%E0 /%E1 /b#x /b#X /b#x(int) /b#!/1 /b#!/2
    /b?id=1 /b?id=2 /b?id=1&id=2 /b?id=2&id=1 /b?id=1%26id=2 /b?sid=1 /b?sid=2 /b?session_id=7 /b?sessionid=7
    /b?ref=main /b?source=x /b?pk=1 /b?q=c+ /b?q=c%2B /b?page=2 /myindex.html :8080/b"""


@pytest.mark.parametrize(("key", "urls"), EQUIVALENT_URLS.items())
def test_equivalent_urls_have_one_page_key(key, urls):
    assert [make_page_key(url) for url in urls] == [key] * len(urls)


def test_distinct_urls_have_distinct_link_keys():
    urls = [f"https://a.example{suffix}" for suffix in DISTINCT_SUFFIXES.split()]
    assert len({make_link_key(url) for url in urls} - {""}) == len(urls)
    assert make_link_key("https://a.example/b?utm_id=1#caf%C3%A9:~:text=x") == "a.example/b#café"


@pytest.mark.parametrize("url", ["", "#x", "/b", "a.example/b", "ftp://a.example/", "http://[::1", "http://a/\ud800"])
def test_invalid_url_has_no_key(url):
    assert make_page_key(url) == make_link_key(url) == ""


def test_key_depends_on_content_and_not_on_encoding():
    rng = random.Random(1)

    def make_word():
        return "w" + "".join(rng.choices("abZ9-_~(é б日 +&=/?#%;", k=rng.randint(1, 5))) + "w"

    def format_url(segments, parameters, fragment):
        def encode_randomly(text):
            tokens = (
                character if character.isalnum() and rng.random() < 0.7 else quote(character, safe="")
                for character in text
            )
            return "".join(token.lower() if "%" in token and rng.random() < 0.5 else token for token in tokens)

        pairs = [f"{name}={encode_randomly(value)}" for name, value in parameters] + ["utm_term=a"] * rng.randint(0, 1)
        rng.shuffle(pairs)
        start = rng.choice(["http://a.example:80", "https://www.a.example", "HTTPS://A.EXAMPLE"])
        path = "/".join(map(encode_randomly, segments)) + rng.choice(["", "/", "/index.html", ";jsessionid=1"])
        return f"{start}/{path}?{'&'.join(pairs)}#{encode_randomly(fragment)}"

    parts_by_key = {}
    for _ in range(1000):
        segments = tuple(make_word() for _ in range(rng.randint(1, 2)))
        parts = (
            segments,
            tuple((name, make_word()) for name in "xy"[: rng.randint(0, 2)]),
            rng.choice(["", make_word()]),
        )
        url = format_url(*parts)
        key = make_link_key(url)
        assert (
            key
            == make_link_key(format_url(*parts))
            == make_link_key(strip_tracking(url))
            == make_link_key(f"https://{key}")
        )
        assert key.partition("#")[0] == make_page_key(url)
        assert parts_by_key.setdefault(key, parts) == parts


def test_fast_paths_agree_with_the_parser():
    rng = random.Random(2)
    tokens = [*"ab1/./#?%:(),+~ \\\"<`'|^[é\n", "..", "%2e", "//", "index.html", "xn--", "www."]
    bases = ["https://a.example", "HTTP://A.example:80/b/c?d=/e#f", "https://u@a.example/b/", "file:///a", "nothing"]
    bases += ["http://a.b/x", "https://www.a.example/x/", "https://a.example/x.y/z-1.html", "http://xn--a.example/b"]
    for _ in range(20_000):
        base, href = rng.choice(bases), "".join(rng.choices(tokens, k=rng.randint(0, 5)))
        try:
            expected = join_url(base, href)
        except ValueError:
            expected = ""
        assert resolve_url(base, href) == (expected if expected.startswith("http") else "")
        # An uppercase scheme bypasses the fast path.
        assert make_link_key(f"https://a.example/{href}") == make_link_key(f"HTTPS://a.example/{href}")
        assert make_link_key(f"https://{href}.example/") == make_link_key(f"HTTPS://{href}.example/")


def test_strip_tracking_changes_nothing_else():
    url = "HTTP://www.A.example/%62;jsessionid=1?z=a+b&utm_source=x&a=%7E#Top"
    assert strip_tracking(url) == "HTTP://www.A.example/%62?z=a+b&a=%7E#Top"


def test_get_site():
    sites = {
        "en.m.wikipedia.org/wiki/X": "wikipedia.org",
        "news.bbc.co.uk:8080/": "bbc.co.uk",
        "one.github.io/": "one.github.io",
        "docs.java.example/17": "java.example",
        "127.0.0.1:81/a": "127.0.0.1",
        "[::1]:81/a": "[::1]",
        "localhost/": "localhost",
    }
    assert {key: get_site(key) for key in sites} == sites


@pytest.mark.parametrize("domain", ["a.example", "*.A.example", "https://www.a.example/"])
def test_is_in_domains(domain):
    keys = ["a.example/", "m.a.example:81/x", "aa.example/", "b.example/a.example"]
    assert [is_in_domains(key, (domain,)) for key in keys] == [True, True, False, False]


def test_url_regex_matches_unnormalized_urls():
    matches = re.compile(make_url_regex(re.escape("a.example/é x/") + r"[^/?]+\?tab=1")).search
    assert matches("https://www.a.example/%C3%a9%20x/name/?tab=1#top")
    assert matches("http://a.example/é x/name?tab=1")
    assert not matches("http://a.example/é x/name/more?tab=1")
    assert not matches("http://b.example/?http://a.example/é x/name?tab=1")


@pytest.mark.parametrize("glob", ["*/en/*", "/en/*", "a.example/en/*", "http://www.a.example/en/*", "*/en/é?v=[1]"])
def test_glob_variants_select_the_same_url(glob):
    english, german = "https://www.a.example/en/%C3%A9?v=[1]", "https://www.a.example/de/%C3%A9?v=[1]"
    assert [UrlGlobs(include=[glob]).is_allowed(url) for url in (english, german)] == [True, False]
    assert [UrlGlobs(["*"], [glob]).is_allowed(url) for url in (english, german)] == [False, True]
