"""The tables and figures of the results page. Quick to import.

Each is a module of `tables` or `figures` with a function `build(results)`, and a caption of the
same name in workflow/report. The caption opens with its `title`, its `position` on the page and,
if a study may lack its data, what it `needs`.
"""

import importlib
import re
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from memorability.errors import InputError
from memorability.resources import project_file
from memorability.study.inputs import has_intervals
from memorability.study.params.study import BEST, Params

_FIELD = re.compile(r"^\.\. (\w+): (.*)\n", re.MULTILINE)


@dataclass(frozen=True)
class Item:
    kind: str
    name: str
    caption_file: Path
    caption: str
    title: str
    position: str
    needs: str | None = None

    @property
    def module(self) -> str:
        return f"report.{self.kind}.{self.name}"

    def load(self) -> ModuleType:
        return importlib.import_module(f"memorability.{self.module}")


def contents(params: Params) -> list[Item]:
    """What a study's data allow, in the order of the page."""
    has = {
        None: True,
        "schedule": params.data.schedule,
        "trials": params.data.trials,
        "intervals": params.data.trials and has_intervals(Path(params.data.trials)),
        "sweep": params.selection.experiments,
        "audit": params.audit.experiments,
        "first hearings": params.data.first_hearings,
        "targets": len(set(map(params.target_of, params.experiments))) > 1,
        "best targets": params.recommended[1:],
        "pairs": params.pairs,
        "more shap": params.explain.also,
        "best": BEST in params.experiments,
    }
    modules = sorted(Path(__file__).parent.glob("*s/[!_]*.py"))
    items = sorted(map(_item, modules), key=lambda item: float(item.position))
    return [item for item in items if has[item.needs]]


def _item(module: Path) -> Item:
    file = project_file(f"workflow/report/{module.stem}.rst")
    text = file.read_text(encoding="utf-8") if file.is_file() else ""
    fields = dict(_FIELD.findall(text))
    if not {"title", "position"} <= fields.keys():
        raise InputError(f"{module} needs the caption {file}, with a title and a position")
    return Item(module.parent.name, module.stem, file, _FIELD.sub("", text).lstrip(), **fields)
