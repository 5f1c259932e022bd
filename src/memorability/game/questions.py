"""The researcher's questions, and which answers to them are valid."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from memorability.study.params.base import Name, Section

LONGEST_REPLY = 500
_MOST_SCALE_POINTS = 11

Part = Literal["before", "after"]
Headphones = Literal["skip", "record", "require"]
Replies = dict[str, list[Annotated[str, StringConstraints(pattern=r"^[^\x00]+$")]]]


def _as_typed(value: object) -> object:
    """YAML would turn the code 00123 into 123."""
    if value is not None and not isinstance(value, str):
        raise ValueError("it must be text in quotes")
    return value


Text = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=2000),
    BeforeValidator(_as_typed),
]


class Question(Section):
    """One with neither `choices` nor `scale` takes a short text."""

    id: Name
    text: Text
    choices: list[Text] = Field([], max_length=50)
    multiple: bool = False
    scale: tuple[int, int] | None = None
    ends: tuple[Text, Text] | None = None
    required: bool = True

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if self.scale and self.choices:
            raise ValueError("a question has choices or a scale, and not both")
        if self.scale and not 0 < self.scale[1] - self.scale[0] < _MOST_SCALE_POINTS:
            raise ValueError(f"a scale counts up, as [1, 5], over 2 to {_MOST_SCALE_POINTS} points")
        if (self.ends and not self.scale) or (self.multiple and not self.choices):
            raise ValueError("`ends` needs a scale, and `multiple` needs choices")
        return self

    @property
    def options(self) -> list[str]:
        if self.scale:
            return [str(point) for point in range(self.scale[0], self.scale[1] + 1)]
        return self.choices

    def accepts(self, given: list[str]) -> bool:
        if not given:
            return not self.required
        if len(set(given)) < len(given) or (len(given) > 1 and not self.multiple):
            return False
        return set(given) <= set(self.options) if self.options else len(given[0]) <= LONGEST_REPLY


class Terms(Section):
    """What a participant is asked. It is fixed at consent, whatever becomes of the settings."""

    headphones: Headphones | None = None  # None leaves out the beeps too
    questions: dict[Part, list[Question]] = Field({})
