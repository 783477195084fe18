"""Signs that a topic's answers are wrong or outdated, each with the action to take."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import filterfalse, islice
from typing import NamedTuple

from struclick.serving.snapshot import StoreSnapshot
from struclick_shared.models.item import decode_items
from struclick_shared.models.report import TopicReport
from struclick_shared.models.wrapper import WrapperStatus
from struclick_shared.publications import AnswerRow
from struclick_shared.publications.correction_filter import AnswerCounts, CorrectedPublication

LOW_CONFIDENCE = 0.7
_MAX_LOW_CONFIDENCE_SHARE = 0.25
_MIN_CLICK_SHARE = 1 / 3
_MAJORITY_SHARE = 0.8
_MAX_SYMBOL_NAME_SHARE = 0.25
_MIN_ANSWER_COUNT = 5
"""Fewer answers can agree or differ by chance."""
_SAMPLE_SIZE = 200
_COMPARED_ANSWER_COUNT = 20
_SYMBOL_NAME = re.compile(r"\W+\d*\W*")


class Problem(NamedTuple):
    description: str
    advice: str
    wrapper_id: str = ""


class TopicHealth(NamedTuple):
    topic: str
    counts: AnswerCounts
    problems: list[Problem]

    @property
    def status(self) -> str:
        return "no answers" if not self.counts.entities else "weak" if self.problems else "no problem found"


@lru_cache(maxsize=1)
def assess_topics(snapshot: StoreSnapshot) -> dict[str, TopicHealth]:
    """Return the health of each topic: weak ones first, then those with no answers, then the others."""
    unpublished, results = snapshot.open_unpublished_reports(), []
    for name, publication in snapshot.open_reports().items():
        topic, problems = snapshot.topics.get(name), list(_check_run(publication.report))
        if topic:
            problems = [*_check_answers(snapshot, topic), *problems]
            if later := unpublished.get(name):
                description = f"A later run published nothing ({later.report.outcome}): {later.report.reason}"
                problems.append(
                    Problem(description, "These answers are older than that run. Fix its cause, and run again.")
                )
        results.append(TopicHealth(name, topic.counts if topic else AnswerCounts(), problems))
    results.sort(key=lambda health: (not health.problems, not health.counts.entities, -len(health.problems)))
    return {health.topic: health for health in results}


def list_least_confident(topic: CorrectedPublication, offset: int, count: int) -> list[AnswerRow]:
    answers = filter(None, (topic.get_answer(number) for _, number in topic.publication.list_confidences()))
    return [answer.decode_row() for answer in islice(answers, offset, offset + count)]


def _check_run(report: TopicReport) -> Iterator[Problem]:
    funnel = report.funnel
    if report.outcome != "published":
        advice = "Select examples on a saved page, or add trails, and run again. Withdraw the topic if it has no list."
        advice = advice if report.outcome == "empty" else "Fix the cause, and run again."
        yield Problem(report.reason or f"The run's outcome is {report.outcome}", advice)
    elif report.is_stale or any(entry.status is WrapperStatus.STALE for entry in report.wrappers):
        yield Problem(
            "Many answers could not be updated from the latest pages",
            "Check that the crawl is complete. If the site's markup changed, select examples or pin an XPath.",
        )
    if funnel.entities and funnel.clicks_matched < _MIN_CLICK_SHARE * funnel.clicks_sampled:
        yield Problem(
            f"Only {funnel.clicks_matched:,} of {funnel.clicks_sampled:,} clicked links are on their saved page",
            "Crawl the pages at the time of the log, after rendering if a script adds the links.",
        )


def _check_answers(snapshot: StoreSnapshot, topic: CorrectedPublication) -> Iterator[Problem]:
    confidences, report = topic.publication.list_confidences(), topic.publication.report
    if confidences and not topic.counts.entities:
        yield Problem("Corrections hide all answers", "Run again to learn other wrappers, or withdraw the topic.")
    sampled_answers = (topic.get_answer(number) for _, number in confidences[:: len(confidences) // _SAMPLE_SIZE + 1])
    if not (rows := [answer.decode_row() for answer in sampled_answers if answer]):
        return
    yield from _check_wrapper_items(rows)
    for other in snapshot.intents.by_category[report.category]:
        if other is not topic and _has_same_lists(rows[:: len(rows) // _COMPARED_ANSWER_COUNT + 1], other):
            yield Problem(
                f"Its lists are the same as those of {other.publication.topic}",
                "If the intents differ, one topic has the wrong list. Select an example for that one, or withdraw it.",
            )
    if (share := sum(row.confidence < LOW_CONFIDENCE for row in rows) / len(rows)) > _MAX_LOW_CONFIDENCE_SHARE:
        yield Problem(
            f"{share:.0%} of the answers have a confidence below {LOW_CONFIDENCE}",
            "Review the least confident answers. If they are wrong, select examples or reject the wrapper.",
        )
    agreements = [_do_sites_agree(row) for row in rows if len({site for _, site, _ in row.sources}) > 1]
    if len(agreements) >= _MIN_ANSWER_COUNT and agreements.count(False) >= _MAJORITY_SHARE * len(agreements):
        yield Problem(
            "The sites have no item in common for most entities",
            "Compare one answer's saved pages, and reject the wrapper that selects another list.",
        )
    click_count = sum(entry.score.click_count for entry in report.used_wrappers)
    if 0 < click_count < _MIN_CLICK_SHARE * report.funnel.clicks_matched:
        yield Problem(
            f"Its items received only {click_count:,} of {report.funnel.clicks_matched:,} follow-up clicks",
            "Searchers may want another list. Open a sample page to see what they clicked.",
        )


def _check_wrapper_items(rows: list[AnswerRow]) -> Iterator[Problem]:
    """Find the wrappers whose links are the same for most entities, or are symbols such as footnote marks."""
    name_sets: dict[tuple[str, str], list[set[str]]] = defaultdict(list)
    for row in rows:
        names: dict[tuple[str, str], set[str]] = defaultdict(set)
        for item in row.items:
            for index in item.sources if item.urls else ():
                names[row.sources[index][1:]].add(item.name)
        for key, name_set in names.items():
            name_sets[key].append(name_set)
    for (site, wrapper_id), sets in name_sets.items():
        counts = Counter(name for name_set in sets for name in sorted(name_set))
        repeated = [name for name, count in counts.items() if count >= _MAJORITY_SHARE * len(sets)]
        symbols = [name for name in counts if _SYMBOL_NAME.fullmatch(name)]
        advice = "If the list is right, block these items for every entity. Otherwise reject the wrapper."
        if len(sets) >= _MIN_ANSWER_COUNT and repeated:
            yield Problem(
                f"Most answers from {site} have the same items: {', '.join(repeated[:3])}", advice, wrapper_id
            )
        elif sum(counts[name] for name in symbols) > _MAX_SYMBOL_NAME_SHARE * counts.total():
            yield Problem(f"Many items from {site} are not names: {', '.join(symbols[:3])}", advice, wrapper_id)


def _has_same_lists(rows: list[AnswerRow], other: CorrectedPublication) -> bool:
    """Return True if `other` has nearly the same list for most of `rows`. It stops as soon as that is impossible."""

    def has_same_list(row: AnswerRow) -> bool:
        answers = filter(
            None, (other.get_answer(match.number) for match in other.publication.find_by_id(row.entity_id))
        )
        names, other_names = (
            {item.name for item in row.items},
            {item.name for answer in answers for item in decode_items(answer.items)},
        )
        return names <= other_names and 2 * len(names) > len(other_names)

    max_different_count = len(rows) - max(_MIN_ANSWER_COUNT, math.ceil(_MAJORITY_SHARE * len(rows)))
    return (
        max_different_count >= 0
        and next(islice(filterfalse(has_same_list, rows), max_different_count, None), None) is None
    )


def _do_sites_agree(row: AnswerRow) -> bool:
    return any(len({row.sources[index][1] for index in item.sources}) > 1 for item in row.items)
