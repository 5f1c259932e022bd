"""Sentences about a model and its results, for the terminal and the page alike."""

from memorability.scoring.model import Predictor
from memorability.scoring.results import Explanation
from memorability.study.params.targets import FALSE_ALARMS, Target

UNUSUAL = "The model cannot judge this: it is unlike the music that the model learnt from"
NOT_ADVICE = (
    "These traits go with the predictions across the training clips. They are not causes: "
    "changing one can move this sound either way."
)


def listener_test(folder: str = "FOLDER") -> str:
    return f"Listeners can compare such sounds: memorability game serve {folder} --test"


def highest(target: Target) -> str:
    is_memory = target.is_rate and target.name != FALSE_ALARMS
    return "most memorable" if is_memory else f"highest {target.label}"


def accuracy(predictor: Predictor) -> str:
    measured = predictor.accuracy
    if measured.spearman is None:
        return "Its study cannot tell how well this is predicted."
    saved = 1 - measured.mse / measured.mean_mse
    gain = f"{saved:.0%} less" if saved > 0 else "no less"
    return (
        f"On held-out clips the prediction has a {measured.spearman:.2f} Spearman correlation with "
        f"it, and {gain} squared error than always guessing the mean."
    )


def clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def printable(name: str) -> str:
    return name if name.isprintable() else repr(name)


def accounted(explanation: Explanation, value: float) -> str:
    """How much of a prediction the descriptors account for, here and in general."""
    baseline = explanation.features_baseline
    here = (
        f"It lies {value - baseline:+z.2f} from the study's mean, and all named traits together "
        f"give {explanation.features_score - baseline:+z.2f}. "
    )
    return here * bool(explanation.features) + accounted_in_general(explanation.accounts_for)


def accounted_in_general(share: float | None) -> str:
    if share is None:
        return "This model gives no reasons: train it in a project that has melody features."
    return (
        f"The named traits account for {share:.0%} of how the model's predictions vary within the "
        "study; the rest has no name."
    )
