"""A run after one more file was added, executed in this process so that its work can be counted."""

import pytest

from benchmarks import files
from benchmarks.product import read_export_rows, run_in_process
from struclick.runners import dispatch
from struclick_extractor.extraction.extractor import ShardExtractor
from struclick_shared.storage.store import Store
from struclick_summarizer.page_index import archive_cache, warc_scanner
from tests.support.web import Band, Site


@pytest.mark.parametrize("range_bytes", [1 << 20, 8000], ids=["one index task", "byte ranges"])
def test_only_the_new_file_is_indexed_and_extracted(tmp_path, monkeypatch, range_bytes):
    site, indexed_files, extracted_keys = Site(), set(), set()
    parse_record, extract_lists = warc_scanner.parse_record, ShardExtractor.extract_lists

    def record_indexing(record, file, offset):
        indexed_files.add(file)
        return parse_record(record, file, offset)

    def record_extraction(extractor, pages):
        extracted_keys.update(page.ref.key for page in pages)
        return extract_lists(extractor, pages)

    def run_and_export(store_name):
        run_in_process(tmp_path, dispatch.execute_task, Store(tmp_path / store_name))
        return read_export_rows(tmp_path / store_name)

    monkeypatch.setattr(archive_cache, "MIN_RANGE_BYTES", range_bytes)
    site.write_inputs(tmp_path)
    (tmp_path / "pages").mkdir()
    (tmp_path / "pages.warc.gz").rename(tmp_path / "pages/old.warc.gz")
    assert len(run_and_export("store")) == 40
    files.write_pages(tmp_path / "pages/new.warc.gz", site.build_responses(Band(77, "Quill", ["One", "Two"])))
    expected = run_and_export("empty store")
    monkeypatch.setattr(warc_scanner, "parse_record", record_indexing)
    monkeypatch.setattr(ShardExtractor, "extract_lists", record_extraction)
    assert run_and_export("store") == expected
    assert len(expected) == 41
    assert (indexed_files, extracted_keys) == ({str(tmp_path / "pages/new.warc.gz")}, {"tunes.example/band/quill"})
