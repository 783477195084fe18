"""Whether a label, an attribute or a schema.org property names an intent."""

import re
from functools import lru_cache

from struclick_shared.text.intents import make_intent_key
from struclick_shared.text.names import Words, split_words

_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=\d)")
_QUALIFYING_WORDS = frozenset({"and", "at", "in"})
_IGNORED_WORDS = frozenset({"the", "of", "s"})
# Each line has the common English wordings of one schema.org property.
_SYNONYMS = """
    author, by, written by, writer
    director, directed by
    producer, produced by
    publisher, published by
    actor, cast, starring, stars
    date published, publication date, published, published on, release date, released
    duration, runtime, run time, running time
    instructions, directions, method, steps, preparation
    yield, servings, serves
    number of pages, pages, page count
    telephone, phone, phone number, tel
    rating value, rating
    serves cuisine, cuisine
    prep time, preparation time
    cook time, cooking time
    keywords, tags
    isbn, isbn 13
    address locality, city, town
    street address, street
    postal code, postcode, zip code, zip
    base salary, salary
    hiring organization, employer, company, company name
    job location, location
    date posted, posted, posted on, posted date, posting date
    price, price range
    manufacturer, brand
    content rating, rated, mpaa rating
    fuel efficiency, fuel economy
    website, web site, homepage, web address
    height, ht
    weight, wt
"""


@lru_cache(maxsize=50_000)
def split_stems(text: str) -> Words:
    words = split_words(_CAMEL_CASE_BOUNDARY.sub(" ", text).replace("&", " and "))
    return tuple(make_intent_key([word]) or word for word in words if word not in _IGNORED_WORDS)


@lru_cache(maxsize=1000)
def _list_synonyms(intent: str) -> frozenset[Words]:
    groups = ([split_stems(wording) for wording in line.split(", ")] for line in _SYNONYMS.strip().splitlines())
    return frozenset({*group for group in groups if split_stems(intent) in group})


def compare_to_intent(text: str, intent: str, category: str = "") -> int:
    """Return 4 if `text` is the intent, 3 for a synonym, 2 if it qualifies the intent, 1 for its head word, or 0.

    "Life expectancy at birth" and "Production budget" qualify an intent. "Population growth" is another intent.
    """
    words, expected = split_stems(text), split_stems(intent)
    if words[:1] == split_stems(category) and words[1:] and words != expected:
        words = words[1:]
    if not words or not expected:
        return 0
    if sorted(words) == sorted(expected) or "".join(words) == "".join(expected):
        return 4
    if words in _list_synonyms(intent):
        return 3
    is_prefix = words[: len(expected)] == expected and words[len(expected)] in _QUALIFYING_WORDS
    return 2 if is_prefix or words[1:] == expected else int(words == expected[-1:])


def compute_word_overlap(text: str, intent: str) -> float:
    """Return the fraction of the intent's words that `text` has, or 1 for a synonym."""
    expected = set(split_stems(intent))
    overlap = len(expected.intersection(split_stems(text))) / max(1, len(expected))
    return 1.0 if split_stems(text) in _list_synonyms(intent) else overlap
