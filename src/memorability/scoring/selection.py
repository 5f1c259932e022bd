"""`memorability select`: two sets of clips, far apart in prediction and alike in all else."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import tee
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import milp
from scipy.signal import sosfilt
from scipy.sparse import eye_array, kron

from memorability.audio import clip, copies
from memorability.audio.decode import audio_files, decode
from memorability.audio.format import CLIP_SECONDS, LONGEST_S, RATE, Audio, Origin
from memorability.audio.windows import Piece
from memorability.core.guard import Guard
from memorability.core.names import column_name, writable
from memorability.core.progress import progress
from memorability.core.tables import to_csv
from memorability.errors import AudioError, InputError
from memorability.features.extraction.base import resample
from memorability.features.handcrafted import tempo
from memorability.scoring.api import OnError
from memorability.scoring.scorer import Heard, Scorer
from memorability.study.manifest import Entry, open_manifest
from memorability.study.tables.columns import Table

MEASURED = ["tempo", "loudness"]
# The sets' means differ by at most this many of the pool's SDs, the usual bound for balance.
TOLERANCE = 0.1
# The two filters of ITU-R BS.1770's K-weighting, at 48 kHz.
_K_WEIGHTING = [
    [1.53512486, -2.69169619, 1.19839281, 1, -1.69065929, 0.73248077],
    [1, -2, 1, 1, -1.99004745, 0.99007225],
]


def select(
    pool: Path,
    *,
    high: int,
    low: int,
    match: Sequence[str],
    out: Path,
    scorer: Scorer,
    report: OnError,
) -> str:
    """Write the manifest `out`, by the scorer's first target. Returns the balance, as text."""
    if scorer.model.about.unit == "track":
        raise InputError("this model describes whole tracks, and a game plays clips of 5 s")
    match = list(dict.fromkeys([*MEASURED, *map(column_name, match)]))
    entries, given = _read_pool(pool, match)
    if len(entries) < high + low:
        raise InputError(f"{pool}: it has {len(entries)} clips, and {high + low} were asked for")
    guard = Guard(out.parent, f".{out.name}.json")
    guard.check([out.name], [pool])
    played, again = tee(_played(entries, report))
    rows = {
        index: _described(entries[index], origin, one, out.parent)
        for (index, _, origin), one in zip(again, scorer.hear(x[1:] for x in played), strict=True)
    }
    heard = pd.DataFrame.from_dict(rows, orient="index").sort_index()
    if heard.empty:
        raise InputError(f"{pool}: none of its clips can be read")
    # The game refuses two copies of a recording.
    copy = pd.Series(copies.copy_groups(list(heard.pop("peaks"))), heard.index).duplicated()
    beyond = heard.pop("unusual")
    usable = (
        f"{(~beyond & ~copy).sum()} of {len(entries)} clips can be used: the model cannot judge "
        f"{beyond.sum()}, and {(copy & ~beyond).sum()} are copies of others."
    )
    predicted = f"predicted_{scorer.model.predictor().target.name}"
    heard = heard.drop(columns=given.columns.intersection(MEASURED))
    heard = heard.rename(columns={"predicted": predicted})[~beyond & ~copy]
    table = heard.join(given.drop(columns=[*heard, "set"], errors="ignore"))
    sets = matched_sets(table[predicted], table[match], high, low)
    if sets is None:
        raise InputError(
            f"{pool}: {usable} No sets of {high} and {low} among them match on {', '.join(match)}. "
            "Add clips, change the sets' sizes, or match on less"
        )
    table.insert(2, "set", sets)
    chosen = table[sets != ""].sort_values(["set", predicted], ascending=[True, False])
    guard.publish({out.name: to_csv(chosen).encode()})
    return f"{usable}\n\n{_balance(table, [predicted, *match])}"


def matched_sets(values: pd.Series, traits: pd.DataFrame, high: int, low: int) -> NDArray | None:
    """Each clip's set, or "", for the widest gap between mean `values`. None if no sets match.

    Numbers agree within `TOLERANCE`, and each kind of a text as nearly as whole clips allow.
    """
    if (count := len(values)) < high + low:
        return None
    numbers = traits.select_dtypes("number")
    kinds = pd.get_dummies(traits).drop(columns=numbers.columns).to_numpy(float)
    standard = ((numbers - numbers.mean()) / numbers.std()).fillna(0).to_numpy()
    share = 0 if high == low else 0.5 / min(high, low)
    bounds = [TOLERANCE] * numbers.shape[1] + [share] * kinds.shape[1]
    # One unknown for each clip in each set. This turns them into a difference of the sets' means.
    gap = np.array([[1 / high, -1 / low]])
    found = milp(
        -np.kron(gap[0], values / (values.std() or 1)),
        integrality=1,
        bounds=(0, 1),
        constraints=[
            (np.kron(np.eye(2), np.ones(count)), [high, low], [high, low]),
            (kron([[1, 1]], eye_array(count)), 0, 1),
            (np.kron(gap, np.hstack([standard, kinds]).T), np.negative(bounds), bounds),
        ],
        # A limit on time would let the answer depend on the machine.
        options={"mip_rel_gap": 0.01, "node_limit": 2000},
    )
    if found.x is None:
        return None
    return np.select(list(found.x.reshape(2, count) > 0.5), ["high", "low"], "")


def loudness(samples: Audio) -> float:
    """In LUFS, without the gate for pauses."""
    weighted = sosfilt(_K_WEIGHTING, resample(samples, 48_000))
    return float(10 * np.log10(np.mean(weighted**2)) - 0.691)


def _read_pool(pool: Path, match: list[str]) -> tuple[list[Entry], pd.DataFrame]:
    """The clips, and the manifest's other columns: as text, unless they are numbers to match."""
    if pool.is_dir():
        names = [file.relative_to(pool) for file in audio_files(pool)]
        stems = Counter(name.with_suffix("") for name in names)
        ids = [name if stems[name.with_suffix("")] > 1 else name.with_suffix("") for name in names]
        entries = [
            Entry(writable(one.as_posix()), str(pool / name), pool / name)
            for one, name in zip(ids, names, strict=True)
        ]
        table, columns = Table(pool, ",", pd.DataFrame(index=names)), []
    else:
        manifest = open_manifest(pool)
        entries, table = manifest.entries, manifest.table
        kept = {*manifest.others, "group", "views", "country", *match}
        columns = [name for name in table.columns if name in kept]
    if absent := [name for name in match if name not in MEASURED + columns]:
        known = ", ".join(dict.fromkeys(MEASURED + columns))
        raise InputError(f"{pool}: it has no column {absent[0]} to match on, only {known}")
    if bare := next((one for one in entries if not one.file), None):
        raise InputError(f"{bare.place}: it needs a file")
    given = pd.DataFrame({name: table.text(name) for name in columns}, table.cells.index)
    for name in given.columns.intersection(match):
        if given[name][~table.missing(name)].str.fullmatch(r"[-+\d.,% ]+").mean() > 0.5:
            given[name] = table.numbers(name, required=True)
    return entries, given.reset_index(drop=True)


def _played(entries: list[Entry], report: OnError) -> Iterator[tuple[int, Piece, Origin]]:
    """As the game will play each: stretched to 5 s and levelled. Of a song, that is its middle."""
    decoded = lru_cache(maxsize=1)(decode)
    # File by file, so that one with many excerpts is decoded once.
    for index, entry in progress(sorted(enumerate(entries), key=lambda x: str(x[1].file)), "clips"):
        assert entry.file
        try:
            samples, name = decoded(entry.file, rate=RATE), entry.place
            start_s, end_s = entry.start_s or 0.0, entry.end_s or len(samples) * 1000 // RATE / 1000
            if end_s - start_s > LONGEST_S:
                start_s = round((start_s + end_s - CLIP_SECONDS) / 2, 2)
                end_s = start_s + CLIP_SECONDS
            sound = clip.prepare(clip.cut(samples, start_s, end_s, name=name), name=name)
        except AudioError as error:
            report(error)
            continue
        yield index, Piece(0, CLIP_SECONDS, sound), Origin(entry.file, start_s, end_s, "stretch")


def _described(entry: Entry, origin: Origin, heard: Heard, folder: Path) -> dict[str, Any]:
    played, window = heard.piece.clip, heard.window
    return {
        "clip_id": entry.clip_id,
        "file": Path(os.path.relpath(origin.file.resolve(), folder.resolve())).as_posix(),
        "start_s": origin.start_s,
        "end_s": origin.end_s,
        "predicted": window.score,
        "tempo": round(tempo(played), 1),
        "loudness": round(loudness(played), 2),
        "unusual": window.unusual,
        "peaks": copies.fingerprint(played, rate=RATE),
    }


def _balance(table: pd.DataFrame, names: list[str]) -> str:
    """Of a text, each kind is shown as its share of the set."""
    values = pd.get_dummies(table[names], prefix_sep=": ", dtype=float)
    high, low = (values[table["set"] == name] for name in ("high", "low"))
    balance = {"high": high.mean(), "SD ": high.std(), "low": low.mean(), "SD": low.std()}
    balance["gap in the pool's SDs"] = ((high.mean() - low.mean()) / values.std()).fillna(0)
    return pd.DataFrame(balance).to_string(float_format="{:z.2f}".format, na_rep="-")
