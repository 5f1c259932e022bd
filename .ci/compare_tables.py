"""Fail if two folders of tables differ by more than two machines may. See docs/reproducing.md."""

import sys
from pathlib import Path

import pandas as pd

# For (MSE columns, other numbers). Rounding can move a network's early stop by an epoch.
NETWORKS, OTHERS = (5e-4, 0.02), (2e-5, 0.002)


def differences(old: pd.DataFrame, new: pd.DataFrame) -> list[str]:
    if old.shape != new.shape or list(old) != list(new):
        return ["the rows or columns differ"]
    found = []
    for row in old.index:
        name = str(old.iloc[row, 0])
        tolerances = NETWORKS if "mlp" in name or "transformer" in name else OTHERS
        for column, before in old.loc[row].items():
            after = new.loc[row, column]
            tolerance = tolerances["mse" not in f"{name} {column}".lower()]
            tolerance *= 10 if column == "p_value" else 1
            if isinstance(before, str) or isinstance(after, str):
                same = before == after
            else:
                same = (pd.isna(before) and pd.isna(after)) or abs(before - after) <= tolerance
            if not same:
                found.append(f"{name}, {column}: {before} became {after}")
    return found


def main(old: Path, new: Path) -> None:
    names = sorted({file.name for folder in (old, new) for file in folder.glob("*.csv")})
    if alone := [name for name in names if not ((old / name).exists() and (new / name).exists())]:
        sys.exit(f"only one of the two folders has {', '.join(alone)}")
    problems = [
        f"{name}: {problem}"
        for name in names
        for problem in differences(pd.read_csv(old / name), pd.read_csv(new / name))
    ]
    if problems or not names:
        sys.exit("\n".join(problems) or "there are no tables")
    print(f"All {len(names)} tables agree with the committed ones.")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
