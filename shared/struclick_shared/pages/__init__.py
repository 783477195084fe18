"""Archived pages: their index, retrieval and parsing."""

from struclick_shared.pages.index import PageIndex, PageRef
from struclick_shared.pages.limits import PageError
from struclick_shared.pages.parsing import Element, Html, Page, parse_page
from struclick_shared.pages.reader import PageReader

__all__ = ["Element", "Html", "Page", "PageError", "PageIndex", "PageReader", "PageRef", "parse_page"]
