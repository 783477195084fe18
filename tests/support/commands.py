"""Runs the command line in a subprocess, and reads a store's export."""

import io
import subprocess

import struclick
from benchmarks.product import COMMAND


def run_struclick(*arguments, fails=False, **options):
    """Run the command, and assert that it prints no traceback and exits non-zero exactly if `fails`."""
    result = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=180, **options)
    assert bool(result.returncode) == fails, result.stdout + result.stderr
    assert "Traceback" not in result.stderr
    return result


def read_export(store):
    output = io.BytesIO()
    struclick.export(output, format="jsonl", store=store)
    return output.getvalue()
