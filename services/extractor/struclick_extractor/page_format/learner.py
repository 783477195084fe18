"""Learning and application of a pattern's page format: the entity name wrapper and the page classifier."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from lxml import etree

from struclick_extractor.induction.parameters import PARAMETERS
from struclick_extractor.page_format.name_rules import (
    MAX_NAME_LENGTH,
    LabelledPage,
    ListedKeyFilter,
    NameRule,
    propose_name_rules,
    propose_tag_path_rules,
)
from struclick_extractor.page_format.other_layouts import UnvisitedPage, learn_fallback_rules
from struclick_extractor.page_format.page_classifier import (
    FeatureTags,
    PageClassifier,
    UnlabelledPage,
    extract_template_features,
    has_prefilter_token,
    learn_classifier,
)
from struclick_shared.models.pattern import PageFormat
from struclick_shared.models.request import Method
from struclick_shared.pages import Html
from struclick_shared.text.names import make_entity_key, split_qualifier

type _CorrectPages = dict[NameRule, list[etree._Element]]

_PARAMETERS = PARAMETERS.names


class UnvisitedSample(NamedTuple):
    """A uniform sample of the pages that no searcher opened."""

    roots: Iterable[etree._Element]
    visited_ratio: float
    """The number of visited pages for each unvisited page of the pattern."""


class EntityNameExtractor:
    def __init__(self, page_format: PageFormat, compile_xpath: Callable[..., Any] = etree.XPath) -> None:
        self._prefilter_tokens = [token.encode() for token in page_format.prefilter_tokens]
        name_xpaths = (page_format.name_xpath, *page_format.fallback_name_xpaths)
        self._name_selectors = [compile_xpath(xpath, smart_strings=False) for xpath in name_xpaths]
        self._is_entity_page = compile_xpath(f"boolean({page_format.check_xpath})")

    def may_accept(self, html: Html) -> bool:
        """Return False if the page cannot satisfy the classifier, which saves parsing it."""
        return not self._prefilter_tokens or any(
            has_prefilter_token(html.utf8, token) for token in self._prefilter_tokens
        )

    def extract_name(self, root: object) -> str:
        """Return the name of the page's entity, or "" if it is not an entity page."""
        name = next(filter(None, (" ".join(select(root).split()) for select in self._name_selectors)), "")
        return name if name and len(name) <= MAX_NAME_LENGTH and self._is_entity_page(root) else ""

    def compute_accuracy(self, pages: Sequence[LabelledPage]) -> float:
        return sum(make_entity_key(self.extract_name(root)) in keys for root, keys in pages) / max(1, len(pages))


def learn_page_format(
    pages: Sequence[LabelledPage], unvisited: UnvisitedSample, filter_listed: ListedKeyFilter, method: Method
) -> PageFormat | None:
    """Return None if no element contains the entity's name on enough of `pages`."""
    voting_pages = pages[: _PARAMETERS.voting_pages]
    if not method.conditions:
        formats = [
            PageFormat(name_xpath=rule.xpath, check_xpath=f"count({rule.element_xpath}) = 1")
            for rule in propose_tag_path_rules(voting_pages)
        ]
        return max(formats, key=lambda candidate: EntityNameExtractor(candidate).compute_accuracy(pages), default=None)

    correct = _find_correct_pages(propose_name_rules(voting_pages, search_all_elements=False), pages)
    if max(map(len, correct.values()), default=0) < _PARAMETERS.fallback_accuracy * len(pages):
        rules = propose_name_rules(pages[: _PARAMETERS.fallback_voting_pages], search_all_elements=True)
        correct |= _find_correct_pages(rules, pages)
    best_count = max(map(len, correct.values()), default=0)
    if best_count < max(2, _PARAMETERS.min_accuracy * len(pages)):
        return None
    min_count = _PARAMETERS.min_relative_accuracy * best_count
    correct = {rule: roots for rule, roots in correct.items() if len(roots) >= min_count}
    selectors = {rule: etree.XPath(rule.xpath, smart_strings=False) for rule in correct}
    others = [
        UnvisitedPage(
            root,
            {rule: make_entity_key(select(root)) for rule, select in selectors.items()},
            extract_template_features(root),
        )
        for root in unvisited.roots
    ]
    entity_pages: list[FeatureTags] = []
    classifier = PageClassifier([], [])
    if method.page_check:
        rule = _select_name_rule(correct, [], filter_listed)
        listed_keys = filter_listed(page.keys[rule] for page in others)
        entity_pages = list(map(extract_template_features, correct[rule]))
        sample = [UnlabelledPage(page.keys(), bool(keys[rule]), keys[rule] in listed_keys) for _, keys, page in others]
        visited_weight = unvisited.visited_ratio * len(others) * best_count / len(pages)
        fallbacks = learn_fallback_rules(rule, pages, others, entity_pages)
        entity_pages += [extract_template_features(root) for roots in fallbacks.values() for root in roots]
        classifier = learn_classifier([page.keys() for page in entity_pages], sample, visited_weight)
        others = [other for other, page in zip(others, sample, strict=True) if classifier.accepts_page(page)]
        accepted_pages = entity_pages + [page.features for page in others]
        classifier = classifier._replace(required=[key.restrict_tag(accepted_pages) for key in classifier.required])
    rule = _select_name_rule(correct, [page.keys for page in others], filter_listed)
    fallbacks = learn_fallback_rules(rule, pages, others, entity_pages) if entity_pages else {}
    return PageFormat(
        name_xpath=rule.xpath,
        fallback_name_xpaths=tuple(fallback.xpath for fallback in fallbacks),
        check_xpath=classifier.xpath,
        prefilter_tokens=classifier.prefilter_tokens,
    )


def _extract_names(rule: NameRule, roots: Iterable[etree._Element]) -> list[str]:
    return list(map(etree.XPath(rule.xpath, smart_strings=False), roots))


def _find_correct_pages(rules: list[NameRule], pages: Sequence[LabelledPage]) -> _CorrectPages:
    correct = {}
    for rule in rules:
        names = _extract_names(rule, (page.root for page in pages))
        correct[rule] = [root for name, (root, keys) in zip(names, pages, strict=True) if make_entity_key(name) in keys]
    return correct


def _count_padded_names(rule: NameRule, unvisited_keys: Sequence[dict[NameRule, str]]) -> int:
    """Return the number of pages on which `rule` adds one constant text to the name that a whole element has."""
    paddings = Counter(
        (other, keys[rule].replace(key, " "))
        for keys in unvisited_keys
        for other, key in keys.items()
        if key and key != keys[rule] and key in keys[rule] and not (other.prefix or other.suffix)
    )
    return max((count for count in paddings.values() if count >= _PARAMETERS.min_layout_pages), default=0)


def _select_name_rule(
    correct: _CorrectPages, unvisited_keys: Sequence[dict[NameRule, str]], filter_listed: ListedKeyFilter
) -> NameRule:
    """Return the rule that extracts the most listed names. Ties favor keeping a qualifier only if it varies."""
    keys = {rule: {page[rule] for page in unvisited_keys} for rule in correct}
    listed_keys = set(filter_listed({*rule_keys for rule_keys in keys.values()}))

    def rank_rule(rule: NameRule) -> tuple[int, int, tuple[int, int, NameRule]]:
        qualifiers = {split_qualifier(name)[1] for name in _extract_names(rule, correct[rule])}
        qualifier_rank = -1 if len(qualifiers) > 1 else int(any(qualifiers))
        score = len(correct[rule]) + len(keys[rule] & listed_keys) - _count_padded_names(rule, unvisited_keys)
        return -score, qualifier_rank, rule.preference

    return min(correct, key=rank_rule)
