"""Rules that read a property of the page's main schema.org item, from JSON-LD or microdata."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from string import digits
from typing import NamedTuple

from struclick_extractor.values.candidates import Candidate
from struclick_extractor.values.document import Document, Element
from struclick_extractor.values.intent_words import compare_to_intent, split_stems
from struclick_extractor.xpath.expressions import is_xpath_name
from struclick_shared.models.wrapper import DocumentKind
from struclick_shared.pages import PageError, parse_page
from struclick_shared.pages.text_lines import read_text_lines

_SITE_TYPES = frozenset(
    "WebSite Blog BreadcrumbList ListItem ItemList ImageObject SearchAction SiteNavigationElement WPHeader "  # noqa: SIM905
    "WPFooter WPSideBar Review Comment FAQPage CollectionPage ProfilePage ImageGallery".split()
)
_CONTENT_TYPES = frozenset({"Article", "NewsArticle", "BlogPosting", "CreativeWork", "VideoObject"})
_PAGE_TYPES = frozenset({"WebPage", "ItemPage"})
_PUBLISHER_TYPES = frozenset({"Organization", "Corporation", "NewsMediaOrganization", "Person"})
_MAIN_PROPERTIES = frozenset({"", "mainEntity", "about", "itemReviewed"})
_PART_PROPERTIES = frozenset({"offers", "aggregateRating", "nutrition", "address", "geo", "workExample"})
"""Their values describe the item itself, unlike a review or an author."""
_TYPE_BY_CATEGORY = {"film": "Movie", "movy": "Movie", "book": "Book", "recipe": "Recipe", "job": "JobPosting"}
_MARKUP_KINDS: tuple[DocumentKind, ...] = ("json-ld", "html")
_PAGE_CATEGORIES = frozenset({"article", "post", "story", "news", "recipe", "tutorial", "video"})
"""Their entity is the page's own content. For any other, an article's author or date is not the entity's."""
_AGENT_PROPERTIES = frozenset({"author", "creator", "publisher", "director", "actor"})
_STEP_PROPERTIES = frozenset({"recipeInstructions", "step"})
_LIST_PROPERTIES = _STEP_PROPERTIES | {"recipeIngredient", "ingredients", "supply", "tool"}
_STEP_SEPARATOR = r"(?:^|\n|(?<=[a-z)][.!]) ?)\d\d?\. |\n"
LINE_SEPARATOR = r"(?m)^.*:$|\n"
"""A line that ends with a colon is a heading within the list."""
_IS_BOLD = "(strong | b)[normalize-space() = normalize-space(..)]"
_HAS_HEADING = f".//*[self::h2 or self::h3 or self::h4 or self::h5 or self::h6 or (self::p or self::li) and {_IS_BOLD}]"
_IS_LIST_ENTRY = f"(self::li or self::p and not(parent::li)) and not(.//li) and not({_IS_BOLD})"
_HTML_TAG = re.compile(r"</[a-zA-Z]+>|<br ?/?>")
_MIN_INTENT_MATCH = 3


class MarkupProperty(NamedTuple):
    kind: DocumentKind
    item_type: str
    part: str
    """The property through which the main item has this one, such as `offers` for `price`."""
    name: str

    def build_candidate(self) -> Candidate:
        """An object's text is its `text`, else its `name`, else all of it. A list object's members are items too."""
        owner = f"contains(concat(' ', translate(@itemtype, '/', ' '), ' '), ' {self.item_type} ')"
        owner += " and not(ancestor::*[@itemprop = 'itemListElement' or @itemprop = 'review'])"
        if self.part:
            owner = f"@itemprop = '{self.part}' and ancestor::*[@itemscope][1][{owner}]"
        test = f"contains(concat(' ', @itemprop, ' '), ' {self.name} ')"
        values = f"/descendant::*[@itemprop][{test}][ancestor::*[@itemscope][1][{owner}]]"
        # A step's name is often only the start of its text, or a number.
        text = "normalize-space(ancestor::*[@itemscope][1]/*[@itemprop = 'text'])"
        is_heading = f"not(contains({text}, substring(normalize-space(), 1, 12))) and translate(., '{digits}', '') = ."
        is_member = f"ancestor::*[@itemscope][1][{test} or @itemprop = 'itemListElement']"
        is_part = f"(@itemprop = 'text' or @itemprop = 'name' and (not({text}) or {is_heading})) and {is_member}"
        is_whole = f"({test} or @itemprop = 'itemListElement') and not(.//*[@itemprop = 'text' or @itemprop = 'name'])"
        if self.name == "address":
            return Candidate(self.kind, values, "")
        is_whole += " and not(@itemscope)" * (self.kind == "json-ld")
        if self.name in _AGENT_PROPERTIES:  # A URL is a reference to the person, not a name.
            values += "[*[@itemprop = 'name'] or not(starts-with(normalize-space(concat(@content, .)), 'http'))]"
        if self.kind == "html" and self.name in _LIST_PROPERTIES:
            # One element may hold the whole list with its subheadings, which are not items.
            is_sectioned = f"{_HAS_HEADING} and .//*[{_IS_LIST_ENTRY}]"
            is_entry = f"{_IS_LIST_ENTRY} and ancestor::*[{is_whole} and {is_sectioned}]"
            is_whole = f"{is_whole} and not({is_sectioned}) and not(self::li and {_IS_BOLD}) or {is_entry}"
        separator = _STEP_SEPARATOR if self.name in _STEP_PROPERTIES else LINE_SEPARATOR
        return Candidate(self.kind, values, f"/descendant-or-self::*[({is_part}) or ({is_whole})]", "", separator)


def list_properties(document: Document, category: str) -> list[MarkupProperty]:
    """Return the properties of the page's main item: that of the type `category`, or else the most specific one."""
    groups: dict[tuple[int, DocumentKind, str], list[Element]] = defaultdict(list)
    for kind in _MARKUP_KINDS:
        for item in document.get_document(kind).select_nodes("//*[@itemscope][@itemtype]", ""):
            if not isinstance(item, str) and item.get("itemprop", "") in _MAIN_PROPERTIES:
                for item_type in filter(is_xpath_name, re.findall(r"([^/\s]+)(?:\s|$)", item.get("itemtype", ""))):
                    groups[_rank_type(item_type, category), kind, item_type].append(item)
    best_rank = max([1, *(rank for rank, _, _ in groups)])
    return [
        MarkupProperty(kind, item_type, *path)
        for (rank, kind, item_type), items in groups.items()
        # Items of one type with different names are a list, and none of them is the page's subject.
        if rank == best_rank and len({item.xpath("string(.//*[@itemprop = 'name'])") for item in items} - {""}) <= 1
        for item in items
        for path in _list_property_paths(item, "")
    ]


def find_markup_candidate(documents: Sequence[Document], category: str, intent: str) -> Candidate | None:
    """Return the rule for the property that names `intent` and has a value on most `documents`."""
    counts = Counter([*dict.fromkeys(list_properties(document, category)) for document in documents])
    scores: dict[MarkupProperty, tuple[int, int, bool]] = {}
    for each in counts:
        texts = (each.name, f"{each.part} {each.name}")
        match = max(compare_to_intent(text, intent, prefix) for text in texts for prefix in (category, each.item_type))
        if match >= _MIN_INTENT_MATCH:
            count = sum(_has_own_value(each, document) for document in documents)
            scores |= {each: (count, match, not each.part)} if count else {}
    return max(scores, key=scores.__getitem__).build_candidate() if scores else None


def remove_html_tags(texts: Sequence[str]) -> tuple[str, ...]:
    """Return `texts` with the visible lines of each that is HTML source, as a `content` attribute may be."""
    lines: list[str] = []
    for text in texts:
        with suppress(PageError):
            lines += read_text_lines(parse_page("", text).root).splitlines() if _HTML_TAG.search(text) else [text]
    return tuple(lines)


def _has_own_value(markup_property: MarkupProperty, document: Document) -> bool:
    """A copy of the item's description is a template's filler for a required property."""
    texts = markup_property.build_candidate().read_texts(document)
    description = markup_property._replace(part="", name="description")
    return bool(texts) and (
        markup_property == description or texts != description.build_candidate().read_texts(document)
    )


def _rank_type(item_type: str, category: str) -> int:
    expected_type = _TYPE_BY_CATEGORY.get("".join(split_stems(category)))
    if item_type == expected_type or split_stems(item_type) == split_stems(category):
        return 4
    if item_type in _SITE_TYPES | _PUBLISHER_TYPES or (expected_type and item_type in _TYPE_BY_CATEGORY.values()):
        return 0
    if item_type not in _CONTENT_TYPES | _PAGE_TYPES:
        return 3
    return 0 if _PAGE_CATEGORIES.isdisjoint(split_stems(category)) else 1 + (item_type in _CONTENT_TYPES)


def _list_property_paths(scope: Element, part: str) -> Iterator[tuple[str, str]]:
    for child in scope:
        names = list(filter(is_xpath_name, child.get("itemprop", "").split()))
        yield from ((part, name) for name in names)
        if child.get("itemscope") is None:
            yield from _list_property_paths(child, part)
        elif not part and child.get("itemprop") in _PART_PROPERTIES:
            yield from _list_property_paths(child, names[0])
