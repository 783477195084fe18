"""Seed sources: clicks and the previous publication."""
