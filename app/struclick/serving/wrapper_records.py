"""Wrappers in the form that users list and export."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from struclick.serving.output_file import read_leading_bytes
from struclick.serving.snapshot import StoreLike, StoreSnapshot
from struclick_shared.models.base import Model
from struclick_shared.models.correction import Corrections
from struclick_shared.models.seed import SeedOrigin
from struclick_shared.models.wrapper import DocumentKind, WrapperReport, WrapperStatus
from struclick_shared.publications import Publication
from struclick_shared.publications.correction_filter import CorrectedPublication

type WrapperState = Literal["kept", "stale", "dropped", "rejected"]
_ORIGIN_DESCRIPTIONS = {
    SeedOrigin.EXAMPLE: "examples",
    SeedOrigin.CATALOG: "examples whose pages were found by name",
    SeedOrigin.SELECTION: "items that a user selected",
    SeedOrigin.MARKUP: "the pages' schema.org markup",
    SeedOrigin.LABEL: "a label that names the intent",
    SeedOrigin.OTHER_SITE: "the items of another site",
    SeedOrigin.PUBLICATION: "the previous publication",
}


class WrapperRecord(Model):
    """A wrapper with everything that another program needs to apply it. `xpath` selects the items' nodes."""

    id: str
    topic: str
    pattern: str
    xpath: str
    kind: Literal["link", "text"]
    item_name_xpath: str
    """Relative to an item's node, like the next two. Empty for the node's text."""
    item_url_xpath: str
    """Empty for a link's `href`, and for text with no URL."""
    field_xpaths: dict[str, str]
    source: DocumentKind
    """The tree on which `xpath` is evaluated."""
    regex: str
    separator: str
    origin: SeedOrigin
    """Of the evidence from which it was learned."""
    state: WrapperState
    status: WrapperStatus
    """The decision of the run. A later rejection shows only in `state`."""
    dropped: str
    """Why the run dropped it; empty if it did not."""
    pinned: bool
    clicks: int
    item_seeds: int
    """The seeds other than clicks that it selects."""
    share: float
    """The fraction of its pattern's seeds that it selects."""
    confidence: float
    relevance: float
    entities: int
    items: int
    samples: tuple[str, ...]
    site: str
    pattern_text: str
    url_regex: str
    name_xpath: str
    check_xpath: str

    def list_rule_parts(self) -> dict[str, str]:
        """Return the parts of the rule other than `xpath` that do not have their default."""
        parts = {"source": "" if self.source == "html" else self.source, "name": self.item_name_xpath}
        parts |= {"regex": self.regex, "separator": self.separator, "url": self.item_url_xpath}
        parts |= {f"field {name}": xpath for name, xpath in self.field_xpaths.items()}
        return {name: part for name, part in parts.items() if part}

    def describe_state(self) -> str:
        """Return a sentence that says whether the wrapper's items are served, and why."""
        if self.state == "rejected":
            return "Rejected by a user."
        if self.state == "dropped":
            return f"Dropped: {self.dropped}."
        if self.state == "stale":
            return "Stale: it selects far fewer items on the latest crawl, so its previous items are served."
        if self.pinned:
            return "In use: pinned by a user."
        if self.origin is not SeedOrigin.CLICK:
            return f"In use: learned from {_ORIGIN_DESCRIPTIONS[self.origin]} (confidence {self.confidence:.2f})."
        evidence = [f"{self.clicks:,} follow-up click{'s' * (self.clicks != 1)}"] if self.clicks else []
        evidence += [f"{self.item_seeds:,} already known item{'s' * (self.item_seeds != 1)}"] if self.item_seeds else []
        return f"In use: its links match {' and '.join(evidence) or 'no seed'} (confidence {self.confidence:.2f})."


def wrappers(*, topics: Sequence[str] = (), dropped: bool = False, store: StoreLike = None) -> list[WrapperRecord]:
    """Return the wrappers in use. With `dropped`, include those that a run dropped or a user rejected."""
    snapshot = StoreSnapshot.load(store)
    snapshot.require_runs()
    reports = snapshot.open_reports()
    names = sorted(set(map(snapshot.resolve_topic, topics))) or reports
    records = [record for name in names for record in build_wrapper_records(reports[name], snapshot.corrections)]
    return [record for record in records if dropped or record.state in ("kept", "stale")]


def build_wrapper_records(publication: Publication, corrections: Corrections) -> list[WrapperRecord]:
    rejected_ids = CorrectedPublication(publication, corrections).rejected_ids
    return [
        WrapperRecord(
            id=report.wrapper.id,
            topic=report.wrapper.topic,
            pattern=entry.pattern.id,
            xpath=report.wrapper.xpath,
            kind=report.wrapper.kind,
            item_name_xpath=report.wrapper.name_xpath,
            item_url_xpath=report.wrapper.url_xpath,
            field_xpaths=report.wrapper.field_xpaths,
            source=report.wrapper.source,
            regex=report.wrapper.regex,
            separator=report.wrapper.separator,
            origin=report.score.origin,
            status=report.status,
            dropped=report.status.drop_reason,
            pinned=report.status is WrapperStatus.PINNED,
            clicks=report.score.click_count,
            item_seeds=report.score.item_seed_count,
            share=report.score.seed_coverage,
            confidence=report.score.confidence,
            relevance=report.decision.relevance,
            entities=report.decision.entity_count,
            items=report.decision.item_count,
            samples=report.score.sample_names,
            state=_get_state(report, rejected_ids),
            site=entry.pattern.site,
            pattern_text=entry.pattern.text,
            url_regex=entry.pattern.url_regex,
            name_xpath=entry.format.name_xpath if entry.format else "",
            check_xpath=entry.format.check_xpath if entry.format else "true()",
        )
        for entry in publication.report.patterns
        for report in publication.report.wrappers
        if report.wrapper.pattern_id == entry.pattern.id
    ]


def is_wrapper_export(path: Path) -> bool:
    """Return True if `path` holds a JSON list of wrapper records."""
    return bool(re.match(rb'\[\]\s*\Z|\[\s*\{.*"check_xpath":', read_leading_bytes(path), re.DOTALL))


def _get_state(report: WrapperReport, rejected_ids: set[str]) -> WrapperState:
    if report.wrapper.id in rejected_ids:
        return "rejected"
    return "dropped" if not report.is_used else "stale" if report.status is WrapperStatus.STALE else "kept"
