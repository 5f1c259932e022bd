"""The findings that open the results page. Every number in them is read from a table."""

from memorability.core.tables import escape_markdown
from memorability.report.results import Results
from memorability.study.measures.recognition import best_in_both
from memorability.study.params.study import BEST
from memorability.study.params.targets import FALSE_ALARMS, RECOGNITION


def findings(results: Results) -> list[str]:
    """Up to five sentences, as the study's data allow."""
    params, sentences = results.params, []
    if params.data.trials:
        halves = results.consistency.set_index("measure")["value"]["split_half"]
        sentences.append(
            "Two random halves of the listeners' answers agree on which clips are remembered, "
            f"with a Spearman rank correlation of {halves:.2f}."
        )
    if rival := BEST in params.experiments and params.rival_of(BEST):
        published = results.paper.get("experiments", {}).get(rival, {}).get("spearman")
        stand_ins = ", here with stand-ins," * ("stand-in" in results.runs[rival].components)
        beside = f", where the paper reports {published:.2f}" if published else ""
        method = results.runs[rival].method
        sentences.append(
            f"The paper's recipe ({method}){stand_ins} predicts {_scores(results, rival)}{beside}."
        )
    if BEST in params.experiments:
        sentences.append(
            f"On held-out clips the recommended model predicts {_scores(results, BEST)}."
        )
    if params.data.first_hearings:
        sentences.append(_false_alarms(results))
    if further := params.recommended[1:]:
        listed = " and ".join(_scores(results, name) for name in further)
        sentences.append(
            f"The recommended model predicts {listed}; these are other targets, so their figures "
            "cannot be compared with those above."
        )
    return list(map(escape_markdown, sentences))


def _false_alarms(results: Results) -> str:
    clips, (stay, top) = results.clips, best_in_both(results.clips)
    return (
        f"Listeners also call {clips[FALSE_ALARMS].mean():.0%} of first hearings a repeat, and "
        f"once these false alarms are subtracted, {stay} of the {top} clips with the best score "
        f"are among the {top} best by {RECOGNITION}."
    )


def _scores(results: Results, name: str) -> str:
    table = results.table(
        "table3" if results.runs[name].target == results.target.name else "targets"
    )
    row = table.set_index("experiment").loc[name]
    return (
        f"{results.params.target_of(name).label} at a Spearman of {row['spearman']:.2f} "
        f"(95% interval {row['ci_low']:.2f} to {row['ci_high']:.2f})"
    )
