"""The conditions that a rule can test on a candidate node, and their complexity penalties."""

from collections.abc import Collection, Container, Mapping
from functools import lru_cache
from typing import Literal, NamedTuple

from struclick_extractor.induction.parameters import PARAMETERS
from struclick_extractor.xpath.expressions import get_class_stem, is_hash_like

HEADING_TAGS = ("h1", "h2", "h3", "h4", "h5", "h6")
LABEL_TAGS = frozenset({*HEADING_TAGS, "dt", "th", "caption", "legend", "summary", "label", "b", "strong"})
MAX_LABEL_LENGTH = 80
MAX_ROW_ELEMENTS = 8
"""The `beside` relation applies only among at most this many siblings."""

type LabelRelation = Literal[
    "after", "wrapped", "first", "beside", "lead", "colon", "tail", "column", "column-end", "labelled", "reference"
]
type ConditionKind = Literal[
    "label", "word", "tag", "class", "stem", "attribute", "id-word", "position",
    "path", "href-start", "href-part", "text", "name", "name-part",
]  # fmt: skip


class LabelLocator(NamedTuple):
    """The position of a label relative to a node or to one of its ancestors, by `relation`:

    - after: the nearest preceding sibling with `tag` and `class_token`
    - wrapped: the nearest preceding sibling with a heading at the path `tag`, unless the element has its own
    - first: the first child of a parent with `tag`
    - beside: a following sibling with `tag`
    - lead: the leading text of a parent with `tag`
    - colon: the nearest preceding text node that contains a colon
    - tail: the text node that follows the node
    - column, column-end: the cell of the table's first row that has the same index, from the start or from the end
    - labelled: the element that `aria-labelledby` identifies
    - reference: the first element with `tag` whose `attribute` holds the id, such as a tab for its panel
    """

    relation: LabelRelation
    tag: str = ""
    class_token: str = ""
    attribute: str = ""

    @property
    def label_tag(self) -> str:
        return self.tag.rpartition("/")[2]

    @property
    def is_heading(self) -> bool:
        return self.relation == "labelled" or (self.label_tag in LABEL_TAGS and self.relation != "first")

    @property
    def is_bound_by_id(self) -> bool:
        return self.relation in ("labelled", "reference")

    @property
    def may_match_row(self) -> bool:
        """If true, a label must contain no candidate node; otherwise each row of a list would label the next."""
        return (
            self.relation in ("after", "beside", "column", "column-end")
            and self.tag not in LABEL_TAGS
            and not self.class_token
        )


class Condition(NamedTuple):
    """A test of a node. `tag` names the element that is tested: the node or an ancestor."""

    kind: ConditionKind
    value: str = ""
    tag: str = ""
    attribute: str = ""
    locator: LabelLocator = LabelLocator("after")
    is_negated: bool = False

    @property
    def is_label(self) -> bool:
        return self.kind in ("label", "word")

    @property
    def is_heading(self) -> bool:
        return self.is_label and self.locator.is_heading

    @property
    def is_section_word(self) -> bool:
        return self.kind == "word" and self.locator.label_tag in (*HEADING_TAGS[1:], "caption")

    @property
    def is_link_class(self) -> bool:
        return self.kind == "class" and self.tag == "a" and not self.is_negated

    @property
    def is_href(self) -> bool:
        return self.kind in ("href-start", "href-part")


class LabelStatistics(NamedTuple):
    spellings: Mapping[Condition, Collection[str]]
    """The texts that matched each label condition, such as "Director" and "Directors:"."""
    with_sibling_labels: Container[Condition]
    """The label conditions that were seen next to another label, which ends their scope."""


@lru_cache(maxsize=20_000)
def compute_penalty(condition: Condition) -> float:
    """Return the complexity penalty of `condition`, in nats: low for a heading and high for a position."""
    kind, value, penalties = condition.kind, condition.value, PARAMETERS.penalties
    penalty = penalties.by_kind[kind] + penalties.negation * condition.is_negated
    if condition.is_label:
        penalty += penalties.by_relation[condition.locator.relation]
        return penalty if condition.is_heading else penalty + penalties.non_heading[kind]
    if kind == "position" and condition.tag in ("td", "th"):
        return penalty + penalties.table_column
    # A text such as `/wiki/The_` is a part of some items' names, not of the site's URL scheme.
    if condition.is_href and (value[-1] in "_-" or not any(delimiter in value for delimiter in "/#?=")):
        return penalty + penalties.undelimited_href * (1 + condition.is_negated)
    if kind == "path":
        return penalty + penalties.path_step * value.count("/")
    if kind in ("class", "attribute") and (
        get_class_stem(value) or is_hash_like(value) or any(map(str.isdigit, value))
    ):
        return penalty + penalties.generated_value
    return penalty


@lru_cache(maxsize=20_000)
def list_heading_variants(condition: Condition) -> list[Condition]:
    """Return the conditions for the same heading in other enclosing elements, at another level, or with a qualifier."""
    tag = condition.locator.label_tag
    if not condition.is_label or tag not in HEADING_TAGS or condition.locator.relation not in ("after", "wrapped"):
        return []
    tags = HEADING_TAGS[1:4] if condition.kind == "label" and tag in HEADING_TAGS[1:4] else (tag,)
    locators = {LabelLocator("after", tag) for tag in tags}
    locators |= {LabelLocator("wrapped", prefix + tag) for tag in tags for prefix in ("", "*/")}
    innermost_first = sorted(locators - {condition.locator}, key=lambda other: (other.relation, len(other.tag), other))
    variants = [condition._replace(locator=locator) for locator in innermost_first]
    # A heading's first word is capitalized, unless a qualifier precedes it: "Selected works".
    return variants + [condition._replace(value=condition.value.lower())] * condition.value.istitle()
