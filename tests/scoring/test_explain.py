import numpy as np
import pytest
from projects import sh
from scoring.sounds import saved
from signals import tune

import memorability
from memorability.audio.clip import prepare
from memorability.audio.format import RATE
from memorability.core.downloads.hub import model_folder
from memorability.melody.descriptors import describe
from memorability.melody.glossary import DESCRIPTORS
from memorability.scoring.model_file import load_model
from memorability.scoring.output import NOT_ADVICE


def explained(tmp_path, samples):
    [result] = memorability.predict(saved(tmp_path / "a.wav", samples), explain=True)
    return result


def test_alike_moments_get_alike_effects(song, tmp_path):
    moments = explained(tmp_path, np.tile(song[: RATE // 2], 10)).explanation.moments
    assert [one.effect for one in moments] == pytest.approx([0] * 10, abs=0.002)


@pytest.mark.parametrize(("seconds", "planted_s"), [(5, 0), (2, 1), (9, 8)])
def test_a_planted_moment_is_found_where_it_lies_in_the_file(song, tmp_path, seconds, planted_s):
    sound = song[: seconds * RATE].copy()
    sound[planted_s * RATE :][: RATE // 2] = 0.2 * np.sign(np.sin(np.arange(RATE // 2) * 0.3))
    moments = explained(tmp_path, np.pad(sound, (RATE, 0))).explanation.moments
    strongest = max(moments, key=lambda moment: abs(moment.effect))
    assert strongest.start_s == pytest.approx(1 + planted_s, abs=0.02)
    assert sum(moment.effect for moment in moments) == pytest.approx(0, abs=1e-3)


def test_reasons_are_plain_words():
    surrogate = load_model().predictor("recognition").surrogate
    notes = np.array([0, 4, 7, 12, 9, 5, 2, 7])
    for base, sign in [(79, 1), (43, -1)]:
        described = describe(prepare(tune(base + notes), name="", fit="natural"))
        assert list(described) == surrogate.names
        _, reasons, traits = surrogate.explain(np.array([*described.values()]), 2)
        [register] = [one for one in reasons if one.family == "register"]
        assert sign * register.effect > 0.02
        assert register.words in [one.high if sign > 0 else one.low for one in DESCRIPTORS.values()]
        assert "repetition" not in [one.family for one in reasons]
        assert len(traits) == 3
    assert 0.4 < surrogate.share < 0.8


def test_explaining_writes_nothing_under_home(song, tmp_path, assets):
    """No folder can be made under a file, even by root."""
    saved(tmp_path / "a.wav", song[: 2 * RATE])
    encoder = model_folder("openai/whisper-small")
    home = f"HOME={tmp_path}/a.wav XDG_CACHE_HOME={tmp_path}/a.wav"
    printed = sh(
        tmp_path,
        f"{home} memorability predict --explain --target recognition --encoder {encoder} a.wav",
        assets=assets,
    )
    assert "Traits that go with its recognition" in printed
    assert NOT_ADVICE in " ".join(printed.split())
    assert "The named traits account for" in " ".join(printed.split())
