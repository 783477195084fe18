"""Wide patterns: a URL consists of directories, a slot that names the entity, and a tail.

The slot spans `.` and `_`. Directories that only group entities may vary in value and depth. A segment that
distinguishes one entity's pages (`/songs` and `/albums`, `/en/` and `/de/`) is a facet, with one pattern per value.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Hashable, Iterator, Sequence
from typing import NamedTuple

from struclick_summarizer.patterns.url_pattern import UrlPattern

MIN_FACET_SHARE = 0.3
MAX_FACET_VALUES = 8
MAX_AFFIX_FACET_VALUES = 3
"""More distinct words at one end of the slot are parts of names, such as first names."""
_SEGMENT = re.compile(r"(/|[?&][^=&]*=?)((?<=/)[^/?]*|[^&]*)")
_EXTENSION = re.compile(r"\.(?:[sx]?html?|php|aspx?|jsp|cfm)$")
_PREFIX_WORD = re.compile(r"[^\W\d_]+[-_.:](?=.)")
_SUFFIX_WORD = re.compile(r"(?<=.)[-_.:][^\W\d_]+$")
_SLOT_LENGTH = 4


class _SlottedUrl(NamedTuple):
    separators: tuple[str, ...]
    values: tuple[str, ...]
    """The slot occupies four values: prefix word, name, suffix word and extension."""
    slot_index: int

    @property
    def extension(self) -> str:
        return self.values[self.slot_index + _SLOT_LENGTH - 1]

    def build_path(self, index: int = 0, replacement: str | None = None) -> str:
        """Return the path, with `replacement` as the value at `index` if it is given."""
        values = list(self.values)
        if replacement is not None:
            values[index] = replacement
        return "".join(separator + value for separator, value in zip(self.separators, values, strict=True))


def propose_slot_patterns(host: str, keys: list[str], indexed_keys: Container[str]) -> list[UrlPattern]:
    """Return the patterns that match at least two of `keys`, most specific first."""
    sample_keys = set(keys)
    urls = list(_parse_paths([key.removeprefix(host) for key in keys]))

    def has_page(path: str) -> bool:
        return host + path in sample_keys or host + path in indexed_keys

    groups = {
        _build_pattern(host, group): group
        for same_shape in _group_urls(urls, lambda url: (url.separators[url.slot_index :], url.extension))
        for same_level in _separate_child_pages(same_shape, has_page)
        for group in _split_by_facets(same_level, has_page)
        if len(group) > 1
    }
    tree_sizes = {re.compile(pattern.regex): len(group) for pattern, group in groups.items() if "**" in pattern.text}

    def is_subsumed(group: list[_SlottedUrl]) -> bool:
        """Return True if the URLs have a tail and match a `**` pattern that has over four times as many URLs."""
        url = group[0]
        return len(url.values) > url.slot_index + _SLOT_LENGTH and any(
            4 * len(group) < size and regex.fullmatch(host + url.build_path()) for regex, size in tree_sizes.items()
        )

    patterns = [pattern for pattern, group in groups.items() if not is_subsumed(group)]
    return sorted(patterns, key=lambda pattern: ("**" in pattern.text, -len(pattern.text.replace("*", "")), pattern))


def _parse_paths(paths: list[str]) -> Iterator[_SlottedUrl]:
    """Locate each path's slot. Its first or last word becomes a prefix or suffix only if that word is frequent."""
    segmented = [segments for path in paths if (segments := _SEGMENT.findall(path))]
    counts = Counter(value for segments in segmented for _, value in set(segments))
    min_fixed_count = max(3, 0.1 * len(segmented))
    slots = [_find_slot([value for _, value in segments], counts, min_fixed_count) for segments in segmented]
    names = [_EXTENSION.sub("", segments[slot][1]) for segments, slot in zip(segmented, slots, strict=True)]
    word_counts = Counter(
        word for name in names for word in _PREFIX_WORD.findall(name)[:1] + _SUFFIX_WORD.findall(name)
    )
    affixes = {word for word, count in word_counts.items() if count >= max(3, 0.15 * len(names))}
    for segments, slot, name in zip(segmented, slots, names, strict=True):
        prefix = match[0] if (match := _PREFIX_WORD.match(name)) and match[0] in affixes else ""
        suffix = match[0] if (match := _SUFFIX_WORD.search(name, len(prefix))) and match[0] in affixes else ""
        separator, value = segments[slot]
        middle, extension = name[len(prefix) : len(name) - len(suffix)], value[len(name) :]
        slot_segments = [(separator, prefix), ("", middle), ("", suffix), ("", extension)]
        separators, values = zip(*segments[:slot], *slot_segments, *segments[slot + 1 :], strict=True)
        yield _SlottedUrl(separators, values, slot)


def _find_slot(values: list[str], counts: Counter[str], min_fixed_count: float) -> int:
    """Return the index of the file name if it occurs under `min_fixed_count` times, or else of the rarest value."""
    if _EXTENSION.search(values[-1]) and counts[values[-1]] < min_fixed_count:
        return len(values) - 1
    return min(reversed(range(len(values))), key=lambda index: counts[values[index]])


def _group_urls(urls: list[_SlottedUrl], get_key: Callable[[_SlottedUrl], Hashable]) -> list[list[_SlottedUrl]]:
    groups = defaultdict(list)
    for url in urls:
        groups[get_key(url)].append(url)
    return list(groups.values())


def _separate_child_pages(urls: list[_SlottedUrl], has_page: Callable[[str], bool]) -> list[list[_SlottedUrl]]:
    """Group `urls` by depth if most deeper ones are below another page, as a song's page is below its band's."""
    shallowest = min(urls, key=lambda url: url.slot_index)
    deeper = [url for url in urls if url.slot_index > shallowest.slot_index]
    child_count = sum(has_page("/".join(url.build_path().split("/")[: shallowest.slot_index + 2])) for url in deeper)
    has_children = 2 * child_count > len(deeper) and not shallowest.extension
    return _group_urls(urls, lambda url: url.slot_index) if has_children else [urls]


def _split_by_facets(urls: list[_SlottedUrl], has_page: Callable[[str], bool]) -> Iterator[list[_SlottedUrl]]:
    """Split `urls` recursively at each segment where many of them also exist with another value."""
    # Depth varies, so directories are indexed from the start and all other values from the end.
    prefix_index = urls[0].slot_index - len(urls[0].values)
    suffix_index = prefix_index + 2
    for index in [*range(min(url.slot_index for url in urls)), prefix_index, *range(suffix_index, 0)]:
        values = [value for value, _ in Counter(url.values[index] for url in urls).most_common(MAX_FACET_VALUES)]
        if index in (prefix_index, suffix_index) and len(values) > MAX_AFFIX_FACET_VALUES:
            continue
        sibling_count = sum(
            any(has_page(url.build_path(index, value)) for value in values if value != url.values[index])
            for url in urls
        )
        if sibling_count >= max(2, MIN_FACET_SHARE * len(urls)):
            for group in _group_urls(urls, lambda url: url.values[index]):  # noqa: B023
                yield from _split_by_facets(group, has_page)
            return
    yield urls


def _build_pattern(host: str, urls: list[_SlottedUrl]) -> UrlPattern:
    first, depths = urls[0], {url.slot_index for url in urls}
    separator = first.separators[first.slot_index]
    directories = [
        _build_segment(first.separators[index], [url.values[index] for url in urls]) for index in range(min(depths))
    ]
    fixed_count = next((index for index, part in enumerate(directories) if part.text.endswith("*")), len(directories))
    # Files in varying directories form a tree, which can be deeper than the sample shows.
    if len(depths) > 1 or (fixed_count < len(directories) and first.extension and separator == "/"):
        directories[fixed_count:] = [UrlPattern("/**", "(?:/[^/?]+)*")]

    prefixes, _, suffixes, _, *tail_values = zip(*(url.values[url.slot_index :] for url in urls), strict=True)
    start = separator + (prefixes[0] if len(set(prefixes)) == 1 else "")
    end = (suffixes[0] if len(set(suffixes)) == 1 else "") + first.extension
    slot = UrlPattern(f"{start}*{end}", re.escape(start) + _get_wildcard_regex(separator) + re.escape(end))
    tail = map(_build_segment, first.separators[first.slot_index + _SLOT_LENGTH :], tail_values, strict=False)
    parts = [UrlPattern(host, re.escape(host)), *directories, slot, *tail]
    return UrlPattern("".join(part.text for part in parts), "".join(part.regex for part in parts))


def _build_segment(separator: str, values: Sequence[str]) -> UrlPattern:
    if len(set(values)) == 1:
        return UrlPattern(separator + values[0], re.escape(separator + values[0]))
    return UrlPattern(separator + "*", re.escape(separator) + _get_wildcard_regex(separator))


def _get_wildcard_regex(separator: str) -> str:
    return "[^/?]+" if separator == "/" else "[^&]+"
