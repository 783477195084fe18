"""Simulated visits to an invented site, and the files in which servers and analytics would record them."""

import csv
import json
import random
import time
import zipfile
from html import escape
from typing import NamedTuple
from urllib.parse import quote_plus

import pyarrow as pa
import pyarrow.parquet

from struclick_shared.models.request import Request, TrailOptions
from struclick_summarizer.topics.discovery import discover_topics

SITE = "https://www.tunes.example"
BANDS = ["Amber Fox", "Björk Lane", "Cedar, Salt & Ash", "Dusky Moon", "Ember's End", "Fable"]
AGENT = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"
START_TIME = 1_772_359_200
HEADER = ["query", "result_url", "clicked_url"]


class PageView(NamedTuple):
    visitor: int
    second: int
    url: str
    referrer: str = ""
    status: int = 200
    agent: str = AGENT
    extra: str = ""


def make_search_url(query):
    return f"{SITE}/search?q={quote_plus(query)}"


def make_band_url(index):
    return f"{SITE}/band/{index}"


def make_song_url(index, track=0):
    return f"{SITE}/song/{index}-{track}"


def make_song_trails():
    return [
        (f"{name} songs", make_band_url(n), make_song_url(n, track))
        for n, name in enumerate(BANDS)
        for track in range(2)
    ]


def simulate_visits(seed, visitor_count=12):
    """Return page views in time order, and their trails. Visitors overlap, open two tabs and go back."""
    rng, views, trails = random.Random(seed), [], []
    for visitor in range(visitor_count):
        tabs = []
        for index in rng.sample(range(len(BANDS)), 2):
            query = f"{BANDS[index]} {rng.choice(['songs', 'songs', 'albums'])}"
            steps, tracks = (
                [(make_search_url(query), ""), (make_band_url(index), make_search_url(query))],
                rng.sample(range(9), rng.randrange(4)),
            )
            for track in tracks:
                steps += [
                    (make_song_url(index, track), make_band_url(index)),
                    (f"{SITE}/lyrics/{track}", make_song_url(index, track)),
                ]
                steps += [(make_band_url(index), make_search_url(query))] * rng.randrange(
                    2
                )  # Back, with or without a request
            tabs.append(steps)
            trails += [
                (query, make_band_url(index), click) for click in [make_song_url(index, t) for t in tracks] or [""]
            ]
        second = rng.randrange(30)
        while tabs := [steps for steps in tabs if steps]:
            second += rng.randint(1, 20)
            views.append(PageView(visitor, second, *rng.choice(tabs).pop(0)))
    return sorted(views, key=lambda view: view.second), trails


def format_log_line(view, address=None):
    timestamp = time.strftime("%d/%b/%Y:%H:%M:%S +0000", time.gmtime(START_TIME + view.second))
    return (
        f'{address or f"192.0.2.{view.visitor}"} - - [{timestamp}] "GET {view.url.removeprefix(SITE)} HTTP/1.1" '
        f'{view.status} 512 "{view.referrer or "-"}" "{view.agent}"{view.extra}\n'
    )


def make_ga4_event(view, name="page_view", session=7, **parameters):
    parameters = {"page_location": view.url, "page_referrer": view.referrer, **parameters}
    values = [{"key": key, "value": {"string_value": text, "int_value": None}} for key, text in parameters.items()]
    values.append({"key": "ga_session_id", "value": {"string_value": None, "int_value": str(session)}})
    return {
        "event_name": name,
        "event_timestamp": str((START_TIME + view.second) * 1_000_000),
        "user_pseudo_id": f"{9000 + view.visitor}.1772359200",
        "event_params": values,
    }


def write_text(path, lines):
    path.write_text("".join(lines), "utf-8")
    return path


def write_csv(path, rows, header=HEADER, **dialect):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, **dialect).writerows([header, *rows])
    return path


def write_jsonl(path, records):
    return write_text(path, (json.dumps(record) + "\n" for record in records))


def write_parquet(path, records):
    pyarrow.parquet.write_table(pa.Table.from_pylist(records), path)
    return path


def discover_band_topics(path, names=BANDS, topics=(), **options):
    """Return the topics in one trail file or directory, for a category `band` with these names."""
    entities = write_text(path.parent / "band.txt", (f"{name}\n" for name in names))
    options = TrailOptions(**options)
    return discover_topics(
        Request(trails=(str(path),), entities=(str(entities),), topics=topics, trail_options=options)
    )


def list_trail_rows(discovery):
    """Return (intent, entity, result_url, clicked_url, count) for each trail."""
    return [tuple(row.values())[1:] for row in discovery.trails.to_pylist()]


def get_skipped_rows(discovery):
    return {skipped.reason: (skipped.count, skipped.examples) for skipped in discovery.report.skipped}


def write_workbook(path, sheets):
    """Write a minimal .xlsx file with the rows of each named sheet. A row may be empty."""
    schemas = "http://schemas.openxmlformats.org"
    relationship, namespace = f"{schemas}/officeDocument/2006/relationships", f"{schemas}/spreadsheetml/2006/main"

    def format_relationships(kind, targets):
        links = (f'<Relationship Id="r{n}" Type="{relationship}/{kind}" Target="{t}"/>' for n, t in enumerate(targets))
        return f'<Relationships xmlns="{schemas}/package/2006/relationships">{"".join(links)}</Relationships>'

    def format_cell(value):
        is_text = isinstance(value, str)
        return f'<c t="inlineStr"><is><t>{escape(value)}</t></is></c>' if is_text else f"<c><v>{value}</v></c>"

    parts = [f"worksheets/sheet{index}.xml" for index in range(len(sheets))]
    entries = "".join(f'<sheet name="{name}" sheetId="{n + 1}" r:id="r{n}"/>' for n, name in enumerate(sheets))
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("_rels/.rels", format_relationships("officeDocument", ["xl/workbook.xml"]))
        archive.writestr("xl/_rels/workbook.xml.rels", format_relationships("worksheet", parts))
        workbook = f'<workbook xmlns="{namespace}" xmlns:r="{relationship}"><sheets>{entries}</sheets></workbook>'
        archive.writestr("xl/workbook.xml", workbook)
        for part, rows in zip(parts, sheets.values(), strict=True):
            data = "".join(f'<row r="{n}">{"".join(map(format_cell, row))}</row>' for n, row in enumerate(rows, 1))
            archive.writestr(f"xl/{part}", f'<worksheet xmlns="{namespace}"><sheetData>{data}</sheetData></worksheet>')
    return path
