"""Application of wrappers to all pages of a pattern."""
