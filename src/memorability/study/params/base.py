"""What all sections of params.yaml share."""

import os
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints

# Names become file names and shell words.
Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$")]
# A file or folder, which may start with ~.
UserPath = Annotated[str, AfterValidator(os.path.expanduser)]


class Section(BaseModel):
    """A section that refuses unknown keys, so that a misspelt one cannot pass unnoticed."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )
