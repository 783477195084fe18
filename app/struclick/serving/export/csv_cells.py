"""CSV cells that a spreadsheet reads as text."""

_FORMULA_PREFIXES = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def quote_cell(text: str) -> str:
    """All text is quoted, because some spreadsheets split cells at a semicolon."""
    return f'"{escape_cell(text)}"'


def escape_cell(text: str) -> str:
    """Return `text` with doubled quotes, and a leading apostrophe if a spreadsheet would evaluate it as a formula."""
    if '"' in text:
        text = text.replace('"', '""')
    if text[:1].isalnum() or not (text.lstrip().startswith(_FORMULA_PREFIXES) or text.startswith(("\t", "\r"))):
        return text
    return f"'{text}"
