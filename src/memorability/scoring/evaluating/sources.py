"""Tell from what was typed whether a source is an encoder, a HEAR module or a table."""

from pathlib import Path

from memorability.errors import InputError
from memorability.study.params.features import (
    SCHEMAS,
    EncoderOptions,
    HearOptions,
    Options,
    TableOptions,
)

BUILT_IN = ("musicnn", "filters", "melody", "chroma", "mfcc", "convnet")
_FILE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".parquet", ".npy")
_WEIGHT_SUFFIXES = (".safetensors", ".bin", ".pt", ".pth", ".ckpt", ".onnx", ".json")


def parse_source(source: str, *, trust_code: bool = False) -> Options:
    """After an @ comes a hub model's revision, or a HEAR module's checkpoint."""
    if not source:
        raise InputError("a source is empty")
    if source in BUILT_IN:
        return SCHEMAS.get(source, Options)(kind=source)
    name, after = source, ""
    if not Path(source).expanduser().exists():
        name, _, after = source.partition("@")
    path = Path(name).expanduser()
    encoder = EncoderOptions(encoder=source, trust_remote_code=trust_code)
    if (
        any(path.glob("adapter_config.json"))
        or any(path.glob("checkpoint-*/config.json"))
        or (path / "config.json").is_file()
    ):
        return encoder
    if path.is_dir() and any(path.glob("*.npy")):
        return TableOptions(file=source)
    is_module_name = not path.exists() and "/" not in name and path.suffix not in _FILE_SUFFIXES
    if path.suffix == ".py" or (path / "__init__.py").is_file() or is_module_name:
        return HearOptions(module=name, checkpoint=after or None)
    if path.is_dir():
        raise InputError(
            f"{source}: the folder holds no config.json of an encoder, no .npy files of features "
            "and no __init__.py of a HEAR module"
        )
    if path.is_file() and path.suffix in (*_WEIGHT_SUFFIXES, ".npy"):
        raise InputError(
            f"{source} is one file of a model or of a set of features. Name its folder, or give "
            "a checkpoint with the HEAR module that loads it: MODULE.py@CHECKPOINT"
        )
    if path.is_file() or path.suffix.lower() in _FILE_SUFFIXES:
        return TableOptions(file=source)
    if name.count("/") != 1 or name.startswith((".", "/", "~")) or name.endswith("/"):
        raise InputError(f"{source}: there is no such file or folder")
    return encoder
