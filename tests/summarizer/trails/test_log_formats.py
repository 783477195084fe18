"""Each format of access log must give the trails of the same visits."""

import gzip
import json
import random
import re
from datetime import UTC, datetime
from urllib.parse import quote, urlsplit

import pytest

from struclick_shared.errors import InputError
from tests.support.logs import RESULT_VIEWS, SEARCH_URL, read_clicks
from tests.support.visits import (
    AGENT,
    SITE,
    START_TIME,
    PageView,
    discover_band_topics,
    format_log_line,
    get_skipped_rows,
    list_trail_rows,
    make_band_url,
    make_ga4_event,
    make_song_url,
    simulate_visits,
    write_csv,
    write_jsonl,
    write_parquet,
    write_text,
)


@pytest.mark.parametrize("seed", range(4))
def test_one_set_of_visits_gives_the_same_trails_in_every_format(tmp_path, seed):
    views, trails = simulate_visits(seed)
    table = discover_band_topics(write_csv(tmp_path / "trails.csv", trails))
    assert len(table.report.topics) == 2

    noise = [
        view._replace(visitor=view.visitor + 100, agent="Mozilla/5.0 (compatible; Googlebot/2.1)") for view in views
    ]
    noise += [view._replace(url=f"{SITE}/app.js?v=3", referrer=view.url) for view in views]
    noise += [view._replace(url=f"{SITE}/gone", referrer=view.url, status=404) for view in views]
    noise += [view._replace(url=make_song_url(9), referrer=view.url, extra=' "prefetch;prerender"') for view in views]
    lines = [format_log_line(view) for view in sorted(views + noise, key=lambda view: view.second)]
    rotated, third = tmp_path / "rotated", len(lines) // 3
    rotated.mkdir()
    (rotated / "access.log.10.gz").write_bytes(gzip.compress("".join(lines[:third]).encode()))
    write_text(rotated / "access.log.2", lines[third - 5 :])
    write_text(rotated / "access.log", [])
    proxied = (
        format_log_line(view._replace(extra=f' "192.0.2.{view.visitor}, 10.0.0.2" rt=0.1'), "10.0.0.1")
        for view in views
    )
    events = [make_ga4_event(view) for view in views] + [make_ga4_event(view, "scroll") for view in views]
    random.Random(seed).shuffle(events)
    for path in [
        write_text(tmp_path / "access.log", lines),
        rotated,
        write_text(tmp_path / "proxied.log", proxied),
        write_text(tmp_path / "vhost.log", (f"www.tunes.example:443 {line}" for line in lines)),
        write_text(tmp_path / "cached.log", (format_log_line(view) for view in views if "/search" not in view.url)),
        write_jsonl(tmp_path / "events.json", events),
        write_parquet(tmp_path / "events", events),
    ]:
        discovery = discover_band_topics(path)
        assert (list_trail_rows(discovery), discovery.report.topics) == (list_trail_rows(table), table.report.topics), (
            path
        )
        assert "#fragment" in discovery.report.blind_spot


def test_malformed_log_lines_are_counted(tmp_path):
    quoted = [format_log_line(view._replace(agent=AGENT + ' \\"x\\"'), "2001:db8::1") for view in RESULT_VIEWS]
    probe = format_log_line(RESULT_VIEWS[0]).replace("GET /search?q=Fable+songs HTTP/1.1", "\\x16\\x03")
    invalid_time = format_log_line(RESULT_VIEWS[0]).replace("Mar", "Xyz")
    discovery = discover_band_topics(
        write_text(tmp_path / "a.log", ["half a line\n", *quoted, probe, "\n", invalid_time])
    )
    assert list_trail_rows(discovery) == [("", "Fable", make_band_url(5), "", 1)]
    assert sorted(examples for _, examples in get_skipped_rows(discovery).values()) == [("line 1",), ("line 6",)]
    with pytest.raises(InputError, match=r"5 of 7 rows are unusable.*combined log format"):
        discover_band_topics(write_text(tmp_path / "a.log", quoted + ["noise\n"] * 5))


def format_iso_time(view):
    return datetime.fromtimestamp(START_TIME + view.second, UTC).isoformat().replace("+00:00", "Z")


def make_nginx_record(view):
    return {
        "time_iso8601": format_iso_time(view),
        "remote_addr": "10.0.0.1",
        "http_x_forwarded_for": f"192.0.2.{view.visitor}:{4000 + view.second}, 10.0.0.2",
        "request": f"GET {view.url.removeprefix(SITE)} HTTP/2.0",
        "uri": "/index.php",
        "status": str(view.status),
        "http_referer": view.referrer,
        "http_user_agent": view.agent,
    }


def make_caddy_record(view):
    headers = {"User-Agent": [view.agent]} | ({"Referer": [view.referrer]} if view.referrer else {})
    request = {"remote_ip": "10.0.0.4", "client_ip": f"192.0.2.{view.visitor}", "method": "GET", "headers": headers}
    request |= {"host": "www.tunes.example", "uri": view.url.removeprefix(SITE)}
    return {"ts": START_TIME + view.second + 0.52, "logger": "http.log.access.log0", "request": request, "status": 200}


def make_cloudflare_record(view):
    return {
        "EdgeStartTimestamp": (START_TIME + view.second) * 10**9,
        "ClientIP": f"192.0.2.{view.visitor}",
        "ClientRequestMethod": "GET",
        "ClientRequestHost": "www.tunes.example",
        "ClientRequestURI": view.url.removeprefix(SITE),
        "ClientRequestReferer": view.referrer,
        "ClientRequestUserAgent": view.agent,
        "EdgeResponseStatus": view.status,
    }


def write_cloudfront_log(path, views):
    names = "date time c-ip cs-method cs(Host) cs-uri-stem sc-status cs(Referer) cs(User-Agent) cs-uri-query"
    lines = ["#Version: 1.0\n", f"#Fields: {names} x-host-header x-forwarded-for\n"]
    for view in reversed(views):
        url, (date, time) = urlsplit(view.url), format_iso_time(view)[:-1].split("T")
        values = [date, time, f"192.0.2.{view.visitor}", "GET", "d1.cdn.example", url.path, f"{view.status:03}"]
        values += [view.referrer, view.agent, url.query, url.netloc, ""]
        lines.append("\t".join(quote(value, safe=":/?=&+();") or "-" for value in values) + "\n")
    return write_text(path, lines)


def make_extra_field_writer(format_extra, format_address=lambda view: None):
    return lambda path, views: write_text(
        path, (format_log_line(view._replace(extra=format_extra(view)), format_address(view)) for view in views)
    )


def write_caddy_log(path, views):
    records = [{"ts": START_TIME, "logger": "tls", "msg": "started"}, *map(make_caddy_record, views)]
    unseen_view = PageView(0, views[-1].second, make_band_url(99), SEARCH_URL)
    prefetch, error = make_caddy_record(unseen_view), make_caddy_record(unseen_view) | {"logger": "http.log.error"}
    prefetch["request"]["headers"]["Sec-Purpose"] = ["prefetch"]
    return write_jsonl(path, [*records, prefetch, error])


LOG_WRITERS = {
    "nginx JSON": lambda path, views: write_jsonl(path, map(make_nginx_record, views)),
    "Caddy": write_caddy_log,
    "Cloudflare nanoseconds": lambda path, views: write_jsonl(path, map(make_cloudflare_record, views)),
    "Cloudflare RFC 3339": lambda path, views: write_jsonl(
        path, (make_cloudflare_record(view) | {"EdgeStartTimestamp": format_iso_time(view)} for view in views)
    ),
    "CloudFront": lambda path, views: write_cloudfront_log(
        path, [*views, PageView(0, 1, make_band_url(99), SEARCH_URL, status=0)]
    ),
    "public server address": make_extra_field_writer(lambda view: " 198.51.100.7"),
    "upstream pool": make_extra_field_writer(lambda view: f' "-" 10.0.0.{view.second % 5}:8080'),
    "server address before forwarded": make_extra_field_writer(
        lambda view: f' 198.51.100.7 "192.0.2.{view.visitor}"', lambda view: "10.0.0.1"
    ),
    "forwarded with port": make_extra_field_writer(
        lambda view: f' "192.0.2.{view.visitor}:{4000 + view.second}"', lambda view: "10.0.0.1"
    ),
    "forwarded IPv6 with port": make_extra_field_writer(
        lambda view: f' xff="[2001:db8::{view.visitor}]:{4000 + view.second}"', lambda view: "10.0.0.1"
    ),
    "behind a CDN": make_extra_field_writer(
        lambda view: f' "192.0.2.{view.visitor}"', lambda view: f"198.51.100.{view.second % 50}"
    ),
    "internal server name": make_extra_field_writer(
        lambda view: "", lambda view: f"web1.internal:80 192.0.2.{view.visitor}"
    ),
    "host named preview": make_extra_field_writer(lambda view: ' "preview.tunes.example" host=prefetch.tunes.example'),
}


@pytest.mark.parametrize("log_format", LOG_WRITERS)
def test_each_log_format_gives_the_same_trails_as_the_table(tmp_path, log_format):
    views, trails = simulate_visits(0)
    expected = discover_band_topics(write_csv(tmp_path / "trails.csv", trails))
    discovery = discover_band_topics(LOG_WRITERS[log_format](tmp_path / "log", views))
    assert (list_trail_rows(discovery), discovery.report.topics) == (list_trail_rows(expected), expected.report.topics)


def test_a_json_log_without_referrers_is_refused(tmp_path):
    record = make_cloudflare_record(RESULT_VIEWS[0])
    del record["ClientRequestReferer"]
    with pytest.raises(InputError, match=r"no referrer field.*ClientRequestReferer"):
        discover_band_topics(write_text(tmp_path / "log", json.dumps(record)))


def write_vhost_log(path, views):
    hosts = [urlsplit(view.url).netloc for view in views]
    lines = [format_log_line(view._replace(url=re.sub(r"https://[^/]+", "", view.url))) for view in views]
    return write_text(path, (f"{host}:443 {line}" for host, line in zip(hosts, lines, strict=True)))


def test_each_request_is_on_its_logged_virtual_host(tmp_path):
    result, click = "https://bands.example/5", "https://shop.example/5"
    views = [RESULT_VIEWS[0], PageView(1, 5, result, SEARCH_URL), PageView(1, 9, click, result)]
    assert read_clicks(write_vhost_log(tmp_path / "log", views)) == [(result, click)]


SEARCH_ORIGIN = "https://search.tunes.example"


CROSS_ORIGIN_WRITERS = {
    "combined": lambda path, views: write_text(
        path, (format_log_line(view._replace(url=view.url.removeprefix(SEARCH_ORIGIN))) for view in views)
    ),
    "virtual hosts": write_vhost_log,
    "CloudFront": write_cloudfront_log,
    "GA4": lambda path, views: write_jsonl(path, map(make_ga4_event, views)),
}


@pytest.mark.parametrize("log_format", CROSS_ORIGIN_WRITERS)
def test_an_origin_only_referrer_is_completed_from_the_logged_search(tmp_path, log_format):
    write_log, referrer = CROSS_ORIGIN_WRITERS[log_format], f"{SEARCH_ORIGIN}/"
    searches = [
        PageView(1, 0, f"{SEARCH_ORIGIN}/search?q=Dusky+Moon+songs", f"{SITE}/"),
        PageView(1, 2, f"{SEARCH_ORIGIN}/search?q=Fable+songs"),
        PageView(2, 2, f"{SEARCH_ORIGIN}/search?q=Fable+songs"),
    ]
    views = [
        PageView(1, 5, make_band_url(5), referrer),
        PageView(1, 9, make_song_url(5), make_band_url(5)),
        PageView(1, 12, make_band_url(4), referrer),
        PageView(1, 4000, make_band_url(3), referrer),
        PageView(2, 5, make_band_url(2), "https://finder.example/"),
        PageView(3, 5, make_band_url(1), referrer),
    ]
    expected = [(make_band_url(4), ""), (make_band_url(5), make_song_url(5))]
    assert read_clicks(write_log(tmp_path / "log", searches + views)) == expected
    [warning] = discover_band_topics(write_log(tmp_path / "log", views)).report.warnings
    assert "4 page views have only the origin search.tunes.example" in warning
