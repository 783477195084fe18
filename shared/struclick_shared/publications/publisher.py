"""The rules by which a run's answers replace the active publication."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext, suppress
from copy import replace

from struclick_shared.errors import StruclickError
from struclick_shared.models.entity import KeyedEntity
from struclick_shared.models.report import Outcome, TopicReport
from struclick_shared.publications.block_context import update_block_contexts
from struclick_shared.publications.correction_filter import CorrectedPublication
from struclick_shared.publications.reader import Publication
from struclick_shared.publications.schema import EncodedAnswer, SamplePage
from struclick_shared.publications.versions import PublicationVersion, prune_versions, read_history
from struclick_shared.publications.writer import write_publication, write_report
from struclick_shared.storage.change_marker import announce_change
from struclick_shared.storage.correction_files import read_corrections
from struclick_shared.storage.store import Store
lazy from struclick_shared.evaluation.quality_gate import QualityGate
lazy from struclick_shared.publications.comparison import PublicationComparison


class _PublicationRefused(Exception):
    """Aborts the atomic write of a publication."""

    def __init__(self, report: TopicReport) -> None:
        self.report = report


def publish_answers(
    store: Store,
    report: TopicReport,
    answers: Iterable[EncodedAnswer],
    entities: Sequence[KeyedEntity],
    samples: Sequence[SamplePage],
    force: bool,
    gate: QualityGate | None = None,
) -> TopicReport:
    """Publish `answers` atomically if they pass the checks, and return `report` with its counts and final outcome.

    Otherwise store the report and `samples` without answers, so that users can see the cause.
    """
    update_block_contexts(store, report.topic)
    is_complete = report.outcome not in ("incomplete", "failed")
    version = PublicationVersion.create(report.topic, report.run, "complete" if is_complete else "incomplete")
    try:
        with store.write_atomically(version.name) as path:
            report = write_publication(path, report, answers, entities, samples)
            if is_complete:
                report = _set_outcome(report, "published" if report.funnel.entities else "empty")
            write_report(path, report)
            report = _check_candidate(store, Publication(path), force, gate)
            if report.changes or gate:
                write_report(path, report)
    except _PublicationRefused as refusal:
        report = refusal.report
        with store.write_atomically(PublicationVersion.create(report.topic, report.run, "report").name) as path:
            write_publication(path, report, (), entities, samples)
            write_report(path, report)
    announce_change(store)
    prune_versions(store, report.topic)
    return report


def find_previous_version(store: Store, topic: str, run_id: str) -> PublicationVersion | None:
    """Return the version that `run_id` replaces. Its own attempts and later runs are ignored, so retries agree."""
    return next(
        (version for version in read_history(store, topic).list_servable_versions() if version.run < run_id), None
    )


def _check_candidate(store: Store, candidate: Publication, force: bool, gate: QualityGate | None) -> TopicReport:
    """Return the report of `candidate` with its changes and its evaluation, or raise `_PublicationRefused`."""
    report = candidate.report
    if report.outcome in ("incomplete", "failed"):
        active = read_history(store, report.topic).get_active_version()
        if active and active.status == "complete":
            remark = f"the complete answers of run {active.run} are still served"
            raise _PublicationRefused(_set_outcome(report, report.outcome, remark))
        if not report.funnel.entities:
            raise _PublicationRefused(report)
    corrections, loss, quality_failure = read_corrections(store), "", ""
    if previous := find_previous_version(store, report.topic, report.run):
        # `force` can replace a publication that is unreadable.
        with suppress(StruclickError) if force else nullcontext():
            comparison = PublicationComparison(Publication(store.get_local_path(previous.name)), candidate, corrections)
            report = replace(report, changes=comparison.build_changes())
            loss = "" if force else comparison.describe_excessive_loss()
    if gate:
        report = replace(report, evaluation=gate.evaluate_topic(CorrectedPublication(candidate, corrections)))
        quality_failure = gate.describe_failure(report.evaluation)
        if gate.error and not quality_failure:
            report = replace(report, warnings=(*report.warnings, gate.error))
    if loss or quality_failure:
        remarks = [
            quality_failure,
            loss and f"would lose {loss}",
            previous and f"the answers of run {previous.run} are still served",
            "" if quality_failure else "pass --force to publish",
        ]
        raise _PublicationRefused(_set_outcome(report, "held", "; ".join(filter(None, remarks))))
    if not report.funnel.entities and not (force and previous):
        raise _PublicationRefused(report)
    return report


def _set_outcome(report: TopicReport, outcome: Outcome, remark: str = "") -> TopicReport:
    reason = "; ".join(filter(None, [report.reason.rstrip("."), remark])) if remark else report.reason
    return replace(report, outcome=outcome, reason=reason)
