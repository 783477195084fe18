import unicodedata

import pytest

from struclick_shared.text.names import make_entity_key, make_name_key, restore_spelling, split_words


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Björk", "BJORK"),
        ("Amélie", unicodedata.normalize("NFD", "Amélie")),
        ("Ui.Panel", "ui panel"),
        ("Ember’s End", "embers end"),
        ("Straße", "STRASSE"),
        ("Ｄｕｎｅ", "dune"),
        ("أَحْمَد", "احمد"),
        ("שָׁלוֹם", "שלום"),
    ],
)
def test_spellings_of_one_name_share_a_key(first, second):
    assert make_name_key(first) == make_name_key(second)


@pytest.mark.parametrize(("first", "second"), [("C++", "C"), ("C#", "C++"), ("!!!", "???"), ("мой", "мои")])
def test_different_names_have_different_keys(first, second):
    assert make_name_key(first) != make_name_key(second)


def test_namesakes_share_an_entity_key():
    assert make_entity_key("Dune (1984 film)") == make_entity_key("Dune") != make_entity_key("Dune 2")


def test_restore_spelling_restores_accents():
    assert restore_spelling(["peliculas"], "PELÍCULAS de Björk") == "películas"
    assert restore_spelling(split_words("电影"), "成龙电影") == "电影"
