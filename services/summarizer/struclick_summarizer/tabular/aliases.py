"""Splitting of alias cells, in which a comma may be a separator or part of a name."""

import re
from collections.abc import Iterable

from struclick_shared.text.names import split_words

_SEPARATOR = re.compile(r"[|;\n]")
_COMMA = re.compile(r"(?<!\d),|,(?!\d{3})")
# What follows the comma in "Earth, Wind & Fire", "Tyler, the Creator", "Beatles, The" or "Sammy Davis, Jr.".
_NAME_CONTINUATION = re.compile(r".*\s(?:&|\+|and|und|et|y)\s.*|\s*(?:the\s.*|(?i:the|an?|jr|sr|inc|ltd|llc)\.?\s*)")
_MIN_COMMA_CELL_SHARE = 1 / 3


def is_comma_separated(cells: Iterable[object], *, is_wikidata: bool) -> bool:
    """Return True if no cell of an alias column has another separator, and commas are too frequent to be in names.

    Wikidata's label service always separates aliases with commas.
    """
    texts = [cell for cell in cells if isinstance(cell, str) and cell.strip()]
    comma_cell_count = sum(bool(_COMMA.search(text)) for text in texts)
    return is_wikidata or (
        not any(map(_SEPARATOR.search, texts)) and comma_cell_count >= _MIN_COMMA_CELL_SHARE * len(texts)
    )


def split_aliases(cell: str, entity_name: str, *, split_at_commas: bool) -> list[str]:
    """Return the aliases in `cell`. The text up to the last part that continues a name is one alias."""
    parts = _COMMA.split(cell)
    # "Hanks, Tom" is the entity's own name, inverted.
    if not split_at_commas or _SEPARATOR.search(cell) or sorted(split_words(cell)) == sorted(split_words(entity_name)):
        return _SEPARATOR.split(cell)
    end = max((index for index, part in enumerate(parts) if _NAME_CONTINUATION.fullmatch(part)), default=0) + 1
    return [",".join(parts[:end]), *parts[end:]]
