# Snakemake reads this by itself. Receipts decide what is stale: see docs/architecture.md.
rerun-triggers: mtime
# A killed run leaves Snakemake's lock behind, so the workflow holds one that dies with it.
nolock: true
rerun-incomplete: true
scheduler: greedy
