"""Write a game's results as a study that the pipeline reads."""

import json
from pathlib import Path

import pandas as pd

from memorability.core.files import digest
from memorability.core.guard import Files, Guard
from memorability.core.tables import to_csv
from memorability.errors import InputError
from memorability.game import counting
from memorability.game.design import CLIPS_FOLDER
from memorability.game.exported import MARK, RECORD
from memorability.game.folder import check_clips
from memorability.game.results import Results, read_results
from memorability.game.settings import Rules
from memorability.game.summary import VERDICT, too_few
from memorability.study.measures.labels import spearman_brown

FORMAT = 1
_NOT_RECORDED = {"clips", "foils", "items", "schedule"}


def export(folder: Path, out: Path, rules: Rules | None = None) -> str:
    """Write the tables and the clips as they were heard. Returns a summary for the user."""
    results = read_results(folder, rules)
    files = export_files(folder, results)
    tables = [name for name, content in files.items() if isinstance(content, bytes)]
    guard, game = Guard(out, MARK), digest(results.game_id)
    if guard.notes.get("game") not in (None, game):
        raise InputError(f"{out} holds the export of another game; choose another --out")
    guard.publish(files, game=game if len(results.participants) + results.withdrawn else None)
    return "\n".join([*_summary(results), f"Wrote {', '.join(tables)} and audio/ to {out}"])


def export_files(folder: Path, results: Results) -> Files:
    """Each file of an export: its bytes, or the clip that it is a copy of."""
    check_clips(folder, results.design)
    clips, firsts = _manifest(results), results.first_hearings
    tables = {
        "trials.csv": results.trials,
        "clips.csv": clips,
        "schedule.csv": pd.DataFrame(results.design.schedule),
        "first_hearings.csv": firsts[firsts["clip_id"].isin(clips["clip_id"])],
        "scores.csv": results.scores,
        "participants.csv": results.participants,
        "payments.csv": results.payments(),
        "answers.csv": results.hearings,
        "hearings.csv": _hearings(results),
        "returns.csv": results.returns(),
        "questions.csv": _questions(results.replies),
    }
    files: dict[str, bytes | Path] = {
        name: to_csv(table).encode() for name, table in tables.items()
    }
    files[RECORD] = json.dumps(_record(results), indent=1, ensure_ascii=False).encode()
    return files | {file: folder / CLIPS_FOLDER / Path(file).name for file in clips["file"]}


def _record(results: Results) -> dict[str, object]:
    fixed = {"guessing_p": counting.GUESSING_P, "usual_margin": counting.USUAL_MARGIN}
    return {
        "format": FORMAT,
        "rules": dict(results.rules) | fixed | {"telling_misses": counting.TELLING_MISSES},
        "game": results.design.made_from.model_dump(exclude=_NOT_RECORDED),
        "withdrawn": results.withdrawn,
        "consent": results.consents,
    }


def _manifest(results: Results) -> pd.DataFrame:
    """The clips that have a score. With no times, the pipeline takes each file whole."""
    clips = pd.DataFrame([clip.row() for clip in results.design.clips], dtype=object)
    clips = clips.dropna(axis="columns", how="all")
    clips["file"] = "audio/" + clips["file"]
    return clips[clips["clip_id"].isin(results.trials["clip_id"])]


def _hearings(results: Results) -> pd.DataFrame:
    """Every answer with all that a mixed model may need. A clip's own columns come last."""
    hearings, people = counting.with_history(results.hearings), results.participants
    between = hearings.groupby(["participant", "item"])["answered_at"].diff()
    passed = (people["status"] == "passed").astype(int)
    clips = [{"clip_id": clip.clip_id} | clip.columns for clip in results.design.clips]
    return (
        hearings.assign(lag_s=between.dt.total_seconds())
        .merge(people[["participant", "condition"]].assign(passed=passed), "left", "participant")
        .merge(pd.DataFrame(clips), "left", "clip_id", suffixes=("", "_of_clip"))
    )


def _questions(replies: pd.DataFrame) -> pd.DataFrame:
    """Each answer with the rest of its question, as JSON. Earlier formats kept only the text."""
    shown = [json.loads(one) for one in replies["shown"].fillna("{}")]
    parts = {
        part: [json.dumps(one[part], ensure_ascii=False) if one.get(part) else "" for one in shown]
        for part in ("choices", "multiple", "scale", "ends", "required")
    }
    return replies.drop(columns="shown").assign(**parts)


def _summary(results: Results) -> list[str]:
    people, n_trials = results.participants, results.scores["n_trials"]
    lines = [
        f"{len(people)} participants: {results.count('passed')} passed, "
        f"{results.count('failed')} failed, {results.count('unfinished')} unfinished, "
        f"{results.count('screened_out')} screened out.",
    ]
    if len(reasons := people["reason"][people["status"] == "failed"].value_counts()):
        lines.append(f"Failed for: {', '.join(f'{why} ({n})' for why, n in reasons.items())}.")
    lines.append(f"{len(results.trials)} trials, {n_trials.min()} to {n_trials.max()} a clip.")
    if pd.notna(consistency := results.consistency()):
        reliability = spearman_brown(max(0, consistency))
        lines.append(f"Split-half consistency {consistency:.2f}, reliability {reliability:.2f}.")
    if results.design.made_from.test:
        return [*lines, f"For the verdict: {VERDICT}"]
    if untried := (n_trials == 0).sum():
        lines.append(
            f"{untried} of {len(n_trials)} clips have no counted trial; clips.csv leaves them out."
        )
    if untried < len(n_trials) and (warning := too_few(len(n_trials) - untried)):
        lines.append(warning)
    return lines
