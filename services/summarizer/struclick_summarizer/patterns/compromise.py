"""The paper's patterns: generalized by compromise (Definition 1), scored by Eq. 1 and selected greedily."""

import math
import re
from collections import defaultdict
from functools import lru_cache
from itertools import takewhile

from struclick_summarizer.patterns.url_pattern import UrlPattern

RHO = 0.03
MAX_SEED_PATTERNS = 100
"""Above this many candidates, a URL no longer starts a new one."""
MAX_PATTERNS_PER_SHAPE = 400
_WORD_OR_CHARACTER = re.compile(r"[^\W\d]+|.")
_SEPARATOR = re.compile(r"([/.&?_])")

type PathTokens = tuple[str, ...]
"""Alternating strings and separators. A string that ends in `*` matches every string with that prefix."""


def tokenize_path(path: str) -> PathTokens:
    return tuple(_SEPARATOR.split(path.rstrip("/")))


def generalize_pattern(pattern: PathTokens, url: PathTokens) -> PathTokens | None:
    """Return `pattern` if it matches `url`, None if their separators differ, and otherwise their compromise."""
    if pattern[1::2] != url[1::2]:
        return None
    return tuple(map(_generalize_token, pattern, url, strict=False))


@lru_cache(maxsize=100_000)
def _generalize_token(first: str, second: str) -> str:
    """Return the common prefix and a wildcard. The prefix never ends inside a word, where a match is coincidental."""
    if first == second:
        return first
    pairs = zip(_WORD_OR_CHARACTER.findall(first), _WORD_OR_CHARACTER.findall(second), strict=False)
    return "".join(unit for unit, _ in takewhile(lambda pair: pair[0] == pair[1], pairs) if unit != "*") + "*"


def score_pattern(pattern: PathTokens, url_count: int) -> float:
    """Return Eq. 1 for a pattern that matches `url_count` URLs."""
    wildcard_count = "".join(pattern).count("*")
    return (1 / (wildcard_count + 1) + RHO * _count_literal_characters(pattern)) * math.log2(url_count)


def propose_compromise_patterns(host: str, keys: list[str], max_uncovered_share: float) -> list[UrlPattern]:
    """Select the best pattern and remove its URLs, until less than `max_uncovered_share` of `keys` remain.

    The widest pattern is returned first, so a page that matches several belongs to the one with the most clicks.
    """
    coverage = _generate_candidates([key.removeprefix(host) for key in keys])
    url_counts = {pattern: len(paths) for pattern, paths in coverage.items()}
    uncovered_count, selected = len(keys), []
    while coverage and uncovered_count >= max_uncovered_share * len(keys):
        best = max(coverage, key=lambda pattern: score_pattern(pattern, len(coverage[pattern])))
        covered = coverage[best]
        if len(covered) < 2:
            break
        selected.append(best)
        uncovered_count -= len(covered)
        coverage = {pattern: remaining for pattern, paths in coverage.items() if (remaining := paths - covered)}
    selected.sort(key=lambda pattern: -url_counts[pattern])
    return [UrlPattern(host + "".join(pattern), re.escape(host) + _build_regex(pattern)) for pattern in selected]


def _generate_candidates(paths: list[str]) -> dict[PathTokens, set[str]]:
    """Return each pattern that compromises produce, with the paths that it matches."""
    # A shape is a URL's sequence of separators.
    patterns_by_shape: dict[PathTokens, dict[PathTokens, None]] = defaultdict(dict)
    paths_by_shape, pattern_count = defaultdict(list), 0
    for path in paths:
        url = tokenize_path(path)
        paths_by_shape[url[1::2]].append(path)
        patterns = patterns_by_shape[url[1::2]]
        pattern_count -= len(patterns)
        # At the limit, only the widest pattern is generalized further, which bounds the time.
        is_full = len(patterns) >= MAX_PATTERNS_PER_SHAPE
        for pattern in [min(patterns, key=_count_literal_characters)] if is_full else list(patterns):
            patterns[generalize_pattern(pattern, url) or pattern] = None
        if not patterns or pattern_count + len(patterns) <= MAX_SEED_PATTERNS:
            patterns[url] = None
        pattern_count += len(patterns)
    return {
        pattern: set(filter(re.compile(_build_regex(pattern) + "/?").fullmatch, paths_by_shape[shape]))
        for shape, patterns in patterns_by_shape.items()
        for pattern in patterns
    }


def _count_literal_characters(pattern: PathTokens) -> int:
    return len("".join(pattern).replace("*", ""))


def _build_regex(pattern: PathTokens) -> str:
    return "".join(re.escape(token[:-1]) + "[^/.&?_]*" if token[-1:] == "*" else re.escape(token) for token in pattern)
