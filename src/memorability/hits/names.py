"""The names and thresholds that the fitting and the report share. Quick to import."""

from collections.abc import Iterable

LEVELS = ("low", "medium", "high")
POPULARITY = tuple(f"popularity {level}" for level in LEVELS)
HIT = POPULARITY[-1]
SMALLEST_SUBSET = 20
ALPHA = 0.05
LEARNT, NO_EVIDENCE = "learnt", "no evidence"
UNLIKE, INCOMPLETE = "unlike the catalogue", "missing features"
# The table of the generic and specific sets, and what starts the name of an extractor's table.
AUDIO, EXTRACTED = "audio_features", "extracted_"

FIT_FILES = ("labels.csv", "claim.csv", "importance.csv", "held_out.csv", "summary.json")
REPORT_FILES = (
    "README.md",
    "summary.md",
    *(f"table10_{number}.{kind}" for number in (1, 2) for kind in ("csv", "md", "tex")),
    *(
        f"{figure}.{kind}"
        for figure in ("verdict", "figure10_3", "figure10_4", "figure10_5")
        for kind in ("png", "pdf")
    ),
)
SCORED = "scored.csv"
_MOST_LISTED = 60


def listing(names: Iterable[str]) -> str:
    filled = [name for name in names if name]
    more = f" and {len(filled) - _MOST_LISTED:,} more" if len(filled) > _MOST_LISTED else ""
    return ", ".join(filled[:_MOST_LISTED]) + more
