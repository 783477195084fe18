"""`struclick evaluate`."""

from collections.abc import Iterator
from copy import replace
from typing import Annotated

import typer
from pydantic_core import to_json

from struclick.api.request_builder import make_request
from struclick.cli.run_options import add_options
from struclick.cli.terminal import JsonOption, StoreOption, TopicsOption, print_json, print_lines
from struclick_shared.errors import InputError
from struclick_shared.models.request import Request
lazy from struclick.api import evaluation as scoring
lazy from struclick.api.coverage import replay_logs
lazy from struclick_shared.models.coverage import Coverage
lazy from struclick_shared.models.evaluation import AnswerScore, Evaluation, Mismatch, Score

_MAX_PRINTED_MISMATCHES = 5
_MAX_PRINTED_NAMES = 3
_MAX_PRINTED_QUERIES = 10


@add_options("trail_format", "columns", "site", "search_parameters")
def evaluate(
    request: Request,
    truth: Annotated[
        list[str] | None, typer.Option(metavar="PATH", help="Known answers, in the format of --examples. Repeatable.")
    ] = None,
    queries: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="A search log to replay: trails, a table of queries or a .txt. Repeatable."),
    ] = None,
    min_f1: Annotated[
        float | None, typer.Option("--min-f1", min=0, max=1, help="Exit with status 1 if a topic's F1 is lower.")
    ] = None,
    topics: TopicsOption = None,
    as_json: JsonOption = False,
    store: StoreOption = None,
) -> None:
    """Score the served answers against known answers, or measure the share of a search log that they answer.

    Example: struclick evaluate --truth truth/ --min-f1 0.9
    """
    if not truth and not queries:
        raise InputError(
            "there is nothing to evaluate; pass known answers with --truth, or a search log with --queries"
        )
    evaluation, coverage, sections = None, None, []
    if truth or min_f1 is not None:
        evaluation = scoring.evaluate(truth or (), min_f1=min_f1, topics=topics or (), store=store)
        sections += [*_format_scores(evaluation), *_format_mismatches(evaluation)]
    if queries:
        coverage = replay_logs(replace(request, trails=make_request(trails=queries).trails), store)
        sections += [*[""] * bool(sections), *_format_coverage(coverage)]
    if as_json:
        reports = [report.model_dump(mode="json") for report in (evaluation, coverage) if report]
        print_json(to_json(reports[0] | {"coverage": reports[1]} if reports[1:] else reports[0]).decode())
    else:
        print_lines(*sections)
    if evaluation and not evaluation.ok:
        print_lines(f"struclick: F1 is below {min_f1} for {', '.join(evaluation.failed_topics)}", err=True)
        raise typer.Exit(1)


def _format_coverage(coverage: Coverage) -> Iterator[str]:
    yield (
        f"Answered: {coverage.answered:,} of {coverage.searches:,} searches ({coverage.answered_share:.1%}), "
        f"of which {coverage.corrected:,} corrected and {coverage.reverse:,} reverse"
    )
    yield from (f"{count:>10,}  {topic}" for topic, count in coverage.topics.items())
    for group in coverage.misses:
        yield from ("", f"No answer, {group.reason}: {group.searches:,} ({group.share:.1%})")
        yield from (f"{entry.searches:>10,}  {entry.query}" for entry in group.queries[:_MAX_PRINTED_QUERIES])


def _format_scores(evaluation: Evaluation) -> Iterator[str]:
    rows: list[tuple[str, Score]] = []
    for topic in evaluation.topics:
        rows.append((topic.topic if topic.published else f"{topic.topic} (not published)", topic))
        rows += ((f"  {site.site}", site) for site in topic.sites)
        rows += ((f"  field {name}", score) for name, score in topic.fields.items())
    rows.append(("all topics", evaluation))
    width = max(len(label) for label, _ in rows)
    yield f"{'':{width}}  precision  recall     F1  entities  unanswered"
    for label, score in rows:
        counts = f"  {score.entities:8,}  {score.unanswered:10,}" if isinstance(score, AnswerScore) else ""
        yield f"{label:{width}}  {score.precision:9.3f}  {score.recall:6.3f}  {score.f1:5.3f}{counts}"


def _format_mismatches(evaluation: Evaluation) -> Iterator[str]:
    for topic in evaluation.topics:
        descriptions = list(map(_format_mismatch, topic.mismatches[:_MAX_PRINTED_MISMATCHES]))
        lines = [f"  {text}" for text in descriptions]
        # The merged answer hides an item that one site lacks and another supplies.
        for site in topic.sites:
            worst = map(_format_mismatch, site.mismatches[:1])
            lines += (f"  {text} on {site.site}" for text in worst if text not in descriptions)
        if topic.published and lines:
            yield from ("", f"Worst mismatches of {topic.topic}", *lines)


def _format_mismatch(mismatch: Mismatch) -> str:
    if not mismatch.answered:
        return f"{mismatch.entity}: no answer"
    groups = [
        ("missing", mismatch.missing, mismatch.missing_count),
        ("unexpected", mismatch.unexpected, mismatch.unexpected_count),
    ]
    parts = (
        f"{count:,} {label} ({' | '.join(names[:_MAX_PRINTED_NAMES])}{' | ...' * (count > _MAX_PRINTED_NAMES)})"
        for label, names, count in groups
        if count
    )
    return f"{mismatch.entity}: {', '.join(parts)}"
