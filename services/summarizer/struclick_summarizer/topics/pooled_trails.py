"""The topics and trails of a run after pooling, and the store's files that decide the pools."""

from collections.abc import Iterator, Mapping, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from struclick_shared.models.report import TopicStatistics
from struclick_shared.models.request import Request
from struclick_shared.models.seed import SeedOrigin
from struclick_shared.models.topic import make_topic_key
from struclick_shared.pipeline.run_paths import Run
from struclick_shared.pipeline.stage_outputs import InductionResult, RunPlan, WordingComparison
from struclick_shared.publications import Publication
from struclick_shared.publications.correction_filter import find_joined_topics
from struclick_shared.publications.versions import read_histories
from struclick_shared.statistics import ClickRate
from struclick_shared.storage.correction_files import read_corrections
from struclick_shared.storage.store import Store
from struclick_summarizer.topics.join_evidence import ListComparison
from struclick_summarizer.topics.pooling import WordingPools
from struclick_summarizer.topics.wording_rules import WordingRules

_PAGE_ORIGINS = (SeedOrigin.CLICK, SeedOrigin.LABEL, SeedOrigin.MARKUP)


def create_pools(store: Store, topics: Sequence[TopicStatistics], run_id: str = "~") -> WordingPools:
    """Return the pools that need no pages, named as the publications before `run_id` are. "~" follows all ids."""
    histories = (history.list_servable_versions() for history in read_histories(store).values())
    versions = filter(None, (next((v for v in versions if v.run < run_id), None) for versions in histories))
    publications = [Publication(store.get_local_path(version.name)) for version in versions]
    joined = find_joined_topics(publications)
    reports = [publication.report for publication in publications if publication.topic not in joined]
    return WordingPools(topics, WordingRules(reports, read_corrections(store)))


def join_by_clicks(run: Run, plan: RunPlan, pools: WordingPools, request: Request) -> None:
    """Join the pools by the extractor's comparisons. A topic with examples remains, as do several requested ones."""
    comparisons, separate_topics = [], set[str]()
    for entry in plan.patterns:
        if run.store.exists(name := run.get_comparison_file(entry.pattern.id)):
            rows = run.store.read_model(name, WordingComparison).clicks
            baselines = dict.fromkeys((row.topic for row in rows), ClickRate(0, 0))
            confirmed_topics = dict[str, float]()
            for topic, result in _read_inductions(run, entry.pattern.id, entry.topics):
                for score in (report.score for report in result.wrappers if report.is_used):
                    baselines[topic] = ClickRate(*score.baseline_clicks or (0, 0))
                    confirmed_topics.update({topic: score.intent_log_odds} if score.intent_log_odds >= 0 else {})
                    separate_topics.update([] if score.origin in _PAGE_ORIGINS else [topic])
            comparisons.append(
                ListComparison({(row.topic, row.wording): row for row in rows}, baselines, confirmed_topics)
            )
    requested_keys = set(map(make_topic_key, request.topics))
    separate_topics.update(t.topic for t in plan.topics if make_topic_key(t.topic) in requested_keys)
    pools.join_by_clicks(comparisons, separate_topics)


def _read_inductions(run: Run, pattern_id: str, topics: Sequence[str]) -> Iterator[tuple[str, InductionResult]]:
    for topic in topics:
        if run.store.exists(name := run.get_induction_file(pattern_id, topic, 1)):
            yield topic, run.store.read_model(name, InductionResult)


def rename_intents(trails: pa.Table, intent_by_topic: Mapping[str, str]) -> pa.Table:
    topics = pc.binary_join_element_wise(trails["category"], trails["intent"], ":")
    indices = pc.index_in(topics, pa.array(list(intent_by_topic), pa.string()))
    intents = pc.coalesce(pa.array(list(intent_by_topic.values()), pa.string()).take(indices), trails["intent"])
    return trails.set_column(trails.column_names.index("intent"), "intent", intents)
