"""The intents that a site's markup and labels name, and that a run can learn with no examples."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from struclick_extractor.values.document import Document
from struclick_extractor.values.labels import Label, find_labels, read_label_values
from struclick_extractor.values.markup import list_properties
from struclick_shared.models.report import OfferedIntent
from struclick_shared.pages import Page

_MIN_PAGE_FRACTION = 0.3
_MAX_SAMPLES = 3
_MAX_SAMPLE_LENGTH = 60
_MAX_LABEL_WORDS = 5
_UNKNOWN_CATEGORY = "post"
"""It admits every type of main item, and prefers the most specific."""


def list_offered_intents(site: str, pages: Sequence[Page]) -> Iterator[OfferedIntent]:
    """Yield each intent that has values on many of `pages`. A label's values must differ between pages."""
    documents, min_count = list(map(Document, pages)), max(min(2, len(pages)), _MIN_PAGE_FRACTION * len(pages))
    for each, count in Counter([*dict.fromkeys(list_properties(d, _UNKNOWN_CATEGORY)) for d in documents]).items():
        if count >= min_count and (values := list(filter(None, map(each.build_candidate().read_texts, documents)))):
            intent = re.sub("(?<=[a-z])(?=[A-Z])", " ", each.name).lower().removeprefix(f"{each.item_type.lower()} ")
            yield OfferedIntent(intent=intent, origin="markup", sites=(site,), samples=_list_samples(values))
    labels_by_text: dict[str, dict[Document, Label]] = defaultdict(dict)
    for document in documents:
        for label in find_labels(document):
            if len(label.text.split()) <= _MAX_LABEL_WORDS and label.text[0].isalpha():
                labels_by_text[label.text.lower()].setdefault(document, label)
    for text, labels in labels_by_text.items():
        values = [tuple(example.names) for example in read_label_values(labels)] if len(labels) >= min_count else []
        if len(values) >= min_count and len(set(values)) > 1:
            yield OfferedIntent(intent=text, origin="label", sites=(site,), samples=_list_samples(values))


def _list_samples(values: Sequence[Sequence[str]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(" | ".join(texts)[:_MAX_SAMPLE_LENGTH] for texts in values))[:_MAX_SAMPLES]
