"""A study's clips: where each one's audio is, which part to cut, and what is known of it."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

import pandas as pd

from memorability.core.names import plain_name
from memorability.errors import InputError
from memorability.study.excerpts import TIME_ALIASES, excerpt_times, time_columns
from memorability.study.groups import table_relations
from memorability.study.tables.columns import Table
from memorability.study.tables.reader import read_table

MAX_CLIPS = 200_000
ID_COLUMNS = ("clip_id", "youtube_id", "url", "file")
ALIASES = TIME_ALIASES | {
    **dict.fromkeys(["id", "clip"], "clip_id"),
    **dict.fromkeys(["path", "file_path", "filepath", "audio_path", "audio_file"], "file"),
    **dict.fromkeys(["filename", "file_name", "stimulus"], "file"),
    **dict.fromkeys(["link", "youtube_url", "youtube_link"], "url"),
    **dict.fromkeys(["youtube", "video_id"], "youtube_id"),
    "memorability": "score",
}
# A game's export says where each clip was cut from. Its files are cut already.
_PROVENANCE = ("source", "source_start_s", "source_end_s")
_ALWAYS_READ = (*ID_COLUMNS, *_PROVENANCE, "accompaniment_only", "clip_sha256", "views", "country")
_RATERS = [
    f"{who}{suffix}"
    for who in ("rater", "participant", "subject", "listener", "annotator", "respondent", "worker")
    for suffix in ("", "_id", "id")
] + ["responseid", "response_id", "prolific_pid", "user_id", "session_uuid"]
_WATCH = "https://www.youtube.com/watch?v="
_YOUTUBE_ID = re.compile(r"[\w-]{11}", re.ASCII)
_SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|means?|average|median|count|sd):?", re.IGNORECASE)


@dataclass(frozen=True)
class Entry:
    """One row of a manifest. `place` names that row in errors. An empty rating is left out.

    `related` holds its keys for each kind of relation, and `cells` the row's text by column.
    """

    clip_id: str
    place: str
    file: Path | None = None
    url: str | None = None
    start_s: float | None = None
    end_s: float | None = None
    accompaniment_only: bool = False
    clip_sha256: str | None = None
    score: float | None = None
    n_trials: int | None = None
    ratings: Mapping[str, float] = field(default_factory=dict)
    group: str | None = None
    views: int | None = None
    country: str | None = None
    related: Mapping[str, Sequence[str]] = field(default_factory=dict)
    cells: Mapping[str, str] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class Manifest:
    """`table` has a row for each entry, and `answers` one for each rater and clip, if it had those.

    `others` are the columns that give no audio and no label.
    """

    entries: list[Entry]
    table: Table
    others: list[str]
    answers: pd.DataFrame | None


def read_manifest(path: Path) -> list[Entry]:
    return open_manifest(path).entries


def open_manifest(
    path: Path, *, group: str = "group", ratings: Sequence[str] = (), rater: str | None = None
) -> Manifest:
    """Read and check a manifest. Files are relative to its folder."""
    table = clip_table(path, keep=[*ratings, group, rater or ""])
    uses = {group: "to group by", rater: "of raters"} | dict.fromkeys(ratings, "to predict")
    for name, use in uses.items():
        if name and name not in table and name != "group":
            known = ", ".join(table.columns)
            raise InputError(f"{path}: it has no column {name} {use}, only {known}")
    rater = rater or next((name for name in _RATERS if name in table), None)
    read = {*_ALWAYS_READ, "score", "n_trials", group, rater, *ratings}
    unread = [name for name in table.columns if name not in read]
    # When each rater answered is no time of an excerpt.
    shared = [name for name in unread if not rater or table.cells[name].duplicated().mean() > 0.25]
    columns = time_columns(table, [*shared, *(name for name in unread if name in ALIASES.values())])
    sounds = excerpt_times(table, columns).assign(url=_links(table))
    ids, repeated = _clips_of_rows(table, sounds, by_rater=bool(rater))
    labels = table.features(ratings).assign(score=table.measures("score"))
    answers = None
    if repeated:
        answers = labels.assign(clip_id=ids, participant=table.names(rater or "").replace("", None))
        labels, table = labels.groupby(ids).transform("mean"), _first_rows(table, ids)
        if group not in table and group != "group":
            raise InputError(f"{path}: {group} varies among a clip's rows, and cannot group clips")
    if len(table) > MAX_CLIPS:
        raise InputError(f"{path}: it has more than the limit of {MAX_CLIPS:,} clips")

    checksums = table.text("clip_sha256").str.lower()
    wrong = ~checksums.str.fullmatch("([0-9a-f]{64})?")
    table.refuse(wrong, "clip_sha256", "is not 64 hexadecimal digits")
    rows = table.cells.index
    relations = table_relations(
        table, {"artist" if "artist" in group else "group": group}, but=ratings
    )
    fields = sounds.loc[rows].assign(
        clip_id=ids,
        place=rows.map(table.place),
        file=table.files("file"),
        accompaniment_only=table.flags("accompaniment_only") == 1,
        clip_sha256=checksums,
        score=labels["score"],
        n_trials=table.counts("n_trials").astype("Int64"),
        ratings=[_filled(row) for row in labels.loc[rows, [*ratings]].to_dict("index").values()],
        group=table.names(group),
        views=table.counts("views").astype("Int64"),
        country=table.names("country"),
        related=[{kind: keys[at] for kind, keys in relations.items()} for at in range(len(rows))],
        cells=table.cells.to_dict("records"),
    )
    entries = [Entry(**_filled(row)) for row in fields.to_dict("records")]
    return Manifest(entries, table, [name for name in unread if name not in columns], answers)


def _filled(row: dict[str, Any]) -> dict[str, Any]:
    return {name: cell for name, cell in row.items() if cell not in ("", None) and cell == cell}


def clip_table(path: Path, *, keep: Collection[str] = ()) -> Table:
    """Any table that names clips as a manifest does. Columns in `keep` are no alias of another."""
    aliases = {alias: name for alias, name in ALIASES.items() if alias not in keep}
    table = read_table(path, one_of=ID_COLUMNS, aliases=aliases)
    while _is_total(table.cells.iloc[-1]):
        table.notes.append(f"{table.place(table.cells.index[-1])} is a closing line, not a clip.")
        if not len(table := table.take(table.cells.index[:-1])):
            raise InputError(f"{path}: it has no rows under its header")
    return table


def clip_ids(table: Table, known: Collection[str] | None = None) -> pd.Series:
    """The clip that each row of another table names, among the `known` ids of its manifest."""
    known = set(known or ())
    choices = _possible_ids(table, _links(table))
    return choices.map(lambda ids: next((one for one in reversed(ids) if one in known), ids[0]))


def _is_total(row: pd.Series) -> bool:
    """Whether a row says so, and names no audio."""
    first = next(filter(None, row), "")
    return bool(_SUMMARY.fullmatch(first)) and set(row.filter(ID_COLUMNS)) <= {"", first}


def _possible_ids(table: Table, links: pd.Series) -> pd.Series:
    """A row's `clip_id`, else its video's id or address, else ever longer names of its file."""

    def of(row: int, given: str, link: str, file: str) -> tuple[str, ...]:
        if given or link:
            return (given or link.removeprefix(_WATCH),)
        if not file:
            raise table.error(row, f"it names no clip: fill in {' or '.join(ID_COLUMNS)}")
        path = Path(file.replace("\\", "/"))
        return tuple(plain_name(str(name)) for name in (path.stem, path.parent / path.stem, path))

    for column in set(ID_COLUMNS) & set(table.columns):
        table.take(table.cells[column] != "").text(column, required=True)
    ids = map(of, links.index, table.names("clip_id"), links, table.text("file"))
    return table.cells[[]].assign(ids=list(ids))["ids"]


def _clips_of_rows(table: Table, sounds: pd.DataFrame, *, by_rater: bool) -> tuple[pd.Series, bool]:
    """Each row's clip, by the shortest name that no other could take, and whether clips repeat."""
    links, files = sounds["url"], table.text("file")
    choices = _possible_ids(table, links)
    sources = files.where(files != "", links.where(links != "", choices.str[0]))
    sound = sounds.groupby([sources, "start_s", "end_s"], dropna=False).ngroup()
    repeated = len(table) > sound.nunique() * (1 if by_rater else 2)
    if repeated and "clip_id" in table and choices.is_unique:  # these ids only number the rows
        choices = _possible_ids(replace(table, cells=table.cells.drop(columns="clip_id")), links)
    counts = Counter(name for ids in set(choices) for name in set(ids))
    ids = choices.map(lambda ids: next((name for name in ids if counts[name] == 1), ids[-1]))
    clash = sound != sound.groupby(ids).transform("first") if repeated else ids.duplicated()
    if clash.any():
        name = ids[clash.idxmax()]
        raise table.error(
            clash.idxmax(),
            f"the id {name!r} is also in {table.place((ids == name).idxmax())}. Give each clip a "
            "clip_id of its own or, if each rater has a row, name the raters' column with --rater",
        )
    return ids, repeated


def _first_rows(table: Table, ids: pd.Series) -> Table:
    """One row a clip, without the columns that tell of raters and so vary within most clips."""
    by_clip = table.cells.mask(table.cells == "").groupby(ids)
    steady = (by_clip.nunique()[by_clip.size() > 1] <= 1).mean() > 0.5
    first = by_clip.transform("first").loc[~ids.duplicated(), steady].fillna("").astype(object)
    table.note(f"{len(table):,} rows of raters' answers are averaged into {len(first):,} clips.")
    return replace(table, cells=first)


def _links(table: Table) -> pd.Series:
    """The address of each row's video, or empty text."""
    links = table.text("")
    for column in ("youtube_id", "url"):
        cells = table.text(column).where(links == "", "")
        found = cells.map({text: text and _address(text) for text in cells.unique()})
        table.refuse(found.isna(), column, "is not a YouTube id or a web address")
        links = links.where(links != "", found)
    return links


def _address(text: str) -> str | None:
    """Any spelling of a YouTube link gives one address."""
    with suppress(ValueError):
        parts = urlsplit(text if "://" in text else f"https://{text}")
        if re.search(r"(^|\.)(youtube\.com|youtu\.be)$", parts.hostname or ""):
            text = parse_qs(parts.query).get("v", [parts.path.rstrip("/").split("/")[-1]])[0]
        elif text.startswith(("http://", "https://")):
            return text
    return _WATCH + text if _YOUTUBE_ID.fullmatch(text) else None
