"""The extractor's output for one topic and pattern. A missing file means that its task failed."""

from copy import replace
from typing import NamedTuple

from struclick_shared.models.report import PatternReport
from struclick_shared.pipeline.run_paths import Run
from struclick_shared.pipeline.stage_outputs import ExtractionResult, InductionResult

_MAX_CLICK_LIKELIHOOD_LOSS = 2.5
"""In nats."""


class PatternOutput(NamedTuple):
    report: PatternReport
    induction: InductionResult = InductionResult()
    induction_file: str = ""
    list_files: tuple[str, ...] = ()

    @property
    def click_count(self) -> int:
        return max((report.score.click_count for report in self.induction.wrappers if report.is_used), default=0)

    @property
    def click_log_likelihood_ratio(self) -> float:
        used = (report for report in self.induction.wrappers if report.is_used)
        return max((report.score.click_log_likelihood_ratio for report in used), default=0.0)


def read_pattern_output(run: Run, topic: str, report: PatternReport, has_second_round: bool) -> PatternOutput:
    """Return the second round's output, unless the pattern's own clicks clearly favor that of the first round."""
    first = _read_round_output(run, topic, report, 1)
    if not has_second_round or first.report.failed:
        return first
    second = _read_round_output(run, topic, report, 2)
    if second.report.failed:
        return first._replace(report=second.report)
    fits_clicks = second.click_log_likelihood_ratio >= first.click_log_likelihood_ratio - _MAX_CLICK_LIKELIHOOD_LOSS
    if second.click_log_likelihood_ratio < first.click_log_likelihood_ratio and second.click_count < first.click_count:
        fits_clicks = False  # Other sites' items have led to another list than the clicked one.
    return second if second.list_files and (fits_clicks or not first.list_files) else first


def _read_round_output(run: Run, topic: str, report: PatternReport, round_number: int) -> PatternOutput:
    failure = PatternOutput(replace(report, failed=True, note="its extractor task failed"))
    if not run.store.exists(name := run.get_extraction_file(report.pattern.id, round_number)):
        return failure
    extraction = run.store.read_model(name, ExtractionResult)
    if not extraction.format:
        return PatternOutput(replace(report, note=extraction.note))
    list_files = extraction.files_by_topic.get(topic)
    if list_files is None or not all(map(run.store.exists, list_files)):
        return failure
    name = run.get_induction_file(report.pattern.id, topic, round_number)
    induction = run.store.read_model(name, InductionResult)
    return PatternOutput(replace(report, format=extraction.format, note=induction.note), induction, name, list_files)
