"""Run the protocol on one data set, and keep its scores."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from memorability.core.files import write_json
from memorability.core.tables import write_csv
from memorability.hits import names
from memorability.hits.catalogue import Catalogue
from memorability.hits.copies import song_codes
from memorability.hits.experiment import run_experiment
from memorability.hits.feature_sets import Sets, musical_sets, read_audio
from memorability.hits.future import try_the_future
from memorability.hits.groups import Groups
from memorability.hits.held_out import hold_out
from memorability.hits.scores import evidence
from memorability.study.params.hits import Protocol


def write_scores(
    catalogue: Catalogue, protocol: Protocol, folder: Path, tables: Mapping[str, Path] | None = None
) -> None:
    """`tables` gives the feature table of each extractor that is to be a feature set."""
    titles, importance = pd.DataFrame(columns=["probability"]), pd.DataFrame(columns=["feature"])
    forecast = None
    # One BLAS thread sums in one order, so the core count cannot change a byte.
    with threadpool_limits(1):
        sets, groups = sets_and_groups(catalogue, folder, tables or {})
        findings = run_experiment(catalogue, sets, groups, protocol)
        if sets and names.HIT in set(findings.labels["label"]):
            is_hit = catalogue.labels[names.HIT].to_numpy()
            held = hold_out(sets, is_hit, groups, protocol.seed)
            importance = held.importance
            titles = catalogue.identities.assign(hit=is_hit.astype(int)).join(held.titles)
            titles = titles.assign(
                song=groups.songs, group=groups.codes, verdict=evidence(findings.labels, sets)
            )
            forecast = held.summary | {"future": try_the_future(catalogue, sets, groups, protocol)}
    write_csv(folder / names.LABEL_SCORES, findings.labels)
    write_csv(folder / names.CLAIM_SCORES, findings.claim)
    write_csv(folder / names.IMPORTANCE, importance)
    write_csv(folder / names.HELD_OUT, titles)
    write_json(folder / names.SUMMARY, {"format": 2} | findings.summary | {"forecast": forecast})


def sets_and_groups(
    catalogue: Catalogue, folder: Path, tables: Mapping[str, Path]
) -> tuple[Sets, Groups]:
    audio = read_audio(folder, catalogue)
    sets = musical_sets(catalogue, audio, tables)
    features = [sets[name].values for name in names.COMPARED if name in sets]
    songs = song_codes(catalogue, features, [] if audio is None else audio["recording"].tolist())
    return sets, Groups.of(catalogue, songs)
