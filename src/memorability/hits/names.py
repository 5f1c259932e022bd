"""The names and thresholds that the fitting and the report share. Free of imports."""

LEVELS = ("low", "medium", "high")
POPULARITY = tuple(f"popularity {level}" for level in LEVELS)
HIT = POPULARITY[-1]
SMALLEST_SUBSET = 20

# The files of one data set's folder.
AUDIO_FEATURES = "audio_features.parquet"
LABEL_SCORES = "labels.csv"
CLAIM_SCORES = "claim.csv"
SUMMARY = "summary.json"
