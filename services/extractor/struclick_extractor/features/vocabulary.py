"""The mapping from markup to conditions. Each condition is a column, with an index."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cache, lru_cache

from struclick_extractor.features.conditions import MAX_LABEL_LENGTH, Condition, LabelLocator
from struclick_extractor.xpath.expressions import (
    get_class_stem,
    is_xml_text,
    is_xpath_name,
    normalize_space,
    split_classes,
    strip_annotations,
)
from struclick_shared.text.intents import make_intent_key
from struclick_shared.text.names import split_words

_WORD = re.compile(r"[^\W\d_]{3,}|[\u3040-\u9fff]{2,}")
_IGNORED_ATTRIBUTE = re.compile(r"class|style|href|title|alt|src|srcset|width|height|on\w+")
_MAX_ATTRIBUTE_LENGTH = 60
MAX_POSITION = 12
MAX_PATH_STEPS = 20
_MAX_PHRASE_WORDS = 4


@lru_cache(maxsize=20_000)
def _normalize_label(raw_text: str) -> str:
    """Return the text as XPath compares it, or "" if it cannot be a label."""
    text = normalize_space(raw_text)
    return text if len(text) <= MAX_LABEL_LENGTH and _WORD.search(text) and is_xml_text(text) else ""


@lru_cache(maxsize=20_000)
def _make_label_key(text: str) -> str:
    return "".join(map(_make_word_key, split_words(strip_annotations(text))))


@lru_cache(maxsize=20_000)
def _make_word_key(word: str) -> str:
    return make_intent_key([word]) or word


def list_markup_conditions(tag: str, classes: str | None) -> list[Condition]:
    """Return the tag, classes and class stems of an element. A rule may negate these even if no seed satisfies them."""
    stems = {token: get_class_stem(token) for token in split_classes(classes)}
    conditions = [Condition("tag", tag=tag)] * (tag != "a")
    conditions += [Condition("stem", stem, tag) for stem in stems.values() if stem]
    conditions += [Condition("class", token, tag) for token, stem in stems.items() if not stem]
    return conditions if tag != "*" else []


class Vocabulary:
    """An open vocabulary (`conditions=None`) adds every condition that it is asked for; a closed one has `conditions`.

    Whether a node satisfies a condition never depends on the vocabulary's other conditions, so topics can share one.
    """

    def __init__(self, conditions: Iterable[Condition] | None = None) -> None:
        self.is_open = conditions is None
        self.columns = {condition: column for column, condition in enumerate(dict.fromkeys(conditions or ()))}
        self.locators = {condition.locator for condition in self.columns if condition.is_label}
        self._label_columns: dict[LabelLocator, dict[str, int]] = defaultdict(dict)
        self._word_columns: dict[LabelLocator, dict[str, int]] = defaultdict(dict)
        self._id_words: dict[str, list[Condition]] = defaultdict(list)
        self._attribute_names: dict[str, set[str]] = defaultdict(set)
        for condition, column in self.columns.items():
            if condition.is_label:
                columns = self._label_columns if condition.kind == "label" else self._word_columns
                columns[condition.locator][condition.value] = column
            if condition.kind == "id-word":
                self._id_words[condition.tag].append(condition)
            if condition.attribute:
                self._attribute_names[condition.tag].add(condition.attribute)
        # A site's template repeats, so most calls are cache hits.
        words = list({*columns for columns in self._word_columns.values()})
        self._find_words = cache(lambda text: list(filter(text.__contains__, words)))
        self.list_attribute_columns = cache(self._find_attribute_columns)

    def has_locator(self, locator: LabelLocator) -> bool:
        return self.is_open or locator in self.locators

    def get_attribute_names(self, tag: str) -> Collection[str] | None:
        """Return None for all attributes."""
        return None if self.is_open and tag != "*" else self._attribute_names[tag]

    @staticmethod
    def can_test_attribute(name: str) -> bool:
        return is_xpath_name(name) and not _IGNORED_ATTRIBUTE.fullmatch(name)

    def list_class_columns(self, tag: str, classes: str | None) -> list[int]:
        tokens = split_classes(classes) if tag != "*" else []
        conditions = list_markup_conditions(tag, classes) + [Condition("class", token, tag) for token in tokens]
        # XPath tests a stem as a prefix, which a class without a hash can also have.
        for token in () if self.is_open else tokens:
            ends = (index + 1 for index, character in enumerate(token) if character in "-_:")
            conditions += [Condition("stem", token[:end], tag) for end in ends]
        return self._list_columns(conditions)

    def list_position_columns(self, tag: str, index: int) -> list[int]:
        # The first `li` elements get most clicks, and must not be learned as a list of their own.
        is_testable = tag not in ("li", "*") and index < MAX_POSITION
        return self._list_columns([Condition("position", str(index + 1), tag)] * is_testable)

    def list_path_columns(self, tags: Sequence[str]) -> list[int]:
        """Return the columns of the tag path `tags` and of its suffixes of one to three steps."""
        return self._list_columns(Condition("path", "/".join(tags[-size:])) for size in (1, 2, 3, MAX_PATH_STEPS))

    def list_label_columns(self, locator: LabelLocator, raw_text: str) -> list[int]:
        if not (text := _normalize_label(raw_text)):
            return []
        if not self.is_open:
            word_columns = self._word_columns[locator]
            columns = (
                [word_columns[word] for word in self._find_words(text) if word in word_columns] if word_columns else []
            )
            label_columns = self._label_columns[locator]
            column = label_columns.get(_make_label_key(text)) if label_columns else None
            return columns if column is None else [*columns, column]
        conditions = [Condition("label", _make_label_key(text), locator=locator)]
        # A word of running text, or of the page's title, does not identify a list.
        if not locator.tag.endswith("h1") and (locator.is_heading or text.count(" ") < _MAX_PHRASE_WORDS):
            conditions += [Condition("word", word, locator=locator) for word in _WORD.findall(strip_annotations(text))]
        return self._list_columns(conditions)

    def _find_attribute_columns(self, tag: str, name: str, value: str) -> list[int]:
        if len(value) > _MAX_ATTRIBUTE_LENGTH or not is_xml_text(value):
            return []
        conditions = [Condition("attribute", value, tag, name)]
        if name == "id" and self.is_open:
            conditions += [Condition("id-word", word, tag, name) for word in _WORD.findall(value) if word != value]
        elif name == "id":
            conditions += [condition for condition in self._id_words[tag] if condition.value in value]
        return self._list_columns(conditions)

    def _list_columns(self, conditions: Iterable[Condition]) -> list[int]:
        if self.is_open:
            return [self.columns.setdefault(condition, len(self.columns)) for condition in dict.fromkeys(conditions)]
        return [self.columns[condition] for condition in dict.fromkeys(conditions) if condition in self.columns]
