"""Wrapper induction from seeds."""
