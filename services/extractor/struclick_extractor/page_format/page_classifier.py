"""A classifier that separates entity pages from a pattern's other pages by their classes, ids and headings."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from functools import lru_cache
from itertools import islice
from typing import Literal, NamedTuple

from lxml import etree

from struclick_extractor.induction.parameters import PARAMETERS
from struclick_extractor.xpath.expressions import (
    build_class_test,
    build_stem_test,
    get_class_stem,
    is_hash_like,
    is_xml_text,
    is_xpath_name,
    normalize_space,
    quote_literal,
    split_classes,
)

_PARAMETERS = PARAMETERS.classifier
_LABEL_TAGS = ("h1", "h2", "h3", "h4", "th", "dt")
_SECTION_TAGS = "h2|h3|h4"
"""A site's layouts may have one heading at different levels."""
_ATTRIBUTE_START = re.compile(rb"(?:class|id)\s*=\s*$", re.IGNORECASE)
_MAX_ATTRIBUTE_BYTES, _MAX_ATTRIBUTE_START_BYTES = 4000, 40
_MAX_LABEL_LENGTH, _MAX_LABEL_TEXT_NODES = 40, 50
_MAX_IDS = 300

type FeatureTags = dict[TemplateFeature, str]
"""A page's features, each with the tag of the first element that has it."""


class TemplateFeature(NamedTuple):
    kind: Literal["class", "stem", "id", "label"]
    value: str
    tag: str = "*"

    @property
    def xpath(self) -> str:
        test = {
            "class": build_class_test(self.value),
            "stem": build_stem_test(self.value),
            "id": f"@id = {quote_literal(self.value)}",
            "label": f"normalize-space() = {quote_literal(self.value)}",
        }[self.kind]
        return " or ".join(f"/descendant::{tag}[{test}][1]" for tag in self.tag.split("|"))

    def restrict_tag(self, pages: Iterable[FeatureTags]) -> TemplateFeature:
        """Set the tag if all `pages` agree on it: testing every element's class costs a quarter of a parse."""
        tags = {page[self] for page in pages if self in page}
        return self._replace(tag=tag) if len(tags) == 1 and is_xpath_name(tag := tags.pop()) else self


class UnlabelledPage(NamedTuple):
    features: Set[TemplateFeature]
    has_name: bool
    has_listed_name: bool


def extract_template_features(root: etree._Element) -> FeatureTags:
    elements = dict.fromkeys([(str(element.tag), element.get("class"), element.get("id")) for element in root.iter()])
    features: FeatureTags = {}
    for tag, classes in dict.fromkeys([(tag, classes) for tag, classes, _ in elements if classes]):
        for feature in _extract_class_features(classes):
            features.setdefault(feature, tag)
    for tag, element_id in [(tag, element_id) for tag, _, element_id in elements if element_id is not None][:_MAX_IDS]:
        if not get_class_stem(element_id) and is_xml_text(element_id):
            features.setdefault(TemplateFeature("id", element_id), tag)
    for label in root.iter(*_LABEL_TAGS):
        text = "".join(islice(label.itertext(), _MAX_LABEL_TEXT_NODES)) if len(label) else label.text or ""
        # An annotation, such as an edit link, is not on all pages.
        if 0 < len(text := normalize_space(text)) <= _MAX_LABEL_LENGTH and is_xml_text(text) and "[" not in text:
            tag = str(label.tag)
            features[TemplateFeature("label", text, _SECTION_TAGS if tag in _SECTION_TAGS else tag)] = tag
    return features


@lru_cache(maxsize=20_000)
def _extract_class_features(classes: str) -> list[TemplateFeature]:
    return [
        TemplateFeature("stem", stem) if stem else TemplateFeature("class", token)
        for token in split_classes(classes)
        if (stem := get_class_stem(token)) or not is_hash_like(token)
    ]


class PageClassifier(NamedTuple):
    """Accepts a page that has one of the `required` features, if there are any, and none of the `forbidden` ones."""

    required: list[TemplateFeature]
    forbidden: list[TemplateFeature]

    def accepts_page(self, page: UnlabelledPage) -> bool:
        has_required = not self.required or not page.features.isdisjoint(self.required)
        return has_required and page.features.isdisjoint(self.forbidden)

    @property
    def prefilter_tokens(self) -> tuple[str, ...]:
        """Texts of which an accepted page's HTML contains one; empty if HTML could encode them in another way."""
        tokens = tuple(feature.value for feature in self.required if feature.kind != "label")
        is_literal = len(tokens) == len(self.required) and all(re.fullmatch(r"[\w:-]+", t, re.ASCII) for t in tokens)
        return tokens if is_literal else ()

    @property
    def xpath(self) -> str:
        tests = [f"({' or '.join(feature.xpath for feature in self.required)})"] if self.required else []
        tests += [f"not({feature.xpath})" for feature in self.forbidden]
        return f"boolean({' and '.join(tests)})" if tests else "true()"


def has_prefilter_token(utf8: bytes, token: bytes) -> bool:
    """Return True if `token` may start a class or an id."""
    offset = 0
    while (offset := utf8.find(token, offset + 1)) > 0:
        if utf8[offset - 1] in b"= \t\r\n\f\"'":
            quotes = (utf8.rfind(quote, max(0, offset - _MAX_ATTRIBUTE_BYTES), offset) for quote in (b'"', b"'"))
            for start in (*quotes, offset):
                if _ATTRIBUTE_START.search(utf8, max(0, start - _MAX_ATTRIBUTE_START_BYTES), start):
                    return True
    return False


def find_template(pages: Sequence[Set[TemplateFeature]]) -> set[TemplateFeature]:
    """Return the features that nearly all `pages` have."""
    counts = Counter([*page for page in pages])
    return {feature for feature, count in counts.items() if count >= _PARAMETERS.min_template_share * len(pages)}


def learn_classifier(
    entity_pages: Sequence[Set[TemplateFeature]], sample: Sequence[UnlabelledPage], visited_weight: float
) -> PageClassifier:
    """Learn to exclude only pages with another template, because a little-known entity's page also lacks features.

    `sample` has only unvisited pages. `visited_weight` is the number of visited entity pages that it would have at the
    same sampling rate.
    """
    classifier = PageClassifier([], [])
    template = find_template(entity_pages)
    if len(entity_pages) < _PARAMETERS.min_entity_pages or not template:
        return classifier
    similarities = [len(page.features & template) / len(template) for page in sample]
    dissimilar = {index for index, value in enumerate(similarities) if value < _PARAMETERS.foreign_similarity}
    positives = [*entity_pages]
    positives += [
        page.features for index, page in enumerate(sample) if page.has_listed_name and index not in dissimilar
    ]
    entity_features = {*page for page in positives}
    other_counts = Counter([*(page.features - entity_features) for page in sample])
    other_template = {key for key, count in other_counts.items() if count >= _PARAMETERS.min_other_template_pages}
    # A little-known entity's page only lacks features. A page with another template also has its own.
    foreign = {
        index for index in dissimilar if any(key.tag != "h1" for key in sample[index].features - entity_features)
    }
    suspect = {
        index
        for index, value in enumerate(similarities)
        if value < _PARAMETERS.suspect_similarity and len(sample[index].features & other_template) > 1
    }
    accepted = set(range(len(sample)))

    def is_significantly_unlisted(excluded: set[int], max_p_value: float) -> bool:
        """Return True if, at the other pages' rate, no listed name in `excluded` is less likely than `max_p_value`."""
        retained = [sample[index] for index in accepted - excluded if sample[index].has_name]
        rate = (sum(page.has_listed_name for page in retained) + visited_weight) / (len(retained) + visited_weight + 1)
        return len(excluded) * math.log(1 - rate) < math.log(max_p_value)

    def score_required(*features: TemplateFeature) -> int:
        excluded = {index for index in accepted if sample[index].features.isdisjoint(features)}
        named = {index for index in excluded if sample[index].has_name}
        is_unlisted = is_significantly_unlisted(named, _PARAMETERS.max_required_p_value)
        doubtful = named - foreign - (suspect if is_unlisted else set())
        fixed_cost = 1 if named else int(_PARAMETERS.min_unnamed_share * len(sample))
        return len(excluded) - _PARAMETERS.false_exclusion_cost * len(doubtful) - fixed_cost

    def score_forbidden(feature: TemplateFeature) -> int:
        excluded = {index for index in accepted if feature in sample[index].features and sample[index].has_name}
        return len(excluded) * is_significantly_unlisted(excluded, _PARAMETERS.max_forbidden_p_value)

    candidates = [feature for feature in template if all(feature in page for page in positives)]
    candidates.sort(key=lambda feature: (-score_required(feature), feature.kind == "label", feature))
    if candidates and (best_score := score_required(candidates[0])) > 0:
        # Any single feature may be optional, so a page is excluded only if it lacks several.
        for feature in candidates[:1] + [feature for feature in candidates[1:] if feature.kind != "label"]:
            has_room = len(classifier.required) < _PARAMETERS.max_features
            if (
                has_room
                and score_required(*classifier.required, feature) >= _PARAMETERS.min_relative_utility * best_score
            ):
                classifier.required.append(feature)
        accepted = {index for index in accepted if classifier.accepts_page(sample[index])}
    can_forbid = len(positives) >= _PARAMETERS.min_entity_pages_to_forbid
    candidates = sorted(feature for feature in other_template if feature.kind == "label" and can_forbid)
    for _ in range(_PARAMETERS.max_features if candidates else 0):
        if not score_forbidden(best := max(candidates, key=score_forbidden)):
            break
        classifier.forbidden.append(best)
        accepted = {index for index in accepted if best not in sample[index].features}
    return classifier
