"""The manual's links lead somewhere, and its commands are ones that the product takes."""

import importlib
import re
import shlex
from pathlib import Path

import pytest
from typer.main import get_command

from memorability.cli import app

ROOT = Path(__file__).parents[1]
GUIDES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = [*GUIDES, ROOT / "CHANGELOG.md", *sorted(ROOT.glob("results/**/README.md"))]


def by_name(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@by_name(PAGES)
def test_every_link_leads_to_a_file_and_its_heading(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text()):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


@by_name(GUIDES)
def test_every_command_is_taken_with_its_options(page):
    text = "".join(page.read_text().split("```")[1::2]).replace("\\\n", " ")
    for line in re.findall(r"(?:^|^\$ |&& )memorability ([^\n>&|]+)", text, re.MULTILINE):
        command, words = get_command(app), shlex.split(line, comments=True)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        known = {name for one in command.params for name in (*one.opts, *one.secondary_opts)}
        unknown = {word for word in words if word.startswith("--")} - known
        assert not unknown or command.name == "run", line


@pytest.mark.parametrize(
    "name",
    [
        *("audio.copies", "errors", "jit", "melody.descriptors", "melody.glossary"),
        *("projects.dvc", "resources", "stages"),
    ],
)
def test_the_import_paths_of_the_released_manual_still_work(name):
    assert importlib.import_module(f"memorability.{name}")
