"""Spleeter's set-up, and with MEMORABILITY_TEST_SPLEETER=1 the real package on random weights."""

import json
import os
import select
import shutil
import subprocess
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soxr
from paper_parts import build_spleeter_model, toy_song

from memorability.audio.format import RATE
from memorability.core.downloads.assets import Asset, registry
from memorability.core.files import sha256
from memorability.errors import AssetError, MemorabilityError
from memorability.features.parts.stems import spleeter, spleeter_setup
from memorability.study.params.features import HandcraftedOptions

WHERE_TO_GET_IT = r"Get http\S+4stems\.tar\.gz"
DATA = "model.data-00000-of-00001"
OFFICIAL = """
import numpy as np
from spleeter.separator import Separator
mono = np.load("mix.npy")
np.savez("stems", **Separator("config.json", multiprocess=False).separate(mono[:, None]))
"""


def using(folder):
    return HandcraftedOptions(stems="spleeter", spleeter_model=str(folder))


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache/memorability/spleeter"


@pytest.fixture
def outline(tmp_path, monkeypatch):
    """A folder with a model's file names, and a limit on size to match."""
    monkeypatch.setattr(spleeter_setup, "WEIGHT_BYTES", 100)
    folder = tmp_path / "4stems"
    folder.mkdir()
    (folder / "checkpoint").write_text('model_checkpoint_path: "model"\n')
    (folder / "model.index").write_bytes(bytes(10))
    (folder / DATA).write_bytes(bytes(100))
    return folder


@pytest.mark.parametrize("name", ["checkpoint", "model.index", DATA])
@pytest.mark.parametrize("damage", [os.remove, lambda path: os.truncate(path, 0)])
def test_a_folder_that_lacks_a_file_is_refused(outline, name, damage):
    assert spleeter.model_folder(using(outline)) == outline
    damage(outline / name)
    with pytest.raises(AssetError, match=WHERE_TO_GET_IT):
        spleeter.model_folder(using(outline))


def test_an_empty_or_absent_folder_is_refused_before_anything_is_installed(tmp_path, cache):
    for folder in (tmp_path, tmp_path / "absent"):
        with pytest.raises(AssetError, match=WHERE_TO_GET_IT):
            spleeter.load(using(folder))
    assert not cache.exists()


def test_jobs_that_start_together_unpack_the_archive_once(outline, cache, tmp_path, monkeypatch):
    archive = tmp_path / spleeter_setup.ARCHIVE
    archive.parent.mkdir()
    with tarfile.open(archive, "w:gz") as packed:
        packed.add(outline, ".")
    asset = Asset(spleeter_setup.ARCHIVE, "http://127.0.0.1:9/4stems.tar.gz", sha256(archive))
    monkeypatch.setitem(registry(), asset.name, asset)
    monkeypatch.setenv("MEMORABILITY_ASSETS", str(tmp_path))
    left_by_a_kill = cache / f"4stems-{asset.sha256[:12]}.partial-1"
    left_by_a_kill.mkdir(parents=True)
    with ThreadPoolExecutor() as pool:
        (folder,) = set(pool.map(spleeter.model_folder, [HandcraftedOptions()] * 4))
    assert (folder / DATA).read_bytes() == bytes(100)
    assert [path for path in cache.iterdir() if path.is_dir()] == [folder]
    archive.unlink()
    assert spleeter.model_folder(HandcraftedOptions()) == folder


def test_a_failed_installation_leaves_no_environment(cache, monkeypatch):
    monkeypatch.setattr(spleeter_setup.sys, "executable", shutil.which("false"))
    monkeypatch.setenv("PATH", "")
    with pytest.raises(AssetError, match=r"Spleeter (could not be installed|needs Python 3\.11)"):
        spleeter.ensure_environment()
    assert not any(path.is_dir() for path in cache.iterdir())


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return build_spleeter_model(tmp_path_factory.mktemp("spleeter"))


@pytest.mark.skipif(
    os.environ.get("MEMORABILITY_TEST_SPLEETER") != "1",
    reason="it installs 2 GB; set MEMORABILITY_TEST_SPLEETER=1",
)
class TestTheRealPackage:
    def test_stems_equal_those_of_spleeters_own_separator(self, model, tmp_path):
        clip = toy_song(0.3, 0.5, seconds=5)
        python = spleeter.ensure_environment()
        config = next(python.parents[1].glob("**/spleeter/resources/4stems.json")).read_text()
        config = json.loads(config) | {"model_dir": str(model)}
        (tmp_path / "config.json").write_text(json.dumps(config))
        np.save(tmp_path / "mix.npy", soxr.resample(clip, RATE, 44_100))
        subprocess.run([python, "-I", "-c", OFFICIAL], cwd=tmp_path, check=True)
        official = np.load(tmp_path / "stems.npz")

        separate = spleeter.load(using(model))
        separate(toy_song(0.9, 0.1))
        stems = separate(clip)
        assert (stems.shape, stems.dtype) == ((4, 5 * RATE), np.float32)
        for stem, name in zip(stems, ["vocals", "bass", "drums", "other"], strict=True):
            expected = soxr.resample(official[name].mean(axis=1), 44_100, RATE)
            np.testing.assert_allclose(stem[:-200], expected[:-200], atol=1e-4)
        assert np.abs(np.diff(stems, axis=0)).max(axis=1).min() > 0.01
        np.testing.assert_allclose(stems.sum(axis=0), clip, atol=0.01)

        remove_vocals = spleeter.load_vocal_remover(using(model))
        np.testing.assert_allclose(remove_vocals(clip), clip - stems[0], atol=0.01)
        for length in (1, 999, 13 * RATE + 1):
            assert remove_vocals(np.resize(clip, length)).shape == (length,)

        separate.process.kill()
        with pytest.raises(MemorabilityError, match="Spleeter stopped"):
            separate(clip)

    @pytest.mark.parametrize("name", [DATA, "model.index"])
    def test_damage_inside_a_file_is_refused(self, model, tmp_path, name):
        folder = shutil.copytree(model, tmp_path / "damaged")
        with (folder / name).open("r+b") as file:
            file.seek(5000)
            file.write(b"damage" * 100)
        with pytest.raises(AssetError, match=WHERE_TO_GET_IT):
            spleeter.load(using(folder))

    @pytest.mark.skipif(sys.platform != "linux", reason="it waits on a process descriptor")
    def test_the_worker_dies_with_its_parent(self, model):
        script = (
            "import pathlib, sys\n"
            "from memorability.features.parts.stems.spleeter import Separator\n"
            "separate = Separator(pathlib.Path(sys.argv[1]))\n"
            "print(separate.process.pid, flush=True); input()"
        )
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([sys.executable, "-c", script, model], **pipes) as parent:
            worker = os.pidfd_open(int(parent.stdout.readline()))
            assert select.select([worker], [], [], 0)[0] == []
            parent.kill()
        assert select.select([worker], [], [], 120)[0] == [worker]
        os.close(worker)
