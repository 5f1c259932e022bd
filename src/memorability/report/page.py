"""The pieces of the generated results page."""

import re
from string import ascii_lowercase

import pandas as pd

from memorability.report.tables import escape_markdown, to_markdown


def with_footnotes(table: pd.DataFrame) -> str:
    """A table whose long `components` cells become letters, spelt out below it."""
    if "components" not in table:
        return to_markdown(table)
    parts = list(table["components"].dropna().unique())
    if len(parts) == 1 and table["components"].notna().all():
        body = to_markdown(table.drop(columns="components"))
        return f"{body}\nParts: {escape_markdown(parts[0])}.\n"
    letters = {part: ascii_lowercase[i % 26] * (1 + i // 26) for i, part in enumerate(parts)}
    short = table.assign(components=table["components"].map(letters))
    notes = "".join(f"- ({letter}) {escape_markdown(part)}\n" for part, letter in letters.items())
    return f"{to_markdown(short.rename(columns={'components': 'parts'}))}\n{notes}"


def readable_comparison(table: pd.DataFrame, *, with_k: bool) -> pd.DataFrame:
    """Table 3 or 4 with each interval beside its value."""

    def ranged(value: str, low: str, high: str, decimals: int) -> list[str]:
        return [
            ""
            if pd.isna(middle)
            else f"{middle:z.{decimals}f} ({a:z.{decimals}f} to {b:z.{decimals}f})"
            for middle, a, b in table[[value, low, high]].to_numpy()
        ]

    columns = {
        "method": table["method"],
        "k": table["k"].astype("Int64") if with_k else None,
        "Spearman": ranged("spearman", "ci_low", "ci_high", 3),
        "paper's Spearman": table["paper_spearman"],
        "MSE": table["mse"],
        "paper's MSE": table["paper_mse"],
        "MSE SD": table["mse_std"],
        "MSE less the mean's": ranged("mse_vs_mean", "mse_vs_mean_low", "mse_vs_mean_high", 4),
        "n": table["n"],
        "components": table["components"],
    }
    return pd.DataFrame(columns).dropna(axis=1, how="all")


def nested(page: str, folder: str) -> str:
    """Another page as a section of this one: headings one level down, links from here."""
    page = re.sub(r"^#", "##", page, flags=re.MULTILINE)
    return re.sub(r"(?<!\\)\]\((?!https?:|#)", f"]({folder}/", page)
