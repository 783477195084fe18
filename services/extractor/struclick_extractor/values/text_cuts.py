"""Candidates for the regex and the separator that cut the expected values from a node's text."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from struclick_extractor.values.matching import CURRENCY_SYMBOLS, fold_text
from struclick_shared.text.names import UNSPACED_CHARACTER

_MAX_LABEL_LENGTH = 50
_MAX_SEPARATOR_LENGTH = 8
_MAX_SEGMENT_INDEX = 6
_LAST_DELIMITER = re.compile(r"\s*[^\w\s]+\s*$")
_FIRST_DELIMITER = re.compile(r"\s*[^\w\s]+\s?")
_LAST_WORD = re.compile(r"[^\W\d]+\W*$")
_FIRST_WORD = re.compile(r"\W*[^\W\d]+")
_LABEL_WORDS = re.compile(r"(?:[^\W\d]|\s)+")
_ENDS_WITH_LABEL = re.compile(r"[^:：]*[:：]\W*")
_NUMBER = r"\d(?:[\d.,]*\d)?"
_OUTSIDE_PARENTHESES = r"(?![^()]*\))"


class TextCut(NamedTuple):
    cost: float
    regex: str = ""
    separator: str = ""


def find_span(text: str, value: str, start: int = 0) -> tuple[int, int] | None:
    """Return the first span of whole words from `start` that equals `value`, apart from case and punctuation."""
    if (offset := text.find(value, start)) >= 0 and _is_boundary(text, offset, offset + len(value)):
        return offset, offset + len(value)
    key, folded, index = fold_text(value), fold_text(text[start:]), -1
    offsets = [offset for offset in range(start, len(text)) for _ in fold_text(text[offset])] if key in folded else []
    while key and (index := folded.find(key, index + 1)) >= 0:
        if _is_boundary(text, *(span := (offsets[index], offsets[index + len(key) - 1] + 1))):
            return span
    return None


def _is_boundary(text: str, *offsets: int) -> bool:
    pairs = (text[offset - 1 : offset + 1] for offset in offsets if 0 < offset < len(text))
    return not any((pair.isalpha() and not UNSPACED_CHARACTER.search(pair)) or pair.isdigit() for pair in pairs)


def propose_cuts(text: str, values: Sequence[str]) -> Iterator[TextCut]:
    """Yield the cuts for the first of `values`, and for the longest run of `values` that `text` has as a list."""
    spans: list[tuple[int, int]] = []
    for value in values:
        span = find_span(text, value, spans[-1][1] if spans else 0)
        if not span or (spans and span[0] - spans[-1][1] > _MAX_SEPARATOR_LENGTH):
            break
        has_currency = span[0] and text[span[0] - 1] in CURRENCY_SYMBOLS and text[span[0]].isdigit()
        spans.append((span[0] - bool(has_currency), span[1]))
    if spans:
        yield from _propose_regexes(text, *spans[0], separator="")
    if len(spans) > 1 and (gaps := {text[first[1] : second[0]] for first, second in pairwise(spans)} - {""}):
        yield from _propose_regexes(text, spans[0][0], spans[-1][1], _build_separator(gaps))


def _build_separator(gaps: set[str]) -> str:
    if all("\n" in gap for gap in gaps):
        return r"\n"
    if any("," in gap for gap in gaps):
        gaps = gaps | {", "} if "," not in gaps else gaps
    alternatives = "|".join(map(_escape_text, sorted(gaps, key=lambda gap: (-len(gap), gap))))
    return rf"\n|(?:{alternatives}){_OUTSIDE_PARENTHESES}"


def _propose_regexes(text: str, start: int, end: int, separator: str) -> Iterator[TextCut]:
    before, value, after = text[:start], text[start:end], text[end:]
    # A value of one line may have several on another page, each of which is then an item.
    separator = separator or ("" if "\n" in value else r"\n")
    if not before and not fold_text(after):
        yield TextCut(0.0, "", separator)
    body = r"([\s\S]+?)" if "\n" in value else "(.+?)"
    for prefix_cost, prefix in _propose_prefixes(before):
        if prefix != "^" and not fold_text(after):
            yield TextCut(prefix_cost + 0.5 * ("\n" not in value), prefix + r"([\s\S]+)", separator)
        for suffix_cost, suffix in _propose_suffixes(after, "\n" in value):
            yield TextCut(prefix_cost + suffix_cost, prefix + body + suffix, separator)
        if re.fullmatch(_NUMBER, value) and fold_text(after.partition("\n")[0]):
            yield TextCut(prefix_cost + 1.0, f"{prefix}({_NUMBER})", separator)


def _propose_prefixes(before: str) -> Iterator[tuple[float, str]]:
    if not before:
        yield 0.0, "^"
        return
    line = before.rstrip("\n").rpartition("\n")[2] + "\n" * before.endswith("\n")
    is_first_line = line == before
    if not fold_text(before):
        yield 0.2, rf"^(?:{_escape_text(before)})?"
    elif len(line) <= _MAX_LABEL_LENGTH:
        # Text that has another delimiter than a colon is likelier a neighboring value than a label.
        cost = 0.4 if _ENDS_WITH_LABEL.fullmatch(line) else 0.9 if _LABEL_WORDS.fullmatch(line) else 2.5
        yield cost, ("^" if is_first_line else r"(?:^|\n)") + _escape_text(line)
    if is_first_line and line.rstrip().endswith(":") and line.count(":") == 1:
        yield 0.8, r"^[^:\n]+:\s*"
    if (word := _LAST_WORD.search(line)) and word.start():
        yield 0.9 if ":" in word[0] else 1.6, _escape_text(word[0])
    delimiter = _LAST_DELIMITER.search(before)
    delimiter_text = "\n" if before.endswith("\n") else delimiter[0] if delimiter else ""
    if delimiter_text == "\n":
        yield 1.2, r"(?:^|\n)"
    elif delimiter_text and before.count(delimiter_text) == 1:
        yield 1.2, _escape_text(delimiter_text)
    if delimiter_text and (count := before.count(delimiter_text)) <= _MAX_SEGMENT_INDEX:
        yield 1.3 + 0.3 * count + (not is_first_line), rf"^(?:[\s\S]*?{_escape_text(delimiter_text)}){{{count}}}"
        yield 1.6 + (not is_first_line), rf"^{'.*' if is_first_line else r'[\s\S]*'}{_escape_text(delimiter_text)}"


def _propose_suffixes(after: str, is_multiline: bool) -> Iterator[tuple[float, str]]:
    line = after.partition("\n")[0]
    end = "$" if is_multiline else r"(?:\n|$)"
    if not fold_text(line):
        if not is_multiline:
            yield 0.3, (f"(?:{_escape_text(line)})?" if line else "") + end
        elif word := _FIRST_WORD.match(after):
            yield 1.5, f"(?:{_escape_text(word[0])}|$)"
        return
    if delimiter := _FIRST_DELIMITER.match(line):
        yield 1.0, rf"(?:{_escape_text(delimiter[0])}|{end})"
        yield 1.1, _escape_text(delimiter[0])
        # Counting segments from the end of the line allows the value, or one before it, to contain the delimiter.
        if len(symbol := delimiter[0].strip()) == 1 and (count := line.count(symbol)) <= _MAX_SEGMENT_INDEX:
            yield 1.2, rf"(?: ?{re.escape(symbol)}[^{re.escape(symbol)}\n]*){{{count}}}{end}"
    if word := _FIRST_WORD.match(line):
        yield 1.4 + bool(delimiter), _escape_text(word[0])


def _escape_text(text: str) -> str:
    return re.escape(text).replace("\\ ", " ").replace("\\\n", r"\n")
