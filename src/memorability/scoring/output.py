"""Scores as a table for people, or as JSON or CSV."""

import csv
import io
import json
import textwrap
from dataclasses import asdict

from memorability.data.sheets import guard
from memorability.scoring.model_file import About
from memorability.scoring.results import Explanation, Score, Window, counted_windows

_SHOWN_FEATURES = 8


def caution(about: About) -> str:
    spearman = "no defined" if about.spearman is None else f"a {about.spearman:.2f}"
    saved = 1 - about.mse / about.mean_mse
    gain = f"{saved:.0%} less" if saved > 0 else "no less"
    strength = "This model is weak. " if (about.spearman or 0) < 0.6 else ""
    return textwrap.fill(
        f"A score is the predicted share of listeners who would recognise a 5 s clip again. "
        f"{strength}It learnt from {about.n_clips} clips ({about.study}). On held-out clips it has "
        f"{spearman} Spearman correlation with the real scores, and {gain} squared error than "
        "always guessing the mean. Scores of whole songs were never tested against listeners.",
        100,
    )


def as_json(results: list[Score]) -> str:
    return json.dumps([asdict(result) for result in results], indent=1)


def as_csv(results: list[Score]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    plain = ["score", "low", "high", "percentile", "unusual"]
    writer.writerow(["file", *plain, "windows", "best_start_s", "best_end_s", "best_score"])
    for result in results:
        best = result.most_memorable[0]
        values = [getattr(result, name) for name in plain]
        writer.writerow(
            [guard(result.file), *values, len(result.windows), best.start_s, best.end_s, best.score]
        )
    return text.getvalue().rstrip("\n")


def as_table(results: list[Score]) -> str:
    lines = ["score  90% interval  percentile  file"]
    indent = " " * len(lines[0].removesuffix("file"))
    for result in results:
        name = result.file if result.file.isprintable() else repr(result.file)
        interval = f"{result.low:.2f} to {result.high:.2f}"
        lines.append(f"{result.score:5.2f}  {interval}  {result.percentile:10.0f}  {name}")
        notes = []
        if result.unusual:
            notes.append("! Unlike the training clips (speech, noise?): do not trust this score.")
        if len(result.windows) > 1:
            best = ", ".join(map(_window, result.most_memorable))
            counted = len(counted_windows(result.windows))
            others = len(result.windows) - counted
            left_out = f", without {others} unlike the training clips" if others else ""
            notes += [f"Mean of {counted} windows{left_out}.", f"Most memorable: {best}"]
        lines += [indent + note for note in notes]
        if result.explanation:
            lines += ["", *_explanation(result.explanation), ""]
    return "\n".join(lines)


def _window(window: Window) -> str:
    return f"{_clock(window.start_s)} ({window.score:.2f}{', unusual' * window.unusual})"


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def _explanation(explanation: Explanation) -> list[str]:
    return [
        f"  What each moment adds, against a typical one, by {explanation.moments_model}:",
        *(
            f"    {_clock(one.start_s)} to {_clock(one.end_s)}  {_bar(one.effect)}"
            for one in explanation.moments
        ),
        f"  Largest SHAP values, by {explanation.features_model}.",
        f"  It scores this clip {explanation.features_score:.2f}, "
        f"from a baseline of {explanation.features_baseline:.2f}:",
        *(
            f"    {one.feature:<16}{one.value:10.4g}  {_bar(one.shap)}"
            for one in explanation.features[:_SHOWN_FEATURES]
        ),
    ]


def _bar(effect: float) -> str:
    length = min(30, round(abs(effect) / 0.002))
    return f"{effect:+z.3f}  {('+' if effect > 0 else '-') * length}".rstrip()
