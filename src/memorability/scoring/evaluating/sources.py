"""Tell from what was typed whether a source is an encoder, a HEAR module or a table."""

from pathlib import Path

from memorability.errors import InputError
from memorability.features.extraction.arrays import SUFFIXES
from memorability.study.params.features import (
    SCHEMAS,
    EncoderOptions,
    HearOptions,
    Options,
    TableOptions,
)

BUILT_IN = ("musicnn", "filters", "melody", "chroma", "mfcc", "convnet")
_FILE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".parquet", *SUFFIXES)
_MODEL_SUFFIXES = (".bin", ".ckpt", ".onnx", ".json")
_MODEL_FILES = ("config.json", "adapter_config.json", "checkpoint-*/*config.json")


def parse_source(source: str, *, trust_code: bool = False) -> Options:
    """After an @ comes a hub model's revision, or a HEAR module's checkpoint."""
    if not source:
        raise InputError("a source is empty")
    name, after = source, ""
    if not Path(source).expanduser().exists():
        if source in BUILT_IN and not Path(f"{source}.py").exists():
            return SCHEMAS.get(source, Options)(kind=source)
        name, _, after = source.partition("@")
    path = Path(name).expanduser()
    encoder = EncoderOptions(encoder=source, trust_remote_code=trust_code)
    is_package = (path / "__init__.py").is_file()
    has_weights = any(path.glob("model*.safetensors*")) or any(path.glob("pytorch_model*.bin*"))
    # A HEAR package may keep its settings in a config.json, and a model its code in a package.
    if any(map(any, map(path.glob, _MODEL_FILES))) and (has_weights or not is_package):
        return encoder
    is_module_name = not path.exists() and "/" not in name and path.suffix not in _FILE_SUFFIXES
    if path.suffix == ".py" or is_package or is_module_name:
        return HearOptions(module=name, checkpoint=after or None)
    if path.is_dir():
        if has_weights or not any(one.suffix.lower() in SUFFIXES for one in path.iterdir()):
            raise InputError(
                f"{source}: the folder holds no config.json of an encoder, no embedding of each "
                f"clip ({', '.join(SUFFIXES)}) and no __init__.py of a HEAR module"
            )
    elif path.is_file() and path.suffix in _MODEL_SUFFIXES:
        raise InputError(
            f"{source} is one file of a model. Name its folder, or give a checkpoint with the "
            "HEAR module that loads it: MODULE.py@CHECKPOINT"
        )
    if path.exists() or path.suffix.lower() in _FILE_SUFFIXES:
        return TableOptions(file=source)
    if name.count("/") != 1 or name.startswith((".", "/", "~")) or name.endswith("/"):
        raise InputError(f"{source}: there is no such file or folder")
    return encoder
