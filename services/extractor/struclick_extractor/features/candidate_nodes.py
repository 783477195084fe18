"""The links of a page that a wrapper can select. This is the only definition of a candidate node."""

from collections import defaultdict
from functools import cached_property
from itertools import count

from struclick_extractor.features.captions import find_name_scopes, read_scope_title
from struclick_shared.pages import Element, Page
from struclick_shared.pages.node_text import get_all_text, get_link_label, get_link_name
from struclick_shared.urls.keys import make_link_key, resolve_url

_NON_WEB_SCHEMES = ("javascript:", "mailto:", "tel:")


class CandidatePage:
    """A page with its links in document order. Derived values are computed once, and shared by all topics."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.links_by_href: dict[str, list[Element]] = {}
        self.hrefs: dict[Element, str] = {}
        for link in page.root.iter("a"):
            if (href := link.get("href")) is not None:
                self.hrefs[link] = href
                self.links_by_href.setdefault(href, []).append(link)
        self.links_by_keys: dict[tuple[str, ...], list[Element]] = {}
        """The links that a click with these link keys matches."""
        self.selections: dict[tuple[str, str], list[Element]] = {}
        """The links that an XPath selects, by the kind of tree and the XPath."""
        self._link_keys: dict[str, str] = {}
        self._titles: dict[tuple[str, str | None], dict[Element, str]] = {}

    @cached_property
    def href_ranks(self) -> dict[str, int]:
        return dict(zip(self.links_by_href, count(1), strict=False))

    @cached_property
    def texts(self) -> dict[Element, str]:
        return {link: " ".join((get_all_text(link) if len(link) else link.text or "").split()) for link in self.hrefs}

    @cached_property
    def captions(self) -> dict[Element, str]:
        """Each link's text, or its label if it has none."""
        return {link: text or get_link_label(link) for link, text in self.texts.items()}

    @cached_property
    def nodes(self) -> list[Element]:
        """The links that can be items. A link without a caption needs a title, and no other link to its URL."""
        captions, links_by_href = self.captions, self.links_by_href
        return [
            link
            for link, href in self.hrefs.items()
            if not href.startswith(_NON_WEB_SCHEMES)
            and (captions[link] or (not any(map(captions.get, links_by_href[href])) and self.get_name(link)))
        ]

    def get_name(self, link: Element) -> str:
        return self.get_row_title(link) or get_link_name(link)

    def get_row_title(self, link: Element) -> str:
        """Return the title of the link's row, if links to other pages have the same caption, such as "Listen"."""
        if (key := (self.captions[link], link.get("class"))) not in self._titles:
            peers = [peer for peer in self._links_by_caption.get(key[0], ()) if peer.get("class") == key[1]]
            scopes = find_name_scopes(peers) if 1 < len(peers) == len({self.hrefs[peer] for peer in peers}) else ()
            self._titles[key] = {peer: read_scope_title(scope, peer) for peer, _, scope in scopes}
        return self._titles[key].get(link, "")

    def get_link_key(self, href: str) -> str:
        if href not in self._link_keys:
            self._link_keys[href] = make_link_key(resolve_url(self.page.base, href))
        return self._link_keys[href]

    @cached_property
    def _links_by_caption(self) -> dict[str, list[Element]]:
        links = defaultdict(list)
        for link, caption in self.captions.items():
            if "#" not in self.hrefs[link]:
                links[caption].append(link)
        return links
