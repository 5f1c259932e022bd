"""What a study predicts: a named column of its labels, and the words for it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    """`label` heads a column or an axis, and `meaning` ends the sentence "It is ..."."""

    name: str
    label: str
    meaning: str
    is_rate: bool = False


SCORE, RECOGNITION, FALSE_ALARMS = "score", "recognition", "false_alarm_rate"
_MEASURED = {
    SCORE: ("memorability score", "the share of listeners who say Repeat on hearing a clip again"),
    RECOGNITION: (
        "recognition",
        "the share who say Repeat on hearing a clip again, less those who say so the first time",
    ),
    FALSE_ALARMS: (
        "false-alarm rate",
        "the share who say Repeat at a clip's first hearing",
    ),
}


def target_of(name: str, *, rated: bool = False) -> Target:
    """A measure of the memory game, or else a column that the study's own raters filled."""
    if rated or name not in _MEASURED:
        label = name.replace("_", " ")
        return Target(name, label, f"the study's {label}, on the scale of its ratings")
    return Target(name, *_MEASURED[name], is_rate=True)
