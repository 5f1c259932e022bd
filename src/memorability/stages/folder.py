"""Look after results/: keep what the user put there, and delete what is no longer made."""

import shutil
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from memorability.core import receipts
from memorability.core.checksums import checksum
from memorability.core.guard import Guard

RESULTS, SET_ASIDE = Path("results"), Path("set-aside")


def record_results() -> Guard:
    """Note what the receipts say was written, also by a run that was killed."""
    guard = Guard(RESULTS, receipts.RECORD)
    for receipt in [*receipts.FOLDER.rglob("*.json"), *RESULTS.rglob("*.receipt.json")]:
        signed = receipts.outputs(receipt) | {str(receipt): checksum(receipt)}
        for name, path in _results(signed):
            if checksum(path) == signed[str(path)]:
                guard.written[name] = [signed[str(path)]]
    guard.note({name: one for name, one in guard.written.items() if (RESULTS / name).exists()})
    return guard


def make_room(outputs: Iterable[str], wanted: Collection[str], inputs: Iterable[str]) -> list[str]:
    """Before a run that writes `outputs`. Returns a line for each file that it saved or deleted."""
    guard, lines = record_results(), []
    for name in guard.foreign(name for name, _ in _results(outputs)):
        saved = SET_ASIDE / str(checksum(RESULTS / name))[:8] / name
        saved.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(RESULTS / name, saved)
        lines.append(f"{RESULTS / name} is not as this workflow left it. It is saved as {saved}")
    named = {Path(path).resolve() for path in inputs}
    for receipt in list(receipts.FOLDER.rglob("*.json")):
        if unwanted := receipts.outputs(receipt).keys() - wanted:
            for name, path in _results(unwanted):
                if guard.is_ours(name) and named.isdisjoint(
                    [path.resolve(), *path.resolve().parents]
                ):
                    path.unlink()
                    lines.append(f"Deleted {path}, which this project no longer makes")
            receipt.unlink()
    return lines


def _results(paths: Iterable[str]) -> Iterator[tuple[str, Path]]:
    for path in map(Path, paths):
        if path.is_relative_to(RESULTS):
            yield path.relative_to(RESULTS).as_posix(), path
