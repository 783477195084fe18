"""A set of URLs that share a format."""

from typing import NamedTuple


class UrlPattern(NamedTuple):
    text: str
    """The form with wildcards that users see."""
    regex: str
    """Matches a complete page key."""
