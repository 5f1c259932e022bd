"""Stand-ins for the paper's weights and data, in their real formats. Their scores mean nothing.

`python tests/paper_parts.py FOLDER` builds all three.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from memorability.audio.format import RATE
from memorability.features.parts.mood import pmemo
from memorability.features.parts.stems import spleeter, spleeter_worker
from memorability.features.parts.tags import panns

_SAVE_UNTRAINED = """
import runpy, sys
import numpy as np
import tensorflow.compat.v1 as tf
runpy.run_path(sys.argv[1])["build_graph"]()
tf.train.create_global_step()
with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    # Spleeter starts its four networks from one seed, which would make the stems equal.
    rng = np.random.default_rng(0)
    variables = tf.trainable_variables()
    shuffled = {
        variable.initializer.inputs[1]: rng.permutation(values.ravel()).reshape(values.shape)
        for variable, values in zip(variables, session.run(variables))
    }
    session.run(tf.variables_initializer(variables), shuffled)
    saver = tf.train.Saver(save_relative_paths=True)
    saver.save(session, sys.argv[2] + "/model", write_meta_graph=False)
"""


def build_spleeter_model(folder):
    """A checkpoint of Spleeter's own initial weights, shuffled. It may install Spleeter."""
    folder.mkdir(parents=True, exist_ok=True)
    python = spleeter.ensure_environment()
    subprocess.run(
        [python, "-I", "-c", _SAVE_UNTRAINED, spleeter_worker.__file__, folder],
        check=True,
        capture_output=True,
    )
    return folder


def build_panns_checkpoint(folder):
    """A Cnn14 with random weights. It needs the AudioSet labels from the asset registry."""
    folder.mkdir(parents=True, exist_ok=True)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        network = panns.build_network()
    # At the initial scale the signal fades from layer to layer, and all clips score alike.
    for layer in network.modules():
        if isinstance(layer, torch.nn.Conv2d):
            layer.weight.data *= 1.6
    path = folder / "Cnn14_random.pth"
    torch.save({"iteration": 0, "model": network.state_dict()}, path)
    return path


def toy_song(brightness, pace, seconds=1):
    """Notes whose pitch rises with `brightness` and whose rate rises with `pace`, both 0 to 1."""
    time = np.arange(seconds * RATE) / RATE
    notes = np.sin(2 * np.pi * 200 * 8**brightness * time) * np.exp(
        -4 * (time * (3 + 9 * pace) % 1)
    )
    return (0.3 * notes + np.random.default_rng(0).normal(0, 0.003, len(time))).astype(np.float32)


def build_pmemo_folder(folder, songs=30):
    """PMEmo's two tables for toy songs, with valence set to brightness and arousal to pace."""
    moods = np.random.default_rng(0).uniform(size=(songs, 2))
    ids = pd.Index(3 * np.arange(songs) + 1, name="musicId")
    smile = pmemo.open_smile()
    # As in PMEmo: openSMILE 2's names, arousal first, and songs that nobody annotated.
    features = pd.DataFrame(
        [pmemo.describe(smile, toy_song(*mood)) for mood in moods],
        index=ids,
        columns=[name.replace("mfcc_", "pcm_fftMag_mfcc_") for name in smile.feature_names],
    )
    annotations = pd.DataFrame({"Arousal(mean)": moods[:, 1], "Valence(mean)": moods[:, 0]}, ids)
    for name, table in {
        "features/static_features.csv": features[::-1],
        "annotations/static_annotations.csv": annotations[2:],
    }.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        table.to_csv(folder / name)
    return folder


if __name__ == "__main__":
    target = Path(sys.argv[1])
    print(build_pmemo_folder(target / "PMEmo2019"))
    print(build_panns_checkpoint(target))
    print(build_spleeter_model(target / "spleeter"))
