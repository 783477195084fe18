"""HTTP redirects and `<meta http-equiv="refresh">` redirects."""

import re
from collections.abc import Mapping

from struclick_shared.pages.limits import PageError
from struclick_shared.pages.parsing import parse_body
from struclick_shared.urls.keys import make_page_key, resolve_url

REDIRECT_STATUSES = (301, 302, 303, 307, 308)
MAX_REFRESH_PAGE_BYTES = 4096
_MAX_CHAIN_LENGTH = 20
_REFRESH_CONTENT = re.compile(r"""\s*[0-5](?:\.\d*)?\s*[;,]\s*(?:url\s*=\s*)?['"]?([^'"]+)""", re.IGNORECASE)


def find_refresh_target(url: str, body: bytes, content_type: str | None) -> str:
    """Return the URL that a small page refreshes to within 5 seconds, or "" for any other page."""
    if len(body) > MAX_REFRESH_PAGE_BYTES or b"refresh" not in body.lower():
        return ""
    try:
        page = parse_body(url, body, content_type)
    except PageError:
        return ""
    for meta in page.root.iterfind("*/meta[@http-equiv]"):
        is_refresh = meta.get("http-equiv", "").lower() == "refresh"
        if is_refresh and (match := _REFRESH_CONTENT.match(meta.get("content", ""))):
            target = resolve_url(page.base, match[1])
            return target if make_page_key(target) != make_page_key(url) else ""
    return ""


def resolve_redirect_chains(redirects: Mapping[str, str]) -> dict[str, str]:
    """Return the final target for each source in `redirects`. Sources that lead to a loop are omitted."""
    final_targets = {}
    for source, target in redirects.items():
        for _ in range(_MAX_CHAIN_LENGTH):
            if target not in redirects:
                final_targets[source] = target
                break
            target = redirects[target]
    return final_targets
