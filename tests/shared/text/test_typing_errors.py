import pytest

from struclick_shared.text.names import split_words
from struclick_shared.text.typing_errors import find_mistyped_word

MISTYPED_WORDS = {
    ("alec gunness", "Alec Guinness"): "gunness",
    ("teh godfather", "The Godfather"): "teh",
    ("adelle", "Adele"): "adelle",
    ("godfathe", "Godfather"): "godfathe",
    ("magnolxia", "Magnolia"): "magnolxia",
    ("qpushbuton", "QPushButton"): "qpushbuton",
    ("csat", "cast"): "csat",
    ("чайковкий", "Чайковский"): "чайковкий",
    ("alien", "Aliens"): None,
    ("predators", "Predator"): None,
    ("token", "Taken"): None,
    ("cats", "cast"): None,
    ("toy story 4", "Toy Story 3"): None,
    ("henry viii", "Henry VII"): None,
    ("qhboxlayout", "QVBoxLayout"): None,
    ("qpolygon", "QPolygonF"): None,
    ("qpolygonf", "QPolygon"): None,
    ("daniela craig", "Daniel Craig"): None,
    ("fight moves", "Night Moves"): None,
    ("magnxxia", "Magnolia"): None,
    ("一代宗师传奇故事集", "一代宗帅传奇故事集"): None,
}


@pytest.mark.parametrize(("typed", "spelling"), MISTYPED_WORDS)
def test_typing_error_is_distinguished_from_another_name(typed, spelling):
    assert find_mistyped_word(split_words(typed), spelling) == MISTYPED_WORDS[typed, spelling]
