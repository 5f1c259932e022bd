import shutil

import kaldi_native_fbank as kaldi
import numpy as np
import pyarrow.parquet as pq
import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import ViTConfig, ViTModel, WhisperFeatureExtractor, WhisperModel

from memorability.audio.augment import band_stop_and_reverb, mask_frequencies
from memorability.core.downloads.hub import model_folder
from memorability.errors import AssetError
from memorability.features import transformer
from memorability.features.extraction.base import Clip
from memorability.features.networks import backbone, device
from memorability.features.networks.whisper import WhisperEncoder
from memorability.study.params.features import TransformerOptions, WhisperOptions

AUDIO = (0.1 * np.random.default_rng(0).standard_normal(110_250)).astype(np.float32)


@pytest.fixture
def tiny(testdata):
    checkpoint = str(testdata / "ssast/ssast-tiny-random.pth")
    return TransformerOptions(weights="ssast-tiny", checkpoint=checkpoint)


def test_ssast_matches_the_official_implementation(tiny, testdata):
    expected = np.load(testdata / "ssast/expected.npz")
    embed = transformer.embedder(transformer.load_network(tiny))
    ours = [embed(bank.astype(np.float32)) for bank in expected["fbank"]]
    np.testing.assert_allclose(ours, expected["embedding"], atol=1e-4)


def test_a_checkpoint_of_base_width_loads(tiny, tmp_path):
    saved = torch.load(tiny.checkpoint, weights_only=True)
    wide = {
        name: torch.zeros([size * 4 if size % 192 == 0 else size for size in tensor.shape]).half()
        if tensor.ndim
        else tensor
        for name, tensor in saved.items()
        if ".blocks." not in name or ".blocks.0." in name
    }
    torch.save(wide, tmp_path / "base.pth")
    config = backbone.from_ssast(tmp_path / "base.pth").config
    assert (config.hidden_size, config.num_attention_heads) == (768, 12)


class Payload:
    def __reduce__(self):
        return print, ("code ran",)


@pytest.mark.parametrize("fault", ["missing", "empty", "cut off", "other", "code"])
def test_a_bad_checkpoint_says_where_to_get_one(tiny, tmp_path, fault, capsys):
    path = tmp_path / "bad.pth"
    if fault in ("empty", "cut off"):
        with open(tiny.checkpoint, "rb") as whole:  # noqa: PTH123
            path.write_bytes(whole.read(100_000 * (fault == "cut off")))
    elif fault != "missing":
        torch.save({"weight": Payload() if fault == "code" else torch.zeros(1)}, path)
    with pytest.raises(AssetError, match=r"bad\.pth.*github\.com/YuanGongND/ssast"):
        backbone.from_ssast(path)
    assert "code ran" not in capsys.readouterr().out


def test_the_filterbank_is_kaldis():
    # Kaldi refuses the empty filter that 128 bins give, so compare the same code at 100.
    options = kaldi.FbankOptions()
    options.frame_opts.dither, options.frame_opts.window_type = 0, "hanning"
    options.mel_opts.num_bins = 100
    reference = kaldi.OnlineFbank(options)
    reference.accept_waveform(16_000, AUDIO[:80_000].tolist())
    frames = [reference.get_frame(index) for index in range(reference.num_frames_ready)]
    ours = transformer.load_filterbank(100)(AUDIO[:80_000])
    np.testing.assert_allclose(ours[:498], frames, atol=5e-3)
    assert not ours[498:].any()


def test_only_the_marked_rows_are_augmented_and_draws_repeat(tiny):
    extract = transformer.load(tiny)
    rows, again, other = (extract(Clip(name, {0: AUDIO, 1: AUDIO})) for name in "aab")
    assert rows.equals(again)
    assert list(rows["augmented"]) == [False, True, True]
    assert [rows.iloc[i].equals(other.iloc[i]) for i in range(3)] == [True, False, False]


def test_augmentations_come_at_the_papers_rates():
    rng, audio = np.random.default_rng(0), AUDIO[:2000]
    untouched = [band_stop_and_reverb(audio, rng, rate=16_000) is audio for _ in range(1000)]
    assert np.mean(untouched) == pytest.approx(0.6 * 0.6, abs=0.05)
    widths = [(mask_frequencies(np.ones((1, 128)), rng) == 0).sum() for _ in range(1000)]
    assert (min(widths), max(widths)) == (0, 48)


def test_the_imagenet_stand_in_keeps_the_vits_weights():
    folder = model_folder(TransformerOptions().vit)
    ours, vit = backbone.from_imagenet(folder), ViTModel.from_pretrained(folder, use_kernels=False)
    grey = torch.rand(1, 1, 16, 16)
    torch.testing.assert_close(
        ours.embeddings.patch_embeddings.projection(grey),
        vit.embeddings.patch_embeddings.projection(grey.expand(1, 3, 16, 16)),
        atol=1e-4,
        rtol=1e-4,
    )
    assert ours.embeddings.position_embeddings.shape == (1, 2 + 588, 768)
    assert torch.equal(ours.layers[11].mlp.fc2.weight, vit.layers[11].mlp.fc2.weight)


def test_a_vit_saved_in_half_precision_runs_as_its_float32_copy_does(tmp_path):
    config = ViTConfig(hidden_size=64, num_attention_heads=1, num_hidden_layers=1)
    vit = ViTModel(config).half()
    vit.save_pretrained(tmp_path / "half")
    vit.float().save_pretrained(tmp_path / "full")
    half, full = (
        transformer.load(TransformerOptions(vit=str(tmp_path / name)))(Clip("a", {0: AUDIO}))
        for name in ("half", "full")
    )
    assert half.equals(full) and half.attrs["weights"] == full.attrs["weights"]


def test_whisper_matches_transformers_on_the_30_seconds_that_it_takes():
    audio = np.tile(AUDIO, 5)[:480_000] * np.linspace(0, 1, 480_000, dtype=np.float32) ** 8
    mel = WhisperFeatureExtractor()(audio, sampling_rate=16_000, return_tensors="pt").input_features
    stock = WhisperModel.from_pretrained("openai/whisper-tiny", use_kernels=False).encoder
    with torch.no_grad():
        expected = stock(mel, output_hidden_states=True).hidden_states[1:-1]
    ours = WhisperEncoder(model_folder("openai/whisper-tiny"))
    our_mel = ours.log_mel(torch.from_numpy(audio)[None].to(ours.device)).cpu()
    torch.testing.assert_close(our_mel, mel, atol=1e-4, rtol=0)
    for states, reference in zip(ours.layers(audio[None]), expected, strict=False):
        assert (states.cpu() - reference).abs().max() < 1e-3 * reference.abs().max()


def test_bfloat16_moves_the_features_little_and_runs_only_where_it_is_asked_for(monkeypatch):
    options = {"encoder": "openai/whisper-tiny", "layers": 2}

    def rows(**more):
        return WhisperOptions(**options, **more).load()(Clip("a", {0: AUDIO})).to_numpy(float)

    exact = rows()
    if not device.has_bfloat16():
        np.testing.assert_array_equal(rows(bfloat16=True), exact)
        emulate_bfloat16(monkeypatch)
    np.testing.assert_array_equal(rows(), exact)
    assert 0 < np.abs(rows(bfloat16=True) - exact).mean() < 0.01 * exact.std()


def emulate_bfloat16(monkeypatch):
    """oneDNN's own calls in float32, on the rounded numbers and with a rounded result."""
    pack, multiply = torch.ops.mkldnn._reorder_linear_weight, torch.ops.mkldnn._linear_pointwise

    def rounded(inputs, weight, bias, *rest):
        return multiply(
            inputs.float(), weight, bias if bias is None else bias.float(), *rest
        ).bfloat16()

    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": True})
    monkeypatch.setattr(torch.ops.mkldnn, "_linear_pointwise", rounded)
    monkeypatch.setattr(
        torch.ops.mkldnn, "_reorder_linear_weight", lambda weight, rows: pack(weight.float(), rows)
    )


def test_a_shallower_whisper_gives_the_first_layers():
    folder = model_folder("openai/whisper-tiny")
    whole = WhisperEncoder(folder).pooled(AUDIO[None])
    np.testing.assert_array_equal(WhisperEncoder(folder, layers=2).pooled(AUDIO[None]), whole[:2])


def test_whispers_digest_follows_the_encoders_weights_and_not_how_they_are_saved(tmp_path):
    folder = model_folder("openai/whisper-tiny")
    original = WhisperEncoder(folder).weights_digest
    shutil.copyfile(folder / "config.json", tmp_path / "config.json")
    tensors = {
        name.removeprefix("model."): tensor.half()  # they were trained in half precision
        for name, tensor in load_file(folder / "model.safetensors").items()
        if name.startswith("model.encoder.")
    }
    save_file(tensors, tmp_path / "model.safetensors")
    assert WhisperEncoder(tmp_path, layers=1).weights_digest == original
    tensors["encoder.layers.2.self_attn.q_proj.weight"] *= 1.01
    save_file(tensors, tmp_path / "model.safetensors")
    assert WhisperEncoder(tmp_path).weights_digest != original


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")
def test_whisper_on_a_gpu_gives_the_cpus_features(monkeypatch):
    folder = model_folder("openai/whisper-tiny")
    on_gpu = np.array(WhisperEncoder(folder).pooled(AUDIO[None]))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    # A few values fall on the other side of a half-precision step. With TF32 many do.
    assert np.mean(on_gpu != WhisperEncoder(folder).pooled(AUDIO[None])) < 0.05


def test_the_shipped_table_names_the_pinned_weights(root):
    recorded = pq.read_schema(root / "results/features/whisper.parquet").metadata
    options = WhisperOptions(layers=1)
    assert options.hub_models() == [f"{options.encoder}@{recorded[b'revision'].decode()}"]
    assert options.load()(Clip("a", {0: AUDIO})).attrs["weights"] == recorded[b"weights"].decode()


def test_a_damaged_whisper_is_refused(tmp_path):
    (tmp_path / "config.json").write_text("{}")
    (tmp_path / "model.safetensors").write_bytes(b"cut")
    with pytest.raises(AssetError, match=r"model\.safetensors is damaged"):
        WhisperEncoder(tmp_path)
