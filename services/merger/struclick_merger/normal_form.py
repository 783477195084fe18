"""The paper's normal form of an item's name (section 3.4.5)."""

import re
from functools import lru_cache

lazy from nltk.stem.porter import PorterStemmer

from struclick_shared.text.names import split_words

_PARENTHESES = re.compile(r"\([^()]*\)")


def make_normal_form(name: str) -> str:
    """Return the sorted Porter stems of the words of `name` that are outside parentheses."""
    return " ".join(sorted(map(_stem_word, split_words(_PARENTHESES.sub(" ", name)) or split_words(name))))


@lru_cache(maxsize=500_000)
def _stem_word(word: str) -> str:
    return str(_create_stemmer().stem(word))


@lru_cache(maxsize=1)
def _create_stemmer() -> PorterStemmer:
    return PorterStemmer()
