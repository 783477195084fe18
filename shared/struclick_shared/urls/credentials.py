"""Removal of passwords, session ids and access tokens from URLs."""

import re

_USERINFO = re.compile(r"^(\s*(?:[a-z][a-z0-9+.-]*:)?//)[^/\\?#]*@", re.IGNORECASE)
# A Java path parameter, or the path segment of a cookieless ASP.NET session such as `/(S(...))`.
_PATH_SESSION_ID = re.compile(
    r";(?:jsessionid|phpsessid|sessionid)=[^/;?&#]*|/(?=[^/]{29})\((?:[ASFX]\([\w-]+\))+\)(?=/)", re.IGNORECASE
)
_CREDENTIAL_PARAMETER = re.compile(
    r"""(?:
        jsessionid | phpsessid | aspsessionid\w* | asp\.net_sessionid | cfid | cftoken | oscsid | zenid | sesskey
      | (?:access|id|refresh|o?auth|session|private)[-_]?token | client_secret | api[-_]?key | passw(?:or)?d
      | _?[cx]srf(?:[-_]?token)? | csrfmiddlewaretoken | authenticity_token | __requestverificationtoken | _wpnonce
      | x-(?:amz|goog)-(?:credential|signature|security-token)
    )=
    # A short value of these parameters can identify content, such as a song. `wget -E` appends `.html`.
    | sess(?:ion)?id=(?!\d{1,9}\Z) | (?:session_id|session|sid)=(?=[a-z]*\d)[a-z0-9]{20,}(?:\.html)?\Z
    """,
    re.VERBOSE | re.IGNORECASE,
)
_PARAMETER_LIST = re.compile(r"([?#])([^#]*)")
_URL_ATTRIBUTE = re.compile(rb"""((?:href|src|action|url)\s*=\s*["']?)([^\s"'<>]+)""", re.IGNORECASE)
# HTML escapes `&`, and `wget -k` escapes `?` and `;` in links to mirror files.
_ESCAPED_DELIMITERS = {"&amp;": "&", "%3F": "?", "%3B": ";"}


def strip_credentials(url: str) -> str:
    """Return `url` without userinfo, session ids, access tokens and CSRF tokens. All other text is unchanged."""
    if "=" not in url and "@" not in url and "/(" not in url:
        return url
    return _PARAMETER_LIST.sub(_filter_parameters, _PATH_SESSION_ID.sub("", strip_userinfo(url)))


def strip_userinfo(url: str) -> str:
    return _USERINFO.sub(r"\1", url)


def strip_link_credentials(html: bytes) -> bytes:
    """Return `html` with `strip_credentials` applied to the URLs in its attributes."""
    return _URL_ATTRIBUTE.sub(_filter_attribute, html)


def _filter_attribute(match: re.Match[bytes]) -> bytes:
    url = value = match[2].decode("latin-1")
    for escape, delimiter in _ESCAPED_DELIMITERS.items():
        url = url.replace(escape, delimiter)
    if (stripped := strip_credentials(url)) == url:
        return match[0]
    for escape, delimiter in reversed(_ESCAPED_DELIMITERS.items()):
        if escape in value and (delimiter == "&" or delimiter not in value.replace("&amp;", "")):
            stripped = stripped.replace(delimiter, escape)
    return match[1] + stripped.encode("latin-1")


def _filter_parameters(match: re.Match[str]) -> str:
    delimiter, text = match.groups()
    if delimiter == "#" and "?" in text:  # A client-side route has a query of its own.
        return delimiter + _PARAMETER_LIST.sub(_filter_parameters, text)
    retained = [pair for pair in text.split("&") if not _CREDENTIAL_PARAMETER.match(pair)]
    return delimiter + "&".join(retained) if retained else ""
