"""Pooling of the wordings of one intent, such as "cast" and "who stars in", into one topic."""

from collections.abc import Collection, Iterable, Sequence
from copy import replace
from itertools import product

from struclick_shared.models.report import TopicStatistics
from struclick_shared.models.topic import make_topic_key, parse_topic
from struclick_shared.text.names import split_words
from struclick_shared.text.wordings import list_content_words
from struclick_summarizer.topics.join_evidence import (
    MIN_JOIN_EVIDENCE,
    MIN_TESTABLE_CLICKS,
    ListComparison,
    Pool,
    compute_join_evidence,
)
from struclick_summarizer.topics.wording_rules import WordingRules
from struclick_summarizer.topics.wording_text import is_same_text

_PLAIN_WORDING_WEIGHT = 5
type _Members = list[TopicStatistics]


class WordingPools:
    """Disjoint sets of discovered topics. Users' decisions and rare wordings with equal stems are applied at once."""

    def __init__(self, topics: Sequence[TopicStatistics], rules: WordingRules) -> None:
        self.rules = rules
        self._pools: list[_Members] = []
        for topic in sorted(topics, key=lambda topic: (-topic.clicks, -topic.trails, topic.topic)):
            if pool := next((pool for pool in self._pools if self._is_certain_member(topic, pool)), None):
                pool.append(topic)
            else:
                self._pools.append([topic])

    def join_by_clicks(self, comparisons: Sequence[ListComparison], separate_topics: Collection[str]) -> None:
        """Join each pool to the larger one whose list explains its clicks best. `separate_topics` keep their names."""
        heads: list[Pool] = []
        confirmed = {**comparison.confirmed_topics for comparison in comparisons}
        named_pools = [(self._merge_pool(pool), pool) for pool in self._pools]
        named_pools.sort(key=lambda pair: -confirmed.get(pair[0].topic, 0.0))
        named_pools.sort(key=lambda p: (p[0].topic not in separate_topics, p[0].topic not in confirmed, -p[0].clicks))
        for pool in (Pool(merged.topic, members) for merged, members in named_pools):
            candidates = [
                (compute_join_evidence(pool, head, comparisons, self.rules), head.members)
                for head in heads
                if pool.topic not in separate_topics and self._may_join(pool.members, head.members)
            ]
            evidence, members = max(candidates, key=lambda candidate: candidate[0], default=(0.0, []))
            if evidence >= MIN_JOIN_EVIDENCE:
                members += pool.members
            else:
                heads.append(pool)
        self._pools = [head.members for head in heads]
        self.rules.fixed_keys.update(map(make_topic_key, separate_topics))

    def join_as_published(self) -> None:
        pools: dict[str, _Members] = {}
        for pool in self._pools:
            pools.setdefault(make_topic_key(self.rules.get_published_name(pool[0])), []).extend(pool)
        self._pools = list(pools.values())

    def list_topics(self) -> list[TopicStatistics]:
        return sorted(
            map(self._merge_pool, self._pools), key=lambda row: (row.category, -row.clicks, -row.trails, row.intent)
        )

    def map_intents(self) -> dict[str, str]:
        """Return the intent under which each discovered topic is published."""
        return {
            topic.topic: intent for pool in self._pools for intent in [self._merge_pool(pool).intent] for topic in pool
        }

    def _is_certain_member(self, topic: TopicStatistics, pool: _Members) -> bool:
        if any(self.rules.are_joined(topic.topic, member.topic) for member in pool):
            return True
        return topic.clicks < MIN_TESTABLE_CLICKS and self._may_join([topic], pool) and is_same_text(topic, pool[0])

    def _may_join(self, pool: _Members, other_pool: _Members) -> bool:
        """A pin, a rejection or an example belongs to one name, so a pool can have only one topic with any."""
        pools = pool, other_pool
        return (
            pool[0].category == other_pool[0].category
            and all(members[0].intent not in members[0].category_nouns for members in pools)
            and not all(any(make_topic_key(t.topic) in self.rules.fixed_keys for t in members) for members in pools)
            and not any(self.rules.are_separated(topic.topic, other.topic) for topic, other in product(*pools))
        )

    def _merge_pool(self, pool: _Members) -> TopicStatistics:
        """Sum the pool's counts under its published name, or else under its most frequent plain wording."""
        category, ranked = pool[0].category, sorted(pool, key=lambda topic: -topic.trails)
        intent = self._select_name(ranked)
        wordings = [wording for topic in ranked for wording in (topic.intent, *topic.wordings)]
        other_keys = {make_topic_key(topic.topic) for other in self._pools if other is not pool for topic in other}
        known = self.rules.list_known_wordings(category, intent)
        wordings += (wording for wording in known if make_topic_key(f"{category}:{wording}") not in other_keys)
        return replace(
            pool[0],
            intent=intent,
            wordings=_deduplicate_wordings(intent, wordings),
            trails=sum(topic.trails for topic in pool),
            clicks=sum(topic.clicks for topic in pool),
            entities=max(topic.entities for topic in pool),
        )

    def _select_name(self, pool: _Members) -> str:
        best, published = max(pool, key=self._compute_name_priority), self.rules.published
        key = make_topic_key(best.topic)
        if key in published or key in self.rules.fixed_keys:
            return best.intent
        # These trails may lack the name of the published topic. The largest pool of its wordings gets that name.
        pool_by_name: dict[str, _Members] = {}
        for other in self._pools:
            for topic in other:
                name = self.rules.get_published_name(topic)
                if name not in pool_by_name or make_topic_key(name) == make_topic_key(topic.topic):
                    pool_by_name[name] = other
        names = (name for name, other in pool_by_name.items() if best in other and make_topic_key(name) in published)
        return parse_topic(next(names, best.topic)).intent

    def _compute_name_priority(self, topic: TopicStatistics) -> tuple[bool, bool, int]:
        key = make_topic_key(topic.topic)
        is_plain = len(split_words(topic.intent)) == len(list_content_words(topic.intent))
        return key in self.rules.fixed_keys, key in self.rules.published, topic.trails * _PLAIN_WORDING_WEIGHT**is_plain


def _deduplicate_wordings(intent: str, wordings: Iterable[str]) -> tuple[str, ...]:
    by_key: dict[str, str] = {}
    for wording in (intent, *wordings):
        by_key.setdefault(parse_topic(make_topic_key(f":{wording}")).intent, wording)
    return tuple(by_key.values())[1:]
