"""The append-only WARC file of a fetch, which is also the state for resuming it. It holds no credentials."""

import fcntl
import hashlib
import uuid
from base64 import b32encode
from datetime import UTC, datetime, timedelta
from http.client import responses
from pathlib import Path
from typing import NamedTuple

from fastwarc.warc import ArchiveIterator, WarcRecord, WarcRecordType
from urllib3 import HTTPHeaderDict

from struclick.crawl.http_client import HttpResponse
from struclick.crawl.link_extraction import find_redirect_target
from struclick.crawl.options import PRODUCT_TOKEN, FetchOptions
from struclick_shared.errors import InputError
from struclick_shared.pages.http_body import read_content_headers
from struclick_shared.pages.warc import find_member_end, is_format_error, pack_record
from struclick_shared.urls.credentials import strip_credentials, strip_link_credentials

# Any other header could hold a cookie or a token, or describe the body before decompression.
_ARCHIVED_HEADERS = {"content-language", "content-type", "date", "etag", "last-modified", "location", "x-robots-tag"}
_VALIDATORS = {"If-None-Match": "ETag", "If-Modified-Since": "Last-Modified"}
_NOT_MODIFIED_PROFILE = "http://netpreserve.org/warc/1.1/revisit/server-not-modified"
_MAX_RESUME_AGE = timedelta(days=7)


class _ArchiveEntry(NamedTuple):
    offset: int
    validated_date: str
    """The date of the latest response or revisit record."""


class CrawlArchive:
    """Each fetch starts with a `warcinfo` record and, if it finishes, ends with a `metadata` record."""

    def __init__(self, path: Path, options: FetchOptions) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._path, self._file = path, path.open("a+b")
        self._entries: dict[str, _ArchiveEntry] = {}
        try:
            self._lock_file()
            self._truncate_partial_record()
            unfinished_since = self._load_entries()
        except BaseException:
            self.close()
            raise
        self._fresh_since = _format_date(timedelta(hours=options.max_age_hours))
        if unfinished_since:
            self._fresh_since = min(self._fresh_since, max(unfinished_since, _format_date(_MAX_RESUME_AGE)))
        info = f"software: {options.user_agent}\r\nformat: WARC File Format 1.1\r\nrobots: obey\r\n"
        self._write_record("warcinfo", {"Content-Type": "application/warc-fields"}, info.encode())

    def close(self) -> None:
        self._file.close()

    def mark_finished(self) -> None:
        self._write_record("metadata", {"Content-Type": "application/warc-fields"}, b"fetch: finished\r\n")

    def list_urls(self) -> list[str]:
        return list(self._entries)

    def is_fresh(self, url: str) -> bool:
        entry = self._entries.get(strip_credentials(url))
        return entry is not None and entry.validated_date >= self._fresh_since

    def load_response(self, url: str) -> HttpResponse:
        record = self._read_record(url)
        headers = read_content_headers(record)
        fields = [(name.decode("latin-1"), value.decode("latin-1")) for name, value in headers.items_bytes()]
        return HttpResponse(headers.status_code or 0, HTTPHeaderDict(fields), record.reader.read())

    def make_conditional_headers(self, url: str) -> dict[str, str]:
        """Return the headers that request an archived page only if it has changed."""
        if strip_credentials(url) not in self._entries or (response := self.load_response(url)).status != 200:
            return {}
        return {name: value for name, validator in _VALIDATORS.items() if (value := response.headers.get(validator))}

    def write_response(self, url: str, response: HttpResponse) -> None:
        """Archive `response`, unless it is a redirect that only adds a session id to `url`."""
        url, target = strip_credentials(url), find_redirect_target(url, response)
        if target != url == strip_credentials(target):
            return
        response = response._replace(body=strip_link_credentials(response.body))
        digest = b32encode(hashlib.sha1(response.body).digest()).decode()
        offset = self._write_http_record("response", url, response, {"WARC-Payload-Digest": f"sha1:{digest}"})
        self._entries[url] = _ArchiveEntry(offset, _format_date())

    def write_revisit(self, url: str, response: HttpResponse) -> None:
        url = strip_credentials(url)
        original = self._read_record(url).headers
        fields = {"WARC-Profile": _NOT_MODIFIED_PROFILE, "WARC-Refers-To": original["WARC-Record-ID"]}
        fields |= {"WARC-Refers-To-Target-URI": url, "WARC-Refers-To-Date": original["WARC-Date"]}
        self._write_http_record("revisit", url, response, fields)
        self._entries[url] = _ArchiveEntry(self._entries[url].offset, _format_date())

    def _write_http_record(self, record_type: str, url: str, response: HttpResponse, fields: dict[str, str]) -> int:
        headers = [pair for pair in response.headers.items() if pair[0].lower() in _ARCHIVED_HEADERS]
        lines = [f"HTTP/1.1 {response.status} {responses[response.status]}", f"Content-Length: {len(response.body)}"]
        lines += [f"{name}: {strip_credentials(value)}" for name, value in headers]
        block = "\r\n".join([*lines, "", ""]).encode("latin-1", "replace") + response.body
        fields = {"WARC-Target-URI": url, "Content-Type": "application/http; msgtype=response", **fields}
        return self._write_record(record_type, fields, block)

    def _write_record(self, record_type: str, fields: dict[str, str], block: bytes) -> int:
        """Append a record and return its offset."""
        identity = {"WARC-Type": record_type, "WARC-Record-ID": f"<{uuid.uuid4().urn}>", "WARC-Date": _format_date()}
        offset = self._file.seek(0, 2)
        self._file.write(pack_record(identity | fields, block))
        self._file.flush()
        return offset

    def _read_record(self, url: str) -> WarcRecord:
        return next(self._iterate_records(self._entries[strip_credentials(url)].offset))

    def _iterate_records(self, offset: int) -> ArchiveIterator:
        self._file.seek(offset)
        return ArchiveIterator(self._file, parse_http=False)

    def _lock_file(self) -> None:
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"{self._path}: another fetch is writing to it; wait, or pass another --output") from None

    def _truncate_partial_record(self) -> None:
        """Remove the partial record of a killed fetch. Raise `InputError` if the file is foreign or damaged."""
        size, end = self._file.seek(0, 2), 0
        try:
            records = self._iterate_records(0)
            first = next(records, None)
            if first and first.reader.read(64).startswith(f"software: {PRODUCT_TOKEN}/".encode()):
                end = find_member_end(self._file, max((record.stream_pos for record in records), default=0))
        except OSError as error:
            if not is_format_error(error):
                raise
        if size and not end:
            raise InputError(f"{self._path}: the file is damaged, or fetch did not write it; pass another --output")
        self._file.truncate(end)

    def _load_entries(self) -> str:
        """Index the existing records. Return the start date of the last fetch if it is unfinished, or ""."""
        start_date = ""
        for record in self._iterate_records(0):
            url, date = strip_credentials(record.headers.get("WARC-Target-URI") or ""), record.headers["WARC-Date"]
            if not url:
                start_date = "" if record.record_type == WarcRecordType.metadata else start_date or date
            elif record.record_type == WarcRecordType.response:
                self._entries[url] = _ArchiveEntry(record.stream_pos, date)
            elif url in self._entries:
                self._entries[url] = _ArchiveEntry(self._entries[url].offset, date)
        return start_date


def _format_date(age: timedelta = timedelta()) -> str:
    """Return the WARC date of the moment `age` before now."""
    return f"{datetime.now(UTC) - age:%Y-%m-%dT%H:%M:%S.%fZ}"
