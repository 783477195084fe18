"""The conditions under which a process may fork.

A forked child inherits every lock but only the forking thread, so it deadlocks on a lock that another thread held.
"""

import os
import threading
from pathlib import Path

SINGLE_THREAD_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "JE_ARROW_MALLOC_CONF": "background_thread:false"}
"""Prevents numpy, scipy and pyarrow from starting native threads when they are imported."""


def is_fork_safe() -> bool:
    """Return True if this process has one thread, and importing the stages will start no other."""
    thread_count = max(threading.active_count(), len(list(Path("/proc/self/task").glob("*"))))
    return hasattr(os, "fork") and thread_count == 1 and SINGLE_THREAD_ENVIRONMENT.items() <= os.environ.items()
