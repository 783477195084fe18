"""The stored state of a pattern that both its learning tasks and its extraction tasks read."""

from struclick_shared.models.pattern import PageFormat
from struclick_shared.pipeline.run_paths import Run
from struclick_shared.pipeline.stage_outputs import (
    InductionResult,
    PatternPlan,
    read_second_round_patterns,
)
from struclick_shared.pipeline.task import Task

FORMAT_FILE = "format.json"


def list_topics(run: Run, task: Task, plan: PatternPlan) -> list[str]:
    return [topic for topic in plan.topics if task.round == 1 or task.pattern in read_second_round_patterns(run, topic)]


def read_format(run: Run, plan: PatternPlan) -> PageFormat:
    return run.store.read_model(run.get_pattern_file(plan.pattern.id, FORMAT_FILE), PageFormat)


def read_induction(run: Run, pattern_id: str, topic: str, round_number: int) -> InductionResult:
    return run.store.read_model(run.get_induction_file(pattern_id, topic, round_number), InductionResult)
