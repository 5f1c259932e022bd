import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soxr
import torch
from needs import need
from paper_parts import build_panns_checkpoint, toy_song

from memorability.audio.decode import decode
from memorability.audio.format import RATE
from memorability.core.downloads.assets import cache_folder
from memorability.errors import AssetError
from memorability.features.extraction.base import Clip
from memorability.features.parts.tags import panns
from memorability.study.params.features import HandcraftedOptions


def using(path):
    return HandcraftedOptions(tags="panns", panns_checkpoint=str(path))


@pytest.fixture(scope="module")
def checkpoint(assets, tmp_path_factory):
    need(package="panns_inference")
    path = build_panns_checkpoint(tmp_path_factory.mktemp("panns"))
    yield path
    path.unlink()  # pytest would keep 327 MB for each of its last three runs


@pytest.fixture(autouse=True)
def no_wget(monkeypatch):
    monkeypatch.setattr(os, "system", pytest.fail)


def test_scores_equal_those_of_the_packages_own_tagger(checkpoint):
    from panns_inference import AudioTagging

    song, other = toy_song(0.2, 0.5, seconds=5), toy_song(0.9, 0.1, seconds=5)
    tagger = AudioTagging(checkpoint_path=str(checkpoint), device="cpu")
    expected = tagger.inference(soxr.resample(song, RATE, 32_000)[None])[0][0]
    tag = panns.load(using(checkpoint))
    scores = tag(Clip("a", {-1: other, 0: song}))
    assert scores == pytest.approx(
        {"music": expected[137], "musical_instrument": expected[138]}, abs=1e-4
    )
    assert tag(Clip("b", {0: other})) != pytest.approx(scores, abs=1e-3)


def test_importing_it_runs_no_program_and_leaves_the_home_folder_alone(checkpoint, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    import matplotlib

    script = (
        "import os, sys; os.system = sys.exit\n"
        "from memorability.features.parts.tags.panns import build_network; build_network()"
    )
    elsewhere = {"HOME": str(home), "MPLCONFIGDIR": matplotlib.get_cachedir()}
    subprocess.run([sys.executable, "-c", script], env=os.environ | elsewhere, check=True)
    assert list(home.iterdir()) == []


def test_a_bad_checkpoint_is_refused_with_its_source(checkpoint, tmp_path):
    with checkpoint.open("rb") as file:
        (tmp_path / "cut.pth").write_bytes(file.read(10**6))
    (tmp_path / "empty.pth").touch()
    (tmp_path / "page.pth").write_text("<html>Quota exceeded</html>")
    torch.save({"model": {"weight": torch.zeros(1)}}, tmp_path / "other.pth")
    torch.save({"model": Path("not a tensor")}, tmp_path / "objects.pth")
    for path in [*tmp_path.iterdir(), tmp_path / "absent.pth"]:
        with pytest.raises(AssetError, match=rf"{path.name} is missing.*zenodo"):
            panns.load(using(path))


def test_without_the_package_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "panns_inference", None)
    with pytest.raises(AssetError, match=r"panns_inference is not installed.*\[paper\]"):
        panns.load(using("any.pth"))


def test_the_real_checkpoint_gives_the_authors_recorded_scores(assets, root):
    if not any((folder / panns.CHECKPOINT).is_file() for folder in (assets, cache_folder())):
        pytest.skip("the real Cnn14 checkpoint is not on this machine")
    need(package="panns_inference")
    tag = panns.load(HandcraftedOptions(tags="panns"))
    recorded = pd.read_csv(root / "data/ytmm/panns_recorded.csv", index_col=0).dropna()[:30]
    clips = (assets / f"ytmm/clips/normalize_5s_intro_{name}.wav" for name in recorded.index)
    ours = pd.DataFrame([tag(Clip(path.stem, {0: decode(path, rate=RATE)})) for path in clips])
    # The authors used another resampler.
    assert np.abs(ours[recorded.columns].to_numpy() - recorded.to_numpy()).mean() < 0.05
    assert ours.corrwith(recorded.reset_index(drop=True)).min() > 0.9
