"""Find or download third-party files, and refuse any whose checksum is wrong."""

import logging
import math
import os
import re
import time
import tomllib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from memorability.core.files import sha256
from memorability.errors import AssetError, InputError

VARIABLE = "MEMORABILITY_ASSETS"
RETRIES = 2
# The waits at a rate limit, where the server names none.
WAITS_S = (15, 60, 120)
LONGEST_WAIT_S = 300
# Zenodo refuses the agent that `requests` sends by default.
_HEADERS = {"User-Agent": "memorability (a research pipeline for music memorability)"}
_CLIPS_URL = (
    "https://raw.githubusercontent.com/haiyin0922/Cloud-Computing-and-Big-Data-Analytics/"
    "c82ce86649bf496f196a2091257eed779a4d2b64/HW1/clips"
)


@dataclass(frozen=True)
class Asset:
    name: str
    url: str
    sha256: str | None = None


@cache
def registry() -> dict[str, Asset]:
    entries = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {name: Asset(name, **entry) for name, entry in entries.items()}


def released_clip(youtube_id: str, checksum: str) -> Asset:
    if not re.fullmatch(r"[\w-]+", youtube_id):
        raise InputError(f"{youtube_id!r} is no YouTube id, which audio.source: released needs")
    file = f"normalize_5s_intro_{youtube_id}.wav"
    return Asset(f"ytmm/clips/{file}", f"{_CLIPS_URL}/{file}", checksum)


def cache_folder() -> Path:
    """Where downloads are kept: outside every output, and shared by a user's projects."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "memorability"


def fetch(asset: Asset | str) -> Path:
    """An asset's checked local path: under MEMORABILITY_ASSETS, else downloaded once."""
    if isinstance(asset, str):
        asset = registry()[asset]
    folder = os.environ.get(VARIABLE)
    if folder and (path := Path(folder).expanduser() / asset.name).is_file():
        if path.stat().st_size == 0 or (asset.sha256 and sha256(path) != asset.sha256):
            raise AssetError(f"{path} is damaged: wrong checksum. Get it again from {asset.url}")
        return path
    return _download(asset)


def _download(asset: Asset) -> Path:
    import pooch
    from tqdm import tqdm

    def transfer(url: str, scratch: str, store: pooch.Pooch) -> None:
        # pooch's own bar would print for each of hundreds of small clips.
        with (
            Path(scratch).open("wb") as file,
            tqdm.wrapattr(file, "write", desc=asset.name, delay=2, mininterval=2) as counted,
        ):
            download = pooch.HTTPDownloader(chunk_size=2**16, timeout=30, headers=_HEADERS)
            _within_rate_limit(asset, lambda: download(url, counted, store))

    path = cache_folder() / asset.name
    store = pooch.Pooch(
        path.parent,
        base_url="",
        registry={path.name: asset.sha256},
        urls={path.name: asset.url},
        retry_if_failed=RETRIES,
    )
    try:
        store.fetch(path.name, downloader=transfer)
    except (OSError, ValueError) as error:
        raise _failure(asset, _cause(error)) from error
    # With no checksum to tell, a host's error page would stay in the cache for good.
    if not asset.sha256:
        with path.open("rb") as file:
            is_page = file.read(64).lstrip()[:1] in (b"", b"<")
        if is_page:
            path.unlink()
            raise _failure(asset, "the server sent a web page or nothing")
    return path


def _within_rate_limit(asset: Asset, download: Callable[[], object]) -> None:
    """Wait as long as a server asks to be left alone, and stop if that is too long."""
    from requests import HTTPError
    from urllib3.exceptions import InvalidHeader
    from urllib3.util import Retry

    for tries, usual_s in enumerate([*WAITS_S, WAITS_S[-1]]):
        try:
            download()
            return
        except HTTPError as error:
            assert error.response is not None
            asked = error.response.headers.get("Retry-After", "")
            if error.response.status_code != 429 and not asked:
                raise
        wait_s: float = usual_s
        with suppress(InvalidHeader):
            wait_s = Retry().parse_retry_after(asked)
        if tries == len(WAITS_S) or wait_s > LONGEST_WAIT_S:
            raise AssetError(
                f"{asset.url}: the server limits requests. Run again in "
                f"{math.ceil(max(wait_s, 1) / 60)} min or later: finished files are kept."
            )
        logging.getLogger(__name__).warning("the server limits requests: waiting %.0f s", wait_s)
        time.sleep(wait_s)


def _cause(error: Exception) -> str:
    if type(error) is ValueError:
        return "its checksum is wrong"
    if (response := getattr(error, "response", None)) is not None:
        return f"HTTP {response.status_code}"
    return getattr(error, "strerror", None) or type(error).__name__


def _failure(asset: Asset, cause: str) -> AssetError:
    return AssetError(
        f"{asset.name} is missing, and its download failed ({cause}). Run again: finished files "
        f"are kept. Or get it from {asset.url}, save it as {asset.name} under a folder, and set "
        f"{VARIABLE} to that folder."
    )
