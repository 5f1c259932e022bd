"""Receipts: what a job read and wrote, by content. They cover what Snakemake cannot see.

Snakemake reruns a job for changed parameters and newer inputs. It misses a replaced output and an
input changed in mid-run, and in a fresh clone it has no records at all. A tracked result needs
something that a fresh clone lacks, such as audio, so its receipt is committed and holds its recipe.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memorability.core.checksums import checksum, checksums
from memorability.core.code_digest import code_digest
from memorability.core.files import digest, read_json, write_json

FORMAT = 2
_FOLDER = Path("work/receipts")


@dataclass(frozen=True)
class Recipe:
    """All that decides a tracked result. A file that `may_be_absent` then counts as unchanged."""

    settings: Mapping[str, Any]
    modules: Sequence[str]
    files: Sequence[str] = ()
    may_be_absent: Sequence[str] = ()

    def state(self) -> dict[str, Any]:
        parts = {name: digest(value) for name, value in self.settings.items()}
        return {
            "recipe": parts | {"code": code_digest(self.modules)},
            "inputs": checksums(self.files),
        }


def sign(receipt: Path, state: Mapping[str, Any], outputs: Iterable[str | Path]) -> None:
    """`state` is taken before the work, so that a change in mid-run shows afterwards."""
    write_json(receipt, {"format": FORMAT, **state, "outputs": checksums(map(str, outputs))})


def why_stale(receipt: Path, recipe: Recipe) -> str | None:
    if not (signed := _read(receipt)):
        return "it has no receipt"
    now = recipe.state()
    if parts := _changed(signed.get("recipe", {}), now["recipe"]):
        return f"its {' and '.join(parts)} changed"
    absent = {path for path in recipe.may_be_absent if not now["inputs"][path]}
    files = [path for path in _changed(signed["inputs"], now["inputs"]) if path not in absent]
    files += _changed(signed["outputs"], checksums(signed["outputs"]))
    return f"{files[0]} changed" if files else None


def sign_each(
    inputs: Mapping[str, str | None], parameters: Iterable[Any], outputs: Iterable[str]
) -> None:
    """For results that any clone can rebuild. Snakemake itself watches their `parameters`."""
    state = {"inputs": inputs, "parameters": [digest(repr(value)) for value in parameters]}
    for output in outputs:
        sign(_FOLDER / f"{output}.json", state, [output])


def unnoticed_change(output: str, recorded: Iterable[str]) -> str | None:
    """Why a file that `sign_each` signed is stale, though its parameters may look unchanged.

    `recorded` holds the parameters as Snakemake remembers them. Its record can be of another run.
    """
    if not (signed := _read(_FOLDER / f"{output}.json")):
        return "it has no receipt in this folder"
    if signed["outputs"] != checksums([output]):
        return "it was replaced or edited"
    if not set(signed.get("parameters", [None])) <= set(map(digest, recorded)):
        return "Snakemake has no record of the run that made it"
    now = checksums(signed["inputs"])
    # The rule no longer names an absent input, or Snakemake is about to make it.
    changed = [path for path in _changed(signed["inputs"], now) if now[path]]
    return f"{changed[0]} changed" if changed else None


def remove_others(wanted: Collection[str]) -> None:
    """Delete signed files that are no longer made, unless someone has edited them."""
    for receipt in list(_FOLDER.rglob("*.json")):
        for path, signed in _read(receipt).get("outputs", {}).items():
            if path not in wanted:
                if checksum(Path(path)) == signed:
                    Path(path).unlink()
                receipt.unlink(missing_ok=True)


def _read(receipt: Path) -> dict[str, Any]:
    try:
        signed = read_json(receipt)
        return signed if signed["format"] == FORMAT else {}
    except (OSError, ValueError, LookupError, TypeError):
        return {}


def _changed(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[str]:
    return [name for name in {**before, **after} if before.get(name) != after.get(name)]
