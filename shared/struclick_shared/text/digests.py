"""Stable short identifiers for text."""

import hashlib
import re


def compute_digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:12]


def make_slug(text: str) -> str:
    """Return a readable file name that is unique to `text`, whatever characters it contains."""
    return f"{re.sub(r'[^a-z0-9]+', '-', text.lower())[:40].strip('-')}-{compute_digest(text)}"
