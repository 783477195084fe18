"""Normalization of intents: "songs by", "best songs" and "show me the song list" are wordings of one intent.

All functions take words as `split_words` returns them.
"""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from struclick_shared.text.names import UNSPACED_CHARACTER, Words, split_words

ARTICLES = frozenset({"the", "a", "an", "all"})
# "to", "from", "about" and "near" carry meaning: flights to Oslo are not flights from Oslo.
STOP_WORDS = frozenset({"the", "of", "by", "for", "in", "at", "with", "s"})
_LEADING_STOP_WORDS = STOP_WORDS | ARTICLES
_AUXILIARY_VERBS = frozenset({"is", "are", "was", "were", "did", "does", "do", "has", "have", "been"})
QUESTION_WORDS = _AUXILIARY_VERBS | {"who", "what", "which", *"的是谁了の"}
"""Words that only make a question or a phrase of an intent. "When", "where" and "how" carry meaning."""
_FUNCTION_WORDS = _LEADING_STOP_WORDS | QUESTION_WORDS | {"that"}
# "Of" in other languages. It is retained when it is the intent's only word.
_GENITIVE_PARTICLES = frozenset({"de", "del", "des", "du", "di", "von", "van", "の", "的"})
_PHRASAL_VERBS = frozenset({"check in", "sign in", "log in", "built in", "plug in", "trade in"})
# These make word order significant: "pdf to word" is not "word to pdf".
_DIRECTIONAL_WORDS = frozenset({"to", "from", "into", "before", "after", "without", "not"})

_REQUEST = r"^(?:(?:what|who|which) (?:are|is|were|was|s)|show(?: me)?|find|list(?: of)?)|list$"
FIRST_REQUEST_WORDS = frozenset({"what", "who", "which", "show", "find", "list"})
# Items are ranked best first, so praise selects the same list.
_PRAISE = r"all(?: of)?|(?:the )?(?:top \d+|\d+ best|best|top|greatest|(?:most )?(?:popular|famous))"
REQUEST_WORDS = re.compile(rf"(?<!\S)(?:{_REQUEST})(?!\S)")
MODIFIERS = re.compile(rf"(?<!\S)(?:{_REQUEST}|{_PRAISE}|starring|featuring)(?!\S)")
"""Words that do not change which list is requested."""
_PLAIN_SPELLING_WEIGHT = 5

_SINGULARS_ENDING_IN_S = frozenset({"news", "goods", "https", "odds", "series", "alias", "canvas", "lens", "status"})
_IRREGULAR_PLURALS = {
    "people": "person",
    "children": "child",
    "indices": "index",
    "aliases": "alias",
    "statuses": "status",
    "buses": "bus",
    "lenses": "lens",
    "menus": "menu",
    "apis": "api",
    "quizzes": "quiz",
    "heroes": "hero",
    "ads": "ad",
    "cds": "cd",
    "eps": "ep",
}
_PLURAL_SUFFIX = re.compile(r"(?<=ss|sh)es$|(?<=x)es$|(?<=ch)es?$|(?<=[a-z]{2}[^isu])s$")
_DERIVATIONAL_SUFFIX = re.compile(r"(?<=\w{3})(?:(?:(?<=r)r|(?<=t)t)?(?:ed|ing|[eo]r|en)|e)$")
_IE_SUFFIX = re.compile(r"(?<=[a-z]{2})ies?$")


@lru_cache(maxsize=4096)
def normalize_intent(words: Words) -> str:
    """Return the key that all wordings of an intent share, or "" if `words` are all stop words.

    The key ignores modifiers, stop words at either end, English plurals and word order. It is never stored.
    """
    stems = _stem_words([word for word in mask_modifiers(words) if word])
    is_ordered = not _DIRECTIONAL_WORDS.isdisjoint(stems) or any(map(UNSPACED_CHARACTER.match, stems))
    return "".join(stems if is_ordered else sorted(stems))


def make_intent_key(words: Sequence[str]) -> str:
    """Return the key of one wording, which ignores only spacing, stop words at either end and English plurals.

    Publication file names and corrections depend on this key, so its value must never change.
    """
    return "".join(_stem_words(words))


def make_relation_key(words: Sequence[str]) -> str:
    """Return a key that is equal for "director", "who directed" and "that were directed by"."""
    stems = (_stem_plural(word) for word in words if word not in _FUNCTION_WORDS)
    return " ".join(_DERIVATIONAL_SUFFIX.sub("", stem) for stem in stems)


def make_agent_key(words: Sequence[str]) -> str:
    """Return the verb's stem if `words` ask for its agent, as "directors" and "who directs" do; otherwise "".

    "Reviews" and "who is following" have the stems of "reviewers" and "followers", but ask for other lists.
    """
    content_words = [word for word in words if word not in _FUNCTION_WORDS]
    if len(content_words) != 1:
        return ""
    is_verb = tuple(words[:2]) == ("who", *content_words) or tuple(words[-2:]) == (*content_words, "by")
    return make_relation_key(words) if is_verb or content_words[0].endswith(("er", "or", "ers", "ors")) else ""


@lru_cache(maxsize=4096)
def mask_modifiers(words: Words, pattern: re.Pattern[str] = MODIFIERS) -> Words:
    """Return `words` with "" for each word that `pattern` matches, or unchanged if no intent would remain."""
    masked_text, match_count = pattern.subn(lambda match: " " * match[0].count(" "), " ".join(words))
    masked_words = tuple(masked_text.split(" "))
    return masked_words if match_count and trim_intent(masked_text.split()) else words


def select_intent_spelling(counts: Mapping[str, int]) -> str:
    """Return the spelling that names an intent: the most frequent, with a preference for one without modifiers."""

    def get_weight(spelling: str) -> int:
        return counts[spelling] * (_PLAIN_SPELLING_WEIGHT if all(mask_modifiers(tuple(split_words(spelling)))) else 1)

    return min(counts, key=lambda spelling: (-get_weight(spelling), spelling))


def trim_intent(words: Sequence[str]) -> Sequence[str]:
    """Return `words` without the stop words at either end, which only connect the intent to the entity."""
    start, end = 0, len(words)
    while start < end and (
        words[start] in _LEADING_STOP_WORDS or (words[start] == "list" and "of" in words[start + 1 : start + 2])
    ):
        start += 1
    while start < end and words[end - 1] in STOP_WORDS and " ".join(words[start:end][-2:]) not in _PHRASAL_VERBS:
        end -= 1
    if end - start > 1 and words[end - 1] in _GENITIVE_PARTICLES:
        end -= 1
    if end - start > 1 and words[start] in _GENITIVE_PARTICLES:
        start += 1
    return words[start:end]


def is_plural(word: str) -> bool:
    return word.endswith("s") and _stem_plural(word) != word


def _stem_words(words: Sequence[str]) -> list[str]:
    return [_stem_plural(word) for word in trim_intent(words) if word != "the"]


def _stem_plural(word: str) -> str:
    """Return the stem that `word` shares with its English plural: "movie" and "movies" both give "movy"."""
    if word in _IRREGULAR_PLURALS:
        return _IRREGULAR_PLURALS[word]
    if word[-1:] not in "se" or word in _SINGULARS_ENDING_IN_S:
        return word
    return _PLURAL_SUFFIX.sub("", _IE_SUFFIX.sub("y", word))
