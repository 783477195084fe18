"""A compiled wrapper."""

from collections.abc import Iterator, Sequence

from lxml import etree

from struclick_shared.models.item import Item
from struclick_shared.models.wrapper import parse_rule
from struclick_shared.pages import Page
from struclick_shared.pages.embedded import build_document
from struclick_shared.pages.linear_xpath import evaluate_xpath
from struclick_shared.pages.node_text import get_link_name, read_link_items
from struclick_shared.pages.text_lines import Node, cut_text, read_node_text
from struclick_shared.text.values import parse_value
from struclick_shared.urls.credentials import strip_credentials
from struclick_shared.urls.keys import resolve_url


class ItemSelector:
    def __init__(self, rule_text: str) -> None:
        """`rule_text` is an XPath that selects links, or the `rule_text` of any `ItemRule`."""
        self.rule_text, self.rule = rule_text, parse_rule(rule_text)
        # A text rule starts from a few anchors, so only a search of each node's earlier siblings can be quadratic.
        is_linear = self.rule.kind == "text" and "[preceding-sibling::" not in self.rule.xpath
        self._direct_xpath = etree.XPath(self.rule.xpath) if is_linear else None
        self._name_xpath = etree.XPath(self.rule.name_xpath or "''")
        self._url_xpath = etree.XPath(self.rule.url_xpath or ("@href" if self.rule.kind == "link" else "''"))
        self._field_xpaths = {name: etree.XPath(xpath) for name, xpath in self.rule.field_xpaths.items()}

    def select_nodes(self, page: Page) -> list[etree._Element]:
        """Return the selected elements. Strings and numbers, which a link wrapper cannot use, are ignored."""
        return [node for node in self._select_results(page) if not isinstance(node, str)]

    def select_items(self, page: Page) -> list[Item]:
        return self.read_items(page, self._select_results(page))

    def read_items(self, page: Page, nodes: Sequence[Node]) -> list[Item]:
        if self.rule.kind == "text":
            return list({(item.name, *item.fields.values()): item for item in self._read_texts(page, nodes)}.values())
        links = [node for node in nodes if not isinstance(node, str)]
        if not (self.rule.url_xpath or self._field_xpaths):
            name_xpath = self._name_xpath if self.rule.name_xpath else None
            return read_link_items(links, page.base, name_xpath)
        items: dict[str, Item] = {}
        for item in self._read_links(page, links):
            items.setdefault(item.urls[0], item)
        return list(items.values())

    def _select_results(self, page: Page) -> list[Node]:
        root = build_document(page, self.rule.source).root
        result = self._direct_xpath(root) if self._direct_xpath else evaluate_xpath(self.rule.xpath, root)
        results = result if isinstance(result, list) else [result]
        return [node for node in results if isinstance(node, str) or etree.iselement(node)]

    def _read_links(self, page: Page, nodes: Sequence[etree._Element]) -> Iterator[Item]:
        for node in nodes:
            name = read_string(self._name_xpath, node, page) or get_link_name(node)
            if name and (urls := self._read_urls(node, page)):
                yield Item(name, urls, 0, [0], self._read_fields(node, page))

    def _read_texts(self, page: Page, nodes: Sequence[Node]) -> Iterator[Item]:
        """A node that is split into several items gives them no URL and no fields."""
        language = page.root.get("lang", "").partition("-")[0].lower()
        for node in nodes:
            text = not isinstance(node, str) and self.rule.name_xpath and read_string(self._name_xpath, node, page)
            names = cut_text(text or read_node_text(node, page.base), self.rule.regex, self.rule.separator)
            for name in names:
                item = Item(name, [], 0, [0], value=parse_value(name, language))
                if len(names) == 1 and not isinstance(node, str):
                    item.urls, item.fields = self._read_urls(node, page), self._read_fields(node, page)
                yield item

    def _read_urls(self, node: etree._Element, page: Page) -> list[str]:
        href = read_string(self._url_xpath, node, page)
        return [url] if href and (url := strip_credentials(resolve_url(page.base, href))) else []

    def _read_fields(self, node: etree._Element, page: Page) -> dict[str, str]:
        texts = ((field, read_string(xpath, node, page)) for field, xpath in self._field_xpaths.items())
        return {field: text for field, text in texts if text}


def read_string(xpath: etree.XPath, node: etree._Element, page: Page) -> str:
    """Return the text of the first result of `xpath` on `node`, with normalized whitespace."""
    result = xpath(node)
    first = next(iter(result), "") if isinstance(result, list) else result
    is_node = isinstance(first, str) or etree.iselement(first)
    return read_node_text(first, page.base).replace("\n", " ") if is_node else str(first)
