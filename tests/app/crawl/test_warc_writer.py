import subprocess
import threading

import pytest
from warcio import ArchiveIterator

from benchmarks.product import COMMAND
from struclick import InputError
from tests.support.loopback import make_handler
from tests.support.warcs import gzip_each_record, make_response, read_stored_bytes


def list_band_requests(site):
    return [path for path in site.server.list_paths() if path.startswith("/band/") and path != "/band/"]


def test_second_fetch_sends_conditional_requests(site):
    site.routes["/band/amber"] = site.render_links(*site.other_paths)
    site.routes["/band/cedar"] = make_handler("cedar", ETag=None, Last_Modified="Sun, 01 Mar 2026 00:00:00 GMT")
    assert site.fetch().fetched == 6
    site.routes["/band/amber"] = "<p>No more links"
    del site.routes["/band/fable"]
    report = site.fetch()
    assert (report.fetched, report.unchanged, report.gone) == (2, 3, 1)
    cedar = next(request for request in site.server.requests if request.path == "/band/cedar")
    assert cedar.headers["If-Modified-Since"] == "Sun, 01 Mar 2026 00:00:00 GMT"
    expected = {f"/band/{name}": name for name in ["brisk", "cedar", "dusky", "ember"]}
    assert site.read_archive() == expected | {"/band/amber": "No more links"}
    assert site.fetch(max_age_hours=1).kept == 5
    assert list_band_requests(site) == []


def test_warcio_reads_the_warc(site):
    site.fetch(max_hubs=0)
    site.fetch(max_hubs=0)
    with site.output.open("rb") as file:
        kinds = [record.rec_type for record in ArchiveIterator(file, check_digests="raise")]
    assert kinds == ["warcinfo", *["response"] * 3, "metadata", "warcinfo", *["revisit"] * 3, "metadata"]


def test_fetch_resumes_after_the_page_limit(site):
    site.routes["/band/amber"] = site.render_links(*site.other_paths)
    paths = []
    for limit in ["2 pages", "2 pages", ""]:
        assert site.fetch(max_pages=2, max_hubs=0).limit == limit
        paths += list_band_requests(site)
    assert paths == list(site.read_archive()) == site.result_paths + site.other_paths


def test_fetch_resumes_after_a_kill(site):
    reached, killed = threading.Event(), threading.Event()
    site.routes["/band/amber"] = site.render_links(*site.other_paths)
    site.routes["/band/ember"] = [lambda _: (reached.set(), killed.wait(60)), "<p>ember"]
    options = [f"--{name}={path}" for name, path in site.write_inputs().items()]
    command = [*COMMAND, "fetch", *options, "--allow-host", site.server.host, "--delay=0"]
    with subprocess.Popen(command) as process:
        try:
            assert reached.wait(60)
            with pytest.raises(InputError, match="another fetch"):
                site.fetch()
        finally:
            process.kill()
            killed.set()
    # As if the kill had come while the last page was being written.
    site.output.write_bytes(site.output.read_bytes()[:-20])
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "3 fetched, 0 unchanged, 3 kept" in result.stdout
    assert list_band_requests(site) == site.other_paths
    assert list(site.read_archive()) == site.result_paths + site.other_paths


@pytest.mark.parametrize(
    "data", [b"Some notes", gzip_each_record([make_response("https://a.example/", "x")])], ids=["text", "warc"]
)
def test_foreign_file_is_not_modified(site, data):
    site.output.write_bytes(data)
    with pytest.raises(InputError, match="did not write it"):
        site.fetch()
    assert site.output.read_bytes() == data


def test_session_ids_are_sent_after_a_redirect_but_not_stored_or_reported(site):
    site.output = site.directory / "store/pages.warc.gz"
    for name, target in {"amber": "amber", "brisk": "ember", "cedar": "denied"}.items():
        site.routes[f"/band/{name}"] = make_handler(status=302, Location=f"/band/{target};jsessionid=SECRET")
    page = make_handler(site.render_links("dusky?PHPSESSID=SECRET"), X_Session_Id="SECRET")
    site.routes["/band/amber;jsessionid=SECRET"] = site.routes["/band/ember;jsessionid=SECRET"] = page
    site.routes["/band/denied;jsessionid=SECRET"] = make_handler(status=403)
    for _ in range(2):
        report = site.fetch()
        assert list(site.read_archive()) == ["/band/amber", "/band/dusky", "/band/ember"]
        assert [skipped.count for skipped in report.skipped] == [1]
        assert b"SECRET" not in read_stored_bytes(site.directory / "store") + report.model_dump_json().encode()
