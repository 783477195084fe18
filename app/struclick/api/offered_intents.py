"""`struclick topics --pages`: what the pages offer, from a sample of each site."""

import heapq
import zlib
from collections import defaultdict
from contextlib import suppress
from copy import replace
from tempfile import TemporaryDirectory

from struclick_extractor.values.offered_intents import list_offered_intents
from struclick_shared.models.report import DemandReport, OfferedIntent
from struclick_shared.models.request import Request
from struclick_shared.pages import Page, PageError, PageReader, PageRef
from struclick_shared.storage.parquet import convert_to_rows
from struclick_shared.storage.store import Store
from struclick_shared.urls.domains import get_host
from struclick_summarizer.page_index.builder import build_index, plan_index

_MAX_HOSTS = 200
_SAMPLE_PAGES_PER_HOST = 12


def add_offered_intents(report: DemandReport, request: Request) -> DemandReport:
    """Return `report` with the intents on the largest hosts of `request.pages`, those of the most sites first."""
    offers: dict[tuple[str, str], OfferedIntent] = {}
    with TemporaryDirectory(prefix="struclick-") as directory, PageReader(store := Store(directory)) as reader:
        index, refs_by_host = build_index(store, request, plan_index(store, request)), defaultdict(list)
        for ref in convert_to_rows(PageRef, index.read_pages(store)):
            refs_by_host[get_host(ref.key)].append(ref)
        for host in heapq.nlargest(_MAX_HOSTS, refs_by_host, lambda host: len(refs_by_host[host])):
            pages: list[Page] = []
            for ref in heapq.nsmallest(
                _SAMPLE_PAGES_PER_HOST, refs_by_host[host], lambda ref: zlib.crc32(ref.key.encode())
            ):
                with suppress(PageError):
                    pages.append(reader.read(ref))
            for offer in list_offered_intents(host, pages):
                first = offers.setdefault(key := (offer.intent, offer.origin), offer)
                offers[key] = replace(first, sites=tuple(dict.fromkeys(first.sites + offer.sites)))
    return replace(
        report,
        offered=tuple(sorted(offers.values(), key=lambda offer: -len(offer.sites))),
        skipped=(*report.skipped, *index.skipped),
        warnings=(*report.warnings, *index.warnings),
    )
