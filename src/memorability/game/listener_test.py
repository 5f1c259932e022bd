"""A listener test is a game whose targets are always the same few candidates."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import soundfile

from memorability.core.checksums import checksum
from memorability.errors import AudioError, InputError
from memorability.game.clips import as_clip, list_entries
from memorability.game.design import CLIPS_FOLDER, LISTENING_RATE, Clip
from memorability.game.foils import foil
from memorability.game.results import read_results
from memorability.game.schedule import FOIL
from memorability.study.manifest import Entry
from memorability.study.measures.listeners import ListenerTest, Tally, judge
from memorability.study.prepare import ClipStore

_SYNTHESISED = "synthesised"


def split_foils(
    entries: Sequence[Entry], source: Path, folder: Path
) -> tuple[list[Entry], list[Entry]]:
    """The entries, and the foils in `source`. Either folder may lie inside the other."""
    foils = [replace(one, clip_id=f"{FOIL}/{one.clip_id}") for one in list_entries(source, folder)]
    named, in_foils = (
        {one.file.resolve() for one in some if one.file} for some in (entries, foils)
    )
    if in_foils < named:
        named -= in_foils
    return (
        [one for one in entries if not one.file or one.file.resolve() in named],
        [one for one in foils if not one.file or one.file.resolve() not in named],
    )


def synthesised_foils(
    candidates: Sequence[Clip], count: int, folder: Path, seed: int
) -> list[Clip]:
    """They take the candidates' lengths in turn, so that no length gives a candidate away."""
    with TemporaryDirectory() as scratch:
        entries = []
        for number, like in enumerate(islice(cycle(candidates), count), 1):
            file = Path(scratch) / f"{number}.wav"
            samples = foil(like.seconds, np.random.default_rng([seed, number]))
            soundfile.write(file, samples, LISTENING_RATE, "PCM_16")
            entries.append(Entry(f"{FOIL}/{_SYNTHESISED} {number}", str(file), file))
        store = ClipStore(folder / CLIPS_FOLDER, LISTENING_RATE, fit="none")
        prepared, problems = store.prepare_all(entries)
    if problems:
        raise AudioError("\n".join(problems))
    return [
        as_clip(one).model_copy(update={"source": f"{_SYNTHESISED} {n}", "fixed_role": FOIL})
        for n, one in enumerate(prepared, 1)
    ]


def read_test(folder: Path, files: Sequence[Path]) -> ListenerTest:
    """What a game's listeners made of some files, which are known by their content."""
    results = read_results(folder)
    passed = results.count("passed")
    if not passed:
        raise InputError(
            f"the game in {folder} has no result yet: {len(results.participants)} have joined, "
            "and none has finished and passed"
        )
    scored, heard = set(results.trials["clip_id"]), dict[str, Clip]()
    known = [
        (clip, {clip.source_sha256, checksum(folder / CLIPS_FOLDER / clip.file)} - {None})
        for clip in results.design.clips
        if clip.clip_id in scored
    ]
    for file, own in zip(files, map(checksum, files), strict=True):
        clips = [clip for clip, checksums in known if own in checksums]
        if len(clips) > 1:
            raise InputError(
                f"{file}: listeners heard {len(clips)} excerpts of it. Run `memorability game "
                "export`, and compare the files in the export's audio folder"
            )
        if clips and clips[0] not in heard.values():
            heard[str(file)] = clips[0]
    if len(heard) < 2:
        raise InputError(
            f"the game in {folder} tested {len(heard)} of these files, and a verdict needs two. "
            "Give the very files that were its candidates, unedited"
        )
    scores = results.scores.set_index("clip_id").loc[[clip.clip_id for clip in heard.values()]]
    return ListenerTest(
        excerpts={
            file: None
            if one.source_start_s is None
            else (one.source_start_s, one.source_end_s or 0)
            for file, one in heard.items()
        },
        outcome=judge(tally(scores)),
        passed=passed,
        failed=results.count("failed"),
        synthesised_foils=f"{FOIL}/{_SYNTHESISED} 1" in set(results.scores["clip_id"]),
    )


def tally(scores: pd.DataFrame) -> Tally:
    """The counts behind a table of clips' rates."""
    repeats, firsts = scores["n_trials"], scores["n_first_hearings"]
    counts = [scores["score"] * repeats, repeats, scores["false_alarm_rate"] * firsts, firsts]
    return Tally(*np.rint(counts).astype(int))
