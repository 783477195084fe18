import gzip
import json
import unicodedata

import pytest

from struclick_shared.errors import InputError
from struclick_shared.models.entity import Entity
from struclick_shared.models.request import Request
from struclick_summarizer.tabular.entity_reader import read_entities
from struclick_summarizer.topics.discovery import discover_topics
from tests.support.visits import (
    list_trail_rows,
    make_band_url,
    write_csv,
    write_jsonl,
    write_parquet,
    write_text,
    write_workbook,
)

NAMES = ["20,000 Leagues", "Amélie", "Björk", 'Crosby, "Stills" & Nash', "Zoë"]
TEXT = "".join(f"{name}\n" for name in NAMES)
QUOTED = "".join('"{}"\r\n'.format(name.replace('"', '""')) if "," in name else f"{name}\r\n" for name in NAMES)
ITEM = "http://www.wikidata.org/entity/"


def read_content(tmp_path, name, content):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_entities([str(tmp_path / name)])[0]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("band.txt", TEXT),
        ("band", TEXT.strip()),
        ("band.TXT.gz", gzip.compress(TEXT.encode())),
        ("band.txt", TEXT.replace("\n", " \r\n\r\n").encode("utf-8-sig")),
        ("band.txt", QUOTED.encode("utf-16")),
        ("band.txt", "# Exported today\n" + unicodedata.normalize("NFD", TEXT.replace(" ", "\u00a0")) + TEXT),
        ("band.csv", TEXT),
        ("band.csv", QUOTED),
        ("band.csv", "Our bands\n\nName\n" + QUOTED),
        ("band.csv", "Band\n" + TEXT),
        ("band.csv", "Our bands;\n;\nNAME ;Year\n" + QUOTED.replace("\r", ";1990\r") + ";\n"),
        ("band.json", json.dumps(NAMES, indent=1)),
    ],
    ids=[
        "text",
        "no suffix",
        "gzip",
        "BOM",
        "UTF-16",
        "duplicates",
        "CSV",
        "quoted",
        "title",
        "header",
        "columns",
        "JSON",
    ],
)
def test_a_list_of_names_however_it_is_saved(tmp_path, name, content):
    assert read_content(tmp_path, name, content) == [Entity("band", name) for name in NAMES]


def test_a_wikidata_result_in_each_of_its_forms(tmp_path):
    header = ["item", "itemLabel", "itemAltLabel", "countryLabel"]
    rows = [[f"{ITEM}Q1", "Amber Fox", "Foxes, 10,000 Foxes", "Peru"], [f"{ITEM}Q2", "Q2", "", "Peru"]]
    rows += [[f"{ITEM}Q1", "Amber Fox", "AF", "Chile"], [f"{ITEM}Q3", "Amber Fox", "", "Peru"]]
    records = [dict(zip(header, row, strict=True)) for row in rows]
    bindings = [{key: {"value": value} for key, value in record.items() if value} for record in records]
    sparql_lines = ["\t".join(f"?{name}" for name in header) + "\n"]
    sparql_lines += [
        f'<{item}>\t"{label}"@en\t"{aliases}"@en\t"{country}"@en\n' for item, label, aliases, country in rows
    ]
    for directory in "ab":
        (tmp_path / directory).mkdir()
    for path in [
        write_csv(tmp_path / "band.csv", rows, header),
        write_csv(tmp_path / "band.txt", rows, header, delimiter="\t"),
        write_text(tmp_path / "band.tsv", sparql_lines),
        write_jsonl(tmp_path / "band.jsonl", records),
        write_parquet(tmp_path / "band.parquet", records),
        write_text(tmp_path / "a" / "band.json", json.dumps(records)),
        write_text(tmp_path / "b" / "band.json", json.dumps({"results": {"bindings": bindings}}, indent=1)),
    ]:
        entities, [counter] = read_entities([str(path)])
        assert entities == [
            Entity("band", "Amber Fox", f"{ITEM}Q1", ("10,000 Foxes", "AF", "Foxes")),
            Entity("band", "Amber Fox", f"{ITEM}Q3"),
        ], path
        assert [(skipped.reason, skipped.count) for skipped in counter.build_reports()] == [
            ("no label, only a Q-number", 1)
        ]


def test_an_alias_finds_its_entity_unless_it_is_shared_or_is_the_name_of_another(tmp_path):
    rows = [("007", "Amber Fox", "Foxy|Band|Fable"), ("2", "Dusky Moon", "DM|Band"), ("3", "Fable", "")]
    entities = write_csv(tmp_path / "band.csv", rows, ["ID", "Name", "Aliases"])
    queries = ["foxy songs", "songs DM", "fable songs", "band songs"]
    trails = write_csv(tmp_path / "t.csv", [(query, make_band_url(n), "") for n, query in enumerate(queries)])
    discovery = discover_topics(Request(trails=(str(trails),), entities=(str(entities),)))
    assert [row[1:3] for row in list_trail_rows(discovery)] == [
        (name, make_band_url(n)) for n, (_, name, _) in enumerate(rows)
    ]
    assert discovery.entities[0].id == "007"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("band.txt", "\n \n", "lists no entities"),
        ("band.csv", "x,y\n1,Amber\n2,Fable\n", "no column of names"),
        ("band.jsonl", '{"x": 1}\n', "no column of names"),
        ("band.json", "[1,", "neither a JSON list"),
        ("band.xlsx", b"PK\x03\x04....", "save it as CSV"),
        ("band.txt", bytes(range(256)) * 20, "not text"),
        ("a:b.txt", "Fable\n", "colon"),
    ],
    ids=["blank", "CSV without names", "JSON without names", "invalid JSON", "ZIP", "binary", "colon"],
)
def test_a_bad_list_is_refused_with_its_name_and_the_cause(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read_content(tmp_path, name, content)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        pytest.param(["Earth, Wind & Fire"], ["Earth, Wind & Fire"], id="conjunction"),
        pytest.param(["Earth, Wind and Fire, EWF"], ["EWF", "Earth, Wind and Fire"], id="conjunction in a list"),
        pytest.param(["Tyler, the Creator"], ["Tyler, the Creator"], id="article"),
        pytest.param(["Sammy Davis, Jr."], ["Sammy Davis, Jr."], id="suffix"),
        pytest.param(["0, Band"], ["0, Band"], id="inverted name"),
        pytest.param(["Girl, Interrupted", "A|B"], ["Girl, Interrupted"], id="another separator in the column"),
        pytest.param(["Girl, Interrupted", "A", "B", "C"], ["Girl, Interrupted"], id="rare commas"),
        pytest.param(["Foxy, The Foxes", "A"], ["Foxy", "The Foxes"], id="comma-separated"),
    ],
)
def test_a_comma_in_an_alias_does_not_split_it(tmp_path, cells, expected):
    path = write_csv(tmp_path / "band.csv", [(f"Band {n}", cell) for n, cell in enumerate(cells)], ["name", "aliases"])
    assert list(read_entities([str(path)])[0][0].aliases) == expected


@pytest.mark.parametrize(
    ("encoding", "name"),
    [("euc-kr", "방탄소년단"), ("big5", "五月天"), ("cp1250", "Dvořák"), ("cp1256", "فيروز"), ("utf-16-le", "Łódź")],
)
@pytest.mark.parametrize("ascii_row_count", [0, 300])
def test_an_undeclared_encoding_is_refused(tmp_path, encoding, name, ascii_row_count):
    text = "name,id\n" + "Fable,1\n" * ascii_row_count + f"{name},2\n"
    with pytest.raises(InputError, match=r"band.csv: line \d+ is not text in UTF-8.*iconv"):
        read_content(tmp_path, "band.csv", text.encode(encoding))


@pytest.mark.parametrize("header_rows", [[], [["Our bands"], [], ["Name", "Year"]]], ids=["list", "table"])
def test_a_workbook_gives_its_names_as_text(tmp_path, header_rows):
    path = write_workbook(tmp_path / "band.xlsx", {"Bands": [*header_rows, [1984], ["Björk"]]})
    assert read_entities([str(path)])[0] == [Entity("band", "1984"), Entity("band", "Björk")]


def test_a_backup_is_no_category(tmp_path):
    for name in ("band.txt", "band.txt~", "band (1).txt"):
        write_text(tmp_path / name, "Fable")
    entities, [counter] = read_entities([str(tmp_path)])
    assert (entities, len(counter.warnings)) == ([Entity("band", "Fable")], 2)


@pytest.mark.parametrize("content", ["Fable\n", "name,id\nFable,\n"], ids=["list", "table"])
def test_a_code_fence_is_no_entity(tmp_path, content):
    assert read_content(tmp_path, "band.csv", f"```csv\n{content}```\n") == [Entity("band", "Fable")]
