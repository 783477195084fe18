"""The tasks that plan a pattern's extraction and extract its shards."""

from copy import replace
from itertools import islice

from struclick_extractor.extraction.extractor import ExtractionRules, ShardExtractor, ShardPage
from struclick_extractor.pattern_files import list_topics, read_format, read_induction
from struclick_shared.pages import PageReader, PageRef
from struclick_shared.pipeline.run_paths import Run
from struclick_shared.pipeline.stage_outputs import (
    ExtractionResult,
    PatternPlan,
)
from struclick_shared.pipeline.tables import ExtractedList
from struclick_shared.pipeline.task import Step, Task
from struclick_shared.storage.parquet import convert_to_rows, read_row_groups, read_rows, write_rows

_COMPARED_PAGE_COUNT = 32
MIN_FAST_ENGINE_PAGES = 200
"""On fewer pages, comparing the engines costs about as much as the fast one saves."""


def plan_extraction(run: Run, task: Task, plan: PatternPlan) -> list[Task]:
    """Return a task for each shard whose output is not cached. A topic whose induction failed is omitted."""
    xpaths = {
        topic: _read_used_xpaths(run, task.pattern, topic, task.round)
        for topic in list_topics(run, task, plan)
        if run.store.exists(run.get_induction_file(task.pattern, topic, task.round))
    }
    # A topic with previous wrappers needs the page rows even if it has no wrapper now, to retain its previous items.
    retaining_topics = {report.wrapper.topic for report in plan.previous_wrappers}
    files: dict[str, tuple[str, ...]] = {
        topic: () for topic in xpaths if not (xpaths[topic] or topic in retaining_topics)
    }
    if task.round > 1:
        first_files = run.store.read_model(run.get_extraction_file(task.pattern, 1), ExtractionResult).files_by_topic
        unchanged = (topic for topic in xpaths if xpaths[topic] == _read_used_xpaths(run, task.pattern, topic, 1))
        files |= {topic: first_files[topic] for topic in unchanged}
    pending_topics = [topic for topic in xpaths if topic not in files]
    rule_texts = tuple(sorted({*xpaths[topic] for topic in pending_topics}))
    rules = ExtractionRules(format=read_format(run, plan), rule_texts=rule_texts)
    if any(read_induction(run, task.pattern, topic, task.round).needs_link_index for topic in pending_topics):
        rules = replace(rules, link_index=plan.link_index)
    if pending_topics and plan.pattern.page_count >= MIN_FAST_ENGINE_PAGES:
        rules = replace(rules, uses_fast_engine=_is_engine_independent(run, plan, rules))
    names = rules.list_output_files(task.pattern, plan.shard_digests) if pending_topics else ()
    run.store.write_model(run.get_pattern_file(task.pattern, f"rules-{task.round}.json"), rules)
    result = ExtractionResult(format=rules.format, files_by_topic=files | dict.fromkeys(pending_topics, names))
    run.store.write_model(run.get_extraction_file(task.pattern, task.round), result)
    missing_shards = [shard for shard, name in enumerate(names) if not run.store.exists(name)]
    return [replace(task, step=Step.EXTRACT_SHARD, shard=shard, after=()) for shard in missing_shards]


def _is_engine_independent(run: Run, plan: PatternPlan, rules: ExtractionRules) -> bool:
    """Compare the engines on the start of the sample, which is a uniform sample of the visited pages."""
    refs = islice(read_rows(run.store, run.get_sample_file(plan.pattern.id), PageRef), _COMPARED_PAGE_COUNT)
    with PageReader(run.store) as reader:
        return ShardExtractor(reader, plan.pattern, rules).is_engine_independent(refs)


def _read_used_xpaths(run: Run, pattern_id: str, topic: str, round_number: int) -> set[str]:
    result = read_induction(run, pattern_id, topic, round_number)
    return {report.wrapper.rule_text for report in result.wrappers if report.is_used}


def extract_shard(run: Run, task: Task, plan: PatternPlan) -> list[Task]:
    rules = run.store.read_model(run.get_pattern_file(task.pattern, f"rules-{task.round}.json"), ExtractionRules)
    table = read_row_groups(run.store, run.get_shards_file(task.pattern), [task.shard])
    columns = (convert_to_rows(PageRef, table), table["first_page_key"].to_pylist(), table["in_pattern"].to_pylist())
    with PageReader(run.store) as reader:
        extractor = ShardExtractor(reader, plan.pattern, rules)
        rows = extractor.extract_lists(list(map(ShardPage, *columns, strict=True)))
        write_rows(
            run.store, rules.list_output_files(task.pattern, plan.shard_digests)[task.shard], ExtractedList, rows
        )
    return []
