"""Each guide's commands run in order, on files with the names that it uses."""

import re
import shlex
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
import soundfile
from game.listening import listen, write_logos
from projects import ROOT, environment, sh

# The start of each command that is not run here, and why.
NOT_RUN = {
    ("make", "sudo", "pip", "python -m benchmarks"): "it installs, or times, the product",
    ("snakemake", "dvc"): "tests/workflow runs these",
    ("memorability evaluate openai", "memorability evaluate musicnn"): "it hears a whole study",
}


def commands(page):
    """Each with the first line that the page shows it printing."""
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    for kind, block in blocks:
        if kind == "sh":
            whole = re.findall(r'(?:[^\n"\\]|\\\n|"[^"]*")+', block)
            yield from ((command, "") for command in whole)
        elif kind == "console":
            yield from re.findall(r"^\$ (.*)\n(?:(?!\$)(.*))?", block, re.MULTILINE)
        elif kind == "python" and re.search(r"^\s*print\(", block, re.MULTILINE):
            yield f"python -c {shlex.quote(block)}", "".join(re.findall(r"\n# (.*)\n$", block))


GUIDES = {
    page.stem: found
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if (found := [one for one in commands(page) if not any(map(one[0].startswith, NOT_RUN))])
}


@pytest.fixture(scope="module")
def desk(tmp_path_factory, assets, testdata):
    """A reader's files. The ratings and the new songs are made up."""
    folder, rng = tmp_path_factory.mktemp("desk"), np.random.default_rng(0)
    clips = sorted((assets / "ytmm/clips").iterdir())
    for name, count in {"my-music": 12, "pool": 24}.items():
        (folder / name).mkdir()
        for number, clip in enumerate(clips[:count]):
            shutil.copyfile(clip, folder / name / f"clip{number}.wav")
    for name, file in {
        "a": clips[0],
        "b": clips[1],
        "logo": write_logos(folder / "logos")[0],
    }.items():
        shutil.copyfile(file, folder / f"{name}.wav")
    song = soundfile.read(testdata / "music/Kevin_MacLeod_-_Vibe_Ace.ogg", 20 * 22_050)[0]
    for name in ("track.wav", "song.mp3", "new-song.mp3"):
        soundfile.write(folder / name, song, 22_050)
    answers = [(f"p{rater}", f"my-music/clip{clip}.wav") for rater in "1234" for clip in range(12)]
    ratings = pd.DataFrame(answers, columns=["participant", "file"])
    ratings.assign(calmness=rng.integers(1, 6, 48)).to_csv(folder / "clips.csv", index=False)
    (folder / "new_songs.csv").write_text("id,genre,feature_tempo\nslow,rock,70\nfast,pop,170\n")
    (folder / "spotify-hits-2010s.csv").symlink_to(testdata / "spotify-hits-2010s.csv")
    for name in ("examples", "results"):
        (folder / name).symlink_to(ROOT / name)
    return folder


def serve(folder, command, assets):
    """Until its links are shown. Simulated listeners then play, so that there are results."""
    words = [*shlex.split(command, comments=True), "--port", "0"]
    if "--dir" not in words:
        shutil.rmtree(folder / "game", ignore_errors=True)
    variables, printed = environment(folder, assets=assets), ""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(words, cwd=folder, env=variables, text=True, **pipes) as server:
        for line in server.stdout:
            printed += line
            if "/researcher#" in line:
                server.terminate()
    assert "/researcher#" in printed, printed
    if "--dir" not in words:
        listen(folder / "game", 10, {})
    return printed


def without_numbers(text):
    return " ".join(re.sub(r"[\d.]+", "", text).split())


@pytest.mark.parametrize("guide", GUIDES)
def test_a_guides_commands_run_and_print_what_it_shows(guide, desk, assets, tmp_path):
    folder = shutil.copytree(desk, tmp_path / "desk", symlinks=True)
    for command, shown in GUIDES[guide]:
        if command.startswith("cd "):
            folder /= command.removeprefix("cd ")
        elif command.startswith("memorability game serve"):
            assert without_numbers(shown) in without_numbers(serve(folder, command, assets))
        else:
            assert without_numbers(shown) in without_numbers(sh(folder, command, assets=assets))
