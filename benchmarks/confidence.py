"""Confidence calibration: the share of right answers in each confidence band."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from statistics import fmean

from benchmarks.measure import print_table
from benchmarks.score import AnswersByTopic, get_topic, judge_items, make_entity_key

BAND_EDGES = [0.0, 0.5, 0.7, 0.8, 0.9, 0.95, 1.0]
MIN_CONFIDENT = 0.9
MIN_RIGHT_PRECISION = 0.5


def compute_precisions(truth: AnswersByTopic, rows: Iterable[dict]) -> list[tuple[float, float]]:
    """Return each answer's confidence and precision."""
    precisions = []
    for row in rows:
        marks = judge_items(row["items"], truth.get(get_topic(row), {}).get(make_entity_key(row["entity"]), []))
        precisions.append((row["confidence"], sum(marks) / len(marks)))
    return precisions


def compute_calibration(answers: Iterable[tuple[float, float]]) -> tuple[float, float]:
    """Return the share of the confident answers that are mostly right, and of the mostly right that are confident."""
    flags = [(confidence >= MIN_CONFIDENT, precision >= MIN_RIGHT_PRECISION) for confidence, precision in answers]
    return (
        fmean([is_right for is_confident, is_right in flags if is_confident] or [1]),
        fmean([is_confident for is_confident, is_right in flags if is_right] or [1]),
    )


def print_bands(answers: Iterable[tuple[float, float]]) -> None:
    bands = defaultdict(list)
    for answer in answers:
        bands[bisect_right(BAND_EDGES[1:-1], answer[0])].append(answer)
    rows = []
    for index, (low, high) in enumerate(pairwise(BAND_EDGES)):
        if band := bands[index]:
            means = [fmean(confidence for confidence, _ in band)]
            means += (fmean(precision >= limit for _, precision in band) for limit in (MIN_RIGHT_PRECISION, 1))
            rows.append([f"{low} to {high}", len(band), *(f"{mean:.1%}" for mean in means)])
    print_table(["Confidence", "Answers", "Mean confidence", "Mostly right", "No wrong item"], rows)
