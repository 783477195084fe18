"""The query grammar of both learning and serving: a query is an entity's name with intent words on either side."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from struclick_shared.text.intents import (
    ARTICLES,
    MODIFIERS,
    REQUEST_WORDS,
    make_intent_key,
    mask_modifiers,
    normalize_intent,
)
from struclick_shared.text.names import Words, split_words

MAX_QUERY_WORDS = 40
MAX_INTENT_WORDS = 12
POSSESSIVE = re.compile(r"['’`´]s\b", re.IGNORECASE)
# Modifiers that are never the start or end of a name.
_UNAMBIGUOUS_PREFIX = re.compile(r"^(?:what are|list of)$|\b(?:\d+|starring|featuring)$")
_UNAMBIGUOUS_SUFFIXES = ("starring", "featuring")

_make_wording_key = lru_cache(maxsize=4096)(make_intent_key)


class Segmentation(NamedTuple):
    """One way to split a query's words into a name and the intent words before and after it."""

    before: Words
    name: Words
    after: Words

    @property
    def name_key(self) -> str:
        return "".join(self.name)

    @property
    def intent_key(self) -> str:
        """The key that all wordings of the intent share."""
        return normalize_intent(self.before + self.after)

    @property
    def wording_key(self) -> str:
        """The key of the intent as it was typed, with its modifiers and word order."""
        return _make_wording_key(self.before + self.after)


@cache
def list_name_spans(word_count: int) -> tuple[tuple[int, int], ...]:
    """Return each (start, end) that a name can occupy in a query of `word_count` words, longest first."""
    if word_count > MAX_QUERY_WORDS:
        return ()
    intent_lengths = range(min(word_count, MAX_INTENT_WORDS + 1))
    return tuple((start, word_count - length + start) for length in intent_lengths for start in range(length + 1))


def segment_query(words: Words) -> Iterator[Segmentation]:
    """Yield each segmentation of `words`, longest name first. The first is a bare name with no intent."""
    for start, end in list_name_spans(len(words)):
        yield Segmentation(words[:start], words[start:end], words[end:])


def is_name_delimited(segmentation: Segmentation, query: str) -> bool:
    """Return False if a stop word next to the name could be part of it: "The Who songs" is not about "Who"."""
    before, _, after = segmentation
    words, boundary = before + after, len(before)

    def is_ignored(index: int) -> bool:
        return _make_wording_key(words[:index] + words[index + 1 :]) == segmentation.wording_key

    # One stop word may connect the intent to the name, as in "songs by".
    if before and is_ignored(boundary - 1) and (before[-1] in ARTICLES or boundary == 1 or is_ignored(boundary - 2)):
        return False
    if not after or not is_ignored(boundary):
        return True
    if after[0] == "s":
        return bool(POSSESSIVE.search(query))
    return len(after) > 1 and after[0] not in ARTICLES - {"the"} and not is_ignored(boundary + 1)


def strip_modifiers(
    segmentation: Segmentation, query: str, pattern: re.Pattern[str] = MODIFIERS
) -> Segmentation | None:
    """Return `segmentation` without the modifiers that match `pattern`, or None if one could be part of the name.

    Praise next to a one-word name (Best Coast), and a request word next to any name (The Bucket List), is a modifier
    only if `query` has it in lower case and capitalizes the name. A number after the name may mark a sequel.
    """
    before, name, after = segmentation
    words, boundary = before + after, len(before)
    masked = mask_modifiers(words, pattern)
    if masked == words:
        return segmentation
    adjacent_indices = []
    if before and not masked[boundary - 1] and not _UNAMBIGUOUS_PREFIX.search(" ".join(before)):
        adjacent_indices.append(boundary - 1)
    if after and not masked[boundary] and after[0] not in _UNAMBIGUOUS_SUFFIXES:
        adjacent_indices.append(boundary)
    for index in adjacent_indices:
        needs_capitals = len(name) == 1 or not mask_modifiers(words, REQUEST_WORDS)[index]
        if words[index].isdigit() or (needs_capitals and not _is_separated_by_case(words[index], name[0], query)):
            return None
    return Segmentation(tuple(filter(None, masked[:boundary])), name, tuple(filter(None, masked[boundary:])))


def _is_separated_by_case(modifier: str, name_word: str, query: str) -> bool:
    tokens = query.split()
    return modifier in tokens and any(token[0].isupper() and split_words(token)[0] == name_word for token in tokens)
