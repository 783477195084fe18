"""Blocks, which hide an entity or an item immediately and after later runs."""

from collections import Counter
from collections.abc import Iterator

from struclick.serving.entity_search import EntityCandidate
from struclick.serving.query_resolver import sanitize_query
from struclick.serving.snapshot import StoreLike, StoreSnapshot, open_store
from struclick.serving.suggestions import build_suggestions, find_similar_names
from struclick_shared.errors import StruclickError
from struclick_shared.models.correction import Block, Corrections
from struclick_shared.models.item import Item, decode_items
from struclick_shared.models.topic import make_topic_key
from struclick_shared.publications.block_context import update_block_contexts
from struclick_shared.publications.correction_filter import CorrectedPublication, ItemMatcher
from struclick_shared.publications.item_edits import make_edited_item
from struclick_shared.storage.correction_files import add_corrections, read_corrections, remove_corrections
from struclick_shared.text.names import NameKind, make_entity_key, make_name_key, split_words
from struclick_shared.urls.credentials import strip_credentials

MAX_ITEM_LENGTH = 10_000
_MAX_SUGGESTIONS = 5


def corrections(*, store: StoreLike = None) -> Corrections:
    """Return all blocks, item edits, selected examples, rejections, pins and withdrawn topics."""
    return read_corrections(open_store(store))


def block(
    entity: str = "", *, item: str = "", entity_id: str = "", topic: str = "", store: StoreLike = None
) -> list[Block]:
    """Block `entity`, one `item` of it, or an `item` of every entity, in `topic` or in all topics.

    A name covers all its namesakes; a qualified name or `entity_id` covers one. `item` is a name or a URL.
    Raise StruclickError if the store has no such entity or item.
    """
    entity, entity_id, item = _normalize_arguments(entity, entity_id, item)
    snapshot = StoreSnapshot.load(store)
    topics = snapshot.select_topics([topic] if topic else [])
    category, _, intent = (topic and snapshot.resolve_topic(topic)).rpartition(":")
    if entity or entity_id:
        blocks = []
        for candidate in resolve_entities(topics, entity, entity_id):
            entity_block = _make_entity_block(candidate, topics, intent, by_id=bool(entity_id))
            blocks += _make_item_blocks(candidate, entity_block, item) if item else [entity_block]
    else:
        blocks = [Block(category=category, intent=intent, item=text) for text in _resolve_item(topics, item)]
    if not blocks:
        scope = (f' for "{entity or entity_id}"' if entity or entity_id else "") + (f" in {topic}" if topic else "")
        raise StruclickError(
            f'no answer{scope} has an item with the name or URL "{item}", so nothing was blocked;'
            " copy the name or the URL from `struclick ask`"
        )
    blocks = list(dict.fromkeys(blocks))
    add_corrections(snapshot.store, "blocked", blocks)
    update_block_contexts(snapshot.store)
    return blocks


def unblock(
    entity: str = "", *, item: str = "", entity_id: str = "", topic: str = "", store: StoreLike = None
) -> list[Block]:
    """Remove and return the blocks that `block` creates for the same arguments."""
    entity, entity_id, item = _normalize_arguments(entity, entity_id, item)
    snapshot = StoreSnapshot.load(store)
    candidates = _find_by_name(snapshot.select_topics(), entity) if entity else []
    alias_owners = {candidate.match.entity for candidate in candidates if candidate.match.kind != NameKind.OWN}

    def has_entity(block: Block) -> bool:
        if topic and make_topic_key(f"{block.category}:{block.intent}") not in snapshot.list_equivalent_keys(topic):
            return False
        if entity_id:
            return block.by_id and block.entity_id == entity_id
        name_keys = (make_name_key(block.entity), make_entity_key(block.entity))
        return make_name_key(entity) in name_keys or block.entity in alias_owners

    entity_blocks = list(filter(has_entity, snapshot.corrections.blocked))
    matcher = ItemMatcher(item)
    blocks = [
        block for block in entity_blocks if matcher.matches(Item(block.item, [block.item, *block.urls], 0, []))
    ] or [block for block in entity_blocks if make_name_key(block.item) == make_name_key(item)]
    if not blocks:
        target = " ".join(filter(None, [entity, entity_id, item, topic]))
        raise StruclickError(f'no block matches "{target}"; `struclick block` lists the blocks')
    remove_corrections(snapshot.store, "blocked", blocks)
    return blocks


def _normalize_arguments(entity: str, entity_id: str, item: str) -> tuple[str, str, str]:
    entity, entity_id, item = sanitize_query(entity), sanitize_query(entity_id), sanitize_query(item, MAX_ITEM_LENGTH)
    if not (entity or entity_id or item):
        raise StruclickError("name an entity or an item; to hide a whole topic, use `struclick withdraw TOPIC`")
    return entity, entity_id, strip_credentials(item) if "://" in item else item


def _find_by_name(topics: list[CorrectedPublication], name: str) -> list[EntityCandidate]:
    """Return the entities whose own name is `name`, or else those that have it as an alias."""
    key = make_name_key(name)
    candidates = [EntityCandidate(topic, match) for topic in topics for match in topic.publication.find_by_name(key)]
    return [candidate for candidate in candidates if candidate.match.kind == NameKind.OWN] or candidates


def resolve_entities(topics: list[CorrectedPublication], name: str, entity_id: str) -> list[EntityCandidate]:
    """Return the entities with `name` and `entity_id`. Raise StruclickError for none, or for an ambiguous id."""
    if name:
        candidates = [
            candidate for candidate in _find_by_name(topics, name) if entity_id in ("", candidate.match.entity_id)
        ]
    else:
        candidates = [
            EntityCandidate(topic, match) for topic in topics for match in topic.publication.find_by_id(entity_id)
        ]
    if not candidates:
        similar = build_suggestions(find_similar_names(topics, tuple(split_words(name))), _MAX_SUGGESTIONS)
        similar_names = " or ".join(dict.fromkeys(suggestion.entity for suggestion in similar))
        hint = f"; did you mean {similar_names}?" if similar else ""
        raise StruclickError(f'unknown entity "{" ".join(filter(None, [name, entity_id]))}"{hint}')
    names = sorted({candidate.match.entity for candidate in candidates})
    if entity_id and len(names) > 1 and len({candidate.topic.publication.category for candidate in candidates}) > 1:
        raise StruclickError(f'the id "{entity_id}" belongs to {" and ".join(names)}; give the name too')
    return candidates


def _make_entity_block(
    candidate: EntityCandidate, topics: list[CorrectedPublication], intent: str, by_id: bool
) -> Block:
    match, publication = candidate.match, candidate.topic.publication
    if match.kind != NameKind.OWN and match.entity_id:
        # An alias identifies one entity among its namesakes, as an id does.
        by_id = by_id or any(
            topic.publication.category != publication.category or namesake.entity_id != match.entity_id
            for topic in topics
            for namesake in topic.publication.find_answers(make_entity_key(match.entity))
        )
    # An unqualified name is stored as such, so that it covers the namesakes that later runs find.
    name = match.spelling if match.kind == NameKind.OWN and not by_id else match.entity
    return Block(category=publication.category, intent=intent, entity=name, entity_id=match.entity_id, by_id=by_id)


def _make_item_blocks(candidate: EntityCandidate, entity_block: Block, name_or_url: str) -> list[Block]:
    """Return a block for each matching item of the entity, with the URLs that none of its other items has."""
    answer = candidate.topic.publication.get_answer(candidate.match.number)
    items = decode_items(answer.items) if answer else []
    items += map(make_edited_item, candidate.topic.edits.get(candidate.match.number, ()))
    url_counts = Counter(url for item in items if item.sources for url in item.urls)
    exact_items = list(filter(ItemMatcher(name_or_url).matches, items))
    return [
        entity_block.model_copy(
            update={"item": item.name, "urls": tuple(url for url in item.urls if url_counts[url] == 1)}
        )
        for item in exact_items or [item for item in items if make_name_key(item.name) == make_name_key(name_or_url)]
    ]


def _resolve_item(topics: list[CorrectedPublication], name_or_url: str) -> list[str]:
    """Return `name_or_url` if an item matches it, or else the names that differ only in accents and punctuation."""

    def iter_items() -> Iterator[Item]:
        for topic in topics:
            yield from (item for answer in topic.publication.iter_answers() for item in decode_items(answer.items))
            yield from (make_edited_item(edit) for edits in topic.edits.values() for edit in edits)

    if any(map(ItemMatcher(name_or_url).matches, iter_items())):
        return [name_or_url]
    name_key = make_name_key(name_or_url)
    return sorted({item.name for item in iter_items() if make_name_key(item.name) == name_key})
