"""Look up the published topics that an intent refers to."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain

from struclick_shared.publications.correction_filter import CorrectedPublication
from struclick_shared.text.entity_types import get_head_noun, list_type_synonyms
from struclick_shared.text.intents import (
    is_plural,
    make_agent_key,
    make_intent_key,
    make_relation_key,
    normalize_intent,
    trim_intent,
)
from struclick_shared.text.names import UNSPACED_CHARACTER, Words, make_name_key, split_words
from struclick_shared.text.typing_errors import find_mistyped_word

_LARGEST_TOPIC_COUNT = 2


class IntentIndex:
    """Topics by the wording that names them, and by their normalized intent.

    A category can have several topics of one intent, such as "songs" and "best songs" from different runs.
    """

    def __init__(self, topics: Iterable[CorrectedPublication]) -> None:
        self.wording_keys: dict[CorrectedPublication, str] = {}
        self.intent_keys: dict[CorrectedPublication, str] = {}
        by_wording, by_intent = defaultdict(list), defaultdict(list)
        for topic in topics:
            words = tuple(split_words(topic.publication.intent))
            self.wording_keys[topic], self.intent_keys[topic] = make_intent_key(words), normalize_intent(words)
            by_wording[self.wording_keys[topic]].append(topic)
            by_intent[self.intent_keys[topic]].append(topic)
        self.ranked_topics = sorted(self.wording_keys, key=_rank_topic)
        self.ranks = {topic: rank for rank, topic in enumerate(self.ranked_topics)}
        self.by_category: dict[str, list[CorrectedPublication]] = {}
        """The most requested topic first."""
        for topic in self.ranked_topics:
            self.by_category.setdefault(topic.publication.category, []).append(topic)
        # A topic's own name has priority over another topic's wording.
        for category, category_topics in self.by_category.items():
            for topic in category_topics:
                for words in (tuple(split_words(wording)) for wording in topic.publication.wordings[1:]):
                    for group in (by_wording[make_intent_key(words)], by_intent[normalize_intent(words)]):
                        if all(other.publication.category != category for other in group):
                            group.append(topic)
        self.by_wording = dict(by_wording)
        self.by_intent = {
            key: sorted(group, key=lambda topic: len(self.wording_keys[topic])) for key, group in by_intent.items()
        }
        self.equivalent_topics = {
            topic: [
                other_topic
                for other_topic in self.find_topics(self.intent_keys[topic], wording_key)
                if other_topic.publication.category != topic.publication.category
            ]
            for topic, wording_key in self.wording_keys.items()
        }
        """For each topic, the topics of other categories that have its intent."""
        self._nouns = {category: _list_category_nouns(group) for category, group in self.by_category.items()}
        self._noun_keys = {
            category: {make_intent_key([noun]) for noun in nouns} for category, nouns in self._nouns.items()
        }
        self._unspaced_nouns = {
            category: sorted(noun for noun in nouns if UNSPACED_CHARACTER.match(noun[1:]))
            for category, nouns in self._nouns.items()
        }
        """The nouns that `split_words` divides into characters."""
        self._largest_topics = {
            category: sorted(group, key=lambda topic: -topic.publication.entity_count)[:_LARGEST_TOPIC_COUNT]
            for category, group in self.by_category.items()
        }

    @cached_property
    def relation_keys(self) -> dict[CorrectedPublication, set[str]]:
        return {
            topic: {make_relation_key(split_words(wording)) for wording in topic.publication.wordings} - {""}
            for topic in self.ranked_topics
        }

    @cached_property
    def _wordings_by_length(self) -> dict[int, list[tuple[str, CorrectedPublication]]]:
        wordings = defaultdict(list)
        for topic in self.ranked_topics:
            for wording in topic.publication.wordings:
                wordings[len(make_name_key(wording))].append((wording, topic))
        return dict(wordings)

    @cached_property
    def _topics_by_agent_key(self) -> dict[str, list[CorrectedPublication]]:
        topics = defaultdict(list)
        for topic in self.ranked_topics:
            for key in filter(None, {make_agent_key(split_words(wording)) for wording in topic.publication.wordings}):
                topics[key].append(topic)
        return dict(topics)

    def find_similar_topics(self, words: Words) -> list[CorrectedPublication]:
        """Return the topics that have a wording of which `words` are a misspelling or an inflection.

        Return none if a category has several.
        """
        trimmed = trim_intent(words)
        length = sum(map(len, trimmed))
        topics = dict.fromkeys(
            topic
            for other_length in (length - 1, length, length + 1)
            for wording, topic in self._wordings_by_length.get(other_length, ())
            if trimmed and wording[0] == trimmed[0][0] and find_mistyped_word(trimmed, wording)
        ) or dict.fromkeys(self._topics_by_agent_key.get(make_agent_key(words), ()))
        return list(topics) if len({topic.publication.category for topic in topics}) == len(topics) else []

    def select_searched_topics(self, topics: Sequence[CorrectedPublication]) -> list[CorrectedPublication]:
        """Return the topics whose names are searched for one that resembles a name in `topics`.

        Each search is costly, so these are the first of `topics` in each category, and that category's largest.
        """
        first_topics = {topic.publication.category: topic for topic in reversed(topics)}
        groups = ((topic, *self._largest_topics[category]) for category, topic in first_topics.items())
        return list(dict.fromkeys(chain.from_iterable(groups)))

    def has_category_noun(self, words: Words) -> bool:
        """Return True if one of `words` is a category's noun, in the singular or the plural."""
        keys = {make_intent_key([word]) for word in words}
        if any(keys & noun_keys for noun_keys in self._noun_keys.values()):
            return True
        text = "".join(words)
        return not text.isascii() and any(noun in text for nouns in self._unspaced_nouns.values() for noun in nouns)

    def remove_noun_words(self, words: Words, category: str) -> Words:
        """Return `words` without the nouns of `category`, in the singular or the plural."""
        text = " ".join(words)
        for noun in self._unspaced_nouns[category]:
            text = text.replace(" ".join(noun), "")
        return tuple(word for word in text.split() if make_intent_key([word]) not in self._noun_keys[category])

    def remove_category_noun(self, query: str) -> Iterator[tuple[str, str]]:
        """Yield the category and the remaining query for each singular category noun in `query`.

        "Magnolia movie" is about one film, but "Batman movies" is not.
        """
        tokens = query.split()
        for index, key in enumerate(map(make_name_key, tokens)):
            for category, nouns in self._nouns.items():
                if key in nouns:
                    start = index - (index > 0 and tokens[index - 1].lower() == "the")
                    yield category, " ".join(tokens[:start] + tokens[index + 1 :])
        for category, unspaced_nouns in () if query.isascii() else self._unspaced_nouns.items():
            for head, noun, tail in map(query.rpartition, unspaced_nouns):
                if noun:
                    yield category, f"{head} {tail}".strip()

    def find_topics(self, intent_key: str, *wording_keys: str) -> list[CorrectedPublication]:
        """Return one topic per category: that of the first of `wording_keys` it has, else one with `intent_key`."""
        by_category: dict[str, CorrectedPublication] = {}
        for topics in (*map(self.by_wording.get, wording_keys), self.by_intent.get(intent_key)):
            for topic in topics or ():
                by_category.setdefault(topic.publication.category, topic)
        return list(by_category.values())


def _rank_topic(topic: CorrectedPublication) -> tuple[bool, int]:
    """Return a sort key that puts the most requested topic first, and one that is named for a category noun last."""
    return topic.publication.intent in topic.publication.category_nouns, -topic.publication.trail_count


def _list_category_nouns(topics: list[CorrectedPublication]) -> set[str]:
    """Return the learned nouns of one category's `topics`, and its last word in the singular with its synonyms."""
    word = get_head_noun(topics[0].publication.category)
    nouns = [*list_type_synonyms(word), *(noun for topic in topics for noun in topic.publication.category_nouns)]
    singulars = {word.removesuffix("s"), make_intent_key([word])} if is_plural(word) else {word}
    return {*map(make_name_key, nouns), *singulars}
