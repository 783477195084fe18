"""The trails that are reconstructed from the requests of each visitor."""

import pytest

from struclick_shared.errors import InputError
from tests.support.logs import RESULT_VIEWS, SEARCH_URL, read_logged_clicks
from tests.support.visits import (
    BANDS,
    SITE,
    PageView,
    discover_band_topics,
    format_log_line,
    make_band_url,
    make_search_url,
    make_song_url,
    write_text,
)

CASES = {
    "no click": ([], [""]),
    "reload": (
        [
            PageView(1, 9, make_band_url(5), make_band_url(5)),
            PageView(1, 12, make_song_url(5), make_band_url(5)),
            PageView(1, 19, make_song_url(5), make_band_url(5)),
        ],
        [make_song_url(5)],
    ),
    "another visitor": (
        [
            PageView(2, 9, make_song_url(5), make_band_url(5)),
            PageView(1, 9, make_song_url(5), make_band_url(5), agent="Other/1.0"),
        ],
        [""],
    ),
    "much later": ([PageView(1, 4000, make_song_url(5), make_band_url(5))], [""]),
    "new search": (
        [
            PageView(1, 9, make_search_url("rash"), make_band_url(5)),
            PageView(1, 12, f"{SITE}/shop?q=rash", make_band_url(5)),
        ],
        [""],
    ),
    "reached again from another page": (
        [PageView(1, 9, make_band_url(5), f"{SITE}/charts"), PageView(1, 15, make_song_url(5), make_band_url(5))],
        [""],
    ),
    "burst of prefetches": (
        [PageView(1, 6, make_song_url(5, n), make_band_url(5)) for n in (1, 2, 3)]
        + [PageView(1, 9, make_song_url(5), make_band_url(5))],
        [make_song_url(5)],
    ),
    "redirect": (
        [PageView(1, 9, f"{SITE}/go/1", make_band_url(5), 302), PageView(1, 9, make_song_url(5), make_band_url(5))],
        [f"{SITE}/go/1"],
    ),
    "document": (
        [
            PageView(1, 9, f"{SITE}/a.pdf", make_band_url(5), 206),
            PageView(1, 10, f"{SITE}/a.pdf", make_band_url(5), 206),
        ],
        [f"{SITE}/a.pdf"],
    ),
    "parameter that is no query": ([PageView(1, 9, f"{SITE}/?q=node/12", make_band_url(5))], [f"{SITE}/?q=node/12"]),
    "other spelling of the referrer": (
        [PageView(1, 9, make_song_url(5), make_band_url(5) + "/?utm_source=x")],
        [make_song_url(5)],
    ),
    "crawler": (
        [PageView(1, 1, f"{SITE}/robots.txt", status=404), PageView(1, 9, make_song_url(5), make_band_url(5))],
        [],
    ),
    "escapes": ([PageView(1, 9, f"{SITE}/caf\\xC3\\xA9", make_band_url(5))], [f"{SITE}/caf%C3%A9"]),
}


@pytest.mark.parametrize("case", CASES)
def test_requests_after_a_result_become_clicks(tmp_path, case):
    views, expected = CASES[case]
    assert read_logged_clicks(tmp_path, RESULT_VIEWS + views) == [(make_band_url(5), click) for click in expected]


def test_ways_to_reach_a_result(tmp_path):
    url_with_query, click = f"{make_band_url(5)}?q=Fable+songs", PageView(1, 9, make_song_url(5), make_band_url(5))
    for views in [
        [RESULT_VIEWS[0], PageView(1, 5, f"{SITE}/go/5", SEARCH_URL, 301), RESULT_VIEWS[1], click],
        [PageView(1, 5, SEARCH_URL, f"{SITE}/", 302), PageView(1, 5, make_band_url(5), f"{SITE}/"), click],
        [PageView(1, 5, make_band_url(5), "https://finder.example/search?q=Fable+songs"), click],
        [RESULT_VIEWS[0], PageView(1, 5, url_with_query, SEARCH_URL), click._replace(referrer=url_with_query)],
        [
            RESULT_VIEWS[0],
            PageView(1, 3, make_band_url(4), SEARCH_URL, extra=' "prefetch"'),
            RESULT_VIEWS[1]._replace(extra=' "prefetch"'),
            click,
        ],
        [
            RESULT_VIEWS[0],
            PageView(1, 2, f"{SEARCH_URL}&page=2", SEARCH_URL),
            PageView(1, 5, make_band_url(5), f"{SEARCH_URL}&page=2"),
            click,
        ],
        [PageView(1, 5, make_band_url(5), f"{SITE}/search/Fable%20songs/"), click],
        [click._replace(second=5), RESULT_VIEWS[1]],
    ]:
        assert read_logged_clicks(tmp_path, views) == [(make_band_url(5), make_song_url(5))], views


def test_an_unusual_search_parameter_and_a_site_that_no_referrer_shows(tmp_path):
    views = [PageView(1, 5, make_band_url(5), "https://finder.example/?what=Fable+songs")]
    with pytest.raises(InputError, match="--site"):
        read_logged_clicks(tmp_path, views, search_parameters=("what",))
    assert read_logged_clicks(tmp_path, views, search_parameters=("what",), site=SITE) == [(make_band_url(5), "")]
    assert "--search-parameter" in discover_band_topics(tmp_path / "access.log", site=SITE).report.warnings[0]


def test_a_proxy_that_hides_all_visitors_is_named_as_the_cause(tmp_path):
    views = [PageView(1, 10 * n, make_band_url(n), make_search_url(f"{name} songs")) for n, name in enumerate(BANDS)]
    report = discover_band_topics(write_text(tmp_path / "a.log", map(format_log_line, views)), site=SITE).report
    assert not report.topics
    assert "X-Forwarded-For" in report.warnings[0]
