"""A user's decision to join a wording to a topic, or to separate it."""

from struclick.serving.snapshot import StoreLike, StoreSnapshot
from struclick_shared.errors import StruclickError
from struclick_shared.models.correction import WordingRule
from struclick_shared.models.topic import make_topic_key
from struclick_shared.storage.correction_files import add_corrections, remove_corrections
from struclick_shared.text.names import make_name_key


def join_wording(
    topic: str, wording: str, *, separate: bool = False, undo: bool = False, store: StoreLike = None
) -> WordingRule:
    """Make later runs pool `wording` with `topic`, or never do so if `separate`. `undo` removes the decision."""
    snapshot = StoreSnapshot.load(store)
    rule = WordingRule(topic=snapshot.resolve_topic(topic), wording=" ".join(wording.split()), is_joined=not separate)
    topic_key = make_topic_key(rule.topic)
    if not make_name_key(wording) or ":" in wording or rule.wording_key == topic_key:
        raise StruclickError(f'the wording must be an intent other than that of {rule.topic}, not "{wording}"')
    same_wording = [other for other in snapshot.corrections.wordings if other.wording_key == rule.wording_key]
    existing = [other for other in same_wording if make_topic_key(other.topic) == topic_key]
    if undo and not existing:
        raise StruclickError(f'"{wording}" was neither joined to {rule.topic} nor separated from it')
    # A wording can be joined to one topic only.
    replaced = [other for other in same_wording if other.is_joined and rule.is_joined and not undo]
    remove_corrections(snapshot.store, "wordings", existing + replaced)
    add_corrections(snapshot.store, "wordings", [] if undo else [rule])
    return rule
