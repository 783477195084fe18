"""An immutable view of the publications and corrections of a store."""

import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain

from struclick.serving.intent_index import IntentIndex
from struclick_shared.errors import StruclickError
from struclick_shared.models.topic import make_topic_key
from struclick_shared.publications import Publication
from struclick_shared.publications.correction_filter import CorrectedPublication, find_joined_topics, list_topic_keys
from struclick_shared.publications.versions import PUBLICATIONS_DIRECTORY, PublicationVersion, read_histories
from struclick_shared.storage.correction_files import CORRECTIONS_DIRECTORY, read_corrections
from struclick_shared.storage.store import Store

type StoreLike = str | os.PathLike[str] | Store | None
"""A directory or an s3:// URL. None selects `STRUCLICK_STORE`, or else the default directory."""


def open_store(store: StoreLike) -> Store:
    return store if isinstance(store, Store) else Store(store)


class StoreSnapshot:
    """One state of a store, so that a query never sees part of a change. Withdrawn topics are omitted."""

    def __init__(self, store: Store, file_names: list[str], previous: StoreSnapshot | None) -> None:
        self.store = store
        self.file_names = file_names
        self.histories = read_histories(store)
        self.corrections = read_corrections(store)
        self.active_versions: dict[PublicationVersion, CorrectedPublication] = {}
        for version in filter(None, (history.get_active_version() for history in self.histories.values())):
            topic = previous.active_versions.get(version) if previous else None
            if not (topic and previous and previous.corrections == self.corrections):
                publication = topic.publication if topic else Publication(store.get_local_path(version.name))
                topic = CorrectedPublication(publication, self.corrections)
            self.active_versions[version] = topic
        joined = find_joined_topics([topic.publication for topic in self.active_versions.values()])
        for version, topic in list(self.active_versions.items()):
            if topic.publication.topic in joined or self.corrections.is_withdrawn(topic.publication.topic):
                del self.active_versions[version]
        self.topics = dict(sorted((topic.publication.topic, topic) for topic in self.active_versions.values()))
        self.intents = IntentIndex(self.topics.values())

    @classmethod
    def load(cls, store: StoreLike, previous: StoreSnapshot | None = None) -> StoreSnapshot:
        """Read `store`, and reuse the unchanged parts of `previous`."""
        store = open_store(store)
        file_names = store.list_names(PUBLICATIONS_DIRECTORY) + store.list_names(CORRECTIONS_DIRECTORY)
        return previous if previous and previous.file_names == file_names else cls(store, file_names, previous)

    def require_runs(self) -> None:
        """Raise StruclickError if no run has written to the store."""
        if not self.histories:
            raise StruclickError(f"{self.store.location}: no answers are published here; run `struclick run` first")

    def open_unpublished_reports(self) -> dict[str, Publication]:
        """Return, by topic, the report of a run that published nothing and is newer than the active version."""
        reports = []
        for version in filter(None, (history.get_unpublished_report() for history in self.histories.values())):
            with suppress(FileNotFoundError, StruclickError):  # A later run removed it after the listing.
                reports.append(Publication(self.store.get_local_path(version.name)))
        return {report.topic: report for report in reports if not self.corrections.is_withdrawn(report.topic)}

    def open_reports(self) -> dict[str, Publication]:
        """Return, by topic, the active publication, or else the report that explains why there is none."""
        active = {name: topic.publication for name, topic in self.topics.items()}
        return dict(sorted((self.open_unpublished_reports() | active).items()))

    def resolve_topic(self, requested: str) -> str:
        """Return the stored name of the topic `requested`, under any published wording."""
        self.require_runs()
        if requested in self.topics:
            return requested
        if self.corrections.is_withdrawn(requested):
            raise StruclickError(f'the topic "{requested}" is withdrawn; `struclick withdraw --undo` restores it')
        reports = self.open_reports()
        names = list(reports)
        # A served topic's wording has priority over the name of a topic that an earlier run found no answers for.
        matches = [name for name in names if make_topic_key(requested) in list_topic_keys(reports[name])]
        if matches:
            key = make_topic_key(requested)
            return min(matches, key=lambda name: (name not in self.topics, make_topic_key(name) != key))
        raise StruclickError(f'unknown topic "{requested}"; the topics are {", ".join(names) or "all withdrawn"}')

    def list_equivalent_keys(self, topic: str) -> set[str]:
        """Return the key of `topic`, and those of all wordings of the served topic that it names, if any."""
        key = make_topic_key(topic)
        named = (served for name, served in self.topics.items() if make_topic_key(name) == key)
        key_sets = (list_topic_keys(served.publication) for served in chain(named, self.topics.values()))
        return next((keys for keys in key_sets if key in keys), {key})

    def select_topics(self, requested: Sequence[str] = ()) -> list[CorrectedPublication]:
        """Return the served topics among `requested`, or all served topics if it is empty."""
        self.require_runs()
        names = set(map(self.resolve_topic, [requested] if isinstance(requested, str) else requested))
        return [topic for name, topic in self.topics.items() if name in names or not names]
