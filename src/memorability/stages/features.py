"""Plan a feature table, extract the clips that it lacks in parts, and merge them."""

import shutil
from pathlib import Path

from memorability.audio.rubberband import Engine
from memorability.core.downloads.assets import fetch
from memorability.core.downloads.hub import model_folder
from memorability.core.files import digest, read_json, write_json
from memorability.core.progress import progress
from memorability.core.receipts import sign, why_stale
from memorability.errors import InputError
from memorability.features.extraction.cache import RowCache
from memorability.features.extraction.clips import load_clip
from memorability.features.extraction.recipes import rows_recipe, table_recipe
from memorability.features.extraction.tracks import describe_track
from memorability.stages.clips import set_up_spleeter, share
from memorability.study.params.features import HandcraftedOptions, Options
from memorability.study.params.study import AudioParams

ROWS, SHIFTED = Path("work/features"), Path("work/shifted")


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
    planned, engine = read_json(plan), audio.rubberband
    cache = RowCache(ROWS / name, digest(rows_recipe(options, engine).state()))
    if cache.recipe != planned["rows"]:
        raise InputError(f"the settings, code or files of {name} changed in mid-run; run again")
    clips = share(list(planned["clips"].items()), part)
    waiting = [(id_, clip) for id_, clip in clips if not cache.has(id_, clip["samples"])]
    if not waiting:
        return
    extractor = options.load()
    for clip_id, clip in progress(waiting, f"{name} {part}"):
        file, shifts, copies = Path(clip["file"]), options.shifts, SHIFTED / clip["samples"]
        if audio.unit == "track":
            rows = describe_track(
                extractor, clip_id, file, engine=engine, fit=audio.fit, shifts=shifts
            )
        else:
            rows = extractor(load_clip(clip_id, file, shifts, engine=engine, copies=copies))
        cache.store(clip_id, clip["samples"], rows)
    print(f"{name}: extracted {len(waiting)} clips")


def merge(*, plan: Path, table: Path, receipt: Path, name: str) -> None:
    """A table whose clips came out with the same samples as before is left as it is."""
    planned = read_json(plan)
    if samples := {clip_id: clip["samples"] for clip_id, clip in planned["clips"].items()}:
        RowCache(ROWS / name, planned["rows"]).merge(samples, table)
        sign(receipt, planned["state"], [table])
