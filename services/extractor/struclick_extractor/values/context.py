"""Evidence from a node's surroundings that a candidate selects another kind of value than it does in the examples."""

from collections.abc import Sequence
from functools import cached_property
from itertools import islice

from struclick_extractor.values.candidates import Candidate
from struclick_extractor.values.document import Document, Element
from struclick_extractor.values.locators import INLINE_LABEL, LABEL_TAGS, MAX_LABEL_LENGTH
from struclick_extractor.values.matching import fold_text
from struclick_shared.pages.text_lines import Node, read_text_lines

_OTHER_VALUE_FACTOR = 0.05
_OTHER_TAG_FACTOR = 0.1
_SIGNATURE_DEPTH = 5
_MAX_SEPARATOR_LENGTH = 3

type _Signature = tuple[tuple[object, str | None], ...]


class ContextModel:
    """The surroundings of a candidate's nodes on the examples' pages, to which those on other pages are compared."""

    def __init__(self, candidate: Candidate, examples: Sequence[Document], others: Sequence[Document]) -> None:
        self._candidate = candidate
        self._documents = [document.get_document(candidate.kind) for document in (*examples, *others)]
        self._examples = [document for document in self._documents[: len(examples)] if self._select_nodes(document)]
        selections = list(map(self._select_nodes, self._examples))
        self._labels = {_read_label(nodes[0]) for nodes in selections}
        self._tags = {*map(_get_tag, nodes) for nodes in selections}
        self._is_prefix = any(_has_next_member(nodes[-1]) for nodes in selections)

    def compute_plausibility(self, document: Document) -> float:
        """Return the factor from 0 to 1 for the candidate's vote on `document`."""
        document = document.get_document(self._candidate.kind)
        if not (nodes := self._select_nodes(document)):
            return 1.0
        if self._has_other_label(nodes[0]) or self._has_other_anchor(document):
            return _OTHER_VALUE_FACTOR
        is_untested = self._candidate.path and not self._candidate.regex
        return _OTHER_TAG_FACTOR if is_untested and _get_tag(nodes[0]) not in self._tags else 1.0

    def is_truncated(self, document: Document) -> bool:
        """Return True if the nodes on `document` are the start of a list, and those of the examples are not."""
        nodes = self._select_nodes(document.get_document(self._candidate.kind))
        return bool(nodes) and not self._is_prefix and _has_next_member(nodes[-1])

    def _select_nodes(self, document: Document) -> Sequence[Node]:
        return document.select_nodes(self._candidate.anchor, self._candidate.path)

    def _has_other_label(self, node: Node) -> bool:
        """A missing row moves the next row into its position. Two wordings of one label are never on one page."""
        if self._candidate.regex or "" in self._labels or (label := _read_label(node)) in ("", *self._labels):
            return False
        return any(label in each.text_keys and not self._labels.isdisjoint(each.text_keys) for each in self._documents)

    def _has_other_anchor(self, document: Document) -> bool:
        """Where a page lacks its own price, the first price is that of a related product."""
        signatures = self._other_signatures
        return bool(signatures) and not signatures.isdisjoint(_list_signatures(document, self._candidate.anchor))

    @cached_property
    def _other_signatures(self) -> set[_Signature]:
        """Of the anchor's other matches, on the pages that also have a match like the examples'."""
        anchor = self._candidate.anchor
        if not (anchor.endswith("][1]") or "[text()[" in anchor):
            return set()
        expected = {*_list_signatures(document, anchor) for document in self._examples}
        pages = (_list_signatures(document, anchor.removesuffix("[1]")) for document in self._documents)
        return {*page for page in pages if not expected.isdisjoint(page)} - expected


def _list_signatures(document: Document, anchor: str) -> set[_Signature]:
    """Return the tags and classes of the nearest ancestors of each match of `anchor`."""
    return {
        tuple((each.tag, each.get("class")) for each in islice(match.iterancestors(), _SIGNATURE_DEPTH))
        for match in document.select_nodes(anchor, "")
        if not isinstance(match, str)
    }


def _get_tag(node: Node) -> object:
    return None if isinstance(node, str) else node.tag


def _read_label(node: Node) -> str:
    """Return the key of the text before `node` if that looks like a label, or else an empty string."""
    if isinstance(node, str):
        owner: Element = node.getparent()  # type: ignore[attr-defined]
        return _read_trailing_label(owner) or "" if node.is_tail else ""  # type: ignore[attr-defined]
    for element in (node, *node.iterancestors()):
        for sibling in element.itersiblings(preceding=True):
            if fold_text(tail := sibling.tail or ""):
                return _make_label_key(tail, False)
            if (label := _read_trailing_label(sibling)) is not None:
                return label
        if (parent := element.getparent()) is not None and fold_text(text := parent.text or ""):
            return _make_label_key(text, False)
    return ""


def _read_trailing_label(element: Element) -> str | None:
    """Return None if `element` has no text, and an empty string if its text is no label."""
    texts = list(islice(filter(fold_text, map(str, element.itertext())), 2))
    is_styled = element.tag in LABEL_TAGS or (element.tag == "td" and element.getprevious() is None)
    return _make_label_key(texts[0], is_styled) * (len(texts) == 1) if texts else None


def _make_label_key(text: str, is_styled: bool) -> str:
    is_label = (is_styled or text.rstrip().endswith((":", "："))) and len(text.strip()) <= MAX_LABEL_LENGTH
    return fold_text(text) if is_label and text.strip()[0].isalpha() else ""


def _has_next_member(node: Node) -> bool:
    """Return True if only a separator is between `node` and a sibling with its tag and class, and with no label."""
    if isinstance(node, str) or (sibling := node.getnext()) is None:
        return False
    if (sibling.tag, sibling.get("class")) != (node.tag, node.get("class")):
        return False
    text = read_text_lines(sibling) if len(fold_text(node.tail or "")) <= _MAX_SEPARATOR_LENGTH else ""
    return bool(fold_text(text)) and not INLINE_LABEL.match(text.replace("\n", " "))
