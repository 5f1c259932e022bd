"""Receipts: all that decided a job's result, and what it wrote, by content.

A tracked result needs something that a fresh clone lacks, such as audio, so its receipt lies beside
it and is committed. The others' lie under work/, so that any clone rebuilds those results.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memorability.core.checksums import checksums
from memorability.core.code_digest import code_digest
from memorability.core.files import digest, read_json, write_json

FORMAT = 2
FOLDER = Path("work/receipts")
# The guard's record in results/. With it, a clone knows which files there the workflow wrote.
RECORD = ".written.json"
# Each prepared clip with a digest of its samples, on which the feature tables' receipts rest.
CLIP_LIST = "results/features/clips.json"


@dataclass(frozen=True)
class Recipe:
    """All that decides a result. A file that `may_be_absent` then counts as unchanged."""

    settings: Mapping[str, Any]
    modules: Sequence[str] = ()
    files: Sequence[str] = ()
    may_be_absent: Sequence[str] = ()

    def state(self) -> dict[str, Any]:
        parts = {name: digest(value) for name, value in self.settings.items()}
        return {
            "recipe": {"code": code_digest(self.modules)} | parts,
            "inputs": checksums(self.files),
        }


def sign(receipt: Path, state: Mapping[str, Any], outputs: Iterable[str | Path]) -> None:
    """`state` is taken before the work, so that a change in mid-run shows afterwards."""
    write_json(receipt, {"format": FORMAT, **state, "outputs": checksums(map(str, outputs))})


def why_stale(receipt: Path, recipe: Recipe, made: Iterable[str] = ()) -> str | None:
    """`made` names outputs that the receipt must cover."""
    if not (signed := _read(receipt)):
        return "it has no receipt" + " in this folder" * receipt.is_relative_to(FOLDER)
    now = recipe.state()
    if parts := _changed(signed.get("recipe", {}), now["recipe"]):
        return f"its {' and '.join(parts)} changed"
    absent = {path for path in recipe.may_be_absent if not now["inputs"][path]}
    if files := [path for path in _changed(signed["inputs"], now["inputs"]) if path not in absent]:
        return f"{files[0]} changed"
    files = _changed(signed["outputs"], checksums([*signed["outputs"], *made]))
    return f"{files[0]} was replaced, edited or deleted" if files else None


def outputs(receipt: Path) -> dict[str, str | None]:
    return _read(receipt).get("outputs", {})


def _read(receipt: Path) -> dict[str, Any]:
    try:
        signed = read_json(receipt)
        return signed if signed["format"] == FORMAT else {}
    except (OSError, ValueError, LookupError, TypeError):
        return {}


def _changed(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[str]:
    return [name for name in {**before, **after} if before.get(name) != after.get(name)]
