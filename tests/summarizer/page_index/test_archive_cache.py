import os
import random

import pytest

from struclick_summarizer.page_index import archive_cache
from tests.support.warcs import (
    IndexedPages,
    gzip_each_record,
    gzip_single_stream,
    index_warc,
    make_record,
    make_response,
)

ORIGIN = "https://a.example"


def damage_middle(records):
    data = gzip_each_record(records)
    return data[: len(data) // 2] + bytes(50) + data[len(data) // 2 + 50 :]


@pytest.mark.parametrize(
    ("pack", "has_nested_warc", "is_split"),
    [
        pytest.param(gzip_each_record, False, True, id="gzip"),
        pytest.param(b"".join, False, True, id="plain"),
        pytest.param(b"".join, True, False, id="records inside a body"),
        pytest.param(gzip_single_stream, False, False, id="one stream"),
        pytest.param(damage_middle, False, False, id="damaged"),
    ],
)
def test_byte_ranges_give_the_same_index_as_one_scan(tmp_path, monkeypatch, pack, has_nested_warc, is_split):
    rng = random.Random(3)
    records = [
        make_response(f"{ORIGIN}/{index % 50}", rng.randbytes(size).hex(), rng.choice([200, 200, 200, 503]))
        for index, size in enumerate(rng.choices([20, 300, 5000], [10, 10, 1], k=80))
    ]
    if has_nested_warc:
        nested = b"".join(make_response(f"{ORIGIN}/nested/{index}", "x") for index in range(60))
        records.insert(40, make_record("resource", f"{ORIGIN}/a.warc", nested, content_type="application/warc"))
    whole = index_warc(tmp_path, pack(records))
    monkeypatch.setattr(archive_cache, "MIN_RANGE_BYTES", 2000)
    split = IndexedPages(tmp_path / "split", tmp_path / "pages.warc.gz")
    assert (split.index, split.read_texts()) == (whole.index, whole.read_texts())
    size = (tmp_path / "pages.warc.gz").stat().st_size
    assert split.store.exists(f"{split.index.input_directories[0]}/0-{size}-0.parquet") != is_split


def test_a_rewritten_file_with_the_same_size_and_modification_time_is_read_again(tmp_path):
    path = tmp_path / "pages.warc"
    assert list(index_warc(tmp_path, make_response(f"{ORIGIN}/old", "x"), path.name).refs) == ["a.example/old"]
    status = path.stat()
    path.write_bytes(make_response(f"{ORIGIN}/new", "x"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert list(IndexedPages(tmp_path, path).refs) == ["a.example/new"]
