"""A topic's answers and all that explains them, as one immutable SQLite file for each run."""

from struclick_shared.publications.publisher import publish_answers
from struclick_shared.publications.reader import Publication, open_active_publications
from struclick_shared.publications.schema import AnswerRow, SamplePage

__all__ = ["AnswerRow", "Publication", "SamplePage", "open_active_publications", "publish_answers"]
