"""Import a user's own Python module: a file, a package's folder, or an installed module's name."""

import hashlib
import importlib
import importlib.util
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType

from memorability.errors import InputError, MemorabilityError


def source_files(name: str) -> list[str]:
    """The code of a module that is named by its path. An installed module has none here."""
    if not (file := _file(name)):
        return []
    files = sorted(file.parent.rglob("*.py")) if file.name == "__init__.py" else [file]
    return [str(one) for one in files]


def import_own(name: str) -> ModuleType:
    """A file is read anew at each call, and may import the modules that lie beside it."""
    with blamed(f"importing {name}"):
        if file := _file(name):
            return _run(file.resolve())
        if not all(part.isidentifier() for part in name.split(".")) or name.endswith(".py"):
            raise InputError(f"{name}: there is no such Python file or package")
        if not importlib.util.find_spec(name.partition(".")[0]):
            raise InputError(f"{name}: there is no such file, folder or installed Python module")
        return importlib.import_module(name)


@contextmanager
def blamed(action: str) -> Iterator[None]:
    """Report a failure in the user's code with its cause and its line."""
    try:
        yield
    except MemorabilityError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        ours = (str(Path(__file__).parents[1]), sys.prefix, sys.base_prefix, "<")
        theirs = [frame for frame in frames if not frame.filename.startswith(ours)]
        place = f" at {theirs[-1].filename}, line {theirs[-1].lineno}" if theirs else ""
        raise InputError(f"{action} failed{place}: {type(error).__name__}: {error}") from error


def _file(name: str) -> Path | None:
    candidates = [Path(name, "__init__.py"), Path(f"{name.removesuffix('.py')}.py")]
    return next((file for file in candidates if file.is_file()), None)


def _run(file: Path) -> ModuleType:
    is_package = file.name == "__init__.py"
    beside = str(file.parents[is_package])
    if beside not in sys.path:
        sys.path.append(beside)
    # Its own name could be taken, as by a file called `encoder.py` in two folders.
    name = f"own_{hashlib.sha256(bytes(file)).hexdigest()[:12]}"
    for loaded in [one for one in sys.modules if one.partition(".")[0] == name]:
        del sys.modules[loaded]
    spec = ModuleSpec(name, None, origin=str(file), is_package=is_package)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    module.__file__ = str(file)
    if is_package:
        module.__path__ = [str(file.parent)]
    # Cached bytecode goes by size and whole seconds, so it can miss an edit.
    exec(compile(file.read_bytes(), file, "exec"), vars(module))
    return module
