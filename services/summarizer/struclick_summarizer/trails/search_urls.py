"""Recognition of searches in URLs."""

import re
from collections.abc import Sequence
from functools import lru_cache
from urllib.parse import quote, unquote_plus

DEFAULT_PARAMETERS = ("q", "query", "search", "s", "keyword", "keywords", "search_query", "search_term", "term")
TRUNCATION_MARK = "…"
"""Ends a clicked URL of which the source recorded only a prefix."""
_SEARCH_PATH = r"[^?#]*(?:search|find|results|suggest|autocomplete)(?:\.\w+)?(?:/[^/?#]*)?"
_SEARCH_PAGE = re.compile(rf"(?i)https?://[^/?#]++(?:{_SEARCH_PATH}|/?)[?#]")
_SEARCH_PAGE_WITHOUT_QUERY = re.compile(rf"(?i)https?://[^/?#]++{_SEARCH_PATH}(?:[?#]|$)")
# WordPress and others put the query in the path: /search/adele+songs.
_QUERY_IN_PATH = re.compile(r"^https?://[^/?#]+(?:/[a-z]{2})?/(search)/([^/?#]+)(?<!\.html)(?:/page/\d+)?/?(?:[?#]|$)")
# Values such as `s=20` and Drupal's `q=node/12` are not queries.
_IDENTIFIER = re.compile(r"\d+|[a-z]+(?:/[\w-]+)+")
_HIGHLIGHT_PARAMETERS = ("hl", "h", "searchterm", "kw")


def has_search_path(url: str) -> bool:
    """Return True if the path of `url` is like /search or /results, whether or not it has a query."""
    return bool(_SEARCH_PAGE_WITHOUT_QUERY.match(url))


class SearchUrlParser:
    def __init__(self, parameters: Sequence[str] = ()) -> None:
        self._rank_by_parameter = {name.lower(): rank for rank, name in enumerate(parameters or DEFAULT_PARAMETERS)}
        names = "|".join(f"{re.escape(name)}|{re.escape(quote(name))}" for name in self._rank_by_parameter)
        self.query_regex = rf"(?i)[?&#](?:{names})=[^&#]|/search/"
        """An RE2 prefilter that every URL with a query matches."""
        self.search_page_regex = rf"(?i)^https?://[^/]+(?:{_SEARCH_PATH}|/?)[?#](?:.*&)?(?:{names})=[^&#/]+(?:&|$)"
        """An RE2 regex that only the URL of a search page matches."""
        self._parameter_regex = re.compile(rf"(?i)[?&#]({names})=([^&#]+)")
        self.extract_query = lru_cache(256)(self._extract_query)

    def _extract_query(self, url: str) -> str:
        """Return the query in `url`, or "". In `?s=price&q=adele`, the parameter that is listed first is used."""
        pairs = self._parameter_regex.findall(url) if "=" in url else []
        if not pairs and "/search/" in url:
            pairs = _QUERY_IN_PATH.findall(url)
        if not pairs:
            return ""
        _, value = min(pairs, key=lambda pair: self._rank_by_parameter.get(pair[0].lower(), 0))
        query = (unquote_plus(value) if "%" in value else value.replace("+", " ")).strip()
        return "" if " " not in query and _IDENTIFIER.fullmatch(query) else query

    def is_search_page(self, url: str) -> bool:
        """Return True if `url` has both a query and a search path. Other pages use the same parameter names."""
        return bool(self.extract_query(url) and (_SEARCH_PAGE.match(url) or _QUERY_IN_PATH.match(url)))

    def remove_query(self, url: str, query: str, is_bare_name: bool) -> str:
        """Return `url` without the parameters that repeat `query`.

        A bare name is removed only from search parameters, because `?name=Adele` may select the page.
        """
        query = query.casefold().strip()

        def repeats_query(pair: str) -> bool:
            name, _, value = pair.lower().partition("=")
            value = unquote_plus(value).casefold().strip()
            is_prefix = value.endswith(TRUNCATION_MARK) and query.startswith(value[:-1])
            is_search_parameter = name in self._rank_by_parameter or name in _HIGHLIGHT_PARAMETERS
            return (value == query or is_prefix) and (is_search_parameter or not is_bare_name)

        address, hash_sign, fragment = url.partition("#")
        page, _, parameters = address.partition("?")
        parameters = "&".join(pair for pair in parameters.split("&") if not repeats_query(pair))
        return page + (parameters and f"?{parameters}") + hash_sign + fragment
