"""The values that follow a page's labels. They are the examples for an intent that has no other."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice, pairwise, takewhile
from typing import NamedTuple

from struclick_extractor.values.candidates import Example
from struclick_extractor.values.document import Document, Element
from struclick_extractor.values.intent_words import compare_to_intent
from struclick_extractor.values.locators import LABEL_TAGS, MAX_LABEL_LENGTH
from struclick_extractor.values.matching import fold_text
from struclick_shared.models.item import Item
from struclick_shared.pages.node_text import HEADING_TAGS
from struclick_shared.pages.text_lines import BLOCK_TAGS

CLASS_NAME_SOURCE = "id or class"
_COLON = re.compile(r"\s*[:：]\s*")
_SUBLABEL = re.compile(r"([^:\d]{1,40}):(?: |$)")
_LABEL_CLASS = re.compile(r"(?i)label|title|heading|key|term|name")
_LIST_CONNECTORS = re.compile(r"(?:\W|and)*")
_FIELD_SEPARATOR = re.compile(" [/|·•] ")
_LETTER = re.compile(r"[^\W\d]")
_NAME_PREFIX = re.compile(r".*[-_](?=[A-Za-z])|[-_\d]+$")
_NAVIGATION_TAGS = ("nav", "footer", "button")
_MAX_SECTION_DEPTH = 3
_MAX_LIST_SIBLINGS = 12
_MAX_SECTION_LINES = 300
_MAX_NAMED_LINES = 40
_MIN_HELP_TEXT_LENGTH = 60
_MIN_LIST_TEXT_FRACTION = 0.3


class Label(NamedTuple):
    text: str
    element: Element


class _Section(NamedTuple):
    """The text that may be a label's value."""

    inline_values: list[str]
    """In the label's line."""
    lines: list[str]


@lru_cache(maxsize=100)
def find_labels(document: Document) -> list[Label]:
    """Return the short texts that end with a colon, are styled as labels, or start a line that has a link."""
    labels = []
    for node, following in pairwise(document.text_nodes):
        text, *rest = _COLON.split(" ".join(node.text[: 4 * MAX_LABEL_LENGTH].split()), maxsplit=1)
        if 0 < len(text) <= MAX_LABEL_LENGTH and (
            rest
            or _COLON.match(following.text)
            or not LABEL_TAGS.isdisjoint(
                element.tag for element in (node.parent, *islice(node.parent.iterancestors(), 1))
            )
            or node.parent.tag == "td"
            or _LABEL_CLASS.search(node.parent.get("class", ""))
            or (following.parent.tag == "a" and following.parent.getparent() is node.parent)
        ):
            labels.append(Label(text, node.parent))
    return [label for label in labels if not _is_navigation(label.element)]


def _is_navigation(element: Element) -> bool:
    return element.tag == "title" or next(element.iterancestors(*_NAVIGATION_TAGS), None) is not None


def find_label_examples(documents: Sequence[Document], category: str, intent: str) -> list[Example]:
    """Return the values after the label that names `intent` best. They must vary, as template text does not."""
    groups: dict[tuple[int, str, object], dict[Document, list[Label]]] = defaultdict(lambda: defaultdict(list))
    for document in documents:
        for label in find_labels(document):
            if match := compare_to_intent(label.text, intent, category):
                tag = next(label.element.iterancestors(*HEADING_TAGS), label.element).tag
                groups[match, fold_text(label.text).rstrip("s"), tag][document].append(label)
    # A label on a few pages only is chance, unless no better one exists and it is the intent itself.
    min_count = min(2, len(documents))
    keys = [key for key in groups if len(groups[key]) >= max(min_count, len(documents) / (10 if key[0] > 2 else 4))]
    is_plural = intent.endswith("s")  # Its list is likelier to be under a heading than after an equal inline label.
    scores = {
        key: (key[0] + 2 * len(groups[key]) / len(documents), is_plural and key[2] in HEADING_TAGS) for key in keys
    }
    for key in sorted(keys, key=scores.__getitem__, reverse=True):
        # "Production budget" is the budget only if the pages have no "Marketing budget".
        if key[0] <= 2 and any(other[0] == key[0] and other[1] != key[1] for other in keys):
            continue
        examples = read_label_values({document: labels[0] for document, labels in groups[key].items()})
        if len({tuple(example.names) for example in examples}) >= min_count:
            return examples
    examples = [
        Example(document, [Item(text, [], 0, []) for text in texts], source=CLASS_NAME_SOURCE)
        for document in documents
        if (texts := _read_named_values(document, intent))
    ]
    return examples if len({tuple(each.names) for each in examples}) >= max(min_count, len(documents) / 4) else []


def _read_named_values(document: Document, intent: str) -> list[str]:
    """Return the first list in an element whose id or class ends with the intent, or the text of the only such one."""
    containers = [
        element
        for element in document.page.root.iter()
        if _is_named(f"{element.get('id', '')} {element.get('class', '')}", intent)
        and element.tag not in ("html", "body")
        and not _is_navigation(element)
    ]
    for container in containers:
        texts = _read_list_items(document, [container]) if container.tag != "li" else []
        # A list that is a small part of the container's text is a remark on its content.
        if texts and sum(map(len, texts)) >= _MIN_LIST_TEXT_FRACTION * len(document.read_text(container)):
            return texts
    innermost = set(containers).difference(*(each.iterancestors() for each in containers))
    values = {_read_content_lines(document, container, intent) for container in innermost} - {()}
    lines = values.pop() if len(values) == 1 else ()
    # Several lines of which some have no letter are the cells of a grid.
    is_list = intent.endswith("s") and len(lines) <= _MAX_NAMED_LINES and all(map(_LETTER.search, lines))
    return list(lines) if is_list or (len(lines) == 1 and not _FIELD_SEPARATOR.search(lines[0])) else []


@lru_cache(maxsize=50_000)
def _is_named(names: str, intent: str) -> bool:
    return any(compare_to_intent(_NAME_PREFIX.sub("", name), intent) > 2 for name in names.split())


def _read_content_lines(document: Document, container: Element, intent: str) -> tuple[str, ...]:
    """Return the lines of `container` without its headings and labels."""
    headings = {document.read_text(heading) for heading in container.iterdescendants(*HEADING_TAGS)}
    lines = (line for line in document.read_text(container).splitlines() if fold_text(line) and line not in headings)
    return tuple(line for line in lines if not line.endswith(":") and compare_to_intent(line, intent) <= 2)


def _read_list_items(document: Document, containers: Sequence[Element]) -> list[str]:
    items = (item for container in containers for item in container.iter("li") if item.find(".//li") is None)
    return [text for item in items if fold_text(text := document.read_text(item).replace("\n", " "))]


def read_label_values(labels: dict[Document, Label]) -> list[Example]:
    """Return what follows one label on several pages: the rest of its line, or else the lines up to the next label."""
    sections = {document: _read_section(document, label) for document, label in labels.items()}
    inline_counts = Counter(" ".join(section.inline_values) for section in sections.values())
    sublabel_counts = Counter(
        [*{match[1] for line in section.lines if (match := _SUBLABEL.match(line))} for section in sections.values()]
    )

    def find_sublabel_end(line: str) -> int:
        match = _SUBLABEL.match(line)
        return match.end() if match and sublabel_counts[match[1]] > 1 else 0

    examples = []
    for document, (values, lines) in sections.items():
        inline_text = " ".join(values)
        if not values or (
            len(inline_text) >= _MIN_HELP_TEXT_LENGTH and inline_counts[inline_text] > max(1, len(sections) / 2)
        ):
            # Of "total: 5 km", "land: 4 km", the first is the value. After other lines, a sublabel starts a note.
            end = find_sublabel_end(lines[0]) if lines else 0
            following = takewhile(lambda line: not find_sublabel_end(line), lines[bool(end) :])
            values = [lines[0][end:]] if end and lines[0][end:] else list(following)
        if items := [Item(value, [], 0, []) for value in values if fold_text(value)]:
            examples.append(Example(document, items))
    return examples


def _read_section(document: Document, label: Label) -> _Section:
    elements = [label.element, *label.element.iterancestors()]
    block = next(element for element in elements if element.tag in BLOCK_TAGS or element is elements[-1])
    lines = document.read_text(block).split("\n")
    start = re.compile(rf"{re.escape(label.text)}(?:\s*[:：]\s*|\s+|$)")
    index, match = next(((index, match) for index, line in enumerate(lines) if (match := start.match(line))), (0, None))
    if not match:
        return _Section([], [])
    rest = lines[index][match.end() :]
    values = _split_links(document, block, rest)
    # Text after a label in the same heading continues the heading, as in "Cast members who left".
    if rest and ":" not in match[0] and "：" not in match[0] and label.element is block and block.find(".//a") is None:
        return _Section([], [])
    return _Section(
        values, lines[index + 1 :] or list(islice(_read_following_lines(document, block), _MAX_SECTION_LINES))
    )


def _split_links(document: Document, container: Element, line: str) -> list[str]:
    """Return the links of `container` in `line` if it has nothing else but punctuation, and otherwise the line."""
    links = [
        text
        for link in islice(container.iter("a"), _MAX_SECTION_LINES)
        if (text := document.read_text(link)) and text in line
    ]
    remainder = re.sub("|".join(map(re.escape, links)), "", line) if links else line
    return list(dict.fromkeys(links)) if _LIST_CONNECTORS.fullmatch(remainder) else [line]


def _has_heading(element: Element, lowest_tag: str) -> bool:
    return any(str(heading.tag) <= lowest_tag for heading in element.iter(*HEADING_TAGS))


def _select_alike_lists(containers: Sequence[Element]) -> Sequence[Element]:
    """Return `containers`, or only those with a numbered list if the first list is one. Others do not continue it."""
    lists = {container: first for container in containers for first in islice(container.iter("ul", "ol"), 1)}
    is_numbered = [each.tag for each in lists.values()][:1] == ["ol"]
    return [container for container, first in lists.items() if first.tag == "ol"] if is_numbered else containers


def _select_active_tab(element: Element) -> Element:
    """Return the displayed panel if `element` has alternative ones, and otherwise `element`."""
    panels = (child for child in element if child.get("role") == "tabpanel")
    return next((panel for panel in panels if "active" in panel.get("class", "").split()), element)


def _read_first_column(document: Document, table: Element) -> list[str]:
    """Return the first cell of each row if that is a link, so that the other cells describe it."""
    cells = [row[0] for row in table.iter("tr") if len(row) > 1 and row[0].tag == "td"]
    is_linked = 2 * sum(cell.find(".//a") is not None for cell in cells) > len(cells)
    return [text.replace("\n", " ") for cell in cells if is_linked and (text := document.read_text(cell))]


def _read_following_lines(document: Document, block: Element) -> Iterator[str]:
    """Yield the lines of the siblings of `block`, or of its nearest ancestor that has any, up to the next label."""
    for element in [block, *block.iterancestors()][:_MAX_SECTION_DEPTH]:
        siblings = [sibling for sibling in element.itersiblings() if sibling.tag not in ("script", "style")]
        siblings = [_select_active_tab(sibling) for sibling in siblings if sibling.get("role") != "tablist"]
        siblings = [sibling for sibling in islice(siblings, _MAX_SECTION_LINES) if next(sibling.itertext(), None)]
        if block.tag in HEADING_TAGS:
            section = list(takewhile(lambda sibling: not _has_heading(sibling, str(block.tag)), siblings))
            # Under a heading, text outside a list is a remark or a control.
            if items := _read_list_items(document, _select_alike_lists(section[:_MAX_LIST_SIBLINGS])):
                yield from items
                return
            if section and section[0].tag == "table" and (items := _read_first_column(document, section[0])):
                yield from items
                return
        if tail := " ".join((element.tail or "").split()):
            yield tail
        for index, sibling in enumerate(siblings):
            is_peer = (sibling.tag, sibling.get("class")) == (element.tag, element.get("class"))
            is_heading = sibling.tag in HEADING_TAGS and not str(block.tag) < str(sibling.tag) <= "h6"
            if (
                (is_peer and (index or element.tag not in ("td", "div", "p")))
                or is_heading
                or (index and sibling.tag != siblings[0].tag)
            ):
                return
            for line in document.read_text(sibling).split("\n"):
                yield from _split_links(document, sibling, line)
        if siblings or tail or element.getprevious() is not None:
            return
