#!/usr/bin/env python3
"""Set up .venv and run the tests on all cores. Arguments go to pytest.

python3 scripts/test.py [tests/app -k export]
"""

import os
import sys

from environment import PYTHON, VENV, install_project, run_command
from programs import ensure_programs

if __name__ == "__main__":
    install_project("[dev]")
    # Many tests start the command, which otherwise compiles its source each time if bytecode writing is disabled.
    run_command(PYTHON, "-m", "compileall", "-q", "app", "services", "shared")
    directories = [PYTHON.parent, *ensure_programs(VENV / "programs")]
    os.environ["PATH"] = os.pathsep.join([*map(str, directories), os.environ.get("PATH", os.defpath)])
    run_command(PYTHON, "-m", "pytest", "--numprocesses=auto", "-ra", *sys.argv[1:])
