"""robots.txt (RFC 9309), and the directives in `<meta name="robots">` and X-Robots-Tag."""

import re
from collections.abc import Iterator

from protego import Protego

from struclick.crawl.options import PRODUCT_TOKEN

_MAX_ROBOTS_BYTES = 512 << 10
_USER_AGENT_LINE = re.compile(r"user[- ]?agent[:\s]+([\w-]+|\*(?!\S))", re.IGNORECASE)
_ACCESS_LINE = re.compile(r"(?:user[- ]?agent|allow|di[as]+l+[ao]w)[:\s]", re.IGNORECASE)
_EXTENSION_LINE = re.compile(r"(?:crawl[- ]delay|request[- ]rate|site-?maps?)[:\s]", re.IGNORECASE)
_DIRECTIVE_WITH_VALUE = re.compile(r"\b(?:max-[\w-]+|unavailable_after)\s*:\s*[^,;\s]*")


class RobotsRules:
    """The rules of one robots.txt that apply to this crawler."""

    def __init__(self, body: bytes) -> None:
        # Protego ends a group at any line between two User-agent lines, which section 2.2.4 forbids. So the access
        # rules are parsed without the other lines.
        lines = list(_read_lines(body))
        self._access = Protego.parse("\n".join(filter(_ACCESS_LINE.match, lines)))
        extensions = Protego.parse("\n".join(lines))
        rate = extensions.request_rate(PRODUCT_TOKEN)
        rate_delay = rate.seconds / (rate.requests or 1) if rate else 0
        self.delay_seconds = max(extensions.crawl_delay(PRODUCT_TOKEN) or 0, rate_delay)
        self.sitemaps = list(extensions.sitemaps)

    def is_allowed(self, url: str) -> bool:
        return self._access.can_fetch(url, PRODUCT_TOKEN)


def has_nofollow(directives: str) -> bool:
    """Return True if a robots meta tag's content or one X-Robots-Tag value forbids this crawler to follow links."""
    is_addressed = True
    for name, colon in re.findall(r"([a-z][\w-]*)\s*(:?)", _DIRECTIVE_WITH_VALUE.sub("", directives.lower())):
        if colon:  # A crawler's name, which scopes the directives after it.
            is_addressed = name in (PRODUCT_TOKEN, "robots")
        elif is_addressed and name in ("nofollow", "none"):
            return True
    return False


def _read_lines(body: bytes) -> Iterator[str]:
    """Yield the recognized lines, with each User-agent value reduced to this crawler, `*` or another crawler."""
    for line in re.split(r"[\r\n]", body[:_MAX_ROBOTS_BYTES].decode("utf-8-sig", "replace")):
        line = line.partition("#")[0].strip()
        if match := _USER_AGENT_LINE.match(line):
            # Protego would also match a prefix of the product token, and not `struclick/1.0`.
            yield f"User-agent: {match[1] if match[1].lower() in (PRODUCT_TOKEN, '*') else 'other'}"
        elif _ACCESS_LINE.match(line) or _EXTENSION_LINE.match(line):
            yield line
