"""The store, its backends and input files."""
