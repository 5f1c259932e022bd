"""The verdict in plain words. Every sentence is computed from the scores."""

from typing import Any

import pandas as pd

from memorability.hits.names import ALPHA, INCOMPLETE, LEARNT, NO_EVIDENCE, UNLIKE
from memorability.hits.report.results import ABSENT, HitScores, musical, words
from memorability.hits.scores import area_under_roc
from memorability.hits.sheet import listing

# One feature does most of the work from this share of the full model's gain over chance.
_MOST = 0.75
# The share of titles that may lack an artist, or be reissues, before that is a doubt.
_FEW = 0.1
# Hits were sampled apart if artists have both kinds at under this share of the rate by chance, or
# if the date alone gives an area under the ROC curve this far from a half.
_HARDLY_ANY, _DATE_TELLS = 0.2, 0.2


def short(results: HitScores) -> list[str]:
    """Any doubts, the headline, which titles are hits, why, and whether it holds for the future."""
    if results.popularity.empty:
        return list(filter(None, [headline(results), _other_labels(results)]))
    rest = results.summary.get("hits"), _why(results), _future(results)
    return list(filter(None, [*_doubts(results), headline(results), *rest]))


def headline(results: HitScores) -> str:
    scored = results.popularity
    acoustic = musical(scored)
    if scored.empty:
        return f"Popularity is {ABSENT} or too rare here, so only the other labels are tested."
    if acoustic.empty:
        return "There is no audio and no supplied feature, so the music itself is not tested."
    best = _best(acoustic)
    if not best.found:
        return (
            f"There is no evidence here that popularity can be learnt from {_origin(acoustic)}. "
            f"The nearest is {_score(best)}."
        )
    return (
        f"Popularity can be learnt from {_origin(acoustic[acoustic['found']])}: the classifier "
        f"gets {(best.min_f - best.chance) / (1 - best.chance):.0%} of the way from chance to a "
        f"perfect score. That is for {_score(best)}."
    )


def findings(results: HitScores, views: pd.DataFrame | None) -> list[str]:
    """What supports or limits the headline."""
    lines = [
        None if results.popularity.empty else _other_labels(results),
        *(_other_set(results, features) for features in ("human", "lyrics", "dummy")),
        _oracle_trap(results),
        _earlier_claim(results),
        _memorability(views),
        _copies(results),
        None
        if _doubts(results) and _artists(results)
        else _artists(results) or _kept_apart(results),
        *results.summary.get("notes", ()),
        _unused(results),
    ]
    return [line for line in lines if line]


def on_scores(scored: pd.DataFrame) -> list[str]:
    by_verdict = scored["verdict"].value_counts()
    if NO_EVIDENCE in by_verdict:
        return [
            "There is no evidence that these features tell hits from other songs, so every new "
            f"song gets the catalogue's share of hits, {scored['probability'].iloc[0]:.2f}."
        ]
    lines = [f"New songs with a probability: {by_verdict.get(LEARNT, 0):,} of {len(scored):,}."]
    if UNLIKE in by_verdict:
        beyond = scored.loc[scored["verdict"] == UNLIKE, "outside_range"].mode()[0]
        lines.append(
            f"No probability for {by_verdict[UNLIKE]:,}, far from the catalogue's values, most "
            f"often in {beyond}. Are the units the same?"
        )
    if INCOMPLETE in by_verdict:
        lines.append(f"No probability for {by_verdict[INCOMPLETE]:,} with a feature missing.")
    if known := scored["in_catalogue"].sum():
        lines.append(f"Already in the catalogue, and scored by a model without them: {known:,}.")
    tested = scored[scored["in_catalogue"] == 0].filter(["hit", "probability"]).dropna()
    if "hit" in tested and len(tested):
        is_hit, said = tested["hit"].to_numpy(bool), tested["probability"].to_numpy()
        line = (
            f"Accuracy on the {len(tested):,} songs that are new and whose popularity is given: "
            f"{(is_hit == (said > 0.5)).mean():.0%}, where one answer for all gives "
            f"{max(is_hit.mean(), 1 - is_hit.mean()):.0%}."
        )
        if is_hit.any() and not is_hit.all():
            line += f" The area under the ROC curve is {area_under_roc(is_hit, said):.2f}."
        lines.append(line)
    return lines


def _doubts(results: HitScores) -> list[str]:
    """What could have made a finding without the music. With no finding, there is none to doubt."""
    found = musical(results.popularity)["found"].any()
    doubts = [_artists(results), _sampled_apart(results)] if found else []
    return [f"Doubt: {line}" for line in [*doubts, _reissues(results)] if line]


def _sampled_apart(results: HitScores) -> str | None:
    summary, signs = results.summary, []
    both, by_chance = (summary.get(f"artists_with_both{end}", 0) for end in ("", "_by_chance"))
    if both + 1 < _HARDLY_ANY * by_chance:
        signs.append(f"only {both:,} artists have both kinds, where chance gives {by_chance:,}")
    if abs((area := summary.get("date_auc", 0.5)) - 0.5) >= _DATE_TELLS:
        signs.append(
            f"the date alone gives an area under the ROC curve of {max(area, 1 - area):.2f}"
        )
    if results.popularity.query("features == 'dummy'")["found"].any():
        signs.append("even the letters of a title tell them apart")
    if not signs:
        return None
    return (
        f"Hits and other titles may have been sampled apart: {'; '.join(signs)}. The model may "
        "then learn their source, era, language or genre, and not what makes a hit."
    )


def _reissues(results: HitScores) -> str | None:
    forecast = results.summary["forecast"] or {}
    test = forecast.get("future") or {}
    later = test.get("later")
    if not (
        later
        and _passes(later)
        and _passes(test["new_artists"] if results.summary["artists"] else later)
    ):
        return None
    if (share := test.get("reissues", 0)) >= _FEW:
        sign = f"{share:.0%} of the later titles are plainly old songs, and were left out"
    elif round(later["auc"], 2) > round(forecast["auc"], 2):
        sign = (
            f"the later titles are easier to tell ({later['auc']:.2f}) than titles held out at "
            f"random ({forecast['auc']:.2f})"
        )
    else:
        return None
    return f"The dates may be those of reissues: {sign}. Give each song's first release."


def _origin(rows: pd.DataFrame) -> str:
    origins = {"supplied" if "supplied" in name else "audio" for name in rows["features"]}
    return f"the {' and '.join(sorted(origins))} features"


def _best(rows: pd.DataFrame) -> pd.Series:
    return rows.sort_values(["p_value", "lift"], ascending=[True, False], kind="stable").iloc[0]


def _score(row: pd.Series) -> str:
    return (
        f"{row.label} from the {words(row.features)} set: min-F {row.min_f:.2f}, where chance "
        f"gives {row.chance:.2f} (corrected p = {row.p_value:.3f})"
    )


def _other_labels(results: HitScores) -> str | None:
    if results.others.empty:
        return "No other label shows what the method can learn from these titles."
    rows = musical(results.others)
    if rows.empty:
        return None
    alone = rows.loc[rows["p_uncorrected"] <= ALPHA, "label"].nunique()
    return (
        f"Of {rows['label'].nunique()} other labels, {_origin(rows)} find "
        f"{rows.loc[rows['found'], 'label'].nunique()}, or {alone} before the correction for "
        f"their number. The clearest is {_score(_best(rows))}."
    )


def _other_set(results: HitScores, features: str) -> str | None:
    rows = results.popularity[results.popularity["features"] == features]
    if rows.empty:
        return None
    if not rows["found"].any():
        return f"The {words(features)} set does not predict popularity."
    return f"Popularity goes with the {words(features)} set. The clearest is {_score(_best(rows))}."


def _oracle_trap(results: HitScores) -> str | None:
    unfound = results.labels[~results.labels["found"]]
    if not (beating := unfound[unfound["gain"] > 0]).size:
        return None
    return (
        f"Beating the oracle proves little. Of the {len(unfound)} classifiers that fail the "
        f"permutation test, {len(beating)} still beat it, by {beating['gain'].mean():.1f} points "
        "on average: one that is trained on a balanced subset says true more often."
    )


def _earlier_claim(results: HitScores) -> str | None:
    rows = results.claim[~results.claim["features"].isin(["human", "dummy"])]
    if rows.empty:
        return None
    best = rows.loc[rows["auc"].idxmax()]
    passed = int((rows["p_value"] <= ALPHA).sum())
    return (
        f"On the earlier claim's terms, {passed} of {len(rows)} classifiers find hits from the "
        f"music or lyrics. The largest area under the ROC curve is {best.auc:.2f}, where "
        f"chance gives 0.50 ({best.classifier} on the {words(best.features)} set, corrected "
        f"p = {best.p_value:.3f})."
    )


def _memorability(views: pd.DataFrame | None) -> str | None:
    if views is None:
        return None
    (row,) = views.itertuples()
    if row.p_value > ALPHA:
        answer = "There is no evidence that memorability goes with views"
    else:
        answer = f"More memorable clips have {'more' if row.spearman > 0 else 'fewer'} views"
    return (
        f"{answer}: Spearman {row.spearman:.2f} over {row.n} clips (95% interval "
        f"{row.ci_low:.2f} to {row.ci_high:.2f}, p = {row.p_value:.3f})."
    )


def _copies(results: HitScores) -> str | None:
    titles, songs = results.summary["titles"], results.summary["songs"]
    if titles == songs:
        return None
    return (
        f"{titles - songs:,} of the {titles:,} titles look like a copy or version of another. "
        "A song's copies lie on one side of every halving."
    )


def _artists(results: HitScores) -> str | None:
    """Why an artist may lie on both sides, if one may."""
    summary = results.summary
    if both := summary["artists_on_both_sides"]:
        cause = (
            f"Duets and shared albums chain most titles together, so up to {both:,} artists or "
            "albums lie on both sides of a halving"
        )
    elif not summary["artists"]:
        cause = "No artist is named, so one artist's titles can lie on both sides of a split"
    elif (blank := summary.get("titles_with_no_artist", 0)) > _FEW * summary["titles"]:
        cause = f"{blank:,} titles name no artist, so one artist's can lie on both sides of a split"
    else:
        return None
    return f"{cause}. That can raise the scores and lower the p-values."


def _kept_apart(results: HitScores) -> str:
    summary = results.summary
    albums = ", and each album," * ("album" in summary.get("kept_together", ()))
    line = f"Each of the {summary['artists']:,} artists{albums} lies on one side of every halving."
    if aside := summary["duets_set_aside"]:
        line += f" For that, up to {aside:,} titles that would join the sides are left out of each."
    if blank := summary.get("titles_with_no_artist"):
        line += f" Titles that name no artist: {blank:,}."
    return line


def _unused(results: HitScores) -> str | None:
    unused = results.summary["unused_columns"]
    hint = "" if results.has("supplied") else " To learn from some, name them with --features."
    return f"Columns not used: {listing(unused)}.{hint}" if unused else None


def _why(results: HitScores) -> str | None:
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


def _future(results: HitScores) -> str | None:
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
    scores = f"{_area(later)} on {later['titles']:,} later titles"
    if new and new["titles"] < later["titles"]:
        scores += f", and {_area(new)} on the {new['titles']:,} by new artists"
    return (
        f"{_on_the_future(results, later, new)}: trained on the {test['trained_on']:,} titles "
        f"before {test['from']}, the model gets an area under the ROC curve of {scores}.{undated}"
    )


def _on_the_future(results: HitScores, later: dict[str, Any], new: dict[str, Any] | None) -> str:
    if not _passes(later):
        return "There is no evidence that the past tells the future's hits"
    if results.summary["artists"] and not _passes(new):
        return "The past may tell the future's hits only through the artists that it knows"
    if _reissues(results):
        return "With its dates in doubt, the test on the future settles nothing"
    if not results.explains:
        return "The test on the future passes, but alone that may be luck"
    if not results.summary["artists"]:
        return "The past tells the future's hits, perhaps through artists, who are not named"
    return "The past tells the future's hits"


def _passes(test: dict[str, Any] | None) -> bool:
    return bool(test and test["p_value"] <= ALPHA)


def _area(test: dict[str, Any]) -> str:
    return f"{test['auc']:.2f} (p = {test['p_value']:.3f})"
