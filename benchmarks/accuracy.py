"""Builds the suites, runs STRUCLICK on them and scores its answers. The pages are real; the clicks are simulated."""

import argparse
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.build import add_suite_options, select_suites
from benchmarks.clicks import LOGS
from benchmarks.confidence import compute_calibration, compute_precisions, print_bands
from benchmarks.habits import HABIT_LOGS
from benchmarks.measure import print_table
from benchmarks.score import Score, average_scores, find_spurious_topics, group_by_entity, read_rows, score_answers
from benchmarks.trials import Trial, make_ablation_trials, run_trial
from struclick_shared.models.request import Method


class AccuracySummary(NamedTuple):
    mean_f1: float
    worst_f1: float
    mean_top10: float


# Slightly below what the Debian suites score with seed 1, so that a drop fails the check.
MIN_SCORES = {
    "trails.csv": AccuracySummary(0.97, 0.92, 0.965),
    "trails-hard.csv": AccuracySummary(0.97, 0.92, 0.97),
    "trails-one-site.csv": AccuracySummary(0.96, 0.94, 0.975),
    "trails-habits.csv": AccuracySummary(0.97, 0.92, 0.97),
    "trails-faint.csv": AccuracySummary(0.97, 0.92, 0.97),
    "trails-steep.csv": AccuracySummary(0.97, 0.92, 0.97),
    "trails-few.csv": AccuracySummary(0.96, 0.9, 0.96),
}
MIN_CONFIDENT_RIGHT_SHARE = 0.95
MIN_RIGHT_CONFIDENT_SHARE = 0.5
HABIT_GATE_SUITES = ("qt", "gtk")
"""With the default suites, `--check` runs the habit logs on these only, to bound its time."""


class TrialResult(NamedTuple):
    """The result of one trial on one log of one suite."""

    trial: str
    log: str
    scores: dict[str, Score]
    spurious_topics: list[str]
    precisions: list[tuple[float, float]]


def run_suite(directory: Path, logs: list[str], trials: list[Trial]) -> Iterator[TrialResult]:
    truth_rows = read_rows(directory / "truth.jsonl")
    truth, intents = group_by_entity(truth_rows), {row["intent"] for row in truth_rows}
    with tempfile.TemporaryDirectory() as temporary_directory:
        for log in (log for log in logs if (directory / log).exists()):
            for trial in trials:
                rows = run_trial(trial, directory / log, intents, Path(temporary_directory))
                answers = group_by_entity(rows)
                scores = score_answers(truth, answers)
                f1s = ", ".join(f"{topic.partition(':')[2]} {score.f1:.3f}" for topic, score in scores.items())
                print(f"{directory.parent.name}/{directory.name}/{log}, {trial.name}: {f1s}", file=sys.stderr)
                yield TrialResult(
                    trial.name, log, scores, find_spurious_topics(truth, answers), compute_precisions(truth, rows)
                )


def average_by_topic(results: list[TrialResult]) -> dict[str, Score]:
    """Return each topic's mean score over the random seeds."""
    scores_by_topic = defaultdict(list)
    for result in results:
        for topic, score in result.scores.items():
            scores_by_topic[topic].append(score)
    return {topic: average_scores(scores) for topic, scores in sorted(scores_by_topic.items())}


def summarize_results(results: list[TrialResult]) -> AccuracySummary:
    topics = average_by_topic(results).values()
    return AccuracySummary(average_scores(topics).f1, min(topic.f1 for topic in topics), average_scores(topics).top10)


def format_spurious_topics(results: list[TrialResult]) -> str:
    return ", ".join(sorted({topic for result in results for topic in result.spurious_topics}))


def find_gate_failures(log: str, results: list[TrialResult]) -> Iterator[str]:
    for metric, score, min_score in zip(
        AccuracySummary._fields, summarize_results(results), MIN_SCORES[log], strict=True
    ):
        if score < min_score:
            yield f"{log}: {metric} is {score:.3f}, below the minimum of {min_score}"
    if spurious := format_spurious_topics(results):
        yield f"{log}: no page serves {spurious}, but answers were published"
    right_share, confident_share = compute_calibration(answer for result in results for answer in result.precisions)
    if right_share < MIN_CONFIDENT_RIGHT_SHARE:
        yield f"{log}: {right_share:.1%} of the confident answers are right, below {MIN_CONFIDENT_RIGHT_SHARE:.0%}"
    if confident_share < MIN_RIGHT_CONFIDENT_SHARE:
        yield f"{log}: {confident_share:.1%} of the right answers are confident, below {MIN_RIGHT_CONFIDENT_SHARE:.0%}"


def print_scores(groups: dict[tuple[str, str], list[TrialResult]]) -> None:
    def format_cells(values: tuple[float, ...]) -> list[str]:
        return [f"{value:.3f}" for value in values]

    print_table(
        ["Log", "Method", "Topic", "Top-10 accuracy", "Precision", "Recall", "F1"],
        (
            [*key, topic, *format_cells(score)]
            for key, group in groups.items()
            for topic, score in average_by_topic(group).items()
        ),
    )
    print_table(
        ["Log", "Method", "Mean F1", "Worst topic's F1", "Mean top-10 accuracy", "Wrongly answered"],
        (
            [*key, *format_cells(summarize_results(group)), format_spurious_topics(group) or "none"]
            for key, group in groups.items()
        ),
    )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    add_suite_options(parser)
    parser.add_argument("--logs", nargs="+", choices=LOGS, default=LOGS, help="default: all")
    parser.add_argument("--method", choices=["default", "paper"], default="default")
    for flag, text in {
        "--ablate": "also run with each refinement turned off in turn",
        "--nonsense-intents": "rename every intent to a nonsense word",
        "--single-intent": "run each intent alone in its log",
        "--confidence": "compare each band of confidence with its share of right answers",
        "--check": "fail if a score is below its minimum, or if a topic that no page serves is answered",
    }.items():
        parser.add_argument(flag, action="store_true", help=text)
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    method = Method.from_preset(args.method)
    trials = [
        trial._replace(nonsense_intents=args.nonsense_intents, single_intent=args.single_intent)
        for trial in [Trial(args.method, method), *(make_ablation_trials(method) if args.ablate else [])]
    ]
    groups = defaultdict(list)
    for directory in select_suites(args):
        is_reduced = args.check and not (args.suites or args.suites_from) and directory.name not in HABIT_GATE_SUITES
        logs = [log for log in args.logs if not (is_reduced and log in HABIT_LOGS)]
        for result in run_suite(directory, logs, trials):
            groups[result.log, result.trial].append(result)
    if not groups:
        raise SystemExit("None of these suites has one of these logs")
    print_scores(groups)
    unablated = {log: group for (log, trial), group in groups.items() if trial == args.method}
    if args.confidence:
        print_bands(answer for group in unablated.values() for result in group for answer in result.precisions)
    if args.check and (
        failures := [line for log, group in unablated.items() for line in find_gate_failures(log, group)]
    ):
        raise SystemExit("\n".join(failures))


if __name__ == "__main__":
    main()
