"""Find or download third-party files, and refuse any whose checksum is wrong."""

import os
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from memorability.errors import AssetError
from memorability.files import sha256

VARIABLE = "MEMORABILITY_ASSETS"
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

    path = cache_folder() / asset.name
    try:
        pooch.retrieve(
            asset.url,
            known_hash=asset.sha256,
            fname=path.name,
            path=path.parent,
            downloader=pooch.HTTPDownloader(progressbar=True, timeout=30),
        )
    except (OSError, ValueError) as error:
        cause = "its checksum is wrong" if type(error) is ValueError else type(error).__name__
        raise AssetError(
            f"{asset.name} is missing, and its download failed ({cause}). Get it from {asset.url}, "
            f"save it as {asset.name} under a folder, and set {VARIABLE} to that folder."
        ) from error
    return path
