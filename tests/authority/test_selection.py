import duckdb
import pyarrow as pa
import pytest

from struclick_authority.item_queries import group_items
from struclick_authority.selection import find_confirmed_patterns, select_by_agreement, select_by_relevance
from struclick_authority.transfer_seeds import select_source_wrappers
from struclick_authority.wrapper_statistics import compute_wrapper_statistics
from struclick_shared.models.wrapper import Wrapper, WrapperDecision, WrapperReport, WrapperScore


def make_wrapper(pattern_id, relevance=0.0, status="selected", **score):
    return WrapperReport(
        wrapper=Wrapper(id="w", topic="band:songs", pattern_id=pattern_id, xpath="//a"),
        score=WrapperScore(**score),
        decision=WrapperDecision(status=status, relevance=relevance, item_count=20),
    )


def compute_statistics(*lists):
    """Each list is the items that one wrapper gives for each of ten entities."""
    rows = [
        {"wrapper": index, "key": str(entity), "item_keys": list(map(str, items))}
        for index, items in enumerate(lists)
        for entity in range(10)
    ]
    with duckdb.connect() as database:
        database.register("lists", pa.Table.from_pylist(rows))
        return compute_wrapper_statistics(group_items(database, {}, len(lists)))


def test_items_are_counted_for_more_wrappers_than_one_mask_holds():
    statistics = compute_statistics(*([index, index + 1] for index in range(130)))
    assert (statistics.item_counts == 20).all()
    assert (statistics.common_entity_counts == 10).all()
    for pair in ((first, second) for first in range(130) for second in range(130) if first != second):
        expected = 10 * (abs(pair[0] - pair[1]) == 1)
        assert statistics.common_item_counts[pair] == statistics.agreed_entity_counts[pair] == expected


def test_the_paper_keeps_each_patterns_most_relevant_wrapper_unless_its_relevance_is_low():
    wrappers = [make_wrapper("a", 0.2), make_wrapper("a", 0.3), make_wrapper("b", 0.0009)]
    assert list(select_by_relevance(wrappers)) == ["outranked", "selected", "low_relevance"]


@pytest.mark.parametrize(
    ("items", "page_count", "expected"),
    [([1, 2], 10, True), ([8, 9], 10, False), (range(9), 10, False), ([1, 2], 20, False)],
    ids=["part of the other list", "other items", "far longer list", "missing on half of the pages"],
)
def test_a_clicked_list_that_another_site_confirms_needs_no_second_round(items, page_count, expected):
    wrappers = [make_wrapper(pattern_id, click_count=9, seed_coverage=0.7) for pattern_id in "ab"]
    confirmed_ids = find_confirmed_patterns(wrappers, compute_statistics([1, 2, 3], items), {"a": 10, "b": page_count})
    assert ("b" in confirmed_ids) is expected


def test_a_weak_list_that_shares_no_item_with_a_strong_one_is_dropped():
    wrappers = [
        make_wrapper("a", click_count=90, log_likelihood_ratio=200, seed_coverage=0.7),
        make_wrapper("b", click_count=9, log_likelihood_ratio=12, seed_coverage=0.35),
    ]
    assert list(select_by_agreement(wrappers, compute_statistics([1, 2], [3, 4]))) == ["selected", "contradicted"]
    assert list(select_by_agreement(wrappers, compute_statistics([1, 2], [2, 3]))) == ["selected", "selected"]


def test_only_a_pattern_with_weak_evidence_gets_seeds_and_only_from_stronger_wrappers():
    wrappers = [
        make_wrapper("a", log_likelihood_ratio=200),
        make_wrapper("b", log_likelihood_ratio=12),
        make_wrapper("c", status="rejected", log_likelihood_ratio=300),
    ]
    assert [select_source_wrappers(pattern_id, wrappers) for pattern_id in "abd"] == [[], [0], [0, 1]]
