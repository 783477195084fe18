"""The provenance of an answer: its pages, wrappers and clicks."""

from struclick.serving.entity_search import find_candidates
from struclick.serving.miss_diagnosis import NoAnswer
from struclick.serving.query_resolver import sanitize_query
from struclick.serving.reader import Reader
from struclick.serving.snapshot import StoreLike
from struclick.serving.wrapper_records import WrapperRecord, build_wrapper_records
from struclick_shared.models.answer import Answer
from struclick_shared.models.base import Model
from struclick_shared.models.correction import Block


class Explanation(Model):
    """An answer with the run that published it. `wrappers` maps the wrapper id of each source to its record."""

    answer: Answer
    run: str
    wrappers: dict[str, WrapperRecord]
    blocks: list[Block]
    """The blocks that apply to this entity's items."""


def explain(query: str, *, entity_id: str = "", exact: bool = False, store: StoreLike = None) -> Explanation:
    """Return the explanation of an answer, or raise `NoAnswer` with a message that names a correction as the cause."""
    reader = Reader(store)
    snapshot = reader.get_snapshot()
    snapshot.require_runs()
    try:
        resolved = reader.find_answer(query, entity_id, exact=exact)
    except NoAnswer as error:
        if any(
            candidate.match.answered
            for candidate in find_candidates(snapshot, sanitize_query(query), sanitize_query(entity_id))
        ):
            message = f"{error}: its answer is blocked, or all its items come from rejected wrappers"
            raise NoAnswer(error.miss.model_copy(update={"message": message})) from None
        raise
    answer, publication = Answer.model_validate_json(resolved.encode_json()), resolved.topic.publication
    wrapper_ids = {source.wrapper for source in answer.sources}
    records = build_wrapper_records(publication, snapshot.corrections)
    return Explanation(
        answer=answer,
        run=publication.report.run,
        wrappers={record.id: record for record in records if record.id in wrapper_ids},
        blocks=list(resolved.topic.find_blocks(resolved.answer)),
    )
