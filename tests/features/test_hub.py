"""The hub's own client, against a small hub on loopback."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import numpy as np
import pytest
from huggingface_hub import constants
from safetensors.numpy import save

from memorability.core.downloads import hub
from memorability.errors import AssetError

COMMIT, OTHER = "a" * 40, "b" * 40
SHARDS = [f"model-0000{number}-of-00002.safetensors" for number in (1, 2)]
INDEX = json.dumps({"weight_map": dict(zip("ab", SHARDS, strict=True))}).encode()
OTHERS = {"config.json": b"{}", "pytorch_model.bin": b"pickle", "model.py": b"code"}


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        path, files = urlsplit(self.path).path, self.server.files
        self.server.asked.append(path)
        commit = OTHER if OTHER in path else COMMIT
        if "/tree/" in path:
            listed = [{"type": "file", "path": f, "size": len(files[f]), "oid": f} for f in files]
            body = json.dumps(listed).encode()
        elif path.startswith("/api/"):
            body = json.dumps({"id": "lab/model", "sha": commit}).encode()
        else:
            body = files[path.rpartition("/")[2]]
        is_gated = "lab/gated" in path and "/resolve/" in path
        self.send_response(404 if "lab/typo" in path else 401 if is_gated else 200)
        if is_gated:
            self.send_header("X-Error-Code", "GatedRepo")
        self.send_header("X-Repo-Commit", commit)
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked = []
        server.files = OTHERS | dict.fromkeys(SHARDS, save({"a": np.zeros(3)}))
        server.files["model.safetensors.index.json"] = INDEX
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        for name in ("HUGGINGFACE_CO_URL_TEMPLATE", "ENDPOINT"):
            local = f"http://127.0.0.1:{server.server_port}"
            monkeypatch.setattr(
                constants, name, vars(constants)[name].replace(constants.ENDPOINT, local)
            )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        yield server
        server.shutdown()


def names(folder):
    return {file.name for file in folder.iterdir()}


def test_shards_come_without_the_pickle_or_the_code_and_only_once(server):
    assert hub.model_config("lab/model") == {}
    assert not [path for path in server.asked if "safetensors" in path]
    folder = hub.model_folder("lab/model")
    assert names(folder) == {"config.json", "model.safetensors.index.json", *SHARDS}
    server.asked.clear()
    assert (hub.model_folder("lab/model"), server.asked) == (folder, [])
    assert "model.py" in names(hub.model_folder("lab/model", with_code=True))


def test_a_download_that_was_cut_short_is_finished(server):
    (hub.model_folder("lab/model") / SHARDS[1]).unlink()
    assert SHARDS[1] in names(hub.model_folder("lab/model"))


def test_a_model_with_no_safetensors_comes_as_it_is(server):
    server.files = OTHERS
    assert names(hub.model_folder("lab/model")) == {"config.json", "pytorch_model.bin"}


def test_a_pin_or_a_named_revision_picks_the_commit(server, monkeypatch):
    assert hub.revision("lab/model") == COMMIT
    monkeypatch.setitem(hub._pins(), "lab/model", OTHER)
    assert hub.revision("lab/model") == OTHER
    assert hub.revision(f"lab/model@{COMMIT}") == COMMIT
    assert hub.revision(str(hub.model_folder("lab/model"))) is None


def test_a_gated_model_names_its_terms_and_the_token(server):
    with pytest.raises(AssetError, match=r"gated.*terms at .*lab/gated.*HF_TOKEN"):
        hub.model_config("lab/gated")


def test_an_unknown_name_is_reported_with_the_hubs_answer(server):
    with pytest.raises(AssetError, match=r"lab/typo.*HTTP 404"):
        hub.model_config("lab/typo")
