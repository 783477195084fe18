"""Textual similarity of the wordings of intents."""

from collections.abc import Set
from itertools import takewhile

from struclick_shared.text.intents import QUESTION_WORDS, make_intent_key, mask_modifiers
from struclick_shared.text.names import split_words

_MIN_STEM_LENGTH = 5
_MAX_SUFFIX_LENGTH = 2
_MAX_ADDED_SUFFIX_LENGTH = 3


def list_content_words(wording: str) -> frozenset[str]:
    """Return the singular forms of the words of `wording`, without stop words and modifiers."""
    words = filter(None, mask_modifiers(tuple(split_words(wording))))
    return frozenset(key for word in words if word not in QUESTION_WORDS and (key := make_intent_key([word])))


def have_same_stem(word: str, other: str) -> bool:
    """Return True for words that differ only in a short suffix, in any language: "directed" and "director"."""
    stem_length = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(word, other, strict=False))))
    is_extension = stem_length == min(len(word), len(other))
    max_length = stem_length + (_MAX_ADDED_SUFFIX_LENGTH if is_extension else _MAX_SUFFIX_LENGTH)
    return word == other or (stem_length >= _MIN_STEM_LENGTH and max(len(word), len(other)) <= max_length)


def contains_stems(words: Set[str], contained_words: Set[str]) -> bool:
    """Return True if `contained_words` is not empty, and each of them has the stem of one of `words`."""
    return bool(contained_words) and all(
        any(have_same_stem(word, other) for other in words) for word in contained_words
    )


def have_same_stems(words: Set[str], other_words: Set[str]) -> bool:
    return contains_stems(words, other_words) and contains_stems(other_words, words)
