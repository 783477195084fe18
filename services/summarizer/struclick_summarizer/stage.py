"""The summarizer's tasks: index the pages, read the trails, and plan the remainder of the run."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from copy import replace

from struclick_shared.errors import InputError, StruclickError
from struclick_shared.models.correction import Corrections
from struclick_shared.models.entity import Entity
from struclick_shared.models.report import DemandReport, SkippedInput, TopicStatistics
from struclick_shared.models.request import Filters
from struclick_shared.models.topic import make_topic_key, parse_topic
from struclick_shared.pages import PageIndex, PageReader
from struclick_shared.pipeline.run_paths import Run
from struclick_shared.pipeline.stage_outputs import PatternPlan, RunPlan
from struclick_shared.pipeline.task import Step, Task
from struclick_shared.publications import Publication
from struclick_shared.storage.correction_files import read_corrections
from struclick_shared.storage.parquet import read_table, write_tables
from struclick_summarizer.topics.republication import (
    open_refreshable_publications,
    select_refreshed_topics,
    violates_filters,
)
lazy from struclick_shared.pipeline.entity_index import write_entity_index
lazy from struclick_summarizer.page_index.builder import IndexPlan, build_index, index_batch, plan_index
lazy from struclick_summarizer.patterns.assignment import IndexedPages
lazy from struclick_summarizer.planner import plan_run
lazy from struclick_summarizer.seeds.aliases import restore_page_aliases, write_alias_urls, write_page_aliases
lazy from struclick_summarizer.seeds.clicks import anonymize_trails, read_click_seeds, select_topics
lazy from struclick_summarizer.seeds.examples import ExampleSource, add_selected_examples, list_example_topics
lazy from struclick_summarizer.seeds.publication import read_publication_seeds
lazy from struclick_summarizer.seeds.topic_group import TopicGroup
lazy from struclick_summarizer.tabular.entity_reader import read_entities
lazy from struclick_summarizer.tabular.example_reader import ExampleRow, read_examples
lazy from struclick_summarizer.topics.discovery import discover_topics
lazy from struclick_summarizer.topics.pooled_trails import create_pools, join_by_clicks, rename_intents
lazy from struclick_summarizer.topics.pooling import WordingPools


def execute_task(run: Run, task: Task) -> list[Task]:
    if task.step in (Step.INDEX_PAGES, Step.INDEX_BATCH, Step.BUILD_INDEX):
        return _index_pages(run, task)
    steps = {Step.START: _start_run, Step.READ_TRAILS: _read_trails, Step.POOL_WORDINGS: _pool_wordings}
    return steps.get(task.step, _plan_run)(run)


def _start_run(run: Run) -> list[Task]:
    steps = [Step.INDEX_PAGES, Step.READ_TRAILS] if run.read_request().trails else [Step.INDEX_PAGES]
    readers = [Task(run=run.id, stage="summarizer", step=step) for step in steps]
    after = tuple(task.id for task in readers)
    return [*readers, Task(run=run.id, stage="summarizer", step=Step.PLAN_RUN, after=after)]


def _index_pages(run: Run, task: Task) -> list[Task]:
    """Build the index. If several batches of input are not cached, each gets a task first."""
    request, plan_file = run.read_request(), f"{run.directory}/index-plan.json"
    is_first = task.step is Step.INDEX_PAGES
    plan = plan_index(run.store, request) if is_first else run.store.read_model(plan_file, IndexPlan)
    if is_first and len(plan.batches) > 1:
        run.store.write_model(plan_file, plan)
        scans = [replace(task, step=Step.INDEX_BATCH, shard=index) for index in range(len(plan.batches))]
        return [*scans, replace(task, step=Step.BUILD_INDEX, after=_get_ids(scans))]
    if task.step is Step.INDEX_BATCH:
        index_batch(run.store, request, plan.batches[task.shard])
    else:
        run.store.write_model(run.pages_file, build_index(run.store, request, plan))
    return []


def _read_trails(run: Run) -> list[Task]:
    discovery = discover_topics(run.read_request(), find_aliases=True)
    for category, entities in _group_by_category(discovery.entities).items():
        write_entity_index(run, category, entities)
    trails = anonymize_trails(discovery.trails)
    write_tables(run.store, f"{run.directory}/trails.parquet", trails.schema, [trails])
    write_alias_urls(run, discovery.aliases)
    run.store.write_model(f"{run.directory}/topics.json", discovery.report)
    return []


def _group_by_category[R: (Entity, ExampleRow)](rows: Iterable[R]) -> dict[str, list[R]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row.category].append(row)
    return groups


def _plan_run(run: Run) -> list[Task]:
    index, request = run.store.read_model(run.pages_file, PageIndex), run.read_request()
    pages = IndexedPages(run.store, index)
    if request.refresh:
        plan = _plan_from_publications(run, index, pages)
    else:
        pools = _create_pools(run)
        plan = _plan_from_inputs(run, index, pages, pools)
        if request.method.conditions:
            topics = pools.list_topics()
            plan = replace(plan, patterns=tuple(_add_compared_wordings(entry, topics) for entry in plan.patterns))
    run.store.write_model(run.first_plan_file, plan)
    comparisons = [
        Task(run=run.id, stage="extractor", step=Step.COMPARE_WORDINGS, pattern=entry.pattern.id)
        for entry in plan.patterns
        if entry.compared_wordings
    ]
    pooling = Task(run=run.id, stage="summarizer", step=Step.POOL_WORDINGS, after=_get_ids(comparisons))
    return [*comparisons, pooling] if comparisons else _make_tasks(run, plan)


def _read_demand(run: Run) -> DemandReport:
    has_trails = run.read_request().trails
    return run.store.read_model(f"{run.directory}/topics.json", DemandReport) if has_trails else DemandReport()


def _create_pools(run: Run) -> WordingPools:
    return create_pools(run.store, _read_demand(run).topics, run.id)


def _add_compared_wordings(entry: PatternPlan, topics: list[TopicStatistics]) -> PatternPlan:
    wordings = tuple(topic.topic for topic in topics if topic.category == entry.pattern.category)
    return replace(entry, compared_wordings=wordings) if len(wordings) > 1 and not entry.previous_format else entry


def _pool_wordings(run: Run) -> list[Task]:
    """Plan again if the clicks join any wordings. The other categories keep their patterns, and so their wrappers."""
    plan, pools = run.store.read_model(run.first_plan_file, RunPlan), _create_pools(run)
    separate_topics = pools.list_topics()
    join_by_clicks(run, plan, pools, run.read_request())
    if categories := {topic.category for topic in pools.list_topics() if topic not in separate_topics}:
        index = run.store.read_model(run.pages_file, PageIndex)
        first_patterns = {entry.pattern.id: entry for entry in plan.patterns}
        plan = _plan_from_inputs(run, index, IndexedPages(run.store, index), pools, categories)
        plan = replace(plan, patterns=tuple(first_patterns.get(entry.pattern.id, entry) for entry in plan.patterns))
        run.store.write_model(run.pooled_plan_file, plan)
    return _make_tasks(run, plan)


def _make_tasks(run: Run, plan: RunPlan) -> list[Task]:
    categories = dict.fromkeys(report.category for report in plan.topics)
    return [task for category in categories for task in _make_category_tasks(run, plan, category)]


def _plan_from_publications(run: Run, index: PageIndex, pages: IndexedPages) -> RunPlan:
    request = run.read_request()
    available = open_refreshable_publications(run.store, corrections := read_corrections(run.store))
    publications = select_refreshed_topics(run.store, request, available)
    _restore_entity_lists(run, publications, list(available.values()))
    restore_page_aliases(run, publications, pages)
    groups = read_publication_seeds(run, publications, request.filters, pages)
    plan = plan_run(run, index, pages, (add_selected_examples(group, corrections, pages) for group in groups))
    if not any(entry.pattern.page_count for entry in plan.patterns):
        raise InputError(f"{', '.join(request.pages)}: none of the pages matches a published pattern")
    return plan


def _plan_from_inputs(
    run: Run, index: PageIndex, pages: IndexedPages, pools: WordingPools, pooled_categories: Collection[str] = ()
) -> RunPlan:
    """A published topic that the trails lack is published again only if it violates this run's filters."""
    request, corrections = run.read_request(), read_corrections(run.store)
    for topic in filter(corrections.is_withdrawn, request.topics):
        raise StruclickError(f"{topic} is withdrawn; restore it with `struclick withdraw --undo`")
    discovery, groups = _read_demand(run), []
    if request.trails:
        selected = select_topics(request, pools.list_topics(), pools.rules.get_published_name)
        selected = [topic for topic in selected if not corrections.is_withdrawn(pools.rules.get_published_name(topic))]
        trails = rename_intents(read_table(run.store, f"{run.directory}/trails.parquet"), pools.map_intents())
        groups = list(read_click_seeds(run, selected, trails, pages, discovery.blind_spot))
        write_page_aliases(run, pages)
    skipped = list(discovery.skipped)
    if request.examples or not request.trails:
        groups = _add_examples(run, groups, pages, corrections, skipped)
    topics = [report for group in groups for report in group.topics]
    warnings = [*discovery.warnings, *index.warnings, *filter(None, [discovery.blind_spot])]
    if request.trails and not topics:
        warnings.append(
            f"no topic was found in {discovery.trails:,} trails, of which {discovery.entity_share:.0%} name a listed "
            "entity; a topic needs one intent with several entities"
        )
    published = {} if request.topics else open_refreshable_publications(run.store, corrections)
    keys = {make_topic_key(f"{t.category}:{wording}") for t in topics for wording in (t.intent, *t.wordings)}
    for key in keys & published.keys():
        del published[key]
    categories = {absent.category for absent in published.values() if _has_entity_list(run, absent.category)}
    for absent in published.values():
        is_in_run = absent.category in categories
        if violates_filters(absent, request, categories):
            _restore_entity_lists(run, [absent], [absent])
            filters = request.filters if is_in_run else Filters(excluded_domains=request.excluded_domains)
            groups += read_publication_seeds(run, [absent], filters, pages)
        elif is_in_run:
            inputs = "trails" if request.trails else "inputs"
            warnings.append(
                f"{absent.topic} is not in these {inputs}, so the answers of run {absent.report.run} are still served; "
                "`struclick withdraw` removes a topic"
            )
    groups = [add_selected_examples(group, corrections, pages) for group in groups]
    plan = plan_run(run, index, pages, groups, pooled_categories)
    return replace(plan, skipped=(*skipped, *plan.skipped), warnings=tuple(warnings))


def _add_examples(
    run: Run, groups: list[TopicGroup], pages: IndexedPages, corrections: Corrections, skipped: list[SkippedInput]
) -> list[TopicGroup]:
    """Return `groups` with the examples and the topics that have no trails. Unusable rows are added to `skipped`."""
    request = run.read_request()
    rows = read_examples(request.examples)
    topics = [topic for topic in list_example_topics(rows) if not corrections.is_withdrawn(topic)]
    if request.examples and not any(row.items_by_intent for row in rows):
        raise InputError(f"{', '.join(request.examples)}: all cells of the intents are empty; enter example values")
    if requested := {make_topic_key(topic): topic for topic in request.topics}:
        topics = [topic for topic in topics if requested.pop(make_topic_key(topic), None)]
        topics += [] if request.trails else requested.values()
    listed = _group_by_category(read_entities(request.entities)[0] if request.entities else [])
    group_by_category = {group.topics[0].category.casefold(): group for group in groups}
    with PageReader(run.store) as reader:
        source = ExampleSource(run, pages, reader)
        for key in dict.fromkeys(parse_topic(topic).category.casefold() for topic in topics):
            own_rows = [row for row in rows if row.category.casefold() == key]
            entities = [*members for category, members in listed.items() if category.casefold() == key]
            own_topics = [topic for topic in topics if parse_topic(topic).category.casefold() == key]
            group = group_by_category.get(key, TopicGroup([], [], [], []))
            group = group_by_category[key] = source.extend_group(group, own_topics, own_rows, entities)
            if not _has_entity_list(run, category := group.topics[0].category):
                write_entity_index(run, category, entities or sorted({Entity(category, row.name) for row in own_rows}))
    skipped += source.skipped
    return list(group_by_category.values())


def _has_entity_list(run: Run, category: str) -> bool:
    return run.store.exists(run.get_category_file(category, "keys.parquet"))


def _restore_entity_lists(run: Run, publications: list[Publication], sources: list[Publication]) -> None:
    """For each category of `publications` that has no entity list in `run`, copy the newest one in `sources`."""
    newest_first = sorted(sources, key=lambda source: source.report.run, reverse=True)
    for category in {publication.category for publication in publications}:
        if not _has_entity_list(run, category):
            lists = (source.read_entities() for source in newest_first if source.category == category)
            write_entity_index(run, category, next(filter(None, lists), []))


def _make_category_tasks(run: Run, plan: RunPlan, category: str) -> Iterator[Task]:
    pattern_ids = [entry.pattern.id for entry in plan.patterns if entry.pattern.category == category]
    learning = [Task(run=run.id, stage="extractor", step=Step.LEARN_PATTERN, pattern=id_) for id_ in pattern_ids]
    selection = [
        Task(run=run.id, stage="authority", step=Step.SELECT_WRAPPERS, topic=report.topic, after=_get_ids(learning))
        for report in plan.topics
        if report.category == category
    ]
    second_round = []
    if len(pattern_ids) > 1:
        step = Step.PLAN_SECOND_ROUND
        second_round = [Task(run=run.id, stage="authority", step=step, category=category, after=_get_ids(selection))]
    after = _get_ids([*selection, *second_round])
    merge = Task(run=run.id, stage="merger", step=Step.MERGE_CATEGORY, category=category, after=after)
    yield from (*learning, *selection, *second_round, merge)
    for task in selection:
        yield Task(run=run.id, stage="merger", step=Step.PUBLISH_TOPIC, topic=task.topic, after=(merge.id,))


def _get_ids(tasks: list[Task]) -> tuple[str, ...]:
    return tuple(task.id for task in tasks)
