"""Find a pretrained model: a folder of the user's, or `name[@revision]` on the Hugging Face hub."""

import tomllib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from memorability.core.files import read_json
from memorability.errors import AssetError

MERGE = "Merge the adapter into its base model first: PEFT's merge_and_unload, then save_pretrained"
_ADAPTER = "adapter_config.json"
_SETTINGS = ["config.json", "preprocessor_config.json", "processor_config.json", _ADAPTER]
# Many repositories hold their weights in both forms. The first that is there is taken.
_WEIGHTS = {
    "model.safetensors": "model-*-of-*.safetensors",
    "pytorch_model.bin": "pytorch_model-*-of-*.bin",
}


@cache
def _pins() -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def pinned(name: str) -> str:
    """The name with its revision, for a model that this package pins."""
    return f"{name}@{_pins()[name]}" if name in _pins() and not Path(name).is_dir() else name


def model_config(name: str) -> dict[str, Any]:
    """A model's `config.json`, which can be judged before its weights are downloaded."""
    return _read_config(_folder(name, [_SETTINGS], _read_config))


def model_folder(name: str, *, with_code: bool = False) -> Path:
    """A folder with the model's settings and its whole weights, downloaded once."""
    shared = [*_SETTINGS, *["*.py"] * with_code]
    forms = [[*shared, file, f"{file}.index.json", shards] for file, shards in _WEIGHTS.items()]
    return _folder(name, forms, _check_whole)


def revision(name: str) -> str | None:
    """The commit of a hub model, after which the client names its folder."""
    return None if Path(name).expanduser().is_dir() else model_folder(name).name


def weight_files(folder: Path) -> list[Path]:
    for file in _WEIGHTS:
        if (folder / file).is_file():
            return [folder / file]
        if (index := folder / f"{file}.index.json").is_file():
            return [folder / shard for shard in sorted({*read_json(index)["weight_map"].values()})]
    raise AssetError(
        f"{folder}: it holds neither {' nor '.join(_WEIGHTS)}, as a model's save_pretrained writes"
    )


def _folder(name: str, forms: list[list[str]], check: Callable[[Path], object]) -> Path:
    """`forms` are the sets of files to try, until one passes `check`."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        # Asking the hub on every call would cost a request, and fail offline.
        for cached in (True, False):
            for patterns in forms:
                if found := _snapshot(name, patterns, cached=cached):
                    folder = found
                    with suppress(AssetError):
                        check(folder)
                        return folder
    check(folder)
    return folder


def _snapshot(name: str, patterns: list[str], *, cached: bool) -> Path | None:
    from huggingface_hub import constants

    repository, _, commit = pinned(name).partition("@")
    kept = Path(constants.HF_HUB_CACHE, f"models--{repository.replace('/', '--')}", "snapshots")
    # Importing the client would add a third of a second to each `predict`.
    if cached and commit and "*.py" not in patterns and (kept / commit).is_dir():
        return kept / commit
    from huggingface_hub import errors, snapshot_download

    try:
        return Path(
            snapshot_download(
                repository,
                revision=commit or None,
                allow_patterns=patterns,
                local_files_only=cached,
            )
        )
    except Exception as error:  # the client raises its own, httpx's and the system's errors
        if cached:
            return None
        if any(isinstance(one, errors.GatedRepoError) for one in (error, error.__cause__)):
            raise AssetError(
                f"The model {name} is gated. Accept its terms at https://huggingface.co/"
                f"{repository}, then give your token with `hf auth login` or in HF_TOKEN."
            ) from error
        raise AssetError(
            f"The model {name} is no folder, and its download failed ({_cause(error)}). Check "
            f"its name, or get its files from https://huggingface.co/{repository} and name "
            "their folder."
        ) from error


def _cause(error: BaseException) -> str:
    for one in (error, error.__cause__):
        if (response := getattr(one, "response", None)) is not None:
            return f"{type(one).__name__}, HTTP {response.status_code}"
    return type(error.__cause__ or error).__name__


def _read_config(folder: Path) -> dict[str, Any]:
    if (folder / _ADAPTER).is_file():
        raise AssetError(f"{folder}: its {_ADAPTER} shows an adapter, which is not run. {MERGE}")
    if not (folder / "config.json").exists():
        saved = ", ".join(str(one.parent) for one in sorted(folder.glob("*/config.json")))
        advice = f"Name one of {saved}" if saved else "Save the model with save_pretrained"
        raise AssetError(f"{folder}: it holds no config.json. {advice}")
    try:
        return dict(read_json(folder / "config.json"))
    except (OSError, ValueError, TypeError) as error:
        raise _damaged(folder, "its config.json is damaged") from error


def _check_whole(folder: Path) -> None:
    """Opening reads the header alone, and holds the file's length against it."""
    from safetensors import SafetensorError, safe_open

    _read_config(folder)
    try:
        for file in weight_files(folder):
            if not file.is_file():
                raise _damaged(folder, f"{file.name} is missing")
            if file.suffix == ".safetensors":
                safe_open(file, framework="numpy")
    except (ValueError, KeyError, SafetensorError) as error:
        raise _damaged(folder, "its weights are damaged") from error


def _damaged(folder: Path, cause: str) -> AssetError:
    return AssetError(f"{folder}: {cause}; get the files again from the model's page")
