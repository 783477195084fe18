"""Suggest queries that have an answer: completions of a prefix, and names similar to an unknown one."""

from collections.abc import Iterable
from itertools import permutations, product

lazy from rapidfuzz.distance import Indel

from struclick.serving.entity_search import MAX_NAME_MATCHES, EntityCandidate, rank_candidates
from struclick.serving.query_variants import MAX_REORDERED_NAME_PARTS
from struclick.serving.snapshot import StoreSnapshot
from struclick_shared.models.answer import Suggestion
from struclick_shared.models.item import decode_items
from struclick_shared.publications.correction_filter import CorrectedPublication
from struclick_shared.text.intents import normalize_intent
from struclick_shared.text.names import NameKind, Words, make_name_key, split_words
from struclick_shared.text.query_segmentation import MAX_INTENT_WORDS

MIN_SIMILARITY = 0.7
_NEIGHBOUR_COUNT = 6


def build_suggestions(candidates: Iterable[EntityCandidate], limit: int) -> list[Suggestion]:
    """Return a suggestion for each of the first `limit` distinct answers of `candidates`, after corrections.

    An entity's answers with the same items count as one: their topics are usually wordings of one intent.
    """
    suggestions: dict[tuple[str, str, frozenset[str]], Suggestion] = {}
    for topic, match in candidates:
        if len(suggestions) >= limit:
            break
        if not (answer := topic.get_answer(match.number)):
            continue
        key = (topic.publication.category, match.entity_id, frozenset(item.name for item in decode_items(answer.items)))
        if key not in suggestions:
            suggestions[key] = Suggestion(
                query=f"{match.entity} {topic.publication.intent}",
                category=topic.publication.category,
                intent=topic.publication.intent,
                entity=match.entity,
                entity_id=match.entity_id,
            )
    return list(suggestions.values())


def complete_query(snapshot: StoreSnapshot, prefix: str, limit: int) -> list[Suggestion]:
    """Return completions of "ade", "adele so" or "songs by ade". An empty `prefix` gives the most popular queries."""
    words = tuple(split_words(prefix))
    key, by_intent = "".join(words), snapshot.intents.by_intent
    candidates: list[EntityCandidate] = []
    for topic in snapshot.intents.ranked_topics:
        publication, name_prefixes, matches = topic.publication, {key}, []
        wordings = [make_name_key(wording) for wording in publication.wordings]
        for length in range(1, min(len(words), MAX_INTENT_WORDS) + 1):
            if topic in by_intent.get(normalize_intent(words[:length]), ()):
                name_prefixes.add("".join(words[length:]))
            is_incomplete = any(wording.startswith("".join(words[-length:])) for wording in wordings)
            if is_incomplete or topic in by_intent.get(normalize_intent(words[-length:]), ()):
                matches += publication.find_by_name("".join(words[:-length]))
        for name_prefix in sorted(name_prefixes):
            matches += publication.find_by_prefix(name_prefix, 2 * limit)
        candidates += [EntityCandidate(topic, match) for match in matches]
    candidates = rank_candidates(snapshot.intents, candidates)
    candidates.sort(key=lambda candidate: (candidate.match.kind == NameKind.TAIL, candidate.match.key != key))
    return build_suggestions(candidates, limit)


def find_similar_names(topics: Iterable[CorrectedPublication], *names: Words) -> list[EntityCandidate]:
    """Return the entities that differ from one of `names` by an edit, a word or word order, most similar first."""
    scored = []
    for topic, name in product(topics, names):
        key, word_variants = "".join(name), _generate_word_variants(name)
        matches = topic.publication.find_by_names(sorted(word_variants), MAX_NAME_MATCHES)
        matches += topic.publication.find_edited_names(key)
        for match in matches + topic.publication.find_adjacent_names(key, _NEIGHBOUR_COUNT):
            is_variant = match.key in word_variants or (len(key) > 3 and match.key.startswith(key))
            if similarity := max(compute_similarity(match.key, key), MIN_SIMILARITY * is_variant):
                scored.append(((-similarity, match.kind, -match.popularity), EntityCandidate(topic, match)))
    return [candidate for _, candidate in sorted(scored, key=lambda pair: pair[0])]


def compute_similarity(first: str, second: str) -> float:
    """Return the normalized indel similarity, from 0 to 1, or 0 if it is below MIN_SIMILARITY."""
    return Indel.normalized_similarity(first, second, score_cutoff=MIN_SIMILARITY)


def _generate_word_variants(name: Words) -> set[str]:
    """Return the keys of `name` with words removed, reordered or preceded by an article."""
    shortened = [name[1:], name[2:], name[:-1], name[:-2], (*name[:1], *name[2:])]
    reordered = permutations(name) if len(name) <= MAX_REORDERED_NAME_PARTS else [name]
    return {"".join(words) for words in (*shortened, *reordered, ("the", *name), ("a", *name))} - {""}
