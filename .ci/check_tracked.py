"""In a clone that has never run: fail if a result that needs audio or downloads is stale."""

import subprocess
import sys

command = [sys.executable, "-m", "snakemake", "--dry-run", "all", *sys.argv[1:]]
done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
if done.returncode:
    sys.exit(done.stdout)
# A clone rebuilds every other result, since their receipts are not committed.
stale = [
    line
    for line in done.stdout.splitlines()
    if line.startswith("Stale: ") and "no receipt in this folder" not in line
]
if stale:
    sys.exit("\n".join([*stale, "Run the workflow with the audio, and commit these results."]))
