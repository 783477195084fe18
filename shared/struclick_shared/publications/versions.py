"""Selection of the publication that is served. It depends only on file names, so it needs no lock."""

import re
import time
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, cast

from struclick_shared.models.topic import make_topic_key
from struclick_shared.storage.store import Store
from struclick_shared.text.digests import make_slug

PUBLICATIONS_DIRECTORY = "publications"
MAX_RETAINED_RUNS = 5

type VersionStatus = Literal["complete", "incomplete", "report", "withdrawn"]
"""`report` is the report of a run that published nothing. `withdrawn` is a rollback marker: an empty file."""
_FILE_NAME = re.compile(r"([^.]+)\.(.+)\.(\d+)\.(complete|incomplete|report|withdrawn)(?:\.sqlite)?")


def make_topic_slug(topic: str) -> str:
    """Return the file name prefix that all spellings of `topic` share."""
    return make_slug(make_topic_key(topic))


class PublicationVersion(NamedTuple):
    """The parts of a file name, ordered by run. A name is never reused, so a cached copy is always current."""

    topic_slug: str
    run: str
    written_ns: int
    status: VersionStatus

    @classmethod
    def create(cls, topic: str, run: str, status: VersionStatus) -> PublicationVersion:
        return cls(make_topic_slug(topic), run, time.time_ns(), status)

    @property
    def is_rollback_marker(self) -> bool:
        return self.status == "withdrawn"

    @property
    def name(self) -> str:
        suffix = "" if self.is_rollback_marker else ".sqlite"
        return f"{PUBLICATIONS_DIRECTORY}/{self.topic_slug}.{self.run}.{self.written_ns}.{self.status}{suffix}"


@dataclass
class PublicationHistory:
    """The versions of one topic, oldest first."""

    versions: list[PublicationVersion] = field(default_factory=list)

    def list_servable_versions(self) -> list[PublicationVersion]:
        """Return one publication for each run: the active one, then those that successive rollbacks restore."""
        rolled_back_runs = {version.run for version in self.versions if version.is_rollback_marker}
        best_by_run: dict[str, PublicationVersion] = {}
        for version in sorted(self.versions, key=lambda version: (version.status == "complete", version), reverse=True):
            if version.status in ("complete", "incomplete") and version.run not in rolled_back_runs:
                best_by_run.setdefault(version.run, version)
        return list(best_by_run.values())

    def get_active_version(self) -> PublicationVersion | None:
        """Return the version that is served."""
        return next(iter(self.list_servable_versions()), None)

    def list_undoable_rollbacks(self) -> list[PublicationVersion]:
        """Return the rollback markers of runs that are newer than the active version, oldest first."""
        active = self.get_active_version()
        markers = (version for version in self.versions if version.is_rollback_marker)
        return [marker for marker in markers if not active or marker.run > active.run]

    def get_unpublished_report(self) -> PublicationVersion | None:
        """Return the newest report of a run that published nothing, if it is newer than the active version."""
        active = self.get_active_version()
        reports = (version for version in self.versions if version.status == "report")
        return max((report for report in reports if not active or report > active), default=None)

    def list_obsolete_versions(self) -> list[PublicationVersion]:
        undoable_runs = {marker.run for marker in self.list_undoable_rollbacks()}
        retained = {*self.list_servable_versions()[:MAX_RETAINED_RUNS], self.get_unpublished_report()}
        return [version for version in self.versions if version not in retained and version.run not in undoable_runs]


def read_histories(store: Store, prefix: str = "") -> dict[str, PublicationHistory]:
    """Return the history of each topic whose slug starts with `prefix`, by that slug."""
    names = (name for name in store.list_names(PUBLICATIONS_DIRECTORY) if name.startswith(prefix))
    matches = filter(None, map(_FILE_NAME.fullmatch, names))
    versions = (
        PublicationVersion(match[1], match[2], int(match[3]), cast(VersionStatus, match[4])) for match in matches
    )
    histories: dict[str, PublicationHistory] = {}
    for version in sorted(versions):
        histories.setdefault(version.topic_slug, PublicationHistory()).versions.append(version)
    return histories


def read_history(store: Store, topic: str) -> PublicationHistory:
    return read_histories(store, slug := make_topic_slug(topic)).get(slug, PublicationHistory())


def prune_versions(store: Store, topic: str) -> None:
    """Remove obsolete files. Rollback markers are removed last, so that an interruption restores no run."""
    obsolete = read_history(store, topic).list_obsolete_versions()
    for version in sorted(obsolete, key=lambda version: version.is_rollback_marker):
        store.remove(version.name)
