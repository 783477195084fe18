"""Assembly of a run's report from the files that its tasks wrote."""

from collections.abc import Sequence
from copy import replace

from struclick_shared.models.report import ExitStatus, RunReport, TopicReport
from struclick_shared.pipeline.run_paths import Run
from struclick_shared.pipeline.stage_outputs import RunPlan


def build_run_report(run: Run, failures: list[str]) -> RunReport:
    """Call this after all tasks of `run` have ended."""
    if not run.store.exists(run.plan_file):
        return RunReport(run=run.id, failures=tuple(failures), exit_status=ExitStatus.FAILED)
    plan = run.store.read_model(run.plan_file, RunPlan)
    topics = [
        run.store.read_model(name, TopicReport)
        if run.store.exists(name := run.get_report_file(planned.topic))
        else replace(planned, outcome="failed", reason="the merger did not finish")
        for planned in plan.topics
    ]
    return RunReport(
        run=run.id,
        topics=tuple(topics),
        pages=plan.page_count,
        # All topics of a pattern report the same unreadable pages.
        skipped=(*plan.skipped, *dict.fromkeys(skipped for topic in topics for skipped in topic.skipped)),
        warnings=plan.warnings,
        failures=tuple(failures),
        exit_status=ExitStatus.FAILED if failures else _get_exit_status(topics, bool(run.read_request().topics)),
    )


def _get_exit_status(topics: Sequence[TopicReport], are_all_required: bool) -> ExitStatus:
    outcomes = {topic.outcome for topic in topics}
    if outcomes - {"published", "empty"}:
        return ExitStatus.FAILED
    if "published" not in outcomes or (are_all_required and "empty" in outcomes):
        return ExitStatus.NO_ANSWERS
    return ExitStatus.STALE if any(topic.is_stale for topic in topics) else ExitStatus.OK
