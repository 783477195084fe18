"""The page format of a pattern for which few pages, or none, have a known entity name."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile

from lxml import etree

from struclick_extractor.page_format.name_rules import MAX_NAME_LENGTH, LabelledPage, NameRule, propose_name_rules
from struclick_extractor.values.candidates import Example
from struclick_extractor.values.document import Document
from struclick_extractor.values.learner import learn_rules
from struclick_extractor.xpath.expressions import is_xml_text, is_xpath_name, quote_literal
from struclick_shared.models.item import Item
from struclick_shared.models.seed import SeedOrigin
from struclick_shared.pages import Page
from struclick_shared.text.names import make_entity_key, make_name_key

_TITLE = "/descendant::title[1]"
_HEADINGS = ("/descendant::h1[1]", "/descendant::h1[2]", "/descendant::h1[last()]", "/descendant::h2[1]")
_OPEN_GRAPH_TITLE = "/descendant::meta[@property = 'og:title'][1]/@content"
_NAME_CLASS = re.compile(r"(?i)name|title")
_SEPARATOR = re.compile(r" [-|–—·»:]+ |: ")
_MAX_VOTING_PAGES = 5
_MAX_CLASS_RULES = 20
_MAX_CONSTANT_NAMES = 2
_MIN_RELATIVE_SCORE = 0.85


def select_name_rules(labelled: Sequence[tuple[Page, str]], pages: Sequence[Page]) -> list[NameRule]:
    """Return rules that give the names of `labelled` and different names on most of `pages`, which include them.

    A second rule is for pages on which the first gives no name.
    """
    roots, rules = [page.root for page in pages], list[NameRule]()
    for rules in _iterate_fitting_rules(labelled, pages):
        if distinct := _filter_distinct(rules, roots):
            unnamed = [root for root, key in zip(roots, _read_keys(distinct[0], roots), strict=True) if not key]
            return [distinct[0], *islice((rule for rule in distinct if any(_read_keys(rule, unnamed))), 1)]
    # Where most entities are namesakes, such as job offers, no rule gives different names.
    repetitive = (rule for rule in rules if len(set(_read_keys(rule, roots)) - {""}) > _MAX_CONSTANT_NAMES)
    rule = next(repetitive, None) or _select_unlabelled_rule(roots)
    return [rule] if rule else []


def _iterate_fitting_rules(labelled: Sequence[tuple[Page, str]], pages: Sequence[Page]) -> Iterator[list[NameRule]]:
    """Yield the rules that give most names of `labelled`: from titles, from any element, and from the text learner."""
    expected = [LabelledPage(page.root, {make_entity_key(name)}) for page, name in labelled]
    # A rule needs two votes, and one example must suffice.
    voters = expected[:_MAX_VOTING_PAGES] * 2
    for search_all_elements in (False, True) if labelled else ():
        rules = [rule for rule in propose_name_rules(voters, search_all_elements) if not _cuts_at_space(rule)]
        counts = {
            rule: sum(key in page.entity_keys for page in expected for key in _read_keys(rule, [page.root]))
            for rule in rules
        }
        if 2 * (best_count := max(counts.values(), default=0)) > len(labelled):
            rules = [rule for rule in rules if counts[rule] >= _MIN_RELATIVE_SCORE * best_count]
            yield sorted(rules, key=lambda rule: (bool(rule.prefix or rule.suffix), -counts[rule], rule.preference))
    examples = [Example(Document(page), [Item(name, [], 0, [])], SeedOrigin.EXAMPLE) for page, name in labelled]
    others = [Document(page) for page in pages if all(page is not each for each, _ in labelled)]
    for rule, hits, *_ in learn_rules(examples[:_MAX_VOTING_PAGES], others, "name", False, kinds=("html",))[:1]:
        if not rule.regex and 2 * len(hits) > len(examples[:_MAX_VOTING_PAGES]):
            yield [NameRule(rule.xpath, "", "")]


def _select_unlabelled_rule(roots: Sequence[etree._Element]) -> NameRule | None:
    rules = _filter_distinct(list(_propose_unlabelled_rules(roots)), roots)
    titles = [make_name_key(root.xpath(f"string({_TITLE})")) for root in roots]

    def is_in_titles(rule: NameRule) -> bool:
        pairs = zip(_read_keys(rule, roots), titles, strict=True)
        return 2 * sum(bool(key) and key in title for key, title in pairs) >= len(roots)

    # A heading is the name even if the title words it differently. Any other element must agree with the title.
    return next(
        (rule for rule in rules if rule.element_xpath == _HEADINGS[0] or is_in_titles(rule)), next(iter(rules), None)
    )


def _cuts_at_space(rule: NameRule) -> bool:
    return rule.prefix.isspace() or rule.suffix.isspace()


def _read_keys(rule: NameRule, roots: Sequence[etree._Element]) -> list[str]:
    names = map(etree.XPath(rule.xpath), roots)
    return [make_entity_key(name) if len(name) <= MAX_NAME_LENGTH else "" for name in names]


def _filter_distinct(rules: Sequence[NameRule], roots: Sequence[etree._Element]) -> list[NameRule]:
    """Return the rules that give about as many different names as the best, if that has one for half of `roots`."""
    counts = [len(set(_read_keys(rule, roots)) - {""}) for rule in rules]
    min_count = max(len(roots) / 2, _MIN_RELATIVE_SCORE * max(counts, default=0))
    return [rule for rule, count in zip(rules, counts, strict=True) if count >= min_count]


def _propose_unlabelled_rules(roots: Sequence[etree._Element]) -> Iterator[NameRule]:
    """Yield rules in order of preference."""
    yield from (NameRule(xpath, "", "") for xpath in _HEADINGS)
    xpaths = dict.fromkeys(
        f"/descendant::{element.tag!s}[@class = {quote_literal(classes)}][1]"
        for root in roots[:1]
        for element in root.iter()
        if _NAME_CLASS.search(classes := element.get("class", "")) and element.text and not element.text.isspace()
        if is_xpath_name(str(element.tag)) and is_xml_text(classes)
    )
    yield from (NameRule(xpath, "", "") for xpath in list(xpaths)[:_MAX_CLASS_RULES])
    for xpath in (_OPEN_GRAPH_TITLE, _TITLE):
        titles = [text for root in roots if (text := root.xpath(f"normalize-space({xpath})"))]
        columns = zip(*map(reversed, titles), strict=False)
        suffix = "".join(column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns))[::-1]
        if (separator := _SEPARATOR.search(suffix)) and is_xml_text(suffix):
            yield NameRule(xpath, "", suffix[separator.start() :])
        yield NameRule(xpath, "", "")
