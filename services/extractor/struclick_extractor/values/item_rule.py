"""The complete rule for a selected candidate, with the XPaths of its items' URLs and fields."""

from collections.abc import Sequence
from copy import replace

from struclick_extractor.values.candidates import Candidate, Example
from struclick_extractor.values.fields import ItemNode, learn_field_xpaths
from struclick_extractor.values.matching import make_text_key
from struclick_shared.models.wrapper import ItemRule
from struclick_shared.pages.text_lines import cut_text

_BULLET = "•"
_LINK_XPATH = "ancestor-or-self::a[1]/@href"
_ONCLICK_XPATH = "ancestor-or-self::*[@onclick][1]/@onclick"
_SCRIPTED_URL_XPATHS = (
    "ancestor-or-self::*[@data-href][1]/@data-href",
    "ancestor-or-self::*[@data-url][1]/@data-url",
    *(f"substring-before(substring-after({_ONCLICK_XPATH}, {quote}), {quote})" for quote in ('"\'"', "'\"'")),
)


def build_item_rule(candidate: Candidate, hits: Sequence[Example]) -> ItemRule:
    """The items are links if the examples' texts are, and have the fields that the examples have."""
    pairs = []
    for example in hits:
        document, items = (
            example.document.get_document(candidate.kind),
            {make_text_key(i.name): i for i in example.items},
        )
        for node in document.select_nodes(candidate.anchor, candidate.path):
            names = cut_text(document.read_text(node), candidate.regex, candidate.separator)
            if not isinstance(node, str) and len(names) == 1 and (item := items.pop(make_text_key(names[0]), None)):
                pairs.append((document, node, item))
    if candidate.separator == r"\n" and any(
        text.startswith(_BULLET) for hit in hits for text in candidate.read_texts(hit.document)
    ):
        candidate = candidate._replace(separator=rf"(?:^|\n){_BULLET}|\n")
    return replace(candidate.build_rule(), url_xpath=_find_url_xpath(pairs), field_xpaths=learn_field_xpaths(pairs))


def _find_url_xpath(nodes: Sequence[ItemNode]) -> str:
    """Return an empty string if the items are no links."""
    if any(node.xpath(_LINK_XPATH) for _, node, _ in nodes):
        return _LINK_XPATH
    if any(
        make_text_key(document.read_text(link)) == make_text_key(item.name)
        for document, node, item in nodes
        for link in node.xpath("descendant::a[@href][normalize-space()][1]")
    ):
        return "descendant::a[normalize-space()][1]/@href"
    for document, node, _ in nodes[:1]:
        for xpath in _SCRIPTED_URL_XPATHS:
            # The expanded tree has a link only for an attribute that navigates.
            url = node.xpath(f"string({xpath})")
            if url and url in document.get_document("expanded").select_nodes("//a/@href", ""):
                return xpath
    return ""
