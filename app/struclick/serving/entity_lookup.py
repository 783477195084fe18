"""All answers of one entity, across the topics of its category."""

from struclick.serving.answer_json import serialize_answer
from struclick.serving.snapshot import StoreSnapshot
from struclick_shared.models.answer import Answer
from struclick_shared.text.names import make_name_key


def find_entity_answers(snapshot: StoreSnapshot, name_or_id: str, category: str = "") -> list[list[Answer]]:
    """Return the answers of each entity that has this name, alias or id, the most popular entity first."""
    key = make_name_key(name_or_id)
    topics = [t for t in snapshot.topics.values() if category.casefold() in ("", t.publication.category.casefold())]
    matches = [
        (topic.publication.category, match)
        for topic in topics
        for match in (*topic.publication.find_by_id(name_or_id), *topic.publication.find_by_name(key))
    ]
    matches.sort(key=lambda entry: -entry[1].popularity)
    answers_by_entity: dict[tuple[str, str], list[Answer]] = {(name, match.entity_id): [] for name, match in matches}
    for (name, entity_id), answers in answers_by_entity.items():
        for topic in snapshot.intents.by_category[name] if entity_id else ():
            stored = filter(None, (topic.get_answer(m.number) for m in topic.publication.find_by_id(entity_id)))
            answers += (Answer.model_validate_json(serialize_answer(topic.publication, row, ())) for row in stored)
    return list(filter(None, answers_by_entity.values()))
