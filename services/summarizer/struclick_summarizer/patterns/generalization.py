"""The URL pattern of a few example pages, found from the other pages of their host that have the same template."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from itertools import takewhile
from statistics import median

from struclick_summarizer.patterns.discovery import find_patterns
from struclick_summarizer.patterns.url_pattern import UrlPattern

_MAX_REFERENCE_PAGES = 3
_RANDOM_SAMPLE_PAGES = 40
_NEIGHBOR_SAMPLE_PAGES = 12
_MAX_COMPARED_URLS = 50_000
_MIN_SIMILARITY = 0.4
_MIN_RELATIVE_SIMILARITY = 0.75
_MAX_PAGES_PER_ENTITY = 8
_TAG_AND_CLASS = re.compile(rb"""<([a-zA-Z]\w*)(?:[^<>]*?\sclass=["']?([A-Za-z_-]+))?""")
_KIND_PREFIX = re.compile(r"/([A-Za-z]+(?::|\.(?=[^/]+\.)))[^/]+$")
_SEGMENT_SEPARATOR = re.compile(r"[/?&=]")


def make_prefix_pattern(prefix: str) -> UrlPattern:
    """Return the pattern of all pages at or below `prefix`, a host with optional directories."""
    return UrlPattern(f"{prefix}/**", re.escape(prefix) + "(?:[/?].*)?")


def find_similar_pages(
    example_keys: Sequence[str], host_keys: Sequence[str], read_html: Callable[[str], bytes]
) -> list[str]:
    """Return those of a sample of `host_keys`, which are in random order, whose markup resembles an example's."""

    def read_template(key: str) -> set[tuple[bytes, bytes]]:
        return set(_TAG_AND_CLASS.findall(read_html(key)))

    # A prefix that all examples' file names have, as in `class.Button.html`, names their kind of page.
    prefixes = {"".join(_KIND_PREFIX.findall(key)) for key in example_keys}
    if len(example_keys) > 1 and len(prefixes) == 1 and all(prefixes):
        host_keys = [key for key in host_keys if set(_KIND_PREFIX.findall(key)) == prefixes]
    references = example_keys[:_MAX_REFERENCE_PAGES]
    sample = dict.fromkeys(host_keys[:_RANDOM_SAMPLE_PAGES])
    # Entity pages may be a small part of the host, so the sample also has URLs that look like the examples'.
    for reference in references:
        distances = sorted(host_keys[:_MAX_COMPARED_URLS], key=lambda key: _compute_url_distance(key, reference))
        sample |= dict.fromkeys(distances[:_NEIGHBOR_SAMPLE_PAGES])
    templates = list(map(read_template, references))
    similarities = {
        key: max(len(template & other) / max(1, len(template | other)) for other in templates)
        for key, template in ((key, read_template(key)) for key in sample if key not in example_keys)
    }
    # All pages of a site share its frame, so another directory must resemble the examples nearly as their own does.
    by_directory: dict[str, list[float]] = defaultdict(list)
    for key, similarity in similarities.items():
        by_directory[_get_first_directory(key)] += [similarity] if similarity >= _MIN_SIMILARITY else []
    own = [*by_directory[directory] for directory in set(map(_get_first_directory, example_keys))]
    min_similarity = _MIN_RELATIVE_SIMILARITY * median(own or [0])
    return [
        key
        for key, similarity in similarities.items()
        if similarity >= _MIN_SIMILARITY and max(by_directory[_get_first_directory(key)]) >= min_similarity
    ]


def generalize_pages(
    example_keys: Sequence[str], similar_keys: Sequence[str], host_keys: Collection[str]
) -> list[UrlPattern]:
    """Return the patterns of the examples, or one wider pattern if other entities' pages have other URL formats.

    A similar page whose URL names an entity of these patterns is another page of that entity, and widens nothing.
    """
    patterns = [
        pattern
        for pattern in find_patterns([*example_keys, *similar_keys], saved=set(host_keys))
        if any(re.fullmatch(pattern.regex, key) for key in example_keys)
    ]
    match_key = re.compile("|".join(pattern.regex for pattern in patterns)).fullmatch
    counts = Counter([*set(_SEGMENT_SEPARATOR.split(key)) for key in host_keys])
    covered_segments = {*_SEGMENT_SEPARATOR.split(key) for key in host_keys if match_key(key)}

    def is_other_entity(key: str) -> bool:
        segments = _SEGMENT_SEPARATOR.split(key)[1:]
        return any(counts[segment] <= _MAX_PAGES_PER_ENTITY and segment not in covered_segments for segment in segments)

    uncovered = [key for key in similar_keys if not match_key(key) and is_other_entity(key)]
    if all(map(match_key, example_keys)) and len(uncovered) <= len(similar_keys) // 50:
        return patterns
    keys = [*example_keys, *filter(match_key, similar_keys), *uncovered]
    directories = [key.partition("?")[0].split("/")[:-1] or [key] for key in keys]
    common = takewhile(lambda segments: len(set(segments)) == 1, zip(*directories, strict=False))
    return [make_prefix_pattern("/".join(segments[0] for segments in common))]


def _get_first_directory(key: str) -> str:
    return "".join(key.partition("?")[0].split("/")[1:-1][:1])


def _compute_url_distance(key: str, reference: str) -> int:
    segments, reference_segments = _SEGMENT_SEPARATOR.split(key), _SEGMENT_SEPARATOR.split(reference)
    differences = (first != second for first, second in zip(segments, reference_segments, strict=False))
    return sum(differences) + 2 * abs(len(segments) - len(reference_segments))
