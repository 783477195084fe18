"""The inputs and options of a run."""

from typing import Literal, Self

from struclick_shared.models.base import Model

TrailFormat = Literal["csv", "jsonl", "parquet", "access-log", "ga4"]


class Method(Model):
    """Switches for the refinements of the paper's method. The `paper` preset disables all of them."""

    wide_patterns: bool = True
    """A wildcard spans `.` and `_`, and path depth may vary."""
    conditions: bool = True
    """A wrapper is a conjunction of conditions instead of a tag path."""
    unions: bool = True
    """A wrapper may be a union of several rules."""
    page_check: bool = True
    """Pages that are not about an entity are skipped."""
    next_pages: bool = True
    """A list continues on its next pages."""
    second_round: bool = True
    """A pattern with too few clicks learns from other patterns' items."""
    careful_merge: bool = True
    """Namesakes and similar names remain separate, and clicks and page order break ties."""

    @classmethod
    def from_preset(cls, preset: Literal["default", "paper"]) -> Self:
        return cls(**dict.fromkeys(cls.model_fields, preset == "default"))


class TrailOptions(Model):
    format: TrailFormat | None = None
    """None to detect it from each file."""
    columns: dict[str, str] = {}  # noqa: RUF012
    """Maps a standard column name to the name in the user's file."""
    site: str | None = None
    """The site of an access log whose referrers do not identify it."""
    search_parameters: tuple[str, ...] = ()
    """The URL parameters that hold the query, in place of the defaults."""


class Filters(Model):
    """The options that restrict a topic's answers. They are published with it, and apply to each later refresh."""

    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    excluded_domains: tuple[str, ...] = ()
    listed_only: bool = False

    def add_filters(self, newer: Filters) -> Filters:
        """Return filters with the exclusions of both. The `include` globs of `newer`, if any, replace these."""
        return Filters(
            include=newer.include or self.include,
            exclude=tuple(dict.fromkeys(self.exclude + newer.exclude)),
            excluded_domains=tuple(dict.fromkeys(self.excluded_domains + newer.excluded_domains)),
            listed_only=self.listed_only or newer.listed_only,
        )


class Request(Filters):
    """Inputs are absolute paths or `s3://` URLs of files or directories."""

    trails: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()
    pages: tuple[str, ...] = ()
    entities: tuple[str, ...] = ()
    topics: tuple[str, ...] = ()
    """The topics to publish, as CATEGORY:INTENT. Empty for all."""
    method: Method = Method()
    trail_options: TrailOptions = TrailOptions()
    truth: tuple[str, ...] = ()
    """Files of known answers, against which each topic is scored before it is published."""
    min_f1: float | None = None
    """A topic with a lower F1 against `truth` is held back."""
    force: bool = False
    """Publish without the checks against the previous publication."""
    refresh: bool = False
    """Take the seeds from the active publications instead of trails."""

    @property
    def filters(self) -> Filters:
        return Filters().add_filters(self)
