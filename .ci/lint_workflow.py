"""Snakemake's linter, less its call for an environment a rule: all rules share the pinned one."""

import re
import subprocess
import sys

command = [sys.executable, "-m", "snakemake", "--lint"]
done = subprocess.run(command, capture_output=True, text=True, check=False)
lints = re.findall(r"^ +\* (.*)", done.stderr, re.MULTILINE)
crashed = done.returncode and not lints
if crashed or any(not lint.startswith("Specify a conda environment") for lint in lints):
    sys.exit(done.stderr)
