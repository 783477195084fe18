"""The authority's tasks: select one topic's wrappers, and plan a category's second round."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import replace
from itertools import batched, chain

from struclick_authority import item_queries
from struclick_authority.item_views import create_item_views
from struclick_authority.merge_input import write_page_roles
from struclick_authority.reconciliation import Reconciliation
from struclick_authority.selection import (
    compute_trust,
    find_agreeing_patterns,
    find_confirmed_patterns,
    select_by_agreement,
    select_by_relevance,
)
from struclick_authority.stage_inputs import PatternOutput, read_pattern_output
from struclick_authority.transfer_seeds import read_transfer_seeds, select_source_wrappers
from struclick_authority.wrapper_statistics import WrapperStatistics, compute_wrapper_statistics
from struclick_shared.models.report import TopicReport
from struclick_shared.models.seed import EntityPage, Seed, SeedOrigin
from struclick_shared.models.wrapper import WrapperReport, WrapperStatus
from struclick_shared.pipeline.run_paths import Run
from struclick_shared.pipeline.stage_outputs import RunPlan, WrapperSelection, read_plan, read_second_round_patterns
from struclick_shared.pipeline.tables import ExtractedList, LinkClicks
from struclick_shared.pipeline.task import Step, Task
from struclick_shared.storage.database import Database, open_session
from struclick_shared.storage.parquet import make_schema, read_rows, write_rows, write_tables
from struclick_shared.text.names import make_entity_key
from struclick_shared.urls.equivalence import UrlEquivalence

_MAX_EXPLAINED_PATTERNS = 3
_MAX_EXAMPLE_WARNINGS = 3
_ROWS_PER_LIST_FILE = 10_000


def execute_task(run: Run, task: Task) -> list[Task]:
    plan = read_plan(run)
    if task.step is Step.PLAN_SECOND_ROUND:
        return _plan_second_round(run, [report.topic for report in plan.topics if report.category == task.category])
    selection = _select_wrappers(run, plan, task)
    selection = replace(selection, report=_explain_outcome(selection.report))
    run.store.write_model(run.get_selection_file(task.topic, task.round), selection)
    return []


def _plan_second_round(run: Run, topics: list[str]) -> list[Task]:
    learning: dict[str, Task] = {}
    selection = []
    for topic in topics:
        if pattern_ids := read_second_round_patterns(run, topic):
            for id_ in pattern_ids:
                learning[id_] = Task(run=run.id, stage="extractor", step=Step.LEARN_PATTERN, pattern=id_, round=2)
            task = Task(run=run.id, stage="authority", step=Step.SELECT_WRAPPERS, topic=topic, round=2)
            selection.append(replace(task, after=tuple(learning[id_].id for id_ in pattern_ids)))
    return [*learning.values(), *selection]


def _select_wrappers(run: Run, plan: RunPlan, task: Task) -> WrapperSelection:
    report = plan.get_topic(task.topic)
    relearned = read_second_round_patterns(run, task.topic) if task.round > 1 else ()
    outputs = [read_pattern_output(run, task.topic, entry, entry.pattern.id in relearned) for entry in report.patterns]
    selection = WrapperSelection(
        report=_add_extractor_results(report, outputs),
        list_files=tuple(name for output in outputs for name in output.list_files),
        induction_files=tuple(output.induction_file for output in outputs if output.induction_file),
    )
    if not (selection.report.used_wrappers or task.topic in plan.previous_publications):
        return selection
    with open_session() as database:
        if not selection.list_files:
            selection = replace(selection, list_files=_write_lists(run, task, []))
        create_item_views(database, run, selection.report, selection.list_files)
        if task.topic in plan.previous_publications:
            selection = _reconcile_lists(run, plan, task, selection, database)
        if not selection.report.used_wrappers:
            return selection
        equivalences = {output.report.pattern.id: output.induction.url_equivalence for output in outputs}
        return _evaluate_wrappers(run, plan, task, selection, database, equivalences)


def _evaluate_wrappers(
    run: Run,
    plan: RunPlan,
    task: Task,
    selection: WrapperSelection,
    database: Database,
    equivalences: Mapping[str, UrlEquivalence],
) -> WrapperSelection:
    report = selection.report
    link_clicks, item_clicks = item_queries.count_item_clicks(database, _read_clicks(run, report), equivalences)
    clicks_file = run.get_topic_file(task.topic, f"clicks-{task.round}.parquet")
    write_rows(run.store, clicks_file, LinkClicks, link_clicks)
    statistics = compute_wrapper_statistics(item_queries.group_items(database, item_clicks, len(report.used_wrappers)))
    decided = _decide_wrappers(report, statistics)
    page_counts, unreadable_pages = item_queries.summarize_pages(database)
    funnel = replace(
        report.funnel,
        clicked_entities=statistics.clicked_entity_count,
        clicked_items=statistics.clicked_item_count,
        extracted_entities=statistics.entity_count,
        extracted_items=int(statistics.item_counts.sum()),
    )
    roles_file = run.get_topic_file(task.topic, f"page-roles-{task.round}.parquet")
    used_indexes = [index for index, entry in enumerate(decided) if entry.is_used]
    has_second_round = task.round == 1 and report.method.second_round
    return replace(
        selection,
        report=replace(
            report,
            patterns=tuple(replace(p, entity_pages=page_counts.get(p.pattern.id, 0)) for p in report.patterns),
            wrappers=(*decided, *(entry for entry in report.wrappers if not entry.is_used)),
            agreeing_patterns=tuple(find_agreeing_patterns(decided, statistics)),
            funnel=funnel,
            skipped=unreadable_pages,
        ),
        clicks_file=clicks_file,
        roles_file=roles_file,
        split_keys=write_page_roles(run, roles_file, database, used_indexes, report.method.page_check),
        second_round_patterns=tuple(
            _write_transfer_seeds(
                run, plan, database, report, decided, find_confirmed_patterns(decided, statistics, page_counts)
            )
            if has_second_round
            else ()
        ),
    )


def _add_extractor_results(report: TopicReport, outputs: Sequence[PatternOutput]) -> TopicReport:
    funnel = replace(
        report.funnel,
        clicks_sampled=sum(output.induction.sampled_click_count for output in outputs),
        clicks_matched=sum(output.induction.matched_click_count for output in outputs),
    )
    return replace(
        report,
        funnel=report.funnel if report.funnel.clicks_sampled else funnel,  # A publication keeps its original counts.
        patterns=tuple(output.report for output in outputs),
        wrappers=tuple(wrapper for output in outputs for wrapper in output.induction.wrappers),
        warnings=(*report.warnings, *_list_missed_examples(outputs)),
    )


def _list_missed_examples(outputs: Sequence[PatternOutput]) -> list[str]:
    """Return a warning for each of the first examples that no site's wrapper reproduces."""
    reproduced = {*output.induction.reproduced_examples for output in outputs}
    messages = {**output.induction.missed_examples for output in outputs}
    warnings = [messages[source] for source in sorted(messages.keys() - reproduced, key=lambda text: (len(text), text))]
    if len(warnings) > _MAX_EXAMPLE_WARNINGS:
        rows = ", ".join(warning.partition(":")[0].rpartition(" ")[2] for warning in warnings[_MAX_EXAMPLE_WARNINGS:])
        warnings[_MAX_EXAMPLE_WARNINGS:] = [f"the examples in these rows are not reproduced either: {rows}"]
    return warnings


def _reconcile_lists(
    run: Run, plan: RunPlan, task: Task, selection: WrapperSelection, database: Database
) -> WrapperSelection:
    """Return `selection` with the previous publication's retained lists, and update the views of `database`."""
    report, list_files = selection.report, selection.list_files
    result = Reconciliation(run, plan, report, database)
    wrappers = tuple(result.wrappers.values())
    report = replace(report, wrappers=wrappers, warnings=(*report.warnings, *result.warnings), is_stale=result.is_stale)
    if result.has_changes:
        list_files = _write_lists(run, task, result.read_lists())
        create_item_views(database, run, report, list_files)
    return replace(selection, report=report, list_files=list_files)


def _write_lists(run: Run, task: Task, rows: Iterable[ExtractedList]) -> tuple[str, ...]:
    """Write `rows` to files that each fit in memory, and return their names. The first file is empty."""
    names: list[str] = []
    for batch in chain([()], batched(rows, _ROWS_PER_LIST_FILE, strict=False)):
        names.append(run.get_topic_file(task.topic, f"lists-{task.round}-{len(names)}.parquet"))
        write_rows(run.store, names[-1], ExtractedList, batch)
    return tuple(names)


def _read_clicks(run: Run, report: TopicReport) -> Iterator[Seed]:
    for entry in report.patterns:
        name = run.get_seeds_file(entry.pattern.id)
        yield from read_rows(run.store, name, Seed, topic=[report.topic], origin=[SeedOrigin.CLICK])


def _decide_wrappers(report: TopicReport, statistics: WrapperStatistics) -> list[WrapperReport]:
    wrappers = []
    relevance = (
        statistics.relevance if statistics.clicked_item_count else compute_trust(report.used_wrappers, statistics)
    )
    for index, entry in enumerate(report.used_wrappers):
        decision = replace(
            entry.decision,
            # Rounded, so that the order of a floating-point sum cannot change a ranking.
            relevance=float(f"{relevance[index]:.6g}"),
            entity_count=int(statistics.common_entity_counts[index, index]),
            item_count=int(statistics.item_counts[index]),
        )
        wrappers.append(replace(entry, decision=decision))
    statuses = select_by_agreement(wrappers, statistics) if report.method.conditions else select_by_relevance(wrappers)
    return list(map(WrapperReport.set_status, wrappers, statuses, strict=True))


def _write_transfer_seeds(
    run: Run,
    plan: RunPlan,
    database: Database,
    report: TopicReport,
    wrappers: Sequence[WrapperReport],
    confirmed_ids: set[str],
) -> Iterator[str]:
    """Write the seeds of each pattern that needs a second round, and yield its id. A published pattern had its own."""
    for entry in report.patterns:
        pattern_id = entry.pattern.id
        is_eligible = entry.format and not entry.failed and not plan.get_pattern(pattern_id).previous_format
        if (
            is_eligible
            and pattern_id not in confirmed_ids
            and (sources := select_source_wrappers(pattern_id, wrappers))
        ):
            entities = {page.entity for page in read_rows(run.store, run.get_entity_pages_file(pattern_id), EntityPage)}
            is_text = all(wrappers[index].wrapper.kind == "text" for index in sources) and not report.funnel.clicks
            seeds = read_transfer_seeds(database, report.topic, sources, map(make_entity_key, entities), is_text)
            write_tables(run.store, run.get_transfer_seeds_file(pattern_id, report.topic), make_schema(Seed), seeds)
            yield pattern_id


def _explain_outcome(report: TopicReport) -> TopicReport:
    """Return `report` with the failed patterns, the replaced wrappers, or the step that lost all answers."""
    texts = {entry.pattern.id: entry.pattern.text for entry in report.patterns}
    warnings = dict.fromkeys(
        f"the wrapper {entry.wrapper.id} of {texts[entry.wrapper.pattern_id]} is dropped: {entry.status.drop_reason}"
        for entry in report.wrappers
        if entry.status in (WrapperStatus.OUTDATED, WrapperStatus.INVALID)
    )
    report = replace(report, warnings=(*report.warnings, *warnings))
    if failed := [entry.pattern.text for entry in report.patterns if entry.failed]:
        return replace(report, outcome="incomplete", reason=f"the extractor failed on {', '.join(failed)}")
    if report.used_wrappers:
        return replace(report, reason="")
    reasons = {entry.wrapper.pattern_id: entry.status.drop_reason for entry in reversed(report.wrappers)}
    largest = sorted(report.patterns, key=lambda entry: (not entry.format, -entry.pattern.page_count))
    notes = [f"on {entry.pattern.text}, {entry.note or reasons.get(entry.pattern.id)}" for entry in largest]
    return replace(
        report, reason=report.reason or f"lost at the wrappers: {'; '.join(notes[:_MAX_EXPLAINED_PATTERNS])}"
    )
