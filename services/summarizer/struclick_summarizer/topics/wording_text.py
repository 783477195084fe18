"""Comparison of two discovered wordings by their text alone."""

from struclick_shared.models.report import TopicStatistics
from struclick_shared.text.entity_types import list_type_synonyms
from struclick_shared.text.names import split_words
from struclick_shared.text.typing_errors import find_mistyped_word
from struclick_shared.text.wordings import contains_stems, have_same_stems, list_content_words

_MIN_SPELLING_TRAIL_RATIO = 5
"""The trail count of a correct spelling, relative to that of its misspelling."""


def list_intent_words(topic: TopicStatistics) -> frozenset[str]:
    """Return the wording's content words, without a noun that names the category: "movie" in "movie cast"."""
    words = list_content_words(topic.intent)
    return words - list_content_words(" ".join([topic.category, *topic.category_nouns])) or words


def is_same_text(topic: TopicStatistics, larger: TopicStatistics) -> bool:
    """Return True if `topic` has the stems of `larger`, or is a misspelling of it."""
    is_rare = _MIN_SPELLING_TRAIL_RATIO * topic.trails <= larger.trails
    is_misspelled = is_rare and find_mistyped_word(split_words(topic.intent), larger.intent)
    return bool(is_misspelled) or have_same_stems(list_intent_words(topic), list_intent_words(larger))


def is_same_entity_type(topic: TopicStatistics, other: TopicStatistics) -> bool:
    """Return True for two nouns of one type of entity, such as "films" and "películas"."""
    synonyms = list_type_synonyms(topic.intent)
    return bool(synonyms) and synonyms == list_type_synonyms(other.intent)


def contains_wording(topic: TopicStatistics, other: TopicStatistics) -> bool:
    return contains_stems(list_intent_words(topic), list_intent_words(other))
