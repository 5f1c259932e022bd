"""Read a game's database at one moment, and score it after Tseng et al. (ISMIR 2023).

A `hearings` frame has a row for each answered slot: `participant, slot, stage, item, role,
clip_id, answer`. Within a participant, rows are in slot order. A `history` has more columns.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import scipy  # its parts load when they are used, so a server starts without them

from memorability.game.database import open_database, read_design, single
from memorability.game.design import Design
from memorability.game.schedule import stage_starts
from memorability.game.settings import Rules, read_settings
from memorability.study.measures import labels
from memorability.study.trials import Trial

GUESSING_P = 0.01
# The mean of hits less false alarms in the paper's study.
USUAL_MARGIN = 0.48
# Attentive listeners miss some vigilance repeats too, so fewer than this show nothing.
TELLING_MISSES = 3
# Those of an earlier format have no terms, and no such step only if questions were due.
_PARTICIPANTS = """SELECT name AS participant, *,
    (terms IS NULL OR json_array_length(terms, '$.questions.after') > 0)
    AND number NOT IN (SELECT participant FROM steps WHERE step = 'after') AS owes_replies
    FROM participants ORDER BY number"""
_ANSWERS = "SELECT * FROM answers WHERE slot >= 0 ORDER BY participant, slot"
_REPLIES = """SELECT name AS participant, part, question, text, answer, shown FROM replies
    JOIN participants ON number = replies.participant ORDER BY number, replies.rowid"""
_CONSENTS = "SELECT * FROM consents WHERE digest IN (SELECT consent FROM participants)"


class Scoresheet:
    """`trials`, `first_hearings` and `scores` rest on the participants who have `passed`.

    With no `rules`, they pass by those of the game's settings. The server may be running.
    """

    def __init__(self, folder: Path, rules: Rules | None = None) -> None:
        with open_database(folder, snapshot=True) as database:
            self.design = read_design(database)
            self.game_id = single(database, "SELECT id FROM game")
            self.withdrawn = single(database, "SELECT count(*) FROM withdrawals")
            self.consents = dict(database.execute(_CONSENTS))
            database.row_factory = None  # pandas reads tuples sooner
            self.joined = pd.read_sql(_PARTICIPANTS, database, index_col="participant")
            self.replies = pd.read_sql(_REPLIES, database)
            self.hearings = _hearings(self.design, self.joined, pd.read_sql(_ANSWERS, database))
        self.rules = rules or read_settings(folder)
        self.history = with_history(self.hearings)
        self.participants = people = self._judged()
        passed = people["participant"][people["status"] == "passed"]
        kept = self.history[self.history["participant"].isin(passed)]
        self.trials = counted_pairs(kept).query("role != 'vigilance'")
        self.first_hearings = first_hearings(kept, [clip.clip_id for clip in self.design.clips])
        self.scores = clip_scores(self.trials, self.first_hearings)

    def count(self, status: str) -> int:
        return int((self.participants["status"] == status).sum())

    def consistency(self) -> float:
        trials, seed = self.trials, self.design.seed
        return labels.split_half_consistency(trials, seed=seed) if len(trials) else np.nan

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
        for name, condition in self.joined["condition"].items():
            for stage, hours in sorted(arms[condition].delay_hours.items()):
                left, back = (times.get((name, starts[stage] + step)) for step in (-1, 0))
                if left is not None:
                    away = back and round((back - left).total_seconds() / 3600, 3)
                    rows.append((name, condition, stage, hours, left, int(bool(back)), away))
        columns = "participant condition stage delay_hours left_at returned hours_away"
        return pd.DataFrame(rows, columns=columns.split())

    def _judged(self) -> pd.DataFrame:
        people, rules, by_person = self.joined, self.rules, self.history.groupby("participant")
        n, repeats = _answer_counts(self.history, people.index)
        rate, answered = repeats / n, by_person.size().reindex(people.index, fill_value=0)
        guessing_p, guessed = _guessing(n, repeats)
        played = answered == len(self.design.schedule)
        finished = played & people["owes_replies"].ne(1)
        away = self.returns().query("returned == 0")["participant"]
        misses, never = n["vigilance"] - repeats["vigilance"], repeats.sum(axis=1) == 0
        # Someone with no counted vigilance pair has no rate, and is judged by the other rules.
        inattentive = (rate["vigilance"] < rules.vigilance) & ((misses >= TELLING_MISSES) | never)
        reasons = {
            "at the closing questions": played & ~finished,
            "not back yet": people.index.isin(away),
            "no counted pairs": finished & (n["vigilance"] + n["targets"] == 0),
            "vigilance": finished & inattentive,
            "guessing": finished & guessed & (not rules.keep_guessers),
            "false alarms": finished & (rate["new"] > rules.max_false_alarms),
        }
        reason = pd.Series(np.select(list(reasons.values()), list(reasons), ""), people.index)
        holds = people["screened_out"].notna(), ~finished, reason != ""
        columns = {
            "status": np.select(holds, ["screened_out", "unfinished", "failed"], "passed"),
            "answered": answered,
            "vigilance": rate["vigilance"],
            "hit_rate": rate["targets"],
            "false_alarm_rate": rate["new"],
            "median_response_ms": by_person["response_ms"].median(),
            "joined_at": _times(people["joined_at"]),
            "last_answer_at": by_person["answered_at"].max(),
            "code": people["code"].where(finished),
            "consent": people["consent"],
            "reason": reason.where(reason != "", people["screened_out"]),
            "vigilance_pairs": n["vigilance"],
            "guessing_p": guessing_p,
            "headphones": people["headphones"].astype(float),
            "condition": people["condition"],
            **detection(rate["targets"], n["targets"], rate["new"], n["new"]),
        }
        return pd.DataFrame(columns, index=people.index).reset_index()


def _hearings(design: Design, joined: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    slots = pd.DataFrame(design.schedule).iloc[answers["slot"].to_numpy(int)]
    person = pd.Index(joined["number"]).get_indexer(answers["participant"])
    deals = np.array([json.loads(deal) for deal in joined["deal"]], int, ndmin=2)
    clip_ids = np.array([clip.clip_id for clip in design.clips], object)
    hearings = slots.set_index(joined.index[person]).reset_index()
    return hearings.assign(
        clip_id=clip_ids[deals[person, slots["item"].to_numpy()]],
        **answers[["answer", "response_ms", "replayed"]].astype({"response_ms": int}),
        answered_at=_times(answers["answered_at"]),
    )


def _times(seconds: pd.Series) -> pd.Series:
    return pd.to_datetime(seconds.astype(float), unit="s", utc=True).dt.floor("s")


def with_history(hearings: pd.DataFrame) -> pd.DataFrame:
    """Add whether each clip is `old`, and then its `lag` and `first_answer`, and the verdict."""
    first = hearings.groupby(["participant", "item"])[["slot", "answer"]].shift()
    old = first["slot"].notna().astype(int)
    said_old = hearings["answer"].map({"new": 0, "repeat": 1}).astype(float)
    return hearings.assign(
        old=old,
        said_old=said_old,
        correct=1 - (said_old - old).abs(),
        lag=hearings["slot"] - first["slot"],
        first_answer=first["answer"],
    )


def _hits(history: pd.DataFrame) -> pd.Series:
    """The pair rule: "new" at the first hearing, then "repeat" (1) or "new" (0). Else NaN."""
    return history["said_old"].where(history["first_answer"] == "new")


def counted_pairs(history: pd.DataFrame) -> pd.DataFrame:
    fatigue = history.groupby(["participant", "stage"]).cumcount()
    pairs = history.assign(hit=_hits(history), interval=history["lag"], fatigue=fatigue)
    return pairs[list(Trial._fields)].dropna().astype({"hit": int, "interval": int})


def _answer_counts(history: pd.DataFrame, people: pd.Index) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each one's answers that count, and the Repeats among them, for four kinds of hearing."""
    checks, old, hits = history["role"] == "vigilance", history["old"] == 1, _hits(history)
    kinds = {"vigilance": hits.where(checks), "targets": hits.mask(checks)}
    kinds |= {"old": history["said_old"].where(old), "new": history["said_old"].mask(old)}
    by_person = pd.DataFrame(kinds).groupby(history["participant"])
    n, repeats = (one.reindex(people, fill_value=0) for one in (by_person.count(), by_person.sum()))
    return n, repeats


def _guessing(n: pd.DataFrame, repeats: pd.DataFrame) -> tuple[np.ndarray, pd.Series]:
    """Fisher's one-sided p that Repeat came more often to old clips, and who is taken to guess.

    In a short game honest listeners fail that test, and dropping them would raise the scores.
    So a guesser's margin between the two rates is also two standard errors below the usual one.
    """
    old, new, hits, false_alarms = n["old"], n["new"], repeats["old"], repeats["new"]
    p = scipy.stats.hypergeom.sf(hits - 1, old + new, hits + false_alarms, old)
    margin, standard_error = hits / old - false_alarms / new, 0.5 * np.sqrt(1 / old + 1 / new)
    return p, (margin < USUAL_MARGIN - 2 * standard_error) & (p > GUESSING_P)


def detection(
    hit_rate: pd.Series, n_old: pd.Series, false_alarm_rate: pd.Series, n_new: pd.Series
) -> dict[str, pd.Series]:
    """Half an answer is added to each cell, so that a flawless record has a finite d'."""
    old = scipy.special.ndtri((hit_rate * n_old + 0.5) / (n_old + 1))
    new = scipy.special.ndtri((false_alarm_rate * n_new + 0.5) / (n_new + 1))
    return {"d_prime": old - new, "criterion": -(old + new) / 2}


def first_hearings(history: pd.DataFrame, clip_ids: list[str]) -> pd.DataFrame:
    """How each clip was answered when it was first heard: `clip_id, n_new, n_repeat, n_known`."""
    counts = history.query("old == 0").value_counts(["clip_id", "answer"]).unstack(fill_value=0)
    counts = counts.reindex(index=clip_ids, columns=["new", "repeat", "known"], fill_value=0)
    return counts.add_prefix("n_").rename_axis(index="clip_id", columns=None).reset_index()


def interval_corrected_scores(trials: pd.DataFrame) -> pd.Series:
    """Each clip's score, had all its repeats come at the study's geometric mean interval.

    Hits are taken to fall in a line with log interval, at one slope for all clips. The slope is
    fitted within clips, so memorable clips that drew short intervals do not steepen it.
    """
    values = pd.DataFrame({"hit": trials["hit"], "delay": np.log(trials["interval"])}, dtype=float)
    by_clip = values.groupby(trials["clip_id"])
    within, means = values - by_clip.transform("mean"), by_clip.mean()
    spread = (within["delay"] ** 2).sum()
    slope = (within["delay"] * within["hit"]).sum() / spread if spread > 1e-9 else 0.0
    return (means["hit"] - slope * (means["delay"] - values["delay"].mean())).clip(0, 1)


def clip_scores(trials: pd.DataFrame, firsts: pd.DataFrame) -> pd.DataFrame:
    """A row for every clip of `firsts`. A measure that no answer defines is NaN."""
    table = labels.scores(trials).set_index("clip_id").reindex(firsts["clip_id"])
    table["n_trials"] = table["n_trials"].fillna(0).astype(int)
    table["corrected_score"] = interval_corrected_scores(trials)
    table = labels.with_recognition(table.reset_index(), firsts)
    table.insert(5, "n_first_hearings", n_new := firsts["n_new"] + firsts["n_repeat"])
    measures = detection(table["score"], table["n_trials"], table["false_alarm_rate"], n_new)
    return table.assign(**measures)
