"""Compilation of a conjunction of conditions to XPath 1.0."""

from collections.abc import Sequence
from typing import NamedTuple

from struclick_extractor.features.conditions import (
    HEADING_TAGS,
    MAX_LABEL_LENGTH,
    MAX_ROW_ELEMENTS,
    Condition,
    LabelLocator,
    LabelStatistics,
    compute_penalty,
)
from struclick_extractor.xpath.expressions import build_class_test, build_stem_test, quote_literal, strip_annotations

_ANCHOR_KINDS = ("label", "word", "attribute", "id-word", "class", "stem", "tag")
_SCOPE_STEPS = {"tail": "", "column": "ancestor::td", "column-end": "ancestor::td", "labelled": "ancestor::*"}
_TO_NODES = "/descendant::a"
_BEFORE_BRACKET = "substring-before(concat(., '['), '[')"


class XPathAnchor(NamedTuple):
    """The elements at which an XPath starts. Going forward from them is faster than looking back from every node."""

    xpath: str
    path_to_nodes: str
    conditions: list[Condition]
    """The conditions that the two paths test."""


class XPathCompiler(NamedTuple):
    labels: LabelStatistics

    def compile_rule(self, conditions: Sequence[Condition]) -> str:
        anchor = self.select_anchor(conditions)
        remaining = sorted(set(conditions) - set(anchor.conditions), key=lambda key: (key.is_label, key))
        predicates = "".join(f"[{self._build_predicate(condition)}]" for condition in remaining)
        return anchor.xpath + anchor.path_to_nodes + predicates

    def select_anchor(self, conditions: Sequence[Condition]) -> XPathAnchor:
        """Return the anchor for the most selective of `conditions`."""
        anchor = min(filter(_can_anchor, conditions), key=self._rank_anchor, default=None)
        columns = (
            other for other in conditions if other.locator.relation.startswith("column") and not other.is_negated
        )
        if not (anchor and anchor.is_label) and (column := min(columns, default=None)):
            header = f"descendant::tr[1]/{column.locator.tag}[{self._build_label_test(column)}]"
            return XPathAnchor(f"/descendant::table[{header}]", _TO_NODES, [])
        if anchor is None:
            return XPathAnchor(_TO_NODES, "", [])
        if not anchor.is_label:
            return XPathAnchor(f"/descendant::{_build_step(anchor)}", _TO_NODES * (anchor.tag != "a"), [anchor])
        labels = [
            label for label in filter(_can_anchor, conditions) if label.is_label and label.locator == anchor.locator
        ]
        return self._build_label_anchor([anchor] if anchor.locator.relation == "beside" else labels)

    def _rank_anchor(self, condition: Condition) -> tuple[int, bool, int, float, Condition]:
        is_node_test, kind_rank = condition.tag == "a", _ANCHOR_KINDS.index(condition.kind)
        # As a predicate, a reference would search the whole page for each node.
        label_rank = -1 if condition.locator.relation == "reference" else int(not condition.is_heading)
        return label_rank, is_node_test, kind_rank, compute_penalty(condition), condition

    def _build_label_anchor(self, labels: list[Condition]) -> XPathAnchor:
        locator, test = labels[0].locator, "][".join(map(self._build_label_test, labels))
        if locator.relation == "lead":
            return XPathAnchor(f"/descendant::{locator.tag}[{_build_lead_test(test)}]", _TO_NODES, labels)
        if locator.relation == "reference":
            return XPathAnchor(_build_reference_target(locator, test), _TO_NODES, labels)
        has_sibling_labels = locator.relation in ("after", "wrapped") and all(
            label in self.labels.with_sibling_labels for label in labels
        )
        scope = "/following-sibling::*" + f"[{_build_scope_test(locator, test)}]" * has_sibling_labels
        if locator.relation == "first":
            step = f"{locator.tag}/*[1][{test}]"
        elif locator.relation == "beside":
            step, scope = f"{locator.tag}[{test}]", f"[count(../*) <= {MAX_ROW_ELEMENTS}]/preceding-sibling::*"
        elif locator.relation == "wrapped":
            step = f"{locator.label_tag}[{test}]" + "/.." * (locator.tag.count("/") + 1)
        else:
            step = f"{build_locator_step(locator)}[{test}]"
        path_to_nodes = f"{scope}/descendant-or-self::a"
        return XPathAnchor(f"/descendant::{step}", path_to_nodes, labels)

    def _build_predicate(self, condition: Condition) -> str:
        literal = quote_literal(condition.value)
        match condition.kind:
            case "label" | "word":
                test = _build_scope_test(condition.locator, self._build_label_test(condition))
                step = _SCOPE_STEPS.get(condition.locator.relation, "ancestor-or-self::*")
                test = f"{step}[{test}]" if step else test
            case "path":
                test = "/".join(f"parent::{tag}" for tag in reversed(condition.value.split("/")))
            case "href-start":
                test = f"starts-with(@href, {literal})"
            case "href-part":
                test = f"contains(@href, {literal})"
            case "text":
                test = "normalize-space()"
            case "name":
                test = f"normalize-space() = {literal}"
            case "name-part":
                test = f"contains(., {literal})"
            case _ if condition.tag == "a":
                test = _build_element_test(condition)
            case _:
                test = f"ancestor::{_build_step(condition)}"
        return f"not({test})" if condition.is_negated else test

    def _build_label_test(self, condition: Condition) -> str:
        if condition.kind == "label":
            spellings = self.labels.spellings[condition]
            is_annotated = any(strip_annotations(text) != text for text in spellings)
            test = " or ".join(
                f"normalize-space({_BEFORE_BRACKET * (is_annotated and '[' not in text)}) = {quote_literal(text)}"
                for text in sorted(set(map(strip_annotations, spellings)))
            )
            if not is_annotated or condition.is_heading:
                return test
            test = f"({test})"
        else:
            test = f"contains(., {quote_literal(condition.value)})"
        test += " and not(*/descendant-or-self::a)" * condition.locator.may_match_row
        return test if condition.is_heading else f"{test} and string-length(normalize-space()) <= {MAX_LABEL_LENGTH}"


def _can_anchor(condition: Condition) -> bool:
    is_predicate_only = condition.locator.relation in ("colon", *_SCOPE_STEPS)
    return condition.kind in _ANCHOR_KINDS and not condition.is_negated and not is_predicate_only


def _build_step(condition: Condition) -> str:
    return condition.tag if condition.kind == "tag" else f"{condition.tag}[{_build_element_test(condition)}]"


def _build_element_test(condition: Condition) -> str:
    match condition.kind:
        case "class":
            return build_class_test(condition.value)
        case "stem":
            return build_stem_test(condition.value)
        case "id-word":
            return f"contains(@id, {quote_literal(condition.value)})"
        case "position":
            return f"count(preceding-sibling::{condition.tag}) = {int(condition.value) - 1}"
    return f"@{condition.attribute} = {quote_literal(condition.value)}"


def build_locator_step(locator: LabelLocator) -> str:
    return f"{locator.tag}[{build_class_test(locator.class_token)}]" if locator.class_token else locator.tag


def _build_reference_target(locator: LabelLocator, label_test: str) -> str:
    attribute = f"@{locator.attribute}"
    if locator.attribute == "aria-controls":
        return f"id(/descendant::{locator.tag}[{attribute}][{label_test}]/{attribute})"
    referrer = f"/descendant::{locator.tag}[starts-with({attribute}, '#')][{label_test}]"
    return f"id(substring({referrer}/{attribute}, 2))"


def _build_lead_test(label_test: str) -> str:
    return f"node()[1][self::text()][{label_test}]"


def _build_scope_test(locator: LabelLocator, label_test: str) -> str:
    """Return a test for the elements in the label's scope.

    libxml2 stops at the nearest sibling only if `[1]` ends the step, hence the `self::` steps.
    """
    relation, tag = locator.relation, locator.tag
    if relation == "after" and tag in HEADING_TAGS[:2]:
        return f"not({tag}) and preceding-sibling::{tag}[1]/self::*[{label_test}]"
    if relation == "after" and tag in HEADING_TAGS:
        # A heading of a higher level also ends a section.
        is_section_end = " or ".join(f"self::{heading}" for heading in HEADING_TAGS[1:] if heading <= tag)
        return f"not({tag}) and preceding-sibling::*[{is_section_end}][1]/self::{tag}[{label_test}]"
    if relation in ("column", "column-end"):
        header = f"ancestor::table[1]/descendant::tr[1]/{tag}[{label_test}][1]"
        cells = "preceding-sibling::*" if relation == "column" else "following-sibling::*"
        return f"count({cells}) = count({header}/{cells}) and {header}"
    return {
        "labelled": f"id(@aria-labelledby)[{label_test}]",
        "after": f"preceding-sibling::{build_locator_step(locator)}[1]/self::*[{label_test}]",
        "wrapped": f"not({tag}) and preceding-sibling::*[{tag}][1]/{tag}[{label_test}]",
        "first": f"parent::{tag}/*[1]/self::*[{label_test}] and preceding-sibling::*[1]",
        "beside": f"count(../*) <= {MAX_ROW_ELEMENTS} and following-sibling::{tag}[{label_test}]",
        "lead": f"parent::{tag}[{_build_lead_test(label_test)}]",
        "colon": f"preceding-sibling::text()[contains(., ':')][1][{label_test}]",
        "tail": f"following-sibling::node()[1]/self::text()[{label_test}]",
    }[relation]
