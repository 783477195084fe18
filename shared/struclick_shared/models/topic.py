"""A topic, and the key that all its spellings share."""

from functools import lru_cache
from typing import NamedTuple

from struclick_shared.text.intents import make_intent_key
from struclick_shared.text.names import split_words


class Topic(NamedTuple):
    category: str
    intent: str


def parse_topic(topic: str) -> Topic:
    """Split CATEGORY:INTENT at the last colon."""
    category, _, intent = topic.rpartition(":")
    return Topic(category, intent)


@lru_cache(maxsize=8192)
def make_topic_key(topic: str) -> str:
    """Equal for "Band:Song" and "band:songs": users, and two runs, may word one topic differently."""
    category, intent = parse_topic(topic)
    return f"{category.casefold()}:{make_intent_key(split_words(intent)) or intent}"
