"""Throwaway projects, and commands run in them as a user would."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from needs import need
from releases import RELEASES, unpack

from memorability.core import receipts
from memorability.features.extraction import recipes
from memorability.study.inputs import study_entries
from memorability.study.params.load import REMOVE, load_params, update_params

ROOT = Path(__file__).parents[1]
PACKAGE = ["Snakefile", "src", "workflow", "results/short_audio.csv"]
_IN_A_CLONE = "params.yaml dvc.yaml .dvcignore .gitignore data profiles results/features"


def environment(folder, *, assets=None):
    """With no `assets`, nothing third-party is in reach: the proxy is a closed loopback port."""
    variables = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "DVC_NO_ANALYTICS": "1",
        "MEMORABILITY_ASSETS": str(assets or ""),
        "PYTHONDONTWRITEBYTECODE": "",
    }
    variables |= {f"GIT_{who}_NAME": "test" for who in ("AUTHOR", "COMMITTER")}
    variables |= {f"GIT_{who}_EMAIL": "test@example.org" for who in ("AUTHOR", "COMMITTER")}
    if (folder / "src").is_dir():
        variables["PYTHONPATH"] = str(folder / "src")
    if not assets:
        variables["XDG_CACHE_HOME"] = str(folder / ".snakemake/cache")
        variables |= dict.fromkeys(["https_proxy", "HTTPS_PROXY"], "http://127.0.0.1:9")
    return variables


def sh(folder, command, *, assets=None, fails=False):
    """Run a command, check its exit status, and return all that it printed."""
    done = subprocess.run(
        command,
        shell=True,
        cwd=folder,
        env=environment(folder, assets=assets),
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    )
    assert bool(done.returncode) == fails, done.stdout[-2000:]
    return done.stdout


def jobs(printed):
    """The jobs of a run or a dry run, each as its rule and any wildcards: `plan mfcc`."""
    found = set()
    for rule, lines in re.findall(r"^(?:local)?rule (\w+):\n((?: .*\n)+)", printed, re.MULTILINE):
        wildcards = re.search(r"wildcards: \w+=(\w+)", lines)
        found.add(f"{rule} {wildcards[1]}" if wildcards else rule)
    return found


def stale(printed):
    """Each file that a run calls stale, with the reason."""
    return dict(re.findall(r"^Stale: (\S+) \((.*)\)$", printed, re.MULTILINE))


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def keep_experiments(folder, *names):
    """These alone, with little resampling."""
    params = load_params(folder / "params.yaml")
    changes = {f"experiments.{name}": REMOVE for name in params.experiments if name not in names}
    changes |= {"selection.experiments": [], "audit.experiments": [], "cv.repeats": 1}
    changes |= {"explain.background": 3, "best.permutations": 19}
    update_params(folder / "params.yaml", changes | {"explain.also": [], "pairs": []})


def copy_in(folder, names):
    for name in names:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, folder / name)
        else:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(ROOT / name, folder / name)
    return folder


def clone(folder):
    """The repository with its tracked results, and no others."""
    return copy_in(
        folder, [*PACKAGE, *_IN_A_CLONE.split(), "results/hits", "results/.written.json"]
    )


def add_from_the_manual(root, folder):
    """Write each file that the architecture page tells its reader to write."""
    manual = (root / "docs/architecture.md").read_text()
    for path, text in re.findall(r"`(\S+)`:\n\n```(?:python|rst)\n(.*?)```", manual, re.DOTALL):
        (folder / path).write_text(text)


def take_features_as_current(folder):
    """So that an edit to an extractor fails the one test of the tracked results, and not all."""
    with chdir(folder):
        params, features = load_params(), Path("results/features")
        entries = [recipes.as_sourced(one, params.audio) for one in study_entries(params.data)]
        made = {
            "clips.json": recipes.clips_recipe(params, entries),
            "mood.json": recipes.mood_recipe(params.handcrafted),
        }
        for name, options in params.extractors.items():
            rows = recipes.rows_recipe(options, params.audio.rubberband)
            made[f"{name}.parquet"] = recipes.table_recipe(rows, features / "clips.json")
        for name, recipe in made.items():
            file = features / name
            receipts.sign(file.with_suffix(".receipt.json"), recipe.state(), [file])
    return folder


def unpack_release(number, folder, *paths):
    """The release that first wrote this format of every stored file, or some of its paths."""
    need(program="git")
    try:
        return unpack(RELEASES[number], folder, *paths)
    except subprocess.CalledProcessError:
        return need(program=f"a clone that holds commit {RELEASES[number]}")


def synthetic_study(folder, count):
    """Pulsed tones, as `clips.csv`. Test labels by rule: higher tones score higher."""
    (folder / "audio").mkdir(parents=True, exist_ok=True)
    awkward = ["-dash", "00123", "=SUM(A1)", "50%_a&b <b>", "NA"]
    rows = []
    for index in range(count):
        rng, time = np.random.default_rng(index), np.arange(6 * 16_000) / 16_000
        octaves = rng.uniform(0, 3)
        pulse = np.exp(-4 * (time * rng.uniform(1.5, 3) % 1))
        samples = 0.3 * pulse * np.sin(2 * np.pi * 200 * 2**octaves * time)
        name = awkward[index] if index < len(awkward) else f"tone{index}"
        soundfile.write(
            folder / f"audio/{name}.wav", samples + 0.003 * rng.normal(size=len(time)), 16_000
        )
        rows.append((f"audio/{name}.wav", 0.5, 5.9, round(0.2 + octaves / 5, 3), index // 2))
    table = pd.DataFrame(rows, columns=["file", "start_s", "end_s", "score", "artist"])
    table.to_csv(folder / "clips.csv", index=False)
    return table


def quick_study(folder, count=16):
    """A project whose only features are the melody descriptors and the smallest Whisper's."""
    synthetic_study(folder, count)
    sh(folder, "memorability init . --manifest clips.csv --group artist --preset quick")
    keep_experiments(folder, "mean", "melody", "best")
    changes = {"features.whisper.encoder": "openai/whisper-tiny", "cv.folds": 4}
    update_params(folder / "params.yaml", changes | {"experiments.best.features": "whisper"})
    return folder


def contents(folder, part="results"):
    files = sorted(path for path in (folder / part).rglob("*") if path.is_file())
    return {
        str(path.relative_to(folder)): path.read_bytes() for path in files if path.name[0] != "."
    }


def times(folder, part):
    return {path.name: path.stat().st_mtime_ns for path in (folder / part).iterdir()}
