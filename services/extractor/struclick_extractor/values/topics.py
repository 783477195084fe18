"""The choice of evidence for each topic of a pattern whose items are learned as text."""

from collections.abc import Sequence
from copy import replace
from typing import NamedTuple

from lxml import etree

from struclick_extractor.extraction.item_selector import ItemSelector
from struclick_extractor.values.candidates import Example
from struclick_extractor.values.induction import ValueTopic
from struclick_extractor.values.learner import LearnedRule
from struclick_extractor.values.sample import ValueSample
from struclick_shared.models.correction import Corrections, XPathCorrection
from struclick_shared.models.seed import Seed, SeedOrigin
from struclick_shared.models.topic import make_topic_key, parse_topic
from struclick_shared.models.wrapper import ItemRule, WrapperReport, WrapperStatus, make_wrapper, parse_rule
from struclick_shared.pipeline.stage_outputs import InductionResult, PatternPlan
from struclick_shared.urls.credentials import strip_credentials

_EXAMPLE_ORIGINS = (SeedOrigin.SELECTION, SeedOrigin.EXAMPLE, SeedOrigin.CATALOG)
_MAX_QUOTED_LENGTH = 40


class ValueInducer(NamedTuple):
    plan: PatternPlan
    sample: ValueSample
    corrections: Corrections
    round: int
    force: bool

    def induce_topic(self, topic: str, seeds: Sequence[Seed]) -> InductionResult | None:
        """Return None if the topic is a list of links that is learned from clicks."""
        pins = self._select_rules(self.corrections.pinned, topic)
        example_seeds = [seed for seed in seeds if seed.origin in _EXAMPLE_ORIGINS]
        previous = [r for r in self.plan.previous_wrappers if r.wrapper.topic == topic and r.wrapper.kind == "text"]
        has_clicks = any(seed.origin is SeedOrigin.CLICK for seed in seeds)
        transfer_seeds = [seed for seed in seeds if seed.origin is SeedOrigin.OTHER_SITE and seed.source]
        is_unseeded = topic in self.plan.text_topics and self.round == 1 and not has_clicks
        if text_pins := [pin for pin in pins if pin.kind == "text"]:
            return InductionResult(wrappers=tuple(self._score_pin(topic, pin) for pin in text_pins))
        if pins or not (example_seeds or previous or transfer_seeds or is_unseeded):
            return None
        value_topic, examples, reports = self._make_topic(topic), self.sample.read_examples(example_seeds), []
        if examples:
            origins = {seed.origin for seed in example_seeds}
            reports = value_topic.learn_from_examples(examples, max(origins, key=_EXAMPLE_ORIGINS.index))
        if previous and not reports:
            previous = [
                report for report in previous if parse_rule(report.wrapper.rule_text) not in value_topic.rejected
            ]
            published = self.sample.read_examples(seed for seed in seeds if seed.origin is SeedOrigin.PUBLICATION)
            reports = value_topic.revalidate_wrappers(previous, published, self.force)
        elif transfer_seeds and not reports:
            reports = value_topic.learn_from_examples(self.sample.read_examples(transfer_seeds), SeedOrigin.OTHER_SITE)
        elif is_unseeded and not reports and not any(seed.origin is SeedOrigin.EXAMPLE for seed in example_seeds):
            reports = value_topic.learn_from_pages()
        missed = _explain_missed_examples(examples, reports)
        note = f"no label or schema.org property names `{parse_topic(topic).intent}`; pass --examples"
        return InductionResult(
            wrappers=(*reports, *self._report_rejections(value_topic, reports)),
            note="" if any(report.is_used for report in reports) or previous else next(iter(missed.values()), note),
            reproduced_examples=tuple(dict.fromkeys(each.source for each in examples if each.source not in missed)),
            missed_examples=missed,
        )

    def learn_from_pages(self, topic: str) -> list[WrapperReport]:
        """Return the wrappers from markup or labels for a topic whose few clicks show no list."""
        return self._make_topic(topic).learn_from_pages() if topic in self.plan.text_topics and self.round == 1 else []

    def _make_topic(self, topic: str) -> ValueTopic:
        rejected = self._select_rules(self.corrections.rejected, topic)
        return ValueTopic(topic, self.plan.pattern, self.round, self.sample.documents, rejected)

    def _select_rules(self, corrections: Sequence[XPathCorrection], topic: str) -> list[ItemRule]:
        key = make_topic_key(topic), self.plan.pattern.site
        return [parse_rule(each.xpath) for each in corrections if (make_topic_key(each.topic), each.site) == key]

    def _score_pin(self, topic: str, rule: ItemRule) -> WrapperReport:
        try:
            report = self._make_topic(topic).build_report(LearnedRule(rule, [], 1.0), SeedOrigin.EXAMPLE, 0)
        except etree.XPathError:
            wrapper = make_wrapper(topic, self.plan.pattern, rule.rule_text)
            return WrapperReport(wrapper=wrapper).set_status(WrapperStatus.INVALID)
        return replace(report, score=replace(report.score, confidence=1.0)).set_status(WrapperStatus.PINNED)

    def _report_rejections(self, topic: ValueTopic, reports: Sequence[WrapperReport]) -> list[WrapperReport]:
        wrappers = (make_wrapper(topic.topic, topic.pattern, rule.rule_text) for rule in topic.rejected)
        ids = {report.wrapper.id for report in reports}
        return [
            WrapperReport(wrapper=each).set_status(WrapperStatus.REJECTED) for each in wrappers if each.id not in ids
        ]


def _explain_missed_examples(examples: Sequence[Example], reports: Sequence[WrapperReport]) -> dict[str, str]:
    """Return a message by source for the examples of which the wrappers give no item."""
    selectors = [ItemSelector(report.wrapper.rule_text) for report in reports if report.is_used]
    messages, reproduced = {}, set()
    for example in examples:
        page, name = example.document.page, example.names[0]
        texts = [item.name for selector in selectors for item in selector.select_items(page)]
        if example.compute_fit(texts):
            reproduced.add(example.source)
            continue
        cause = "is not in the text of"
        if texts or example.document.find_occurrences(name):
            cause = f"differs from {texts[0][:_MAX_QUOTED_LENGTH]!r} on" if texts else "has no stable position on"
        messages[example.source] = (
            f"{example.source}: {name[:_MAX_QUOTED_LENGTH]!r} {cause} {strip_credentials(page.url)}"
        )
    return {source: message for source, message in messages.items() if source not in reproduced}
