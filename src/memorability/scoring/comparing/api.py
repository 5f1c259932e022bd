"""The work of `memorability.compare`, and of the command of that name."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby, product
from pathlib import Path

import numpy as np

from memorability.audio.decode import decode
from memorability.audio.format import RATE
from memorability.core.guard import check_page
from memorability.core.names import writable
from memorability.core.progress import progress
from memorability.errors import AudioError, InputError
from memorability.models.evaluation.chances import chance_above, chances_of_best
from memorability.scoring.api import OnError, distinct_names, expand, reporting
from memorability.scoring.comparing.teasers import find_teasers, save_teasers
from memorability.scoring.comparing.verdict import Candidate, Comparison, of_listeners
from memorability.scoring.explain import Explainer
from memorability.scoring.model import Model
from memorability.scoring.model_file import AnyPath, load_model
from memorability.scoring.output import printable
from memorability.scoring.scorer import Scorer
from memorability.study.measures.listeners import ListenerTest

MOST_CANDIDATES, LONGEST_MINUTES = 200, 15
_AS_IN_SCORE = ("file", "target", "low", "high", "percentile", "unusual", "extrapolated", "windows")


def compare(
    files: AnyPath | Iterable[AnyPath],
    *,
    target: str | None = None,
    out: AnyPath | None = None,
    teasers: AnyPath | None = None,
    read_test: Callable[[Sequence[Path]], ListenerTest] | None = None,
    title: str = "",
    client: str = "",
    notes: str = "",
    names: Mapping[str, str] = {},
    model: AnyPath | Model | None = None,
    encoder: str | None = None,
    trust_code: bool = False,
    on_error: OnError | None = None,
) -> Comparison:
    """`read_test` gives what listeners made of the files. The game's code lies apart from this."""
    model = load_model(model, trust_code=trust_code).ranking(target)
    scorer, comparison, widenings = Scorer(model, encoder), Comparison(), {}
    comparison.model = model
    if out is not None:
        check_page(Path(out))
    with reporting(on_error, comparison) as report:
        paths = list({path.resolve(): path for path in expand(files, report)}.values())
        if len(paths) > MOST_CANDIDATES:
            raise InputError(
                f"there are {len(paths)} files, and compare takes {MOST_CANDIDATES}. "
                "Shortlist them with `memorability predict --csv`"
            )
        stems, shown = distinct_names(paths), display_names(paths, names)
        comparison.test = test = read_test(paths) if read_test else None
        for path in progress(paths, "files"):
            try:
                candidate, widenings[str(path)] = _judged(path, shown[path], scorer)
            except AudioError as error:
                report(error)
                continue
            if teasers is not None and candidate.teasers:
                save_teasers(candidate.teasers, path, Path(teasers) / stems[path], report)
            comparison.append(candidate)
        comparison[:] = _ranked(comparison, widenings, model)
        if test:
            _add_listeners(comparison, test)
        said = of_listeners(test, comparison[0]) if test else comparison.guess()
        comparison.headline, comparison.verdict = said
        if out is not None and comparison:
            from memorability.scoring.comparing import page

            try:
                page.write(comparison, Path(out), title=title, client=client, notes=notes)
            except OSError as error:
                report(InputError(f"{out}: the page could not be saved ({error.strerror})"))
    return comparison


def display_names(paths: Sequence[Path], chosen: Mapping[str, str]) -> dict[Path, str]:
    """Unless one is `chosen`, only as much of a file's path as tells it from the others."""
    names = {path: str(path) for path in paths}
    deepest = max((len(path.parts) for path in paths), default=0)
    for depth, part in product(range(deepest, 0, -1), ("name", "stem")):
        tails = {path: "/".join([*path.parts[-depth:-1], getattr(path, part)]) for path in paths}
        counts = Counter(tails.values())
        names |= {path: tail for path, tail in tails.items() if counts[tail] == 1}
    for key, name in chosen.items():
        meant = [one for one in paths if one.resolve() == Path(key).resolve()]
        meant = meant or [one for one in paths if key in (one.name, one.stem)]
        if len(meant) != 1 or not name.strip():
            raise InputError(
                f"--name takes FILE=NAME for one of the files, and {key!r} fits {len(meant)}"
                + ", with no name" * (not name.strip())
            )
        names[meant[0]] = name.strip()
    return {path: printable(writable(name)) for path, name in names.items()}


def _judged(path: Path, name: str, scorer: Scorer) -> tuple[Candidate, float]:
    """A candidate with no rank yet, and the widening of its interval."""
    samples = decode(path, rate=RATE, until_s=60 * LONGEST_MINUTES + 1)
    if len(samples) > 60 * LONGEST_MINUTES * RATE:
        raise AudioError(f"{path}: it is longer than compare's limit of {LONGEST_MINUTES} minutes")
    explainer = Explainer(scorer, scorer.model.predictor())
    score = scorer.score(path, listen=explainer.listen)
    why = explainer.explain(score, moments=False)
    candidate = Candidate(
        name=name,
        is_track=len(score.windows) > 1,
        value=score.score,
        **{key: getattr(score, key) for key in _AS_IN_SCORE},
        **{key: getattr(why, key) for key in ("reasons", "traits", "accounts_for")},
    )
    if candidate.is_track and not score.unusual:
        # A model of whole tracks moves its windows to the track's value, so teasers move alike.
        assert explainer.best is not None
        raw = explainer.best.window
        shift = next(one.score for one in score.windows if one.start_s == raw.start_s) - raw.score
        candidate.teasers = find_teasers(path, samples, scorer, shift)
    return candidate, score.targets[score.target].widening


def _ranked(found: list[Candidate], widenings: dict[str, float], model: Model) -> list[Candidate]:
    """The short sounds and the tracks, each ranked among their kind, and then the unusual."""
    judged = sorted((one for one in found if not one.unusual), key=lambda x: (x.is_track, -x.value))
    sharpness, doubt = model.predictor().accuracy.sharpness, model.predictor().accuracy.doubt
    for ranking in (list(kind) for _, kind in groupby(judged, lambda one: one.is_track)):
        values, wider = np.array([(one.value, widenings[one.file]) for one in ranking]).T
        best = chances_of_best(values, sharpness / np.sqrt(np.mean(wider**2)), doubt)
        for row, one in enumerate(ranking):
            beats = chance_above(one.value - values, sharpness, np.hypot(wider[row], wider), doubt)
            one.rank, one.p_best = row + 1, round(float(best[row]), 4)
            one.p_beats = dict(zip([x.file for x in ranking], beats.round(4).tolist(), strict=True))
            del one.p_beats[one.file]
    return judged + [one for one in found if one.unusual]


def _add_listeners(found: list[Candidate], test: ListenerTest) -> None:
    """What listeners made of each, and their order."""
    heard = dict(zip(test.excerpts, test.outcome.candidates, strict=True))
    if lost := heard.keys() - {one.file for one in found}:
        raise InputError(f"{min(lost)}: listeners heard it, and it cannot be shown. Leave it out")
    for one in found:
        one.listeners = heard.get(one.file)
    leader = list(heard)[test.outcome.leader]
    found.sort(key=lambda one: (one.file != leader, -one.listeners.value if one.listeners else 1))
