"""An own study's page and tables, from predictions that follow a rule."""

import re
import subprocess
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from needs import need
from scipy.stats import pearsonr
from sklearn.metrics import r2_score
from studies.support import init, label

from memorability.core.files import write_json
from memorability.core.tables import read_csv, write_csv
from memorability.report.contents import contents
from memorability.stages import report
from memorability.study.params.load import load_params
from memorability.study.params.runs import all_runs

# Only the first can be predicted.
TARGETS = ["calm", "joy_%_&_tension_in_the_second_half_of_the_piece"]
# A column of the ISMIR proceedings.
PAPER = r"""\documentclass[10pt]{article}\usepackage{booktabs}\setlength{\textwidth}{8.2cm}
\begin{document}\input{%s}\end{document}"""


def reported(folder, artists, options="", figures=False):
    """Run the report's stages on a new project, and return its results folder."""
    rng, count = np.random.default_rng(0), 60
    table = pd.DataFrame({"file": [f"{at}.wav" for at in range(count)], "n_raters": 20})
    table = table.assign(artist=[f"artist {at % artists}" for at in range(count)])
    for name in TARGETS:
        table = table.assign(**{name: rng.normal(3, 1, count), f"{name}_sd": 1.0})
    init(folder, " ".join([*(f"--target {name}" for name in TARGETS), options]), table)
    label(folder)
    with chdir(folder / "study"):
        params, results = load_params(), Path("results")
        files = {x: results / f"{x}.csv" for x in ("labels", "folds", "consistency", "ceilings")}
        rows = read_csv(files["folds"]).merge(read_csv(files["labels"]), on="clip_id")
        files |= {kind: [] for kind in ("predictions", "checks", "more_shap", "audits")}
        for name, run in all_runs(params).items():
            truth = rows[run.target]
            guess = (1 if run.target == "calm" else -0.1) * truth + rng.normal(0, 0.5, len(rows))
            predicted = rows.assign(y_true=truth, y_pred=guess if run.tables else 3.0)
            files["predictions"].append(results / f"predictions/{name}.csv")
            write_csv(files["predictions"][-1], predicted)
        for name in params.recommended:
            files["checks"].append(results / f"analysis/{name}.json")
            curve = [{"n_train": 20, "spearman": 0.1, "mse": 1}]
            write_json(files["checks"][-1], {"coverage": 0.9, "learning_curve": curve})
        shap = pd.DataFrame({"feature": list("ab") * 9, "value": range(18), "shap": range(18)})
        write_csv(results / "shap.csv", shap)
        files["more_shap"] = [results / "shap.csv"] * len(params.explain.also)
        files |= {"shap": [results / "shap.csv"], "handcrafted": [], "mood": []}
        if "handcrafted" in params.features:
            tracked = Path(__file__).parents[2] / "results/features"
            files |= {"handcrafted": [tracked / "handcrafted.parquet"]}
            files |= {"mood": [tracked / "mood.json"]}
        names = [item.name for item in contents(params) if item.kind == "tables"]
        written = [results / f"tables/{name}.{end}" for name in names for end in ("csv", "md")]
        report.tables(written=written, metrics=results / "metrics.json", params=params, **files)
        files["tables"] = written
        if figures:
            report.figures(written=[results / "figures/any"], params=params, **files)
        report.page(page=results / "README.md", sections=[], params=params, **files)
    return folder / "study/results"


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return reported(tmp_path_factory.mktemp("plain"), 30, figures=True)


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    return reported(tmp_path_factory.mktemp("full"), 30, "--preset full")


def test_the_page_opens_with_the_studys_targets_and_never_speaks_of_the_paper(plain):
    page = (plain / "README.md").read_text()
    opening = page.split("\n## ")[1]
    assert "| target | model | Spearman (95%) | r | R² | ceiling |" in opening
    assert opening.count("\n| calm |") == opening.count("\n| joy ") == 2
    assert not re.search(r"paper|Table \d|Figure \d|familiar|handcrafted", page)
    assert all((plain / file).is_file() for file in re.findall(r"\((figures/.*?)\)", page))


def test_the_opening_table_agrees_with_scipy_and_scikit_learn(plain):
    row = read_csv(plain / "tables/overview.csv").set_index("experiment").loc["best"]
    repeats = [one for _, one in read_csv(plain / "predictions/best.csv").groupby("repeat")]
    pairs = [(one["y_true"], one["y_pred"]) for one in repeats]
    assert row["r"] == pytest.approx(np.mean([pearsonr(*pair).statistic for pair in pairs]))
    assert row["r2"] == pytest.approx(np.mean([r2_score(*pair) for pair in pairs]))
    assert row["noise_ceiling"] == pytest.approx((1 - 1 / 20 / pairs[0][0].var()) ** 0.5, abs=0.01)


def test_a_model_without_skill_is_called_noise_and_not_explained(plain):
    page = (plain / "README.md").read_text()
    assert "the recommended model predicts calm at a Spearman of 0.8" in page
    assert re.search(r"- On joy .*, the recommended model cannot be told from noise", page)
    assert set(read_csv(plain / "tables/more_shap.csv")["target"]) == {"calm"}
    assert (plain / "tables/table3.md").read_text().count("| yes |") == 2
    assert (plain / "tables/targets.md").read_text().count("| no |") == 2


def test_with_few_artists_the_headline_has_no_figure(tmp_path):
    page = (reported(tmp_path, 5) / "README.md").read_text()
    headline = page[: page.index("The workflow writes")].partition("| target")[2]
    assert "too few artists or other groups of clips (5)" in headline
    assert not re.search(r"0\.[0-8]\d", headline)
    assert "SHAP" not in page


def test_the_full_preset_brings_the_papers_recipe_and_numbering(full):
    page = (full / "README.md").read_text()
    assert page.split("\n## ")[1].startswith("Each target by each model")
    assert "## Table 3: predicting calm" in page and "## Figure 5: SHAP summary" in page
    assert "stand-in for Spleeter" in (full / "tables/table3.tex").read_text()


@pytest.mark.parametrize("name", ["overview", "table3", "table4", "targets"])
def test_a_table_fits_one_column_of_a_paper(full, tmp_path, name):
    need(program="pdflatex")
    (tmp_path / "table.tex").write_bytes((full / f"tables/{name}.tex").read_bytes())
    (tmp_path / "paper.tex").write_text(PAPER % "table")
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "paper"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert not done.returncode and r"Overfull \hbox" not in done.stdout, done.stdout


def test_the_light_preset_puts_musicnn_wherever_whisper_was(tmp_path):
    table = pd.DataFrame(
        {"file": [f"{at}.wav" for at in range(12)], "a": range(12), "b": range(12)}
    )
    params, _ = init(tmp_path, "--target a --target b --preset light", table)
    assert [params.experiments[name].features[0] for name in params.recommended] == ["musicnn"] * 2
    assert "whisper" not in params.model_dump_json().lower()
