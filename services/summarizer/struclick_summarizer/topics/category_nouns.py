"""Discovery of the nouns with which searchers state an entity's category, as in "Magnolia movie"."""

from collections import Counter
from collections.abc import Iterable

from struclick_shared.text.entity_types import get_head_noun, list_subtypes, list_type_synonyms
from struclick_shared.text.intents import is_plural, normalize_intent
from struclick_shared.text.names import UNSPACED_CHARACTER, make_name_key, split_words

_MIN_BARE_NAME_FRACTION = 0.03


def find_category_nouns(
    category: str, spelling_counts: Iterable[Counter[str]], bare_name_count: int
) -> tuple[str, ...]:
    """Return the nouns of `category`, given each of its topics' trail counts by spelling.

    A noun is a singular word that often follows a name alone. It is a known noun for the category's type, or it also
    precedes another intent without being needed there: the log has "movie cast", and "cast" more often.
    """
    topics = [(tuple(split_words(min(c, key=lambda text: (-c[text], text)))), c.total()) for c in spelling_counts]
    count_by_intent = {normalize_intent(words): count for words, count in topics}
    head_noun = get_head_noun(category)
    known_nouns = set(map(make_name_key, [head_noun, *list_type_synonyms(head_noun), *list_subtypes(head_noun)]))
    prefixes = {
        words[:length]
        for words, count in topics
        for length in range(1, len(words))
        if count_by_intent.get(normalize_intent(words[length:]), 0) > count
    }
    nouns = (
        "".join(words)
        for words, count in topics
        if (len(words) == 1 or all(map(UNSPACED_CHARACTER.match, words)))
        and count >= _MIN_BARE_NAME_FRACTION * bare_name_count
        and (words in prefixes or "".join(words) in known_nouns)
    )
    return tuple(sorted(noun for noun in nouns if not is_plural(noun)))
