"""The order in which clicked pages enter a learning sample. The summarizer preselects, and the extractor selects."""

import math

MAX_CLICKS_PER_PAGE = 8
"""Further clicks on one page add little information."""


def compute_sample_priority(click_count: int, page_size: int) -> float:
    """Return the information in a page's clicks relative to the cost of parsing it."""
    return min(click_count, MAX_CLICKS_PER_PAGE) / math.sqrt(page_size + 1)
