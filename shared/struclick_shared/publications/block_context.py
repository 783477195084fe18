"""Recording of the source pages of blocked entities, by which a block applies after a rename."""

from collections.abc import Iterator
from contextlib import suppress

from struclick_shared.errors import StruclickError
from struclick_shared.models.correction import Block, BlockContext, Corrections
from struclick_shared.publications.correction_filter import CorrectedPublication
from struclick_shared.publications.reader import Publication
from struclick_shared.publications.versions import make_topic_slug, read_histories
from struclick_shared.storage.correction_files import add_block_context, read_corrections
from struclick_shared.storage.store import Store
from struclick_shared.text.names import make_name_key


def update_block_contexts(store: Store, topic: str = "") -> None:
    """Add the pages that are served for each blocked entity to its block. Call this before `topic` is replaced.

    All topics are read if `topic` is empty, or if a block has no context yet.
    """
    if not read_corrections(store).blocked:
        return
    # The histories are read first: a concurrent publisher records a context before its new topic appears.
    histories, blocks = read_histories(store), read_corrections(store).blocked
    reads_all = not topic or not all(block.context.topic_slugs for block in blocks)
    page_keys: dict[Block, set[str]] = {block: set() for block in blocks}
    for slug, history in histories.items():
        if (reads_all or slug == make_topic_slug(topic)) and (version := history.get_active_version()):
            with suppress(FileNotFoundError, StruclickError):  # A damaged file must not prevent its replacement.
                publication = Publication(store.get_local_path(version.name))
                for block in blocks:
                    page_keys[block].update(_find_page_keys(block, publication))
    for block in blocks:
        context = BlockContext(
            page_keys=frozenset(page_keys[block] - block.context.page_keys),
            topic_slugs=frozenset(() if block.context.topic_slugs else histories),
        )
        if context.page_keys or context.topic_slugs:
            add_block_context(store, block, context)


def _find_page_keys(block: Block, publication: Publication) -> Iterator[str]:
    """Yield the source pages of the answers that `block` matches by name or id."""
    if not block.entity:
        return
    # A match by page is not followed: one wrongly merged page would extend the block to another entity permanently.
    context = BlockContext(topic_slugs=block.context.topic_slugs)
    corrected = CorrectedPublication(publication, Corrections(blocked=(block.model_copy(update={"context": context}),)))
    matches = publication.find_by_name(make_name_key(block.entity))
    for match in matches + (publication.find_by_id(block.entity_id) if block.entity_id else []):
        if (answer := publication.get_answer(match.number)) and corrected.find_blocks(answer):
            yield from answer.list_page_keys()
