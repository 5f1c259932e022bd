"""Throwaway projects, and commands run in them as a user would."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from memorability.params.load import REMOVE, load_params, update_params

ROOT = Path(__file__).parents[1]
_IN_A_CLONE = "Snakefile params.yaml dvc.yaml .dvcignore .gitignore data profiles src workflow"


def environment(folder, *, assets=None):
    """With no `assets`, nothing third-party is in reach: the proxy is a closed loopback port."""
    variables = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "DVC_NO_ANALYTICS": "1",
        "MEMORABILITY_ASSETS": str(assets or ""),
    }
    variables |= {f"GIT_{who}_NAME": "test" for who in ("AUTHOR", "COMMITTER")}
    variables |= {f"GIT_{who}_EMAIL": "test@example.org" for who in ("AUTHOR", "COMMITTER")}
    if (folder / "src").is_dir():
        variables["PYTHONPATH"] = str(folder / "src")
    if not assets:
        variables["XDG_CACHE_HOME"] = str(folder / "work/cache")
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


def keep_experiments(folder, *names):
    params = load_params(folder / "params.yaml")
    changes = {f"experiments.{name}": REMOVE for name in params.experiments if name not in names}
    changes |= {"selection.experiments": [], "audit.experiments": [], "cv.repeats": 1}
    changes |= {"cv.bootstrap": 100, "explain.background": 3, "best.permutations": 19}
    update_params(folder / "params.yaml", changes)


def clone(folder):
    """The repository with its tracked features and a few quick experiments, and no results."""
    for name in [*_IN_A_CLONE.split(), "results/features"]:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, folder / name)
        else:
            shutil.copyfile(ROOT / name, folder / name)
    keep_experiments(folder, "mean", "ehc_svr", "chroma_mlp")
    changes = {"models.baseline_mlp.max_epochs": 5, "hits.datasets": {}}
    update_params(folder / "params.yaml", changes)
    return folder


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
    synthetic_study(folder, count)
    sh(folder, "memorability init . --manifest clips.csv --group artist --preset quick")
    keep_experiments(folder, "mean", "ehc_svr", "best")
    changes = {"features.whisper.encoder": "openai/whisper-tiny", "models.gp.blocks": 4}
    changes |= {"features.handcrafted.max_shift": 1, "cv.folds": 4}
    changes |= {"features.chroma": REMOVE, "features.mfcc": REMOVE}
    update_params(folder / "params.yaml", changes)
    return folder


def contents(folder, part="results"):
    files = sorted(path for path in (folder / part).rglob("*") if path.is_file())
    return {
        str(path.relative_to(folder)): path.read_bytes() for path in files if path.name[0] != "."
    }


def times(folder, part):
    return {path.name: path.stat().st_mtime_ns for path in (folder / part).iterdir()}
