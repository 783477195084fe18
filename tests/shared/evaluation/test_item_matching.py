import pytest

from struclick_shared.evaluation.item_matching import pair_items
from struclick_shared.models.item import Item


def make_items(*names):
    return [Item(name, [], 0, []) for name in names]


@pytest.mark.parametrize(
    ("expected", "returned", "are_equal"),
    [
        pytest.param("$25 million", "$25,000,000", True, id="scale-word"),
        pytest.param("2500000000", "$2.5 billion", True, id="no-unit"),
        pytest.param("2003-02-28", "February 28, 2003", True, id="date"),
        pytest.param("118 mins", "1h 58m", True, id="duration"),
        pytest.param("0", "0.0", True, id="zero"),
        pytest.param("978-0-14-103614-4", "9780141036144", True, id="identifier"),
        pytest.param("Dune (1984)", "dune", True, id="qualifier"),
        pytest.param("Beyonce", "Beyoncé", True, id="accent"),
        pytest.param("$25", "€25", False, id="currency"),
        pytest.param("5 m", "5 miles", False, id="unit"),
        pytest.param("1.5", "15", False, id="decimal-point"),
        pytest.param("1.5 Stars", "15 Stars", False, id="decimal-point-in-text"),
        pytest.param("-5", "5", False, id="sign"),
        pytest.param("Dune (1984)", "Dune (2021)", False, id="other-qualifier"),
    ],
)
def test_item_equality(expected, returned, are_equal):
    assert bool(pair_items(make_items(expected), make_items(returned))) == are_equal


def test_published_value_takes_precedence_over_the_english_reading():
    assert pair_items(make_items("1234"), [Item("1.234", [], 0, [], value={"number": 1234})]) == {0: 0}


def test_each_item_is_paired_once_and_exact_names_first():
    assert pair_items(make_items("Dune", "Dune (2021)", "Dune"), make_items("Dune (2021)", "Dune (1984)")) == {
        1: 0,
        0: 1,
    }
