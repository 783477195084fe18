"""Reconcile topic names with their stored keys, which depend on the wording and not on the normalized intent."""

from collections.abc import Iterable, Mapping

from struclick_shared.text.intents import make_intent_key
from struclick_shared.text.names import split_words
from struclick_summarizer.topics.selection import IntentStatistics, TopicId


def select_topic_name(spelling: str, requested_wording: str | None) -> str:
    """Return `spelling`, unless the topic was requested under a wording with another stored key."""
    if requested_wording and _make_stored_key(requested_wording) != _make_stored_key(spelling):
        return requested_wording
    return spelling


def find_key_collisions(topics: Iterable[IntentStatistics], names: Mapping[TopicId, str]) -> dict[TopicId, TopicId]:
    """Map each topic to a larger one with the same stored key, if there is one: "tracklist" to "track list"."""
    topic_by_key: dict[tuple[int, str], TopicId] = {}
    collisions = {}
    for topic in sorted(topics, key=lambda topic: (-topic.trail_count, topic)):
        target = topic_by_key.setdefault((topic.category, _make_stored_key(names[topic.topic_id])), topic.topic_id)
        if target != topic.topic_id:
            collisions[topic.topic_id] = target
    return collisions


def _make_stored_key(wording: str) -> str:
    return make_intent_key(split_words(wording))
