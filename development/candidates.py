"""The candidates for the recommended model, scored on folds of their own.

`python development/candidates.py` needs no audio. It renews the rows of candidates.csv that are
named here. The other rows are of candidates that needed code or features which were not kept.
"""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from memorability.core.tables import read_csv, write_csv
from memorability.models.evaluation.crossval import cross_validate
from memorability.models.evaluation.dataset import load_dataset
from memorability.models.evaluation.folds import assign_folds, read_clips
from memorability.models.evaluation.metrics import mean_scores
from memorability.models.gp import LayerGp
from memorability.study.params.targets import FALSE_ALARMS, RECOGNITION, SCORE

SEED = 101  # the tracked results use 0
TABLE = Path(__file__).with_suffix(".csv")
# Each candidate's feature tables, the weight of all but the first, and the layers in a block.
CANDIDATES = {
    "Whisper alone": (["whisper"], 1, 1),
    "Whisper + melody at 0.1": (["whisper", "melody"], 0.1, 1),
    "Whisper + melody at 0.15, as shipped": (["whisper", "melody"], 0.15, 1),
    "Whisper + melody at 0.3": (["whisper", "melody"], 0.3, 1),
    "Whisper + melody at 1": (["whisper", "melody"], 1, 1),
    "Whisper + melody at 0.15, three layers a block": (["whisper", "melody"], 0.15, 3),
    "Whisper + melody and handcrafted (stand-in stems and mood) at 0.15": (
        ["whisper", "melody", "handcrafted"],
        0.15,
        1,
    ),
}


def scores(clips, folds, tables, side_weight, layers):
    predictions = {}
    for target in (SCORE, RECOGNITION, FALSE_ALARMS):
        files = [Path(f"results/features/{table}.parquet") for table in tables]
        data = load_dataset(files, clips, target=target)
        first, *others = data.blocks
        data = replace(data, blocks=[[first[0] * layers] * (len(first) // layers), *others])
        predictions[target] = cross_validate(data, folds, LayerGp(side_weight), seed=SEED)
        yield "", target, *mean_scores(predictions[target])
    added = predictions[RECOGNITION]["y_pred"] + predictions[FALSE_ALARMS]["y_pred"]
    summed = predictions[SCORE].assign(y_pred=added)
    yield ", recognition and false alarms added", SCORE, *mean_scores(summed)


def main():
    clips = read_clips(Path("results/labels.csv"), Path("results/folds.csv"))
    folds = assign_folds(clips["clip_id"], clips["group"], folds=10, repeats=3, seed=SEED)
    rows = [
        (name + variant, *row, str(SEED))
        for name, settings in CANDIDATES.items()
        for variant, *row in scores(clips, folds, *settings)
    ]
    earlier = read_csv(TABLE, text=("fold_seed",))
    table = pd.concat([earlier, pd.DataFrame(rows, columns=earlier.columns).round(4)])
    write_csv(TABLE, table.drop_duplicates(["candidate", "target", "fold_seed"], keep="last"))


if __name__ == "__main__":
    main()
