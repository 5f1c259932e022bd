"""The work of `memorability.compare`, and of the command of that name."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from memorability.audio.decode import decode
from memorability.audio.format import RATE
from memorability.core.files import replacing
from memorability.core.guard import check_page
from memorability.core.progress import progress
from memorability.errors import AudioError, InputError
from memorability.models.evaluation.chances import chance_above, chances_of_best
from memorability.scoring.api import OnError, distinct_names, expand, reporting
from memorability.scoring.comparing.recording import Recording
from memorability.scoring.comparing.results import Candidate, Comparison, Teaser
from memorability.scoring.comparing.teasers import teasers as find_teasers
from memorability.scoring.comparing.verdict import display_names, verdict
from memorability.scoring.explain import Explainer
from memorability.scoring.loading import AnyPath, load_model
from memorability.scoring.model import Accuracy, Model
from memorability.scoring.scorer import Scorer
from memorability.study.measures.listeners import ListenerTest

MOST_CANDIDATES, LONGEST_MINUTES = 200, 15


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
    if out is not None:
        from memorability.scoring.comparing import page

        check_page(Path(out))
    with reporting(on_error, comparison) as report:
        paths = list({path.resolve(): path for path in expand(files, report)}.values())
        if len(paths) > MOST_CANDIDATES:
            raise InputError(
                f"there are {len(paths)} files, and compare takes {MOST_CANDIDATES}. "
                "Shortlist them with `memorability predict --csv`"
            )
        stems, shown = distinct_names(paths), display_names(paths, names)
        comparison.test = read_test(paths) if read_test else None
        for path in progress(paths, "files"):
            try:
                candidate, widenings[str(path)] = _judged(path, shown[str(path)], scorer)
            except AudioError as error:
                report(error)
                continue
            if teasers is not None and candidate.teasers:
                saved = _saved(candidate.teasers, path, Path(teasers) / stems[path], report)
                candidate = replace(candidate, teasers=saved)
            comparison.append(candidate)
        ranked = [
            one
            for is_track in (False, True)
            for one in _ranked(
                [one for one in comparison if one.is_track == is_track and not one.unusual],
                widenings,
                model.predictor().accuracy,
            )
        ]
        comparison[:] = ranked + [one for one in comparison if one.unusual]
        if comparison.test:
            comparison[:] = _tested(comparison, comparison.test)
        comparison.headline, comparison.verdict = verdict(comparison, model)
        if out is not None and comparison:
            try:
                page.write(comparison, model, Path(out), title=title, client=client, notes=notes)
            except OSError as error:
                report(InputError(f"{out}: the page could not be saved ({error.strerror})"))
    return comparison


def _judged(path: Path, name: str, scorer: Scorer) -> tuple[Candidate, float]:
    """A candidate with no rank yet, and the widening of its interval."""
    samples = decode(path, rate=RATE, until_s=60 * LONGEST_MINUTES + 1)
    if len(samples) > 60 * LONGEST_MINUTES * RATE:
        raise AudioError(f"{path}: it is longer than compare's limit of {LONGEST_MINUTES} minutes")
    explainer = Explainer(scorer, scorer.model.predictor())
    score = scorer.score(path, listener=explainer.listen)
    explanation, is_track = explainer.explain(score, moments=False), len(score.windows) > 1
    # A model of whole tracks moves its windows to the track's value, so teasers move alike.
    assert explainer.best is not None
    raw = explainer.best.window
    shift = next(one.score for one in score.windows if one.start_s == raw.start_s) - raw.score
    has_teasers = is_track and not score.unusual
    candidate = Candidate(
        file=score.file,
        name=name,
        is_track=is_track,
        rank=None,
        p_best=None,
        p_beats={},
        target=score.target,
        value=score.score,
        low=score.low,
        high=score.high,
        percentile=score.percentile,
        unusual=score.unusual,
        extrapolated=score.extrapolated,
        reasons=explanation.reasons,
        traits=explanation.traits,
        accounts_for=explanation.accounts_for,
        windows=score.windows,
        teasers=find_teasers(path, samples, scorer, shift) if has_teasers else [],
        listeners=None,
    )
    return candidate, score.targets[score.target].widening


def _ranked(
    found: list[Candidate], widenings: Mapping[str, float], accuracy: Accuracy
) -> list[Candidate]:
    if not (found := sorted(found, key=lambda one: -one.value)):
        return []
    values, wider = np.array([(one.value, widenings[one.file]) for one in found]).T
    sharpness, doubt = accuracy.sharpness, accuracy.doubt
    best = chances_of_best(values, sharpness / np.sqrt(np.mean(wider**2)), doubt)
    beats = chance_above(values[:, None] - values, sharpness, np.hypot.outer(wider, wider), doubt)
    return [
        replace(
            one,
            rank=row + 1,
            p_best=round(float(best[row]), 4),
            p_beats={
                other.file: round(float(chance), 4)
                for other, chance in zip(found, beats[row], strict=True)
                if other is not one
            },
        )
        for row, one in enumerate(found)
    ]


def _tested(found: list[Candidate], test: ListenerTest) -> list[Candidate]:
    """With what listeners made of them, and in that order."""
    heard = dict(zip(test.excerpts, test.outcome.candidates, strict=True))
    if lost := heard.keys() - {one.file for one in found}:
        raise InputError(f"{min(lost)}: listeners heard it, and it cannot be shown. Leave it out")
    leader = list(heard)[test.outcome.leader]
    return sorted(
        (replace(one, listeners=heard.get(one.file)) for one in found),
        key=lambda one: (one.file != leader, -one.listeners.value if one.listeners else 1),
    )


def _saved(teasers: list[Teaser], path: Path, stem: Path, report: OnError) -> list[Teaser]:
    """A file that is there already stays as it is."""
    recording, saved = Recording.read(path), []
    for number, teaser in enumerate(teasers, 1):
        file = stem.with_name(f"{stem.name} teaser {number} at {teaser.start_s:.1f} s.wav")
        content = recording.faded(teaser.start_s, teaser.end_s).wav()
        try:
            if file.exists() and file.read_bytes() != content:
                raise FileExistsError(0, "another file has that name")
            with replacing(file) as scratch:
                scratch.write_bytes(content)
            teaser = replace(teaser, saved_as=str(file))
        except OSError as error:
            report(InputError(f"{file}: the teaser could not be saved ({error.strerror})"))
        saved.append(teaser)
    return saved
