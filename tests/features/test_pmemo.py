import shutil
import sys

import numpy as np
import pandas as pd
import pytest
from needs import need
from paper_parts import build_pmemo_folder, toy_song

from memorability.errors import AssetError
from memorability.features.parts.mood import pmemo
from memorability.features.parts.mood.regression import cross_validated_r2
from memorability.study.params.features import HandcraftedOptions


def using(folder):
    return HandcraftedOptions(mood="pmemo", pmemo_folder=str(folder))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    need(package="opensmile")
    return build_pmemo_folder(tmp_path_factory.mktemp("PMEmo2019"))


def test_songs_are_paired_by_id_and_the_moods_are_learnt(folder):
    features, targets = pmemo.training_data(using(folder))
    assert (features.shape, targets.shape) == ((28, 6373), (28, 2))
    assert min(cross_validated_r2(features, targets)) > 0.4
    assert set(using(folder).paths()) == {
        f"{folder}/{name}" for name in (pmemo.FEATURES_FILE, pmemo.ANNOTATIONS_FILE)
    }


@pytest.mark.parametrize("seconds", [1, 5])
def test_valence_comes_first_and_arousal_second(folder, seconds):
    segments = np.stack([toy_song(0.9, 0.1, seconds), toy_song(0.1, 0.9, seconds)])
    bright_and_slow, dark_and_fast = pmemo.load(using(folder))(segments)
    assert bright_and_slow[0] > dark_and_fast[0] + 0.3
    assert dark_and_fast[1] > bright_and_slow[1] + 0.3


def test_a_silent_window_gets_plain_numbers(folder):
    moods = pmemo.load(using(folder))(0 * toy_song(0.5, 0.5)[None])
    assert moods.shape == (1, 2)
    assert np.isfinite(moods).all()


def test_peaks_above_full_scale_do_not_wrap_around(folder):
    smile, song = pmemo.open_smile(), toy_song(0.2, 0.5)
    crossings = smile.feature_names.index("pcm_zcr_sma_quartile2")
    quiet, loud = (pmemo.describe(smile, gain * song)[crossings] for gain in (1, 20))
    assert loud == pytest.approx(quiet, rel=0.02)


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        (pmemo.ANNOTATIONS_FILE, lambda table: table.iloc[:, :2], r"Valence\(mean\)"),
        (pmemo.ANNOTATIONS_FILE, lambda table: table[:5], "fewer than 10 songs"),
        (pmemo.ANNOTATIONS_FILE, lambda table: table.iloc[[0, 1, 0]], "row 4: the song 7"),
        (
            pmemo.ANNOTATIONS_FILE,
            lambda table: table.assign(**{"Arousal(mean)": ["0.5", "high", *["1"] * 26]}),
            r"row 3: Arousal\(mean\) is not a number",
        ),
        (pmemo.FEATURES_FILE, lambda table: table[:20], "lacks the annotated song 7"),
        (pmemo.FEATURES_FILE, lambda table: table.iloc[:, :261], "6,373"),
        (pmemo.FEATURES_FILE, lambda table: table.sort_index(axis=1), "in order"),
        (pmemo.FEATURES_FILE, lambda table: table.iloc[:0, :0], "missing or unreadable"),
    ],
)
def test_a_damaged_table_is_refused_with_its_source(folder, tmp_path, name, spoil, message):
    copy = shutil.copytree(folder, tmp_path / "copy")
    spoil(pd.read_csv(copy / name)).to_csv(copy / name, index=False)
    with pytest.raises(AssetError, match=f"{name}.*{message}.*Get PMEmo 2019 from"):
        pmemo.training_data(using(copy))


def test_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(AssetError, match=r"static_annotations\.csv: it is missing"):
        pmemo.load(using(tmp_path))


def test_without_the_package_the_error_names_the_extra(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "opensmile", None)
    with pytest.raises(AssetError, match=r"opensmile is not installed.*\[paper\]"):
        pmemo.load(using(folder))
