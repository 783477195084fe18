"""The options and the report of a fetch."""

from importlib.metadata import version

from pydantic import Field

from struclick_shared.models.base import Model
from struclick_shared.models.report import SkippedInput
from struclick_shared.pages.limits import MAX_PAGE_BYTES

PRODUCT_TOKEN = "struclick"
"""The crawler's name in robots.txt and in robots directives."""


class FetchOptions(Model):
    allow_hosts: tuple[str, ...] = ()
    """Hosts, each with or without a port, that may resolve to a non-public address."""
    contact: str = Field(default="", pattern=r"^[ -'*-~]*$")
    """A URL or an email address for the User-Agent header."""
    delay: float = Field(default=1.0, ge=0, le=300)
    """Seconds between a host's response and the next request to it."""
    max_pages: int = Field(default=100_000, ge=1)
    max_hubs: int = Field(default=100, ge=0)
    """For each host: pages outside the patterns that are fetched for their links and yield no new page."""
    max_page_mb: float = Field(default=MAX_PAGE_BYTES >> 20, gt=0, le=MAX_PAGE_BYTES >> 20)
    max_total_mb: float = Field(default=10_000, gt=0)
    max_seconds: float = Field(default=86_400, gt=0)
    timeout: float = Field(default=60, gt=0, le=3600)
    """Seconds for one whole request."""
    max_redirects: int = Field(default=10, ge=0)
    max_age_hours: float = Field(default=0, ge=0, le=1e6)
    """An archived page younger than this is not requested again."""

    @property
    def user_agent(self) -> str:
        return f"{PRODUCT_TOKEN}/{version('struclick')}" + (f" (+{self.contact})" if self.contact else "")


class FetchReport(Model):
    output: str
    """The WARC file, for `--pages`."""
    fetched: int
    unchanged: int
    """Archived pages for which the server responded with 304."""
    kept: int
    """Archived pages that were too recent to request again."""
    gone: int
    patterns: tuple[str, ...]
    skipped: tuple[SkippedInput, ...]
    """By host and reason."""
    warnings: tuple[str, ...]
    limit: str
    """The limit that ended the fetch early, or an empty string. Repeating the call resumes the fetch."""
