"""Download the audio of videos with yt-dlp: each once, and from where it stopped.

A video counts as unusable only if the site refuses it while it still serves others. Any other
failure stops the run, so that a bad connection or a block can never shrink a study unnoticed.
"""

import io
import logging
import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from filelock import FileLock
from yt_dlp import YoutubeDL
from yt_dlp.networking.exceptions import HTTPError, RequestError
from yt_dlp.utils import DownloadCancelled, DownloadError, GeoRestrictedError

from memorability.audio.decode import MAX_HOURS
from memorability.core.downloads.assets import cache_folder
from memorability.core.files import digest
from memorability.core.progress import progress
from memorability.errors import AssetError

MAX_BYTES = 2**30
ATTEMPTS = 3
FAILURES_IN_A_ROW = 3
FIRST_PAUSE_S = 1.0
# The pause between two videos of a site. YouTube's is the shortest of yt-dlp's `-t sleep` preset.
PAUSES_S = {"www.youtube.com": 10.0}
REFUSALS_WITH_NO_SUCCESS = 5
_COOKIES = (
    "export your browser's cookies for the site as a Netscape cookies.txt, and name that file as "
    "audio.cookies in params.yaml"
)
# YouTube's own words. A private video also says "Sign in", and a rate limit "Video unavailable".
_TURNED_AWAY = re.compile(
    r"not a bot|captcha|try again later|rate-limited|content isn.t available", re.I
)
_AGE_CHECK = re.compile(r"confirm your age|age-restricted", re.I)
_LOGIN = re.compile(r"please sign in|log ?in|registered users|members", re.I)
# yt-dlp's errors are raised as well, and reported from there.
_WARNINGS = logging.getLogger("yt-dlp")
_WARNINGS.addFilter(lambda record: record.levelno == logging.WARNING)


class _Unusable(DownloadCancelled):
    """A video that no retry will bring. yt-dlp lets this class through its own handlers."""


class _Refused(_Unusable):
    """The site gave a reason, which may be the video's or may be said of every video."""


def download_all(
    urls: Iterable[str], folder: Path, *, cookies: Path | None
) -> tuple[dict[str, Path], dict[str, str]]:
    """The file of each address, and the reason for each that is private, gone or unusable."""
    stems = {url: _stem(url) for url in urls}
    finished = {file.name.partition(".")[0]: file for file in folder.glob("*.*")}
    files = {url: finished[stem] for url, stem in stems.items() if stem in finished}
    gone: dict[str, str] = {}
    if not (wanted := [url for url in stems if url not in files]):
        return files, gone
    failures, in_a_row = [], 0
    refusals: Counter[str] = Counter()
    with _downloader(folder, cookies) as downloader:
        for url in progress(wanted, "downloads"):
            site = urlsplit(url).netloc
            time.sleep(PAUSES_S.get(site, 0) * (url != wanted[0]))
            try:
                files[url], in_a_row = _download(downloader, url), 0
            except _Unusable as error:
                gone[url], in_a_row = str(error), 0
                if isinstance(error, _Refused):
                    refusals[site] += 1
                    if _is_blocked(downloader, site, files, refusals[site]):
                        raise _turned_away(url, f"{error} It refuses other videos too.") from error
            except DownloadError as error:
                failures.append(f"{url}: {_reason(error)}")
                if (in_a_row := in_a_row + 1) == FAILURES_IN_A_ROW:
                    break
    if failures:
        raise AssetError(
            "\n".join(failures) + "\nThese downloads failed. Check the connection and the free "
            "disk space, and run again: finished files are kept. If YouTube has changed, "
            "`pip install --upgrade 'yt-dlp[default,deno]'` may help."
        )
    return files, gone


def _is_blocked(downloader: YoutubeDL, site: str, fetched: Iterable[str], refusals: int) -> bool:
    """Whether a site now refuses videos that it served before, or has only ever refused."""
    served = [url for url in fetched if urlsplit(url).netloc == site]
    # More than one is asked for, since any one may have been removed since.
    for url in reversed(served[-FAILURES_IN_A_ROW:]):
        time.sleep(PAUSES_S.get(site, 0))
        with suppress(DownloadError):
            downloader.extract_info(url, download=False)
            return False
    return bool(served) or refusals >= REFUSALS_WITH_NO_SUCCESS


def _turned_away(url: str, reason: str) -> AssetError:
    return AssetError(
        f"{url}: {reason}\nThe site limits requests, wants a sign-in or blocks the account. "
        f"Wait an hour. If you passed cookies, try without them; if not, {_COOKIES}. Then run "
        "again: finished files are kept. See YouTube in docs/data.md before you risk an account."
    )


def _stem(url: str) -> str:
    """A file name that ends in the video's id, and that differs even where case is ignored."""
    return f"{digest(url)}_{re.sub(r'[^A-Za-z0-9-]', '_', url[-11:])}"


@contextmanager
def _downloader(folder: Path, cookies: Path | None) -> Iterator[YoutubeDL]:
    options = {
        "format": "bestaudio/best",
        # A partial file is resumed only with the format that began it.
        "outtmpl": "%(stem)s.%(format_id)s.%(ext)s",
        "paths": {"home": str(folder), "temp": "partial"},
        "fixup": "never",  # that would call ffmpeg; PyAV reads the files as they come
        "noplaylist": True,
        "playlist_items": "0",
        "retries": 5,
        "fragment_retries": 5,
        "skip_unavailable_fragments": False,
        "retry_sleep_functions": dict.fromkeys(("http", "fragment", "extractor"), _pause_s),
        "socket_timeout": 30,
        "js_runtimes": {"deno": {}, "node": {}},
        "cachedir": str(cache_folder() / "yt-dlp"),
        "progress_hooks": [_check_size],
        "logger": _WARNINGS,
        "color": "no_color",
    }
    try:
        # yt-dlp rewrites its cookie file as it closes, so it gets a copy in memory.
        copy = io.StringIO(cookies.read_text(encoding="utf-8-sig")) if cookies else None
        downloader = YoutubeDL(options | {"cookiefile": copy})
        _ = downloader.cookiejar
    except (OSError, UnicodeError, DownloadError) as error:
        raise AssetError(f"{cookies} is missing or is no cookie file: {_COOKIES}") from error
    # The child of a killed run may still be writing the same partial file.
    with downloader, FileLock(folder / "partial/.lock"):
        yield downloader


def _pause_s(n: int) -> float:
    """The wait before retry number `n`, from 0. yt-dlp passes it by that name."""
    return FIRST_PAUSE_S * 2**n


def _download(downloader: YoutubeDL, url: str, attempt: int = 0) -> Path:
    """yt-dlp retries a transfer itself. A new attempt also renews an address that has expired."""
    video = None
    try:
        video = downloader.extract_info(url, download=False) | {"stem": _stem(url)}
        _check_video(video)
        downloader.process_info(video)
        if not Path(video.get("filepath", "")).is_file():
            raise DownloadError("the server sent nothing")
        return Path(video["filepath"])
    except DownloadError as error:
        _check_cause(error, url, found=video is not None)
        if attempt + 1 == ATTEMPTS:
            raise
    time.sleep(_pause_s(attempt))
    return _download(downloader, url, attempt + 1)


def _check_video(video: dict[str, Any]) -> None:
    if video.get("_type", "video") != "video":
        raise _Unusable("it is a playlist or a channel; give the address of one video")
    if video.get("live_status") in ("is_live", "is_upcoming", "post_live"):
        raise _Unusable("it is a live stream")
    if (video.get("duration") or 0) > MAX_HOURS * 3600:
        raise _Unusable(f"it is longer than the limit of {MAX_HOURS} hours")


def _check_size(state: dict[str, Any]) -> None:
    if max(state.get("total_bytes") or 0, state.get("downloaded_bytes") or 0) > MAX_BYTES:
        Path(state.get("tmpfilename") or state["filename"]).unlink(missing_ok=True)
        raise _Unusable(f"it is larger than the limit of {MAX_BYTES // 2**20:,} MiB")


def _check_cause(error: DownloadError, url: str, *, found: bool) -> None:
    """Raise if a retry is of no use. `found` says that the video's page had been read."""
    raised = error.exc_info[1] if error.exc_info else None
    cause = getattr(raised, "cause", None) or raised
    status = cause.status if isinstance(cause, HTTPError) else None
    reason = _reason(error)
    if status == 429 or _TURNED_AWAY.search(reason):
        raise _turned_away(url, reason) from error
    if status == 401 or (_LOGIN.search(reason) and getattr(raised, "expected", False)):
        raise _Refused(f"it needs a login ({reason}); {_COOKIES}.") from error
    if found or (isinstance(cause, RequestError) and status not in (404, 410)):
        return
    if _AGE_CHECK.search(reason):
        raise _Unusable(f"it has an age check; {_COOKIES}") from error
    if status or isinstance(raised, GeoRestrictedError):
        raise _Unusable(reason) from error
    if getattr(raised, "expected", False):
        raise _Refused(reason) from error


def _reason(error: DownloadError) -> str:
    """yt-dlp's message, less its prefix and its advice on options that this program lacks."""
    raised = error.exc_info[1] if error.exc_info else None
    message = getattr(raised, "orig_msg", None) or str(error).removeprefix("ERROR: ")
    return " ".join(message.partition("Use --cookies")[0].split())
