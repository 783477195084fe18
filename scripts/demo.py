#!/usr/bin/env python3
"""Set up .venv, learn from the invented web in examples/music, and answer a query.

python3 scripts/demo.py ["QUERY"]
"""

import shlex
import sys

from environment import PYTHON, ROOT, install_project, run_command

# A separate store, so that the demo never modifies a user's answers.
STORE = ["--store", "build/demo-store"]
INPUTS = {"--trails": "trails.csv", "--pages": "pages.warc.gz", "--entities": "entities"}


def run_struclick(*arguments: str) -> None:
    program = PYTHON.with_name("struclick").relative_to(ROOT).as_posix()
    print(f"\n$ {shlex.join([program, *arguments])}", flush=True)
    run_command(PYTHON, "-m", "struclick", *arguments)


if __name__ == "__main__":
    install_project()
    print("The example's bands and sites are invented, and its clicks are simulated.")
    run_struclick(
        "run", *(part for option, name in INPUTS.items() for part in (option, f"examples/music/{name}")), *STORE
    )
    run_struclick("ask", " ".join(sys.argv[1:]) or "Velvet Harbor songs", *STORE)
