"""`memorability.predict`, which the command of that name calls too."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from memorability.audio.decode import audio_files
from memorability.audio.format import CLIP_SECONDS
from memorability.core.files import digest
from memorability.core.progress import progress
from memorability.errors import AudioError, InputError
from memorability.scoring.explain import Explainer
from memorability.scoring.model import Model
from memorability.scoring.model_file import AnyPath, load_model
from memorability.scoring.results import Score
from memorability.scoring.scorer import Scorer

OnError = Callable[[InputError], None]
SHORTEST_HOP_S = 0.5


def predict(
    files: AnyPath | Iterable[AnyPath],
    *,
    model: AnyPath | Model | None = None,
    encoder: str | None = None,
    hop_s: float = CLIP_SECONDS,
    explain: bool = False,
    target: str | None = None,
    plot: AnyPath | None = None,
    trust_code: bool = False,
    on_error: OnError | None = None,
    on_result: Callable[[Score], None] = lambda result: None,
) -> list[Score]:
    """Score audio or video files, and those in folders. Each result names its file.

    Up to 12 s is one clip; longer audio is scored in 5 s windows, `hop_s` seconds apart. `plot`
    names a folder for one timeline a file, and `target` what is explained and plotted. `encoder`
    names a local copy of the model's encoder. `on_result` gets each result as soon as it is ready.

    A bad file or a failed plot goes to `on_error`, and the others are scored. With no `on_error`
    it gives a warning, or raises `AudioError` if nothing could be scored.
    """
    if not SHORTEST_HOP_S <= hop_s <= CLIP_SECONDS:
        raise InputError(f"the hop is {hop_s:g} s; it must be {SHORTEST_HOP_S} to {CLIP_SECONDS} s")
    scorer = Scorer(load_model(model, trust_code=trust_code), encoder)
    predictor = scorer.model.predictor(target)
    results: list[Score] = []
    with reporting(on_error, results) as report:
        paths = expand(files, report)
        plot_names = distinct_names(paths)
        for path in progress(paths, "files"):
            explainer = Explainer(scorer, predictor)
            try:
                result = scorer.score(path, hop_s, explainer.listen if explain else None)
            except AudioError as error:
                report(error)
                continue
            if explain:
                result = replace(result, explanation=explainer.explain(result))
            results.append(result)
            on_result(result)
            if plot is not None:
                from memorability.scoring.timeline import save_timeline

                save_timeline(result, predictor.target, Path(plot) / plot_names[path], report)
    return results


@contextmanager
def reporting(on_error: OnError | None, results: list) -> Iterator[OnError]:
    """With no `on_error`, errors become warnings, or one exception if no result came."""
    errors: list[InputError] = []
    yield on_error or errors.append
    if errors and not results:
        raise AudioError("\n".join(map(str, errors)))
    for problem in errors:
        warnings.warn(str(problem), stacklevel=4)


def expand(files: AnyPath | Iterable[AnyPath], report: OnError) -> list[Path]:
    paths = []
    for path in map(Path, [files] if isinstance(files, str | os.PathLike) else files):
        found = audio_files(path) if path.is_dir() else [path]
        if not found:
            report(AudioError(f"{path}: the folder holds no audio or video files"))
        paths += found
    return paths


def distinct_names(paths: list[Path]) -> dict[Path, str]:
    """Files that share a name must not share an output."""
    first: dict[str, Path] = {}
    return {
        path: path.name
        if first.setdefault(path.name.casefold(), path) == path
        else f"{path.name}.{digest(path)[:6]}"
        for path in paths
    }
