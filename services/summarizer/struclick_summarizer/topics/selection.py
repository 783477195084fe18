"""Selection of the intents that are popular enough to be topics (the paper's Table 1), and of their spellings."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from struclick_shared.text.intents import make_intent_key, trim_intent
from struclick_shared.text.names import restore_spelling, split_words
from struclick_summarizer.trails.privacy import MAX_VISITOR_TRAILS_PER_TOPIC

MIN_ENTITY_COUNT = 3
MIN_VISITOR_COUNT = 3
MIN_ANONYMOUS_CLICK_COUNT = 5
MAX_TOPICS_PER_CATEGORY = 100
_MIN_MAJOR_INTENT_SHARE = 0.2
_LONG_TAIL_SHARE = 0.002
_MAX_LONG_TAIL_INTENT_COUNT = 20
_LONG_TAIL_ENTITY_FACTOR = 3
_MIN_WORDING_TRAIL_COUNT = 3
_MAX_ORDINARY_WORD_COUNT = 4
_MAX_ORDINARY_DIGIT_COUNT = 4
type TopicId = tuple[int, int]
"""A category's index and an intent's hash."""
type WordingCounts = Counter[tuple[str, str]]
"""Trail counts by an intent's normalized words and a query that shows their accents (or "")."""


class IntentStatistics(NamedTuple):
    category: int
    intent: int
    trail_count: int
    click_count: int
    entity_count: int
    visitor_count: int
    anonymous_trail_count: int
    """Anonymous trails are those whose visitor is unknown."""
    anonymous_click_count: int

    @property
    def topic_id(self) -> TopicId:
        return self.category, self.intent


def select_popular_intents(statistics: Sequence[IntentStatistics]) -> list[IntentStatistics]:
    """Return the intents that are topics. `statistics` must include the trails without an intent.

    In a large log, thousands of words each occur with a few entities by chance. An intent with a small share of its
    category's trails is therefore selected only if such intents are few, or if it has far more entities than they do.
    """
    topics = []
    for _, group in groupby(sorted(statistics), lambda row: row.category):
        rows = list(group)
        trail_count = sum(row.trail_count for row in rows)
        rows = [row for row in rows if row.intent and row.entity_count >= MIN_ENTITY_COUNT]
        rows = [row for row in rows if _has_several_searchers(row, trail_count)]
        min_trail_count = _LONG_TAIL_SHARE * trail_count
        tail_entity_counts = [row.entity_count for row in rows if row.trail_count < min_trail_count]
        min_entity_count = _LONG_TAIL_ENTITY_FACTOR * _get_cutoff(tail_entity_counts, _MAX_LONG_TAIL_INTENT_COUNT)
        rows = [row for row in rows if row.trail_count >= min_trail_count or row.entity_count >= min_entity_count]
        cutoff = _get_cutoff([row.trail_count for row in rows], MAX_TOPICS_PER_CATEGORY)
        topics += [row for row in rows if row.trail_count > cutoff]  # All intents that tie at the cutoff are left out.
    return topics


def may_be_personal(statistics: IntentStatistics, wordings: WordingCounts) -> bool:
    """Return True for a rare intent that is long or has many digits, as a name, address or phone number does.

    One person can appear as several visitors, so the visitor count does not exempt such an intent.
    """
    words = min((trim_intent(phrase.split()) for phrase, _ in wordings), key=lambda words: (len(words), words))
    return is_specific_text(words) and statistics.trail_count <= MAX_VISITOR_TRAILS_PER_TOPIC


def is_specific_text(words: Sequence[str]) -> bool:
    """Return True if `words` are many or have many digits."""
    word_count = sum(len(word) > 1 or word.isascii() for word in words)  # Each Chinese character is split as a word.
    return word_count > _MAX_ORDINARY_WORD_COUNT or sum(map(str.isdigit, "".join(words))) > _MAX_ORDINARY_DIGIT_COUNT


def count_spellings(wordings: WordingCounts) -> Counter[str]:
    """Return the trail count of each spelling of an intent, without the stop words at its ends."""
    counts: Counter[str] = Counter()
    for (phrase, query), count in wordings.items():
        counts[restore_spelling(trim_intent(phrase.split()), query)] += count
    return counts


def select_other_wordings(intent: str, spelling_counts: Counter[str]) -> tuple[str, ...]:
    """Return the frequent spellings whose keys differ from that of `intent`, the most frequent first."""
    spelling_by_key = {make_intent_key(split_words(intent)): intent}
    for spelling, count in sorted(spelling_counts.items(), key=lambda pair: (-pair[1], pair[0])):
        if count >= _MIN_WORDING_TRAIL_COUNT and sum(map(str.isdigit, spelling)) <= _MAX_ORDINARY_DIGIT_COUNT:
            spelling_by_key.setdefault(make_intent_key(split_words(spelling)), spelling)
    return tuple(spelling_by_key.values())[1:]


def _has_several_searchers(statistics: IntentStatistics, category_trail_count: int) -> bool:
    """Anonymous trails may all be one person's, so they must be numerous, or clicked and a major part of the log."""
    is_major = statistics.trail_count >= _MIN_MAJOR_INTENT_SHARE * category_trail_count
    return (
        statistics.visitor_count >= MIN_VISITOR_COUNT
        or statistics.anonymous_trail_count > MAX_VISITOR_TRAILS_PER_TOPIC
        or statistics.anonymous_click_count >= (MIN_VISITOR_COUNT if is_major else MIN_ANONYMOUS_CLICK_COUNT)
    )


def _get_cutoff(counts: Sequence[int], rank: int) -> int:
    """Return the largest of `counts` after the `rank` largest, or 0 if there is none."""
    return sorted(counts, reverse=True)[rank] if len(counts) > rank else 0
