import pytest

from struclick.crawl.robots import RobotsRules, has_nofollow
from tests.support.loopback import make_handler

ROBOTS_CASES = {
    "unknown line in group": ("User-agent: struclick\nClean-param: x\nUser-agent: b\nDisallow: /", False),
    "crawl delay in group": ("User-agent: *\nCrawl-delay: 1\n\nUser-agent: b\nDisallow: /", False),
    "empty rule ends group": ("User-agent: struclick\nDisallow:\nUser-agent: b\nDisallow: /", True),
    "token with version": ("User-agent: STRUCLICK/1.0 # comment\rDisallow: /", False),
    "prefix of token": ("User-agent: struc\nAllow: /\nUser-agent: *\nDisallow: /", False),
}


@pytest.mark.parametrize(("text", "expected"), ROBOTS_CASES.values(), ids=ROBOTS_CASES)
def test_groups_follow_rfc_9309(text, expected):
    assert RobotsRules(text.encode()).is_allowed("https://a.example/x") is expected


def test_crawl_delay_applies_across_an_unknown_line():
    assert RobotsRules(b"User-agent: struclick\nFoo: x\nUser-agent: b\nCrawl-delay: 7").delay_seconds == 7


def test_robots_txt_and_pages_with_status_203_are_read(site):
    site.routes["/robots.txt"] = make_handler("User-agent: *\nDisallow: /band/b", status=203)
    site.routes["/band/amber"] = make_handler("amber", status=203)
    site.fetch()
    assert site.read_archive() == {"/band/amber": "amber", "/band/cedar": "cedar"}


@pytest.mark.parametrize(
    ("directives", "expected"),
    [
        ("NONE", True),
        ("noindex nofollow", True),
        ("max-snippet:-1, nofollow", True),
        ("unavailable_after: 25 Jun 2030 15:00:00 PST, nofollow", True),
        ("otherbot: noindex, struclick: nofollow", True),
        ("index, max-image-preview:none", False),
        ("max-image-preview: none", False),
        ("otherbot: noindex, nofollow", False),
    ],
)
def test_nofollow_directives(directives, expected):
    assert has_nofollow(directives) is expected


def test_nofollow_in_header_and_meta_tag_applies_to_fetched_and_archived_pages(site):
    headers = {"X_Robots_Tag": "otherbot: noindex", "x_robots_tag": "nofollow"}
    site.routes["/band/amber"] = make_handler(site.render_links("dusky"), **headers)
    site.routes["/band/brisk"] = '<meta name="struclick" content="none">' + site.render_links("ember")
    site.routes["/band/cedar"] = '<meta name="robots" content="max-image-preview:none">' + site.render_links("fable")
    for _ in range(2):
        site.fetch()
        assert list(site.read_archive()) == [*site.result_paths, "/band/fable"]
