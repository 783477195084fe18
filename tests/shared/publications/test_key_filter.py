import pytest

from struclick_shared.publications.key_filter import KeyFilter


@pytest.mark.parametrize(("key_count", "is_filtered"), [(1000, True), (30_000, False)], ids=["small", "too large"])
def test_present_keys_always_pass_and_a_small_filter_stops_most_others(key_count, is_filtered):
    keys, key_filter = [f"name{n}" for n in range(key_count)], KeyFilter(100)
    assert all(key_filter.may_contain(["absent", key], lambda limit: keys[:limit]) for key in keys)
    passed_count = sum(key_filter.may_contain([f"other{n}"], lambda limit: keys[:limit]) for n in range(1000))
    assert passed_count < 150 if is_filtered else passed_count == 1000
