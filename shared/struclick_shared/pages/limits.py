"""Limits that bound the memory and time needed to parse one page."""

MAX_PAGE_BYTES = 32 << 20
MAX_NODE_COUNT = 2_000_000
"""Tags plus the whitespace-separated tokens inside them."""
MAX_ATTRIBUTE_COUNT = 10_000
"""For one tag."""
MAX_DEPTH = 2048
"""The limit of libxml2 with `huge_tree`."""

TOO_LARGE = f"larger than {MAX_PAGE_BYTES >> 20} MB"
TRUNCATED = "truncated capture"


class PageError(Exception):
    """One page is damaged or exceeds a limit. The run counts it under `reason` and continues."""

    @property
    def reason(self) -> str:
        return str(self)
