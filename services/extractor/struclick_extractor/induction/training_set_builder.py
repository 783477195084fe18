"""Building of one topic's training set from the feature matrix.

It has only the topic's own pages and conditions, and therefore does not depend on the other topics in the matrix.
"""

import math
from collections.abc import Callable, Collection, Iterator, Sequence

import numpy as np

from struclick_extractor.features.arrays import (
    WORD_BITS,
    IndexArray,
    NodeSet,
    expand_ranges,
    factorize,
    flatten_lists,
    get_bits,
)
from struclick_extractor.features.boilerplate import BoilerplateDetector
from struclick_extractor.features.conditions import (
    Condition,
    list_heading_variants,
)
from struclick_extractor.features.matrix import FeatureMatrix, SeedNodes, count_pages
from struclick_extractor.features.node_conditions import TEXT_CONDITIONS, select_href_conditions
from struclick_extractor.induction.parameters import PARAMETERS
from struclick_extractor.induction.seed_matching import SeededPage, SeedMatch
from struclick_extractor.induction.training_set import SeedMatrix, TrainingSet
from struclick_shared.pages import Element

_NEGATABLE_KINDS = ("tag", "class", "stem", "href-start", "href-part", "name", "text")


def list_seed_nodes(pages: Sequence[SeededPage]) -> SeedNodes:
    return SeedNodes(
        pages=[page.candidates for page in pages],
        own=[*seed.links for page in pages for seed in page.seeds],
        baseline=[*seed.links for page in pages for seed in page.baseline_clicks],
    )


def build_training_set(
    features: FeatureMatrix, topic: str, pages: Sequence[SeededPage], rejected_nodes: Collection[Element] = ()
) -> TrainingSet:
    """Seeds on `rejected_nodes` or on boilerplate count as noise: no rule can hit them."""
    page_indices = np.array([features.page_indices[page.candidates] for page in pages], np.intp)
    words, word_counts = features.list_words(page_indices), features.layout.word_counts[page_indices]
    word_pages, columns = np.repeat(np.arange(len(pages)), word_counts), features.node_columns
    nodes, node_pages = expand_ranges(words * WORD_BITS, np.full(len(words), WORD_BITS)), word_pages.repeat(WORD_BITS)
    page_shifts = (
        WORD_BITS * (word_counts.cumsum() - word_counts - features.layout.first_words[page_indices])
    ).tolist()
    detector = BoilerplateDetector(columns.caption_ids[nodes], features.location_ids[nodes], node_pages, len(pages))

    def find_nodes(page_index: int, seed: SeedMatch) -> list[int]:
        return [
            node
            for link in seed.links
            if link in features.node_indices and link not in rejected_nodes
            if not detector.is_boilerplate(node := features.node_indices[link] + page_shifts[page_index])
            or pages[page_index].candidates.get_row_title(link)
        ]

    seeds = [(page_index, seed) for page_index, page in enumerate(pages) for seed in page.seeds]
    seed_hrefs = [(index, {link.get("href", "") for link in seed.links}) for index, seed in seeds]
    own_conditions = select_href_conditions(seed_hrefs) + TEXT_CONDITIONS
    name_conditions, name_nodes = columns.evaluate_names(nodes, node_pages)
    tree_conditions = [*dict.fromkeys(features.topic_conditions[topic] + features.list_markup_conditions(page_indices))]
    condition_nodes = np.vstack([
        features.condition_nodes[[features.columns[condition] for condition in tree_conditions]].take(words, axis=1),
        *(columns.evaluate_condition(condition)[words] for condition in own_conditions),
        name_nodes,
    ])  # fmt: skip

    max_seeds = PARAMETERS.features.max_seeds
    seeds = sorted(seeds, key=lambda pair: -pair[1].weight)[:max_seeds]
    baseline_seeds = [(page_index, seed) for page_index, page in enumerate(pages) for seed in page.baseline_clicks]
    conditions, condition_nodes = _select_useful_conditions(
        tree_conditions + own_conditions + name_conditions,
        condition_nodes,
        flatten_lists([find_nodes(*pair) for pair in seeds])[1],
        word_pages,
    )
    condition_nodes &= columns.all_nodes[words]
    seed_matrix, baseline_matrix = (
        _build_seed_matrix(pages, selection, find_nodes, condition_nodes)
        for selection in (seeds, baseline_seeds[:: len(baseline_seeds) // max_seeds + 1])
    )
    return TrainingSet(
        conditions=conditions,
        labels=features.get_label_statistics(page_indices),
        condition_nodes=condition_nodes,
        all_nodes=columns.all_nodes[words],
        text_nodes=columns.text_nodes[words],
        word_pages=word_pages,
        rank_order=np.argsort(np.arange(len(nodes)) - columns.repeat_distances[nodes], kind="stable"),
        is_seeded_page=np.array([bool(page.seeds) for page in pages]),
        seeds=seed_matrix,
        baseline_seeds=baseline_matrix,
    )


def _build_seed_matrix(
    pages: Sequence[SeededPage],
    seeds: Sequence[tuple[int, SeedMatch]],
    find_nodes: Callable[[int, SeedMatch], list[int]],
    condition_nodes: NodeSet,
) -> SeedMatrix:
    """`seeds` pairs each seed with the index of its page."""
    pair_seeds, pair_nodes = flatten_lists([find_nodes(*pair) for pair in seeds])
    return SeedMatrix(
        pages=np.array([page_index for page_index, _ in seeds], np.intp),
        weights=np.array([seed.weight for _, seed in seeds], float),
        click_counts=np.array([seed.clicks for _, seed in seeds], float),
        is_click=np.array([seed.clicks > 0 for _, seed in seeds], bool),
        topic_ids=factorize(["", *(seed.topic for _, seed in seeds)])[0][1:],
        generic_probabilities=np.array(list(_compute_generic_probabilities(pages, seeds))).reshape(-1, 3).T,
        pair_seeds=pair_seeds,
        pair_nodes=pair_nodes,
        pair_conditions=np.packbits(np.ascontiguousarray(get_bits(condition_nodes, pair_nodes).T), axis=1),
    )


def _compute_generic_probabilities(
    pages: Sequence[SeededPage], seeds: Sequence[tuple[int, SeedMatch]]
) -> Iterator[tuple[float, float, float]]:
    """Yield each seed's probability if clicks are uniform over hrefs, uniform over links, or follow Zipf's law."""
    for page_index, seed in seeds:
        page = pages[page_index].candidates
        ranks, hrefs = page.href_ranks, dict.fromkeys(map(page.hrefs.__getitem__, seed.links))
        zipf = sum(1 / ranks[href] for href in hrefs) / (math.log(len(ranks) + 0.5) + np.euler_gamma)
        yield len(hrefs) / len(ranks), len(seed.links) / len(page.hrefs), zipf


def _select_useful_conditions(
    conditions: list[Condition], condition_nodes: NodeSet, seed_nodes: IndexArray, word_pages: IndexArray
) -> tuple[list[Condition], NodeSet]:
    """Return the conditions that a seed satisfies and the negations that matter on several pages, with their nodes."""
    is_satisfied, page_counts = get_bits(condition_nodes, seed_nodes), count_pages(condition_nodes, word_pages)
    by_any_seed, by_all_seeds = is_satisfied.any(axis=1), is_satisfied.all(axis=1)
    positive = [index for index in np.flatnonzero(by_any_seed).tolist() if conditions[index].kind != "name"]
    variants = {*list_heading_variants(conditions[index]) for index in positive}
    unseeded = np.flatnonzero((page_counts > 0) & ~by_any_seed).tolist()
    positive += [index for index in unseeded if conditions[index] in variants]
    order = np.argsort(-page_counts, kind="stable")
    negative = [
        index
        for index in order[((page_counts > 1) & ~by_all_seeds)[order]].tolist()
        if conditions[index].kind in _NEGATABLE_KINDS or conditions[index].is_section_word
    ][: PARAMETERS.features.max_conditions]
    negations = [conditions[index]._replace(is_negated=True) for index in negative]
    node_sets = np.vstack([condition_nodes[positive], ~condition_nodes[negative]])
    return [conditions[index] for index in positive] + negations, node_sets
