"""The files that a researcher edits: settings with their questions, wording, and consent.

Options of `serve` and the researcher's page write to the settings too.
"""

import io
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import quote

import pydantic
from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints
from ruamel.yaml import YAML

from memorability.core.files import write_text
from memorability.errors import InputError
from memorability.study.params.base import Name, Section, UserPath
from memorability.study.params.load import read_yaml, validated

SETTINGS = "settings.yaml"
LONGEST_REPLY, MAX_CONSENT_BYTES = 500, 100_000
_MOST_SCALE_POINTS = 11
_PROLIFIC_RETURN = "https://app.prolific.com/submissions/complete?cc={code}"
# Stored games have these keys, whose words no longer fit the game.
_RETIRED: dict[str, Any] = dict.fromkeys(["back_to_volume", "headphones_text"], (str, ""))
_BLANK = re.compile(r"\{([^{}]*)}")


def _as_typed(value: object) -> object:
    """YAML would turn the code 00123 into 123."""
    if value is not None and not isinstance(value, str):
        raise ValueError("it must be text in quotes")
    return value


def _is_web_address(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s/?#{}]+([/?#]([^\s{}]|\{id}|\{code})*)?", url):
        raise ValueError("an address starts with https://, and only {id} and {code} are filled in")
    return url


Text = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=2000),
    BeforeValidator(_as_typed),
]
Url = Annotated[Text, AfterValidator(_is_web_address)]
AnyCase = BeforeValidator(lambda word: word.lower() if isinstance(word, str) else word)
Part = Literal["before", "after"]
Headphones = Annotated[Literal["skip", "record", "require"], AnyCase]
Replies = dict[str, list[Annotated[str, StringConstraints(pattern=r"^[^\x00]+$")]]]
Share = Annotated[float, Field(ge=0, le=1)]
Delays = dict[Annotated[int, Field(ge=2)], Annotated[float, Field(gt=0, le=30 * 24)]]


class Question(Section):
    """One with neither `choices` nor `scale` takes a short text."""

    id: Name
    text: Text
    choices: list[Text] = Field([], max_length=50)
    multiple: bool = False
    scale: tuple[int, int] | None = None
    ends: tuple[Text, Text] | None = None
    required: bool = True

    @pydantic.model_validator(mode="after")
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


Questions = Annotated[list[Question], Field(max_length=50), BeforeValidator(lambda it: it or [])]


class Terms(Section):
    """What a participant is asked. It is fixed at consent, whatever becomes of the settings."""

    headphones: Headphones | None = None  # None leaves out the beeps too
    questions: dict[Part, list[Question]] = Field({})


class Condition(Section):
    """What may differ between participants. A delay is the wait before its stage opens."""

    instructions: Text | None = None
    gap_s: float = Field(3, ge=0, le=60)
    break_s: float = Field(180, ge=0, le=3600)
    delay_hours: Delays = Field({})


class Blueprint(Condition):
    """What a game's design is made from. A relative path starts at the game's folder."""

    clips: UserPath | None = None
    test: bool = False  # a listener test of 2 to 12 candidates
    foils: UserPath | None = None
    balance: Text | None = None  # a manifest's column
    own_speed: bool = False
    items: int | None = Field(None, ge=1)
    schedule: UserPath | None = None
    seed: int = Field(0, ge=0, lt=2**32)
    conditions: dict[Name, Condition] = Field({}, max_length=50)

    @pydantic.field_validator("conditions")
    @classmethod
    def _inherit(cls, given: dict[str, Condition], info: Any) -> dict[str, Condition]:
        shared = {key: value for key, value in info.data.items() if key in Condition.model_fields}
        return {
            name: Condition(**shared | own.model_dump(exclude_unset=True))
            for name, own in given.items()
        }

    @property
    def arms(self) -> dict[str, Condition]:
        """The conditions. A game that names none has one, without a name."""
        return self.conditions or {"": self}

    @property
    def last_delayed(self) -> int:
        return max((stage for arm in self.arms.values() for stage in arm.delay_hours), default=1)


class Rules(Section):
    """Who passes."""

    vigilance: Share = 0.6
    max_false_alarms: Share = 1
    keep_guessers: bool = False


class Settings(Blueprint, Rules):
    format: Literal[1] = 1
    title: Text = "Music memory game"
    contact: Text | None = None
    service: Annotated[Literal["none", "prolific", "sona"], AnyCase] = "none"
    open: bool = True
    max_participants: int = Field(5000, ge=0)
    require_id: bool = False
    completion_code: Text | None = None
    return_url: Url | None = None
    declined_url: Url | None = None
    screened_out_url: Url | None = None
    headphones: Headphones = "skip"
    questions_before: Questions = Field([])
    questions_after: Questions = Field([])
    host: Text = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    cookies: UserPath | None = None

    @pydantic.model_validator(mode="after")
    def _fits_together(self) -> Self:
        ids = [question.id for question in self.questions_before + self.questions_after]
        if twice := [one for one in ids if ids.count(one) > 1]:
            raise ValueError(f"two questions have the id {twice[0]!r}")
        if self.service == "sona" and "{id}" not in (self.return_url or ""):
            raise ValueError(
                "SONA needs its client-side completion URL as return_url, with {id} for XXXX"
            )
        if "{code}" in f"{self.declined_url}{self.screened_out_url}":
            raise ValueError("only those who finish have a {code}; write the other codes out")
        return self

    @property
    def recipe(self) -> Blueprint:
        return Blueprint(**self.model_dump(include=set(Blueprint.model_fields)))

    @property
    def needs_id(self) -> bool:
        return self.require_id or self.service != "none"

    @property
    def finished_url(self) -> str | None:
        return self.return_url or (_PROLIFIC_RETURN if self.service == "prolific" else None)

    @property
    def terms(self) -> Terms:
        questions = {"before": self.questions_before, "after": self.questions_after}
        return Terms.model_validate({"headphones": self.headphones, "questions": questions})


def filled(url: str | None, *, name: str | None, code: str = "") -> str | None:
    return url and url.format(id=quote(name or "", safe=""), code=quote(code, safe=""))


def read_settings(folder: Path, changes: Mapping[str, Any] = {}) -> Settings:
    """The folder's settings, or the defaults where it has none, with some changed."""
    return validated(Settings, _document(folder) | dict(changes), folder / SETTINGS)


def write_settings(folder: Path, changes: Mapping[str, Any]) -> None:
    """Change some settings. The others and the comments stay as the researcher wrote them."""
    path, document = folder / SETTINGS, _document(folder)
    if path.exists() and all(document.get(key) == value for key, value in changes.items()):
        return
    document.update(changes)
    validated(Settings, document, path)
    text, writer = io.StringIO(), YAML()
    writer.width = 4000
    writer.indent(sequence=4, offset=2)
    writer.dump(document, text)
    write_text(path, text.getvalue())


def _document(folder: Path) -> Any:
    path = folder / SETTINGS
    source = path if path.exists() else Path(__file__).with_name(SETTINGS)
    document = read_yaml(source, with_comments=True)
    validated(pydantic.RootModel[dict], document, path)  # options may yet mend its values
    if document.get("service") == "mturk":  # a stored game: all that it meant was to need an id
        document.update(service="none", require_id=True)
    return document


def read_wording(folder: Path) -> dict[str, str]:
    """The researcher's wording, with English for any key that it lacks."""
    english = read_yaml(Path(__file__).with_name("wording.yaml"))
    fields: dict[str, Any] = {key: (Text, text) for key, text in english.items()}
    fields["direction"] = (Annotated[Literal["ltr", "rtl"], AnyCase], "ltr")
    path = _own_copy(folder, "wording.yaml")
    model = pydantic.create_model("Wording", __base__=Section, **fields | _RETIRED)
    wording = validated(model, read_yaml(path) or {}, path).model_dump(include=set(english))
    for key, text in wording.items():
        if set(_BLANK.findall(text)) != (blanks := set(_BLANK.findall(english[key]))):
            needed = " and ".join(f"{{{blank}}}" for blank in sorted(blanks)) or "nothing"
            raise InputError(f"{path}: {key} must have {needed} in braces, unlike {text!r}")
    return wording


def say(wording: dict[str, str], key: str, **values: object) -> str:
    return _BLANK.sub(lambda blank: str(values[blank[1]]), wording[key])


def consent_text(folder: Path) -> str:
    path = _own_copy(folder, "consent.txt")
    if path.stat().st_size > MAX_CONSENT_BYTES:
        raise InputError(f"{path}: it is larger than the limit of {MAX_CONSENT_BYTES:,} bytes")
    try:
        if text := path.read_text(encoding="utf-8-sig").strip():
            return text
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: it is not UTF-8; save it as plain text in UTF-8") from error
    raise InputError(f"{path}: it is empty. Write your consent text, or delete it for a sample")


def _own_copy(folder: Path, name: str) -> Path:
    """A file for the researcher to edit. A new game starts with the package's sample."""
    if not (path := folder / name).exists():
        write_text(path, Path(__file__).with_name(name).read_text(encoding="utf-8"))
    return path
