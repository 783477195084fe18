"""The learned aliases of a run: by URL after the trails are read, and by page after the pages are indexed."""

from collections.abc import Iterable, Sequence

from struclick_shared.pipeline.run_paths import Run
from struclick_shared.pipeline.tables import PageAlias
from struclick_shared.publications import Publication
from struclick_shared.storage.parquet import read_rows, write_rows
from struclick_summarizer.patterns.assignment import IndexedPages
from struclick_summarizer.patterns.result_matching import match_results
from struclick_summarizer.topics.alias_discovery import AliasUrl


def write_alias_urls(run: Run, aliases: Sequence[AliasUrl]) -> None:
    if aliases:
        write_rows(run.store, _get_urls_file(run), AliasUrl, aliases)


def write_page_aliases(run: Run, pages: IndexedPages) -> None:
    if run.store.exists(_get_urls_file(run)):
        _write_by_page(run, read_rows(run.store, _get_urls_file(run), AliasUrl), pages)


def restore_page_aliases(run: Run, publications: Iterable[Publication], pages: IndexedPages) -> None:
    """Write the aliases of `publications`, for a run that has no trails."""
    aliases = {AliasUrl(alias, url, 1.0) for p in publications for alias, url in p.read_learned_aliases()}
    _write_by_page(run, aliases, pages)


def _get_urls_file(run: Run) -> str:
    return f"{run.directory}/alias-urls.parquet"


def _write_by_page(run: Run, aliases: Iterable[AliasUrl], pages: IndexedPages) -> None:
    aliases = list(aliases)
    page_keys = match_results({url for _, url, _ in aliases}, pages)
    if rows := sorted(PageAlias(page_keys[url], alias, share) for alias, url, share in aliases if url in page_keys):
        write_rows(run.store, run.aliases_file, PageAlias, rows)
