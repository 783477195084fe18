import random
from itertools import starmap

import pytest

from struclick_shared.publications import open_active_publications
from struclick_shared.storage.store import Store
from tests.support.published import make_row, publish_rows


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path)


@pytest.mark.parametrize("seed", range(10))
def test_changes_equal_the_set_differences(store, seed):
    rng = random.Random(seed)
    before, after = (
        {entity: rng.sample("abc", rng.randint(1, 3)) for entity in rng.sample("ABCDEFGH", 6)} for _ in range(2)
    )
    assert publish_rows(store, starmap(make_row, before.items())).changes is None
    changes = publish_rows(store, starmap(make_row, after.items()), run="r2", force=True).changes
    old, new = ({(entity, item) for entity in side for item in side[entity]} for side in (before, after))
    for change, expected in [
        (changes.entities_gained, {(entity, "") for entity in after.keys() - before.keys()}),
        (changes.entities_lost, {(entity, "") for entity in before.keys() - after.keys()}),
        (changes.items_gained, new - old),
        (changes.items_lost, old - new),
    ]:
        assert (change.count, bool(change.samples)) == (len(expected), bool(expected))
        assert {(sample.entity, sample.item) for sample in change.samples} <= expected
    assert open_active_publications(store)["musician:songs"].report.changes == changes


@pytest.mark.parametrize(
    ("name", "value", "expected_outcome"),
    [
        pytest.param("$12", {"number": 12, "unit": "USD"}, "published", id="new-price"),
        pytest.param("12 kg", {"number": 12, "unit": "kg"}, "held", id="other-unit"),
        pytest.param("Add to basket", None, "held", id="text"),
    ],
)
def test_updated_value_is_a_change_but_not_a_loss(store, name, value, expected_outcome):
    before, after = make_row("Book", ["$10"]), make_row("Book", [name])
    before.items[0].value, after.items[0].value = {"number": 10, "unit": "USD"}, value
    publish_rows(store, [before])
    report = publish_rows(store, [after], run="r2")
    assert (report.outcome, report.changes.items_lost.count) == (expected_outcome, 1)


def test_force_replaces_an_unreadable_publication(store):
    publish_rows(store, [make_row("A")])
    open_active_publications(store)["musician:songs"].path.write_bytes(b"damaged")
    assert publish_rows(store, [make_row("B")], run="r2", force=True).outcome == "published"


def test_namesake_is_gained_and_lost_as_an_entity(store):
    first, second = make_row("Mia", ["One"], id="1"), make_row("Mia", ["Two"], id="2")
    publish_rows(store, [first])
    assert publish_rows(store, [first, second], run="r2").changes.entities_gained.samples[0].entity_id == "2"
    assert publish_rows(store, [second], run="r3").changes.entities_lost.samples[0].entity_id == "1"
