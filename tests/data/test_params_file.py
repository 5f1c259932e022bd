import pytest
from hypothesis import given
from hypothesis import strategies as st

from memorability.errors import InputError
from memorability.study.params.load import MAX_BYTES, load_params, read_yaml, update_params


@pytest.fixture(scope="module")
def clean(root):
    return (root / "params.yaml").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    path = tmp_path_factory.mktemp("project") / "params.yaml"

    def written(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return path

    return written


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_equals_the_clean_one(clean, write, encoding):
    assert load_params(write(clean.replace("\n", "\r\n"), encoding)) == load_params(write(clean))


def test_a_path_may_start_at_the_home_folder(clean, write, monkeypatch):
    monkeypatch.setenv("HOME", "/someone")
    text = clean.replace(" data/ytmm/", " ~/").replace("    checkpoint:", "    checkpoint: ~/a.pth")
    params = load_params(write(text))
    assert params.features["transformer"].checkpoint == "/someone/a.pth"
    assert params.data.clips == params.hits.datasets["ytmm"].table == "/someone/clips.csv"


def test_scalars_mean_what_they_do_to_dvc(write):
    document = read_yaml(write("rate: 1e-5\nfrom_dvc: 1e-05\ncountry: NO\nseed: 010\n"))
    assert document == {"rate": 0.00001, "from_dvc": 0.00001, "country": "NO", "seed": 10}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("\nselection:", "\nselecton:", "selecton is no known key"),
        ("\n  folds:", "\n  fold:", r"cv\.fold is no known key"),
        ("    stems:", "    stem:", r"handcrafted\.stem is no known key"),
        ("\n  folds: 10", "\n  folds: ten", r"cv\.folds: .*not 'ten'"),
        ("\n  folds: 10", "\n  folds: 1", r"cv\.folds: .*not 1"),
        ("\n  folds: 10", "\n  folds:", r"cv\.folds is empty"),
        ("source: released", "source: Youtube", r"audio\.source: .*'youtube'"),
        ("\nseed: 0", "", "seed is missing"),
        ("\nseed: 0", "\nseed: 0\nseed: 1", 'duplicate key "seed"'),
        ("\n  folds:", "\n\tfolds:", r"line \d+.*Indent with spaces"),
        ("\nseed: 0", "\nseed: 2024-13-45", "not valid YAML"),
        ("\nseed: 0", "\nseed: {{ seed }}", "seed|not valid YAML"),
        ("\nseed: 0", "\nseed: !!python/name:os.getpid", "not valid YAML"),
        pytest.param("\nseed: 0", "\nseed: " + "- " * 2000, "not valid YAML", id="deep"),
        pytest.param("\nseed: 0", "\n#" + "x" * MAX_BYTES, "limit of 1 MiB", id="large"),
    ],
)
def test_a_mistake_is_named(clean, write, old, new, cause):
    assert old in clean
    with pytest.raises(InputError, match=rf"(?s)params\.yaml.*({cause})"):
        load_params(write(clean.replace(old, new, 1)))


def test_what_holds_no_parameters_is_refused(write, tmp_path):
    for text, encoding, cause in [("", "utf-8", "keys and values"), ("a: \xe9", "cp1252", "UTF-8")]:
        with pytest.raises(InputError, match=cause):
            load_params(write(text, encoding))
    with pytest.raises(InputError, match="Is this a project's folder"):
        load_params(tmp_path / "params.yaml")


@given(st.text("sed:-[]{}&*!|>'\"#?, \t\n01.", max_size=30))
def test_any_text_gives_an_error_that_names_the_file(write, text):
    with pytest.raises(InputError, match=r"params\.yaml"):
        load_params(write(text))


@pytest.mark.parametrize("name", ["00123", "1e5", "no", "null", "a: b # c", "\xe9t\xe9"])
def test_an_update_keeps_text_as_text_and_the_comments(clean, write, name):
    path = write("# my note\n" + clean)
    update_params(path, {"data.name": name, "selection.k": 7})
    params = load_params(path)
    assert (params.data.name, params.selection.k) == (name, 7)
    assert path.read_text(encoding="utf-8").startswith("# my note\n")


@pytest.mark.parametrize("changes", [{"selection.k": 0}, {"selection.kk": 1}, {"seed.k": 1}])
def test_a_bad_update_leaves_the_file_alone(clean, write, changes):
    path = write(clean)
    with pytest.raises(InputError):
        update_params(path, changes)
    assert path.read_text(encoding="utf-8") == clean
