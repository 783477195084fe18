"""The merger's tasks: merge a category's topics in partitions of entity keys, and publish each topic."""

from collections.abc import Sequence
from copy import replace

from struclick_merger.answer_files import get_answers_file, get_plan_file, read_answers
from struclick_merger.list_splitting import MergePlan, plan_merge, write_split
from struclick_merger.partitions import merge_partition
from struclick_shared.evaluation.quality_gate import QualityGate
from struclick_shared.models.entity import KeyedEntity
from struclick_shared.pipeline.run_paths import Run
from struclick_shared.pipeline.stage_outputs import InductionResult, RunPlan, WrapperSelection, read_plan
from struclick_shared.pipeline.task import Step, Task
from struclick_shared.publications import publish_answers
from struclick_shared.storage.parquet import read_rows


def execute_task(run: Run, task: Task) -> list[Task]:
    plan = read_plan(run)
    if task.step is Step.PUBLISH_TOPIC:
        _publish_topic(run, plan, task.topic)
        return []
    selections = [_read_final_selection(run, plan, r.topic) for r in plan.topics if r.category == task.category]
    if not (selections := [selection for selection in selections if selection.report.used_wrappers]):
        return []
    if task.step is Step.MERGE_CATEGORY:
        merge_plan = plan_merge(selections)
        run.store.write_model(get_plan_file(run, task.category), merge_plan)
        if len(merge_plan.batches) > 1:
            splits = _make_tasks(task, Step.SPLIT_LISTS, len(merge_plan.batches))
            return [*splits, *_make_tasks(task, Step.MERGE_PARTITION, len(merge_plan.first_keys), splits)]
        write_split(run, selections, merge_plan, 0)
        if len(merge_plan.first_keys) > 1:
            return _make_tasks(task, Step.MERGE_PARTITION, len(merge_plan.first_keys))
    execute = write_split if task.step is Step.SPLIT_LISTS else merge_partition
    execute(run, selections, run.store.read_model(get_plan_file(run, task.category), MergePlan), task.shard)
    return []


def _make_tasks(parent: Task, step: Step, count: int, dependencies: Sequence[Task] = ()) -> list[Task]:
    after = tuple(task.id for task in dependencies)
    return [replace(parent, step=step, shard=index, after=after) for index in range(count)]


def _publish_topic(run: Run, plan: RunPlan, topic: str) -> None:
    selection, force = _read_final_selection(run, plan, topic), run.read_request().force
    report, plan_file = selection.report, get_plan_file(run, selection.report.category)
    merge_plan = run.store.read_model(plan_file, MergePlan) if run.store.exists(plan_file) else MergePlan()
    files = [get_answers_file(run, topic, index) for index in range(len(merge_plan.first_keys)) if report.used_wrappers]
    if not all(map(run.store.exists, files)):
        report, files = replace(report, outcome="failed", reason="a merger task failed"), []
    # A topic with no answers needs the entity list only for a refresh after a pin, so one topic's copy suffices.
    keep_entities = topic == next(other.topic for other in plan.topics if other.category == report.category)
    entities, entities_file = [], run.get_category_file(report.category, "entities.parquet")
    if (files or force or keep_entities) and run.store.exists(entities_file):
        entities = list(read_rows(run.store, entities_file, KeyedEntity))
    results = (run.store.read_model(name, InductionResult) for name in selection.induction_files)
    samples = [page for result in results for page in result.samples]
    answers = (*read_answers(run, name) for name in files)
    report = publish_answers(run.store, report, answers, entities, samples, force, QualityGate.read(run))
    if report.outcome == "empty" and not report.reason:
        kind = "a listed entity" if report.filters and report.filters.listed_only else "an entity"
        report = replace(report, reason=f"lost at the merger: no page with a list is about {kind}")
    run.store.write_model(run.get_report_file(report.topic), report)


def _read_final_selection(run: Run, plan: RunPlan, topic: str) -> WrapperSelection:
    """Return the selection of the last round that has one. It is incomplete if an authority task failed."""
    first_file, second_file = run.get_selection_file(topic, 1), run.get_selection_file(topic, 2)
    if run.store.exists(second_file):
        return run.store.read_model(second_file, WrapperSelection)
    if not run.store.exists(first_file):
        selection = WrapperSelection(report=plan.get_topic(topic))
    elif not (selection := run.store.read_model(first_file, WrapperSelection)).second_round_patterns:
        return selection
    report = replace(selection.report, outcome="incomplete", reason="the authority's task failed")
    return replace(selection, report=report)
