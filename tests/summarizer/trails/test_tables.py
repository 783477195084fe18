import csv
import gzip
import io
import lzma
import random
import unicodedata
from collections import Counter

import pytest

from struclick_shared.errors import InputError
from struclick_shared.models.request import Request
from struclick_summarizer.tabular import input_file, spill_file
from struclick_summarizer.topics import aggregation
from struclick_summarizer.topics.discovery import check_trails_and_entities
from tests.support.visits import (
    BANDS,
    HEADER,
    SITE,
    discover_band_topics,
    get_skipped_rows,
    list_trail_rows,
    make_band_url,
    make_song_trails,
    make_song_url,
    write_csv,
    write_jsonl,
    write_parquet,
    write_text,
    write_workbook,
)

EXPECTED = [("songs", query.removesuffix(" songs"), result, click, 1) for query, result, click in make_song_trails()]


def format_csv(rows=None, header=HEADER, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **{"lineterminator": "\n", **dialect}).writerows([header, *(rows or make_song_trails())])
    return buffer.getvalue()


def discover_from_content(tmp_path, content, **options):
    (tmp_path / "trails").write_bytes(content if isinstance(content, bytes) else content.encode())
    return discover_band_topics(tmp_path / "trails", **options)


SAVED_FORMS = {
    "plain": format_csv(),
    "gzip": gzip.compress(format_csv().encode()),
    "xz": lzma.compress(format_csv().encode()),
    "spreadsheet": ("Trails, March;;\r\n;;\r\n" + format_csv(delimiter=";") + ";;\r\n").encode("utf-8-sig"),
    "unicode text": format_csv(delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "separator line": "sep=|\n" + format_csv(delimiter="|"),
    "old mac": format_csv(lineterminator="\r", quoting=csv.QUOTE_ALL).strip(),
    "padded": format_csv(quoting=csv.QUOTE_ALL).replace('","', ' ", "').replace("\n", "\n  \n"),
    "decomposed": unicodedata.normalize("NFD", format_csv(header=["Query ", "Result URL", "clickedUrl"])),
    "reordered": format_csv(
        [("a\nnote", c, q, r) for q, r, c in make_song_trails()], ["notes", "clicked_url", *HEADER[:2]]
    ),
    "trailing separators": format_csv([(*trail, "") for trail in make_song_trails()]),
    "tracked": format_csv([(q, f"{r}?utm_source=a&gclid=1", f"{c};jsessionid=AB12") for q, r, c in make_song_trails()]),
    "short URLs": format_csv([(q, r.removeprefix("https://"), c.removeprefix(SITE)) for q, r, c in make_song_trails()]),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_table_as_it_is_really_saved_gives_the_same_trails(tmp_path, form):
    discovery = discover_from_content(tmp_path, SAVED_FORMS[form])
    assert (list_trail_rows(discovery), get_skipped_rows(discovery), discovery.report.blind_spot) == (EXPECTED, {}, "")


@pytest.mark.parametrize("write", [write_jsonl, write_parquet])
@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_json_lines_and_parquet_with_other_column_names(tmp_path, write, compress):
    records = [{"Typed": q, "result_url": r, "next": c, "count": 1, "query": "x"} for q, r, c in make_song_trails()]
    records.append({"Typed": "Fable songs", "result_url": make_band_url(5), "count": 7.0})
    data = compress(write(tmp_path / "plain", records).read_bytes())
    discovery = discover_from_content(tmp_path, data, columns={"query": "typed", "clicked_url": "next"})
    assert list_trail_rows(discovery) == sorted([*EXPECTED, ("songs", "Fable", make_band_url(5), "", 7)])


def test_paths_need_the_site(tmp_path):
    paths = format_csv().replace(SITE, "")
    assert list_trail_rows(discover_from_content(tmp_path, paths, site="www.tunes.example")) == EXPECTED
    with pytest.raises(InputError, match=r"12 of 12 rows are unusable.*--site.*line 2"):
        discover_from_content(tmp_path, paths)


def test_counts_and_placeholders(tmp_path):
    cells = [("2", "NULL"), ("1,000", "-"), ("1.000", ""), ("3.0", "javascript:void(0)"), ("1e1", "N/A"), ("", "")]
    rows = [("Fable", make_band_url(0), click, count) for count, click in [*cells, ("0", ""), ("-1", ""), ("1.5", "")]]
    discovery = discover_from_content(tmp_path, format_csv(rows, [*HEADER, "count"]))
    assert list_trail_rows(discovery) == [("", "Fable", make_band_url(0), "", 2016)]
    assert sorted(count for count, _ in get_skipped_rows(discovery).values()) == [1, 2]


def test_a_malformed_row_is_counted_and_affects_no_other(tmp_path):
    lines = format_csv().encode().splitlines(keepends=True)
    malformed_lines = [
        b'"open quote,' + make_band_url(0).encode() + b",\n",
        b"\xff\xfe\xfa,x,y\n",
        b"a,b,c,d\n",
        b"x" * 9_000_000 + b"\n",
    ]
    discovery = discover_from_content(
        tmp_path,
        b"".join(
            [
                *lines[:2],
                *malformed_lines[:3],
                *lines[2:],
                malformed_lines[3],
                b"Fable,no url,\n",
                b",https://a.example,",
            ]
        ),
    )
    assert list_trail_rows(discovery) == EXPECTED
    assert get_skipped_rows(discovery) == {
        "a search with no result_url": (1, ("line 3",)),
        "bytes that are not text in the file's encoding": (1, ("line 4",)),
        "more fields than the header has": (1, ("line 5",)),
        "longer than 1 MiB": (1, ("line 17",)),
        "result_url is not an http(s) URL (paths need --site)": (1, ("line 18",)),
        "no query": (1, ("line 19",)),
    }


def test_bad_json_lines_are_counted(tmp_path):
    valid_lines = write_jsonl(
        tmp_path / "good", [dict(zip(HEADER, t, strict=True)) for t in make_song_trails()]
    ).read_text()
    surrogate_line = '{"query": "\\ud800", "result_url": "https://a.example/"}\n'
    discovery = discover_from_content(tmp_path, '{"query": \n' + valid_lines + surrogate_line + "[" * 100_000 + "\n7\n")
    assert (list_trail_rows(discovery), get_skipped_rows(discovery)["not a JSON object"][0]) == (EXPECTED, 3)


def test_a_gzip_file_that_is_truncated_gives_its_complete_rows(tmp_path):
    discovery = discover_from_content(tmp_path, gzip.compress(format_csv().encode(), 0)[:-20])
    assert list_trail_rows(discovery) == EXPECTED[:-1]
    assert "truncated" in discovery.report.warnings[0]


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", {}, "the file is empty"),
        ("query,result_url\n", {}, "no column clicked_url"),
        ("a,b,c\n1,2,3\n", {}, "neither an access log"),
        (format_csv(), {"columns": {"count": "hits"}}, "no column hits"),
        (format_csv(), {"format": "parquet"}, "not Parquet"),
        (format_csv(), {"format": "ga4"}, "needs the field"),
        (b"PAR1\x15 and no more", {}, "damaged"),
        (b"\x1f\x8b\x08\0\0\0\0\0\0\0" + b"\xff" * 50, {}, "damaged"),
        ('[{"query": "a", "result_url": "b"}]', {}, "one whole object a line"),
        ('192.0.2.1 - - [01/Mar/2026:10:00:00 +0000] "GET / HTTP/1.1" 200 5\n', {}, "no referrers"),
    ],
    ids=lambda value: value if isinstance(value, str) and 0 < len(value) < 30 else "",
)
def test_a_file_that_cannot_be_used_is_refused_before_it_is_read(tmp_path, content, options, cause):
    path = tmp_path / "trails"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    entities = write_text(tmp_path / "band.txt", "Fable")
    with pytest.raises(InputError, match=f"trails: .*{cause}"):
        check_trails_and_entities(Request(trails=(str(path),), entities=(str(entities),), trail_options=options))


@pytest.mark.parametrize("seed", range(5))
def test_any_table_gives_its_sorted_sums_whatever_the_size_of_a_block(tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(input_file, "BLOCK_LENGTH", rng.randint(500, 9000))
    monkeypatch.setattr(spill_file, "MAX_MEMORY_BYTES", 4000)
    monkeypatch.setattr(aggregation, "MIN_BATCH_BYTES", 4000)
    rows, expected = [], Counter()
    for _ in range(600):
        name, intent, count = rng.choice(BANDS), rng.choice(["songs", "albums", ""]), rng.randint(1, 9)
        result, click = make_band_url(rng.randrange(3)), rng.choice(["", make_song_url(1), make_song_url(2) + ",é"])
        rows.append((f"{name} {intent}", result, click, count, "".join(rng.choices('a,;\t"\n é', k=rng.randrange(5)))))
        expected[intent, name, result, click] += count
    dialect = {"delimiter": rng.choice(",;\t"), "quoting": rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])}
    discovery = discover_band_topics(write_csv(tmp_path / "t.csv", rows, [*HEADER, "count", "note"], **dialect))
    assert (list_trail_rows(discovery), get_skipped_rows(discovery)) == (
        [(*key, count) for key, count in sorted(expected.items())],
        {},
    )


@pytest.mark.parametrize(
    ("clicked_url", "expected"),
    [
        ("Song_(live)", f"{SITE}/band/Song_(live)"),
        ("songs/1?take=2", f"{SITE}/band/songs/1?take=2"),
        ("Café", f"{SITE}/band/Caf%C3%A9"),
        ("Category:Songs", f"{SITE}/band/Category:Songs"),
        ("Node.js/api", f"{SITE}/band/Node.js/api"),
        ("7", f"{SITE}/band/7"),
        ("../song/1", f"{SITE}/song/1"),
        ("//shop.example/1", "https://shop.example/1"),
        ("shop.example/1", "https://shop.example/1"),
        ("(none)", ""),
        ("#N/A", ""),
        ("mailto:band@tunes.example", ""),
    ],
)
def test_a_relative_click_is_resolved_against_its_result(tmp_path, clicked_url, expected):
    discovery = discover_from_content(tmp_path, format_csv([("Fable", make_band_url(5), clicked_url)]))
    assert list_trail_rows(discovery) == [("", "Fable", make_band_url(5), expected, 1)]


def test_backups_and_copies_do_not_multiply_trails(tmp_path):
    (directory := tmp_path / "trails").mkdir()
    trails = make_song_trails()
    for name in ("a.csv", "a (1).csv", "final.csv"):
        write_csv(directory / name, trails[:6])
    for name in ("a.csv~", "a - Copy.csv"):
        write_csv(directory / name, trails[1:6])
    write_csv(directory / "a (2).csv", trails[6:])
    discovery = discover_band_topics(directory)
    assert (list_trail_rows(discovery), len(discovery.report.warnings)) == (EXPECTED, 4)


def test_a_workbook_is_read_from_the_sheet_that_has_the_header(tmp_path):
    rows = [["March"], [], [*HEADER, "count"], *((*trail, 1) for trail in make_song_trails()), ["Fable", "no URL"]]
    discovery = discover_band_topics(write_workbook(tmp_path / "t.xlsx", {"Notes": [["Exported"]], "Data": rows}))
    assert list_trail_rows(discovery) == EXPECTED
    assert list(get_skipped_rows(discovery).values()) == [(1, ("row 16",))]
    assert "only the sheet Data was read" in discovery.report.warnings[0]
