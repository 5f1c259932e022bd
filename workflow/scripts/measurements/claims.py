"""The table of claims and its page: a join of the parts that the other modules simulate."""

from pathlib import Path

import pandas as pd

from memorability.core.files import write_text
from memorability.core.tables import read_csv, to_markdown, write_csv

LEAST_COVERAGE, MOST_WIDTH, FALSE_POSITIVES_UNDER, MOST_CHANCE_ERROR = 0.92, 1.5, 0.08, 0.05
_TITLES = {"models": "A study's models", "hits": "`hits`", "listeners": "Listener tests"}
_OPENING = """\
# Claims, held against simulated truth

Each row runs the product's own code on many simulated data sets, in which the truth is known.
[Claims](../../docs/claims.md) gives the methods, and `claims.csv` has the same rows.

| Column | Meaning | Limit |
| --- | --- | --- |
| withheld | The share of runs with "too few groups to tell" in place of a figure | |
| coverage | How often the 95% interval held the truth | {coverage} or more |
| width | Its mean width, over the central 95% range of the estimates | {width} or less |
| false positives | How often noise passed the test at 0.05 | Under {false} |
| power | How often a real effect passed it | |
| stated, came true | The mean chance that was given, and how often it came true | Within {chance} |

{holding} of {rows} rows keep every limit. With 400 runs, a true 5% is measured to within 2 points.
"""


def misses(table: pd.DataFrame) -> pd.Series:
    """The limits that each row breaks, by name."""
    broken = {
        "coverage": table["coverage"] < LEAST_COVERAGE,
        "width": table["width"] > MOST_WIDTH,
        "false positives": table["false_positives"] >= FALSE_POSITIVES_UNDER,
        "chance": (table["stated"] - table["came_true"]).abs().round(6) > MOST_CHANCE_ERROR,
    }
    return pd.DataFrame(broken).apply(lambda row: ", ".join(row.index[row]), axis=1)


def join(*, parts: list[Path], table: Path, page: Path) -> None:
    read = {part.stem: read_csv(part) for part in parts}
    rows = pd.concat(read, names=["part"]).reset_index("part").reset_index(drop=True)
    rows = rows.astype({"groups": "Int64"}).assign(misses=misses(rows))
    write_csv(table, rows)
    text = _OPENING.format(
        coverage=LEAST_COVERAGE,
        width=MOST_WIDTH,
        false=FALSE_POSITIVES_UNDER,
        chance=MOST_CHANCE_ERROR,
        holding=rows["misses"].eq("").sum(),
        rows=len(rows),
    )
    for part, own in rows.groupby("part", sort=False):
        text += f"\n## {_TITLES[part]}\n"
        for claim, cases in own.drop(columns="part").groupby("claim", sort=False):
            shown = cases.drop(columns="claim").dropna(axis=1, how="all")
            shown = shown.loc[:, ~shown.isin([0, ""]).all() | (shown.columns == "false_positives")]
            shown = shown.rename(columns=lambda name: name.replace("_", " "))
            text += f"\n### {claim[0].upper()}{claim[1:]}\n\n{to_markdown(shown, decimals=3)}"
    write_text(page, text)
