"""Rollback of a topic to its previous publication."""

from struclick.serving.snapshot import StoreLike, StoreSnapshot
from struclick_shared.errors import StruclickError
from struclick_shared.models.report import TopicReport
from struclick_shared.publications.versions import PublicationVersion, read_history
from struclick_shared.storage.change_marker import announce_change


def rollback(topic: str, *, undo: bool = False, store: StoreLike = None) -> TopicReport:
    """Serve the previous publication of `topic` until a newer run publishes, and return its report.

    Each call goes back by one run, and each call with `undo` goes forward by one.
    """
    snapshot = StoreSnapshot.load(store)
    store, topic = snapshot.store, snapshot.resolve_topic(topic)
    history = read_history(store, topic)
    if undo:
        if not (markers := history.list_undoable_rollbacks()):
            raise StruclickError(f"{topic} is not rolled back")
        for marker in markers:
            if marker.run == markers[0].run:
                store.remove(marker.name)
    elif len(versions := history.list_servable_versions()) < 2:
        raise StruclickError(f"{topic} has no earlier publication to go back to")
    else:
        store.write_bytes(PublicationVersion.create(topic, versions[0].run, "withdrawn").name, b"")
    announce_change(store)
    [restored] = StoreSnapshot.load(store, snapshot).select_topics([topic])
    return restored.publication.report
