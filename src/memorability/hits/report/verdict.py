"""The verdict in plain words. Every sentence is computed from the scores."""

import pandas as pd

from memorability.hits.names import ALPHA, NO_EVIDENCE
from memorability.hits.report import forecast_words
from memorability.hits.report.results import ABSENT, HitScores, musical, words
from memorability.hits.sheet import listing


def short(results: HitScores) -> list[str]:
    """The headline, why, and whether it holds for the future."""
    if results.popularity.empty:
        return list(filter(None, [headline(results), _other_labels(results)]))
    lines = [headline(results), forecast_words.why(results), forecast_words.future(results)]
    return [line for line in lines if line]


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
        _artists(results),
        _unused(results),
    ]
    return [line for line in lines if line]


def on_scores(scored: pd.DataFrame) -> str:
    if scored["verdict"].iloc[0] == NO_EVIDENCE:
        return (
            "There is no evidence that these features tell hits from other songs, so every new "
            f"song gets the catalogue's share of hits, {scored['probability'].iloc[0]:.2f}"
        )
    outside = (scored["outside_range"] != "").sum()
    doubt = f", {outside:,} with a feature outside the catalogue's range" if outside else ""
    return f"Probabilities for the new songs ({len(scored):,}{doubt})"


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
    line = f"Popularity goes with the {words(features)} set. The clearest is {_score(_best(rows))}."
    if features == "dummy":
        line += (
            " Letters hardly make a hit, so popular titles may differ from the others in language, "
            "genre or source, and the music's features may pick up the same."
        )
    return line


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


def _artists(results: HitScores) -> str:
    summary = results.summary
    if not (count := summary["artists"]):
        return (
            "No artist is named, so one artist's titles can lie on both sides of a split. That can "
            "raise the scores and lower the p-values."
        )
    if both := summary["artists_on_both_sides"]:
        return (
            f"Most titles have several artists, so up to {both:,} of the {count:,} artists lie on "
            "both sides of a halving, as guests. That can raise the scores and lower the p-values."
        )
    line = f"Each of the {count:,} artists lies on one side of every halving."
    if aside := summary["duets_set_aside"]:
        line += f" For that, up to {aside:,} duets that would join the sides are left out of each."
    return line


def _unused(results: HitScores) -> str | None:
    unused = results.summary["unused_columns"]
    hint = "" if results.has("supplied") else " To learn from some, name them with --features."
    return f"Columns not used: {listing(unused)}.{hint}" if unused else None
