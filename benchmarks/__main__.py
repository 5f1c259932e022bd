"""Run every comparison from the repository's root, and write results/benchmarks.csv."""

import pandas as pd

from benchmarks import analysis, audio, commands, harness


def main():
    rows = []

    def record(work, seconds, target):
        baseline_s, ours_s = seconds
        ratio = baseline_s and round(baseline_s / ours_s, 1)
        rows.append((work, baseline_s and round(baseline_s, 2), round(ours_s, 2), ratio, target))
        print(*rows[-1], sep="\t", flush=True)
        table = pd.DataFrame(rows, columns=["work", "baseline_s", "ours_s", "ratio", "target"])
        table.to_csv(harness.ROOT / "results/benchmarks.csv", index=False)
        return seconds

    waits = {work: record(work, (None, s), f"{goal} s") for work, s, goal in commands.measure()}
    record(f"handcrafted features, {audio.HANDCRAFTED_CLIPS} clips", audio.handcrafted(), "3x")
    cv = record("cross-validation for Tables 3 and 4", analysis.cross_validation(), "5x")
    shap = record("SHAP for the RBF SVR (scaled)", analysis.shap_values(), "50x")
    record(f"embedding for predict, {audio.SAMPLE} clips", audio.embedding(), "8x")
    plain_s, ours_s = audio.all_features()
    whole = plain_s + cv[0] + shap[0], ours_s + waits["fresh clone to all tables"][1]
    record("whole graph from audio (scaled)", whole, "3x")


if __name__ == "__main__":
    main()
