"""Withdrawal of a whole topic."""

from struclick.serving.snapshot import StoreLike, StoreSnapshot
from struclick_shared.errors import StruclickError
from struclick_shared.models.correction import Withdrawal
from struclick_shared.models.topic import make_topic_key
from struclick_shared.storage.correction_files import add_corrections, remove_corrections


def withdraw(topic: str, *, undo: bool = False, store: StoreLike = None) -> Withdrawal:
    """Stop serving `topic`, and make later runs skip it. `undo` serves its last publication again."""
    snapshot = StoreSnapshot.load(store)
    key = make_topic_key(topic)
    existing = [withdrawal for withdrawal in snapshot.corrections.withdrawn if make_topic_key(withdrawal.topic) == key]
    if undo:
        if not existing:
            raise StruclickError(f'the topic "{topic}" is not withdrawn; `struclick withdraw` lists those that are')
        remove_corrections(snapshot.store, "withdrawn", existing)
    elif not existing:
        existing = [Withdrawal(topic=snapshot.resolve_topic(topic))]
        add_corrections(snapshot.store, "withdrawn", existing)
    return existing[0]
