"""Builders of WARC records, and access to the pages that the index finds in them."""

import gzip

from pyarrow.parquet import ParquetFile

from struclick_shared.models.request import Request
from struclick_shared.pages import PageReader, PageRef
from struclick_shared.storage.parquet import convert_to_rows
from struclick_shared.storage.store import Store
from struclick_summarizer.page_index.builder import build_index, plan_index

HTML_HEADER = "Content-Type: text/html"


def make_record_id(url, day=1, kind="response"):
    return f"<urn:test:{kind}:{day}:{url}>"


def make_record(kind, url, block, day=1, fields=(), content_type="application/http; msgtype=response"):
    lines = ["WARC/1.0", f"WARC-Type: {kind}", f"WARC-Target-URI: {url}", f"WARC-Date: 2026-03-{day:02}T00:00:00Z"]
    lines += [f"WARC-Record-ID: {make_record_id(url, day, kind)}", *fields]
    lines += [f"Content-Type: {content_type}"] if content_type else []
    return "\r\n".join([*lines, f"Content-Length: {len(block)}", "", ""]).encode() + block + b"\r\n\r\n"


def make_response(url, body=b"", status=200, headers=(HTML_HEADER,), day=1, kind="response", fields=()):
    header = "\r\n".join([f"HTTP/1.1 {status} Reason", *headers, "", ""]).encode()
    return make_record(kind, url, header + (body.encode() if isinstance(body, str) else body), day, fields)


def gzip_each_record(records):
    return b"".join(gzip.compress(record, 1, mtime=0) for record in records)


def gzip_single_stream(records):
    return gzip.compress(b"".join(records), 1, mtime=0)


def read_stored_bytes(directory):
    """Return the names and contents of all files below `directory`, with gzip and Parquet files decompressed."""
    contents = []
    for path in filter(lambda path: path.is_file(), directory.rglob("*")):
        data = path.read_bytes()
        if path.suffix == ".parquet":
            data = repr(ParquetFile(path).read().to_pylist()).encode()
        contents += [bytes(path.relative_to(directory)), gzip.decompress(data) if path.suffix == ".gz" else data]
    return b"\n".join(contents)


class IndexedPages:
    def __init__(self, directory, *paths, **options):
        self.store = Store(directory / "store")
        request = Request(pages=tuple(map(str, paths)), **options)
        self.index = build_index(self.store, request, plan_index(self.store, request))
        self.refs = {ref.key: ref for ref in convert_to_rows(PageRef, self.index.read_pages(self.store))}
        self.redirects = self.index.read_redirects(self.store)
        self.skip_counts = {skipped.reason: skipped.count for skipped in self.index.skipped}

    def read_page(self, key):
        with PageReader(self.store) as reader:
            return reader.read(self.refs[key])

    def read_texts(self):
        with PageReader(self.store) as reader:
            return {key: reader.read(ref).root.xpath("string()") for key, ref in self.refs.items()}


def index_warc(directory, data, name="pages.warc.gz", **options):
    """Index `data`, which is a file's bytes or a list of records."""
    (directory / name).write_bytes(data if isinstance(data, bytes) else gzip_each_record(data))
    return IndexedPages(directory, directory / name, **options)
