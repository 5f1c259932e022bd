"""The words of the participant's page, from a file that the researcher may translate."""

import re
from pathlib import Path
from typing import Any, Literal

from pydantic import create_model

from memorability.errors import InputError
from memorability.game.folder import own_copy
from memorability.game.questions import Text
from memorability.study.params.base import Section
from memorability.study.params.load import read_yaml, validated

WORDING = "wording.yaml"
# Stored games have these keys, whose words no longer fit the game.
_RETIRED: dict[str, Any] = dict.fromkeys(["back_to_volume", "headphones_text"], (str, ""))
_BLANK = re.compile(r"\{([^{}]*)}")


def read_wording(folder: Path) -> dict[str, str]:
    """The researcher's wording, with English for any key that it lacks."""
    english = read_yaml(Path(__file__).with_name(WORDING))
    fields: dict[str, Any] = {key: (Text, text) for key, text in english.items()}
    fields["direction"] = (Literal["ltr", "rtl"], "ltr")
    path = own_copy(folder, WORDING)
    model = create_model("Wording", __base__=Section, **fields | _RETIRED)
    wording = validated(model, read_yaml(path), path).model_dump(include=set(english))
    for key, text in wording.items():
        if set(_BLANK.findall(text)) != (blanks := set(_BLANK.findall(english[key]))):
            needed = " and ".join(f"{{{blank}}}" for blank in sorted(blanks)) or "nothing"
            raise InputError(f"{path}: {key} must have {needed} in braces, unlike {text!r}")
    return wording


def say(wording: dict[str, str], key: str, **values: object) -> str:
    return _BLANK.sub(lambda blank: str(values[blank[1]]), wording[key])
