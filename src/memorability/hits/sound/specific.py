"""The musically specific set, over the whole title. It stands in for Sony's, which is private."""

import soxr

from memorability.audio.samples import Audio
from memorability.hits.sound import harmony, rhythm, texture
from memorability.jit import librosa

RATE = 22_050


def specific_features(samples: Audio, rate: int) -> dict[str, float]:
    samples = soxr.resample(samples, rate, RATE)
    chroma = harmony.pitch_classes(samples, RATE)
    mel = librosa.feature.melspectrogram(
        y=samples, sr=RATE, n_fft=1_024, hop_length=rhythm.HOP, n_mels=40, pad_mode="reflect"
    )
    decibels = librosa.power_to_db(mel.astype(float), ref=mel.max(), amin=1e-20, top_db=60)
    timbre = librosa.feature.mfcc(S=decibels, n_mfcc=13)[1:].T
    features = {
        **harmony.harmony_features(chroma, RATE / harmony.HOP),
        **rhythm.rhythm_features(decibels, RATE),
        **texture.percussive_features(samples, RATE),
        **texture.dynamics_features(samples, RATE),
        **texture.repetition_features("harmony", harmony.centred_unit(chroma), RATE / harmony.HOP),
        **texture.repetition_features("timbre", timbre, RATE / rhythm.HOP),
    }
    return {name: float(value) for name, value in features.items()}
