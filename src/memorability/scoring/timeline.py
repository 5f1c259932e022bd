"""Plot a file's scores over its spectrogram."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, ScalarFormatter
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from memorability.audio.decode import decode_blocks
from memorability.audio.format import RATE
from memorability.core.guard import Guard
from memorability.core.names import writable
from memorability.core.style import COLOURS, new_figure, save_figure
from memorability.errors import InputError
from memorability.scoring.api import OnError
from memorability.scoring.output import highest
from memorability.scoring.results import Score, best_apart
from memorability.study.params.targets import Target

_FRAME, _COLUMNS = 2048, 1500
_EDGES_HZ = np.geomspace(40, RATE / 2, 161)


def save_timeline(result: Score, target: Target, stem: Path, report: OnError) -> None:
    try:
        guard = Guard(stem.parent, ".plots.json")
        with TemporaryDirectory() as scratch:
            save_figure(lambda: timeline(result, target), Path(scratch, "plot"), [".png"])
            guard.add({f"{stem.name}.png": Path(scratch, "plot.png")})
    except (OSError, InputError) as error:
        cause = str(error).replace("--out", "--plot")
        report(InputError(f"{result.file}: its plot could not be saved ({cause})"))


def timeline(result: Score, target: Target) -> Figure:
    decibels, seconds = _spectrogram(Path(result.file), result.windows[-1].end_s)
    figure = new_figure(10, 4)
    back = figure.subplots()
    times = np.linspace(0, seconds, decibels.shape[1] + 1)
    back.pcolormesh(times, _EDGES_HZ, decibels, cmap="Greys", vmin=-70, vmax=25)
    title = writable(Path(result.file).name)
    back.set(yscale="log", xlabel="Time (s)", ylabel="Frequency (Hz)", title=title)
    back.yaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())

    front = back.twinx()
    front.spines["right"].set_visible(True)
    best = best_apart(result.windows, target.name)
    for index, window in enumerate(best if len(result.windows) > 1 and not result.unusual else []):
        label = "" if index else highest(target)
        front.axvspan(window.start_s, window.end_s, color=COLOURS[4], alpha=0.3, label=label)
    centres = np.array([(window.start_s + window.end_s) / 2 for window in result.windows])
    scores = np.array([window.values[target.name] for window in result.windows])
    front.plot(centres, scores, "o-", markersize=3, label=f"predicted {target.label}")
    if (odd := np.array([window.unusual for window in result.windows])).any():
        front.plot(centres[odd], scores[odd], "x", color=COLOURS[1], label="unlike training clips")
    if not result.unusual:
        whole, first = result.targets[target.name], odd.argmin()
        reach = max(whole.high - whole.value, whole.value - whole.low)
        front.errorbar(
            centres[first], scores[first], reach, color=COLOURS[0], capsize=3, label="90% interval"
        )
    if target.is_rate:
        front.set_ylim(min(0, front.get_ylim()[0]), 1.02)  # recognition can be negative
    front.set_ylabel(target.label.capitalize())
    figure.legend(loc="outside lower center", ncols=4)
    return figure


def _spectrogram(path: Path, about_s: float) -> tuple[NDArray, float]:
    """dB below the peak, (bands, columns), and the audio's length. Its size stays bounded."""
    hop = max(256, round(about_s * RATE / _COLUMNS))
    bins = np.round(np.sqrt(_EDGES_HZ[1:] * _EDGES_HZ[:-1]) * _FRAME / RATE).astype(int)
    held, total, start, columns = np.zeros(0, np.float32), 0, 0, []
    for block in decode_blocks(path, rate=RATE):
        held, total = np.concatenate([held[-_FRAME:], block]), total + len(block)
        if start + _FRAME <= total:
            frames = sliding_window_view(held[start - total :], _FRAME)[::hop]
            columns.append(np.abs(np.fft.rfft(frames * np.hanning(_FRAME)))[:, bins])
            start += hop * len(frames)
    magnitude = np.concatenate(columns).T + 1e-12
    return 20 * np.log10(magnitude / magnitude.max()), total / RATE
