"""Digest the code that decides a result: some definitions, and all of ours that they use.

Only the definitions' own lines count. So it costs nothing to move one to another module, to edit
one that is not used, or to reword a docstring, a comment or an error.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

from memorability.core.files import digest
from memorability.resources import project_file

PACKAGE = Path(__file__).parents[1]
# These only read, check, fetch or schedule; what they hand over is digested as values. Following
# them would make tracked results ask for audio after an edit that cannot change a number.
PLUMBING = (
    *("core.", "errors.", "jit.", "study.params.", "study.tables."),
    *("study.manifest.", "study.trials.", "study.excerpts."),
    # Recipes that use these name them.
    *("audio.propose.", "audio.full_band."),
    *("features.networks.stock.", "features.parts.stems.spleeter."),
)
_MEASUREMENTS = "measurements"
_OURS = ("memorability.", f"{_MEASUREMENTS}.")
_WORD = re.compile(r"(?<![\w.])[A-Za-z_]\w*(?:\.\w+)*")


@dataclass
class _Module:
    """`lines` holds the code of each name. What runs at import and defines none is under ""."""

    lines: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    imports: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))


def code_digest(names: Iterable[str], *, skip: Collection[str] = PLUMBING) -> str:
    """Each of `names` is a module or one of its definitions, named from the package down."""
    waiting = [one for name in names for one in _definitions(name)]
    found: dict[tuple[str, str], str] = {}
    while waiting:
        if (one := waiting.pop()) not in found:
            found[one], used = _read(*one)
            waiting += [
                other
                for other in used
                if other[0] == one[0] or not f"{other[0]}.".startswith(tuple(skip))
            ]
    return digest(sorted(filter(None, found.values())))


@cache
def _read(module: str, name: str) -> tuple[str, list[tuple[str, str]]]:
    """A definition's text, with where its libraries come from, and the definitions that it uses."""
    parsed = _parse(module)
    lines, used, libraries = parsed.lines.get(name, []), [(module, "")], set()
    for word in set(_WORD.findall("\n".join(lines))):
        head, dot, rest = word.partition(".")
        used += [(module, head)] * (head in parsed.lines)
        for origin in parsed.imports.get(head, ()):
            if (whole := origin + dot + rest).startswith(_OURS):
                used += _definitions(whole)
            else:
                libraries.add(f"{head} is {origin}")
    return "\n".join([*lines, *sorted(libraries)]), used


def _definitions(dotted: str) -> list[tuple[str, str]]:
    module, name = dotted.removeprefix("memorability."), ""
    while module and not _file(module).is_file():
        module, _, name = module.rpartition(".")
    parsed = _parse(module)
    if name and name in parsed.lines:
        return [(module, name)]
    passed_on = [one for one in parsed.imports.get(name, ()) if one.startswith(_OURS)]
    return [one for origin in passed_on for one in _definitions(origin)] or [
        (module, own) for own in parsed.lines
    ]


@cache
def _file(module: str) -> Path:
    root = project_file("workflow/scripts") if module.startswith(_MEASUREMENTS) else PACKAGE
    path = root / module.replace(".", "/")
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


@cache
def _parse(module: str) -> _Module:
    """By lines, which unlike syntax trees are alike in every Python."""
    text, parsed = _file(module).read_text(encoding="utf-8"), _Module()
    lines, tree = text.split("\n"), ast.parse(text)
    named = module if module.startswith(_MEASUREMENTS) else f"memorability.{module}"
    package = named if _file(module).name == "__init__.py" else named.rpartition(".")[0]
    for node in _statements(tree):
        start, kept = node.lineno - 1, ""
        if isinstance(node, ast.Import | ast.ImportFrom):
            for name, origin in _bindings(node, package):
                parsed.imports[name].add(origin)
        elif isinstance(node, ast.Raise):
            kept = "raise"
        elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            continue
        lines[start] = lines[start][: node.col_offset] + kept
        lines[start + 1 : node.end_lineno] = [""] * len(lines[start + 1 : node.end_lineno])
    for node in tree.body:
        first = min(one.lineno for one in [node, *getattr(node, "decorator_list", [])])
        code = [line.rstrip() for line in lines[first - 1 : node.end_lineno]]
        for name in _names(node):
            parsed.lines[name] += [one for one in code if one and one.lstrip()[0] != "#"]
    return parsed


def _statements(node: ast.AST) -> Iterator[ast.stmt]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt):
            yield child
        if not isinstance(child, ast.expr):
            yield from _statements(child)


def _bindings(node: ast.Import | ast.ImportFrom, package: str) -> Iterator[tuple[str, str]]:
    for one in node.names:
        if isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            yield one.asname or one.name, f"{source}.{one.name}"
        else:
            head = one.name.partition(".")[0]
            yield (one.asname, one.name) if one.asname else (head, head)


def _names(node: ast.stmt) -> list[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return [node.name]
    targets = [node.target] if isinstance(node, ast.AnnAssign) else getattr(node, "targets", [])
    parts = [part for one in targets for part in getattr(one, "elts", [one])]
    return [getattr(part, "id", "") for part in parts] or [""]
