"""Storage of corrections. Each is an immutable file named for its content, so concurrent writers need no lock."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal

from pydantic import ValidationError

from struclick_shared.errors import StruclickError
from struclick_shared.models.base import Model
from struclick_shared.models.correction import (
    Block,
    BlockContext,
    Correction,
    Corrections,
    ItemEdit,
    SelectedExample,
    Withdrawal,
    WordingRule,
    XPathCorrection,
)
from struclick_shared.storage.change_marker import announce_change
from struclick_shared.storage.store import Store
from struclick_shared.text.digests import compute_digest

CORRECTIONS_DIRECTORY = "corrections"
type CorrectionKind = Literal["rejected", "pinned", "blocked", "withdrawn", "edited", "examples", "wordings"]


def read_corrections(store: Store) -> Corrections:
    """Return all corrections of `store`. Each block has the union of its stored contexts."""
    names = store.list_names(CORRECTIONS_DIRECTORY)

    def read_files[M: Model](kind: str, model: type[M]) -> dict[str, M]:
        records = {}
        for name in names:
            if name.startswith(f"{kind}-") and name.endswith(".json"):
                with suppress(FileNotFoundError):  # Another process removed it after the listing.
                    records[name] = _read_record(store, f"{CORRECTIONS_DIRECTORY}/{name}", model)
        return records

    contexts: dict[str, BlockContext] = defaultdict(BlockContext)
    for name, context in read_files("context", BlockContext).items():
        merged = contexts[digest := name.split("-")[1]]
        contexts[digest] = BlockContext(
            page_keys=merged.page_keys | context.page_keys, topic_slugs=merged.topic_slugs | context.topic_slugs
        )
    blocks = read_files("blocked", Block).values()
    return Corrections(
        rejected=tuple(read_files("rejected", XPathCorrection).values()),
        pinned=tuple(read_files("pinned", XPathCorrection).values()),
        blocked=tuple(block.model_copy(update={"context": contexts[make_correction_id(block)]}) for block in blocks),
        withdrawn=tuple(read_files("withdrawn", Withdrawal).values()),
        edited=tuple(read_files("edited", ItemEdit).values()),
        examples=tuple(read_files("examples", SelectedExample).values()),
        wordings=tuple(read_files("wordings", WordingRule).values()),
    )


def add_corrections(store: Store, kind: CorrectionKind, corrections: Iterable[Correction]) -> None:
    for correction in corrections:
        store.write_model(f"{CORRECTIONS_DIRECTORY}/{kind}-{make_correction_id(correction)}.json", correction)
    announce_change(store)


def add_block_context(store: Store, block: Block, context: BlockContext) -> None:
    """Store `context` in a separate file, so that a run cannot restore a block that a user removes concurrently."""
    digest = compute_digest(*sorted(context.page_keys), *sorted(context.topic_slugs))
    store.write_model(f"{CORRECTIONS_DIRECTORY}/context-{make_correction_id(block)}-{digest}.json", context)


def remove_corrections(store: Store, kind: CorrectionKind, corrections: Iterable[Correction]) -> None:
    """Remove the files of `corrections`, including the contexts of blocks."""
    digests = list(map(make_correction_id, corrections))
    prefixes = tuple(prefix for digest in digests for prefix in (f"{kind}-{digest}.", f"context-{digest}-"))
    for name in store.list_names(CORRECTIONS_DIRECTORY):
        if name.startswith(prefixes):
            store.remove(f"{CORRECTIONS_DIRECTORY}/{name}")
    announce_change(store)


def _read_record[M: Model](store: Store, name: str, model: type[M]) -> M:
    try:
        return store.read_model(name, model)
    except ValidationError as error:
        raise StruclickError(f"{store.location}/{name} is not a valid correction; remove the file") from error


def make_correction_id(correction: Correction) -> str:
    return compute_digest(correction.model_dump_json(exclude_defaults=True))
