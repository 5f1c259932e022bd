"""Files of the repository that an installed package needs too: the workflow, data and results."""

from pathlib import Path

_PACKAGE = Path(__file__).parent


def project_file(name: str) -> Path:
    """A path from the repository's root. A wheel holds these files under `project`."""
    packaged = _PACKAGE / "project"
    return (packaged if packaged.is_dir() else _PACKAGE.parents[1]) / name
