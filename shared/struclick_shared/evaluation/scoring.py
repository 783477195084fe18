"""Precision, recall and mismatches of one topic."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from struclick_shared.evaluation.item_matching import pair_items
from struclick_shared.models.evaluation import KnownAnswer, Mismatch, Score, SiteEvaluation, TopicEvaluation
from struclick_shared.models.item import Item, have_conflicting_qualifiers
from struclick_shared.publications.correction_filter import CorrectedPublication
from struclick_shared.publications.schema import StoredAnswer
from struclick_shared.text.names import make_entity_key, make_name_key
from struclick_shared.urls.domains import get_host, get_site
from struclick_shared.urls.keys import make_page_key

MAX_MISMATCH_COUNT = 10
_MAX_NAMES_PER_MISMATCH = 10


class _Comparison(NamedTuple):
    known: KnownAnswer
    url: str
    returned: list[Item]
    pairs: dict[int, int]

    @property
    def error_count(self) -> int:
        return len(self.known.items) + len(self.returned) - 2 * len(self.pairs)


class _AnswerFinder:
    def __init__(self, topic: CorrectedPublication) -> None:
        self._topic = topic

    def find_answer(self, known: KnownAnswer) -> StoredAnswer | None:
        """Return the answer that was read from the known URL, or else the best match of the known name."""
        publication, page_key = self._topic.publication, make_page_key(known.url) if known.url else ""
        matches = publication.find_by_name(make_name_key(known.entity)) or [
            match
            for match in publication.find_by_name(make_entity_key(known.entity))
            if not have_conflicting_qualifiers(known.entity, match.entity)
        ]
        matches.sort(key=lambda match: (match.entity != known.entity, match.kind, -match.popularity, match.number))
        answers = [self._topic.get_answer(match.number) for match in matches]
        if page_key:
            for answer in filter(None, answers):
                if page_key in answer.list_page_keys():
                    return answer
            if number := self._numbers_by_page_key.get(page_key):
                return self._topic.get_answer(number)
            # An answer from another page of the same site is that of a namesake.
            host = get_host(page_key)
            answers = [answer for answer in answers if answer and host not in map(get_host, answer.list_page_keys())]
        return next(iter(answers), None)

    @cached_property
    def _numbers_by_page_key(self) -> dict[str, int]:
        return {key: answer.number for answer in self._topic.iter_answers() for key in answer.list_page_keys()}


def score_topic(name: str, topic: CorrectedPublication | None, known_answers: Iterable[KnownAnswer]) -> TopicEvaluation:
    """Compare the answers of `topic`, which is None if it is not published, with `known_answers`."""
    finder = _AnswerFinder(topic) if topic else None
    comparisons, comparisons_by_site = [], defaultdict[str, list[_Comparison]](list)
    for known in known_answers:
        answer = finder.find_answer(known) if finder else None
        row = answer.decode_row() if answer else None
        items, sources = (row.items, row.sources) if row else ([], [])
        comparisons.append(_compare_items(known, known.url or next((url for url, *_ in sources), ""), items))
        url_by_site = {get_site(key): known.url} if known.url and (key := make_page_key(known.url)) else {}
        url_by_site |= {site: url for url, site, _ in reversed(sources)}
        for site, url in url_by_site.items():
            indexes = {index for index, source in enumerate(sources) if source[1] == site}
            site_items = [item for item in items if not indexes.isdisjoint(item.sources)]
            has_all_items = len(site_items) == len(items)
            comparison = comparisons[-1]._replace(url=url) if has_all_items else _compare_items(known, url, site_items)
            comparisons_by_site[site].append(comparison)
    return TopicEvaluation(
        topic=name,
        published=topic is not None,
        sites=tuple(
            SiteEvaluation(site=site, **_summarize_comparisons(group))
            for site, group in sorted(comparisons_by_site.items())
        ),
        fields=_score_fields(comparisons),
        **_summarize_comparisons(comparisons),
    )


def _compare_items(known: KnownAnswer, url: str, returned: list[Item]) -> _Comparison:
    return _Comparison(known, url, returned, pair_items(known.items, returned))


def _summarize_comparisons(comparisons: Sequence[_Comparison]) -> dict[str, Any]:
    """Return the fields of an `AnswerScore`."""
    worst = heapq.nlargest(MAX_MISMATCH_COUNT, comparisons, key=lambda comparison: comparison.error_count)
    return {
        "expected": sum(len(comparison.known.items) for comparison in comparisons),
        "returned": sum(len(comparison.returned) for comparison in comparisons),
        "correct": sum(len(comparison.pairs) for comparison in comparisons),
        "entities": len(comparisons),
        "unanswered": sum(not comparison.returned for comparison in comparisons),
        "mismatches": tuple(_build_mismatch(comparison) for comparison in worst if comparison.error_count),
    }


def _build_mismatch(comparison: _Comparison) -> Mismatch:
    known, url, returned, pairs = comparison
    paired_indexes = set(pairs.values())
    missing = [item.name for index, item in enumerate(known.items) if index not in pairs]
    unexpected = [item.name for index, item in enumerate(returned) if index not in paired_indexes]
    return Mismatch(
        entity=known.entity,
        url=url,
        answered=bool(returned),
        missing_count=len(missing),
        unexpected_count=len(unexpected),
        missing=tuple(missing[:_MAX_NAMES_PER_MISMATCH]),
        unexpected=tuple(unexpected[:_MAX_NAMES_PER_MISMATCH]),
    )


def _score_fields(comparisons: Iterable[_Comparison]) -> dict[str, Score]:
    scores = defaultdict[str, Score](Score)
    for known, _, returned, pairs in comparisons:
        for index, item in enumerate(known.items):
            for field, expected_text in item.fields.items():
                text = returned[pairs[index]].fields.get(field, "") if index in pairs else ""
                is_correct = text and pair_items([Item(expected_text, [], 0, [])], [Item(text, [], 0, [])])
                scores[field] += Score(expected=1, returned=bool(text), correct=bool(is_correct))
    return dict(scores)
