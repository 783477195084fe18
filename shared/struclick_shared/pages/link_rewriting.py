"""Rewriting of an archived page's links to the URLs that visitors of the live page requested."""

import re
from collections.abc import Mapping
from urllib.parse import quote, unquote

from lxml import etree

from struclick_shared.urls.credentials import strip_credentials
from struclick_shared.urls.keys import resolve_url

_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")


def encode_queries(root: etree._Element, charset: str) -> None:
    """Percent-encode each link's query in the page's `charset`, as browsers and therefore click logs do."""

    def escape_match(match: re.Match[str]) -> str:
        return quote(match[0], safe="", encoding=charset, errors="xmlcharrefreplace")

    for link in root.iter("a"):
        href = link.get("href", "")
        if not href.isascii() and "?" in href and href.isprintable():
            prefix, hash_mark, fragment = href.partition("#")
            path, question_mark, query = prefix.partition("?")
            link.set("href", path + question_mark + _NOT_ASCII.sub(escape_match, query) + hash_mark + fragment)


def restore_links(root: etree._Element, base: str, renames: Mapping[str, str]) -> None:
    """Replace the links to mirror files that `wget -k` wrote with the files' original URLs."""
    for link in root.iter("a", "link"):
        target, hash_mark, fragment = link.get("href", "").partition("#")
        if not target or target.startswith(("/", "http:", "https:")):
            continue
        if url := renames.get(make_mirror_key(resolve_url(base, target))):
            link.set("href", url + (hash_mark and resolve_url(url, f"#{fragment}").removeprefix(url)))


def make_mirror_key(url: str) -> str:
    """Return the normalized name of the mirror file at `url`, without credentials."""
    # wget leaves `%2F` in a file name, and a link to the file escapes it again.
    name = unquote(unquote(url, errors="backslashreplace"), errors="backslashreplace")
    return strip_credentials(name).partition("://")[2]
