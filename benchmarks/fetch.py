"""Serve a suite's pages on loopback, `fetch` them, and score a run on those beside a run on the suite's own WARC.

The pages are real and the clicks are simulated. There is no sitemap, so every page must be found through links.
"""

import argparse
import re
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

from fastwarc.warc import ArchiveIterator, WarcRecordType

import struclick
from benchmarks.measure import print_table
from benchmarks.product import make_input_options, run_and_export
from benchmarks.score import average_scores, group_by_entity, read_rows, score_answers

MAX_F1_DIFFERENCE = 0.01
type PagesByPath = dict[str, tuple[str, bytes]]
"""The content type and body of each page."""


def read_sites(warc: Path) -> dict[str, PagesByPath]:
    sites: dict[str, PagesByPath] = {}
    for record in ArchiveIterator(warc, WarcRecordType.response):
        origin, path = re.fullmatch(r"(\w+://[^/]+)(.*)", record.headers["WARC-Target-URI"]).groups()
        sites.setdefault(origin, {})[unquote(path)] = record.http_headers["Content-Type"], record.reader.read()
    return sites


@contextmanager
def serve_pages(pages: PagesByPath, address: str) -> Iterator[str]:
    """Serve the pages as a static file server would, and yield its origin."""

    class PageHandler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def do_GET(self) -> None:
            path = unquote(self.path.partition("?")[0])
            content_type, body = pages.get(path + "index.html" * path.endswith("/"), ("", b""))
            self.send_response_only(200 if content_type else 404)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer((address, 0), PageHandler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://{address}:{server.server_port}"
        finally:
            server.shutdown()


def copy_with_origins(path: Path, directory: Path, origins: dict[str, str]) -> Path:
    text = path.read_text("utf-8")
    for old, new in origins.items():
        text = text.replace(f"{old}/", f"{new}/")
    (directory / path.name).write_text(text, "utf-8")
    return directory / path.name


def compute_mean_f1(truth: Path, store: Path, options: dict) -> float:
    return average_scores(
        score_answers(group_by_entity(read_rows(truth)), group_by_entity(run_and_export(store, **options))).values()
    ).f1


def compare_suite(suite: Path, work_directory: Path) -> list:
    sites = read_sites(suite / "pages.warc.gz")
    with ExitStack() as servers:
        # Each site has an address of its own, so that they stay different sites.
        origins = {
            old: servers.enter_context(serve_pages(sites[old], f"127.0.0.{index}"))
            for index, old in enumerate(sites, 1)
        }
        options = {
            "trails": copy_with_origins(suite / "trails.csv", work_directory, origins),
            "entities": suite / "entities",
        }
        start = time.perf_counter()
        report = struclick.fetch(**options, output=work_directory, allow_hosts=list(origins.values()), delay=0)
        seconds = time.perf_counter() - start
    truth = copy_with_origins(suite / "truth.jsonl", work_directory, origins)
    fetched_f1 = compute_mean_f1(truth, work_directory / "fetched", options | {"pages": report.output})
    original_f1 = compute_mean_f1(suite / "truth.jsonl", work_directory / "saved", make_input_options(suite))
    return [suite.name, sum(map(len, sites.values())), report.fetched, round(seconds, 1), original_f1, fetched_f1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", type=Path, nargs="+", metavar="SUITE_DIRECTORY")
    rows = []
    for suite in parser.parse_args().suites:
        with tempfile.TemporaryDirectory() as work_directory:
            rows.append(compare_suite(suite, Path(work_directory)))
    columns = ["Suite", "Pages", "Fetched", "Fetch (s)", "F1 on the WARC", "F1 after fetch"]
    print_table(columns, ([*row[:4], f"{row[4]:.3f}", f"{row[5]:.3f}"] for row in rows))
    if mismatched_suites := [row[0] for row in rows if abs(row[4] - row[5]) > MAX_F1_DIFFERENCE]:
        raise SystemExit(f"The two scores differ by more than {MAX_F1_DIFFERENCE}: {', '.join(mismatched_suites)}")


if __name__ == "__main__":
    main()
