"""A game's settings file. Options of `serve` and the researcher's page write to it."""

import io
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar, cast
from urllib.parse import quote

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)
from ruamel.yaml import YAML

from memorability.core.files import write_text
from memorability.game.questions import Headphones, Question, Terms, Text
from memorability.study.params.base import Name, Section, UserPath
from memorability.study.params.load import read_yaml, validated

SETTINGS = "settings.yaml"
_PROLIFIC_RETURN = "https://app.prolific.com/submissions/complete?cc={code}"
Model = TypeVar("Model", bound=BaseModel)


def _is_web_address(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s/?#{}]+([/?#]([^\s{}]|\{id}|\{code})*)?", url):
        raise ValueError("an address starts with https://, and only {id} and {code} are filled in")
    return url


Url = Annotated[Text, AfterValidator(_is_web_address)]
Questions = Annotated[list[Question], Field(max_length=50), BeforeValidator(lambda it: it or [])]
Share = Annotated[float, Field(ge=0, le=1)]
Delays = dict[Annotated[int, Field(ge=2)], Annotated[float, Field(gt=0, le=30 * 24)]]


class Condition(Section):
    """What may differ between participants. A delay is the wait before its stage opens."""

    instructions: Text | None = None
    gap_s: float = Field(3, ge=0, le=60)
    break_s: float = Field(180, ge=0, le=3600)
    delay_hours: Delays = Field({})


class Recipe(Condition):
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

    @field_validator("conditions")
    @classmethod
    def _inherit(cls, given: dict[str, Condition], info: ValidationInfo) -> dict[str, Condition]:
        shared = {key: value for key, value in info.data.items() if key in Condition.model_fields}
        return {
            name: Condition(**shared | own.model_dump(exclude_unset=True))
            for name, own in given.items()
        }

    @property
    def arms(self) -> dict[str, Condition]:
        """The conditions. A game that names none has one, without a name."""
        return self.conditions or {"": self.part(Condition)}

    @property
    def last_delayed(self) -> int:
        return max((stage for arm in self.arms.values() for stage in arm.delay_hours), default=1)

    def part(self, model: type[Model]) -> Model:
        return model(**{name: getattr(self, name) for name in model.model_fields})


class Rules(Section):
    """Who passes."""

    vigilance: Share = 0.6
    max_false_alarms: Share = 1
    keep_guessers: bool = False


class Settings(Recipe, Rules):
    format: Literal[1] = 1
    title: Text = "Music memory game"
    contact: Text | None = None
    service: Literal["none", "prolific", "sona"] = "none"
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

    @model_validator(mode="after")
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
    def needs_id(self) -> bool:
        return self.require_id or self.service != "none"

    @property
    def finished_url(self) -> str | None:
        return self.return_url or (_PROLIFIC_RETURN if self.service == "prolific" else None)

    @property
    def terms(self) -> Terms:
        questions = {"before": self.questions_before, "after": self.questions_after}
        return Terms.model_validate({"headphones": self.headphones, "questions": questions})


class _AnyKeys(BaseModel):
    """Any mapping. Options may mend a file's values, so those are checked after them."""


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


def _document(folder: Path) -> dict[str, Any]:
    path = folder / SETTINGS
    source = path if path.exists() else Path(__file__).with_name(SETTINGS)
    document = read_yaml(source, with_comments=True)
    validated(_AnyKeys, document, path)
    if document.get("service") == "mturk":  # a stored game: all that it meant was to need an id
        document.update(service="none", require_id=True)
    return cast(dict[str, Any], document)
