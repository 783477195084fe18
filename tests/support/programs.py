"""Programs that some tests need. `scripts/test.py` fetches those that it can."""

import os
import shutil

import pytest


def require_program(name, *other_names):
    """Return the program's path. If it is missing, skip the test, or fail it where STRUCLICK_TEST_REQUIRE_ALL=1."""
    for candidate in (name, *other_names):
        if path := shutil.which(candidate):
            return path
    reason = f"this test needs {name} on PATH"
    if os.environ.get("STRUCLICK_TEST_REQUIRE_ALL") == "1":
        pytest.fail(reason)
    pytest.skip(reason)
