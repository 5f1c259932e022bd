"""The leaderboards' cheap half: scores, figures and pages from the predictions, with no audio."""

from collections.abc import Callable, Mapping
from pathlib import Path

import pandas as pd

from memorability.core.files import read_json, write_text
from memorability.core.style import save_figure
from memorability.core.tables import number, ranged, read_csv, to_markdown, write_csv
from memorability.models.evaluation.metrics import correlation
from memorability.resources import project_file
from memorability.scoring.evaluating import output
from memorability.scoring.evaluating.output import Result, Yardstick
from memorability.scoring.evaluating.study import SHIPPED
from memorability.study.params.load import PARAMS, load_params
from memorability.study.params.study import BEST
from memorability.study.params.targets import FALSE_ALARMS

LABELS = {
    "melody": "melody descriptors",
    "handcrafted": "handcrafted features (with stand-ins)",
    "transformer": "ImageNet ViT (stand-in for SSAST)",
    "filters": "untrained filters",
    "mfcc": "MFCCs",
}
YTMM_PAGE = """# Encoder leaderboard: YTMM

Each row is one set of features under the same Gaussian process, on the tracked folds of the {n}
YTMM clips. [Evaluating an encoder](../../docs/encoders.md) gives the method, and the command that
scores your own. [MUSIFEAST-17](musifeast/README.md) has other clips and ratings.

## Spearman, with its 95% interval

{scores}
A score whose interval holds 0 cannot be told from noise. Scores on different targets cannot be
compared. The cost is the CPU time for one 5 s clip, with all layers and without loading: the median
of a few clips, on one thread of a shared machine. Compare costs with each other only.

## Less the shipped model

The shipped model ({method}) scores {shipped}.
It was chosen on these clips, which favours it a little. The differences are paired: an interval
that holds 0 does not tell the two apart.

{differences}
## Score by layer

![Spearman of each layer alone](layers.png)

## Limits

- Of the encoders that were trained on music, CLAP, musicnn and the small convnet are here.
  `m-a-p/MERT-v1-95M` and `MIT/ast-finetuned-audioset-10-10-0.4593` could not be
  downloaded.
- `facebook/wav2vec2-base-960h` is fine-tuned for speech recognition. It stands in for
  `facebook/wav2vec2-base`, which could not be downloaded either.
- The handcrafted features use {stand_ins}.
- The ViT's cost is that of two passes, since its extractor also makes an augmented row.
- Our own extractors score differently on [the results page](../README.md), where most have the
  paper's models.

{files}"""
MUSIFEAST_PAGE = """# Encoder leaderboard: MUSIFEAST-17

{n} instrumental clips of 30 s, rated by the participants of van der Walle, Wu, Margulis and
Jakubowski (2025). Each row is one set of features under the same Gaussian process, on ten folds
drawn three times, with each artist's clips in one fold. The shipped recipe ({method}) is fitted
anew in each fold. Nothing was chosen on these clips.
[The second study](../../../docs/second-study.md) gives the command.

## Pearson's r, and R² in brackets

{fit}
The ceiling is the r that a perfect model would reach against means of so few raters.

## Spearman, with its 95% interval

{scores}
A score whose interval holds 0 cannot be told from noise.

## Less the shipped recipe

The differences are paired: an interval that holds 0 does not tell the two apart.

{differences}
## Score by layer

![Spearman of each layer alone](layers.png)

## Do false alarms go with familiarity?

YTMM's listeners called some first hearings a repeat. If such clips sound familiar, false alarms
should go with the two ratings of familiarity. That guess came first; the other ratings were looked
at afterwards. No clip is in both studies, so each column goes through the shipped recipe, fitted on
all clips of one study. The figures are Spearman correlations with 95% intervals.

{crossed}
{verdict}
The models catch only a part of either measure, and YTMM's clips last 5 s where these
are pooled over 30 s, so familiarity may still lie behind the false alarms that we cannot predict.

## Limits

- The handcrafted features have no tags here, and use {stand_ins}.
- The transformer and wav2vec2 are left out for their cost.

{files}"""
FILES = """[scores.csv](scores.csv) has the numbers in full, with p-values and each encoder's
weights and revision. [predictions.csv](predictions.csv) has every held-out prediction, and
[layers.csv](layers.csv) the plot's values.
"""


def ytmm(
    *,
    predictions: Path,
    layers: Path,
    about: Path,
    costs: Path,
    shipped: list[Path],
    scores: Path,
    figure: Path,
    page: Path,
) -> None:
    """`shipped` are the predictions of the recommended experiments."""
    params = load_params(project_file(str(PARAMS)))
    by_target = {params.target_of(file.stem).name: read_csv(file) for file in shipped}
    results = _scored(predictions, layers, about, by_target, scores, figure)
    table = _by_target(results, output.spearman_text)
    ours = {one.target: one.shipped_spearman for one in results}
    text = YTMM_PAGE.format(
        scores=to_markdown(table.assign(**{"CPU s a clip": read_csv(costs)["cpu_s"]}), decimals=3),
        shipped=", ".join(f"{value:.3f} on `{target}`" for target, value in ours.items()),
        **_shared(results),
    )
    write_text(page, text)


def musifeast(
    *,
    predictions: Path,
    layers: Path,
    about: Path,
    crossed: Path,
    labels: Path,
    scores: Path,
    false_alarms: Path,
    figure: Path,
    page: Path,
) -> None:
    """`labels` are YTMM's."""
    results = _scored(predictions, layers, about, None, scores, figure)
    fit = _by_target(results, lambda one: f"{number(one.r)} ({number(one.r2)})")
    ceilings = {one.target: number(one.noise_ceiling) for one in results}
    fit.loc[len(fit)] = {"features": "ceiling of r"} | ceilings
    check = _false_alarms(results, read_csv(crossed), read_csv(labels), read_json(about)["groups"])
    write_csv(false_alarms, check)
    cells = check.assign(
        cell=[ranged(row.spearman, row.ci_low, row.ci_high, 2) for row in check.itertuples()]
    )
    shown = cells.pivot(index="rating", columns="compared", values="cell").loc[list(ceilings)]
    familiar = check[check["rating"].str.endswith("familiarity")]
    verdict = (
        f"Of the {len(familiar)} correlations with familiarity, {(familiar['ci_low'] > 0).sum()} "
        f"have an interval above 0, and none is likely to pass {familiar['ci_high'].max():.2f}."
    )
    text = MUSIFEAST_PAGE.format(
        fit=to_markdown(fit),
        scores=to_markdown(_by_target(results, output.spearman_text)),
        crossed=to_markdown(shown.reset_index()),
        verdict=verdict,
        **_shared([one for one in results if one.features != SHIPPED]),
    )
    write_text(page, text)


def _scored(
    predictions: Path,
    layers: Path,
    about: Path,
    shipped: Mapping[str, pd.DataFrame] | None,
    scores: Path,
    figure: Path,
) -> list[Result]:
    """With no `shipped` predictions, they are rows of the table itself."""
    known, by_layer = read_json(about), read_csv(layers).set_index("layer")
    rows = dict(list(read_csv(predictions).groupby(["features", "target"], sort=False)))
    shipped = shipped or {target: one for (name, target), one in rows.items() if name == SHIPPED}
    yardstick, results = Yardstick(pd.Series(known["groups"]), known["ceilings"], shipped), []
    for (name, target), predicted in rows.items():
        own = by_layer[(by_layer["features"] == name) & (by_layer["target"] == target)]
        origin = known["origins"].get(name, {})
        results.append(yardstick.result(name, target, predicted, own["spearman"].to_dict(), origin))
    write_csv(scores, output.scores(results))
    save_figure(lambda: output.layers_figure(results), figure.with_suffix(""), [figure.suffix])
    return results


def _false_alarms(
    results: list[Result], crossed: pd.DataFrame, labels: pd.DataFrame, groups: Mapping[str, int]
) -> pd.DataFrame:
    guessed, rows = crossed.set_index(["target", "clip_id"])["y_pred"], []
    real = labels.set_index("clip_id")[FALSE_ALARMS]
    for one in (one for one in results if one.features == SHIPPED):
        rated = one.predictions.groupby("clip_id")["y_true"].first()
        for compared, truth, predicted, group in [
            (
                "predicted false alarms, real rating",
                rated,
                guessed[FALSE_ALARMS],
                rated.index.map(groups),
            ),
            ("real false alarms, predicted rating", real, guessed[one.target], real.index),
        ]:
            score = correlation(
                truth.to_numpy(), predicted[truth.index].to_numpy(), pd.factorize(group)[0]
            )
            rows.append([one.target, compared, *score[:3], len(truth)])
    return pd.DataFrame(rows, columns=["rating", "compared", "spearman", "ci_low", "ci_high", "n"])


def _shared(results: list[Result]) -> dict[str, object]:
    params = load_params(project_file(str(PARAMS)))
    return {
        "n": results[0].predictions["clip_id"].nunique(),
        "method": params.experiments[BEST].method,
        "differences": to_markdown(_by_target(results, output.difference_text)),
        "stand_ins": "; ".join(params.handcrafted.stand_ins()),
        "files": FILES,
    }


def _by_target(results: list[Result], cell: Callable[[Result], str]) -> pd.DataFrame:
    rows: dict[str, dict[str, str]] = {}
    for one in results:
        name = Path(one.features).stem if one.features.endswith(".parquet") else one.features
        rows.setdefault(name, {"features": LABELS.get(name, name)})[one.target] = cell(one)
    return pd.DataFrame(rows.values())
