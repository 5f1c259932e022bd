"""The leaderboards' costly half: held-out predictions, from audio and pretrained weights.

`leaderboard_pages` makes the scores and pages from what this writes.
"""

import statistics
import time
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from memorability.core.files import write_json
from memorability.core.tables import write_csv
from memorability.features.extraction.base import Clip
from memorability.features.extraction.table import FeatureTable
from memorability.models.base import build_model, fit_pipeline
from memorability.models.evaluation.dataset import Dataset, load_dataset
from memorability.scoring.evaluating.output import LAYER_COLUMNS, stacked
from memorability.scoring.evaluating.sources import parse_source
from memorability.scoring.evaluating.study import MUSIFEAST, SHIPPED, Study
from memorability.study.params.features import Options
from memorability.study.params.study import BEST, Params
from memorability.study.params.targets import FALSE_ALARMS
from memorability.study.prepare import read_samples

ON_BOTH = [*(f"openai/whisper-{size}" for size in ("tiny", "base", "small")), "musicnn"]
ON_BOTH += ["laion/clap-htsat-fused"]
ON_YTMM = [f"openai/whisper-{size}" for size in ("medium", "large-v3-turbo")]
ON_YTMM += ["facebook/wav2vec2-base-960h", "filters"]
# The transformer would take longer on whole tracks than all other rows together.
OURS = ["melody", "handcrafted", "convnet", "mfcc", "chroma"]
TIMED_CLIPS = 5


def ytmm(
    *, features: list[Path], predictions: Path, layers: Path, about: Path, costs: Path
) -> None:
    """`features` are the tracked tables of our own extractors."""
    study = Study()
    sources = {name: parse_source(name) for name in [*ON_BOTH, *ON_YTMM]}
    tables = study.tables.make(sources | {str(file): parse_source(str(file)) for file in features})
    _write(study, tables, {}, predictions, layers, about)
    sources |= {str(file): study.params.features[file.stem] for file in features}
    seconds = [round(_cpu_seconds(options, study), 3) for options in sources.values()]
    write_csv(costs, pd.DataFrame({"features": list(sources), "cpu_s": seconds}))


def musifeast_sources(params: Params) -> dict[str, Options]:
    """Whole tracks have no recorded tags, and are not shifted in pitch."""
    ours = {name: params.features[name] for name in OURS}
    plain = {"tags": "none", "recorded_tags": None, "max_shift": 0}
    ours["handcrafted"] = params.handcrafted.model_copy(update=plain)
    return {name: parse_source(name) for name in ON_BOTH} | ours


def musifeast(
    *, features: list[Path], predictions: Path, layers: Path, about: Path, crossed: Path
) -> None:
    """`features` are YTMM's tracked tables for the shipped recipe, in its order."""
    study = Study(MUSIFEAST)
    params, sources = study.params, musifeast_sources(study.params)
    tables, best = study.tables.make(sources), params.experiments[BEST]
    # The entry `whisper` is a row's encoder by another kind's name, and is not extracted twice.
    rows = [getattr(params.features[name], "encoder", name) for name in best.features]
    recipe, model = (
        [tables[name] for name in rows],
        build_model(params.models[best.model].model_dump()),
    )
    shipped = {
        (SHIPPED, target): study.predict(SHIPPED, recipe, target, model)[0]
        for target in params.data.targets
    }
    _write(study, tables, shipped, predictions, layers, about)

    # Each study's model, fitted on all of its clips, judges the clips of the other.
    heard = load_dataset(features, Study().clips, target=FALSE_ALARMS)
    rated = {
        target: load_dataset(recipe, study.clips, target=target, is_rate=False)
        for target in params.data.targets
    }
    pairs = [(heard, rated["valence"]), *((data, heard) for data in rated.values())]
    write_csv(crossed, pd.concat([_across(model, *pair) for pair in pairs]))


def _across(model: object, learnt: Dataset, judged: Dataset) -> pd.DataFrame:
    with threadpool_limits(1):
        fitted = fit_pipeline(model, learnt.training(pd.notna(learnt.y), seed=0))
        predicted = fitted.predict(judged.x)
    ids = judged.clips["clip_id"].to_numpy()[judged.clip]
    return pd.DataFrame({"target": learnt.target, "clip_id": ids, "y_pred": predicted})


def _write(
    study: Study,
    tables: Mapping[str, FeatureTable],
    further: Mapping[tuple[str, str], pd.DataFrame],
    predictions: Path,
    layers: Path,
    about: Path,
) -> None:
    held_out, by_layer = dict(further), []
    for name, table in tables.items():
        for target in study.params.data.targets:
            held_out[name, target], scores = study.predict(name, [table], target)
            by_layer += [(name, target, *item) for item in scores.items()]
    write_csv(predictions, stacked(held_out))
    write_csv(layers, pd.DataFrame(by_layer, columns=LAYER_COLUMNS))
    write_json(
        about,
        {
            "origins": {name: table.origin for name, table in tables.items()},
            "ceilings": study.ceilings,
            "groups": study.clips.set_index("clip_id")["group"].to_dict(),
        },
    )


def _cpu_seconds(options: Options, study: Study) -> float:
    """The first clip warms the extractor up, and does not count."""
    extractor, seconds = options.load(), []
    with threadpool_limits(1):
        for one in study.tables.prepared[: TIMED_CLIPS + 1]:
            clip, started = (
                Clip(one.entry.clip_id, {0: read_samples(one.file)}),
                time.process_time(),
            )
            extractor(clip)
            seconds.append(time.process_time() - started)
    return statistics.median(seconds[1:])
