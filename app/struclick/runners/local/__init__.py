"""Execution of a run in child processes of this machine."""
