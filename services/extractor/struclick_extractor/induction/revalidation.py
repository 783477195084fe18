"""Reuse of published wrappers while they explain the seeds, and relearning when the pages have changed."""

from collections.abc import Callable, Sequence

from lxml import etree

from struclick_extractor.extraction.item_selector import ItemSelector
from struclick_extractor.features.matrix import FeatureMatrix
from struclick_extractor.induction.drift import PageSelection, find_foreign_links
from struclick_extractor.induction.evaluation import TopicSample, learn_wrappers
from struclick_extractor.induction.seed_matching import SeededPage, SeedMatch
from struclick_shared.models.correction import XPathCorrection
from struclick_shared.models.request import Method
from struclick_shared.models.seed import SeedOrigin
from struclick_shared.models.wrapper import WrapperReport, WrapperStatus

MIN_VALID_PAGE_FRACTION = 0.85


def revalidate_wrappers(
    topic_sample: TopicSample,
    get_features: Callable[[], FeatureMatrix],
    previous: Sequence[WrapperReport],
    method: Method,
    rejections: Sequence[XPathCorrection],
    accept_gains: bool,
) -> list[WrapperReport]:
    """Return `previous` if they still select the published list and nothing foreign; otherwise learn replacements."""
    pages = [page for page in topic_sample.pages if page.seeds]
    selections = _select_links(previous, pages)
    foreign_links = set() if accept_gains else find_foreign_links(selections)
    valid_count = sum(
        2 * sum(not selection.published_links.isdisjoint(seed.links) for seed in page.seeds) >= len(page.seeds)
        for page, selection in zip(pages, selections, strict=True)
    )
    if valid_count >= MIN_VALID_PAGE_FRACTION * len(pages) and not foreign_links:
        return [report.set_status(WrapperStatus.SELECTED) for report in previous]
    if foreign_links:
        # The list's new items become seeds too, so that the replacement does not exclude them with the foreign links.
        pages = [
            _add_seeds(page, [link for link in selection.new_links if link not in foreign_links])
            for page, selection in zip(pages, selections, strict=True)
        ]
        topic_sample = topic_sample._replace(pages=[*pages, *(page for page in topic_sample.pages if not page.seeds)])
    learned = learn_wrappers(topic_sample, get_features, method, rejections)
    replacements = [report for report in learned if report.is_used]
    if not accept_gains and find_foreign_links(_select_links(replacements, pages)):
        learned = [report.set_status(WrapperStatus.OUTDATED) if report.is_used else report for report in learned]
    return [*(report.set_status(WrapperStatus.OUTDATED) for report in previous), *learned]


def _select_links(wrappers: Sequence[WrapperReport], pages: Sequence[SeededPage]) -> list[PageSelection]:
    selectors = [ItemSelector(report.wrapper.rule_text) for report in wrappers]
    selections = []
    for page in pages:
        links = [link for selector in selectors for link in selector.select_nodes(page.page) if link.tag == "a"]
        published = page.known_links.intersection(links)
        new_links = [link for link in links if link not in published]
        selections.append(PageSelection(page.page.root, published, new_links))
    return selections


def _add_seeds(page: SeededPage, links: list[etree._Element]) -> SeededPage:
    weight = min(seed.weight for seed in page.seeds)
    seeds = [SeedMatch([link], weight, 0, SeedOrigin.PUBLICATION) for link in links[: len(page.seeds)]]
    return page._replace(seeds=[*page.seeds, *seeds], known_links=page.known_links.union(links))
