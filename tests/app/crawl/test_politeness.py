import gzip
import time
from email.utils import formatdate
from itertools import pairwise

import pytest

from struclick import InputError, StruclickError
from struclick.crawl.politeness import parse_retry_after
from tests.support.loopback import make_handler


def test_user_agent_is_sent_and_robots_txt_applies_to_redirects(site):
    site.routes["/robots.txt"] = make_handler(status=301, Location="/rules")
    site.routes["/rules"] = "\ufeffUser-agent: struclick\nDisallow: /*/b\n\nUser-agent: *\nDisallow: /"
    site.routes["/band/cedar"] = make_handler(status=302, Location="/band/banned")
    [skipped] = site.fetch(contact="me@a.example").skipped
    assert (skipped.reason, skipped.count) == ("disallowed by robots.txt", 2)
    assert not any(path.startswith("/band/b") for path in site.server.list_paths())
    [agent] = {request.headers["User-Agent"] for request in site.server.requests}
    assert agent.startswith("struclick/") and "me@a.example" in agent


def test_a_failing_robots_txt_forbids_everything(site):
    site.routes["/robots.txt"] = make_handler(status=503)
    with pytest.raises(StruclickError, match=r"robots\.txt could not be read: HTTP status 503"):
        site.fetch()
    assert site.server.list_paths() == ["/robots.txt"] * 3


@pytest.mark.parametrize(
    ("robots", "delay"), [("", 0.1), ("User-agent: *\nCrawl-delay: 0.1", 0)], ids=["option", "crawl delay"]
)
def test_requests_are_delayed(site, robots, delay):
    site.routes["/robots.txt"] = robots
    site.fetch(delay=delay, max_hubs=0)
    assert min(second.time - first.time for first, second in pairwise(site.server.requests)) >= 0.1


def test_retry_after_delays_or_disables_the_host(site):
    site.routes["/band/amber"] = [make_handler(status=429, Retry_After=1), "<p>At last"]
    site.routes["/band/brisk"] = make_handler(status=503, Retry_After=86400)
    report = site.fetch()
    assert site.server.list_paths() == ["/robots.txt", "/band/amber", "/band/amber", "/band/brisk"]
    assert site.server.requests[2].time - site.server.requests[1].time >= 1
    assert [(skipped.count, skipped.reason) for skipped in report.skipped] == [
        (2, "the host requires a delay of more than 300 s")
    ]


def test_retry_after_may_be_a_date():
    assert 3000 < parse_retry_after(formatdate(time.time() + 3600, usegmt=True)) <= 3600
    assert parse_retry_after("soon") is None


def make_endless_handler(start, chunk, interval):
    def send(handler):
        handler.wfile.write(start)
        while True:
            handler.wfile.write(chunk)
            time.sleep(interval)

    return send


def test_invalid_responses_are_skipped(site):
    start = b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n"
    cases = {
        "endless": (make_endless_handler(start + b"\r\n", bytes(65536), 0), "larger than 1 MB"),
        "trickle": (make_endless_handler(start + b"X: ", b"x", 0.05), "timed out after 2 s"),
        "bomb": (make_handler(gzip.compress(bytes(9 << 20)), Content_Encoding="gzip"), "larger than 1 MB"),
        "cut": (make_handler("<p>", Content_Length=99, Connection="close"), "the connection failed"),
        "film": (make_handler("x", Content_Type="video/mp4"), "not HTML"),
        "secret": (make_handler(status=403), "HTTP status 403"),
        "challenge": (make_handler("<p>Wait", cf_mitigated="challenge"), "bot challenge"),
        "file": (make_handler(status=302, Location="file:///nothing"), "redirects to an invalid or non-HTTP URL"),
    }
    site.routes.update({f"/band/{name}": route for name, (route, _) in cases.items()})
    site.routes["/band/amber"] = make_handler(
        gzip.compress(site.render_links(*cases, "dusky").encode()), Content_Encoding="gzip"
    )
    report = site.fetch(max_page_mb=1, timeout=2)
    reasons = {url.rpartition("/")[2]: skipped.reason for skipped in report.skipped for url in skipped.examples}
    assert reasons == {name: reason for name, (_, reason) in cases.items()}
    assert list(site.read_archive()) == [*site.result_paths, "/band/dusky"]


def test_the_limits_on_time_and_size_end_the_fetch(site):
    assert site.fetch(max_total_mb=1e-6).limit == "1e-06 MB"
    site.routes["/band/brisk"] = make_endless_handler(b"HTTP/1.0 200 OK\r\n\r\n", b"x", 0.05)
    assert site.fetch(max_seconds=1).limit == "1 s"
    assert list(site.read_archive()) == ["/band/amber"]


def test_error_names_the_invalid_option(site):
    with pytest.raises(InputError, match="delay"):
        site.fetch(delay=-1)
    with pytest.raises(InputError, match="contact"):
        site.fetch(contact="me\r\nX: y")
