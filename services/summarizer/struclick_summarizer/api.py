"""The summarizer's public interface for the crawler."""

from collections import defaultdict

from struclick_shared.models.request import Request
from struclick_summarizer.patterns.discovery import UrlPattern, find_patterns
from struclick_summarizer.patterns.generalization import make_prefix_pattern
from struclick_summarizer.tabular.example_reader import read_examples
from struclick_summarizer.topics.discovery import discover_topics

__all__ = ["UrlPattern", "find_patterns", "list_example_urls", "make_prefix_pattern", "rank_result_urls"]


def list_example_urls(request: Request) -> dict[str, list[str]]:
    """Return each category's URLs in the examples files of `request`."""
    urls_by_category = defaultdict(list)
    for row in read_examples(request.examples):
        if row.url:
            urls_by_category[row.category].append(row.url)
    return urls_by_category


def rank_result_urls(request: Request) -> dict[str, list[str]]:
    """Return each category's result URLs in the trails of `request`, the most visited first."""
    visits = discover_topics(request).trails.group_by(["category", "result_url"]).aggregate([("count", "sum")])
    urls_by_category = defaultdict(list)
    for row in visits.sort_by([("count_sum", "descending"), ("result_url", "ascending")]).to_pylist():
        urls_by_category[row["category"]].append(row["result_url"])
    return dict(sorted(urls_by_category.items()))
