"""Links whose text is a caption that each row repeats, such as "Listen". The item's name is elsewhere in the row."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from struclick_extractor.xpath.expressions import is_xpath_name
from struclick_shared.pages import Element
from struclick_shared.pages.node_text import HEADING_TAGS, find_title_elements, get_visible_text

LETTER = re.compile(r"[^\W\d_]")
_MAX_ROW_DEPTH = 7
_MAX_ROW_SIZE = 80
_MAX_PRECEDING_SIBLINGS = 3


def find_name_scopes(links: Sequence[Element]) -> Iterator[tuple[Element, str, Element]]:
    """Yield a link, and the relative XPath and the element that hold its name, for two or more `links` of one list.

    A link is omitted if its row has no title, or if that is in another link, which is then the item.
    """
    chains = [[link, *islice(link.iterancestors(), _MAX_ROW_DEPTH)] for link in links]
    link_counts = Counter([*chain for chain in chains])
    for chain in chains:
        own_chain = [element for element in chain if link_counts[element] == 1]
        if len(own_chain) in (0, len(chain)) or any(element.tag in HEADING_TAGS for element in own_chain):
            continue
        link, row = own_chain[0], own_chain[-1]
        tags = [str(element.tag) for element in own_chain[1:]]
        if not all(map(is_xpath_name, tags)):
            continue
        row_xpath = f"ancestor::{tags[-1]}[{tags.count(tags[-1])}]" if tags else "."
        scopes = [(row_xpath, row)] * bool(tags)
        # Without an element for each row, the title precedes the link.
        for position, sibling in enumerate(islice(row.itersiblings(preceding=True), _MAX_PRECEDING_SIBLINGS), 1):
            if sibling in link_counts:
                break
            scopes.append((f"{row_xpath}/preceding-sibling::*[{position}]", sibling))
        scopes = [scope for scope in scopes if next(islice(scope[1].iter(), _MAX_ROW_SIZE, None), None) is None]
        scopes.sort(key=lambda scope: next(find_title_elements(scope[1]), None) is None)
        for xpath, scope in scopes:
            if (title := _find_title_element(scope, link)) is not None:
                if next(title.iter("a"), link) is link and next(title.iterancestors("a"), None) is None:
                    yield link, xpath, scope
                break


def read_scope_title(scope: Element, link: Element) -> str:
    title = _find_title_element(scope, link)
    return "" if title is None else get_visible_text(title).removesuffix(get_visible_text(link)).strip()


def _find_title_element(scope: Element, link: Element) -> Element | None:
    """Return the title of `scope`, or else its first element that starts with letters, outside `link`."""
    link_elements = set(link.iter())
    lettered = (element for element in scope.iter() if LETTER.search(element.text or ""))
    candidates = (element for elements in (find_title_elements(scope), lettered) for element in elements)
    return next((element for element in candidates if element not in link_elements), None)
