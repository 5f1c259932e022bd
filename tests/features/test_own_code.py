"""A user's HEAR module, and a user's regressor."""

import json
import sys

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import Ridge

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
    path.parent.mkdir(exist_ok=True)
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


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("import torch", "import absent", r"mine\.py, line 2: ModuleNotFoundError"),
        ("import torch", "import (", "SyntaxError"),
        ("def load_model", "def load", "needs load_model"),
        ("sample_rate", "rate", "needs a sample_rate"),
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
