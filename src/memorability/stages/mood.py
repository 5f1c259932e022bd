"""Fit the mood part, and record how well it does on its own training set's held-out songs."""

import importlib
from pathlib import Path

from memorability.core.files import write_json
from memorability.features.parts.mood.regression import cross_validated_r2, fit_mood
from memorability.study.params.features import HandcraftedOptions


def fit(*, mood: Path, options: HandcraftedOptions) -> None:
    part = importlib.import_module(f"memorability.features.parts.mood.{options.mood}")
    features, targets = part.training_data(options)
    valence, arousal = cross_validated_r2(features, targets)
    model = {name: array.tolist() for name, array in vars(fit_mood(features, targets)).items()}
    summary = {"songs": len(targets), "r2_valence": valence, "r2_arousal": arousal}
    write_json(mood, {"data": options.mood, **summary, "model": model})
