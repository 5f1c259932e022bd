"""The findings that open the results page."""

from math import isnan

from memorability.core.tables import escape_markdown
from memorability.models.evaluation.metrics import judge
from memorability.report.contents import has_recipe
from memorability.report.results import Results
from memorability.study.measures.recognition import best_in_both
from memorability.study.params.study import BEST
from memorability.study.params.targets import FALSE_ALARMS, RECOGNITION


def findings(results: Results) -> list[str]:
    """A sentence for each target, and others as the study's data allow."""
    params, sentences = results.params, []
    if params.data.trials:
        halves = results.consistency.set_index("measure")["value"]["split_half"]
        sentences.append(
            "Two random halves of the listeners' answers agree on which clips are remembered, "
            f"with a Spearman rank correlation of {halves:.2f}."
        )
    for name in params.recommended:
        apart = "; this is another target than the paper's" * bool(results.paper and name != BEST)
        sentences.append(f"{_claim(results, name, 'the recommended model')}{apart}.")
    if rival := has_recipe(params) and params.recommended and params.rival_of(BEST):
        published = results.paper.get("experiments", {}).get(rival, {}).get("spearman")
        stand_ins = ", here with stand-ins" * bool(results.stand_ins(rival))
        recipe = f"the paper's recipe ({results.runs[rival].method}{stand_ins})"
        beside = f"; the paper reports {published:.2f}" if published else ""
        sentences.append(f"{_claim(results, rival, recipe)}{beside}.")
    if params.data.first_hearings:
        clips, (stay, top) = results.clips, best_in_both(results.clips)
        sentences.append(
            f"Listeners also call {clips[FALSE_ALARMS].mean():.0%} of first hearings a repeat, and "
            f"once these false alarms are subtracted, {stay} of the {top} clips with the best "
            f"score are among the {top} best by {RECOGNITION}."
        )
    return list(map(escape_markdown, sentences))


def _claim(results: Results, name: str, model: str) -> str:
    predictions, label = results.predictions[name], results.params.target_of(name).label
    score = judge(predictions, results.groups)
    if isnan(score.value):
        return f"On {label}, {model} predicts the same for every clip"
    if not score.is_told:
        count = results.groups[predictions["clip_id"]].nunique()
        return (
            f"There are too few artists or other groups of clips ({count}) to tell how well "
            f"{model} predicts {label}"
        )
    figure = (
        f"a Spearman of {score.value:z.2f} (95% interval {score.low:z.2f} to {score.high:z.2f})"
    )
    if score.low > 0:
        return f"On held-out clips {model} predicts {label} at {figure}"
    return f"On {label}, {model} cannot be told from noise, at {figure}"
