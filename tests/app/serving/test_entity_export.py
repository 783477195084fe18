import csv
import io
import json

import pyarrow.parquet as pq
import pytest
import requests

import struclick
from struclick.serving.export import parquet
from struclick_shared.models.item import Item
from struclick_shared.storage.store import Store
from tests.support.opensearch import start_opensearch
from tests.support.programs import require_program
from tests.support.published import make_row, publish_rows, read_code_blocks, run_shell

CAST = [
    Item("Weaver", ["https://tunes.example/weaver"], 1, [0], {"role": "Ripley"}),
    Item("Hurt", [], 0, [1, 0, 1]),
    Item("Holm", [], 0, [], {"role": "Ash", "=note": "+1"}),
]
BUDGET = Item("$11 million", [], 0, [0], value={"number": 11_000_000, "unit": "USD"})
ALIEN_URLS = ["https://tunes.example/artist/alien", "https://lyrics.example/artist/alien"]


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "struclick-store")
    alien, heat = make_row("Alien", id="1"), make_row("=Heat", id="é" * 300)
    dates = [Item(name, [], 0, [0], value={"date": "1979-05-25"}) for name in ("1979-05-25", "25 May 1979")]
    large_budget = Item("huge", [], 0, [0], value={"number": 2**60 + 1})
    publish_rows(store, [alien._replace(items=CAST)], "film:cast")
    publish_rows(store, [heat._replace(items=[large_budget]), alien._replace(items=[BUDGET])], "film:budget")
    publish_rows(store, [alien._replace(items=dates[:1]), heat._replace(items=dates[1:])], "film:date")
    publish_rows(store, [make_row("Emma", ["Novel"], id="1")], "book:category")
    return store


def export_file(store, format, **options):
    file = io.BytesIO()
    struclick.export(file, format=format, store=store, **options)
    return io.BytesIO(file.getvalue())


def read_csv(file):
    return list(csv.DictReader(io.StringIO(file.read().decode(), newline="")))


def test_jsonl_has_one_line_for_each_entity(store):
    emma, alien, heat = map(json.loads, export_file(store, "jsonl", layout="entities"))
    assert (emma["category"], emma["intent_category"][0]["name"], "cast" in heat) == ("book", "Novel", False)
    assert (alien["entity"], alien["entity_id"], alien["entity_urls"]) == ("Alien", "1", ALIEN_URLS)
    assert alien["budget"] == [{"name": "$11 million", "urls": [], "value": BUDGET.value}]
    assert alien["cast"][0] == {"name": "Weaver", "urls": CAST[0].urls, "fields": {"role": "Ripley"}}


def test_csv_has_lists_and_fields_as_in_an_examples_file(store):
    _, alien, heat = read_csv(export_file(store, "csv", layout="entities"))
    assert (alien["cast"], alien["cast.role"], alien["cast.=note"]) == ("Weaver|Hurt|Holm", "Ripley||Ash", "||+1")
    assert (alien["entity_urls"].split(), heat["entity"], heat["cast"]) == (ALIEN_URLS, "'=Heat", "")


@pytest.mark.parametrize("row_group_bytes", [1, 10**6], ids=["many-row-groups", "one-row-group"])
def test_parquet_has_typed_fields_and_values_in_both_layouts(store, monkeypatch, row_group_bytes):
    monkeypatch.setattr(parquet, "_ROW_GROUP_JSON_BYTES", row_group_bytes)
    _, alien, heat = pq.read_table(export_file(store, "parquet", layout="entities")).to_pylist()
    assert [item["fields"] for item in alien["cast"][:2]] == [[("role", "Ripley")], None]
    assert (alien["date"][0]["value"]["date"], heat["cast"]) == ("1979-05-25", None)
    rows = pq.read_table(export_file(store, "parquet")).to_pylist()
    assert [row["value"]["number"] for row in rows if row["intent"] == "budget"] == [2.0**60, 11e6]
    assert [(row["rank"], row["sites"], row["entity_urls"]) for row in rows if row["intent"] == "cast"] == [
        (1, ["tunes.example"], ALIEN_URLS),
        (2, ["lyrics.example", "tunes.example"], ALIEN_URLS),
        (3, [], ALIEN_URLS),
    ]


def test_item_csv_has_entity_urls_fields_and_values(store):
    rows = {row["name"]: row for row in read_csv(export_file(store, "csv"))}
    assert (json.loads(rows["Holm"]["fields"]), rows["Holm"]["value"]) == (CAST[2].fields, "")
    assert json.loads(rows["$11 million"]["value"]) == BUDGET.value
    assert (rows["Hurt"]["sites"], rows["Hurt"]["entity_urls"].split()) == ("lyrics.example tunes.example", ALIEN_URLS)


def test_bulk_has_the_entity_documents_with_stable_ids(store):
    lines = export_file(store, "bulk", index="answers").readlines()
    assert lines[1::2] == export_file(store, "jsonl", layout="entities").readlines()
    assert json.loads(lines[0]) == {"index": {"_index": "answers", "_id": "book:1"}}
    assert len(json.loads(lines[4])["index"]["_id"].encode()) <= 512
    assert export_file(store, "bulk", topics=["film:cast"]).readline() == b'{"index":{"_id":"film:1"}}\n'


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        pytest.param({"layout": "items"}, "one document for each entity", id="item-layout"),
        pytest.param({"layout": "rows"}, "unknown layout", id="unknown-layout"),
        pytest.param({"index": "Answers"}, "not a valid index name", id="upper-case-index"),
    ],
)
def test_invalid_bulk_options_are_refused(store, options, expected):
    with pytest.raises(struclick.StruclickError, match=expected):
        export_file(store, "bulk", **options)


@pytest.mark.parametrize("format", ["jsonl", "csv", "parquet", "bulk"])
def test_earlier_entity_export_is_replaced(store, tmp_path, format):
    path = tmp_path / f"entities.{format}"
    for topics in ([], ["film:cast"]):
        struclick.export(path, layout="entities", topics=topics, store=store)
        assert path.read_bytes() == export_file(store, format, layout="entities", topics=topics).read()


def test_another_bulk_request_is_not_replaced(store, tmp_path):
    (path := tmp_path / "products.ndjson").write_text('{"index":{"_id":"1"}}\n{"title":"Alien"}\n')
    with pytest.raises(struclick.StruclickError, match="is not an earlier export"):
        struclick.export(path, format="bulk", store=store)


def test_documented_commands_load_opensearch(store, tmp_path):
    require_program("curl")
    [script] = [block for block in read_code_blocks("export.md", "sh") if "_bulk" in block]
    load_command = script[script.rindex("curl") :]
    with start_opensearch() as url:
        output = run_shell((script + load_command).replace("http://localhost:9200", url), tmp_path)
        assert (output.count('"errors":false'), output.count('"result":"updated"')) == (2, 3), output

        def search(query):
            hits = requests.get(f"{url}/answers/_search", params={"q": query}, timeout=60).json()["hits"]["hits"]
            return sorted(hit["_source"]["entity"] for hit in hits)

        assert search("*") == ["=Heat", "Alien", "Emma"]
        assert search("cast.fields.role:ripley") == search("budget.value.number:[1e7 TO 2e7]") == ["Alien"]
