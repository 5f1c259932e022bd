"""Run from the repository's root. Each row replaces its own in results/benchmarks.csv."""

import argparse
from itertools import chain, repeat

import numpy as np
import pandas as pd
import torch

from benchmarks import analysis, audio, commands, harness, studies
from memorability.core.tables import write_csv
from memorability.features.networks.device import has_bfloat16

RESULTS = harness.ROOT / "results/benchmarks.csv"
UNITS = ("s", "cpu_s", "mb")
BENCHMARKS = {
    "cv": analysis.cross_validation,
    "clone": studies.fresh_clone,
    "study": studies.rated_tracks,
    "embedding": audio.embedding,
    "handcrafted": audio.handcrafted,
    "shap": analysis.shap_values,
    "predict": commands.predict,
    "compare": commands.compare,
    "evaluate": commands.evaluate,
    "melody": audio.melody,
    "select": commands.select,
    "hits": commands.hits,
    "spotify": commands.spotify,
}


def columns(name, row):
    theirs, ours = (
        dict(zip(UNITS, chain([] if one is None else one, repeat(np.nan)), strict=False))
        for one in (row.baseline, row.ours)
    )
    found = {"name": name, "work": row.work, "against": row.against, "processor": processor()}
    for unit in UNITS:
        found |= {f"baseline_{unit}": theirs[unit], f"ours_{unit}": ours[unit]}
    return found | {"ratio": theirs["s"] / ours["s"], "cpu_ratio": theirs["cpu_s"] / ours["cpu_s"]}


def processor():
    return torch.backends.cpu.get_cpu_capability() + " with bfloat16" * has_bfloat16()


def save(name, rows):
    table = pd.DataFrame([columns(name, row) for row in rows]).round(2)
    print(table.to_string(index=False, na_rep=""), flush=True)
    if RESULTS.exists():
        earlier = pd.read_csv(RESULTS).reindex(columns=table.columns)
        table = pd.concat([earlier[earlier["name"] != name], table])
    write_csv(RESULTS, pd.concat(table[table["name"] == one] for one in BENCHMARKS))


def main():
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    names = parser.parse_args().names or BENCHMARKS
    if unknown := [name for name in names if name not in BENCHMARKS]:
        parser.error(f"there is no benchmark {unknown[0]}; choose from {', '.join(BENCHMARKS)}")
    failed = []
    for name in names:
        try:
            save(name, list(BENCHMARKS[name]()))
        except harness.BenchmarkError as error:
            print(f"{name}: {error}", flush=True)
            failed.append(name)
    if failed:
        parser.exit(1, f"These failed, and keep their earlier rows: {' '.join(failed)}\n")


if __name__ == "__main__":
    main()
