"""What makes a result's code count as changed."""

import pytest

from memorability.core import code_digest as code

INNER = "import math\n\nX = 1\nOTHER = 1\n\ndef g():\n    return math.floor(X)\n"


@pytest.fixture
def digest(tmp_path_factory, monkeypatch):
    def of(imports="from memorability.inner import g", **modules):
        package = tmp_path_factory.mktemp("package")
        files = {"__init__": "", "outer": f"{imports}\n\ndef f():\n    return g()\n"}
        for name, text in (files | {"inner": INNER} | modules).items():
            (package / f"{name}.py").write_text(text)
        monkeypatch.setattr(code, "PACKAGE", package)
        forget()
        return code.code_digest(["outer"])

    def forget():
        for cached in (code._read, code._file, code._parse):
            cached.cache_clear()

    yield of
    forget()


@pytest.mark.parametrize(
    "imports",
    [
        "from memorability.inner import g",
        "from .inner import g",
        "from . import inner\ng = inner.g",
        "import memorability.inner\ng = memorability.inner.g",
        "from .passed_on import g",
    ],
)
def test_an_edit_to_used_code_counts_however_it_is_imported(digest, imports):
    passed_on = "from .inner import g\n"
    before = digest(imports, passed_on=passed_on)
    assert digest(imports, passed_on=passed_on, inner=INNER.replace("X = 1", "X = 2")) != before


@pytest.mark.parametrize("edit", ["import cmath as math", "import math\nprint(1)"])
def test_another_library_or_a_statement_at_import_counts(digest, edit):
    assert digest(inner=INNER.replace("import math", edit)) != digest()


def test_wording_unused_code_and_a_move_do_not_count(digest):
    plain = digest()
    assert digest(inner=f'"""Why."""\n\n# How.\n{INNER}') == plain
    assert digest(inner=INNER.replace("OTHER = 1", "OTHER = 2")) == plain
    assert digest("from memorability.moved import g", moved=INNER, inner="") == plain
