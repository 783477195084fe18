"""Application of the items that users added or replaced."""

from collections import defaultdict
from collections.abc import Iterable

from struclick_shared.models.correction import ItemEdit
from struclick_shared.models.item import Item, decode_items, encode_items, match_items
from struclick_shared.publications.reader import Publication
from struclick_shared.publications.schema import StoredAnswer
from struclick_shared.text.names import make_entity_key, make_name_key


def group_edits(publication: Publication, edits: Iterable[ItemEdit]) -> dict[int, list[ItemEdit]]:
    """Return the `edits` whose entity is in `publication` by answer number, replacements first."""
    groups = defaultdict(list)
    for edit in sorted(edits, key=lambda edit: (not edit.replaced_name, edit.name)):
        if len(answers := _find_edited_answers(publication, edit)) == 1:
            groups[answers[0].number].append(edit)
    return dict(sorted(groups.items()))


def _find_edited_answers(publication: Publication, edit: ItemEdit) -> list[StoredAnswer]:
    """Return the entities that can be the edited one. A page outranks an id, which a run can give to a namesake."""
    matches = publication.find_by_name(make_entity_key(edit.entity))
    matches += publication.find_by_id(edit.entity_id) if edit.entity_id else []
    answers = list(filter(None, map(publication.get_entity, {match.number for match in matches})))
    on_same_page = [answer for answer in answers if set(answer.list_page_keys()).intersection(edit.page_keys)]
    if len(on_same_page) == 1:
        return on_same_page
    if edit.entity_id:
        return [answer for answer in answers if answer.entity_id == edit.entity_id]
    return [answer for answer in answers if make_name_key(answer.entity) == make_name_key(edit.entity)]


def make_edited_item(edit: ItemEdit, clicks: int = 0) -> Item:
    return Item(edit.name, list(edit.urls), clicks, [], edit.fields, edit.value)


def apply_edits(answer: StoredAnswer, edits: Iterable[ItemEdit]) -> StoredAnswer:
    """Return `answer` with `edits`. An edited item has no sources. It is appended if it has nothing to replace."""
    items = decode_items(answer.items)
    for edit in edits:
        indices = _find_replaced_indices(items, edit)
        clicks = sum(items[index].clicks for index in indices)
        items = [item for index, item in enumerate(items) if index not in indices]
        items.insert(min(indices, default=len(items)), make_edited_item(edit, clicks))
    confidence = answer.confidence if any(item.sources for item in items) else 1.0
    return answer._replace(items=encode_items(items), confidence=confidence)


def _find_replaced_indices(items: list[Item], edit: ItemEdit) -> set[int]:
    """Include an item that a later run extracted with the entered name, so that it is not listed twice."""
    extracted = {index: item for index, item in enumerate(items) if item.sources}
    if edit.replaces_single_item and len(extracted) == 1:
        return set(extracted)
    replaced = [Item(edit.replaced_name, list(edit.replaced_urls), 0, [])] if edit.replaced_name else []
    names = {edit.name, *match_items(replaced, list(extracted.values())).values()}
    indices = {index for index, item in extracted.items() if item.name in names}
    # Two items can have one name, as an actor with two roles does.
    with_same_fields = {index for index in indices if items[index].fields == edit.replaced_fields}
    return with_same_fields if edit.replaced_fields and with_same_fields else indices
