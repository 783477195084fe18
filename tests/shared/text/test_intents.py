import pytest

from struclick_shared.text.intents import make_intent_key, normalize_intent, select_intent_spelling
from struclick_shared.text.names import split_words


def normalize_text(text):
    return normalize_intent(tuple(split_words(text)))


@pytest.mark.parametrize(
    "wordings",
    [
        ["songs", "song", "songs by", "the songs of", "'s songs", "list of songs by", "all songs", "songs by the"],
        ["movies", "movie", "movies with"],
        ["properties", "property"],
        ["classes", "class"],
        ["matches", "match"],
        ["caches", "cache"],
        ["houses", "house"],
        ["tour dates", "Tour-Date"],
        ["line up", "lineup"],
        ["canciones", "canciones de"],
        ["电影", "的电影"],
    ],
    ids=lambda wordings: wordings[0],
)
def test_stop_words_plurals_and_spacing_change_neither_key(wordings):
    assert len(set(map(normalize_text, wordings))) == 1
    assert len({make_intent_key(split_words(wording)) for wording in wordings}) == 1


def test_different_intents_have_different_keys():
    intents = ["news", "new", "flights to", "flights from", "books by", "books about", "check in", "check", "cast"]
    intents += ["caste", "producers", "products", "vitamin a", "vitamin", "zorbl", "de", "list", "песни", "песня"]
    intents += ["pdf to word", "word to pdf", "上海", "海上", "best", "show", "who is", "playlist", "plays"]
    keys = list(map(normalize_text, intents))
    assert all(keys)
    assert len(set(keys)) == len(intents)


def test_stop_words_alone_are_not_an_intent():
    assert normalize_text("by the") == normalize_text("") == ""


@pytest.mark.parametrize(
    ("wording", "plain_wording", "stored_key"),
    [
        ("best songs", "songs", "bestsong"),
        ("top 10 songs by", "songs", "top10song"),
        ("songs list", "songs", "songlist"),
        ("show me songs by", "songs", "showmesong"),
        ("what are the most popular songs of", "songs", "whataremostpopularsong"),
        ("tour dates", "dates tour", "tourdate"),
    ],
)
def test_modifiers_and_word_order_change_only_the_stored_key(wording, plain_wording, stored_key):
    assert normalize_text(wording) == normalize_text(plain_wording)
    assert make_intent_key(split_words(wording)) == stored_key


def test_a_spelling_without_modifiers_names_the_intent_unless_it_is_rare():
    assert select_intent_spelling({"best songs": 30, "song": 5, "songs": 10}) == "songs"
    assert select_intent_spelling({"track list": 100, "tracks": 1}) == "track list"
