"""Construction of the page index from the captures of each input. Both are cached by file versions and URL filters."""

from collections.abc import Iterator

from struclick_shared.errors import InputError
from struclick_shared.models.base import Model
from struclick_shared.models.request import Request
from struclick_shared.pages import PageIndex
from struclick_shared.pages.link_rewriting import make_mirror_key
from struclick_shared.storage.store import Store
from struclick_shared.text.digests import compute_digest
from struclick_shared.urls.globs import UrlGlobs
from struclick_summarizer.page_index.archive_cache import ArchiveRange, list_missing_batches, load_range
from struclick_summarizer.page_index.capture_writer import CapturedInput, CaptureWriter, compute_version
from struclick_summarizer.page_index.deduplication import write_index_tables, write_mapping
from struclick_summarizer.page_index.inputs import list_page_inputs
from struclick_summarizer.page_index.mirror_reader import MirrorPage, read_mirror_captures
from struclick_summarizer.page_index.mirror_urls import infer_original_urls
from struclick_summarizer.page_index.page_copies import open_page_copier
lazy from struclick_shared.publications import open_active_publications
lazy from struclick_summarizer.topics.discovery import discover_topics

_CACHE_VERSION = "4"
"""Increment when page keys or capture selection change, to invalidate the cached captures and indexes."""


class IndexPlan(Model):
    archives: tuple[ArchiveRange, ...]
    """Each covers a whole file."""
    batches: tuple[list[ArchiveRange], ...]
    """The uncached ranges. `index_batch` may read them in parallel, and `build_index` reads any that remain."""
    mirrors: CapturedInput
    directories: tuple[str, ...]


def plan_index(store: Store, request: Request) -> IndexPlan:
    """List the inputs of `request`, and read its mirrors. Raise `InputError` if an input is missing."""
    files, mirrors = list_page_inputs(request)
    archives = []
    for file in files:
        directory = _make_cache_directory(request, str(version := compute_version(file)))
        archives.append(ArchiveRange(file.path, file.size, version, directory, 0, file.size))
    captures, mirror_directories = _load_mirrors(store, request, mirrors) if mirrors else (CapturedInput(), [])
    return IndexPlan(
        archives=tuple(archives),
        batches=tuple(list_missing_batches(store, archives)),
        mirrors=captures,
        directories=(*(archive.directory for archive in archives), *mirror_directories),
    )


def index_batch(store: Store, request: Request, batch: list[ArchiveRange]) -> None:
    for part in batch:
        load_range(store, part, UrlGlobs(request.include, request.exclude))


def build_index(store: Store, request: Request, plan: IndexPlan) -> PageIndex:
    """Return the index of `request.pages`. Raise `InputError` if an input is unusable or there is no page."""
    directory, globs = _make_cache_directory(request, *plan.directories), UrlGlobs(request.include, request.exclude)
    inputs = [*(load_range(store, archive, globs) for archive in plan.archives), plan.mirrors]
    if store.exists(f"{directory}/index.json"):
        return store.read_model(f"{directory}/index.json", PageIndex)
    page_count, skipped = write_index_tables(store, [*captured.tables for captured in inputs], directory)
    index = PageIndex(
        directory=directory,
        input_directories=plan.directories,
        pages=page_count,
        skipped=tuple(skipped),
        warnings=tuple([*captured.warnings for captured in inputs]),
    )
    if not page_count:
        raise InputError(f"{', '.join(request.pages)}: no HTML pages {_explain_empty_index(request, index)}".strip())
    store.write_model(f"{directory}/index.json", index)
    return index


def _make_cache_directory(request: Request, *parts: str) -> str:
    return "cache/" + compute_digest(_CACHE_VERSION, ascii((request.include, request.exclude)), *parts)


def _load_mirrors(
    store: Store, request: Request, mirrors: dict[str, list[MirrorPage]]
) -> tuple[CapturedInput, list[str]]:
    """Return the captures of all `mirrors`, and their cache directories."""
    all_pages = [*pages for pages in mirrors.values()]
    urls = infer_original_urls([page.path_url for page in all_pages], _list_known_urls(store, request))
    directory = _make_cache_directory(request, *(ascii(page.file[:3]) for page in all_pages), *urls.values())
    if not store.exists(name := f"{directory}/captures.json"):
        renames = _write_renames(store, directory, urls)
        writer = CaptureWriter(store, f"{directory}/captures", UrlGlobs(request.include, request.exclude))
        with open_page_copier(store, f"{directory}/copies.warc.gz") as copier:
            for root, pages in mirrors.items():
                writer.add_input(root, read_mirror_captures(pages, urls, renames, copier))
        store.write_model(name, writer.get_result())
    return store.read_model(name, CapturedInput), [directory]


def _list_known_urls(store: Store, request: Request) -> Iterator[str]:
    """Yield live URLs of the sites: those in the trails or, without trails, in the published answers."""
    if request.trails:
        trails = discover_topics(request).trails
        for column in ("result_url", "clicked_url"):
            yield from trails[column].unique().to_pylist()
        return
    for publication in open_active_publications(store).values():
        for row in publication.iter_rows():
            yield from (source[0] for source in row.sources)
            yield from (url for item in row.items for url in item.urls)


def _write_renames(store: Store, directory: str, original_urls: dict[str, str]) -> str:
    """Write the table for `Html.renames`. Return its path in the store, or "" if no file was renamed."""
    renames = {
        make_mirror_key(path_url): url
        for path_url, url in original_urls.items()
        if "?" in path_url or make_mirror_key(path_url) != make_mirror_key(url)
    }
    if not renames:
        return ""
    write_mapping(store, f"{directory}/renames.parquet", renames)
    return f"{directory}/renames.parquet"


def _explain_empty_index(request: Request, index: PageIndex) -> str:
    if request.include or request.exclude:
        return "match --include and --exclude"
    causes = [*(f"{skipped.count:,} skipped: {skipped.reason}" for skipped in index.skipped), *index.warnings]
    return f"({'; '.join(causes[:3])})" if causes else ""
