"""What is extracted again, and when. The manual's extractor is used, since it costs nothing."""

import hashlib
import json
import shutil

import pandas as pd
import pytest
import soundfile
from loopback import serving
from projects import PACKAGE, add_from_the_manual, contents, copy_in, edit, jobs, sh, stale

from memorability.study.params.load import read_yaml

TABLE = "results/features/loudness.parquet"
RUN = f"snakemake --cores 1 {TABLE}"


def add_params(folder, **sections):
    """Unchecked, since the package that this process has imported lacks the new modules."""
    params = read_yaml(folder / "params.yaml")
    params |= {name: params[name] | added for name, added in sections.items()}
    (folder / "params.yaml").write_text(json.dumps(params))


@pytest.fixture(scope="module")
def finished(built_once, new_study, root):
    def build(folder):
        add_from_the_manual(root, copy_in(shutil.copytree(new_study, folder), PACKAGE))
        add_params(
            folder,
            features={"loudness": {}},
            models={"ridge": {"kind": "ridge", "alphas": [1, 10, 100]}},
            experiments={"new": {"method": "peak", "features": "loudness", "model": "ridge"}},
        )
        sh(folder, "snakemake --cores 1 results/predictions/new.csv")

    return built_once("loudness", build)


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "study")


def peaks(folder):
    return pd.read_parquet(folder / TABLE).set_index("clip_id")["peak"]


def test_the_manuals_new_extractor_and_model_work_as_written(finished):
    assert pd.read_csv(finished / "results/predictions/new.csv")["y_pred"].nunique() > 4
    assert "extracted 16 clips" in (finished / "work/logs/extract/loudness/0of1.log").read_text()


def test_an_excerpt_or_file_that_changes_in_mid_run_is_extracted_by_the_next(folder, finished):
    shutil.copytree(folder / "audio", folder / "later/audio")
    samples, rate = soundfile.read(folder / "audio/tone6.wav")
    soundfile.write(folder / "later/audio/tone6.wav", samples**3, rate)
    shutil.copyfile(folder / "clips.csv", folder / "later/clips.csv")
    edit(folder / "later/clips.csv", "tone7.wav,0.5,5.9", "tone7.wav,0.2,5.2")
    meddle = "    __import__('shutil').copytree('later', '.', dirs_exist_ok=True)\n"
    extractor = folder / "src/memorability/features/loudness.py"
    edit(extractor, "    return extract", f"{meddle}    return extract")
    sh(folder, RUN)
    assert peaks(folder).equals(peaks(finished))
    assert "extracted 2 clips" in sh(folder, RUN)
    assert list(peaks(folder).index[peaks(folder) != peaks(finished)]) == ["tone6", "tone7"]


def test_rows_are_not_reused_after_a_change_to_how_clips_are_loaded(folder, finished):
    edit(
        folder / "src/memorability/features/extraction/clips.py",
        "step else samples for",
        "step else samples / 2 for",
    )
    sh(folder, RUN)
    assert peaks(folder).equals(peaks(finished) / 2)


def test_rows_are_not_reused_after_a_change_to_the_weights(folder):
    package, assets = folder / "src/memorability", folder / "assets"
    assets.mkdir()
    with (package / "study/params/features.py").open("a") as schemas:
        schemas.write("SCHEMAS['loudness'] = ConvnetOptions\n")
    checksum = "caf89f811415691fbb245be7eef394b9cebd787d7e3f78e29695972141cf2a08"
    (assets / "convnet").mkdir()
    for weights in (b"first", b"second"):
        (assets / "convnet/weights_layer4_theano.hdf5").write_bytes(weights)
        before, checksum = checksum, hashlib.sha256(weights).hexdigest()
        edit(package / "core/downloads/assets.toml", before, checksum)
        assert "extracted 16 clips" in sh(folder, RUN, assets=assets)


def test_clips_that_decode_to_the_same_samples_are_not_extracted_again(folder, finished):
    edit(folder / "src/memorability/audio/decode.py", "MAX_HOURS = 3", "MAX_HOURS = 4")
    printed = sh(folder, RUN)
    assert stale(printed)["results/features/clips.json"] == "its code changed"
    assert "loudness: extracted" not in printed
    assert (folder / TABLE).read_bytes() == (finished / TABLE).read_bytes()


def test_forcing_a_table_prepares_and_extracts_it_afresh(folder, finished):
    for file in (folder / "work/clips").glob("*.wav"):
        file.write_text("damaged")
    assert "extracted 16 clips" in sh(folder, f"{RUN} --forceall")
    assert peaks(folder).equals(peaks(finished))
    planned = jobs(sh(folder, "snakemake --dry-run --forceall features"))
    assert {"acquire", "extract loudness", "extract_whisper whisper", "extract melody"} <= planned


def test_one_missing_file_is_an_error(folder):
    (folder / "audio/tone7.wav").unlink()
    assert "row 9: there is no file audio/tone7.wav" in sh(folder, RUN, fails=True)


def test_a_missing_input_never_leaves_its_old_result_current(folder):
    """Snakemake alone would drop the job, and take its old table for a file of the user's."""
    given = {"kind": "table", "file": "gone.csv"}
    experiment = {"method": "given", "features": "given", "model": "ridge"}
    add_params(folder, features={"given": given}, experiments={"given": experiment})
    shutil.copyfile(folder / TABLE, folder / "results/features/given.parquet")
    printed = sh(folder, "snakemake --dry-run results/predictions/given.csv", fails=True)
    assert "gone.csv: there is no such file" in printed


def test_a_link_with_no_times_gets_a_proposal_that_the_user_can_edit(folder, testdata, assets):
    manifest = pd.read_csv(folder / "clips.csv", keep_default_na=False)
    with serving() as server:
        audio = (testdata / "music/Kevin_MacLeod_-_Vibe_Ace.ogg").read_bytes()
        song = {"clip_id": "song", "url": server.add("/song.ogg", audio), "score": 0.5}
        pd.concat([manifest, pd.DataFrame([song])]).to_csv(folder / "clips.csv", index=False)
        sh(folder, RUN, assets=assets)
    assert "Nothing to be done" in sh(folder, RUN)
    proposed = peaks(folder)["song"]
    excerpts = pd.read_csv(folder / "clips.excerpts.csv").assign(start_s=20.0, end_s=25.0)
    excerpts.to_csv(folder / "clips.excerpts.csv", index=False)
    sh(folder, RUN, assets=assets)
    assert peaks(folder)["song"] != proposed
    assert pd.read_csv(folder / "clips.excerpts.csv").equals(excerpts)


def test_a_clip_that_turns_up_for_one_table_makes_the_others_stale(folder):
    manifest = pd.read_csv(folder / "clips.csv", keep_default_na=False)
    add_params(folder, audio={"allow_missing": True}, features={"second": {"kind": "loudness"}})
    with serving() as server:
        late = {"clip_id": "late", "url": server.url("/late.wav"), "start_s": 0, "end_s": 5}
        late = pd.DataFrame([late | {"score": 0.5}])
        pd.concat([manifest, late]).to_csv(folder / "clips.csv", index=False)
        sh(folder, RUN)
        server.add("/late.wav", (folder / "audio/tone5.wav").read_bytes())
        printed = sh(folder, f"{RUN} results/features/second.parquet", fails=True)
    assert "became stale during the run: loudness. Run again" in printed


def test_a_full_disk_gives_a_message_and_leaves_no_partial_file(folder, finished):
    shutil.rmtree(folder / "work")
    (folder / "results/features/loudness.receipt.json").unlink()
    printed = sh(folder, f"ulimit -f 400 && {RUN}", fails=True)
    assert "error: [Errno 27] File too large" in printed
    assert "Traceback" not in printed
    assert not list(folder.glob("work/clips/*.wav"))
    sh(folder, RUN)
    assert contents(folder, "results/features") == contents(finished, "results/features")
