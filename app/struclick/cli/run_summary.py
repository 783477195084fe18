"""The summary that a run prints when it ends."""

from collections.abc import Iterable, Iterator

import typer

from struclick.cli.terminal import format_count, print_json, sanitize_terminal_text
from struclick_shared.models.report import PublicationChanges, RunReport, SkippedInput, TopicReport

_MAX_PRINTED_SAMPLES = 3
_OUTCOME_LABELS = {"empty": "no answers", "held": "held back", "incomplete": "incomplete", "failed": "failed"}


def finish_run(report: RunReport, as_json: bool) -> None:
    """Print the summary or the JSON report, and exit with the report's status."""
    print_warnings(report.skipped, [*report.warnings, *report.failures])
    if as_json:
        print_json(report.model_dump_json())
    for topic in () if as_json else report.topics:
        for line in _describe_topic(topic):
            print(sanitize_terminal_text(line))
    raise typer.Exit(report.exit_status.value)


def print_warnings(skipped: Iterable[SkippedInput], warnings: Iterable[str]) -> None:
    for row in skipped:
        examples = f" ({', '.join(row.examples[:3])})" if row.examples else ""
        message = f"struclick: {row.file}: skipped {row.count:,}: {row.reason}{examples}"
        typer.echo(sanitize_terminal_text(message), err=True)
    for warning in warnings:
        typer.echo(sanitize_terminal_text(f"struclick: {warning}"), err=True)


def _describe_topic(report: TopicReport) -> Iterator[str]:
    funnel = report.funnel
    size = f"{format_count(funnel.entities, 'entity', 'entities')}, {format_count(funnel.items, 'item')}"
    result = size if report.outcome == "published" else f"{_OUTCOME_LABELS[report.outcome]}: {report.reason}"
    yield f"{report.topic}: {result}"
    if report.wordings:
        yield f"  also: {', '.join(report.wordings)}"
    counts = [format_count(funnel.trails, "trail"), format_count(funnel.clicks, "click")] if funnel.trails else []
    if funnel.clicks and funnel.clicks_sampled:
        fraction = funnel.clicks_on_saved_pages / funnel.clicks * funnel.clicks_matched / funnel.clicks_sampled
        counts[-1] += f" ({fraction:.0%} found as a link on their page)"
    counts.append(format_count(len(report.patterns), "pattern"))
    yield f"  {', '.join(counts)}, {format_count(len(report.used_wrappers), 'wrapper')} kept"
    if score := report.evaluation:
        yield f"  precision {score.precision:.3f}, recall {score.recall:.3f}, F1 {score.f1:.3f} against the truth"
    if report.changes and report.outcome == "published":
        yield from _describe_changes(report.changes)
    yield from (f"  {warning}" for warning in report.warnings)


def _describe_changes(changes: PublicationChanges) -> Iterator[str]:
    rows = [
        ("gained", changes.entities_gained, "entity", "entities"),
        ("lost", changes.entities_lost, "entity", "entities"),
        ("gained", changes.items_gained, "item", "items"),
        ("lost", changes.items_lost, "item", "items"),
    ]
    if not any(change.count for _, change, *_ in rows):
        yield f"  no change from run {changes.previous_run}"
    for verb, change, *nouns in rows:
        if change.count:
            samples = [sample.describe() for sample in change.samples[:_MAX_PRINTED_SAMPLES]]
            ellipsis = "; ..." if change.count > len(samples) else ""
            yield f"  {verb} {format_count(change.count, *nouns)}: {'; '.join(samples)}{ellipsis}"
