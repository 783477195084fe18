import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from struclick_shared.models.item import (
    Item,
    count_items,
    decode_items,
    encode_items,
    make_item_key,
    make_item_keys,
    match_items,
)


def make_items(*names):
    return [Item(name, [], 0, [0]) for name in names]


@pytest.mark.parametrize(
    ("names", "reference_names", "expected"),
    [
        pytest.param(["Björk"], ["Bjork"], {"Björk": "Bjork"}, id="accents"),
        pytest.param(["Up (2009)"], ["Up"], {"Up (2009)": "Up"}, id="one qualifier"),
        pytest.param(["Dune (1984)"], ["Dune (2021)"], {}, id="conflicting qualifiers"),
        pytest.param(["Dune"], ["Dune (1984)", "Dune (2021)"], {}, id="ambiguous key"),
        pytest.param(["operator<", "operator>"], ["operator=="], {}, id="punctuation"),
        pytest.param(["Alien"], ["Aliens"], {}, id="plural"),
    ],
)
def test_items_match_by_name(names, reference_names, expected):
    assert match_items(make_items(*names), make_items(*reference_names)) == expected
    assert all(make_item_key(name) == make_item_key(match) for name, match in expected.items())


def test_items_match_by_url():
    renamed, original = (Item(name, ["https://a.example/1"], 0, [0]) for name in ("New", "Old"))
    assert match_items([renamed], [original]) == {"New": "Old"}


@settings(max_examples=50, derandomize=True)
@given(
    st.lists(st.builds(Item, st.text(), st.just([]), st.just(0), st.just([0]), st.dictionaries(st.text(), st.text())))
)
def test_items_round_trip_through_json(items):
    assert decode_items(encode_items(items)) == items
    assert count_items(encode_items(items)) == len(items)


def test_texts_match_by_value_and_not_by_their_digits_alone():
    def make_text(name, number):
        return Item(name, [], 0, [0], value={"number": number})

    assert match_items([make_text("1.5", 1.5)], [make_text("15", 15)]) == {}
    assert match_items([make_text("2 million", 2000000)], [make_text("2,000,000", 2000000)]) == {
        "2 million": "2,000,000"
    }


@settings(max_examples=300, derandomize=True)
@given(st.lists(st.text("aB1 _-()+#!\n\x1fé", max_size=6), max_size=3))
def test_keys_made_in_bulk_equal_single_keys(names):
    assert make_item_keys(names) == list(map(make_item_key, names))
