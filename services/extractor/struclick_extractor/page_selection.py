"""The choice of the pages that are worth parsing, from their sizes, URLs and clicks."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from struclick_extractor.induction.parameters import PARAMETERS, ClickBudget, PageBudget
from struclick_shared.models.seed import Seed
from struclick_shared.pages import PageRef
from struclick_shared.pipeline.sample_priority import MAX_CLICKS_PER_PAGE, compute_sample_priority

_PARAMETERS = PARAMETERS.sampling
_FILE_NAME_PREFIX = re.compile(r"/([a-z]+)(?=[A-Z_.][^/.][^/]*\.\w+$)")


def limit_pages(refs: Iterable[PageRef], budget: PageBudget) -> Iterator[PageRef]:
    """Yield the first of `refs` that fit `budget`. Very large pages are skipped if enough others remain."""
    refs = list(refs)
    small_refs = [ref for ref in refs if ref.size <= _PARAMETERS.large_page_bytes]
    if len(small_refs) >= min(len(refs), _PARAMETERS.min_small_pages):
        refs = small_refs
    remaining_bytes = budget.max_bytes
    for count, ref in enumerate(refs[: budget.max_pages]):
        if remaining_bytes < (0 if count >= budget.min_pages else -_PARAMETERS.max_excess_bytes):
            return
        remaining_bytes -= ref.size
        yield ref


def stratify_by_url_shape(refs: list[PageRef]) -> list[PageRef]:
    """Move two pages of each URL depth and file name prefix to the front, as they may have their own template."""
    refs_by_shape = defaultdict(list)
    for ref in refs:
        refs_by_shape[ref.key.count("/"), *_FILE_NAME_PREFIX.findall(ref.key)].append(ref)
    strata = sorted((stratum for stratum in refs_by_shape.values() if len(stratum) > 1), key=len, reverse=True)
    return list(dict.fromkeys([*stratum[:2] for stratum in strata[: _PARAMETERS.max_url_shapes]] + refs))


class ClickedPages:
    """Each of `topics` adds a few pages to one shared sample, and uses its clicks on all of them."""

    def __init__(self, refs: Mapping[str, PageRef], clicks: Iterable[Seed], topics: Sequence[str]) -> None:
        self._refs, self._topics = refs, topics
        self.counts = defaultdict[str, Counter[str]](Counter)
        """The clicks by topic and page key. The topic of a bare name is empty."""
        for seed in clicks:
            self.counts[seed.topic][seed.page_key] += seed.weight
        all_counts = sum(self.counts.values(), Counter[str]())
        popular_refs = self._rank_refs(all_counts) if len(self.counts) > 1 else []
        own_refs = [*self._select_refs(self.counts[topic], _PARAMETERS.own_clicks) for topic in topics]
        self._shared_keys = {ref.key for ref in (*limit_pages(popular_refs, _PARAMETERS.popular_pages), *own_refs)}
        shared_refs = (ref for ref in popular_refs if ref.key in self._shared_keys)
        self.baseline_refs = list(limit_pages(shared_refs, _PARAMETERS.baseline_pages))
        """Empty if all clicks have one topic."""

    def select_shared_refs(self, counts: Counter[str]) -> Iterator[PageRef]:
        """Yield the best pages of the shared sample for the clicks in `counts`."""
        return self._select_refs(Counter({key: counts[key] for key in self._shared_keys}), _PARAMETERS.shared_clicks)

    def select_compared_refs(self, wording: str) -> list[PageRef]:
        """Return the shared pages with clicks of `wording`. A wording that is not learned adds a few."""
        counts = self.counts[wording]
        refs = [ref for ref in self.baseline_refs if counts[ref.key]]
        if wording in self._topics:
            refs += self.select_shared_refs(counts)
        elif len(refs) < _PARAMETERS.compared_pages.max_pages:
            refs += limit_pages(self._rank_refs(counts), _PARAMETERS.compared_pages)
        return list(dict.fromkeys(refs))

    def select_further_refs(self, topic: str, known_keys: Collection[str]) -> Iterator[PageRef]:
        """Yield the best other pages for the clicks of `topic` and of bare names, if the topic has any there."""
        own_counts, bare_counts = self.counts[topic], self.counts[""]
        # The two sides' standard errors are equal if their clicks are.
        scale = own_counts.total() / max(1, bare_counts.total())
        counts = own_counts + Counter({key: math.ceil(scale * count) for key, count in bare_counts.items()})
        refs = (ref for ref in self._rank_refs(counts) if ref.key not in known_keys)
        return limit_pages(refs if own_counts.keys() - set(known_keys) else (), _PARAMETERS.further_pages)

    def _rank_refs(self, counts: Counter[str]) -> list[PageRef]:
        """Return the pages with the most clicks for their size first."""
        refs = [ref for ref in self._refs.values() if counts[ref.key]]
        return sorted(refs, key=lambda ref: -compute_sample_priority(counts[ref.key], ref.size))

    def _select_refs(self, counts: Counter[str], budget: ClickBudget) -> Iterator[PageRef]:
        """Yield the best pages, until more clicks are not worth their time."""
        click_count = byte_count = 0
        for page_count, ref in enumerate(limit_pages(self._rank_refs(counts), _PARAMETERS.clicked_pages)):
            has_minimum = click_count >= budget.min_clicks and page_count >= budget.min_pages
            if has_minimum and click_count * byte_count >= budget.max_click_byte_product:
                return
            click_count += min(counts[ref.key], MAX_CLICKS_PER_PAGE)
            byte_count += ref.size
            yield ref
