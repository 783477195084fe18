"""What earlier publications and users' corrections prescribe for the wordings of a topic and for its name."""

from collections.abc import Collection

from struclick_shared.models.correction import Corrections
from struclick_shared.models.report import TopicReport, TopicStatistics
from struclick_shared.models.topic import make_topic_key


class WordingRules:
    """All keys are those of `make_topic_key`."""

    def __init__(self, published: Collection[TopicReport], corrections: Corrections) -> None:
        self.published = {make_topic_key(report.topic): report for report in published}
        topics = [record.topic for record in (*corrections.pinned, *corrections.rejected)]
        self.fixed_keys = set(map(make_topic_key, [*topics, *(example.topic for example in corrections.examples)]))
        """The topics that must keep their names, because a pin, a rejection or an example refers to them."""
        self._published_keys = {
            make_topic_key(f"{report.category}:{wording}"): key
            for key, report in self.published.items()
            for wording in report.wordings
        } | {key: key for key in self.published}
        self._joins = [rule for rule in corrections.wordings if rule.is_joined]
        self._joined_keys = {rule.wording_key: make_topic_key(rule.topic) for rule in self._joins}
        self._separated_keys = {
            (make_topic_key(rule.topic), rule.wording_key) for rule in corrections.wordings if not rule.is_joined
        }

    def are_separated(self, topic: str, other_topic: str) -> bool:
        keys = make_topic_key(topic), make_topic_key(other_topic)
        return keys in self._separated_keys or keys[::-1] in self._separated_keys

    def are_joined(self, topic: str, other_topic: str) -> bool:
        keys = {self._joined_keys.get(key, key) for key in map(make_topic_key, (topic, other_topic))}
        return len(keys) == 1 and not self.are_separated(topic, other_topic)

    def were_published_together(self, topic: str, other_topic: str) -> bool:
        key, other_key = (self._published_keys.get(make_topic_key(name)) for name in (topic, other_topic))
        return key is not None and key == other_key

    def get_published_name(self, topic: TopicStatistics) -> str:
        """Return the published topic that has `topic` as a wording, or else `topic`'s own name."""
        report = self.published.get(self._published_keys.get(make_topic_key(topic.topic), ""))
        return report.topic if report and not self.are_separated(topic.topic, report.topic) else topic.topic

    def list_known_wordings(self, category: str, intent: str) -> list[str]:
        """Return the wordings that a user joined to the topic or that it was published with, unless separated."""
        key = make_topic_key(f"{category}:{intent}")
        wordings = [rule.wording for rule in self._joins if make_topic_key(rule.topic) == key]
        wordings += self.published[key].wordings if key in self.published else ()
        return [text for text in wordings if (key, make_topic_key(f"{category}:{text}")) not in self._separated_keys]
