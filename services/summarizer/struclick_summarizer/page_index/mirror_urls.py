"""Inference of the URLs that a mirror's files were downloaded from.

A path does not show whether `a.html` was `/a.html` or (with `wget -E`) `/a`, whether `a/index.html` was `/a/`, or
whether the site uses https. A URL that is known from another source decides this for its own file. Any other file
follows the majority in the nearest directory that has such files.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from struclick_shared.pages.link_rewriting import make_mirror_key
from struclick_shared.urls.credentials import strip_credentials
from struclick_shared.urls.keys import resolve_url, strip_tracking

_SCRIPT_WITH_HTML_SUFFIX = re.compile(r"\.(?:php|aspx?|jsp|cgi|cfm)\.html$")
_INDEX_FILE = re.compile(r"(?<=/)index\.html(?=\?|$)")


def infer_original_urls(path_urls: Iterable[str], known_urls: Iterable[str]) -> dict[str, str]:
    """Return the most likely original URL, without credentials, for each `MirrorPage.path_url`."""
    urls = sorted(filter(None, path_urls))
    https_votes: Counter[str] = Counter()
    known_names = set()
    for url in filter(None, (resolve_url(strip_tracking(url), "") for url in known_urls)):
        known_names.add(_make_name(url))
        https_votes[_get_url_host(url)] += 1 if url.startswith("https") else -1
    directories = {directory for url in urls for directory in _list_ancestors(url)}
    short_urls = {url: short_url for url in urls if (short_url := _strip_wget_suffix(url, directories)) != url}
    # A positive vote is for the short URL.
    file_votes = {
        url: (_make_name(short_url) in known_names) - (_make_name(url) in known_names)
        for url, short_url in short_urls.items()
    }
    group_votes: Counter[tuple[str, bool]] = Counter()
    for url, vote in file_votes.items():
        if vote and "?" not in url:
            group_votes.update(dict.fromkeys(_list_vote_groups(url), vote))

    def infer_url(url: str) -> str:
        if url in short_urls:
            group_vote = next((group_votes[group] for group in _list_vote_groups(url) if group_votes[group]), 0)
            if (file_votes[url] or "?" in url or bool(_SCRIPT_WITH_HTML_SUFFIX.search(url)) or group_vote) > 0:
                url = short_urls[url]
        return strip_credentials(url.replace("https", "http", 1) if https_votes[_get_url_host(url)] < 0 else url)

    return {url: infer_url(url) for url in urls}


def _strip_wget_suffix(url: str, directories: set[str]) -> str:
    if "?" in url:
        return _INDEX_FILE.sub("", url).removesuffix(".html")
    if url.endswith("/index.html"):
        return url.removesuffix("index.html")
    url = url.removesuffix(".html")
    # wget saves a page as `name.1` if a directory `name` exists.
    return url[:-2] if url.endswith(".1") and f"{url[:-2]}/" in directories else url


def _list_vote_groups(url: str) -> Iterator[tuple[str, bool]]:
    return ((directory, url.endswith("/index.html")) for directory in _list_ancestors(url))


def _list_ancestors(url: str) -> Iterator[str]:
    """Yield the directory URLs above `url`, the nearest first."""
    path = url.partition("?")[0]
    while (path := path.rpartition("/")[0]) != "https:/":
        yield f"{path}/"


def _make_name(url: str) -> str:
    return make_mirror_key(url).removeprefix("www.")


def _get_url_host(url: str) -> str:
    return url.split("/", 3)[2].removeprefix("www.")
