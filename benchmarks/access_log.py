"""Conversion of trails to the nginx combined log of a site with its own search."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from urllib.parse import quote_plus

AGENT = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"


def write_access_log(path: Path, site: str, trails: Iterable[Sequence[str]]) -> None:
    path.write_bytes("".join(_generate_lines(site, trails)).encode())


def _generate_lines(site: str, trails: Iterable[Sequence[str]]) -> Iterator[str]:
    for index, (query, result, click) in enumerate(trails):
        search = f"{site}/search?q={quote_plus(query)}"
        visit = [(search, "-"), (result, search), (f"{site}/site.css", result), (click, result)]
        for step, (url, referrer) in enumerate(visit):
            if url.startswith(site):
                time = datetime(2026, 3, 1, 10) + timedelta(minutes=index, seconds=9 * step)
                yield (
                    f"192.0.2.{index % 250 + 1} - - [{time:%d/Mar/%Y:%H:%M:%S} +0000] "
                    f'"GET {url.removeprefix(site)} HTTP/1.1" 200 512 "{referrer}" "{AGENT}"\n'
                )
