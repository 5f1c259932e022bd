import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from memorability.errors import InputError
from memorability.features.extraction.ready_made import read_ready_made

IDS = ["-8cFf", "007", "NA"]
VALUES = np.array([[1.5, -2e-7], [3.25, 4.0], [5.0, 1e9]])


def frame(values=VALUES):
    return pd.DataFrame(values, columns=["a", "b"]).assign(clip_id=IDS)


def save_npy(table, folder):
    folder.mkdir()
    for clip_id, row in table.set_index("clip_id").iterrows():
        np.save(folder / f"{clip_id}.npy", row.to_numpy()[None])


def save_lists(table, path):
    table.assign(a=list(table[["a", "b"]].to_numpy())).drop(columns="b").to_parquet(path)


FORMS = {
    "plain.csv": lambda table, path: table.to_csv(path, index=False),
    "row_numbers.csv": lambda table, path: table.to_csv(path),
    "german.csv": lambda table, path: table.to_csv(path, index=False, sep=";", decimal=","),
    "plain.parquet": lambda table, path: table.to_parquet(path),
    "indexed.parquet": lambda table, path: table.set_index("clip_id").to_parquet(path),
    "lists.parquet": save_lists,
    "folder": save_npy,
}


def read(form, table, folder):
    FORMS[form](table, folder / form)
    return read_ready_made(folder / form, IDS)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_values_in_the_studys_order(tmp_path, form):
    another = pd.DataFrame({"a": [np.nan], "b": [0.0], "clip_id": ["another study's"]})
    table = pd.concat([frame(), another], ignore_index=True).iloc[[2, 3, 0, 1]]
    np.testing.assert_array_equal(read(form, table, tmp_path).values, VALUES)


@given(arrays(np.float32, (3, 2), elements=st.floats(-(2**99), 2**99, width=32), unique=True))
def test_numbers_survive_a_csv(tmp_path_factory, values):
    ready = read("plain.csv", frame(values), tmp_path_factory.mktemp("csv"))
    np.testing.assert_array_equal(ready.values.astype(np.float32), values)


@pytest.mark.parametrize("form", ["plain.csv", "plain.parquet", "folder"])
@pytest.mark.parametrize(
    ("table", "message"),
    [
        (frame().replace("007", "7"), "no features for the clip 007.*does not know the clip 7"),
        (frame().replace(4.0, np.nan), r"NaN or infinite for the clip 007 \((b|feature_1)\)"),
        (frame().replace(5.0, np.inf), "infinite for the clip NA"),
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
    np.testing.assert_allclose(ready.values[2, 8:], [*layers[1].mean(0), *layers[1].std(0)])


@pytest.mark.parametrize("odd", [np.zeros(5), np.array([{}], object), np.array(["text"]), None])
def test_an_odd_array_is_named_and_never_unpickled(tmp_path, odd):
    save_npy(frame(), tmp_path / "all")
    file = tmp_path / "all/007.npy"
    file.write_bytes(b"") if odd is None else np.save(file, odd)
    with pytest.raises(InputError, match=r"007\.npy"):
        read_ready_made(tmp_path / "all", IDS)


def test_a_table_of_the_pipeline_gives_its_unshifted_rows(root):
    path = root / "results/features/handcrafted.parquet"
    clean = pd.read_parquet(path).query("shift == 0").set_index("clip_id").drop(columns="shift")
    np.testing.assert_array_equal(read_ready_made(path, list(clean.index)).values, clean)
