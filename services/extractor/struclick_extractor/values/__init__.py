"""Wrappers for text values and records, learned from examples, schema.org markup or labels."""
