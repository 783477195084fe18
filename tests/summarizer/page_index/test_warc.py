import gzip
import io
import random
import re
import zipfile
import zlib
from compression import zstd

import brotli
import pytest

from struclick_shared.errors import InputError
from struclick_shared.pages.limits import MAX_PAGE_BYTES
from tests.support.warcs import (
    HTML_HEADER,
    gzip_each_record,
    gzip_single_stream,
    index_warc,
    make_record,
    make_response,
)

ORIGIN = "https://a.example"
BODY = b"<html><p>whole</p></html>"
CHUNKED, GZIPPED = "Transfer-Encoding: chunked", "Content-Encoding: gzip"


def encode_chunked(data):
    return b"5;x=y\r\n%b\r\n%x\r\n%b\r\n0\r\n\r\n" % (data[:5], len(data) - 5, data[5:])


def make_wacz(members, compression, name="archive/{}.warc.gz"):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        archive.writestr(zipfile.ZipInfo("datapackage.json"), "{}")
        for index, member in enumerate(members):
            archive.writestr(zipfile.ZipInfo(name.format(index)), member, compression)
    return buffer.getvalue()


def make_multi_wacz(records, compression):
    members = [make_wacz([gzip_each_record(part)], zipfile.ZIP_STORED) for part in (records[:3], records[3:])]
    return make_wacz(members, compression, "crawl-{}.wacz")


def compress_with_dictionary(records):
    dictionary = zstd.train_dict([make_response(f"{ORIGIN}/{index}", BODY) for index in range(200)], 1024)
    content = zstd.compress(dictionary.dict_content)
    frames = (zstd.compress(record, zstd_dict=dictionary) for record in records)
    return b"\x5d\x2a\x4d\x18" + len(content).to_bytes(4, "little") + content + b"".join(frames)


def change_field_case(records, convert):
    return [re.sub(rb"(?m)^[\w-]+:", lambda match: convert(match[0]), record) for record in records]


def gzip_in_blocks(records):
    data = b"".join(records)
    return gzip_each_record(data[start : start + 30_000] for start in range(0, len(data), 30_000))


IN_PLACE = {
    "plain": b"".join,
    "per record": gzip_each_record,
    "wacz": lambda records: make_wacz(
        [gzip_each_record(records[:3]), gzip_each_record(records[3:])], zipfile.ZIP_STORED
    ),
    "multi-wacz": lambda records: make_multi_wacz(records, zipfile.ZIP_STORED),
}
REPACKED = {
    "one stream": gzip_single_stream,
    "two streams": lambda records: gzip_each_record(records[:5]) + gzip_single_stream(records[5:]),
    "blocks": gzip_in_blocks,
    "zstd": lambda records: zstd.compress(b"".join(records)),
    "zstd with dictionary": compress_with_dictionary,
    "lowercase field names": lambda records: gzip_each_record(change_field_case(records, bytes.lower)),
    "later uppercase field names": lambda records: b"".join(records[:4] + change_field_case(records[4:], bytes.upper)),
    "deflated multi-wacz": lambda records: make_multi_wacz(records, zipfile.ZIP_DEFLATED),
    "line feeds": lambda records: b"".join(record.replace(b"\r\n", b"\n", 8) for record in records),
    "deflated wacz": lambda records: make_wacz([gzip_each_record(records)], zipfile.ZIP_DEFLATED),
}


def make_random_pages(seed, count=12, sizes=(10, 1000, 100_000)):
    rng = random.Random(seed)
    texts = {f"a.example/{index:02}": rng.randbytes(rng.choice(sizes)).hex() for index in range(count)}
    return texts, [make_response(f"https://{key}", text) for key, text in texts.items()]


@pytest.mark.parametrize("container", [*IN_PLACE, *REPACKED])
@pytest.mark.parametrize("sizes", [(10, 1000, 100_000), (100_000,), (10,)], ids=["mixed", "large", "small"])
def test_every_container_gives_the_same_pages(tmp_path, container, sizes):
    texts, records = make_random_pages(1, sizes=sizes)
    pages = index_warc(tmp_path, (IN_PLACE | REPACKED)[container](records))
    assert pages.read_texts() == texts
    assert list(pages.refs) == sorted(texts)
    assert not pages.index.warnings
    assert any(ref.file.startswith("store:") for ref in pages.refs.values()) == (container in REPACKED)


@pytest.mark.parametrize("pack", [b"".join, gzip_each_record, gzip_single_stream])
def test_truncated_file_gives_complete_records_and_a_warning(tmp_path, pack):
    texts, records = make_random_pages(2, 6, (300,))
    data, rng = pack(records), random.Random(2)
    ends = [len(pack(records[: index + 1])) for index in range(6)]
    for cut in [ends[3] + 2, ends[3] + 14, ends[3] + 40, *rng.sample(range(ends[1], len(data) - 30), 8)]:
        pages = index_warc(tmp_path, data[:cut], f"{cut}.warc")
        assert pages.read_texts().items() <= texts.items()
        assert sum(end + 30 < cut for end in ends) <= pages.index.pages < 6
        assert cut in ends or "truncated" in pages.index.warnings[0], cut


@pytest.mark.parametrize("pack", [b"".join, gzip_each_record])
@pytest.mark.parametrize("position", [0.001, 0.5, 0.999])
def test_the_records_after_damage_are_read(tmp_path, pack, position):
    texts, records = make_random_pages(3, 9, (3000,))
    middle = bytearray(pack(records[4:5]))
    offset = int(position * len(middle))
    middle[offset : offset + 20] = bytes(20)
    pages = index_warc(tmp_path, pack(records[:4]) + middle + pack(records[5:])).read_texts()
    del texts["a.example/04"]
    assert pages.items() >= texts.items()


@pytest.mark.parametrize(
    ("headers", "body"),
    [
        ([CHUNKED], encode_chunked(BODY)),
        ([CHUNKED], BODY),
        ([GZIPPED], gzip.compress(BODY)),
        ([GZIPPED, "Content-Length: 9"], BODY),
        ([], gzip.compress(BODY)),
        ([CHUNKED, GZIPPED], encode_chunked(gzip.compress(BODY))),
        ([CHUNKED, GZIPPED], gzip.compress(BODY)),
        (["Content-Encoding: deflate"], zlib.compress(BODY)),
        (["Content-Encoding: deflate"], zlib.compress(BODY)[2:-4]),
        (["Content-Encoding: br"], brotli.compress(BODY)),
        (["Content-Encoding: br"], BODY),
        (["Content-Encoding: UTF-8", "Content-Length: 999"], BODY),
    ],
    ids=[
        "chunked",
        "already dechunked",
        "gzip",
        "already gunzipped",
        "undeclared gzip",
        "chunked gzip",
        "dechunked gzip",
        "zlib",
        "raw deflate",
        "brotli",
        "already decoded brotli",
        "invalid headers",
    ],
)
def test_body_is_decoded(tmp_path, headers, body):
    assert index_warc(tmp_path, [make_response(ORIGIN, body, headers=[HTML_HEADER, *headers])]).read_texts() == {
        "a.example/": "whole"
    }


def test_only_html_responses_are_pages(tmp_path):
    pages = index_warc(
        tmp_path,
        [
            make_response(f"<{ORIGIN}/wget>", BODY),
            make_response(f"{ORIGIN}/untyped", BODY, headers=[]),
            make_response(f"{ORIGIN}/é", BODY),
            make_record("resource", f"{ORIGIN}/resource", BODY, content_type="text/html"),
            make_record("response", f"{ORIGIN}/lf", b"HTTP/1.0 200 OK\nContent-Type: text/html\n\n" + BODY),
            make_record("request", f"{ORIGIN}/request", b"GET / HTTP/1.1\r\n\r\n"),
            make_record("resource", "urn:pageinfo:x", BODY, content_type="text/html"),
            make_response(f"{ORIGIN}/text", BODY, headers=["Content-Type: text/plain"]),
            make_response(f"{ORIGIN}/bytes", b"\x89PNG", headers=[]),
            make_response(f"{ORIGIN}/busy", BODY, 503),
        ],
    )
    assert pages.read_texts() == {f"a.example/{name}": "whole" for name in ["wget", "untyped", "é", "resource", "lf"]}
    assert pages.skip_counts == {"HTTP status 503": 1}


@pytest.mark.parametrize("pack", [gzip_each_record, gzip_single_stream])
def test_pages_past_the_size_limit_are_counted_and_named(tmp_path, pack):
    large = bytes(MAX_PAGE_BYTES + 1)
    records = [
        make_response(f"{ORIGIN}/large", large),
        make_response(f"{ORIGIN}/bomb", gzip.compress(large, 1), headers=[HTML_HEADER, GZIPPED]),
    ]
    pages = index_warc(tmp_path, pack([*records, make_response(ORIGIN, BODY)]))
    assert list(pages.refs) == ["a.example/"]
    assert [(skipped.reason, skipped.examples) for skipped in pages.index.skipped] == [
        ("larger than 32 MB", (f"{ORIGIN}/bomb", f"{ORIGIN}/large"))
    ]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (BODY, "not a WARC"),
        (gzip.compress(b"query,result_url\n"), "not a WARC"),
        (b"", "no HTML pages"),
        (make_response(ORIGIN, BODY, 403), "no HTML pages .*status 403"),
        (
            gzip_each_record([make_response(ORIGIN, BODY)]) + random.Random(4).randbytes(200_000),
            "most of the file is damaged",
        ),
        (make_response(ORIGIN, BODY) + random.Random(4).randbytes(200_000), "most of the file is damaged"),
        (
            make_response(ORIGIN, BODY) + make_response(ORIGIN, b"\x1f\x8b\x08junk") * 3,
            "most pages are unusable .*damaged compression",
        ),
        (
            gzip_single_stream([make_response(ORIGIN, BODY)] * 2) + random.Random(4).randbytes(900_000),
            "most of the file is damaged",
        ),
        (make_wacz([], zipfile.ZIP_STORED), "no WARC files"),
        (
            make_wacz([gzip_each_record([make_response(ORIGIN, BODY)])], zipfile.ZIP_STORED)[:-30],
            "damaged or truncated",
        ),
    ],
    ids=[
        "html",
        "csv",
        "empty",
        "only errors",
        "damaged gzip",
        "damaged plain",
        "damaged bodies",
        "damaged stream",
        "empty wacz",
        "truncated wacz",
    ],
)
def test_an_unusable_file_stops_the_run(tmp_path, data, message):
    with pytest.raises(InputError, match=f"pages.warc.gz: .*{message}"):
        index_warc(tmp_path, data)


def test_removed_or_modified_file_raises_input_error(tmp_path):
    pages = index_warc(tmp_path, [make_response(ORIGIN, BODY)])
    (tmp_path / "pages.warc.gz").write_bytes(b"")
    with pytest.raises(InputError, match="changed during the run"):
        pages.read_texts()
    (tmp_path / "pages.warc.gz").unlink()
    with pytest.raises(InputError, match="no such file"):
        pages.read_texts()


@pytest.mark.parametrize("container", [*IN_PLACE, "two streams", "line feeds", "lowercase field names"])
def test_random_damage_gives_readable_pages_or_a_message(tmp_path, container):
    rng = random.Random(container)
    texts, records = make_random_pages(7, sizes=(20,))
    original = (IN_PLACE | REPACKED)[container](records)
    recovered_count = 0
    for index in range(8):
        data = bytearray(original)
        for _ in range(rng.randint(1, 3)):
            data[rng.randrange(len(data))] = rng.randrange(256)
        try:
            pages = index_warc(tmp_path, bytes(data), f"{index}.warc")
        except InputError as error:
            assert f"{index}.warc" in str(error)
        else:
            assert len(pages.read_texts()) == pages.index.pages
            recovered_count += len(pages.read_texts().items() & texts.items())
            if container == "per record":
                assert pages.read_texts().items() <= texts.items()
    # With random access, each damaged byte loses at most one record. A compressed stream can lose all later ones.
    assert recovered_count >= (4 * len(texts) if container in IN_PLACE else 1)


@pytest.mark.parametrize("pack", [gzip_each_record, gzip_single_stream])
def test_interim_responses_and_missing_warc_content_type_are_accepted(tmp_path, pack):
    final = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n" + BODY
    hints = b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>; rel=preload\r\n\r\n"
    records = [
        make_record("response", f"{ORIGIN}/hints", hints + final),
        make_record("response", f"{ORIGIN}/several", b"HTTP/1.1 100 Continue\r\n\r\n" + hints + final),
        make_record("response", f"{ORIGIN}/untyped", final, content_type=None),
        make_record("response", f"{ORIGIN}/uppercase", final, content_type="Application/HTTP"),
        make_record("response", f"{ORIGIN}/only-hints", hints),
        make_response(f"{ORIGIN}/accepted", BODY, 202),
    ]
    pages = index_warc(tmp_path, pack(records))
    assert pages.read_texts() == {f"a.example/{name}": "whole" for name in ["hints", "several", "untyped", "uppercase"]}
    assert pages.skip_counts == {"not an HTTP response": 1, "HTTP status 202": 1}
