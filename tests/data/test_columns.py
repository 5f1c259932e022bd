"""Whole columns, as spreadsheets, R, SPSS and survey tools write them."""

import numpy as np
import openpyxl
import pytest

from memorability.errors import InputError
from memorability.study.tables.reader import read_table

NAN = float("nan")


@pytest.fixture
def read(tmp_path):
    def table(text):
        (tmp_path / "table.csv").write_text(text)
        return read_table(tmp_path / "table.csv", one_of=["id"])

    return table


@pytest.fixture
def column(read):
    def table(cells, delimiter=",", beside="1"):
        rows = [("id", "x", "y"), *((f"c{at}", cell, beside) for at, cell in enumerate(cells))]
        return read("".join(delimiter.join(f'"{one}"' for one in row) + "\n" for row in rows))

    return table


@pytest.mark.parametrize(
    ("cells", "delimiter", "beside", "values"),
    [
        (["1,268", "523", "87"], ",", "1", [1268, 523, 87]),
        (["1,268", "2,000"], ",", "0.5", [1268, 2000]),
        (["1,268", "1,234,567", "12,34,567"], ",", "1", [1268, 1234567, 1234567]),
        (["1,268", "0,5"], ",", "1", [1.268, 0.5]),
        (["1,268", "4"], ";", "1", [1.268, 4]),
        (["6.065", "523", "87"], ";", "1", [6065, 523, 87]),
        (["6.065", "523", "87"], ",", "1", [6065, 523, 87]),
        (["6.065", "12.120"], ";", "0,5", [6065, 12120]),
        (["6.065", "1.234,5"], ";", "1", [6065, 1234.5]),
        (["4.333", "4", "3.667"], ",", "1", [4.333, 4, 3.667]),
        (["117.454", "120", "98"], ",", "1", [117.454, 120, 98]),
        (["1 234,5", "1'000", "\u22122", ",5", "65 %"], ";", "1", [1234.5, 1000, -2, 0.5, 0.65]),
        (["Minor", "major", "NA", "MINOR"], ",", "1", [1, 0, NAN, 1]),
        (["Minor", "major", "NA", "Minor."], ",", "1", [1, 0, NAN, 1]),
        (["m\xe1s", "ma\u0301s", "menos"], ",", "1", [1, 1, 0]),
        (["\uff11\uff0e\uff15", "2"], ",", "1", [1.5, 2]),
        (["Yes", "no", "TRUE", "0"], ",", "1", [1, 0, 1, 0]),
        (["WAHR", "FALSCH"], ";", "1", [1, 0]),
        (["1 - Not at all", "2", "7 (very much)"], ",", "1", [1, 2, 7]),
        ([*"12345671", "99", "-999"], ",", "1", [1, 2, 3, 4, 5, 6, 7, 1, NAN, NAN]),
        ([*map(str, range(10, 90, 10)), "99"], ",", "1", [*range(10, 90, 10), 99]),
    ],
)
def test_a_column_is_judged_as_a_whole(column, cells, delimiter, beside, values):
    np.testing.assert_array_equal(column(cells, delimiter, beside).measures("x"), values)


@pytest.mark.parametrize(
    "mark", ["", "NA", "#N/A", "#NV", "#NULL!", "#DIV/0!", ".", "-", "NaN", "<NA>", "n.a.", "NULL"]
)
def test_any_programs_missing_value_is_missing(column, mark):
    table = column(["1.5", mark, "2"])
    for read in (table.numbers, table.measures, table.seconds):
        np.testing.assert_array_equal(read("x"), [1.5, NAN, 2])


@pytest.mark.parametrize(
    ("cells", "delimiter", "beside", "cause"),
    [
        (["6.065", "12.120"], ";", "1", "row 2: x '6.065' is ambiguous"),
        (["523", "87", "6.065"], ",", "0.5", "row 4: x '6.065' is ambiguous"),
        (["1.5", "2,5", "1,268"], ",", "1", "row 4: x '1,268' is ambiguous"),
        (["high", "2", "3", "4"], ",", "1", "row 2: x 'high' is not a number"),
        (["pop", "rock", "jazz"], ",", "1", "row 2: x 'pop' is not a number.*two words.*'jazz'"),
    ],
)
def test_a_doubtful_column_names_its_cause(column, cells, delimiter, beside, cause):
    table = column(cells, delimiter, beside)
    assert table.numeric_columns()[-1:] == ["y"]
    assert "x" not in table.numeric_columns()
    with pytest.raises(InputError, match=cause):
        table.measures("x")


@pytest.mark.parametrize(
    ("cells", "dates"),
    [
        (["1999-05-31", "2001-01-02T10:00", "#N/A"], [19990531, 20010102, NAN]),
        (["36311", "36893.5"], [19990531, 20010102]),  # as Excel's DATEVALUE gives them
        (["36311", "2001"], [19990000, 20010000]),
        (["31.05.1999", "02.01.2001"], [19990531, 20010102]),
        (["5/31/1999", "1/2/2001"], [19990531, 20010102]),
        (["01/05/1999", "02/01/2001"], [19990000, 20010000]),
        (["May 1999", "19990531", "1999.0"], [19990000] * 3),
    ],
)
def test_dates_have_days_only_where_the_column_settles_them(column, cells, dates):
    np.testing.assert_array_equal(column(cells).dates("x"), dates)


def test_a_time_may_carry_its_unit(column):
    assert list(column(["1.5 s", "2sec", "1:01"]).seconds("x")) == [1.5, 2, 61]


def test_dates_that_cannot_be_read_are_counted(column):
    table = column(["5/1/99", "soon", ""])
    assert table.dates("x").isna().all()
    assert table.notes == ["Rows whose x holds no year of four digits: 2."]


@pytest.mark.parametrize(
    "text",
    [
        'id,x,n\nid,How calm?,Count\n"{""ImportId"":""id""}",{},{}\na,1,5\nb,2,6\n',
        "id,x,n\n,Response,\na,1,5\nb,2,6\n",
        "id,x,n\nClip,How calm?,Count\na,1,5\nb,2,6\n",
        "id,x,n\na,1,5\nid,x,n\nb,2,6\n",
        '"","id","x","n"\n"1","a",1,5\n"2","b",2,6\n',
        '"id","x","n"\n"1","a",1,5\n"2","b",2,6\n',
        '"id" "x" "n"\n"1" "a" 1 5\n"2" "b" 2 6\n',
        "id\tx\tn\n1\ta\t1\t5\n2\tb\t2\t6\n",
        "```csv\nid,x,n\na,1,5\nb,2,6\n```\n",
        "| id | x | n |\n|:--|--:|---|\n| a | 1 | 5 |\n| b | 2 | 6 |\n",
    ],
)
def test_what_tools_put_around_a_table_is_passed_over(read, text):
    assert read(text).cells[["id", "x"]].to_numpy().tolist() == [["a", "1"], ["b", "2"]]


def test_a_merged_cell_stands_in_each_of_its_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in [["My clips"], ["artist", "id"], ["Sia", 1], [None, 2], [None, 3], ["Sia", 4]]:
        book.active.append(row)
    book.active.merge_cells("A1:B1")
    book.active.merge_cells("A3:A4")
    book.save(tmp_path / "clips.xlsx")
    assert list(read_table(tmp_path / "clips.xlsx").text("artist")) == ["Sia", "Sia", "", "Sia"]
