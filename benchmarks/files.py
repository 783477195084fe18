"""Writes the files of a suite: STRUCLICK's three inputs, and the truth. Standard library only."""

import csv
import gzip
import json
import uuid
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple


class Response(NamedTuple):
    url: str
    body: bytes
    status: str = "200 OK"
    header: str = "Content-Type: text/html; charset=utf-8"


class Truth(NamedTuple):
    """The expected answer for one entity and topic."""

    category: str
    intent: str
    entity: str
    items: Mapping[str, Iterable[str]]

    def build_export_row(self) -> dict:
        """Return the answer in the format of a line of `struclick export`."""
        return {**self._asdict(), "items": [{"name": name, "urls": sorted(urls)} for name, urls in self.items.items()]}


def make_warc_record(response: Response, level: int = 6) -> bytes:
    """Return the record as one gzip member. Its id and date are fixed, so the output is reproducible."""
    block = f"HTTP/1.1 {response.status}\r\n{response.header}\r\n\r\n".encode() + response.body
    warc_headers = (
        "WARC/1.1\r\nWARC-Type: response\r\n"
        f"WARC-Record-ID: <{uuid.uuid5(uuid.NAMESPACE_URL, response.url).urn}>\r\n"
        f"WARC-Date: 2026-03-01T00:00:00Z\r\nWARC-Target-URI: {response.url}\r\n"
        f"Content-Type: application/http; msgtype=response\r\nContent-Length: {len(block)}\r\n\r\n"
    )
    return gzip.compress(warc_headers.encode() + block + b"\r\n\r\n", level, mtime=0)


def write_pages(path: Path, responses: Iterable[Response], level: int = 6) -> None:
    with path.open("wb") as file:
        file.writelines(make_warc_record(response, level) for response in responses)


def write_trails(path: Path, rows: Iterable[Sequence[str]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([["query", "result_url", "clicked_url"], *rows])


def write_entities(directory: Path, category: str, names: Iterable[str]) -> None:
    (directory / "entities").mkdir(parents=True, exist_ok=True)
    (directory / "entities" / f"{category}.txt").write_bytes("".join(f"{name}\n" for name in names).encode())


def write_truth(path: Path, answers: Iterable[Truth]) -> None:
    path.write_bytes("".join(f"{json.dumps(answer.build_export_row())}\n" for answer in answers).encode())
