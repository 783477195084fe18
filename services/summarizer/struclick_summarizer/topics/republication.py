"""Which published topics a run publishes again from their previous answers."""

from collections.abc import Collection

from pydantic_core import from_json

from struclick_shared.errors import StruclickError
from struclick_shared.models.correction import Corrections
from struclick_shared.models.request import Request
from struclick_shared.models.topic import make_topic_key
from struclick_shared.publications import Publication
from struclick_shared.publications.correction_filter import find_joined_topics, list_topic_keys
from struclick_shared.publications.versions import read_histories
from struclick_shared.storage.store import Store
from struclick_shared.urls.domains import is_in_domains
from struclick_shared.urls.globs import UrlGlobs
from struclick_shared.urls.keys import make_page_key


def open_refreshable_publications(store: Store, corrections: Corrections) -> dict[str, Publication]:
    """Return by topic key the active publications, and the report of each unanswered topic with a pin or an example."""
    corrected_keys = {make_topic_key(record.topic) for record in corrections.pinned}
    corrected_keys |= {make_topic_key(record.topic) for record in corrections.examples}
    publications = {}
    for history in read_histories(store).values():
        if version := history.get_active_version() or history.get_unpublished_report():
            publication = Publication(store.get_local_path(version.name), version.name)
            key = make_topic_key(publication.topic)
            if (history.get_active_version() or key in corrected_keys) and not corrections.is_withdrawn(
                publication.topic
            ):
                publications[key] = publication
    joined = find_joined_topics(publications.values())
    return {key: publication for key, publication in sorted(publications.items()) if publication.topic not in joined}


def select_refreshed_topics(store: Store, request: Request, publications: dict[str, Publication]) -> list[Publication]:
    """Return the `publications` that `request` names, or all of them if it names none."""
    if not publications:
        raise StruclickError(f"{store.location}: nothing is published yet; run `struclick run` first")
    by_wording = {key: p for p in publications.values() for key in list_topic_keys(p)} | publications
    for topic in request.topics:
        if make_topic_key(topic) not in by_wording:
            names = ", ".join(publication.topic for publication in publications.values())
            raise StruclickError(f"{topic}: no such topic is published; the topics are {names}")
    return list(dict.fromkeys(by_wording[make_topic_key(topic)] for topic in request.topics) or publications.values())


def violates_filters(publication: Publication, request: Request, categories: Collection[str]) -> bool:
    """Return True if `publication` has an answer that the filters of `request` exclude.

    Excluded domains apply to every topic. The other filters apply only to the `categories` of the run.
    """
    is_in_run = publication.category in categories
    has_globs, globs = (
        is_in_run and bool(request.include or request.exclude),
        UrlGlobs(request.include, request.exclude),
    )
    is_listed_only = is_in_run and request.listed_only
    if not (request.excluded_domains or has_globs or is_listed_only):
        return False
    return any(
        (is_listed_only and not answer.listed)
        or is_in_domains(make_page_key(source["url"]), request.excluded_domains)
        or (has_globs and not globs.is_allowed(source["url"]))
        for answer in publication.iter_answers()
        for source in from_json(answer.sources)
    )
