"""Single steps of a run, measured beside their baselines. Call each in a new process."""

import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
from scipy import sparse

from benchmarks.generated import WORDS
from benchmarks.measure import Usage, measure_call
from benchmarks.product import run_in_process
from struclick.runners import dispatch
from struclick_shared.pages import Html, PageReader, PageRef
lazy from struclick_authority.regularization import relevance
lazy from struclick_extractor.page_format.learner import EntityNameExtractor
lazy from struclick_shared.storage.store import Store
lazy from struclick_summarizer.patterns.discovery import find_patterns

MU, GAMMA = 0.1, 10


def measure_pattern_discovery(urls: int) -> tuple[Usage, int]:
    """Return the usage of pattern discovery on one site with five URL formats, and the number of patterns found."""

    forms = ["band/{0}-{1}", "band/{0}-{1}/albums", "song/{2}/{0}.html", "user.php?id={2}", "wiki/{0}_{1}"]
    keys = [
        "tunes.example/" + forms[n % len(forms)].format(WORDS[n * 7 % 9973], WORDS[n // 9973], n).lower()
        for n in range(urls)
    ]
    usage, patterns = measure_call(find_patterns, keys)
    return usage, len(patterns)


def generate_item_graph(items: int, wrappers: int = 200) -> tuple[sparse.csr_array, np.ndarray]:
    """Return W, with one to three wrappers per item, and 1,000 clicks on the first tenth of the wrappers' items."""
    rng = np.random.default_rng(1)
    first = rng.integers(wrappers, size=items, dtype=np.int32)
    rows = np.repeat(np.arange(items, dtype=np.int32), rng.choice([1, 2, 3], items, p=[0.6, 0.3, 0.1]))
    offset_in_row = np.arange(len(rows)) - np.searchsorted(rows, rows)
    graph = sparse.csr_array((np.ones(len(rows)), (rows, ((first[rows] + offset_in_row) % wrappers).astype(np.int32))))
    clicks = np.bincount(rng.choice(np.flatnonzero(first < wrappers // 10), 1000), minlength=items)
    return graph, clicks


def compute_reference_relevance(graph: sparse.csr_array, clicks: np.ndarray) -> np.ndarray:
    """The paper's Eq. 9 and 10, for at least 100 iterations and until the relative change is under 1e-7."""
    alpha = 1 / (1 + MU)
    weights = np.where(clicks > 0, GAMMA * clicks, 1.0)
    b = sparse.diags_array((graph @ graph.sum(axis=0)) ** -0.5) @ graph
    damping = 1 / (1 + MU * weights)
    x = weights * (clicks > 0)
    source_term, iterations, change = (1 - alpha) * x, 0, 1.0
    while iterations < 100 or change >= 1e-7:
        z = b.T @ (damping * x)
        x, previous_x = b @ z + source_term, x
        iterations += 1
        if iterations >= 100:
            change = np.linalg.norm(x - previous_x) / np.linalg.norm(x)
    return damping * x / alpha


def measure_authority(items: int, use_reference: bool) -> tuple[Usage, np.ndarray]:

    return measure_call(compute_reference_relevance if use_reference else relevance, *generate_item_graph(items))


def _sum_usages(usages: list[Usage]) -> Usage:
    walls, cpus, peaks = zip(*usages, strict=True)
    return Usage(sum(walls), sum(cpus), max(peaks))


def measure_extraction(suite: Path) -> tuple[Usage, Usage, int]:
    """Return the usage of a run's shards on one core, that of parsing their pages with lxml, and the page count."""
    # A page that a shard skips without parsing is excluded from the baseline too.
    shards, urls, refs, may_accept, read = [], set(), {}, EntityNameExtractor.may_accept, PageReader.read_html

    def read_and_record(reader: PageReader, ref: PageRef) -> Html:
        refs[ref.url] = ref
        return read(reader, ref)

    def prefilter_and_record(extractor: EntityNameExtractor, html: Html) -> bool:
        if is_accepted := may_accept(extractor, html):
            urls.add(html.url)
        return is_accepted

    def execute_task(store: Store, task: object) -> list:
        if (task.stage, task.step) != ("extractor", "shard"):
            return dispatch.execute_task(store, task)
        with (
            mock.patch.object(PageReader, "read_html", read_and_record),
            mock.patch.object(EntityNameExtractor, "may_accept", prefilter_and_record),
        ):
            usage, children = measure_call(dispatch.execute_task, store, task)
        shards.append(usage)
        return children

    def parse_pages() -> None:
        with PageReader(store) as reader:
            for url in sorted(urls):
                reader.read(refs[url])

    with tempfile.TemporaryDirectory() as temporary_directory:
        store = Store(temporary_directory)
        run_in_process(suite, execute_task, store)
        if not urls:
            raise RuntimeError(f"The run on {suite} read no page in a shard, so there is no extraction to measure")
        return _sum_usages(shards), measure_call(parse_pages)[0], len(urls)
