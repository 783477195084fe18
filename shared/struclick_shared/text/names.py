"""Tokenization and keys of names and queries, which ignore case, accents, spacing and punctuation."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum

type Words = tuple[str, ...]

# Marks on Latin and Greek letters are accents. Arabic and Hebrew vowel marks, and the hamza on an alef, are rarely
# typed. In other scripts marks distinguish words, and are retained.
_ACCENTS = re.compile(
    r"(?<=[a-zA-Z\u0370-\u03ff])[\u0300-\u036f]+"
    r"|(?<=\u0627)[\u064b-\u0655]+|[\u064b-\u0652\u0640\u0670\u0591-\u05bd\u05c1\u05c2]+"
)
_BASE_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "ё": "е"})
_UNSPACED_RANGES = r"\u3040-\u30ff\u3400-\u9fff"
_VOWEL_SIGN_RANGES = r"\u0900-\u0963\u0966-\u0eff"
UNSPACED_CHARACTER = re.compile(rf"[{_UNSPACED_RANGES}]")
# Chinese and Japanese have no spaces, so each character is a word. A trailing + or # distinguishes C++ and C# from C.
WORD = re.compile(rf"[{_UNSPACED_RANGES}]|(?:[^\W_{_UNSPACED_RANGES}]|[{_VOWEL_SIGN_RANGES}])+(?:[+#]+(?!\w))?")
_ASCII_WORD = re.compile(r"[a-z0-9]+(?:[+#]+(?!\w))?")
_QUALIFIER = re.compile(r"(?<=\S)\s+\(([^()]*)\)\s*$")
_SPACE_IN_UNSPACED_TEXT = re.compile(rf"(?<=[{_UNSPACED_RANGES}]) | (?=[{_UNSPACED_RANGES}])")


class NameKind(IntEnum):
    """How a key refers to an entity. Where entities share a key, the lowest kind wins. Publications store the value."""

    OWN = 0
    ALIAS = 1
    SHORTENED = 2
    """The name with one word of its qualifier: "Psycho 1960"."""
    TAIL = 3
    """The name's last words: "Hanks". Used for suggestions only."""
    LEARNED = 4
    """What searchers typed before they opened the entity's page. A query with it counts as corrected."""


def split_words(text: str) -> list[str]:
    """Return the words of `text` in lower case and without accents. Text with no word, such as "!!!", is retained."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower()) or text.split()
    unaccented = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    folded = unicodedata.normalize("NFC", unaccented).casefold().translate(_BASE_LETTERS)
    return WORD.findall(folded) or folded.split()


def make_name_key(name: str) -> str:
    """Return a key that is equal for "Ui.Panel", "UiPanel" and "ui panel"."""
    return "".join(split_words(name))


def split_qualifier(name: str) -> tuple[str, str]:
    """Split "Psycho (1960 film)" into "Psycho" and "1960 film"."""
    match = _QUALIFIER.search(name) if ")" in name else None
    return (name[: match.start()], match[1]) if match else (name, "")


def make_entity_key(name: str) -> str:
    """Return the key of `name` without its qualifier, which namesakes share."""
    return make_name_key(split_qualifier(name)[0])


def iterate_name_forms(name: str, aliases: Iterable[str]) -> Iterator[tuple[str, NameKind, str]]:
    """Yield the key, kind and spelling of each form by which a query can name an entity, its own name first.

    The spelling is "" for a form that is derived from the qualifier's words.
    """
    for kind, spelling in [(NameKind.OWN, name), *((NameKind.ALIAS, alias) for alias in aliases)]:
        base_name, qualifier = split_qualifier(spelling)
        yield (key := make_name_key(base_name)), kind, base_name
        if qualifier:
            yield make_name_key(spelling), kind, spelling
            yield from ((key + word, NameKind.SHORTENED, "") for word in split_words(qualifier))


def strip_article(name_words: Sequence[str]) -> Sequence[str]:
    """Return `name_words` without a leading "the", which a query may omit."""
    return name_words[1:] if len(name_words) > 1 and name_words[0] == "the" else name_words


def restore_spelling(words: Sequence[str], text: str) -> str:
    """Return `words` as lower-case text, with the accents that they have in `text`."""
    spellings = {make_name_key(word): word for word in WORD.findall(unicodedata.normalize("NFKC", text).lower())}
    return _SPACE_IN_UNSPACED_TEXT.sub("", " ".join(spellings.get(word, word) for word in words))
