"""The tracker in a real browser, against a server that writes a combined log and has no route for the tracker."""

import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from struclick.tracker import read_tracker_script
from tests.support.visits import discover_band_topics, list_trail_rows, write_text

BAND_PAGE = """<script src="/struclick.js" defer></script>
<a href="#intro"><b>Intro</b></a> <a href="/song/1">One</a> <a href="/song/2#live">Two</a>
<a href="{shop}/buy?id=1&amp;utm_source=x" onclick="event.stopPropagation()">Buy</a>
<a href="{shop}/tour">Tour</a> <a href="javascript:void(0)">Nothing</a> <a id="auto" href="#auto">Auto</a>
<script>addEventListener("load", () => auto.dispatchEvent(new MouseEvent("click")))</script>"""


class LoggingHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.server.pages.get(self.path.partition("?")[0])
        self.send_response(404 if body is None else 200)
        self.send_header("Content-Type", "text/javascript" if self.path.endswith(".js") else "text/html")
        self.end_headers()
        self.wfile.write((body or "").encode())

    def log_request(self, code, size=None):
        timestamp = time.strftime("%d/%b/%Y:%H:%M:%S +0000", time.gmtime())
        headers = f'"{self.headers.get("Referer", "-")}" "{self.headers["User-Agent"]}"'
        self.server.log.append(f'{self.client_address[0]} - - [{timestamp}] "{self.requestline}" {code} 0 {headers}\n')


@pytest.fixture
def start_server():
    servers = []

    def start(pages):
        server = ThreadingHTTPServer(("127.0.0.1", 0), LoggingHandler)
        server.pages, server.log, server.url = pages, [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def test_fragment_and_outbound_clicks_come_back_from_the_log_once_each(page, start_server, tmp_path):
    shop = start_server({"/buy": "Shop", "/tour": "Tour"})
    pages = {"/search": '<a href="/band/fable">Fable</a>', "/band/fable": BAND_PAGE.replace("{shop}", shop.url)}
    site = start_server(pages | {"/song/1": "1", "/song/2": "2", "/struclick.js": read_tracker_script()})
    result = f"{site.url}/band/fable"

    page.goto(f"{site.url}/search?q=fable+songs")
    page.click("text=Fable")
    page.wait_for_url(result + "*")
    for name in ("Intro", "Nothing"):
        page.click(f"text={name}")
    page.click("text=Tour", button="middle")
    for name, url in (("One", "**/song/1"), ("Two", "**/song/2#live"), ("Buy", "**/buy?*")):
        page.click(f"text={name}")
        page.wait_for_url(url)
        page.go_back()
    for _ in range(200):
        if sum("GET /struclick-click" in line for line in site.log) >= 4:
            break
        page.wait_for_timeout(50)

    expected = [f"{result}#intro", f"{site.url}/song/1", f"{site.url}/song/2#live"]
    expected += [f"{shop.url}/buy?id=1", f"{shop.url}/tour"]
    discovery = discover_band_topics(write_text(tmp_path / "access.log", site.log), topics=("band:songs",))
    assert list_trail_rows(discovery) == [("songs", "Fable", result, click, 1) for click in sorted(expected)]
    assert discovery.report.blind_spot == ""
    assert not page.context.cookies()
    assert not [line for line in shop.log if "struclick" in line]

    # Behind a cache the log has nothing but the tracker's requests.
    beacons = write_text(tmp_path / "beacons.log", (line for line in site.log if "GET /struclick-click" in line))
    assert len(discover_band_topics(beacons, topics=("band:songs",)).trails) == 4


def test_the_command_prints_the_script():
    process = subprocess.run([sys.executable, "-m", "struclick", "tracker"], capture_output=True, text=True, check=True)
    assert process.stdout == read_tracker_script()
