"""The asset registry against a server on loopback, and folders of pretrained models."""

import hashlib
import re
import time
from email.utils import formatdate

import numpy as np
import pytest
from loopback import serving
from safetensors.numpy import save_file

from memorability.core.downloads import assets as registry
from memorability.core.downloads.assets import Asset, cache_folder, fetch, released_clip
from memorability.core.downloads.hub import model_folder
from memorability.errors import AssetError, InputError

CONTENT = bytes(range(256)) * 999
CHECKSUM = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def waits(monkeypatch):
    slept = []
    monkeypatch.setattr("time.sleep", slept.append)
    return slept


@pytest.fixture
def site(monkeypatch, tmp_path, waits):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv(registry.VARIABLE, str(tmp_path / "mine"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving() as site:
        yield site


@pytest.fixture
def asset(site):
    return Asset("model/a=1.pth", site.add("/a.pth", CONTENT), CHECKSUM)


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def cached_files():
    return [path for path in cache_folder().rglob("*") if path.is_file()]


def test_a_file_is_downloaded_once(site, asset):
    assert fetch(asset) == fetch(asset) == cache_folder() / asset.name
    assert fetch(asset).read_bytes() == CONTENT
    assert len(site.requests) == 1


def test_the_users_folder_comes_first_and_is_never_written(site, asset, tmp_path):
    mine = put(tmp_path / "mine" / asset.name, CONTENT)
    assert fetch(asset) == mine
    for damaged in (CONTENT[:-1], b""):
        put(mine, damaged)
        with pytest.raises(AssetError, match=f"damaged.*{asset.url}"):
            fetch(asset)
        assert mine.read_bytes() == damaged
    assert site.requests == []


def test_a_damaged_download_in_the_cache_is_replaced(asset):
    put(cache_folder() / asset.name, CONTENT[:99])
    assert fetch(asset).read_bytes() == CONTENT


def test_passing_faults_are_retried(site, asset):
    site.faults["/a.pth"] = [503, "break"]
    assert fetch(asset).read_bytes() == CONTENT


def test_a_rate_limit_is_waited_out_for_as_long_as_the_server_asks(site, asset, waits):
    site.faults["/a.pth"] = [(429, "42"), 429, (503, formatdate(time.time() + 200, usegmt=True))]
    assert fetch(asset).read_bytes() == CONTENT
    assert waits == [42, 60, pytest.approx(200, abs=30)]


@pytest.mark.parametrize(("faults", "minutes"), [([(429, "3600")], 60), ([429] * 4, 2)])
def test_a_lasting_rate_limit_stops_the_run(site, asset, faults, minutes):
    site.faults["/a.pth"] = [*faults]
    with pytest.raises(
        AssetError, match=f"limits requests.*{minutes} min.*finished files are kept"
    ):
        fetch(asset)
    assert len(site.requests) == len(faults)
    assert cached_files() == []


def test_a_host_may_refuse_the_default_agent_as_zenodo_does(site, asset):
    site.refuses_agent = "python-requests"
    assert fetch(asset).read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("answer", "checksum", "cause"),
    [
        (404, CHECKSUM, "HTTP 404"),
        (b"other", CHECKSUM, "its checksum is wrong"),
        (b"\n<!DOCTYPE html>", None, "a web page"),
        (b"", None, "nothing"),
    ],
)
def test_a_failed_download_says_what_to_do_and_leaves_nothing(site, answer, checksum, cause):
    asset = Asset("model/a.pth", site.add("/a.pth", answer), checksum)
    with pytest.raises(AssetError, match=f"{cause}.*{asset.url}.*MEMORABILITY_ASSETS"):
        fetch(asset)
    assert cached_files() == []


def test_a_cut_off_transfer_is_refused_even_with_no_checksum(site, asset):
    site.faults["/a.pth"] = ["break"] * 9
    with pytest.raises(AssetError, match="download failed"):
        fetch(Asset(asset.name, asset.url))
    assert cached_files() == []


def test_every_registered_file_has_a_secure_address_and_a_checksum():
    for name, asset in registry.registry().items():
        assert asset.url.startswith("https://")
        assert name.startswith("ssast/") or re.fullmatch("[0-9a-f]{64}", asset.sha256)


def test_the_registrys_checksums_fit_the_real_files(assets):
    present = [name for name in registry.registry() if (assets / name).is_file()]
    assert present
    assert [fetch(name).resolve() for name in present] == [assets / name for name in present]


def test_a_clips_id_cannot_name_another_folder():
    assert released_clip("-a_b", CHECKSUM).name == "ytmm/clips/normalize_5s_intro_-a_b.wav"
    with pytest.raises(InputError, match="no YouTube id"):
        released_clip("/../../a", CHECKSUM)


@pytest.mark.parametrize("name", ["config.json", "model.safetensors"])
@pytest.mark.parametrize("kept", [None, 0, -1])
def test_a_model_folder_with_a_missing_or_cut_off_file_is_refused(tmp_path, name, kept):
    put(tmp_path / "config.json", b"{}")
    save_file({"weight": np.zeros(99)}, tmp_path / "model.safetensors")
    assert model_folder(str(tmp_path)) == tmp_path
    file = tmp_path / name
    file.unlink() if kept is None else put(file, file.read_bytes()[:kept])
    with pytest.raises(
        AssetError, match="save_pretrained" if kept is None else "from the model's page"
    ):
        model_folder(str(tmp_path))
