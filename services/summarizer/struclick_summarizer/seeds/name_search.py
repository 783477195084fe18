"""Search of a host's pages for the entities that are known only by name."""

import html
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from urllib.parse import unquote

from struclick_shared.text.names import WORD, make_entity_key, make_name_key

_MAX_SCANNED_PAGES = 5000
_MAX_TEXT_SCANNED_PAGES = 500
_MAX_TITLE_WORDS = 30
_MAX_NAMESAKES = 5
_MIN_NAMES = 3
_DELIMITED = 3
_TITLE_SAMPLE_PAGES = 10
_HEADING = re.compile(rb"<(title|h1)\b[^<>]*>(.{0,1000}?)</\1", re.IGNORECASE | re.DOTALL)
_TEXT_ELEMENT = re.compile(rb"<((?!a\b|option\b)[a-zA-Z][^<>]*)>([^<]{1,200})<")
_TAG_OR_QUALIFIER = re.compile(r"<[^<>]*>|\s+\([^()]*\)")
_SEPARATOR = re.compile(r"[|:·»—–]|\s-\s")

type _Mention = tuple[tuple[int, str], str]
"""A context and an entity key. A context has a rank and the text around the name.

The rank is 2 if the name starts a part of the title, plus 1 if it ends one: "X Class" is likelier the main page of X
than "Members of X".
"""


def find_named_pages(
    page_keys: Sequence[str], name_by_key: Mapping[str, str], read_html: Callable[[str], bytes], max_count: int
) -> tuple[dict[str, str], bool]:
    """Return the entity name by page key for up to about `max_count` pages, and whether all pages were searched.

    A site has the name in one context, such as "<title>NAME - Shop". The context with the most names is taken.
    """
    titles = [_HEADING.findall(read_html(key)) for key in page_keys[:_TITLE_SAMPLE_PAGES]]
    has_constant_titles = len(titles) > 1 and 2 * len(set(map(tuple, titles))) <= len(titles)
    keys = sorted(page_keys, key=lambda key: not _has_name_in_url(key, name_by_key))
    names: dict[str, str] = {}
    for find_mentions, limit in (
        (_find_title_mentions, 0 if has_constant_titles else _MAX_SCANNED_PAGES),
        (_find_text_mentions, _MAX_SCANNED_PAGES if has_constant_titles else _MAX_TEXT_SCANNED_PAGES),
    ):
        pages = ((key, set(find_mentions(read_html(key), name_by_key))) for key in keys[:limit])
        if names := _select_context(pages, name_by_key, max_count):
            break
    return names, len(set(names.values())) < max_count and len(keys) <= _MAX_SCANNED_PAGES


def _select_context(
    pages: Iterable[tuple[str, set[_Mention]]], name_by_key: Mapping[str, str], max_count: int
) -> dict[str, str]:
    pages_by_context: dict[tuple[int, str], dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for page_key, mentions in pages:
        context_counts = Counter(context for context, _ in mentions)
        for context, entity_key in mentions:
            if context_counts[context] == 1:
                pages_by_context[context][entity_key].add(page_key)
        if any(len(pages_by_context[context]) >= max_count for context in context_counts):
            break
    results = [
        (
            context,
            {page: name_by_key[key] for key, keys in by_entity.items() if len(keys) <= _MAX_NAMESAKES for page in keys},
        )
        for context, by_entity in pages_by_context.items()
    ]
    scores = {}
    for context, names in results:
        name_count = len(set(names.values()))
        # A name that is only a part of a title may be there by chance, or on the pages of the entity's parts.
        if name_count >= (1 if context[0] == _DELIMITED else min(_MIN_NAMES, len(name_by_key))):
            scores[context] = name_count * (1 + 0.1 * context[0]) * (name_count / len(names)) ** 0.5
    return dict(sorted(dict(results)[max(sorted(scores), key=scores.__getitem__)].items())) if scores else {}


def _has_name_in_url(page_key: str, name_by_key: Mapping[str, str]) -> bool:
    segments = unquote(page_key).removesuffix(".html").replace("_", " ").split("/")[1:]
    return any(make_entity_key(segment) in name_by_key for segment in segments)


def _find_title_mentions(utf8: bytes, name_by_key: Mapping[str, str]) -> Iterator[_Mention]:
    for tag, content in _HEADING.findall(utf8)[:4]:
        text = html.unescape(_TAG_OR_QUALIFIER.sub("", content.decode(errors="replace"))).strip()
        words = list(WORD.finditer(text))[:_MAX_TITLE_WORDS]
        keys = [make_name_key(word[0]) for word in words]
        # For each boundary between words, its separator. The text's ends delimit a name too.
        gaps = ["^", *("".join(_SEPARATOR.findall(text, a.end(), b.start())) for a, b in pairwise(words)), "$"]
        for start in range(len(words)):
            for end, key in enumerate(accumulate(keys[start:]), start + 1):
                if key in name_by_key:
                    context = f"{tag.lower()!r} {gaps[start] or keys[start - 1]} {gaps[end] or keys[end]}"
                    yield (2 * bool(gaps[start]) + bool(gaps[end]), context), key


def _find_text_mentions(utf8: bytes, name_by_key: Mapping[str, str]) -> Iterator[_Mention]:
    for start_tag, content in _TEXT_ELEMENT.findall(utf8):
        if (
            not content.isspace()
            and (key := make_entity_key(html.unescape(content.decode(errors="replace")))) in name_by_key
        ):
            yield (_DELIMITED, start_tag.decode(errors="replace")), key
