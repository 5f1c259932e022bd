"""Each family of encoders, with random weights, against the library's hidden states."""

import json
import os

import numpy as np
import pytest
import soxr
import torch
import transformers as hf
from safetensors.torch import load_file, save_file

from memorability.errors import AssetError, InputError
from memorability.features import encoder
from memorability.features.extraction.base import Clip
from memorability.scoring.evaluating.sources import parse_source
from memorability.study.params.features import EncoderOptions

AUDIO = (0.1 * np.random.default_rng(0).standard_normal(110_250)).astype(np.float32)
SMALL = {
    "hidden_size": 32,
    "num_hidden_layers": 3,
    "num_attention_heads": 2,
    "intermediate_size": 48,
}
WAVE = SMALL | {"conv_dim": [8] * 7, "num_conv_pos_embeddings": 8}
CLAP = {
    "patch_embeds_hidden_size": 8,
    "hidden_size": 64,
    "depths": [1] * 4,
    "num_attention_heads": [1] * 4,
}
# Where each published configuration differs from the library's defaults, in what shapes the
# network. MERT's and HuBERT's are in scripts/hf_config of yizhilll/MERT, and the large WavLM's
# and wav2vec2's in the test assets of pytorch/audio. The defaults are data2vec-audio-base's own.
LARGE = {
    **{"hidden_size": 1024, "intermediate_size": 4096, "num_attention_heads": 16},
    **{"num_hidden_layers": 24, "do_stable_layer_norm": True},
}
MERT = {"95M": {}, "330M": LARGE | {"attention_relax": 32.0}}
PUBLISHED = {
    "hubert-base-ls960": (hf.HubertModel, {}),
    "data2vec-audio-base": (hf.Data2VecAudioModel, {}),
    "wavlm-large": (hf.WavLMModel, LARGE | {"feat_extract_norm": "layer"}),
    "wav2vec2-large-lv60": (
        hf.Wav2Vec2ForCTC,
        LARGE | {"feat_extract_norm": "layer", "conv_bias": True},
    ),
}
# The layers are all alike, so two stand for the rest unless this is set.
DEPTH = {} if os.environ.get("MEMORABILITY_ALL_LAYERS") else {"num_hidden_layers": 2}
FAMILIES = {
    "wav2vec2": lambda: hf.Wav2Vec2ForCTC(hf.Wav2Vec2Config(**WAVE)),
    "hubert": lambda: hf.HubertModel(hf.HubertConfig(**WAVE)),
}


def small(family):
    sizes = {"d_model": 24, "encoder_layers": 2, "decoder_layers": 1, "encoder_ffn_dim": 8}
    whisper = hf.WhisperConfig(**sizes, decoder_ffn_dim=8, vocab_size=9, pad_token_id=0)
    return FAMILIES[family]() if family in FAMILIES else hf.WhisperModel(whisper)


def edit_weights(folder, edit):
    tensors = edit(load_file(folder / "model.safetensors"))
    save_file({name: one.clone() for name, one in tensors.items()}, folder / "model.safetensors")


def saved(folder, model, front_end=None, **how):
    front_end = front_end or hf.Wav2Vec2FeatureExtractor()
    model.eval().save_pretrained(folder, **how)
    front_end.save_pretrained(folder)
    return model, front_end


def hidden_states(model, front_end, **fixed):
    rate = front_end.sampling_rate
    inputs = front_end(soxr.resample(AUDIO, 22_050, rate), sampling_rate=rate, return_tensors="pt")
    with torch.no_grad():
        output = model(**{**inputs.to(torch.float32), **fixed}, output_hidden_states=True)
    return [states[0].numpy() for states in output.hidden_states[1:]]


def extract(folder, **options):
    return encoder.load(EncoderOptions(encoder=str(folder), **options))(Clip("a", {0: AUDIO}))


def check(rows, layers):
    """`layers` holds each layer's (positions, width)."""
    expected = np.concatenate([[*one.mean(axis=0), *one.std(axis=0)] for one in layers])
    np.testing.assert_allclose(rows.drop(columns="shift").iloc[0], expected, atol=1e-4)
    assert list(json.loads(rows.attrs["blocks"]).values()) == [2 * one.shape[1] for one in layers]


def edit_config(folder, **changes):
    file = folder / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("name", PUBLISHED)
def test_a_waveform_encoder_gives_the_librarys_hidden_states(tmp_path, name):
    kind, published = PUBLISHED[name]
    layers = hidden_states(*saved(tmp_path, kind(kind.config_class(**published | DEPTH))))
    whole, part = extract(tmp_path), extract(tmp_path, layers=1)
    check(whole, layers)
    check(part, layers[:1])
    assert whole.attrs["weights"] == part.attrs["weights"]


@pytest.mark.filterwarnings("ignore:At least one mel filter")
def test_ast_pools_the_patches_that_hold_the_clip(tmp_path):
    model = hf.ASTForAudioClassification(hf.ASTConfig(**DEPTH))
    layers = hidden_states(*saved(tmp_path, model, hf.ASTFeatureExtractor()))
    # Two leading tokens, then 12 bands of 101 steps. 49 steps lie within the clip's 498 frames.
    layers = [states[2:].reshape(12, 101, -1)[:, :49].reshape(588, -1) for states in layers]
    check(extract(tmp_path), layers)


@pytest.mark.parametrize("fused", [False, True])
def test_clap_gives_the_librarys_stages(tmp_path, fused):
    audio = CLAP | {"enable_fusion": fused}
    model = hf.ClapModel(hf.ClapConfig(text_config=SMALL | {"vocab_size": 9}, audio_config=audio))
    front_end = hf.ClapFeatureExtractor(truncation="fusion" if fused else "rand_trunc")
    saved(tmp_path, model, front_end)
    stages = hidden_states(model.audio_model, front_end, is_longer=torch.tensor([[False]]))
    check(extract(tmp_path), [stage.reshape(len(stage), -1).T for stage in stages])


@pytest.mark.parametrize("size", MERT)
def test_mert_runs_as_hubert_at_its_own_rate_and_without_its_code(tmp_path, size):
    front_end = hf.Wav2Vec2FeatureExtractor(sampling_rate=24_000, return_attention_mask=True)
    config = hf.HubertConfig(**MERT[size] | DEPTH, deepnorm=False)
    model, _ = saved(tmp_path, hf.HubertModel(config), front_end)
    code = {"AutoConfig": "absent.Config", "AutoModel": "absent.Model"}
    edit_config(tmp_path, model_type="mert_model", auto_map=code)
    # As MERT was published: a pickle of tensors, with the older names for weight normalisation.
    names = {"parametrizations.weight.original0": "weight_g"}
    names["parametrizations.weight.original1"] = "weight_v"
    tensors = model.state_dict()
    for new, old in names.items():
        tensors = {name.replace(new, old): tensor for name, tensor in tensors.items()}
    torch.save(tensors, tmp_path / "pytorch_model.bin")
    (tmp_path / "model.safetensors").unlink()
    check(extract(tmp_path, trust_remote_code=size == "95M"), hidden_states(model, front_end))
    edit_config(tmp_path, deepnorm=True)
    with pytest.raises(InputError, match="--trust-remote-code"):
        extract(tmp_path)


def test_a_models_own_code_runs_only_when_it_is_trusted(tmp_path, monkeypatch):
    monkeypatch.setattr(hf.dynamic_module_utils, "HF_MODULES_CACHE", str(tmp_path / "modules"))
    folder, mark = tmp_path / "model", tmp_path / "ran"
    layers = hidden_states(*saved(folder, FAMILIES["hubert"]()))
    code = {"AutoConfig": "mine.Config", "AutoModel": "mine.Model"}
    edit_config(folder, model_type="mine", auto_map=code)
    (folder / "mine.py").write_text(
        f"import transformers\nopen({str(mark)!r}, 'w').close()\n"
        "class Config(transformers.HubertConfig):\n    model_type = 'mine'\n"
        "class Model(transformers.HubertModel):\n    config_class = Config\n"
    )
    with pytest.raises(InputError, match="--trust-remote-code"):
        extract(folder)
    assert not mark.exists()
    check(extract(folder, trust_remote_code=True), layers)
    assert mark.exists()


@pytest.mark.parametrize("family", ["hubert", "whisper"])
def test_shards_give_what_one_file_gives_and_a_missing_one_is_named(tmp_path, family):
    model = small(family)
    saved(tmp_path / "one", model)
    saved(tmp_path / "many", model, max_shard_size="20KB")
    one, many = extract(tmp_path / "one"), extract(tmp_path / "many")
    assert one.equals(many) and one.attrs == many.attrs
    next((tmp_path / "many").glob("model-00002-*")).unlink()
    with pytest.raises(AssetError, match=r"model-00002.* is missing"):
        extract(tmp_path / "many")


def test_weights_with_gaps_and_a_folder_with_no_sample_rate_are_refused(tmp_path):
    saved(tmp_path, FAMILIES["hubert"]())
    tensors = load_file(tmp_path / "model.safetensors")
    del tensors["encoder.layer_norm.bias"]
    save_file({name: one.clone() for name, one in tensors.items()}, tmp_path / "model.safetensors")
    with pytest.raises(AssetError, match=r"missing from its weights.*layer_norm\.bias"):
        extract(tmp_path)
    (tmp_path / "preprocessor_config.json").unlink()
    with pytest.raises(AssetError, match=r"preprocessor_config\.json"):
        extract(tmp_path)


@pytest.mark.parametrize("family", ["wav2vec2", "whisper"])
def test_a_checkpoint_as_training_leaves_it_gives_what_the_plain_model_gives(tmp_path, family):
    model, _ = saved(tmp_path / "plain", small(family))
    hf.Wav2Vec2FeatureExtractor().save_pretrained(tmp_path / "run")
    model.save_pretrained(step := tmp_path / "run/checkpoint-500")
    torch.save({"state": {}}, step / "optimizer.pt")
    edit_weights(step, lambda old: {f"module._orig_mod.{name}": old[name] for name in old})
    assert extract(step).equals(extract(tmp_path / "plain"))
    with pytest.raises(AssetError, match=r"Name one of .*checkpoint-500"):
        extract(tmp_path / "run")


@pytest.mark.parametrize("family", ["wav2vec2", "whisper"])
def test_no_weight_is_left_out_in_silence(tmp_path, family, caplog):
    saved(tmp_path, small(family))
    edit_weights(tmp_path, lambda old: old | {"my_head.weight": torch.ones(2)})
    extract(tmp_path)
    assert "my_head" in caplog.text and "decoder" not in caplog.text
    linear = next(
        one
        for one in load_file(tmp_path / "model.safetensors")
        if "encoder.lay" in one and "q_proj.w" in one
    )
    lora = linear.replace("weight", "lora_A.default.weight")
    edit_weights(tmp_path, lambda old: old | {lora: torch.ones(2)})
    with pytest.raises(AssetError, match=r"no place for 1 .*lora_A.*merge_and_unload"):
        extract(tmp_path)


@pytest.mark.parametrize("family", ["wav2vec2", "whisper"])
def test_more_layers_than_the_config_names_are_refused(tmp_path, family):
    saved(tmp_path, small(family))
    edit_config(tmp_path, **{"encoder_layers" if family == "whisper" else "num_hidden_layers": 1})
    with pytest.raises(AssetError, match=r"no place .*layers\.1\."):
        extract(tmp_path)


@pytest.mark.parametrize("beside_its_base", [False, True])
def test_an_adapter_is_never_scored_as_its_base_model(tmp_path, beside_its_base):
    if beside_its_base:
        saved(tmp_path, small("whisper"))
    (tmp_path / "adapter_config.json").write_text('{"peft_type": "LORA"}')
    save_file({"lora_A.weight": torch.ones(2)}, tmp_path / "adapter_model.safetensors")
    with pytest.raises(AssetError, match="merge_and_unload"):
        parse_source(str(tmp_path)).load()


def test_a_text_model_is_refused_by_its_config_alone(tmp_path):
    hf.BertConfig().save_pretrained(tmp_path)
    with pytest.raises(InputError, match=r"type bert.*HEAR"):
        extract(tmp_path)


def test_leaving_out_the_loud_part_moves_the_features_most(tmp_path):
    for name, model, front_end in [
        ("hubert", FAMILIES["hubert"](), None),
        ("clap", hf.ClapAudioModel(hf.ClapAudioConfig(**CLAP)), hf.ClapFeatureExtractor()),
    ]:
        saved(tmp_path / name, model, front_end)
        layers = encoder.load(EncoderOptions(encoder=str(tmp_path / name), layers=1))
        burst = AUDIO * np.repeat([1e-3, 1e-3, 1e-3, 1, 1e-3], 22_050).astype(np.float32)
        rows = layers.without_parts(Clip("a", {0: burst}), 5)
        assert np.abs(rows - np.median(rows, axis=0)).sum(axis=1).argmax() == 3
