"""The saved pages that may continue a pattern's pages: by their URL, or as their frames."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from struclick_shared.pages import PageError, PageReader, PageRef
from struclick_shared.pages.frames import find_frames, has_frames
from struclick_shared.storage.parquet import convert_to_rows
from struclick_shared.urls.archives import make_capture_key
from struclick_shared.urls.pagination import FIRST_PAGE_RULES, MAX_PAGES_PER_LIST, Derivation
from struclick_summarizer.patterns.assignment import IndexedPages, Rows

_MAX_PROBED_PAGES = 12


def find_continuation_candidates(pages: IndexedPages, pattern_rows: Rows, nearby_rows: Rows) -> tuple[Rows, Rows]:
    """Return those of `nearby_rows` whose URL could continue a page of `pattern_rows`, and that page for each."""
    keys, first_keys = pages.table["key"].take(nearby_rows), pages.table["key"].take(pattern_rows).combine_chunks()
    in_pattern = np.isin(nearby_rows, pattern_rows)
    is_possible = ~in_pattern | pc.match_substring_regex(keys, r"\?|[-_/,.A-Za-z]\d{1,4}(\.\w+)?$").to_numpy()
    rows, keys, in_pattern = nearby_rows[is_possible], keys.filter(is_possible), in_pattern[is_possible]
    guesses = [np.empty((4, 0), np.intp)]
    for derivation, regex, replacement in FIRST_PAGE_RULES if len(rows) else ():
        is_match = pc.match_substring_regex(keys, regex).to_numpy()
        if (is_match := is_match & (~in_pattern if derivation is Derivation.ANCESTOR else True)).any():
            guessed_keys = pc.replace_substring_regex(keys.filter(is_match), regex, replacement)
            indexes = pc.index_in(guessed_keys, first_keys).fill_null(-1).to_numpy()
            later, indexes = rows[is_match][indexes >= 0], indexes[indexes >= 0]
            # A number that identifies entities, as in `?id=7&page=2`, maps far more pages to one than a page number.
            sizes = np.bincount(indexes)[indexes] * (derivation is not Derivation.ANCESTOR)
            guess = np.stack([sizes, np.full(len(later), derivation), later, pattern_rows[indexes]])
            guesses.append(
                guess[:, (later != guess[3]) & ((sizes <= MAX_PAGES_PER_LIST) | (derivation != Derivation.RESET))]
            )
    table = np.concatenate(guesses, axis=1)
    table = table[:, np.lexsort(table[:3])]
    later_rows, best = np.unique(table[2], return_index=True)
    return later_rows, table[3, best]


def has_saved_frames(reader: PageReader, pages: IndexedPages, sample: pa.Table) -> bool:
    """Return True if the first pages of `sample` have saved frames that differ between them, as no menu frame does."""
    frame_keys = set()
    for ref in convert_to_rows(PageRef, sample.slice(0, _MAX_PROBED_PAGES)):
        with suppress(PageError):
            if has_frames(html := reader.read_html(ref)):
                keys = (make_capture_key(url) for _, url in find_frames(html.parse()))
                frame_keys.add(frozenset(key for key in keys if key in pages))
    return len(frame_keys - {frozenset()}) > 1
