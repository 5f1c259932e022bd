"""What `hits` claims, held against simulated catalogues that it reads from files like any other."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from measurements.claim_rows import Row, write_rows
from memorability.hits.catalogue import Catalogue, load_catalogue
from memorability.hits.experiment import run_experiment, sets_and_groups
from memorability.hits.feature_sets import Sets
from memorability.hits.forecast import Forecast
from memorability.hits.future import try_the_future
from memorability.hits.groups import Groups
from memorability.hits.names import ALPHA, LEARNT
from memorability.study.params.hits import CatalogueSpec, Protocol

_FEATURES = 6
# Fewer halvings and shuffles than the defaults, to afford enough runs.
_PROTOCOL = Protocol(splits=4, permutations=99)


@dataclass(frozen=True)
class Case:
    """`effect` is the share of popularity's variance that the first feature explains.

    `told_by` is how the table gives its groups away: by `artist`, by an artist on their `first`
    row alone, by `album`, or only as `copies` with nearly equal features.
    """

    words: str
    titles: int
    groups: int
    runs: int
    effect: float = 0.0
    told_by: str = "artist"

    def drawn(self) -> Iterator[tuple[Catalogue, Sets, Groups]]:
        with TemporaryDirectory() as scratch:
            file = Path(scratch) / "catalogue.csv"
            for run in range(self.runs):
                self._table(np.random.default_rng([self.titles, self.groups, run])).to_csv(
                    file, index=False
                )
                catalogue = load_catalogue(CatalogueSpec(table=str(file)))
                yield catalogue, *sets_and_groups(catalogue, {})

    def row(self, claim: str, **measures: float) -> Row:
        return Row(f"hits: {claim}", self.words, self.titles, self.groups, self.runs, **measures)

    def test_row(self, claim: str, passed: list[bool]) -> Row:
        measure = "power" if self.effect else "false_positives"
        return self.row(claim, **{measure: float(np.mean(passed))})

    def _table(self, rng: np.random.Generator) -> pd.DataFrame:
        """Groups differ in size, and each has a sound and a following of its own."""
        extra = rng.multinomial(self.titles - self.groups, rng.dirichlet([6] * self.groups))
        group = np.repeat(np.arange(self.groups), 1 + extra)
        own = 0.001 if self.told_by == "copies" else 0.4
        shared, alone = (
            rng.normal(size=(rows, 1 + _FEATURES)) for rows in (self.groups, len(group))
        )
        luck, *features = (np.sqrt(1 - own) * shared[group] + np.sqrt(own) * alone).T
        appeal = np.sqrt(self.effect) * features[0] + np.sqrt(1 - self.effect) * luck
        table = pd.DataFrame(np.round(features, 4).T).add_prefix("feature_")
        names = pd.Series(group).map("Name {}".format)
        told = {
            "artist": {"artist": names},
            "first": {"artist": names.mask(names.duplicated(), "")},
            "album": {"album": names},
            "copies": {},
        }
        return table.assign(
            popularity=1 * (appeal > np.quantile(appeal, 0.6)),
            year=2000 + group % 10,
            **told[self.told_by],
        )


def measure(*, out: Path) -> None:
    with threadpool_limits(1):
        write_rows(out, [row for claims, case in _CASES for row in claims(case)])


def _verdicts(case: Case) -> Iterator[Row]:
    """The verdict and the earlier claim's test, and the intervals of both scores."""
    learnt, passed, min_f, area = [], [], [], []
    for catalogue, sets, groups in case.drawn():
        found = run_experiment(catalogue, sets, groups, _PROTOCOL)
        learnt.append(found.evidence(sets) == LEARNT)
        passed.append((found.claim["p_value"] <= ALPHA).any())
        min_f.append(found.labels.loc[0, ["min_f", "ci_low", "ci_high"]])
        area.append(found.claim.loc[0, ["auc", "ci_low", "ci_high"]])
    yield case.test_row("popularity can be learnt", learnt)
    yield case.test_row("p-value of the earlier claim", passed)
    for name, runs in (("min-F", min_f), ("the AUC", area)):
        value, low, high = np.array(runs, float).T
        # Each score is of held-out titles, so the mean of all runs is what the method truly gets.
        truth, told = value.mean(), np.isfinite(low)
        yield case.row(
            f"95% interval of {name}",
            withheld=1 - told.mean(),
            coverage=((low <= truth) & (truth <= high))[told].mean(),
            width=(high - low)[told].mean() / np.ptp(np.quantile(value, [0.025, 0.975])),
        )


def _future(case: Case) -> Iterator[Row]:
    tests = [(try_the_future(*one, _PROTOCOL) or {}).get("later") for one in case.drawn()]
    passed = [bool(test and test["p_value"] <= ALPHA) for test in tests]
    yield case.test_row("p-value of the test on the future", passed)


def _probabilities(case: Case) -> Iterator[Row]:
    """As `--score` gives them, for the songs of artists that the model has not met."""
    said, came = list[float](), list[bool]()
    for run, (catalogue, sets, groups) in enumerate(case.drawn()):
        is_hit, new = catalogue.is_hit, groups.codes % 2 == 0
        forecast = Forecast(sets, is_hit, groups.codes, ~new, run)
        said.extend(forecast.probabilities(sets, new))
        came.extend(is_hit[new])
    songs = pd.DataFrame({"stated": said, "came_true": came})
    for band, rows in songs.groupby(np.digitize(said, [1 / 3, 2 / 3])):
        name = ("under 1/3", "from 1/3 to 2/3", "over 2/3")[int(str(band))]
        yield case.row(f"probability of a hit, {name}", **dict(rows.mean()))


_CASES = (
    (_verdicts, Case("noise by artist, named on one row alone", 200, 40, 160, told_by="first")),
    (_verdicts, Case("noise by album, with no artists", 120, 20, 160, told_by="album")),
    (_verdicts, Case("noise, with unnamed copies of each song", 210, 100, 100, told_by="copies")),
    (_verdicts, Case("one feature explains half of popularity", 240, 80, 160, effect=0.5)),
    (_future, Case("noise by artist", 200, 60, 200)),
    (_future, Case("one feature explains half of popularity", 200, 60, 50, effect=0.5)),
    (_probabilities, Case("one feature explains half of popularity", 600, 200, 40, effect=0.5)),
)
