"""What an audio file's own tags say of its artist and album."""

from contextlib import suppress
from pathlib import Path

import av

from memorability.audio.track import opened
from memorability.core.names import writable

_READ = ("artist", "album_artist", "album")


def audio_tags(path: Path) -> dict[str, str]:
    """Empty for a file that cannot be opened, which preparing it will report."""
    with suppress(av.FFmpegError, OSError, ValueError), opened(path) as container:
        # Ogg keeps its tags with the stream, and the others with the file.
        holders = [*(one.metadata for one in container.streams.audio[:1]), container.metadata]
        tags = {key.lower(): text.strip() for one in holders for key, text in one.items()}
        return {key: writable(tags[key]) for key in _READ if tags.get(key)}
    return {}
