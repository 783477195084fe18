"""Compilation of learned rules to XPath 1.0."""
