"""Distinguish a typing error from another name that is one edit away, such as Alien and Aliens."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from struclick_shared.text.names import split_words

# A shorter key is too often one edit from another real name. A substitution gives one most often: Taken and Token.
_MIN_TRANSPOSED_KEY_LENGTH = 4
_MIN_DOUBLED_KEY_LENGTH = 5
_MIN_EDITED_KEY_LENGTH = 6
_MIN_SUBSTITUTED_KEY_LENGTH = 8
_MIN_EDITED_WORD_LENGTH = 4
_MIN_WORD_LENGTH_FOR_LAST_LETTER = 7
_ROMAN_NUMERAL = re.compile(r"[ivx]+")


def find_mistyped_word(typed_words: Sequence[str], spelling: str) -> str | None:
    """Return the one of `typed_words` that has a typing error if they are a misspelling of `spelling`, else None."""
    typed_key, words = "".join(typed_words), _split_at_capitals(spelling)
    key = "".join(words)
    if typed_key == key or not typed_key:
        return None
    index = next(index for index, (typed, letter) in enumerate(zip_longest(typed_key, key)) if typed != letter)
    is_doubled = index > 0 and typed_key[index - 1 :] == key[index - 1] + key[index - 1 :]
    is_undoubled = index > 0 and key[index - 1 :] == typed_key[index - 1] + typed_key[index - 1 :]
    typed_word, _ = _locate_word(typed_words, index - is_undoubled)
    word, offset = _locate_word(words, index - is_doubled)
    typed_tail, tail = typed_key[index:], key[index:]
    if not (typed_tail[:1] + tail[:1]).isalpha() or any(map(_ROMAN_NUMERAL.fullmatch, (word, typed_word))):
        return None
    if len(tail) > 1 and typed_tail == tail[1::-1] + tail[2:]:
        is_inside = 0 < offset < len(word) - 2
        is_error = (
            len(word) > 2
            and offset < len(word) - 1
            and len(key) >= (_MIN_TRANSPOSED_KEY_LENGTH if is_inside else _MIN_EDITED_KEY_LENGTH)
        )
    elif min(len(word), len(typed_word) + 1) < _MIN_EDITED_WORD_LENGTH:
        is_error = False
    elif is_doubled or (is_undoubled and offset > 0):
        is_error = len(key) >= _MIN_DOUBLED_KEY_LENGTH
    elif offset == 0 or not tail:
        is_error = False
    elif typed_tail[1:] == tail:
        is_error = len(key) >= _MIN_EDITED_KEY_LENGTH
    elif offset == len(word) - 1 and (len(word) < _MIN_WORD_LENGTH_FOR_LAST_LETTER or word[-1] == "s"):
        is_error = False
    else:
        is_omission, is_substitution = typed_tail == tail[1:], typed_tail[1:] == tail[1:]
        min_length = _MIN_EDITED_KEY_LENGTH if is_omission else _MIN_SUBSTITUTED_KEY_LENGTH
        is_error = (is_omission or is_substitution) and len(key) >= min_length
    return typed_word if is_error else None


def _split_at_capitals(spelling: str) -> list[str]:
    """Return the words of `spelling`. A capital starts a word, unless all letters are capitals."""
    spaced = spelling if spelling.isupper() else "".join(f" {c}" if c.isupper() else c for c in spelling)
    return split_words(spaced)


def _locate_word(words: Sequence[str], index: int) -> tuple[str, int]:
    """Return the word at `index` of the joined `words`, or else the last word, and the offset of `index` in it."""
    for word in words[:-1]:
        if index < len(word):
            return word, index
        index -= len(word)
    return words[-1], index
