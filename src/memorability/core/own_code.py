"""A user's own Python module: a file, a package's folder, or an installed module's name."""

import ast
import hashlib
import importlib
import importlib.util
import os
import re
import site
import sys
import traceback
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.machinery import ModuleSpec
from itertools import accumulate
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar

from memorability.errors import InputError, MemorabilityError

# Files that are not the user's: ours, the installed libraries' and the system's.
_OTHERS = (
    *(f"{folder}/" for folder in (Path(__file__).parents[1], Path(os.__file__).parent)),
    *(*site.getsitepackages(), site.getusersitepackages(), "/proc/", "/sys/", "/dev/"),
)
_is_file = os.path.isfile  # unlike pathlib's, it takes any text for a path
_DATA = (
    *(".json", ".yaml", ".yml", ".toml", ".npy", ".npz", ".pkl", ".joblib", ".h5"),
    *(".pt", ".pth", ".ckpt", ".bin", ".safetensors", ".onnx"),
)


class OwnCode:
    """A module with its own imports, which no other module of the user's can see or replace.

    It is read anew each time. `read` holds the user's files that it has loaded or opened so far.
    """

    _latest: ClassVar[dict[str, ModuleType]] = {}
    _running: ClassVar["OwnCode | None"] = None

    def __init__(self, name: str) -> None:
        file = _file(name)
        self.read: set[str] = set()
        self._modules: dict[str, ModuleType] = {}
        self._path = [str(_folder(file).resolve())] if file else []
        beside = _folder(file).iterdir() if file else ()
        self._beside = {one.name.removesuffix(".py") for one in beside}
        _watch_opens()
        importlib.invalidate_caches()
        with self.running(f"importing {name}"):
            self.module = _run(file.resolve()) if file else _installed(name)

    @contextmanager
    def running(self, action: str) -> Iterator[None]:
        """Its modules stay imported afterwards, until another runs, for pickle to find them."""
        for name, module in OwnCode._latest.items():
            if sys.modules.get(name) is module:
                del sys.modules[name]
        namesakes = [name for name in sys.modules if name.partition(".")[0] in self._beside]
        hidden = {name: sys.modules.pop(name) for name in namesakes if _place(name)}
        before, path, bytecode = set(sys.modules), sys.path[:], sys.dont_write_bytecode
        sys.modules.update(self._modules)
        # Cached bytecode goes by size and whole seconds, so it can miss an edit.
        sys.path[:0], sys.dont_write_bytecode, OwnCode._running = self._path, True, self
        try:
            with blamed(action):
                yield
        finally:
            self._path = list(dict.fromkeys([*self._path, *_without(sys.path, path)]))
            folders = tuple(f"{Path(folder).absolute()}/" for folder in self._path)
            self._modules = OwnCode._latest = {
                name: sys.modules[name]
                for name in _without(sys.modules, before)
                if _place(name).startswith(folders)
            }
            self.read.update(map(_place, self._modules))
            sys.modules.update(hidden)
            # At the end, for the imports that a regressor makes while it is fitted.
            sys.path[:] = [*path, *_without(self._path, path)]
            sys.dont_write_bytecode, OwnCode._running = bytecode, None


def source_files(name: str) -> list[str]:
    """A module's file, the user's modules that it imports, and all files of their packages.

    No code is run. So any text in the code that names a module, a folder of modules, or a file of
    settings or weights is taken to load it.
    """
    if not (file := _file(name) or _installed_file(name)):
        return []
    folders, waiting, found = {_folder(file)}, [file], set()
    while waiting:
        if (one := Path(os.path.normpath(waiting.pop()))) in found:
            continue
        found.add(one)
        if one.name == "__init__.py":
            waiting += [path for path in one.parent.rglob("*") if _is_content(path, one.parent)]
        texts = _texts(one) if one.suffix == ".py" else []
        named = [base / text for base in (one.parent, Path()) for text in texts]
        waiting += [path for path in named if path.suffix in _DATA and _is_file(path)]
        if {"sys", "sys.path"} & {*texts}:
            folders |= set(filter(os.path.isdir, named))
        modules = {head for text in texts for head in accumulate(text.split("."), os.path.join)}
        waiting += filter(None, (_file(str(base / one)) for base in folders for one in modules))
    return sorted(map(str, found))


@contextmanager
def blamed(action: str) -> Iterator[None]:
    """Report a failure in the user's code with its cause and its line."""
    try:
        yield
    except MemorabilityError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [frame for frame in frames if not frame.filename.startswith((*_OTHERS, "<"))]
        place = f" at {theirs[-1].filename}, line {theirs[-1].lineno}" if theirs else ""
        raise InputError(f"{action} failed{place}: {type(error).__name__}: {error}") from error


def _texts(file: Path) -> list[str]:
    """The dotted names that a file imports, and those of its strings that could be paths."""
    texts: list[str] = []
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                package = getattr(node, "module", None) or ""
                texts += [f"{package}.{one.name}".lstrip(".") for one in node.names]
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                texts.append(node.value)
    return [text for text in texts if re.fullmatch(r"[\w./ -]{0,199}\w", text)]


def _is_content(path: Path, package: Path) -> bool:
    parts = path.relative_to(package).parts
    return path.is_file() and not any(part.startswith((".", "__pycache__")) for part in parts)


def _place(name: str) -> str:
    """Where an imported module lies, if it is the user's. A bare folder has only a `__path__`."""
    about = getattr(sys.modules[name], "__dict__", {})
    place = about.get("__file__") or next(iter(about.get("__path__", ())), "")
    return place if Path(place).is_absolute() and not place.startswith(_OTHERS) else ""


def _without(items: Iterable[str], others: Container[str]) -> list[str]:
    return [item for item in list(items) if item not in others]


@cache
def _watch_opens() -> None:
    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and OwnCode._running and not isinstance(arguments[0], int):
            file = str(Path(os.fsdecode(arguments[0])).absolute())
            is_read = arguments[2] & os.O_ACCMODE == os.O_RDONLY and not file.endswith(".pyc")
            if is_read and not file.startswith(_OTHERS):
                OwnCode._running.read.add(file)

    sys.addaudithook(note)


def _file(name: str) -> Path | None:
    candidates = [Path(name, "__init__.py"), Path(f"{name.removesuffix('.py')}.py")]
    return next((file for file in candidates if name and _is_file(file)), None)


def _folder(file: Path) -> Path:
    return Path(os.path.normpath(file.parent / (".." if file.name == "__init__.py" else "")))


def _installed_file(name: str) -> Path | None:
    """For a package of the user's that is installed where it lies, as by `pip install -e`."""
    top = name.partition(".")[0]
    origin = getattr(top.isidentifier() and importlib.util.find_spec(top), "origin", None)
    return _file(origin) if origin and not origin.startswith(_OTHERS) else None


def _installed(name: str) -> ModuleType:
    if not all(part.isidentifier() for part in name.split(".")) or name.endswith(".py"):
        raise InputError(f"{name}: there is no such Python file or package")
    if not importlib.util.find_spec(name.partition(".")[0]):
        raise InputError(f"{name}: there is no such file, folder or installed Python module")
    return importlib.import_module(name)


def _run(file: Path) -> ModuleType:
    # Its own name could be taken, as by a file called `random.py`.
    name = f"own_{hashlib.sha256(bytes(file)).hexdigest()[:12]}"
    spec = ModuleSpec(name, None, origin=str(file))
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    module.__file__ = str(file)
    if file.name == "__init__.py":
        spec.submodule_search_locations = module.__path__ = [str(file.parent)]
        module.__package__ = name
    exec(compile(file.read_bytes(), file, "exec"), vars(module))
    return module
