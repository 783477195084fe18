"""The URLs that a response refers to by redirect or link."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote

from struclick.crawl.continuation_links import find_continuation_urls
from struclick.crawl.http_client import HttpResponse
from struclick.crawl.options import PRODUCT_TOKEN
from struclick.crawl.robots import has_nofollow
from struclick_shared.pages.parsing import parse_body
from struclick_shared.pages.redirects import REDIRECT_STATUSES, find_refresh_target
from struclick_shared.urls.credentials import strip_userinfo
from struclick_shared.urls.domains import get_host
from struclick_shared.urls.keys import make_page_key, resolve_url, strip_tracking

_ASSET_SUFFIX = re.compile(
    r"\.(?:png|jpe?g|gif|svg|webp|ico|css|pdf|zip|gz|xz|bz2|mp[34]|webm|woff2?|exe|dmg|iso)$", re.IGNORECASE
)


class PageLink(NamedTuple):
    url: str
    key: str
    is_pagination: bool


def make_request_url(url: str) -> str:
    """Return `url` without fragment, credentials and tracking parameters, or "" if it is not a valid http(s) URL."""
    return strip_tracking(resolve_url(url, ""))


def get_origin(url: str) -> str:
    return "/".join(url.split("/", 3)[:3])


def get_url_host(url: str) -> str:
    return get_host(make_page_key(url))


def find_redirect_target(url: str, response: HttpResponse) -> str:
    """Return the URL to request next, or "". It retains session ids, because some servers redirect until sent one."""
    if response.status in REDIRECT_STATUSES and (location := response.headers.get("Location")):
        # http.client decodes headers as Latin-1.
        target = resolve_url(url, quote(location, safe=bytes(range(32, 127)), encoding="latin-1", errors="replace"))
    else:
        target = find_refresh_target(url, response.body, response.headers.get("Content-Type"))
    return strip_userinfo(target.partition("#")[0])


def extract_links(url: str, response: HttpResponse, is_first_page: bool) -> Iterator[PageLink]:
    """Yield each linked page once, unless the link, a robots meta tag or X-Robots-Tag states `nofollow`."""
    page = parse_body(url, response.body, response.headers.get("Content-Type"))
    metas = (meta for meta in page.root.iter("meta") if meta.get("name", "").lower() in ("robots", PRODUCT_TOKEN))
    if any(
        map(has_nofollow, [*response.headers.getlist("X-Robots-Tag"), *(meta.get("content", "") for meta in metas)])
    ):
        return
    links = [
        element
        for element in page.root.iter("a", "area", "frame", "link")
        if "nofollow" not in (rel := element.get("rel", "").lower()) and (element.tag != "link" or rel == "next")
    ]
    hrefs = dict.fromkeys((link.get("href") or link.get("src", "")).partition("#")[0] for link in links)
    continuation_urls = list(find_continuation_urls(page, links, is_first_page))
    targets = (
        make_request_url(resolve_url(page.base, href.partition("#")[0])) for href in (*hrefs, *continuation_urls)
    )
    urls = {make_page_key(target): target for target in targets if target}
    pagination_keys = set(map(make_page_key, continuation_urls))
    for key, target in urls.items():
        if not _ASSET_SUFFIX.search(target):
            yield PageLink(target, key, key in pagination_keys)
