"""The extractor's tasks, executed in this process so that calls can be counted."""

from collections import Counter, defaultdict
from itertools import product

import pytest

from benchmarks.product import read_export_rows, run_in_process
from struclick.runners import dispatch
from struclick_extractor import sampling, stage
from struclick_extractor.features import matrix
from struclick_extractor.features.forest import Forest
from struclick_shared.pages import Html
from struclick_shared.pipeline.task import Step
from struclick_shared.storage.store import Store
from tests.support.web import SITE, Site


class ThreeTopicSite(Site):
    """Long pages, on which three topics have clicks."""

    def render_main(self, band, songs):
        return super().render_main(band, songs) + f'<h2>News</h2><p><a href="/news">News</a>{" la" * 1000}</p>' * 5

    def build_trails(self):
        trails, bands = super().build_trails(), self.generate_bands()[5:15]
        for band, index in product(bands, range(3)):
            trails.append(self.build_trail(band, "records", f"{SITE}/album/{band.id}-{index}"))
            trails.append(self.build_trail(band, "tracks", f"{SITE}/song/{100 + band.id}-{index}"))
        return trails


class TaskRecorder:
    """Records the parses of each step, the feature matrices' page counts, and the tasks that raise `RuntimeError`."""

    def __init__(self, directory, monkeypatch):
        ThreeTopicSite().write_inputs(directory)
        self.directory, self.step, self.failed_topics = directory, None, []
        self.parses, self.forest_sizes = defaultdict(list), []
        parse = Html.parse

        def record_parse(html):
            self.parses[self.step].append((html.url, len(html.utf8)))
            return parse(html)

        def record_forest(pages):
            self.forest_sizes.append(len(pages))
            return Forest(pages)

        # Redaction parses its own output, which is not a sample page.
        monkeypatch.setattr(stage, "redact_page", lambda *_: None)
        monkeypatch.setattr(Html, "parse", record_parse)
        monkeypatch.setattr(matrix, "Forest", record_forest)

    def execute_task(self, store, task):
        self.step = task.step
        try:
            return dispatch.execute_task(store, task)
        except RuntimeError:
            self.failed_topics.append(task.topic)
            return []

    def run_and_export(self, store_name="store"):
        run_in_process(self.directory, self.execute_task, Store(str(self.directory / store_name)))
        return read_export_rows(self.directory / store_name)


@pytest.fixture
def recorder(tmp_path, monkeypatch):
    return TaskRecorder(tmp_path, monkeypatch)


def test_each_sample_page_is_parsed_once_into_one_feature_matrix(recorder):
    assert {row["intent"] for row in recorder.run_and_export()} == {"songs", "tracks", "records"}
    parse_counts = Counter(recorder.parses[Step.COMPARE_WORDINGS])
    assert list(parse_counts.values()) == [1] * 40
    assert recorder.forest_sizes == [39]


def test_a_full_page_cache_changes_no_answer(recorder, monkeypatch):
    expected = recorder.run_and_export()
    recorder.parses.clear()
    monkeypatch.setattr(sampling, "_PARAMETERS", sampling._PARAMETERS._replace(max_cached_bytes=50_000))
    assert recorder.run_and_export("other store") == expected
    assert len(recorder.parses[Step.COMPARE_WORDINGS]) > 80


def test_a_failing_topic_does_not_fail_the_others(recorder, monkeypatch):
    learn_wrappers = stage.learn_wrappers

    def fail_on_records(sample, *arguments):
        if sample.topic == "band:records":
            raise RuntimeError
        return learn_wrappers(sample, *arguments)

    expected = [row for row in recorder.run_and_export() if row["intent"] != "records"]
    monkeypatch.setattr(stage, "learn_wrappers", fail_on_records)
    assert recorder.run_and_export("other store") == expected
    assert recorder.failed_topics == ["", "band:records"]
