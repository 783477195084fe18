"""Detection of captures in which a bot challenge, consent wall or maintenance page replaced a page's content."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from lxml import etree

from struclick_shared.pages import PageError, PageReader, PageRef
from struclick_shared.urls.domains import get_site

MAX_SIZE_RATIO = 0.5
"""A capture is much smaller than an earlier one if the ratio of their sizes is below this."""
_MIN_LINK_COUNT = 5
_WORD = re.compile(r"\b[^\W\d]+\b")
"""Tokens with digits, such as request ids and times, differ between copies of one interstitial."""

type CaptureHistory = Mapping[int, PageRef]
"""One URL's page captures by id, oldest first."""


class _Content(NamedTuple):
    size: int
    title: str
    heading: str
    """The first `<h1>`, or else the title."""
    text: str
    links: frozenset[str]


class _Evidence(NamedTuple):
    capture_id: int
    fingerprint: tuple[str, int]
    """The site, and a hash of the visible words."""
    has_lost_content: bool
    is_unrelated: bool


def find_interstitials(reader: PageReader, histories: Iterable[CaptureHistory]) -> list[int]:
    """Return the ids of the interstitial captures that follow the last valid capture in each history.

    A capture is an interstitial if it lost content and its text also replaced different content at another URL of
    the site, or if it is unrelated to the previous valid capture.
    """
    evidence_by_url = [list(_collect_evidence(reader, history)) for history in histories]
    replaced_contents = defaultdict(set)
    for history in evidence_by_url:
        previous: set[tuple[str, int]] = set()
        for evidence in history:
            if evidence.has_lost_content and evidence.fingerprint not in previous:
                replaced_contents[evidence.fingerprint].add(frozenset(previous))
            previous.add(evidence.fingerprint)
    capture_ids = []
    for history in evidence_by_url:
        for evidence in reversed(history):
            is_shared = evidence.has_lost_content and len(replaced_contents[evidence.fingerprint]) > 1
            if not (is_shared or evidence.is_unrelated):
                break
            capture_ids.append(evidence.capture_id)
    return capture_ids


def _collect_evidence(reader: PageReader, history: CaptureHistory) -> Iterator[_Evidence]:
    previous: _Content | None = None
    previous_links: set[str] = set()
    for capture_id, ref in history.items():
        content = _read_content(reader, ref)
        has_lost_content = previous is not None and not (previous_links and previous_links <= content.links)
        is_unrelated = previous is not None and _is_unrelated(content, previous)
        fingerprint = get_site(ref.key), hash(tuple(_WORD.findall(content.text)))
        yield _Evidence(capture_id, fingerprint, has_lost_content, is_unrelated)
        previous_links |= content.links
        if not is_unrelated:
            previous = content


def _is_unrelated(content: _Content, previous: _Content) -> bool:
    """Return True if `content` is much smaller than `previous` and retains neither its title, heading nor a link."""
    return (
        content.size < MAX_SIZE_RATIO * previous.size
        and len(previous.links) >= _MIN_LINK_COUNT
        and previous.links.isdisjoint(content.links)
        and content.title != previous.title
        and previous.heading not in f"{content.title} {content.text}"
    )


def _read_content(reader: PageReader, ref: PageRef) -> _Content:
    try:
        root = reader.read(ref).root
    except PageError:
        return _Content(ref.size, "", "", ref.url, frozenset())
    title, heading = (str(root.xpath(f"normalize-space((//{tag})[1])")) for tag in ("title", "h1"))
    etree.strip_elements(root, "head", "script", "style", "template", with_tail=False)
    text = " ".join(etree.tostring(root, method="text", encoding="unicode").split())
    links = frozenset(href for link in root.iter("a") if (href := link.get("href", "").partition("#")[0]))
    return _Content(ref.size, title, heading or title, text, links)
