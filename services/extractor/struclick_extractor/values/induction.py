"""A topic's text wrappers on one pattern, from the best evidence that it has, with their scores."""

import re
from collections import Counter
from collections.abc import Sequence
from copy import replace
from statistics import fmean
from typing import NamedTuple

from struclick_extractor.extraction.item_selector import ItemSelector
from struclick_extractor.values.candidates import Example, make_candidate
from struclick_extractor.values.confidence import estimate_confidence
from struclick_extractor.values.document import Document
from struclick_extractor.values.labels import find_label_examples
from struclick_extractor.values.learner import DOCUMENT_KINDS, LearnedRule, learn_rules
from struclick_extractor.values.markup import LINE_SEPARATOR, find_markup_candidate, remove_html_tags
from struclick_extractor.values.matching import compute_resemblance
from struclick_shared.models.item import Item
from struclick_shared.models.pattern import Pattern
from struclick_shared.models.seed import SeedOrigin
from struclick_shared.models.topic import parse_topic
from struclick_shared.models.wrapper import (
    DocumentKind,
    ItemRule,
    WrapperReport,
    WrapperScore,
    WrapperStatus,
    make_wrapper,
)
from struclick_shared.text.names import split_words

_LOG_LIKELIHOOD_RATIOS = {
    **dict.fromkeys((SeedOrigin.EXAMPLE, SeedOrigin.SELECTION, SeedOrigin.CATALOG), 100.0),
    **dict.fromkeys((SeedOrigin.PUBLICATION, SeedOrigin.OTHER_SITE), 3.0),
    SeedOrigin.MARKUP: 2.0,
    SeedOrigin.LABEL: 1.0,
}
"""They decide which site seeds which."""
_MAX_SAMPLE_NAMES = 6
_MAX_SAMPLE_NAME_LENGTH = 80
_MIN_NOISY_EXAMPLES = 3
_MIN_VALID_FRACTION = 0.85
_MIN_RESEMBLANCE = 0.6
_ITEM_NUMBER = r"(?:(?i:step) ?\d\d?[ .:|]*|\d\d?[.)] )"
_COMMA_SEPARATOR = r"\n|, (?![^()]*\))"
_PLURAL = re.compile(r"[^siu]s$")
_MAX_LIST_MEMBER_WORDS = 4
_MIN_COMMON_WORD_FRACTION = 0.7
_MIN_ITEM_COUNT_RATIO, _MAX_ITEM_COUNT_RATIO = 0.5, 1.15
_MIN_VISIBLE_FRACTION = 0.9
_MAX_LENGTH_RATIO = 1.5
_MIN_TEMPLATE_PAGES, _MAX_COMPARED_PAGES = 8, 24
_MIN_TEMPLATE_FRACTION = 0.95


class ValueTopic(NamedTuple):
    topic: str
    pattern: Pattern
    round: int
    documents: Sequence[Document]
    """A sample of the entity pages."""
    rejected: Sequence[ItemRule] = ()

    def learn_from_examples(self, examples: Sequence[Example], origin: SeedOrigin) -> list[WrapperReport]:
        is_trusted = origin in (SeedOrigin.EXAMPLE, SeedOrigin.SELECTION) or (
            origin is SeedOrigin.CATALOG and len(examples) < _MIN_NOISY_EXAMPLES
        )
        return [self.build_report(each, origin, len(examples)) for each in self._learn_rules(examples, not is_trusted)]

    def learn_from_pages(self) -> list[WrapperReport]:
        """Learn from the schema.org property that names the intent, or else from the label that does."""
        category, intent = parse_topic(self.topic)
        candidate = find_markup_candidate(self.documents, category, intent)
        if not candidate or (rule := candidate.build_rule()) in self.rejected:
            return self._learn_from_labels(find_label_examples(self.documents, category, intent))
        examples = [
            Example(document, [Item(text, [], 0, []) for text in texts])
            for document in self.documents
            if (texts := remove_html_tags(candidate.read_texts(document)))
        ]
        if any(len(each.items) > 1 for each in examples):
            labelled = find_label_examples(self.documents, category, intent)
            if _is_paraphrase(examples, labelled) and (reports := self._learn_from_labels(labelled)):
                return reports
        if any(tuple(each.names) != candidate.read_texts(each.document) for each in examples) and (
            visible := self._learn_rules(examples, len(examples) > 1, ("html",))
        ):
            return [self.build_report(each, SeedOrigin.MARKUP, len(examples)) for each in visible]
        best = LearnedRule(rule, examples, 1.0)
        if len(examples) < len(self.documents):
            # The marked-up values are examples for a rule that also works on the pages without markup.
            for learned in self._learn_rules(examples, len(examples) > 1, ("html",))[:1]:
                general = make_candidate(learned.rule)
                is_exact = sum(each.compute_fit(general.read_texts(each.document)) >= 0.95 for each in examples)
                page_count = sum(bool(general.read_texts(document)) for document in self.documents)
                best = (
                    learned if is_exact >= _MIN_VALID_FRACTION * len(examples) and page_count > len(examples) else best
                )
        return [self.build_report(best, SeedOrigin.MARKUP, len(examples))]

    def _learn_from_labels(self, examples: Sequence[Example]) -> list[WrapperReport]:
        """A list's subheadings, and the numbers that its text has, are no part of the items."""
        rules = self._learn_rules(examples, is_noisy=len(examples) >= _MIN_NOISY_EXAMPLES)
        names = [name for example in examples for name in example.names]
        is_numbered = 2 * sum(bool(re.match(_ITEM_NUMBER, name)) for name in names) > len(names)
        separator = LINE_SEPARATOR + f"|^{_ITEM_NUMBER}" * is_numbered
        if len(names) == len(examples):
            separator = _COMMA_SEPARATOR if _are_comma_lists(names, parse_topic(self.topic).intent) else r"\n"
        for index, each in enumerate(rules):
            if each.rule.separator == r"\n":
                rules[index] = each._replace(rule=replace(each.rule, separator=separator))
        return [self.build_report(each, SeedOrigin.LABEL, len(examples)) for each in rules]

    def revalidate_wrappers(
        self, previous: Sequence[WrapperReport], examples: Sequence[Example], accept_changes: bool
    ) -> list[WrapperReport]:
        """Return `previous`, unless another rule now selects the published `examples` or its values look different.

        Values change between crawls, so different values alone are no reason to replace a wrapper.
        """
        selectors = [ItemSelector(report.wrapper.rule_text) for report in previous]
        outputs = [[item.name for each in selectors for item in each.select_items(e.document.page)] for e in examples]
        kept = [report.set_status(WrapperStatus.SELECTED) for report in previous]
        hit_count = sum(each.is_reproduced(texts) for each, texts in zip(examples, outputs, strict=True))
        if hit_count >= _MIN_VALID_FRACTION * len(examples):
            return kept
        outdated = [report.set_status(WrapperStatus.OUTDATED) for report in previous]
        learned = [] if accept_changes and any(outputs) else self._learn_rules(examples, is_noisy=True)
        if sum(len(each.hits) for each in learned) > max(hit_count + 1, len(examples) / 2):
            reports = [self.build_report(each, SeedOrigin.PUBLICATION, len(examples)) for each in learned]
            return [*outdated, *(replace(report, score=previous[0].score) for report in reports)]
        names = [name for example in examples for name in example.names]
        resemblances = [compute_resemblance(texts, names) for texts in outputs if texts]
        return kept if accept_changes or sum(resemblances) >= _MIN_RESEMBLANCE * max(1, len(resemblances)) else outdated

    def build_report(self, learned: LearnedRule, origin: SeedOrigin, example_count: int) -> WrapperReport:
        selector = ItemSelector(learned.rule.rule_text)
        documents = [*(hit.document for hit in learned.hits), *self.documents][:_MAX_SAMPLE_NAMES]
        names = [item.name for document in documents for item in selector.select_items(document.page)[:2]]
        score = WrapperScore(
            round=self.round,
            origin=origin,
            item_seed_count=sum(len(hit.items) for hit in learned.hits),
            seed_coverage=round(len(learned.hits) / max(1, example_count), 3),
            log_likelihood_ratio=_LOG_LIKELIHOOD_RATIOS[origin],
            confidence=estimate_confidence(learned, origin),
            sample_names=tuple(dict.fromkeys(name[:_MAX_SAMPLE_NAME_LENGTH] for name in names))[:_MAX_SAMPLE_NAMES],
        )
        report = WrapperReport(wrapper=make_wrapper(self.topic, self.pattern, learned.rule.rule_text), score=score)
        is_inferred = origin in (SeedOrigin.LABEL, SeedOrigin.OTHER_SITE)
        return (
            report.set_status(WrapperStatus.BOILERPLATE) if is_inferred and self._reads_template(selector) else report
        )

    def _reads_template(self, selector: ItemSelector) -> bool:
        """Return True if nearly every page's items start with one text, such as a tab's caption."""
        outputs = (selector.select_items(document.page) for document in self.documents[:_MAX_COMPARED_PAGES])
        counts = Counter(items[0].name for items in outputs if items)
        return max(counts.values(), default=0) >= max(_MIN_TEMPLATE_PAGES, _MIN_TEMPLATE_FRACTION * counts.total())

    def _learn_rules(
        self, examples: Sequence[Example], is_noisy: bool, kinds: Sequence[DocumentKind] = DOCUMENT_KINDS
    ) -> list[LearnedRule]:
        example_documents = {example.document for example in examples}
        others = [document for document in self.documents if document not in example_documents]
        return learn_rules(examples, others, parse_topic(self.topic).intent, is_noisy, self.rejected, kinds)


def _are_comma_lists(texts: Sequence[str], intent: str) -> bool:
    """Return True if `intent` is a plural, and commas divide `texts` into short parts with no number."""
    parts = [*re.split(_COMMA_SEPARATOR, text) for text in texts]
    are_names = all(len(part.split()) <= _MAX_LIST_MEMBER_WORDS and not re.search(r"\d", part) for part in parts)
    return are_names and len(parts) > len(texts) and bool(_PLURAL.search(intent))


def _is_paraphrase(marked_up: Sequence[Example], labelled: Sequence[Example]) -> bool:
    """Return True if the markup has the list that each page shows after a label, but rewords or abbreviates it."""
    shown_by_document = {example.document: example.names for example in labelled}
    visible, length_ratios = [], []
    for example in marked_up:
        names, shown = example.names, shown_by_document.get(example.document, [])
        words, shown_words = (set(split_words(" ".join(texts))) for texts in (names, shown))
        if not (
            _MIN_ITEM_COUNT_RATIO <= len(shown) / len(names) <= _MAX_ITEM_COUNT_RATIO
            and len(words & shown_words) >= _MIN_COMMON_WORD_FRACTION * len(words)
        ):
            return False
        visible.append(fmean(map(example.document.has_text, names)))
        length_ratios.append(len("".join(shown)) / len("".join(names)))
    return min(visible) < _MIN_VISIBLE_FRACTION or min(length_ratios) > _MAX_LENGTH_RATIO
