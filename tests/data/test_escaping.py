"""Names stay text in every form of a table."""

import csv
import html
import io
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from memorability.core.tables import read_csv, to_csv, to_latex, to_markdown, write_csv, write_table

AWKWARD = st.text("ab1 =+-@'\",;<>&_*`[]()|\\~$%#!\t\r\n", min_size=1, max_size=12)


@given(st.lists(AWKWARD, min_size=1, max_size=4))
@example(["00123", "1e5"])
@example(["NA", "True", "=SUM(A1)", "'=1", "-o2qUD1g7xM"])
def test_ids_survive_the_pipelines_own_csv(tmp_path_factory, ids):
    path = tmp_path_factory.getbasetemp() / "round_trip.csv"
    write_csv(path, pd.DataFrame({"clip_id": ids, "score": -0.25}))
    expected = ["\n".join(re.split("\r\n|\r", one)) for one in ids]
    assert read_csv(path).to_dict("list") == {"clip_id": expected, "score": [-0.25] * len(ids)}


@pytest.mark.parametrize("name", ["=SUM(A1)", "+A1", "-A1+cmd()", "@A1", "\t=1", " =1"])
def test_no_cell_or_header_of_a_csv_is_a_formula(name):
    text = to_csv(pd.DataFrame({name: [name], "score": [-1.5]}))
    assert list(csv.reader(io.StringIO(text))) == [[f"'{name}", "score"], [f"'{name}", "-1.5"]]


@given(AWKWARD)
@example("<b>")
@example("50%_a&b")
@example("__a__ &amp; [a](b) ~~a~~ \\|")
def test_a_markdown_renderer_shows_a_name_as_it_is(name):
    renderer = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    page = renderer.render(to_markdown(pd.DataFrame({"clip": [name], "n": [1]})))
    shown, number = re.findall(r"<td[^>]*>(.*?)</td>", page)
    assert "<" not in shown
    assert (html.unescape(shown), number) == (" ".join(name.split()), "1")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("50%_a&b", r"50\%\_a\&b"),
        ("<b>", r"\textless{}b\textgreater{}"),
        (r"\input{x}", r"\textbackslash{}input\{x\}"),
        ("*a--b\n\n[c]", "{*}a-{}-b {[}c]"),
    ],
)
def test_latex_sets_a_name_as_it_is(name, expected):
    assert f"\n{expected} \\\\\n" in to_latex(pd.DataFrame({"clip": [name]}))


def test_three_forms_are_written_with_gaps_left_empty(tmp_path):
    write_table(tmp_path / "v1.2", pd.DataFrame({"n": [3, 4], "r": [-0.00001, np.nan]}))
    assert (tmp_path / "v1.2.csv").read_text() == "n,r\n3,-1e-05\n4,\n"
    assert (tmp_path / "v1.2.md").read_text().endswith("| 3 | 0.0000 |\n| 4 |  |\n")
    assert "3 & 0.0000 \\\\\n4 &  \\\\\n" in (tmp_path / "v1.2.tex").read_text()
