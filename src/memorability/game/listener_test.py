"""The verdict of a listener test: a game whose targets are always the same few candidates."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from memorability.core.checksums import checksum
from memorability.errors import InputError
from memorability.game.clips import SYNTHESISED
from memorability.game.design import CLIPS_FOLDER, Stimulus
from memorability.game.results import Scoresheet
from memorability.study.measures.listeners import ListenerTest, Tally, judge


def read_test(folder: Path, files: Sequence[Path]) -> ListenerTest:
    """What a game's listeners made of some files, which are known by their content."""
    results = Scoresheet(folder)
    if not (passed := results.count("passed")):
        raise InputError(
            f"the game in {folder} has no result yet: {len(results.participants)} have joined, "
            "and none has finished and passed"
        )
    scored, heard = set(results.trials["clip_id"]), dict[str, Stimulus]()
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
    repeats, firsts = scores["n_trials"], scores["n_first_hearings"]
    counts = [scores["score"] * repeats, repeats, scores["false_alarm_rate"] * firsts, firsts]
    return ListenerTest(
        excerpts={
            file: (one.source_start_s or 0, one.source_end_s) if one.source_end_s else None
            for file, one in heard.items()
        },
        outcome=judge(Tally(*np.rint(counts).astype(int))),
        passed=passed,
        failed=results.count("failed"),
        synthesised_foils=f"{SYNTHESISED} 1" in set(results.scores["clip_id"]),
    )
