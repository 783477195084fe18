"""The output of every seed source."""

from collections.abc import Sequence
from typing import NamedTuple

from struclick_shared.models.report import TopicReport
from struclick_shared.models.seed import EntityPage, Seed
from struclick_summarizer.patterns.url_pattern import UrlPattern


class TopicGroup(NamedTuple):
    """Topics of one category that share their patterns, filters and method, and so their extraction."""

    topics: Sequence[TopicReport]
    """The initial reports, with no patterns yet."""
    patterns: Sequence[UrlPattern]
    entity_pages: Sequence[EntityPage]
    seeds: Sequence[Seed]
    previous_reports: Sequence[TopicReport] = ()
    """Reports whose formats and wrappers are candidates for reuse."""
