"""What each melody descriptor measures, and how to say it, from the table `glossary.csv`.

Pitches are MIDI numbers, entropies are in bits, and "log" is the natural logarithm of 1 + x.
"""

import csv
from pathlib import Path
from typing import NamedTuple


class Descriptor(NamedTuple):
    """`high` and `low` are noun phrases, which can follow "it has"."""

    family: str
    definition: str
    high: str
    low: str


_TABLE = Path(__file__).with_suffix(".csv").read_text(encoding="utf-8").splitlines()
DESCRIPTORS = {row.pop("name"): Descriptor(**row) for row in csv.DictReader(_TABLE)}
