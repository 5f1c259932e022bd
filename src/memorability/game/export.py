"""A game's results as a study that the pipeline reads, and as the researcher's page gets them."""

import json
import zipfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from memorability.core.files import digest
from memorability.core.guard import Files, Guard
from memorability.core.tables import to_csv
from memorability.errors import InputError
from memorability.game.design import CLIPS_FOLDER
from memorability.game.exported import MARK, RECORD
from memorability.game.results import GUESSING_P, TELLING_MISSES, USUAL_MARGIN, Scoresheet
from memorability.game.roster import needs_resume_code
from memorability.game.settings import Rules
from memorability.game.summary import VERDICT, too_few
from memorability.study.measures.labels import spearman_brown

FORMAT = 1


def export(folder: Path, out: Path, rules: Rules | None = None) -> str:
    """Write the tables and the clips as they were heard. Returns a summary for the user."""
    results = Scoresheet(folder, rules)
    files = _files(folder, results)
    tables = [name for name, content in files.items() if isinstance(content, bytes)]
    guard, game = Guard(out, MARK), digest(results.game_id)
    if guard.notes.get("game") not in (None, game):
        raise InputError(f"{out} holds the export of another game; choose another --out")
    guard.publish(files, game=game if len(results.participants) + results.withdrawn else None)
    return "\n".join([*_summary(results), f"Wrote {', '.join(tables)} and audio/ to {out}"])


def write_zip(folder: Path, rules: Rules, path: Path, with_audio: bool) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in _files(folder, Scoresheet(folder, rules)).items():
            if isinstance(content, bytes):
                archive.writestr(name, content)
            elif with_audio:
                archive.write(content, name, zipfile.ZIP_STORED)


def payment_list(folder: Path, rules: Rules) -> str:
    return to_csv(Scoresheet(folder, rules).payments())


def overview(folder: Path, rules: Rules) -> str:
    """JSON, with null for what is not defined yet."""
    results = Scoresheet(folder, rules)
    passed, people = results.count("passed"), results.participants
    finished, codes = passed + results.count("failed"), results.joined["resume_code"]
    people["resume_code"] = codes.where(codes.index.map(needs_resume_code)).to_numpy()
    shown = {
        "slots": len(results.design.schedule),
        "joined": len(people),
        "finished": finished,
        "passed": passed,
        "pass_rate": passed / finished if finished else None,
        "trials": len(results.trials),
        "consistency": results.consistency(),
        "participants": people.replace({"condition": {"": None}}).to_dict("records"),
        "clips": results.scores.to_dict("records"),
    }
    return pd.Series(shown, dtype=object).to_json(date_format="iso")


def _files(folder: Path, results: Scoresheet) -> Files:
    """The clips are those that have a score. With no times, the pipeline takes each file whole."""
    results.design.check_clips(folder)
    clips = pd.DataFrame([clip.row() for clip in results.design.clips], dtype=object)
    scored = clips["clip_id"].isin(results.trials["clip_id"])
    clips = clips.dropna(axis="columns", how="all")[scored]
    tables = {
        "trials": results.trials,
        "clips": clips.assign(file="audio/" + clips["file"]),
        "schedule": pd.DataFrame(results.design.schedule),
        "first_hearings": results.first_hearings[scored],
        "scores": results.scores,
        "participants": results.participants,
        "payments": results.payments(),
        "answers": results.hearings,
        "hearings": _hearings(results),
        "returns": results.returns(),
        "questions": _questions(results.replies),
    }
    fixed = {"guessing_p": GUESSING_P, "usual_margin": USUAL_MARGIN}
    rules = results.rules.model_dump(include=set(Rules.model_fields))
    record = {
        "format": FORMAT,
        "rules": rules | fixed | {"telling_misses": TELLING_MISSES},
        "game": results.design.made_from.model_dump(
            exclude={"clips", "foils", "items", "schedule"}
        ),
        "withdrawn": results.withdrawn,
        "consent": results.consents,
    }
    return {
        **{f"{name}.csv": to_csv(table).encode() for name, table in tables.items()},
        RECORD: json.dumps(record, indent=1, ensure_ascii=False).encode(),
        **{f"audio/{file}": folder / CLIPS_FOLDER / file for file in clips["file"]},
    }


def _hearings(results: Scoresheet) -> pd.DataFrame:
    """Every answer with all that a mixed model may need. A clip's own columns come last."""
    history, people = results.history, results.participants
    between = history.groupby(["participant", "item"])["answered_at"].diff()
    passed = (people["status"] == "passed").astype(int)
    clips = [{"clip_id": clip.clip_id} | clip.columns for clip in results.design.clips]
    return (
        history.assign(lag_s=between.dt.total_seconds())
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


def _summary(results: Scoresheet) -> Iterator[str]:
    people, n_trials = results.participants, results.scores["n_trials"]
    statuses = "passed", "failed", "unfinished", "screened_out"
    counts = (f"{results.count(one)} {one.replace('_', ' ')}" for one in statuses)
    yield f"{len(people)} participants: {', '.join(counts)}."
    if len(reasons := people["reason"][people["status"] == "failed"].value_counts()):
        yield f"Failed for: {', '.join(f'{why} ({n})' for why, n in reasons.items())}."
    yield f"{len(results.trials)} trials, {n_trials.min()} to {n_trials.max()} a clip."
    if pd.notna(consistency := results.consistency()):
        reliability = spearman_brown(max(0, consistency))
        yield f"Split-half consistency {consistency:.2f}, reliability {reliability:.2f}."
    if results.design.made_from.test:
        yield f"For the verdict: {VERDICT}"
        return
    if untried := (n_trials == 0).sum():
        total = len(n_trials)
        yield f"{untried} of {total} clips have no counted trial; clips.csv leaves them out."
    if n_trials.any() and (warning := too_few(len(n_trials) - untried)):
        yield warning
