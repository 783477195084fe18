"""The index of pages in WARC files and mirror directories."""
