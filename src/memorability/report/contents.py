"""The tables and figures of the results page.

Each has a caption NAME.rst in workflow/report, which opens with its `title` and its `position` on
the page. It may add what it `needs` of a study, and its `number` in the paper. It is made by
`build(results)` in the module NAME of `tables` or `figures`, or by the function NAME of the
`module` that the caption names.
"""

import importlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memorability.errors import InputError
from memorability.resources import project_file
from memorability.study.manifest import ALIASES, ID_COLUMNS
from memorability.study.params.study import BEST, Params
from memorability.study.tables.reader import find_header

_FIELD = re.compile(r"^\.\. (\w+): (.*)\n", re.MULTILINE)


@dataclass(frozen=True)
class Item:
    name: str
    caption_file: Path
    caption: str
    module: str
    title: str
    position: str
    needs: str | None = None
    number: str | None = None

    @property
    def kind(self) -> str:
        return self.module.partition(".")[0]

    def build(self, results: Any) -> Any:
        module = importlib.import_module(f"memorability.report.{self.module}")
        return (getattr(module, "build", None) or getattr(module, self.name))(results)


def has_recipe(params: Params) -> bool:
    """Whether a study runs the paper's recipe, and so takes the paper's numbering."""
    return "handcrafted" in params.features


def contents(params: Params) -> list[Item]:
    """What a study's data allow, in the order of the page."""
    trials = params.data.trials
    has = {
        None: True,
        "schedule": params.data.schedule,
        "trials": trials,
        "ratings": params.data.ratings,
        "intervals": trials and "interval" in find_header(Path(trials), ID_COLUMNS, ALIASES)[0],
        "recipe": has_recipe(params),
        "sweep": params.selection.experiments,
        "audit": params.audit.experiments,
        "first hearings": params.data.first_hearings,
        "targets": len(set(map(params.target_of, params.experiments))) > 1,
        "best targets": params.recommended[1:],
        "pairs": params.pairs,
        "shap": params.explain.experiment,
        "more shap": params.explain.also,
        "best": BEST in params.experiments,
    }
    return [item for item in sorted(_items(), key=lambda i: float(i.position)) if has[item.needs]]


def _items() -> list[Item]:
    files = sorted(Path(__file__).parent.glob("*s/[!_]*.py"))
    modules, items = [f"{file.parent.name}.{file.stem}" for file in files], []
    namesakes = {module.partition(".")[2]: {"module": module} for module in modules}
    for file in sorted(project_file("workflow/report").glob("*.rst")):
        text = file.read_text(encoding="utf-8")
        fields = namesakes.get(file.stem, {}) | dict(_FIELD.findall(text))
        if {"module", "title", "position"} <= fields.keys():
            items.append(Item(file.stem, file, _FIELD.sub("", text).lstrip(), **fields))
    for file, module in zip(files, modules, strict=True):
        if module not in {item.module for item in items}:
            caption = project_file(f"workflow/report/{file.stem}.rst")
            raise InputError(f"{file} needs the caption {caption}, with a title and a position")
    return items
