"""Item edits, which add an item to one answer or replace one, immediately and after later runs."""

import copy
from collections.abc import Mapping

from struclick.overrides.blocks import MAX_ITEM_LENGTH, resolve_entities
from struclick.serving.query_resolver import sanitize_query
from struclick.serving.snapshot import StoreLike, StoreSnapshot
from struclick_shared.errors import StruclickError
from struclick_shared.models.correction import ItemEdit
from struclick_shared.models.item import Item, decode_items, make_item_label
from struclick_shared.models.topic import make_topic_key
from struclick_shared.publications.correction_filter import CorrectedPublication, ItemMatcher
from struclick_shared.publications.item_edits import make_edited_item
from struclick_shared.publications.schema import StoredAnswer
from struclick_shared.storage.correction_files import add_corrections, remove_corrections
from struclick_shared.text.names import make_name_key
lazy from struclick_shared.text.values import parse_value
lazy from struclick_shared.urls.credentials import strip_credentials
lazy from struclick_shared.urls.keys import resolve_url


def edit(
    entity: str = "",
    *,
    topic: str,
    item: str,
    replace: str = "",
    url: str | None = None,
    fields: Mapping[str, str] | None = None,
    entity_id: str = "",
    store: StoreLike = None,
) -> ItemEdit:
    """Serve `item` in the answer of one entity, in place of the item with the name or URL `replace` if that is given.

    The replaced item's links and fields are retained unless `url` or `fields` gives others. An empty one is removed.
    """
    snapshot = StoreSnapshot.load(store)
    corrected, row = resolve_entity(snapshot, topic, entity, entity_id)
    if not (name := _normalize_text(item)):
        raise StruclickError("the item's name is empty; to remove an item, block it")
    answer = corrected.get_answer(row.number)
    items = decode_items(answer.items) if answer else []
    replaced = _find_item(items, _normalize_text(replace), row.entity) if replace else None
    if name != (replaced and replaced.name) and any(other.name == name for other in items):
        raise StruclickError(f'"{row.entity}" already has the item "{name}"; replace that item, or block the wrong one')
    base = replaced or Item("", [], 0, [])
    new_fields = base.fields | {_normalize_text(key): _normalize_text(text) for key, text in (fields or {}).items()}
    record = ItemEdit(
        topic=corrected.publication.topic,
        entity=row.entity,
        entity_id=row.entity_id,
        page_keys=tuple(row.list_page_keys()),
        name=name,
        urls=tuple(base.urls) if url is None or url in base.urls else _validate_url(url),
        fields={key: text for key, text in new_fields.items() if key and text},
        value=base.value if name == base.name else None if base.urls or url else parse_value(name),
        replaced_name=base.name,
        replaced_urls=tuple(base.urls),
        replaced_fields=base.fields,
        replaces_single_item=bool(replaced) and len(decode_items(row.items)) == 1,
    )
    # An edit of an edited item takes the earlier edit's place, and so replaces the same extracted item.
    superseded = [old for old in corrected.edits.get(row.number, ()) if not base.sources and old.name == base.name]
    for old in superseded:
        record = copy.replace(record, **{key: value for key, value in old if key.startswith("replace")})
    if any(
        not block.item or matcher.matches(make_edited_item(record))
        for block, matcher in corrected.find_blocks(row).items()
    ):
        raise StruclickError(f'a block hides "{name}" of "{row.entity}"; undo it first (`struclick block` lists it)')
    add_corrections(snapshot.store, "edited", [record])
    remove_corrections(snapshot.store, "edited", [old for old in superseded if old != record])
    return record


def undo_edit(entity: str = "", *, topic: str, item: str, entity_id: str = "", store: StoreLike = None) -> ItemEdit:
    """Remove and return the edit that serves `item`. The entity need not be in the store any more."""
    snapshot = StoreSnapshot.load(store)
    records = [
        record
        for record in snapshot.corrections.edited
        if make_topic_key(record.topic) in snapshot.list_equivalent_keys(topic)
        and make_item_label(record.name) == make_item_label(item)
    ]
    matches = [
        record
        for record in records
        if entity_id in ("", record.entity_id) and make_name_key(entity) in ("", make_name_key(record.entity))
    ]
    if records and len(matches) != 1:
        corrected, row = resolve_entity(snapshot, topic, entity, entity_id)
        matches = [record for record in records if record in corrected.edits.get(row.number, ())]
    if not matches:
        raise StruclickError(
            f'no edit serves "{item}" for "{entity or entity_id}" in {topic}; `struclick edit` lists them'
        )
    remove_corrections(snapshot.store, "edited", matches)
    return matches[0]


def resolve_entity(
    snapshot: StoreSnapshot, topic: str, entity: str, entity_id: str
) -> tuple[CorrectedPublication, StoredAnswer]:
    """Return `topic` and the uncorrected row of exactly one of its entities, or raise StruclickError."""
    if not (topics := snapshot.select_topics([snapshot.resolve_topic(topic)])):
        raise StruclickError(f"{topic} has no published answers; select examples, and run again")
    candidates = resolve_entities(topics, sanitize_query(entity), sanitize_query(entity_id))
    rows = list(filter(None, map(topics[0].publication.get_entity, sorted({c.match.number for c in candidates}))))
    if len(rows) > 1 and len(rows := [row for row in rows if row.entity == entity and not row.entity_id] or rows) > 1:
        choices = ", ".join(f"{row.entity} (--id {row.entity_id})" for row in rows)
        raise StruclickError(f'"{entity}" names {len(rows)} entities; choose one: {choices}')
    return topics[0], rows[0]


def _normalize_text(text: str) -> str:
    return sanitize_query(text, MAX_ITEM_LENGTH)


def _find_item(items: list[Item], name_or_url: str, entity: str) -> Item:
    matches = [item for item in items if item.name == name_or_url] or list(
        filter(ItemMatcher(name_or_url).matches, items)
    )
    if len(matches) != 1:
        advice = "give its URL" if matches else "copy the name or the URL from `struclick ask`"
        raise StruclickError(f'"{name_or_url}" matches {len(matches)} items of "{entity}"; {advice}')
    return matches[0]


def _validate_url(url: str) -> tuple[str, ...]:
    """Return `url` without credentials, or nothing if it is blank."""
    if not (url := _normalize_text(url)):
        return ()
    if not url.lower().startswith(("http://", "https://")) or not (resolved := resolve_url(url, url)):
        raise StruclickError(f'"{url}" is not an absolute http(s) URL, such as https://example.org/song')
    return (strip_credentials(resolved),)
