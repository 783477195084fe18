"""From the seed sources' topic groups to the run's plan, and the files that the extractor reads."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from copy import replace
from functools import cache

import numpy as np
import pyarrow as pa

from struclick_shared.models.pattern import Pattern
from struclick_shared.models.report import PatternReport, TopicReport
from struclick_shared.models.request import Filters
from struclick_shared.models.seed import EntityPage, Seed
from struclick_shared.pages import PageIndex, PageReader, PageRef
from struclick_shared.pipeline.run_paths import Run
from struclick_shared.pipeline.stage_outputs import PatternPlan, RunPlan
from struclick_shared.publications.publisher import find_previous_version
from struclick_shared.storage.parquet import make_schema, write_rows, write_tables
from struclick_shared.text.digests import compute_digest
from struclick_shared.urls.domains import get_site
from struclick_shared.urls.keys import make_url_regex
from struclick_summarizer.patterns.assignment import IndexedPages, Rows
from struclick_summarizer.patterns.continuations import find_continuation_candidates, has_saved_frames
from struclick_summarizer.patterns.sampling import MAX_UNVISITED_PAGES, select_sample_pages
from struclick_summarizer.patterns.sharding import compute_shard_digest, split_into_shards
from struclick_summarizer.seeds.topic_group import TopicGroup

_MAX_TEXT_CLICK_RATE = 0.2
"""A searcher who reads the answer on the page rarely clicks further."""


def plan_run(
    run: Run,
    index: PageIndex,
    pages: IndexedPages,
    groups: Iterable[TopicGroup],
    pooled_categories: Collection[str] = (),
) -> RunPlan:
    """Write the files of each pattern of `groups`, and return the plan.

    The patterns of `pooled_categories` get new ids, because the first plan's files are immutable.
    """
    reports, plans = [], list[PatternPlan]()
    for group in groups:
        # Several groups of one category may have the same pattern, with different pages or wrappers.
        is_repeated = any(plan.pattern.category == group.topics[0].category for plan in plans)
        needs_salt = is_repeated or group.topics[0].category in pooled_categories
        group_plans = list(_plan_patterns(run, index, pages, group, salt=group.topics[0].topic if needs_salt else ""))
        patterns = tuple(PatternReport(pattern=plan.pattern) for plan in group_plans)
        reports += [replace(report, patterns=patterns) for report in group.topics]
        plans += group_plans
    versions = {report.topic: find_previous_version(run.store, report.topic, run.id) for report in reports}
    return RunPlan(
        topics=tuple(reports),
        patterns=tuple(plans),
        previous_publications={topic: version.name for topic, version in versions.items() if version},
        page_count=index.pages,
        skipped=index.skipped,
        warnings=index.warnings,
    )


def _plan_patterns(
    run: Run, index: PageIndex, pages: IndexedPages, group: TopicGroup, salt: str
) -> Iterator[PatternPlan]:
    """Plan each pattern of `group` that has a topic's entity page or a previous report."""
    category, filters, method = group.topics[0].category, group.topics[0].filters or Filters(), group.topics[0].method
    may_be_text = method.conditions and not group.previous_reports
    assignment = pages.assign_pages(group.patterns, filters)
    entity_pages, seeds = (
        _group_by_pattern(group.entity_pages, pages, assignment),
        _group_by_pattern(group.seeds, pages, assignment),
    )
    for pattern_index, url_pattern in enumerate(group.patterns):
        visited_keys = {page.page_key for page in entity_pages[pattern_index] if page.topic}
        if not visited_keys and not group.previous_reports:
            continue
        opened_rows = pages.find_rows({page.page_key for page in entity_pages[pattern_index]})
        rows = pages.remove_duplicates(np.flatnonzero(assignment == pattern_index), opened_rows)
        text, regex = url_pattern
        pattern = Pattern(
            id=compute_digest(category, regex, salt),
            category=category,
            site=get_site(text.removeprefix("*.")),
            text=text,
            regex=regex,
            url_regex=make_url_regex(regex),
            page_count=len(rows),
        )
        write_rows(run.store, run.get_entity_pages_file(pattern.id), EntityPage, entity_pages[pattern_index])
        write_rows(run.store, run.get_seeds_file(pattern.id), Seed, seeds[pattern_index])
        sample = _select_sample(pages, rows, visited_keys, seeds[pattern_index])
        table = pages.table
        with PageReader(run.store) as reader:
            if method.next_pages and has_saved_frames(reader, pages, sample):
                table, sample = _set_frame_index(table, index.directory), _set_frame_index(sample, index.directory)
        write_tables(run.store, run.get_sample_file(pattern.id), sample.schema, [sample])
        nearby_rows = pages.find_nearby_rows(url_pattern) if method.next_pages else rows[:0]
        later_rows, first_rows = find_continuation_candidates(pages, rows, nearby_rows)
        is_allowed = np.isin(later_rows, pages.filter_rows(later_rows, filters))
        shards = split_into_shards(table, rows, later_rows[is_allowed], first_rows[is_allowed])
        plan = PatternPlan(
            pattern=pattern,
            topics=tuple(sorted(report.topic for report in group.topics)),
            text_topics=tuple(
                sorted(report.topic for report in group.topics if may_be_text and _has_few_clicks(report))
            ),
            method=method,
            visited_page_count=len(visited_keys),
            shard_digests=_write_shards(run, pattern, shards),
            link_index=index.directory if method.next_pages else "",
        )
        yield _add_previous_rules(plan, group)


def _has_few_clicks(report: TopicReport) -> bool:
    return report.funnel.clicks <= _MAX_TEXT_CLICK_RATE * report.funnel.trails


def _group_by_pattern[R: (EntityPage, Seed)](
    records: Iterable[R], pages: IndexedPages, assignment: Rows
) -> dict[int, list[R]]:
    @cache
    def find_pattern(page_key: str) -> int:
        return int(assignment[row]) if (row := pages.find_row(page_key)) >= 0 else -1

    groups = defaultdict(list)
    for record in records:
        groups[find_pattern(record.page_key)].append(record)
    return groups


def _select_sample(pages: IndexedPages, rows: Rows, visited_keys: set[str], seeds: Iterable[Seed]) -> pa.Table:
    """Only the rows with the lowest key hashes can be in the uniform sample."""
    order = np.argsort(pages.table["key_hash"].to_numpy()[rows], kind="stable")
    page_keys = pages.table["key"].take(rows[order[: MAX_UNVISITED_PAGES + len(visited_keys)]]).to_pylist()
    keys = select_sample_pages(page_keys, visited_keys, seeds, pages.get_size)
    sample = pages.table.select(PageRef._fields).take(pages.find_rows(keys))
    return sample.append_column("is_visited", pa.array([key in visited_keys for key in keys], pa.bool_()))


def _set_frame_index(table: pa.Table, directory: str) -> pa.Table:
    return table.set_column(table.column_names.index("frame_index"), "frame_index", pa.repeat(directory, len(table)))


def _write_shards(run: Run, pattern: Pattern, shards: Iterable[pa.Table]) -> tuple[str, ...]:
    """Return the digest of each shard."""
    schema = pa.schema([*make_schema(PageRef), ("first_page_key", pa.string()), ("in_pattern", pa.bool_())])
    digests = []

    def convert_shard(shard: pa.Table) -> pa.Table:
        digests.append(compute_shard_digest(shard))
        return shard.select(schema.names).cast(schema)

    write_tables(run.store, run.get_shards_file(pattern.id), schema, map(convert_shard, shards))
    return tuple(digests)


def _add_previous_rules(plan: PatternPlan, group: TopicGroup) -> PatternPlan:
    page_format, wrappers = None, []
    for report in group.previous_reports:
        entry = next(entry for entry in report.patterns if entry.pattern.regex == plan.pattern.regex)
        page_format = page_format or entry.format
        wrappers += [
            replace(used, wrapper=replace(used.wrapper, pattern_id=plan.pattern.id))
            for used in report.used_wrappers
            if used.wrapper.pattern_id == entry.pattern.id
        ]
    return replace(plan, previous_format=page_format, previous_wrappers=tuple(wrappers))
