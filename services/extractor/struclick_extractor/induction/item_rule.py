"""Completion of a learned list of links: the rows to exclude, and the XPath of the items' names."""

from collections.abc import Sequence

from struclick_extractor.extraction.item_selector import ItemSelector
from struclick_extractor.induction.foreign_rows import learn_exclusions
from struclick_extractor.induction.item_names import learn_name_xpath
from struclick_extractor.induction.seed_matching import SeededPage
from struclick_shared.models.wrapper import ItemRule
from struclick_shared.pages import Element
from struclick_shared.pages.linear_xpath import split_top_level


def complete_link_rule(xpath: str, pages: Sequence[SeededPage]) -> ItemRule:
    links_by_page = _select_links(xpath, pages)
    if predicates := "".join(f"[not({test})]" for test in learn_exclusions(pages, links_by_page)):
        xpath = " | ".join(path + predicates for path in split_top_level(xpath, " | "))
        links_by_page = _select_links(xpath, pages)
    return ItemRule(xpath=xpath, name_xpath=learn_name_xpath(links_by_page))


def _select_links(xpath: str, pages: Sequence[SeededPage]) -> list[list[Element]]:
    selector = ItemSelector(xpath)
    return [[link for link in page.select_nodes(selector) if link.get("href")] for page in pages]
