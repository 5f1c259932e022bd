"""The features as one would compute them directly: one library call a clip and shift."""

import numpy as np
import pedalboard
import torch
from transformers import WhisperFeatureExtractor, WhisperModel

from memorability.core.downloads.hub import model_folder
from memorability.features.parts.mood import emomusic
from memorability.features.parts.mood.regression import fit_mood
from memorability.jit import librosa

RATE = 22_050


def load_clip(path):
    samples, _ = librosa.load(path, sr=RATE)
    return samples * np.float32(0.1 / np.sqrt(np.mean(samples.astype(float) ** 2)))


def shifted_copies(samples):
    copies = dict.fromkeys(range(-5, 6), samples)
    for step in filter(None, copies):
        [copy] = pedalboard.time_stretch(
            samples[None], RATE, 1, step, high_quality=False, preserve_formants=False
        )
        copy = librosa.util.fix_length(copy, size=len(samples))
        copies[step] = copy * (samples.std() / copy.std())
    return copies


def at_rate(samples, rate):
    return librosa.resample(samples, orig_sr=RATE, target_sr=rate)


class Handcrafted:
    """The first 38 columns. The two tags are only looked up."""

    def __init__(self, options):
        self.mood = fit_mood(*emomusic.training_data(options))

    def __call__(self, file):
        copies = shifted_copies(load_clip(file))
        [bpm] = librosa.feature.tempo(y=copies[0], sr=RATE, hop_length=256)
        return np.array([self.row(samples, bpm) for samples in copies.values()])

    def row(self, samples, bpm):
        chroma = librosa.feature.chroma_cqt(y=at_rate(samples, 16_000), sr=16_000, tuning=0.0)
        harmonic, percussive = librosa.decompose.hpss(librosa.stft(samples))
        band = np.digitize(librosa.fft_frequencies(sr=RATE), [250, 2000])[:, None]
        stems = [harmonic * (band == 1), harmonic * (band == 0), percussive, harmonic * (band == 2)]
        levels = [librosa.amplitude_to_db(librosa.istft(s, length=len(samples))) for s in stems]
        rates = librosa.feature.zero_crossing_rate(samples)
        mfcc = librosa.feature.mfcc(y=at_rate(samples, 12_000), sr=12_000)
        spreads = [np.diff(mfcc, order).std(axis=1) for order in range(3)]
        return [
            *(*chroma.mean(axis=1), *chroma.std(axis=1), bpm),
            *(*np.mean(levels, axis=1), *np.std(levels, axis=1)),
            *(librosa.zero_crossings(samples, pad=False).sum(), rates.mean(), np.median(rates)),
            *self.mood.predict(np.concatenate([mfcc.mean(axis=1)[1:], *spreads])),
        ]


class Whisper:
    def __init__(self, name):
        self.encoder = WhisperModel.from_pretrained(
            model_folder(name), use_kernels=False
        ).encoder.eval()
        self.mel = WhisperFeatureExtractor()

    @torch.inference_mode()
    def padded(self, file):
        """The stock call. Its states also attend to 25 s of silence, so they are not ours."""
        mel = self.mel(at_rate(load_clip(file), 16_000), sampling_rate=16_000, return_tensors="pt")
        return _pool(self.encoder(mel.input_features, output_hidden_states=True).hidden_states[1:])

    @torch.inference_mode()
    def unpadded(self, file, layers):
        """The library's own modules on 250 positions: what ours must equal."""
        audio, encoder, gelu = (
            at_rate(load_clip(file), 16_000),
            self.encoder,
            torch.nn.functional.gelu,
        )
        mel = self.mel(audio, sampling_rate=16_000, padding="longest", return_tensors="pt")
        states = gelu(encoder.conv2(gelu(encoder.conv1(mel.input_features)))).mT
        states = states + encoder.embed_positions.weight[:250]
        return _pool([states := layer(states, None) for layer in encoder.layers[:layers]])


def _pool(layers):
    kept = [states[0, :250] for states in layers]
    return torch.cat([part for s in kept for part in (s.mean(0), s.std(0, correction=0))]).numpy()
