"""Plan a feature table, extract the clips that it lacks in parts, and merge them."""

import shutil
from pathlib import Path

from memorability.audio.rubberband import Engine
from memorability.core.downloads.assets import fetch
from memorability.core.downloads.hub import model_folder
from memorability.core.files import digest, read_json, write_json
from memorability.core.receipts import sign, why_stale
from memorability.errors import InputError
from memorability.features.extraction.cache import RowCache, Sound, extracted
from memorability.features.extraction.recipes import rows_recipe, table_recipe
from memorability.stages.clips import set_up_spleeter, share
from memorability.study.params.features import HandcraftedOptions, Options
from memorability.study.params.study import AudioParams

ROWS = Path("work/features")


def plan(
    *,
    clips: Path,
    plan: Path,
    name: str,
    receipt: Path,
    options: Options,
    engine: Engine,
    afresh: bool,
) -> None:
    """Weights are downloaded here, since the nodes of a cluster may have no network."""
    rows = rows_recipe(options, engine)
    recipe = table_recipe(rows, clips)
    stale = afresh or why_stale(receipt, recipe)
    if afresh:
        shutil.rmtree(ROWS / name, ignore_errors=True)
    if stale:
        for asset in options.assets():
            fetch(asset)
        for model in options.hub_models():
            model_folder(model)
        if isinstance(options, HandcraftedOptions) and options.stems == "spleeter":
            set_up_spleeter(options)
    wanted = read_json(clips) if stale else {}
    write_json(plan, {"rows": digest(rows.state()), "state": recipe.state(), "clips": wanted})


def extract(*, plan: Path, name: str, part: str, options: Options, audio: AudioParams) -> None:
    sounds = share(_sounds(plan), part)
    if count := sounds and _rows(plan, name, options, audio).fill(sounds):
        print(f"{name}: extracted {count} clips")


def merge(
    *, plan: Path, table: Path, receipt: Path, name: str, options: Options, audio: AudioParams
) -> None:
    """A table whose clips came out with the same samples as before is left as it is."""
    if sounds := _sounds(plan):
        _rows(plan, name, options, audio).table(sounds).write(table)
        sign(receipt, read_json(plan)["state"], [table])


def _sounds(plan: Path) -> list[Sound]:
    clips = read_json(plan)["clips"].items()
    return [Sound(name, Path(clip["file"]), clip["samples"]) for name, clip in clips]


def _rows(plan: Path, name: str, options: Options, audio: AudioParams) -> RowCache:
    if digest(rows_recipe(options, audio.rubberband).state()) != read_json(plan)["rows"]:
        raise InputError(f"the settings, code or files of {name} changed in mid-run; run again")
    tracks = audio.fit if audio.unit == "track" else None
    return extracted(options, ROWS / name, engine=audio.rubberband, tracks=tracks)
