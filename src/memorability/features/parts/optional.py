"""The packages that only the paper's own parts need."""

from importlib.util import find_spec

from memorability.errors import AssetError


def require(package: str) -> None:
    """Stop with the remedy if a package of the `paper` extra is absent. It is not imported."""
    if find_spec(package) is None:
        raise AssetError(
            f"The package {package} is not installed. In this project's repository, run: "
            "pip install -e '.[paper]'"
        )
