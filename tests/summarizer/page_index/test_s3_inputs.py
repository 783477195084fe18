import pytest
import s3fs

from struclick_shared.errors import InputError
from struclick_shared.storage.input_files import expand_paths, open_input
from tests.support.warcs import IndexedPages, gzip_each_record, gzip_single_stream, make_response


def test_pages_and_files_are_read_from_a_bucket(tmp_path, bucket):
    objects = {
        f"{bucket}/in/a.example/mirror.html": b"<p>mirror",
        f"{bucket}/in/one.warc.gz": gzip_single_stream(
            make_response(f"https://a.example/{index}", f"page {index}") for index in (1, 2)
        ),
        f"{bucket}/in/two.warc.gz": gzip_each_record(
            make_response(f"https://a.example/{index}", f"page {index}") for index in (3, 4)
        ),
    }
    s3fs.S3FileSystem().pipe({**objects, f"{bucket}/in/.hidden": b"x", f"{bucket}/inside.txt": b"x"})
    assert expand_paths([f"{bucket}/in/"]) == list(objects)
    with open_input(f"{bucket}/in/a.example/mirror.html") as file:
        assert file.read() == b"<p>mirror"
    pages = {f"a.example/{index}": f"page {index}" for index in (1, 2, 3, 4)}
    assert IndexedPages(tmp_path, f"{bucket}/in").read_texts() == pages | {"a.example/mirror.html": "mirror"}
    assert IndexedPages(tmp_path, f"{bucket}/in/two.warc.gz").index.pages == 2
    with pytest.raises(InputError, match="no such file"):
        expand_paths([f"{bucket}/missing"])
