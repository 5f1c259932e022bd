import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from safetensors.numpy import save_file

from memorability.errors import InputError
from memorability.features import table as ready_made
from memorability.scoring.evaluating.sources import parse_source

IDS = ["-8cFf", "007", "NA"]
VALUES = np.array([[1.5, -2e-7], [3.25, 4.0], [5.0, 1e9]])


def read_ready_made(path, clip_ids):
    return ready_made.read(parse_source(str(path)), clip_ids)


def frame(values=VALUES):
    return pd.DataFrame(values, columns=["a", "b"]).assign(clip_id=IDS)


def save_npy(table, folder):
    folder.mkdir()
    for clip_id, row in table.set_index("clip_id").iterrows():
        np.save(folder / f"{clip_id}.npy", row.to_numpy()[None])


def save_lists(table, path):
    table.assign(a=list(table[["a", "b"]].to_numpy())).drop(columns="b").to_parquet(path)


def by_id(table):
    return {name: row.to_numpy().copy() for name, row in table.set_index("clip_id").iterrows()}


FORMS = {
    "plain.csv": lambda table, path: table.to_csv(path, index=False),
    "row_numbers.csv": lambda table, path: table.to_csv(path),
    "german.csv": lambda table, path: table.to_csv(path, index=False, sep=";", decimal=","),
    "plain.parquet": lambda table, path: table.to_parquet(path),
    "indexed.parquet": lambda table, path: table.set_index("clip_id").to_parquet(path),
    "lists.parquet": save_lists,
    "folder": save_npy,
    "files.csv": lambda table, path: (
        table.assign(file="clips/" + table["clip_id"] + ".wav").drop(columns="clip_id").to_csv(path)
    ),
    "by_id.npz": lambda table, path: np.savez(path, **by_id(table)),
    "by_id.safetensors": lambda table, path: save_file(by_id(table), path),
    "by_id.pt": lambda table, path: torch.save(
        {name: torch.tensor(row) for name, row in by_id(table).items()}, path
    ),
    "matrix.npz": lambda table, path: np.savez(
        path, ids=list(table["clip_id"]), embeddings=table[["a", "b"]].to_numpy(), sr=16_000
    ),
}


def read(form, table, folder):
    FORMS[form](table, folder / form)
    return read_ready_made(folder / form, IDS)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_values_in_the_studys_order(tmp_path, form):
    another = pd.DataFrame({"a": [np.nan], "b": [0.0], "clip_id": ["another study's"]})
    table = pd.concat([frame(), another], ignore_index=True).iloc[[2, 3, 0, 1]]
    np.testing.assert_array_equal(read(form, table, tmp_path).values, VALUES.astype(np.float32))


@given(arrays(np.float32, (3, 2), elements=st.floats(-(2**99), 2**99, width=32), unique=True))
def test_numbers_survive_a_csv(tmp_path_factory, values):
    ready = read("plain.csv", frame(values), tmp_path_factory.mktemp("csv"))
    np.testing.assert_array_equal(ready.values.astype(np.float32), values)


@pytest.mark.parametrize("form", ["plain.csv", "plain.parquet", "folder"])
@pytest.mark.parametrize(
    ("table", "message"),
    [
        (frame().replace("007", "7"), "no features for the clip 007.*does not know the clip 7"),
        (frame().replace(4.0, np.nan), r"NaN or infinite for the clip 007 \((b|features_1)\)"),
        (frame().replace(5.0, np.inf), "infinite for the clip NA|row 4: a .inf. is not a number"),
        (frame(np.ones((3, 2))), "same values"),
    ],
)
def test_faults_are_named(tmp_path, form, table, message):
    with pytest.raises(InputError, match=message):
        read(form, table, tmp_path)


@pytest.mark.parametrize("form", ["plain.csv", "plain.parquet"])
def test_doubled_ids_and_text_columns_are_named(tmp_path, form):
    with pytest.raises(InputError, match="more than one row for the clip 007"):
        read(form, frame().iloc[[0, 1, 2, 1]], tmp_path)
    with pytest.raises(InputError, match=r"title.* not (a number|numbers)"):
        read(form, frame().assign(title="Bolero"), tmp_path)


def test_layers_of_frames_are_pooled_into_blocks(tmp_path):
    layers = np.random.default_rng(0).standard_normal((2, 9, 4))
    for frames, clip_id in enumerate(IDS, 7):
        np.save(tmp_path / f"{clip_id}.npy", layers[:, :frames])
    ready = read_ready_made(tmp_path, IDS)
    assert ready.blocks == {"layer 1": 8, "layer 2": 8}
    np.testing.assert_allclose(ready.values[2, 8:], [*layers[1].mean(0), *layers[1].std(0)], 1e-6)


def states(layers):
    """As a model returns them: a batch of one for each layer, with gradients."""
    return tuple(torch.tensor(layer[None], requires_grad=True) for layer in layers)


SAVERS = {
    ".wav.embedding.npy": lambda file, layers: np.save(file, layers[None, :, None, ..., None]),
    ".npz": lambda file, layers: np.savez(file, embedding=layers, timestamps=np.arange(9)),
    ".layers.npz": lambda file, layers: np.savez(file, l10=layers[1], l9=layers[0]),
    ".pt": lambda file, layers: torch.save(states(layers), file),
    ".pth": lambda file, layers: torch.save({"hidden_states": states(layers), "name": "a"}, file),
    ".half.pt": lambda file, layers: torch.save(torch.tensor(layers).bfloat16(), file),
    ".safetensors": lambda file, layers: save_file({"features": layers}, file),
}


@pytest.mark.parametrize("suffix", SAVERS)
def test_embeddings_are_read_as_other_tools_save_them(tmp_path, suffix):
    clips = np.random.default_rng(0).integers(-9, 9, (3, 2, 9, 4)).astype(float)
    for clip_id, layers in zip(IDS, clips, strict=True):
        SAVERS[suffix](tmp_path / f"{clip_id}{suffix}", layers)
    ready = read_ready_made(tmp_path, IDS)
    assert list(ready.blocks.values()) == [8, 8]
    expected = np.concatenate([clips.mean(axis=2), clips.std(axis=2)], axis=2).reshape(3, -1)
    np.testing.assert_allclose(ready.values, expected, 1e-6)


def test_a_torch_file_is_never_unpickled_and_a_checkpoint_is_told_from_features(tmp_path):
    for stored, cause in [
        ({"a": pd.Timestamp(0)}, "more than tensors"),
        ({"w": torch.ones(1)}, "no features"),
    ]:
        torch.save(stored, tmp_path / "a.pt")
        with pytest.raises(InputError, match=f"{cause}.*MODULE.py@CHECKPOINT"):
            read_ready_made(tmp_path / "a.pt", IDS)


def test_words_counts_and_gaps_are_read_with_a_note(tmp_path, caplog):
    (tmp_path / "a.csv").write_text(
        'clip_id,mode,plays,key\n-8cFf,Major,"1,268",#N/A\n007,Minor,523,2\nNA,Major,"1,000,000",3\n'
    )
    ready = read_ready_made(tmp_path / "a.csv", IDS)
    np.testing.assert_array_equal(ready.values, [[0, 1268], [1, 523], [0, 1e6]])
    assert "minor is 1" in caplog.text and "missing values: the feature key" in caplog.text


@pytest.mark.parametrize("odd", [np.zeros(5), np.array([{}], object), np.array(["text"]), None])
def test_an_odd_array_is_named_and_never_unpickled(tmp_path, odd):
    save_npy(frame(), tmp_path / "all")
    file = tmp_path / "all/007.npy"
    file.write_bytes(b"") if odd is None else np.save(file, odd)
    with pytest.raises(InputError, match=r"007\.npy"):
        read_ready_made(tmp_path / "all", IDS)


@pytest.mark.parametrize("name", ["handcrafted", "handcrafted_windows"])
def test_a_table_of_the_pipeline_gives_the_mean_of_its_unshifted_rows(root, name):
    path = root / f"results/features/{name}.parquet"
    rows = (
        pd.read_parquet(path).query("shift == 0").drop(columns=["shift", "window"], errors="ignore")
    )
    clean = rows.set_index("clip_id").astype(float).groupby("clip_id").mean()
    np.testing.assert_allclose(read_ready_made(path, list(clean.index)).values, clean, 1e-6)
