"""Tables with a row for each rater, and noise ceilings against simulated truth."""

import numpy as np
import pandas as pd
import pytest
from studies.support import init, label, scored

from memorability.errors import InputError
from memorability.study.inputs import StudyTables
from memorability.study.manifest import open_manifest
from memorability.study.measures.ceilings import study_ceilings
from memorability.study.params.study import Data


def rated(seed=0, clips=12, each=5, pool=5, noise=1.0):
    """Each clip's true value, and ratings of it by `each` of a `pool` of raters with habits."""
    rng = np.random.default_rng(seed)
    truth, habits = rng.normal(size=clips), rng.normal(0, 0.5, pool)
    clip = np.repeat(np.arange(clips), each)
    rater = np.concatenate([rng.choice(pool, each, replace=False) for _ in range(clips)])
    calm = (truth[clip] + habits[rater] + rng.normal(0, noise, len(clip))).round(2)
    return truth, pd.DataFrame(
        {"participant": rater, "file": [f"{at}.wav" for at in clip], "calm": calm}
    )


@pytest.mark.parametrize(
    ("change", "options"),
    [
        (lambda table: table, ""),
        (lambda table: table.assign(id=range(60), timestamp=range(10**9, 10**9 + 60)), ""),
        (
            lambda table: table.assign(group=table["participant"] % 2).sample(
                frac=1, random_state=0
            ),
            "",
        ),
        (lambda table: table.drop(columns="participant"), ""),
        (lambda table: table.rename(columns={"participant": "Who"}), "--rater Who"),
    ],
)
def test_a_row_for_each_rater_gives_mean_ratings_and_a_ceiling(tmp_path, change, options):
    table = rated()[1]
    _, printed = init(tmp_path, f"--target calm {options}", change(table))
    assert "60 rows of raters' answers are averaged into 12 clips." in printed
    labels = label(tmp_path)
    assert list(labels["calm"]) == pytest.approx(list(table.groupby("file")["calm"].mean()))
    assert labels["group"].nunique() == 12
    [ceiling] = pd.read_csv(tmp_path / "study/results/ceilings.csv").itertuples()
    assert (ceiling.target, ceiling.n_raters) == ("calm", 5)
    assert f"noise ceiling {ceiling.noise_ceiling:.2f}" in printed


def test_a_slip_in_one_raters_row_does_not_undo_the_grouping(tmp_path):
    artists = [f"Band {row // 10}" for row in range(59)] + ["Bnad 5"]
    init(tmp_path, "--target calm", rated()[1].assign(artist=artists))
    assert label(tmp_path)["group"].nunique() == 6


def test_one_id_for_two_sounds_is_not_averaged(tmp_path):
    rated()[1].assign(clip_id=["a"] * 10 + [*"bcdef"] * 10).to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(InputError, match="row 7: the id 'a' is also in"):
        open_manifest(tmp_path / "a.csv", ratings=["calm"])


@pytest.mark.parametrize("published", ["rows", "means"])
@pytest.mark.parametrize(("each", "pool", "noise"), [(4, 4, 1), (6, 60, 1), (20, 200, 3)])
def test_the_ceiling_is_what_the_true_values_reach(tmp_path, published, each, pool, noise):
    data, errors = Data(name="", clips=str(tmp_path / "a.csv"), ratings=["calm"]), []
    for seed in range(4):
        truth, table = rated(seed, 200, each, pool, noise)
        means = table.groupby("file", sort=False)["calm"].agg(calm="mean", calm_sd="std", n="size")
        (table if published == "rows" else means.reset_index()).to_csv(data.clips, index=False)
        [ceiling] = study_ceilings(StudyTables(data), seed)["noise_ceiling"]
        errors.append(ceiling - np.corrcoef(truth, means["calm"])[0, 1])
    # An SD holds the raters' habits, which are no noise where the same raters heard every clip.
    understated = published == "means" and each == pool
    assert (-0.08 < np.mean(errors) < 0) if understated else (abs(np.mean(errors)) < 0.04)


def test_a_score_and_its_count_of_trials_give_a_ceiling(tmp_path):
    rng = np.random.default_rng(0)
    truth = rng.uniform(0.4, 0.9, 1000)
    table = scored(1000, score=rng.binomial(15, truth) / 15, n_trials=15)
    table.to_csv(tmp_path / "a.csv", index=False)
    tables = StudyTables(Data(name="", clips=str(tmp_path / "a.csv")))
    [ceiling] = study_ceilings(tables, 0)["noise_ceiling"]
    assert ceiling == pytest.approx(np.corrcoef(truth, table["score"])[0, 1], abs=0.03)
