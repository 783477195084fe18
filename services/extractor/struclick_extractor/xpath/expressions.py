"""XPath 1.0 fragments that quote page text safely, and Python equivalents of XPath's string functions."""

import re
from functools import lru_cache

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")
_WHITESPACE = re.compile(r"[ \t\r\n]+")
_NON_XML_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def quote_literal(text: str) -> str:
    if "'" not in text:
        return f"'{text}'"
    if '"' not in text:
        return f'"{text}"'
    return "concat(" + ', "\'", '.join(f"'{part}'" for part in text.split("'")) + ")"


def is_xpath_name(name: str) -> bool:
    return _NAME.fullmatch(name) is not None


def is_xml_text(text: str) -> bool:
    return not _NON_XML_CHARACTER.search(text)


def normalize_space(text: str) -> str:
    """Apply XPath's `normalize-space`, which preserves no-break spaces."""
    return " ".join(text.split()) if text.isprintable() else _WHITESPACE.sub(" ", text).strip(" ")


def strip_annotations(label: str) -> str:
    """Return the text before the first bracket, which starts an edit link or a footnote mark. It is never empty."""
    return label.partition("[")[0].rstrip(" ") or label


def split_classes(classes: str | None) -> list[str]:
    return [token for token in _WHITESPACE.split(classes or "") if token and is_xml_text(token)]


@lru_cache(maxsize=20_000)
def get_class_stem(token: str) -> str:
    """Return the prefix before a build hash, such as `Track_row__` of `Track_row__x7Kq2`, or "" if there is none."""
    parts = re.split(r"(?<=[-_:])(?=[^-_:])", token)
    for index in range(1, len(parts)):
        if is_hash_like(parts[index].rstrip("-_:")):
            return "".join(parts[:index])
    return ""


def is_hash_like(text: str) -> bool:
    case_change_count = len(re.findall(r"(?=[a-z][A-Z]|[A-Z]{2})", text))
    return len(text) >= 4 and (bool(re.search(r"\d", text)) or 3 * case_change_count >= len(text))


def build_class_test(token: str) -> str:
    return f"contains(concat(' ', normalize-space(@class), ' '), {quote_literal(f' {token} ')})"


def build_stem_test(stem: str) -> str:
    return f"contains(concat(' ', normalize-space(@class)), {quote_literal(f' {stem}')})"
