"""Trails from Google Analytics 4 events."""

from tests.support.logs import RESULT_VIEWS, read_clicks
from tests.support.visits import (
    SITE,
    PageView,
    discover_band_topics,
    get_skipped_rows,
    make_band_url,
    make_ga4_event,
    make_song_url,
    write_jsonl,
)


def test_ga4_names_its_searches_reports_outbound_clicks_and_truncates_referrers(tmp_path):
    search_page, result, shop = f"{SITE}/lookup", f"{make_band_url(5)}/{'x' * 500}", "https://shop.example/1"
    events = [  # One batch, so one timestamp, and in no order.
        make_ga4_event(PageView(1, 0, make_song_url(5), result[:420])),
        make_ga4_event(PageView(1, 0, result, search_page), "click", link_url=shop),
        make_ga4_event(PageView(1, 0, result, search_page)),
        make_ga4_event(PageView(1, 0, search_page), "view_search_results", search_term="Fable songs"),
        make_ga4_event(PageView(1, 0, search_page)),
        make_ga4_event(PageView(1, 9, make_song_url(5, 1), result), session=8),
        make_ga4_event(PageView(1, 9, make_song_url(5, 2), result)) | {"user_pseudo_id": None},
        {"event_name": "page_view", "event_params": 3},
    ]
    path = write_jsonl(tmp_path / "events.jsonl", events)
    assert read_clicks(path) == [(result, shop), (result, make_song_url(5))]
    assert sorted(examples for _, examples in get_skipped_rows(discover_band_topics(path)).values()) == [
        ("line 7",),
        ("line 8",),
    ]


def test_a_ga4_search_event_applies_to_the_results_page_and_not_to_the_page_with_the_search_box(tmp_path):
    home, results = f"{SITE}/charts", f"{SITE}/search"
    events = [
        make_ga4_event(PageView(1, 0, home)),
        make_ga4_event(PageView(1, 3, home), "search", search_term="Fable songs"),
        make_ga4_event(PageView(1, 4, results, home)),
        make_ga4_event(PageView(1, 8, make_band_url(5), results)),
        make_ga4_event(PageView(1, 20, make_band_url(1), home)),
    ]
    assert read_clicks(write_jsonl(tmp_path / "events", events)) == [(make_band_url(5), "")]


def test_a_truncated_ga4_link_is_marked_as_a_prefix_or_completed_by_its_page_view(tmp_path):
    result, document = make_band_url(5), f"{SITE}/{'d' * 120}.html"
    outbound, tracked = f"https://shop.example/{'x' * 120}", f"https://shop.example/1?utm_source={'y' * 120}"
    events = [*map(make_ga4_event, [*RESULT_VIEWS, PageView(1, 12, document, result)])]
    events += [
        make_ga4_event(PageView(1, 9, result), "click", link_url=url[:100]) for url in (outbound, tracked, document)
    ]
    clicks = [click for _, click in read_clicks(write_jsonl(tmp_path / "events", events))]
    assert clicks == ["https://shop.example/1…", f"{outbound[:100]}…", document]
