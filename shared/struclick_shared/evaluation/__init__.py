"""Comparison of published answers with known answers."""
