"""The Python functions that start a run."""
