"""The verdict in plain words. Every sentence is computed from the scores."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from memorability.hits.names import ALPHA, INCOMPLETE, LEARNT, NO_EVIDENCE, UNLIKE, listing
from memorability.hits.results import ABSENT, HitScores, feature_name, musical, words
from memorability.hits.scores import area_under_roc

# One feature does most of the work from this share of the full model's gain over chance.
_MOST = 0.75
# The share of titles that may lack an artist, or be reissues, before that is a doubt.
_FEW = 0.1
# Hits were sampled apart if artists have both kinds at under this share of the rate by chance, or
# if the date alone gives an area under the ROC curve this far from a half.
_HARDLY_ANY, _DATE_TELLS = 0.2, 0.2
_AUC = "area under the ROC curve"


def short(results: HitScores) -> Iterator[str]:
    """Any doubts, the headline, which titles are hits, why, and whether it holds for the future."""
    # With no finding, there is none to doubt.
    doubts = [_on_both_sides(results), _sampled_apart(results)] if _is_learnt(results) else []
    future, reissues = _future(results)
    yield from (f"Doubt: {line}" for line in [*doubts, reissues] if line)
    yield headline(results)
    if results.popularity.empty:
        yield from _other_labels(results)
    yield from filter(None, [results.summary.get("hits"), _why(results), future])


def headline(results: HitScores) -> str:
    if results.popularity.empty:
        return f"Popularity is {ABSENT} or too rare here, so only the other labels are tested."
    if (rows := musical(results.popularity)).empty:
        return "There is no audio and no supplied feature, so the music itself is not tested."
    if not (best := _best(rows)).found:
        return (
            f"There is no evidence here that popularity can be learnt from {_origin(rows)}. "
            f"The nearest is {_score(best)}."
        )
    return (
        f"Popularity can be learnt from {_origin(rows[rows['found']])}: the classifier "
        f"gets {(best.min_f - best.chance) / (1 - best.chance):.0%} of the way from chance to a "
        f"perfect score. That is for {_score(best)}."
    )


def findings(results: HitScores, views: pd.DataFrame | None = None) -> Iterator[str]:
    """What supports or limits the headline."""
    if len(results.popularity):
        yield from _other_labels(results)
    for name in ("human", "lyrics", "dummy"):
        rows = results.popularity[results.popularity["features"] == name]
        if rows["found"].any():
            clearest = _score(_best(rows))
            yield f"Popularity goes with the {words(name)} set. The clearest is {clearest}."
        elif len(rows):
            yield f"The {words(name)} set does not predict popularity."
    unfound = results.labels.loc[~results.labels["found"], "gain"]
    if len(gains := unfound[unfound > 0]):
        yield (
            f"Beating the oracle proves little. Of the {len(unfound)} classifiers that fail the "
            f"permutation test, {len(gains)} still beat it, by {gains.mean():.1f} points "
            "on average: one that is trained on a balanced subset says true more often."
        )
    if len(rows := results.claim[~results.claim["features"].isin(["human", "dummy"])]):
        best, passed = rows.loc[rows["auc"].idxmax()], (rows["p_value"] <= ALPHA).sum()
        yield (
            f"On the earlier claim's terms, {passed} of {len(rows)} classifiers find hits from the "
            f"music or lyrics. The largest {_AUC} is {best.auc:.2f}, where chance gives 0.50 "
            f"({best.classifier} on the {words(best.features)} set, corrected "
            f"p = {best.p_value:.3f})."
        )
    for row in () if views is None else views.itertuples():
        answer = f"More memorable clips have {'more' if row.spearman > 0 else 'fewer'} views"
        if row.p_value > ALPHA:
            answer = "There is no evidence that memorability goes with views"
        yield (
            f"{answer}: Spearman {row.spearman:.2f} over {row.n} clips (95% interval "
            f"{row.ci_low:.2f} to {row.ci_high:.2f}, p = {row.p_value:.3f})."
        )
    yield from _on_the_table(results)


def _on_the_table(results: HitScores) -> Iterator[str]:
    summary = results.summary
    if copies := summary["titles"] - summary["songs"]:
        yield (
            f"{copies:,} of the {summary['titles']:,} titles look like a copy or version of "
            "another. A song's copies lie on one side of every halving."
        )
    if not (doubt := _on_both_sides(results)):
        albums = ", and each album," if "album" in summary["kept_together"] else ""
        line = (
            f"Each of the {summary['artists']:,} artists{albums} lies on one side of every halving."
        )
        if aside := summary["duets_set_aside"]:
            line += (
                f" For that, up to {aside:,} titles that would join the sides are left out of each."
            )
        if blank := summary["titles_with_no_artist"]:
            line += f" Titles that name no artist: {blank:,}."
        yield line
    elif not _is_learnt(results):
        yield doubt
    yield from summary["notes"]
    if unused := listing(summary["unused_columns"]):
        hint = " To learn from some, name them with --features."
        yield f"Columns not used: {unused}.{'' if 'supplied' in results.by_set else hint}"


def on_scores(scored: pd.DataFrame) -> Iterator[str]:
    by_verdict = scored["verdict"].value_counts()
    if NO_EVIDENCE in by_verdict:
        yield (
            "There is no evidence that these features tell hits from other songs, so every new "
            f"song gets the catalogue's share of hits, {scored['probability'].iloc[0]:.2f}."
        )
        return
    yield f"New songs with a probability: {by_verdict.get(LEARNT, 0):,} of {len(scored):,}."
    if UNLIKE in by_verdict:
        beyond = scored.loc[scored["verdict"] == UNLIKE, "outside_range"].mode()[0]
        yield (
            f"No probability for {by_verdict[UNLIKE]:,}, far from the catalogue's values, most "
            f"often in {beyond}. Are the units the same?"
        )
    if INCOMPLETE in by_verdict:
        yield f"No probability for {by_verdict[INCOMPLETE]:,} with a feature missing."
    if known := scored["in_catalogue"].sum():
        yield f"Already in the catalogue, and scored by a model without them: {known:,}."
    tested = scored[scored["in_catalogue"] == 0].filter(["hit", "probability"]).dropna()
    if "hit" in tested and len(tested):
        is_hit, said = tested["hit"].to_numpy(bool), tested["probability"].to_numpy()
        commonest = max(is_hit.mean(), 1 - is_hit.mean())
        area = f" The {_AUC} is {area_under_roc(is_hit, said):.2f}." if commonest < 1 else ""
        yield (
            f"Accuracy on the {len(tested):,} songs that are new and whose popularity is given: "
            f"{(is_hit == (said > 0.5)).mean():.0%}, where one answer for all gives "
            f"{commonest:.0%}.{area}"
        )


def _is_learnt(results: HitScores) -> bool:
    return bool(musical(results.popularity)["found"].any())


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


def _other_labels(results: HitScores) -> Iterator[str]:
    if results.others.empty:
        yield "No other label shows what the method can learn from these titles."
    elif len(rows := musical(results.others)):
        labels, alone = rows["label"], rows["p_uncorrected"] <= ALPHA
        yield (
            f"Of {labels.nunique()} other labels, {_origin(rows)} find "
            f"{labels[rows['found']].nunique()}, or {labels[alone].nunique()} before the "
            f"correction for their number. The clearest is {_score(_best(rows))}."
        )


def _on_both_sides(results: HitScores) -> str | None:
    """Why an artist may lie on both sides, if one may."""
    summary = results.summary
    if both := summary["artists_on_both_sides"]:
        cause = (
            f"Duets and shared albums chain most titles together, so up to {both:,} artists or "
            "albums lie on both sides of a halving"
        )
    elif not summary["artists"]:
        cause = "No artist is named, so one artist's titles can lie on both sides of a split"
    elif (blank := summary["titles_with_no_artist"]) > _FEW * summary["titles"]:
        cause = f"{blank:,} titles name no artist, so one artist's can lie on both sides of a split"
    else:
        return None
    return f"{cause}. That can raise the scores and lower the p-values."


def _sampled_apart(results: HitScores) -> str | None:
    summary, signs = results.summary, []
    both, by_chance = (summary.get(f"artists_with_both{end}", 0) for end in ("", "_by_chance"))
    if both + 1 < _HARDLY_ANY * by_chance:
        signs.append(f"only {both:,} artists have both kinds, where chance gives {by_chance:,}")
    if abs((area := summary.get("date_auc", 0.5)) - 0.5) >= _DATE_TELLS:
        signs.append(f"the date alone gives an {_AUC} of {max(area, 1 - area):.2f}")
    if results.popularity.query("features == 'dummy'")["found"].any():
        signs.append("even the letters of a title tell them apart")
    if not signs:
        return None
    return (
        f"Hits and other titles may have been sampled apart: {'; '.join(signs)}. The model may "
        "then learn their source, era, language or genre, and not what makes a hit."
    )


def _why(results: HitScores) -> str | None:
    if not results.explains:
        return None
    single, together = (results.summary["forecast"][key] for key in ("single", "auc"))
    name = feature_name(*(key := (single["features"], single["feature"])))
    shape = results.importance.set_index(["features", "feature"]).loc[key, "hits_have_it"]
    name = f"{name} (hits have it {shape})" if shape else f"the best value of {name}"
    most = single["auc"] - 0.5 >= _MOST * (together - 0.5)
    answer = "One feature does most of the work" if most else "No single feature explains it"
    return (
        f"{answer}: alone, {name} gives an {_AUC} of {single['auc']:.2f}, "
        f"against {together:.2f} for all features together and 0.50 for chance."
    )


def _future(results: HitScores) -> tuple[str | None, str | None]:
    """Whether the past tells the future, and any doubt of its dates."""
    forecast = results.summary["forecast"] or {}
    if not (test := forecast.get("future")):
        return None, None
    later, new, undated, doubt = test["later"], test["new_artists"], test["undated"], None
    left_out = f" {undated:,} titles with no year were left out of that test." if undated else ""
    if not later:
        cause = "too few dated titles, hits or others lie on one side"
        return f"The past could not be tested against the future: {cause}.{left_out}", None
    if later["p_value"] > ALPHA:
        answer = "There is no evidence that the past tells the future's hits"
    elif results.summary["artists"] and not (new and new["p_value"] <= ALPHA):
        answer = "The past may tell the future's hits only through the artists that it knows"
    elif sign := _reissues(test["reissues"], later["auc"], forecast["auc"]):
        answer = "With its dates in doubt, the test on the future settles nothing"
        doubt = f"The dates may be those of reissues: {sign}. Give each song's first release."
    elif not results.explains:
        answer = "The test on the future passes, but alone that may be luck"
    elif not results.summary["artists"]:
        answer = "The past tells the future's hits, perhaps through artists, who are not named"
    else:
        answer = "The past tells the future's hits"
    trained = f"trained on the {test['trained_on']:,} titles before {test['from']}"
    scores = f"{_area(later)} on {later['titles']:,} later titles"
    if new and new["titles"] < later["titles"]:
        scores += f", and {_area(new)} on the {new['titles']:,} by new artists"
    return f"{answer}: {trained}, the model gets an {_AUC} of {scores}.{left_out}", doubt


def _reissues(share: float, later: float, at_random: float) -> str | None:
    if share >= _FEW:
        return f"{share:.0%} of the later titles are plainly old songs, and were left out"
    if round(later, 2) <= round(at_random, 2):
        return None
    easier = f"the later titles are easier to tell ({later:.2f})"
    return f"{easier} than titles held out at random ({at_random:.2f})"


def _area(test: dict[str, Any]) -> str:
    return f"{test['auc']:.2f} (p = {test['p_value']:.3f})"
