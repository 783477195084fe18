"""URL normalization. A page key identifies a page; a link key also has the fragment, and matches a click to a link."""

import re
from collections.abc import Sequence
from functools import lru_cache
from urllib.parse import quote

from ada_url import join_url

from struclick_shared.urls.credentials import strip_credentials
from struclick_shared.urls.tracking_parameters import clean_fragment, list_content_parameters

# Fast paths: a plain URL or href is already in WHATWG canonical form and has no credentials, so it is not parsed.
_SEGMENT = r"[\w~][\w.~(),+-]*+"
_PLAIN_URL = re.compile(
    rf"https?://(?:www\.)?+((?:(?!xn--)[a-z0-9-]++\.)++[a-z]++(?:/{_SEGMENT})++)/?(?:#([\w.(),-]*+))?", re.ASCII
)
_PLAIN_HREF = re.compile(rf"(?:/?{_SEGMENT}(?:/{_SEGMENT})*/?)?(?:#[!#-;=?-_a-~]*)?", re.ASCII)
_PLAIN_PATHS = re.compile(rf"(?:(?:/{_SEGMENT})++/?\0)++", re.ASCII)
_CANONICAL_URL = re.compile(r"https?://([^/]+)([^?#]*)\??([^#]*)#?(.*)")
_PERCENT_ESCAPES = re.compile(r"(?:%[0-9a-fA-F]{2})+|%")
# These stay percent-encoded because they are delimiters or unprintable. The surrogates are non-UTF-8 bytes.
_RESERVED = r"%\x00-\x1f\x7f-\x9f\udc80-\udcff"
_RESERVED_IN_PATH = re.compile(rf"[{_RESERVED}/\\?#]")
_RESERVED_IN_QUERY = re.compile(rf"[{_RESERVED}&=+#]")
_RESERVED_IN_FRAGMENT = re.compile(rf"[{_RESERVED}]")
_OPTIONAL_INDEX = r"(?:/|/index\.html?)?"


def resolve_url(base: str, href: str) -> str:
    """Return the URL that a browser opens for `href`, or "" if it is not a valid http(s) URL."""
    if not _PLAIN_HREF.fullmatch(href):
        return _join_url(base, href)
    page, directory, origin = _split_base_url(base)
    if not page:
        return _join_url(base, href)
    if not href or href[0] == "#":
        return page + href
    return (origin if href[0] == "/" else directory) + href


def resolve_urls(base: str, hrefs: Sequence[str]) -> list[str]:
    """Return `resolve_url` of each of `hrefs`. Plain absolute paths, the usual case, are tested all at once."""
    origin, text = _split_base_url(base)[2], "\0".join(hrefs)
    if origin and text.count("\0") < len(hrefs) and _PLAIN_PATHS.fullmatch(f"{text}\0"):
        return [origin + href for href in hrefs]
    return [resolve_url(base, href) for href in hrefs]


def make_page_key(url: str) -> str:
    """Return `host[:port]/path[?query]`, or "" if `url` is not a valid http(s) URL.

    A `#section` fragment is dropped. A client-side route such as `#!/band/7` selects the page, so it is retained.
    """
    page, fragment = _normalize_url(url)
    is_route = fragment[:1] == "!" or (fragment[:1] == "/" and page.endswith("/"))
    return f"{page}#{fragment}" if is_route else page


def make_link_key(url: str) -> str:
    """Return the page key of `url` with its fragment."""
    page, fragment = _normalize_url(url)
    return f"{page}#{fragment}" if fragment else page


def strip_tracking(url: str) -> str:
    """Return `url` without credentials and tracking parameters. All other text is unchanged."""
    prefix, _, fragment = strip_credentials(url).partition("#")
    path, _, query = prefix.partition("?")
    query, fragment = "&".join(list_content_parameters(query)), clean_fragment(fragment)
    return path + (query and f"?{query}") + (fragment and f"#{fragment}")


def make_url_regex(key_regex: str) -> str:
    """Convert a regex for page keys into one for absolute URLs. Query parameters must be in the key's order."""

    def convert_token(match: re.Match[str]) -> str:
        token = match.group()
        if token == r"\?":
            return rf"{_OPTIONAL_INDEX}\?"
        if token[0] == "[" or "!" <= token[-1] <= "~":
            return token
        return f"(?:{token}|(?i:{quote(token[-1])}))"

    body = key_regex.removeprefix("^").removesuffix("$")
    body = re.sub(r"\[\^?\]?(?:\\.|[^\]\\])*\]|\\.|[^!-~]", convert_token, body)
    return rf"^https?://(?:www\.)?(?:{body}){_OPTIONAL_INDEX}(?:#.*)?$"


def _join_url(base: str, href: str) -> str:
    try:
        url = join_url(base, href)
    except ValueError:
        return ""
    return url if url.startswith(("https://", "http://")) else ""


@lru_cache(maxsize=64)
def _split_base_url(base: str) -> tuple[str, str, str]:
    """Return the prefixes for a fragment, a relative path and an absolute path."""
    if "#" not in base and _PLAIN_URL.fullmatch(base):
        return base, base[: base.rindex("/") + 1], base[: base.index("/", len("https://"))]
    return _join_url(base, "#")[:-1], _join_url(base, "./"), _join_url(base, "/")[:-1]


def _normalize_url(url: str) -> tuple[str, str]:
    """Return the normalized `host/path?query` and fragment of `url`."""
    if "/index.htm" not in url and (match := _PLAIN_URL.fullmatch(url)):
        return match[1], match[2] or ""
    if not (match := _CANONICAL_URL.fullmatch(strip_credentials(_join_url("about:blank", url)))):
        return "", ""
    host, path, query, fragment = match.groups()
    host = host.removesuffix(":80").removesuffix(":443").removesuffix(".")
    if host.startswith("www.") and "." in host[4:]:
        host = host[4:]
    path = _decode_escapes(path, _RESERVED_IN_PATH)
    if path.endswith(("/index.html", "/index.htm")):
        path = path.rpartition("/")[0]
    page = host + (path.rstrip("/") or "/")
    if query and (pairs := list_content_parameters(_decode_escapes(query.replace("+", " "), _RESERVED_IN_QUERY))):
        # The sort is stable, because the order of a repeated parameter's values can be significant.
        page += "?" + "&".join(sorted(pairs, key=lambda pair: pair.partition("=")[0]))
    fragment = fragment and _decode_escapes(clean_fragment(fragment), _RESERVED_IN_FRAGMENT)
    return page, "" if fragment in ("!", "/", "!/") else fragment


def _decode_escapes(text: str, reserved: re.Pattern[str]) -> str:
    """Percent-decode `text`, except for the characters that `reserved` matches."""
    if "%" not in text:
        return text

    def decode_match(escapes: re.Match[str]) -> str:
        decoded = (bytes.fromhex(escapes[0].replace("%", "")) or b"%").decode(errors="surrogateescape")
        return reserved.sub(lambda match: quote(match[0], safe="", errors="surrogateescape"), decoded)

    return _PERCENT_ESCAPES.sub(decode_match, text)
