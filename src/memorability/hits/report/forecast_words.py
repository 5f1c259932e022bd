"""The sentences on why hits can be told, and on whether the past tells the future."""

from typing import Any

from memorability.hits.names import ALPHA
from memorability.hits.report.results import HitScores

# One feature does most of the work from this share of the full model's gain over chance.
_MOST = 0.75


def why(results: HitScores) -> str | None:
    if not results.explains:
        return None
    forecast = results.summary["forecast"]
    single, table = forecast["single"], results.importance.set_index(["features", "feature"])
    key = single["features"], single["feature"]
    shape = table.loc[key, "hits_have_it"]
    name = results.feature_name(*key)
    name = f"{name} (hits have it {shape})" if shape else f"the best value of {name}"
    most = single["auc"] - 0.5 >= _MOST * (forecast["auc"] - 0.5)
    answer = "One feature does most of the work" if most else "No single feature explains it"
    return (
        f"{answer}: alone, {name} gives an area under the ROC curve of {single['auc']:.2f}, "
        f"against {forecast['auc']:.2f} for all features together and 0.50 for chance."
    )


def future(results: HitScores) -> str | None:
    if not (test := (results.summary["forecast"] or {}).get("future")):
        return None
    undated = f" {test['undated']:,} titles with no year were left out of that test." * bool(
        test["undated"]
    )
    if not (later := test["later"]):
        return (
            "The past could not be tested against the future: too few dated titles, hits or others "
            f"lie on one side.{undated}"
        )
    new = test["new_artists"]
    scores = f"{_score(later)} on {later['titles']:,} later titles"
    if new and new["titles"] < later["titles"]:
        scores += f", and {_score(new)} on the {new['titles']:,} by new artists"
    return (
        f"{_on_the_future(results, later, new)}: trained on the {test['trained_on']:,} titles "
        f"before {test['from']}, the model gets an area under the ROC curve of {scores}.{undated}"
    )


def _on_the_future(results: HitScores, later: dict[str, Any], new: dict[str, Any] | None) -> str:
    if later["p_value"] > ALPHA:
        return "There is no evidence that the past tells the future's hits"
    if results.summary["artists"] and not (new and new["p_value"] <= ALPHA):
        return "The past may tell the future's hits only through the artists that it knows"
    if not results.explains:
        return "The test on the future passes, but alone that may be luck"
    if not results.summary["artists"]:
        return "The past tells the future's hits, perhaps through artists, who are not named"
    return "The past tells the future's hits"


def _score(test: dict[str, Any]) -> str:
    return f"{test['auc']:.2f} (p = {test['p_value']:.3f})"
