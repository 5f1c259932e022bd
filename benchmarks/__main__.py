"""Run from the repository's root. Each row replaces its own in results/benchmarks.csv."""

import argparse

import numpy as np
import pandas as pd

from benchmarks import analysis, audio, commands, harness, studies
from memorability.core.tables import write_csv

RESULTS = harness.ROOT / "results/benchmarks.csv"
BENCHMARKS = {
    "cv": analysis.cross_validation,
    "clone": studies.fresh_clone,
    "study": studies.own_study,
    "embedding": audio.embedding,
    "handcrafted": audio.handcrafted,
    "shap": analysis.shap_values,
    "predict": commands.predict,
    "compare": commands.compare,
    "evaluate": commands.evaluate,
    "melody": audio.melody,
    "tracks": studies.whole_tracks,
    "hits": commands.hits,
}


def columns(name, row):
    baseline = np.full(2, np.nan) if row.baseline is None else row.baseline
    found = {"name": name, "work": row.work, "against": row.against}
    for clock, theirs, ours in zip(("", "cpu_"), baseline, row.ours, strict=True):
        figures = {f"baseline_{clock}s": theirs, f"ours_{clock}s": ours}
        found |= figures | {f"{clock}ratio": theirs / ours}
    return found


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
