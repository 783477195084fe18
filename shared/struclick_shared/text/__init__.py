"""Normalization of names, intents and queries."""
