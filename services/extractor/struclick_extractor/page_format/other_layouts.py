"""Name rules for the entity pages on which the main rule finds no name, such as those saved after a redesign."""

from collections.abc import Sequence
from typing import NamedTuple

from lxml import etree

from struclick_extractor.induction.parameters import PARAMETERS
from struclick_extractor.page_format.name_rules import LabelledPage, NameRule, propose_name_rules
from struclick_extractor.page_format.page_classifier import FeatureTags, find_template
from struclick_shared.text.names import make_entity_key, split_words

_PARAMETERS = PARAMETERS.names


class UnvisitedPage(NamedTuple):
    root: etree._Element
    keys: dict[NameRule, str]
    """The entity key by each rule that is accurate on the visited pages."""
    features: FeatureTags


def learn_fallback_rules(
    main_rule: NameRule,
    visited: Sequence[LabelledPage],
    unvisited: Sequence[UnvisitedPage],
    entity_pages: Sequence[FeatureTags],
) -> dict[NameRule, list[etree._Element]]:
    """Return the rules in order of use, each with the pages that it names.

    An empty name usually means another kind of page. So an unvisited page counts only if another accurate rule names
    it, and if it has the entity pages' template.
    """
    template = find_template([page.keys() for page in entity_pages])
    has_headings = sum(feature.kind == "label" for feature in template) >= _PARAMETERS.min_template_headings
    pages = [page for page in visited if not page.root.xpath(main_rule.xpath)]
    trusted_roots = {page.root for page in pages}
    for root, keys, features in unvisited:
        if not keys[main_rule] and (other_keys := set(filter(None, keys.values()))):
            shared_count = len(template & features.keys())
            if shared_count >= PARAMETERS.classifier.suspect_similarity * len(template):
                pages.append(LabelledPage(root, other_keys))
                if has_headings and shared_count == len(template):
                    trusted_roots.add(root)
    fallbacks: dict[NameRule, list[etree._Element]] = {}
    while len(pages) >= _PARAMETERS.min_layout_pages and len(fallbacks) < _PARAMETERS.max_fallback_rules:
        rules = propose_name_rules(pages[: _PARAMETERS.fallback_voting_pages], search_all_elements=True)
        named = {rule: _find_named_pages(rule, pages) for rule in rules}
        rule = min(rules, key=lambda rule: (-len(named[rule]), rule.preference), default=None)
        if not rule or len(named[rule]) < _PARAMETERS.min_layout_pages:
            break
        pages = [page for page in pages if page.root not in named[rule]]
        is_reordered = set() < _list_affix_words(rule) <= _list_affix_words(main_rule)
        is_trusted = 2 * len(trusted_roots.intersection(named[rule])) > len(named[rule])
        if (is_reordered or is_trusted) and not _names_other_pages(rule, main_rule, unvisited, named[rule]):
            fallbacks[rule] = list(named[rule])
    return fallbacks


def _find_named_pages(rule: NameRule, pages: Sequence[LabelledPage]) -> dict[etree._Element, str]:
    select_name = etree.XPath(rule.xpath, smart_strings=False)
    return {root: key for root, keys in pages if (key := make_entity_key(select_name(root))) in keys}


def _list_affix_words(rule: NameRule) -> set[str]:
    return set(split_words(f"{rule.prefix} {rule.suffix}"))


def _names_other_pages(
    rule: NameRule, main_rule: NameRule, unvisited: Sequence[UnvisitedPage], named: dict[etree._Element, str]
) -> bool:
    """Return True if `rule` names many more pages than `named`, or names entities that have a main page."""
    select_name = etree.XPath(rule.xpath, smart_strings=False)
    others = [page for page in unvisited if not page.keys[main_rule] and page.root not in named]
    other_count = sum(bool(select_name(page.root)) for page in others)
    repeated_count = len({page.keys[main_rule] for page in unvisited}.intersection(named.values()))
    return 2 * (other_count + repeated_count) > len(named)
