"""A wrapper: the rule itself, the extractor's score for it, and the decision on whether to use it."""

from copy import replace
from enum import StrEnum
from typing import Literal

from pydantic_core import from_json

from struclick_shared.models.base import Model
from struclick_shared.models.pattern import Pattern
from struclick_shared.models.seed import SeedOrigin
from struclick_shared.text.digests import compute_digest

type DocumentKind = Literal["html", "expanded", "json-ld", "json"]
"""The tree that a rule reads: the page, the page with its comments, scripted links and JSON, or only JSON."""


class ItemRule(Model):
    """XPath 1.0 expressions that read items from a page. All but `xpath` are relative to a node that it selects."""

    xpath: str
    """Evaluated on the page's root. It selects one node for each item."""
    kind: Literal["link", "text"] = "link"
    """A link item needs a URL. A text item has one only through `url_xpath`."""
    name_xpath: str = ""
    """If it is empty or gives an empty string, the name is the node's own text."""
    url_xpath: str = ""
    """If it is empty, a link's URL is its `href`."""
    field_xpaths: dict[str, str] = {}  # noqa: RUF012
    source: DocumentKind = "html"
    regex: str = ""
    """For text: its first group is cut from the node's text, in which blocks are separated by newlines."""
    separator: str = ""
    """For text: a regex at whose matches the text is split into several items."""

    @property
    def rule_text(self) -> str:
        """The rule as one string, which identifies it: the XPath alone if all else has its default, or else JSON."""
        text = self.model_dump_json(include=set(ItemRule.model_fields), exclude_defaults=True)
        return self.xpath if len(from_json(text)) == 1 else text


def parse_rule(rule_text: str) -> ItemRule:
    """Invert `ItemRule.rule_text`. No XPath starts with a brace."""
    return ItemRule.model_validate_json(rule_text) if rule_text.startswith("{") else ItemRule(xpath=rule_text)


class Wrapper(ItemRule):
    """The rule that selects a topic's items on a pattern's pages."""

    id: str
    """Equal in every run that learns this rule for this site and topic."""
    topic: str
    pattern_id: str


MIN_INTENT_LOG_ODDS = -2.0
"""A wrapper with lower log-odds is dropped whatever other sites show."""
INTENT_PRIOR_LOG_ODDS = -3.0


class WrapperScore(Model):
    """How well a wrapper explains the seeds on the sample pages."""

    round: int = 1
    """2 if it was learned from other sites' items."""
    origin: SeedOrigin = SeedOrigin.CLICK
    """Of the seeds of a text wrapper."""
    click_count: int = 0
    item_seed_count: int = 0
    """The seeds other than clicks that it selects."""
    seed_coverage: float = 0.0
    """The fraction of the pattern's seed weight that it selects."""
    log_likelihood_ratio: float = 0.0
    """In nats, against the baseline."""
    click_log_likelihood_ratio: float = 0.0
    """The same ratio for the clicks alone."""
    baseline_clicks: tuple[float, float] | None = None
    """Other searchers' clicks on the list, and on the pages that have it. None if they are too few to compare."""
    intent_log_odds: float = 0.0
    """That the topic's searchers want this list more than other searchers do. If negative, other sites must agree."""
    confidence: float = 0.0
    sample_names: tuple[str, ...] = ()


class WrapperStatus(StrEnum):
    SELECTED = "selected"
    PINNED = "pinned"
    STALE = "stale"
    OUTDATED = "outdated"
    REJECTED = "rejected"
    INVALID = "invalid"
    BELOW_BASELINE = "below_baseline"
    POPULAR = "popular"
    BOILERPLATE = "boilerplate"
    COMPETING = "competing"
    NO_ITEMS = "no_items"
    UNCONFIRMED = "unconfirmed"
    CONTRADICTED = "contradicted"
    LOW_COVERAGE = "low_coverage"
    LOW_UNIQUENESS = "low_uniqueness"
    LOW_RELEVANCE = "low_relevance"
    OUTRANKED = "outranked"

    @property
    def drop_reason(self) -> str:
        """The explanation for users. Empty if the wrapper's items are used."""
        return _DROP_REASONS.get(self, "")


_DROP_REASONS = {
    WrapperStatus.OUTDATED: "the site's markup has changed, and it no longer selects the published list",
    WrapperStatus.REJECTED: "a user rejected it",
    WrapperStatus.INVALID: "the pinned XPath does not select links; pin another one, or remove the pin with --undo",
    WrapperStatus.BELOW_BASELINE: "its links are not clicked significantly more often than chance predicts",
    WrapperStatus.POPULAR: (
        "its links are clicked about as often after other queries, and no label of theirs matches the intent; "
        "if it is the right list, pin it or pass --examples"
    ),
    WrapperStatus.BOILERPLATE: "it selects the same items on most pages, like a navigation menu",
    WrapperStatus.COMPETING: "it selects another list, which receives fewer clicks",
    WrapperStatus.NO_ITEMS: "it selects no items",
    WrapperStatus.UNCONFIRMED: "it has few clicks, and few of its items are on other sites",
    WrapperStatus.CONTRADICTED: "it receives under half of its site's clicks, and its items are on no other site",
    WrapperStatus.LOW_COVERAGE: "it selects under 5% of the clicked links",
    WrapperStatus.LOW_UNIQUENESS: "under 20% of its names or URLs are unique",
    WrapperStatus.LOW_RELEVANCE: "its relevance is under 0.001",
    WrapperStatus.OUTRANKED: "another wrapper of its pattern has a higher relevance",
}


class WrapperDecision(Model):
    """Whether a wrapper is used, and the authority's statistics over all its pages."""

    status: WrapperStatus = WrapperStatus.SELECTED
    relevance: float = 0.0
    """The paper's Eq. 11."""
    entity_count: int = 0
    item_count: int = 0


class WrapperReport(Model):
    wrapper: Wrapper
    score: WrapperScore = WrapperScore()
    decision: WrapperDecision = WrapperDecision()

    @property
    def status(self) -> WrapperStatus:
        return self.decision.status

    @property
    def is_used(self) -> bool:
        return not self.status.drop_reason

    def set_status(self, status: WrapperStatus) -> WrapperReport:
        """Return a copy with `status`."""
        return replace(self, decision=replace(self.decision, status=status))


def make_wrapper(topic: str, pattern: Pattern, rule_text: str) -> Wrapper:
    wrapper_id = compute_digest(topic, pattern.site, rule_text)
    return Wrapper(id=wrapper_id, topic=topic, pattern_id=pattern.id, **dict(parse_rule(rule_text)))
