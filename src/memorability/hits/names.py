"""The names and thresholds that the fitting and the report share. Free of imports."""

LEVELS = ("low", "medium", "high")
POPULARITY = tuple(f"popularity {level}" for level in LEVELS)
HIT = POPULARITY[-1]
SMALLEST_SUBSET = 20
ALPHA = 0.05
LEARNT, NO_EVIDENCE = "learnt", "no evidence"
UNLIKE, INCOMPLETE = "unlike the catalogue", "missing features"
# The sets in which a song's copies are nearly equal.
COMPARED = ("generic", "supplied")
# What starts the name of a feature set that an extractor of the main study made.
EXTRACTED = "extracted_"

# The files of one data set's folder.
AUDIO_FEATURES = "audio_features.parquet"
LABEL_SCORES = "labels.csv"
CLAIM_SCORES = "claim.csv"
IMPORTANCE = "importance.csv"
HELD_OUT = "held_out.csv"
SUMMARY = "summary.json"
SCORED = "scored.csv"
FIT_FILES = (LABEL_SCORES, CLAIM_SCORES, IMPORTANCE, HELD_OUT, SUMMARY)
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


def extracted_table(extractor: str) -> str:
    return f"{EXTRACTED}{extractor}.parquet"


def is_musical(features: str) -> bool:
    """Whether a set describes the music itself, with no help from people's labels or from words."""
    plain = features.removeprefix("corrected_")
    return plain in ("generic", "specific", "supplied") or plain.startswith(EXTRACTED)
