import os
import random
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from struclick_shared.errors import StruclickError
from struclick_shared.storage.download_cache import DownloadCache
from struclick_shared.storage.store import Store


@pytest.fixture(params=["directory", "bucket"])
def store(request, tmp_path):
    return Store(tmp_path / "store" if request.param == "directory" else request.getfixturevalue("bucket"))


@pytest.fixture
def s3_store(request):
    return Store(request.getfixturevalue("bucket"))


def test_a_store_behaves_as_a_dictionary_of_files(store):
    rng, model = random.Random(1), {}
    names = [f"{directory}/{file}" for directory in ("a", "ab", "a/sub") for file in ("x", "x.json", "é 1+1")]
    for _ in range(60):
        name = rng.choice(names)
        if rng.random() < 0.6:
            model[name] = rng.randbytes(rng.choice([0, 4]))
            store.write_bytes(name, model[name])
        else:
            store.remove(removed := rng.choice([name, name, name.rpartition("/")[0]]))
            model = {
                other_name: data for other_name, data in model.items() if not f"{other_name}/".startswith(f"{removed}/")
            }
        name = rng.choice(names)
        assert store.exists(name) == store.get_local_path(name).exists() == (name in model)
        if name in model:
            assert store.read_bytes(name) == store.get_local_path(name).read_bytes() == model[name]
        assert store.list_modification_times("").keys() == model.keys()
        assert store.list_modification_times("a").keys() == {name for name in model if name.startswith("a/")}
        assert store.list_names("ab") == sorted(name[3:] for name in model if name.startswith("ab/"))


def test_a_missing_directory_is_empty_and_a_missing_file_raises(store):
    store.write_bytes("runs/1/file", b"")
    assert store.list_names("runs") == ["1"]
    assert store.exists("runs/1")
    assert store.list_names("nothing") == store.list_names("runs/1/file") == []
    with pytest.raises(FileNotFoundError, match="nothing"):
        store.read_bytes("nothing")


def test_an_interrupted_write_keeps_the_previous_content(store):
    store.write_bytes("f/file", b"old")
    with pytest.raises(ZeroDivisionError), store.write_atomically("f/file") as temporary_path:
        temporary_path.write_bytes(b"half")
        assert store.list_names("f") == ["file"]
        raise ZeroDivisionError
    assert store.read_bytes("f/file") == b"old"
    assert not temporary_path.exists()


def test_another_format_is_refused(store):
    store.write_bytes("format", b"99")
    with pytest.raises(StruclickError, match="format 99"):
        Store(store.location)


class DenyDeletion(BaseHTTPRequestHandler):
    """An S3 endpoint with one object, which answers a bulk delete with status 200 and an error for that key."""

    def do_HEAD(self):
        self.send_xml("", 200 if self.path.endswith("/blocks/1.json") else 404)

    def do_GET(self):
        listing = "<Contents><Key>store/blocks/1.json</Key><Size>0</Size></Contents>"
        self.send_xml(f"<ListBucketResult>{listing if 'blocks%2F&' in f'{self.path}&' else ''}</ListBucketResult>")

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        error = "<Key>store/blocks/1.json</Key><Code>AccessDenied</Code><Message>Access Denied</Message>"
        self.send_xml(f"<DeleteResult><Error>{error}</Error></DeleteResult>")

    def send_xml(self, body, status=200):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())


@pytest.mark.parametrize("name", ["blocks/1.json", "blocks"], ids=["file", "directory"])
def test_a_deletion_that_is_denied_per_key_raises(use_s3_endpoint, name):
    with HTTPServer(("127.0.0.1", 0), DenyDeletion) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        use_s3_endpoint(f"http://127.0.0.1:{server.server_port}")
        try:
            with pytest.raises(OSError, match=rf"^s3://test/store/{name}: .*Access Denied"):
                Store("s3://test/store").remove(name)
        finally:
            server.shutdown()


@pytest.mark.parametrize("location", ["gs://bucket/x", "s3:/bucket/x", "s3://", "s3://bucket/store-*"])
def test_a_location_that_is_neither_directory_nor_bucket_is_refused(location):
    with pytest.raises(StruclickError, match="s3://"):
        Store(location)


def test_a_directory_needs_no_fsspec(tmp_path):
    code = "import sys, struclick_shared.storage.store as s; s.Store(sys.argv[1]).create()"
    code += "; sys.exit('fsspec' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code, tmp_path]).returncode == 0


def test_a_copy_is_reused_until_another_host_replaces_the_file(s3_store):
    large = random.Random(1).randbytes(1 << 20) * 33  # Large enough for a multipart transfer.
    s3_store.write_bytes("file", large)
    first = s3_store.get_local_path("file")
    inode = first.stat().st_ino
    assert s3_store.get_local_path("file").stat().st_ino == inode
    Store(s3_store.location).write_bytes("file", large[::-1])
    assert s3_store.get_local_path("file").read_bytes() == large[::-1]
    assert first.read_bytes() == large


def test_wrong_credentials_give_an_error_that_names_the_store(s3_store, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    command = [sys.executable, "-m", "struclick", "ask", "anything", "--store", s3_store.location]
    error = subprocess.run(command, capture_output=True, text=True).stderr
    assert error.startswith(f"struclick: {s3_store.location}")
    assert error.count("\n") == 1


def test_the_cache_drops_the_longest_unused_copies_but_none_in_use(tmp_path):
    cache = DownloadCache(tmp_path, max_bytes=35)

    def get_file(name, idle_seconds=0):
        path = cache.get_file(name, "1", 10, lambda temporary_path: temporary_path.write_bytes(b"0123456789"))
        os.utime(path, (path.stat().st_atime - idle_seconds, path.stat().st_mtime - idle_seconds))
        return path

    paths = [get_file("a", idle_seconds=9000), get_file("b", idle_seconds=8000), get_file("c", idle_seconds=7000)]
    get_file("a")
    paths.append(get_file("d"))
    assert [path.exists() for path in paths] == [True, False, True, True]
    paths += [get_file("e"), get_file("f")]
    assert [path.exists() for path in paths] == [True, False, False, True, True, True]
