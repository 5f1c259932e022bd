"""Snakemake's linter, less its call for an environment a rule: all rules share the pinned one."""

import json
import subprocess
import sys

command = [sys.executable, "-m", "snakemake", "--lint", "json"]
report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)
problems = [
    f"{item['for']}: {lint['title']}"
    for items in report.values()
    for item in items
    for lint in item["lints"]
    if not lint["title"].startswith("Specify a conda environment")
]
sys.exit("\n".join(problems) or None)
