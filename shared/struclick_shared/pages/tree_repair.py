"""Corrections for malformed HTML on which libxml2's tree differs from a browser's and would hide or corrupt a list."""

from lxml import etree

_HEAD_TAGS = frozenset(["base", "link", "meta", "noscript", "script", "style", "template", "title"])
_INLINE_TAGS = frozenset("a b big code em font i nobr s small span strong tt u".split())  # noqa: SIM905
# The open elements that each start tag closes implicitly, and the elements that it closes on the way.
_CLOSED_BY = {"li": ("li",), "dt": ("dt", "dd"), "dd": ("dt", "dd"), "tr": ("tr",)}
_SKIPPED_TAGS = _INLINE_TAGS | {"p", "td", "th"}


def repair_tree(root: etree._Element) -> None:
    _move_content_into_body(root)
    _unnest_rows(root)


def _move_content_into_body(root: etree._Element) -> None:
    """Move into the body the content that libxml2 leaves in the head (with no `<body>` tag) or after `</body>`."""
    head, body = (next(root.iterchildren(tag), None) for tag in ("head", "body"))
    leading = [] if head is None else [child for child in head if child.tag not in _HEAD_TAGS]
    trailing = [] if body is None else list(body.itersiblings())
    trailing += root.itersiblings()
    if leading or trailing:
        body = etree.SubElement(root, "body") if body is None else body
        body[:0] = leading
        body.extend(trailing)
        etree.strip_tags(body, "html", "head", "body")


def _unnest_rows(root: etree._Element) -> None:
    """Make rows siblings where libxml2 nests them after an unclosed inline tag, as in `<li><b>one<li>two`."""
    nested = [row for row in root.iter(*_CLOSED_BY) if row.getparent().tag in _INLINE_TAGS]  # type: ignore[union-attr, operator]
    for row in nested:
        ancestor = next(element for element in row.iterancestors() if element.tag not in _SKIPPED_TAGS)
        if ancestor.tag in _CLOSED_BY[str(row.tag)]:
            for element in reversed([row, *row.itersiblings()]):
                ancestor.addnext(element)
