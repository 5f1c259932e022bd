"""The `models` and `experiments` sections."""

from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, PositiveFloat, PositiveInt, field_validator, model_validator

from memorability.study.params.base import Name, Section


class ModelOptions(Section):
    """`kind` names a module of `memorability.models`; the other keys go to its `build`."""

    kind: Name


class OpenModelOptions(ModelOptions):
    """For a model with no schema here."""

    model_config = ConfigDict(extra="allow")


class SvrOptions(ModelOptions):
    C: PositiveFloat = 1.0
    epsilon: float = Field(0.1, ge=0)


class MlpOptions(ModelOptions):
    hidden: list[PositiveInt] = Field([100, 32], min_length=1)
    batch_norm: bool = False
    layer_norm: bool = False
    dropout: list[Annotated[float, Field(ge=0, lt=1)]] = Field(default_factory=list)
    learning_rate: PositiveFloat = 1e-4
    batch_size: int = Field(16, ge=2)
    patience: PositiveInt = 10
    max_epochs: PositiveInt = 500

    @model_validator(mode="after")
    def _check_dropout(self) -> Self:
        if len(self.dropout) not in (0, len(self.hidden)):
            raise ValueError("dropout needs one rate for each hidden layer")
        return self


class GpOptions(ModelOptions):
    side_weight: float = Field(0.15, gt=0, le=10)
    # Format 1 stated the number of blocks, which each table now records.
    blocks: PositiveInt | None = Field(None, exclude=True)


SCHEMAS: dict[str, type[ModelOptions]] = {
    "mean": ModelOptions,
    "svr": SvrOptions,
    "mlp": MlpOptions,
    "gp": GpOptions,
}


class Experiment(Section):
    """One row of Table 3, or of the table of other targets."""

    method: str
    model: Name
    features: list[Name] = Field(default_factory=list)
    target: str | None = None
    select: bool = False
    pitch_shift: bool = False

    @field_validator("features", mode="before")
    @classmethod
    def _one_or_more(cls, names: Any) -> Any:
        return [names] if isinstance(names, str) else names or []
