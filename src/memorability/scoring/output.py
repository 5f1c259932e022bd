"""Scores as a table for people, or as JSON or CSV."""

import csv
import io
import json
import textwrap
from dataclasses import asdict

from memorability.core.names import guard
from memorability.scoring import wording
from memorability.scoring.model import Model, Predictor
from memorability.scoring.results import Estimate, Explanation, Score, counted_windows
from memorability.scoring.wording import clock

WIDTH = 100


def caution(model: Model) -> str:
    first, whole = model.predictor(), model.about.unit == "track"
    sentences = [
        f"{one.target.name}: {one.target.meaning}. {wording.accuracy(one)}"
        for one in model.predictors
    ]
    weak = all((one.accuracy.spearman or 0) < 0.6 for one in model.predictors)
    sentences.append(
        "This model is weak. " * weak
        + f"It learnt from {first.accuracy.n_clips} {model.about.unit}s ({model.about.study}). "
        + f"Scores of {'single windows' if whole else 'whole songs'} were never tested against "
        "listeners."
    )
    return "\n".join(textwrap.fill(one, WIDTH, subsequent_indent="  ") for one in sentences)


def as_json(results: list[Score]) -> str:
    return json.dumps([asdict(result) for result in results], indent=1)


def as_csv(results: list[Score], model: Model) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    first, *others = (one.target.name for one in model.predictors)
    header = ["file", first, "low", "high", "percentile", "unusual", "windows"]
    header += ["best_start_s", "best_end_s", f"best_{first}"]
    header += [name + end for name in others for end in ("", "_low", "_high", "_percentile")]
    writer.writerow(map(guard, header))
    for result in results:
        best = result.most_memorable[0]
        main, *more = ([e.value, e.low, e.high, e.percentile] for e in result.targets.values())
        row = [guard(result.file), *main, result.unusual, len(result.windows)]
        row += [best.start_s, best.end_s, best.score]
        writer.writerow(row + [value for values in more for value in values])
    return text.getvalue().rstrip("\n")


def as_table(results: list[Score], model: Model) -> str:
    names = [one.target.name for one in model.predictors]
    cells = [[cell for name in names for cell in (name, "90% interval")] + ["percentile"]]
    for result in results:
        row = [cell for one in result.targets.values() for cell in _cells(one)]
        cells.append(
            ["-"] * len(cells[0]) if result.unusual else [*row, f"{result.percentile:.0f}"]
        )
    # The percentile is the first target's, so it stands beside that.
    header, *rows = aligned([[*row[:2], row[-1], *row[2:-1]] for row in cells])
    lines = [f"{header}  file"]
    for line, result in zip(rows, results, strict=True):
        lines.append(f"{line}  {wording.printable(result.file)}")
        lines += [f"       {note}" for note in _notes(result, model)]
        if (why := result.explanation) and not result.unusual:
            lines += ["", *_explanation(why, result, model.predictor(why.target)), ""]
    if any(one.unusual for one in results) and model.predictor().target.is_rate:
        lines += ["", wording.listener_test()]
    return "\n".join(lines)


def aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.rjust, row, widths)) for row in rows]


def _cells(estimate: Estimate) -> tuple[str, str]:
    return f"{estimate.value:z.2f}", f"{estimate.low:z.2f} to {estimate.high:z.2f}"


def _notes(result: Score, model: Model) -> list[str]:
    if result.unusual:
        traits = result.explanation.traits if result.explanation else []
        return [f"! {wording.UNUSUAL}.", *[f"It has {'; '.join(traits)}."] * bool(traits)]
    if len(result.windows) == 1:
        return []
    counted = len(counted_windows(result.windows))
    others = len(result.windows) - counted
    left_out = f", without {others} unlike the training clips" if others else ""
    best = ", ".join(
        f"{clock(one.start_s)} ({one.score:z.2f})"
        for one in result.most_memorable
        if not one.unusual
    )
    highest = wording.highest(model.predictor().target).capitalize()
    whole = f"Of the whole track. Its {counted} windows are centred on that."
    mean = f"Mean of {counted} windows{left_out}."
    return [whole if model.about.unit == "track" else mean, f"{highest}: {best}"]


def _explanation(explanation: Explanation, result: Score, predictor: Predictor) -> list[str]:
    name, value = explanation.target, result.targets[explanation.target].value
    # A sign stands for a share of the interval, so that bars suit any scale.
    step = predictor.accuracy.half_width / 100 or 1
    lines = [f"  Traits that go with its {name} of {value:z.2f}:"]
    lines += [f"    {one.words:<36}{_bar(one.effect, step)}" for one in explanation.reasons]
    accounted = wording.accounted(explanation, value)
    accounted += f" {wording.NOT_ADVICE}" * bool(explanation.reasons)
    lines += textwrap.wrap(accounted, WIDTH, initial_indent="  ", subsequent_indent="  ")
    if len(explanation.moments) > 1:
        lines.append(f"  What each moment adds to {name}, against a typical one:")
        lines += [
            f"    {clock(one.start_s)} to {clock(one.end_s)}  {_bar(one.effect, step)}"
            for one in explanation.moments
        ]
    return lines


def _bar(effect: float, step: float) -> str:
    length = min(30, round(abs(effect) / step))
    return f"{effect:+z.3f}  {('+' if effect > 0 else '-') * length}".rstrip()
