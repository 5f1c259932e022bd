"""Read a game's database at one moment, and score it. The server may be running."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from memorability.game import counting, ids
from memorability.game.database import game_id, read_design, single, snapshot
from memorability.game.design import Design
from memorability.game.schedule import stage_starts
from memorability.game.settings import Rules, read_settings
from memorability.study.measures.labels import split_half_consistency

# Those of an earlier format have no terms, and no such step only if questions were due.
_PARTICIPANTS = """SELECT *,
    (terms IS NULL OR json_array_length(terms, '$.questions.after') > 0)
    AND number NOT IN (SELECT participant FROM steps WHERE step = 'after') AS owes_replies
    FROM participants ORDER BY number"""
_REPLIES = """SELECT name AS participant, part, question, text, answer, shown FROM replies
    JOIN participants ON number = replies.participant ORDER BY number, replies.rowid"""


@dataclass(frozen=True)
class Results:
    """`trials`, `first_hearings` and `scores` rest on the participants who have `passed`."""

    game_id: str
    design: Design
    rules: Rules
    consents: dict[str, str]
    withdrawn: int
    hearings: pd.DataFrame
    replies: pd.DataFrame
    participants: pd.DataFrame
    resume_codes: pd.Series
    trials: pd.DataFrame
    first_hearings: pd.DataFrame
    scores: pd.DataFrame

    def count(self, status: str) -> int:
        return int((self.participants["status"] == status).sum())

    def consistency(self) -> float:
        if self.trials.empty:
            return float("nan")
        return split_half_consistency(self.trials, seed=self.design.seed)

    def payments(self) -> pd.DataFrame:
        """Those who reached an ending or the end of a sitting, whether or not they passed."""
        people = self.participants.query("status != 'unfinished' or reason.notna()")
        minutes = (people["last_answer_at"] - people["joined_at"]).dt.total_seconds() / 60
        columns = ["participant", "status", "reason", "code", "joined_at"]
        return people[columns].assign(minutes=minutes.round(1))

    def returns(self) -> pd.DataFrame:
        """A row for each delayed stage that someone has come up to."""
        arms, starts = self.design.made_from.arms, stage_starts(self.design.schedule)
        times, rows = self.hearings.set_index(["participant", "slot"])["answered_at"], []
        for name, condition in self.participants[["participant", "condition"]].to_numpy():
            for stage, hours in sorted(arms[condition].delay_hours.items()):
                left, back = (times.get((name, starts[stage] + step)) for step in (-1, 0))
                if left is not None:
                    away = back and round((back - left).total_seconds() / 3600, 3)
                    rows.append((name, condition, stage, hours, left, int(bool(back)), away))
        columns = "participant condition stage delay_hours left_at returned hours_away"
        return pd.DataFrame(rows, columns=columns.split())


def read_results(folder: Path, rules: Rules | None = None) -> Results:
    """With no `rules`, by those of the game's settings."""
    with snapshot(folder) as database:
        design, identity = read_design(database), game_id(database)
        joined = pd.read_sql(_PARTICIPANTS, database)
        answers = pd.read_sql(
            "SELECT * FROM answers WHERE slot >= 0 ORDER BY participant, slot", database
        )
        replies = pd.read_sql(_REPLIES, database)
        consents = dict(
            database.execute(
                "SELECT * FROM consents WHERE digest IN (SELECT consent FROM participants)"
            )
        )
        withdrawn = single(database, "SELECT count(*) FROM withdrawals")
    rules = rules or read_settings(folder).part(Rules)
    hearings = _hearings(design, joined, answers)
    pairs = counting.counted_pairs(hearings)
    people = _participants(joined, hearings, pairs, rules, design)
    kept = people["participant"][people["status"] == "passed"]
    trials = counting.target_trials(pairs[pairs["participant"].isin(kept)])
    firsts = counting.first_hearings(
        hearings[hearings["participant"].isin(kept)], [clip.clip_id for clip in design.clips]
    )
    return Results(
        game_id=identity,
        design=design,
        rules=rules,
        consents=consents,
        withdrawn=withdrawn,
        hearings=hearings,
        replies=replies,
        participants=people,
        resume_codes=joined["resume_code"].where(joined["name"].map(ids.needs_resume_code)),
        trials=trials,
        first_hearings=firsts,
        scores=counting.clip_scores(trials, firsts),
    )


def _hearings(design: Design, joined: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    slots = pd.DataFrame(design.schedule).iloc[answers["slot"].to_numpy(int)]
    person = pd.Index(joined["number"]).get_indexer(answers["participant"])
    deals = np.array([json.loads(deal) for deal in joined["deal"]], int, ndmin=2)
    clip_ids = np.array([clip.clip_id for clip in design.clips], object)
    hearings = slots.reset_index(drop=True).assign(
        clip_id=clip_ids[deals[person, slots["item"].to_numpy()]],
        answer=answers["answer"],
        response_ms=answers["response_ms"].astype(int),
        replayed=answers["replayed"].astype(int),
        answered_at=_times(answers["answered_at"]),
    )
    hearings.insert(0, "participant", joined["name"].to_numpy()[person])
    return hearings


def _participants(
    joined: pd.DataFrame, hearings: pd.DataFrame, pairs: pd.DataFrame, rules: Rules, design: Design
) -> pd.DataFrame:
    people = joined.set_index("name").rename_axis("participant")
    by_person = hearings.groupby("participant")
    answered = by_person.size().reindex(people.index, fill_value=0)
    vigilance, targets = (
        counting.hit_rates(some).reindex(people.index)
        for some in (pairs[pairs["role"] == "vigilance"], counting.target_trials(pairs))
    )
    telling = counting.discrimination(hearings).reindex(people.index)
    enough = vigilance["n"] - vigilance["hits"] >= counting.TELLING_MISSES
    screened, played = people["screened_out"].notna(), answered == len(design.schedule)
    at_questions = played & people["owes_replies"].eq(1)
    arms, starts = design.made_from.arms, stage_starts(design.schedule)
    waits = {(name, starts[stage]) for name, arm in arms.items() for stage in arm.delay_hours}
    stops = {
        "at the closing questions": at_questions,
        "not back yet": [one in waits for one in zip(people["condition"], answered, strict=True)],
    }
    # Someone with no counted vigilance pair has no rate, and is judged by the other rules.
    faults = {
        "no counted pairs": ~people.index.isin(pairs["participant"]),
        "vigilance": (vigilance["rate"] < rules.vigilance) & (enough | telling["repeats"].eq(0)),
        "guessing": telling["guessed"].eq(True) & (not rules.keep_guessers),
        "false alarms": telling["false_alarm_rate"] > rules.max_false_alarms,
    }
    finished = played & ~at_questions
    reasons = stops | {why: finished & fault for why, fault in faults.items()}
    holds = [np.asarray(one, bool) for one in reasons.values()]
    reason = pd.Series(np.select(holds, list(reasons), ""), people.index)
    n_new = telling["n"] - telling["seconds"]
    columns = {
        "status": np.select(
            [screened, ~finished, reason != ""], ["screened_out", "unfinished", "failed"], "passed"
        ),
        "answered": answered,
        "vigilance": vigilance["rate"],
        "hit_rate": targets["rate"],
        "false_alarm_rate": telling["false_alarm_rate"],
        "median_response_ms": by_person["response_ms"].median(),
        "joined_at": _times(people["joined_at"]),
        "last_answer_at": by_person["answered_at"].max(),
        "code": people["code"].where(finished),
        "consent": people["consent"],
        "reason": reason.where(reason != "", people["screened_out"]),
        "vigilance_pairs": vigilance["n"].fillna(0).astype(int),
        "guessing_p": telling["guessing_p"],
        "headphones": people["headphones"].astype(float),
        "condition": people["condition"],
        **counting.detection(targets["rate"], targets["n"], telling["false_alarm_rate"], n_new),
    }
    return pd.DataFrame(columns, index=people.index).reset_index()


def _times(seconds: pd.Series) -> pd.Series:
    return pd.to_datetime(seconds.astype(float), unit="s", utc=True).dt.floor("s")
