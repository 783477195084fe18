"""Redaction of a page, so that a stored or displayed copy holds only what explains an answer."""

import re
from collections.abc import Collection, Iterable, Sequence
from html import escape

from lxml import etree

from struclick_shared.pages.linear_xpath import evaluate_xpath
from struclick_shared.pages.parsing import Page, parse_page
from struclick_shared.urls.credentials import strip_credentials
from struclick_shared.urls.keys import make_link_key, resolve_url

MASK_CHARACTER = "░"
"""Replaces each redacted character, because an XPath can test the length of a text."""
_MAX_MASK_LENGTH = 200
_MAX_LABEL_LENGTH = 120
_MAX_NODE_LENGTH = 300

_STRUCTURAL_ATTRIBUTES = frozenset(
    {"class", "id", "role", "rel", "itemprop", "itemtype", "colspan", "rowspan", "aria-labelledby", "aria-controls"}
)
_LINK_ATTRIBUTES = frozenset({"alt", "title", "aria-label"})
_HEADING_TAGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_LABEL_TAGS = (*_HEADING_TAGS, "th", "dt", "caption")
# Sites put the name of the signed-in user in these elements.
_SITE_FRAME_TAGS = ("header", "nav", "footer", "aside", "dialog")
_DATA_TAGS = ("script", "style", "template", "textarea", "select", "noscript", "iframe")
_VOID_TAGS = frozenset("area base br col embed hr img input link meta param source track wbr".split())  # noqa: SIM905
_XPATH_LITERAL = re.compile(r"""'([^']*)'|"([^"]*)\"""")
_XPATH_ATTRIBUTE = re.compile(r"(?:@|attribute::)([\w-]+)")
_XML_WHITESPACE = " \t\r\n"
_XML_WHITESPACE_RUN = re.compile(f"[{_XML_WHITESPACE}]+")


def find_clicked_links(page: Page, clicked_keys: Collection[str]) -> list[etree._Element]:
    """Return the links of `page` whose link key is in `clicked_keys`."""
    keys = set(clicked_keys) - {""}
    return [
        link for link in page.root.iter("a") if make_link_key(resolve_url(page.base, link.get("href", "x:"))) in keys
    ]


def select_elements(page: Page, xpath: str) -> list[etree._Element]:
    """Return the elements that `xpath` selects, and ignore any other result."""
    result = evaluate_xpath(xpath, page.root)
    return list(filter(etree.iselement, result)) if isinstance(result, list) else []


class PageRedactor:
    """Masks all text except the entity's name, headings, labels, `nodes`, `texts` and the literals of `xpath`."""

    def __init__(
        self, page: Page, xpath: str, name_xpath: str, nodes: Iterable[etree._Element], texts: Iterable[str] = ()
    ) -> None:
        entity_name = str(page.root.xpath(f"normalize-space({name_xpath})")) if name_xpath else ""
        self.masker = _TextMasker([entity_name, *texts, *("".join(groups) for groups in _XPATH_LITERAL.findall(xpath))])
        # A wrapper can cut its value from a long text, whose remainder may be private.
        short_nodes = (
            node
            for node in nodes
            if node.tag == "a" or node.xpath("string-length(normalize-space())") <= _MAX_NODE_LENGTH
        )
        self.node_elements = {element for node in short_nodes for element in node.iter()}
        data_elements = {element for container in page.root.iter(*_DATA_TAGS) for element in container.iter()}
        label_elements = {element for label in _find_labels(page.root, entity_name) for element in label.iter()}
        self._readable_elements = (self.node_elements | label_elements) - data_elements

    def redact_text(self, text: str, parent: etree._Element | None) -> str:
        return text if not text.strip() or parent in self._readable_elements else self.masker.mask_text(text)


def redact_page(page: Page, xpath: str, name_xpath: str, clicked_keys: Collection[str]) -> str | None:
    """Return the HTML of `page` with all content masked that does not explain the elements that `xpath` selects.

    The result has the element tree, structural attributes, the clicked links, and the text that `PageRedactor` retains.
    Return None if `xpath` would select other elements in the result than in `page`.
    """
    selected = select_elements(page, xpath)
    redactor = PageRedactor(page, xpath, name_xpath, [*selected, *find_clicked_links(page, clicked_keys)])
    tested_attributes = {"href", *_XPATH_ATTRIBUTE.findall(xpath)}

    def redact_text(text: str | None, parent: etree._Element | None) -> str:
        return escape(redactor.redact_text(text, parent), quote=False) if text else ""

    def redact_attribute(element: etree._Element, name: str, value: str) -> str:
        if name == "href" and (element in redactor.node_elements or element.tag == "base"):
            value = strip_credentials(value)
        elif name not in _STRUCTURAL_ATTRIBUTES and not (
            name in _LINK_ATTRIBUTES and element in redactor.node_elements
        ):
            if name not in tested_attributes:
                return ""
            value = redactor.masker.mask_text(value)
        return f' {name}="{escape(value)}"'

    parts = []
    for event, element in etree.iterwalk(page.root, events=("start", "end")):
        tag = str(element.tag)
        if event == "start":
            attributes = "".join(redact_attribute(element, name, value) for name, value in element.items())
            parts += [f"<{tag}{attributes}>", redact_text(element.text, element)]
        else:
            parts += ["" if tag in _VOID_TAGS else f"</{tag}>", redact_text(element.tail, element.getparent())]
    html = "".join(parts)
    redacted_page = parse_page(page.url, html)
    redacted_indices = _index_elements(redacted_page, select_elements(redacted_page, xpath))
    return html if redacted_indices == _index_elements(page, selected) else None


def _find_labels(root: etree._Element, entity_name: str) -> list[etree._Element]:
    """Return the short headings and labels outside the site frame, from the heading with `entity_name` onwards."""
    texts = {label: str(label.xpath("normalize-space()")) for label in root.iter(*_LABEL_TAGS)}
    labels = list(texts)
    name_indices = (index for index, label in enumerate(labels) if entity_name in texts[label])
    return [
        label
        for label in labels[next(name_indices, 0) :]
        if len(texts[label]) <= _MAX_LABEL_LENGTH and next(label.iterancestors(*_SITE_FRAME_TAGS), None) is None
    ]


def _index_elements(page: Page, elements: list[etree._Element]) -> list[int]:
    selected, tags = set(elements), {str(element.tag) for element in elements}
    return [index for index, element in enumerate(page.root.iter(*tags)) if element in selected]


class _TextMasker:
    """Masks text except for `literals`. XPath's string tests for the literals give the same result afterwards."""

    def __init__(self, literals: Sequence[str]) -> None:
        self._literals = {" ".join(literal.split()) for literal in literals} - {""}
        self._joined_literals = "\n".join(self._literals)
        # The lookahead finds overlapping occurrences too.
        expressions = {literal: r"\s+".join(map(re.escape, literal.split())) for literal in self._literals}
        self._patterns = {literal: re.compile(f"(?=({expression}))") for literal, expression in expressions.items()}

    def mask_text(self, text: str) -> str:
        # Separators are retained. A literal can span several text nodes, as in `<b>Top</b> tracks`.
        normalized_text = " ".join(text.split())
        if not any(map(str.isalnum, text)) or normalized_text in self._joined_literals:
            return text
        patterns = [pattern for literal, pattern in self._patterns.items() if literal in normalized_text]
        if not patterns:
            return _mask_fragment(text)
        parts, offset = [], 0
        for start, end in sorted(match.span(1) for pattern in patterns for match in pattern.finditer(text)):
            parts += [_mask_fragment(text[offset:start]), text[max(offset, start) : end]]
            offset = max(offset, end)
        return "".join(parts) + _mask_fragment(text[offset:])


def _mask_fragment(text: str) -> str:
    """Mask `text`, except for leading and trailing whitespace. The length after `normalize-space()` is unchanged."""
    content = text.strip(_XML_WHITESPACE)
    length = len(_XML_WHITESPACE_RUN.sub(" ", content))
    return text.replace(content, MASK_CHARACTER * min(length, _MAX_MASK_LENGTH), 1)
