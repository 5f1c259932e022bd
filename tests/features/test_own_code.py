"""A user's HEAR module, and a user's regressor."""

import json
import pickle
import sys

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import Ridge

from memorability.core.own_code import source_files
from memorability.errors import InputError
from memorability.features import hear
from memorability.features.extraction.base import Clip
from memorability.models.base import build_model
from memorability.study.params.features import HearOptions

TONE = (0.1 * np.sin(2 * np.pi * 1100 * np.arange(110_250) / 22_050)).astype(np.float32)
MODULE = """
import torch

class Model(torch.nn.Linear):
    sample_rate = 8000

def load_model(path):
    torch.manual_seed(int(open(path).read()) if path else 0)
    return Model(40_000, 6)

def get_scene_embeddings(audio, model):
    return model(audio)
"""


@pytest.fixture(autouse=True)
def _own_path(monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])


def extract(module, **options):
    return hear.load(HearOptions(module=str(module), **options))(Clip("a", {0: TONE, 1: TONE}))


def written(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def test_the_example_hears_a_tone_in_its_band(root):
    rows = extract(root / "examples/hear_bands.py")
    assert list(rows["shift"]) == [0, 1]
    assert rows.iloc[0, 1:33].argmax() == 1100 // 250


def test_timestamp_embeddings_alone_are_pooled(root, tmp_path):
    text = (root / "examples/hear_bands.py").read_text()
    frames = extract(written(tmp_path / "a.py", text.partition("def get_scene")[0]))
    np.testing.assert_allclose(frames, extract(root / "examples/hear_bands.py"), rtol=2e-3)


def test_the_recorded_weights_follow_the_checkpoint(tmp_path):
    module = written(tmp_path / "mine.py", MODULE)
    files = [written(tmp_path / name, seed) for name, seed in zip("abc", "112", strict=True)]
    a, b, c = (extract(module, checkpoint=str(file)).attrs["weights"] for file in files)
    assert a == b != c


def test_a_package_with_layers_runs_and_an_edit_is_seen(tmp_path):
    written(tmp_path / "mine/__init__.py", "from .net import *")
    for layers in (2, 3):
        written(tmp_path / "mine/net.py", f"{MODULE.rstrip()}.reshape(len(audio), {layers}, -1)")
        blocks = json.loads(extract(tmp_path / "mine").attrs["blocks"])
        assert list(blocks.values()) == [6 // layers] * layers


HEAR = """
import pathlib, sys, types
{top}
def load_model():
    return types.SimpleNamespace(sample_rate=8000)
def get_scene_embeddings(audio, model):
    {inside}
    return audio[:, :2] * 0 + net.VALUE
"""
ADDED = "sys.path.insert(0, str(pathlib.Path(__file__).parent / 'src'))"


@pytest.mark.parametrize(
    ("top", "inside", "helper"),
    [
        ("import net", "", "net.py"),
        ("", "import net", "net.py"),
        ("from parts import net", "", "parts/net.py"),
        (f"{ADDED}; import net", "", "src/net.py"),
        ("import importlib; net = importlib.import_module('net')", "", "net/__init__.py"),
    ],
)
def test_each_module_runs_its_own_helper_and_is_known_by_it(tmp_path, top, inside, helper):
    loaded = []
    for value in (1, 2):
        module = written(tmp_path / f"v{value}/enc.py", HEAR.format(top=top, inside=inside))
        net = written(module.parent / helper, f"VALUE = {value}")
        written(module.parent / "unused.py", "raise SystemExit")
        assert source_files(str(module)) == sorted([str(module), str(net)])
        loaded.append(hear.load(HearOptions(module=str(module))))
    assert [one(Clip("a", {0: TONE})).iloc[0, 1] for one in loaded * 2] == [1, 2, 1, 2]
    net.write_text("VALUE = 3")
    edited = extract(module)
    assert edited.iloc[0, 1] == 3 and edited.attrs["weights"] != loaded[1].about["weights"]


def test_a_namesake_that_the_caller_imported_is_neither_used_nor_lost(tmp_path):
    sys.path.insert(0, str(written(tmp_path / "notebook/net.py", "VALUE = 7").parent))
    sys.modules.pop("net", None)
    theirs = __import__("net")
    written(tmp_path / "v1/net.py", "VALUE = 1")
    module = written(tmp_path / "v1/enc.py", HEAR.format(top="import net", inside=""))
    assert extract(module).iloc[0, 1] == 1 and sys.modules.pop("net") is theirs


def test_a_module_is_known_by_its_packages_data_and_by_what_it_opens(tmp_path):
    top = f"CONFIG = '../beside.yaml'; VALUE = open({str(tmp_path / 'n')!r}).read()"
    files = [
        written(tmp_path / "beside.yaml", ""),
        written(tmp_path / "mine/__init__.py", HEAR.format(top=top, inside="")),
        written(tmp_path / "mine/conf/settings.json", "{}"),
    ]
    written(tmp_path / "mine/__pycache__/old.pyc", "")
    assert source_files(str(tmp_path / "mine")) == list(map(str, files))
    known = []
    for value in "112":
        written(tmp_path / "n", value)
        known.append(hear.load(HearOptions(module=str(tmp_path / "mine"))).about)
    assert known[0] == known[1] != known[2]


def test_a_regressor_may_import_beside_itself_at_any_time_and_be_pickled(tmp_path):
    written(tmp_path / "knobs.py", "ALPHA = 9")
    written(
        tmp_path / "kinds.py",
        "from sklearn.linear_model import Ridge\nclass Mine(Ridge):\n"
        "    def alpha_now(self):\n        import knobs\n        return knobs.ALPHA",
    )
    file = written(tmp_path / "mine.py", "from kinds import Mine")
    model = build_model({"kind": "own", "regressor": f"{file}:Mine"})
    assert pickle.loads(pickle.dumps(model)).alpha_now() == 9
    assert len(source_files(str(file))) == 3 and source_files("sklearn.linear_model") == []


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("import torch", "import absent", r"mine\.py, line 2: ModuleNotFoundError"),
        ("import torch", "import (", "SyntaxError"),
        ("def load_model", "def load", "needs load_model"),
        ("sample_rate", "rate", "needs a sample_rate"),
        ("    sample_rate", "    __module__ = 'tensorflow.python.module'; rate", "TensorFlow"),
        ("8000", "16000", r"get_scene_embeddings failed at .*line 12: RuntimeError"),
        ("model(audio)", "model(audio).T", r"gave the shape \(6, 2\)"),
    ],
)
def test_a_wrong_module_is_refused_with_its_cause(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        extract(written(tmp_path / "mine.py", MODULE.replace(old, new)))


def test_a_regressor_comes_from_a_library_or_a_file(tmp_path):
    file = written(
        tmp_path / "mine.py", "from sklearn.linear_model import Ridge\nclass Mine(Ridge): pass"
    )
    x = np.random.default_rng(0).standard_normal((20, 3))
    expected = Ridge(alpha=9).fit(x, x[:, 0]).predict(x)
    for name in ("sklearn.linear_model:Ridge", f"{file}:Mine"):
        model = clone(build_model({"kind": "own", "regressor": name, "alpha": 9}))
        np.testing.assert_array_equal(model.fit(x, x[:, 0]).predict(x), expected)


@pytest.mark.parametrize(
    ("regressor", "message"),
    [
        ("Ridge", "MODULE:NAME"),
        ("absent.py:Ridge", "no such Python file"),
        ("sklearn.linear_model:Rigde", "Rigde"),
        ("sklearn.preprocessing:StandardScaler", "no scikit-learn regressor"),
    ],
)
def test_a_wrong_regressor_is_refused(regressor, message):
    with pytest.raises(InputError, match=message):
        build_model({"kind": "own", "regressor": regressor})
