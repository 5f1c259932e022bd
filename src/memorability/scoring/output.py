"""Scores as a table for people, or as JSON or CSV, and the words that `compare` shares."""

import json
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import asdict, astuple
from itertools import chain
from typing import Any

import pandas as pd

from memorability.core.names import guard
from memorability.scoring.model import Model, Predictor
from memorability.scoring.results import Explanation, Score, counted
from memorability.study.params.targets import FALSE_ALARMS, Target

WIDTH = 100
UNUSUAL = "The model cannot judge this: it is unlike the music that the model learnt from"
NOT_ADVICE = (
    "These traits go with the predictions across the training clips. They are not causes: "
    "changing one can move this sound either way."
)


def as_json(results: Iterable[Any]) -> str:
    return json.dumps([asdict(result) for result in results], indent=1)


def as_csv(results: list[Score], model: Model) -> str:
    first, *others = (one.target.name for one in model.predictors)
    header = ["file", first, "low", "high", "percentile", "unusual", "windows"]
    header += ["best_start_s", "best_end_s", f"best_{first}"]
    header += [name + end for name in others for end in ("", "_low", "_high", "_percentile")]
    rows: list[list[Any]] = [list(map(guard, header))]
    for result in results:
        main, *more = (astuple(one)[:4] for one in result.targets.values())
        best = astuple(result.most_memorable[0])[:3]
        row = [guard(result.file), *main, result.unusual, len(result.windows), *best]
        rows.append([*row, *chain(*more)])
    return pd.DataFrame(rows).to_csv(header=False, index=False, lineterminator="\n").rstrip("\n")


def as_table(results: list[Score], model: Model) -> str:
    rows = [[cell for one in model.predictors for cell in (one.target.name, "90% interval")]]
    # The percentile is the first target's, so it stands beside that.
    rows[0].insert(2, "percentile")
    for result in results:
        row = [cell for x in result.targets.values() for cell in figures(x.value, x.low, x.high)]
        row.insert(2, f"{result.percentile or 0:.0f}")
        rows.append(["-"] * len(row) if result.unusual else row)
    text = table(rows, ["file", *(_described(one, model) for one in results)])
    if any(one.unusual for one in results) and model.predictor().target.is_rate:
        text += "\n\nListeners can compare such sounds: memorability game serve FOLDER --test"
    return text


def caution(model: Model) -> str:
    sentences = [f"{x.target.name}: {x.target.meaning}. {_accuracy(x)}" for x in model.predictors]
    about, count = model.about, model.predictor().accuracy.n_clips
    weak = all((one.accuracy.spearman or 0) < 0.6 for one in model.predictors)
    untested = "single windows" if about.unit == "track" else "whole songs"
    sentences.append(
        f"{'This model is weak. ' * weak}It learnt from {count} {about.unit}s ({about.study}). "
        f"Scores of {untested} were never tested against listeners."
    )
    return "\n".join(textwrap.fill(one, WIDTH, subsequent_indent="  ") for one in sentences)


def table(rows: list[list[str]], names: Sequence[str] = ()) -> str:
    """Cells are aligned to the right. Each row's name follows it, and may be of any length."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.rjust, row, widths)) for row in rows]
    return "\n".join(map("  ".join, zip(lines, names, strict=True)) if names else lines)


def figures(value: float, low: float, high: float) -> list[str]:
    return [f"{value:z.2f}", f"{low:z.2f} to {high:z.2f}"]


def highest(target: Target) -> str:
    is_memory = target.is_rate and target.name != FALSE_ALARMS
    return "most memorable" if is_memory else f"highest {target.label}"


def clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def printable(name: str) -> str:
    return name if name.isprintable() else repr(name)


def _accuracy(predictor: Predictor) -> str:
    measured = predictor.accuracy
    if measured.spearman is None:
        return "Its study cannot tell how well this is predicted."
    saved = 1 - measured.mse / measured.mean_mse
    gain = f"{saved:.0%} less" if saved > 0 else "no less"
    return (
        f"On held-out clips the prediction has a {measured.spearman:.2f} Spearman correlation with "
        f"it, and {gain} squared error than always guessing the mean."
    )


def _described(result: Score, model: Model) -> str:
    """The file's name, and all that stands below its row."""
    lines, why = [printable(result.file)], result.explanation
    if result.unusual:
        lines.append(f"! {UNUSUAL}.")
        lines += [f"It has {'; '.join(why.traits)}."] if why and why.traits else []
    elif len(result.windows) > 1:
        count, best = len(counted(result.windows)), result.most_memorable
        others = len(result.windows) - count
        left_out = f", without {others} unlike the training clips" if others else ""
        whole = f"Of the whole track. Its {count} windows are centred on that."
        mean = f"Mean of {count} windows{left_out}."
        lines.append(whole if model.about.unit == "track" else mean)
        times = [f"{clock(one.start_s)} ({one.score:z.2f})" for one in best if not one.unusual]
        lines.append(f"{highest(model.predictor().target).capitalize()}: {', '.join(times)}")
    text = "\n       ".join(lines)
    if why and not result.unusual:
        explained = _explained(why, result.targets[why.target].value, model.predictor(why.target))
        text += "\n\n" + textwrap.indent("\n".join(explained), "  ") + "\n"
    return text


def _explained(why: Explanation, value: float, predictor: Predictor) -> list[str]:
    def bar(effect: float) -> str:
        # A sign stands for a share of the interval, so that bars suit any scale.
        length = min(30, round(abs(effect) / (predictor.accuracy.half_width / 100 or 1)))
        return f"{effect:+z.3f}  {('+' if effect > 0 else '-') * length}".rstrip()

    accounted = "This model gives no reasons: train it in a project that has melody features."
    if why.features:
        accounted = (
            f"It lies {value - why.features_baseline:+z.2f} from the study's mean, and all named "
            f"traits together give {why.features_score - why.features_baseline:+z.2f}. The named "
            f"traits account for {why.accounts_for:.0%} of how the model's predictions vary "
            f"within the study; the rest has no name. {NOT_ADVICE * bool(why.reasons)}"
        )
    lines = [f"Traits that go with its {why.target} of {value:z.2f}:"]
    lines += [f"  {one.words:<36}{bar(one.effect)}" for one in why.reasons]
    lines += textwrap.wrap(accounted, WIDTH - 2)
    if len(why.moments) > 1:
        lines.append(f"What each moment adds to {why.target}, against a typical one:")
        lines += [f"  {clock(x.start_s)} to {clock(x.end_s)}  {bar(x.effect)}" for x in why.moments]
    return lines
