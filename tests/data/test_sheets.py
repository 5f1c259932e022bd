import csv
import io
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from memorability.data import sheets
from memorability.data.sheets import Row, read_rows
from memorability.errors import InputError

TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0\u200b\ufeff"), max_size=40)
CELL = TEXT.filter(lambda text: text == text.strip() and "\n" not in text and "\r" not in text)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("sheets") / "sheet.csv"

    def cells(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return [dict(row.cells) for row in read_rows(path, one_of=["id"])]

    return cells


def cell(value, delimiter=","):
    return Row(Path("sheet.csv"), 2, {"x": value}, delimiter)


@given(
    rows=st.lists(st.tuples(CELL, CELL), min_size=1, max_size=5),
    delimiter=st.sampled_from(",;\t|"),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_a_csv_writer_wrote_is_read_back(read, rows, delimiter, ending, encoding, quoting):
    table = [(str(number), *row) for number, row in enumerate(rows)]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=ending, quoting=quoting)
    writer.writerows([("id", "title", "note"), *table])
    assert [tuple(row.values()) for row in read(text.getvalue().encode(encoding))] == table


@given(TEXT)
@example("\u7ec3\u614c\u60b8\u830e")
@example("Beyonc\xc3\xa9")
@example("charset=cp1252 \xe9")
@example("\u2103 \xb5 \u33a1 \u2116")
def test_valid_utf8_is_never_read_as_anything_else(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "text.csv"
    path.write_bytes(text.encode())
    assert sheets._read_text(path) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_accent_far_down_a_file_is_read_right(read, encoding):
    text = "id\n" + "plain\n" * 5000 + "Beyonc\xe9\n"
    assert read(text.encode(encoding))[-1] == {"id": "Beyonc\xe9"}


@given(st.text('id,;"\t\r\n 1.x\xe9', max_size=60) | st.binary(max_size=60))
@example("i;id;d\r1")  # a wider header, under what is then a title
def test_any_content_gives_rows_or_an_error_that_names_the_file(read, content):
    try:
        rows = read(("id,x\n" if isinstance(content, str) else b"id,x\n") + content)
    except InputError as error:
        assert "sheet.csv" in str(error)
    else:
        [columns] = {tuple(row) for row in rows}
        assert "id" in columns
        # Only a later line that names the column can take the header's place.
        if "id" not in repr(content).lower().replace('"', ""):
            assert columns == ("id", "x")


@pytest.mark.parametrize(
    "body",
    [
        'a,"Heroes,1\nb,Low,2\nc,Lodger,3\n',
        'a,Low,"1\nb,Low,2\n',
        'a,"Heroes,1\nb,"Low",2\n',
        'a,"Heroes,1\nb,Low,2\nc,Lodger 12",3\n',
        'a,"Heroes,1\nb,Low,2"\n',
        'a,"Heroes,1',
        'a,"' + "x" * 200_000,
    ],
    ids=lambda body: body[:30],
)
def test_an_open_quote_swallows_nothing(read, body):
    with pytest.raises(InputError, match=r"row 2: .*quote.*open"):
        read("id,title,n\n" + body)


def test_line_breaks_and_quotes_inside_a_cell_are_kept(read):
    rows = read('id,title,n\na,"one, two\nthree",1\nb,12" mix,2\n')
    assert [row["title"] for row in rows] == ["one, two\nthree", '12" mix']


@pytest.mark.parametrize(
    "text",
    [
        "id,start,end\na,1,5,6\n",
        "id,start,end,note\na,1,5,6,\n",
        "id,start,end,note\na,1:23,5,1:30,\n",
        "id,start,end,,\na,1,5,6,,\n",
        "id,start,end,views,note\na,1,5,6\n",
        "id,views,note\na,1,250,\n",
        "id,artist,n\na,Earth, Wind,1\n",
    ],
)
def test_a_bare_comma_in_a_cell_shifts_nothing(read, text):
    with pytest.raises(InputError, match=r"row 2: it has \d cells.*quotes"):
        read(text)


def test_empty_cells_at_the_end_may_be_missing_or_spare(read):
    assert read("id,x,y\na,1.5\nb,1.5,,,\n") == [{"id": one, "x": "1.5", "y": ""} for one in "ab"]


@pytest.mark.parametrize("top", ["", "sep=,\n", "My study\n\n", "ID,,\n", '"An" odd title\n'])
def test_the_header_is_found_under_titles_and_above_rows_that_resemble_it(read, top):
    assert [row["id"] for row in read(top + ",id,note\n0,a,b\n1,id,c\n")] == ["a", "id"]


def test_a_header_of_thousands_of_columns_is_whole(read):
    names = ["id", *(f"a_rather_long_feature_name_{number}" for number in range(6373))]
    assert list(read(",".join(names) + "\n" + ",".join("1" * len(names)))[0]) == names


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no header row names a column id"),
        (b"id,x\n\n,\n", "no rows"),
        (b"id,X,x\n1,2,3\n", "row 1: two columns are named x"),
        (b"PK\x03\x04\x14\x00\x06\x00", "save it as CSV UTF-8"),
        (b"id\n\x81\x8d\n", "save it as CSV UTF-8"),
    ],
)
def test_what_is_no_table_is_refused(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_the_limits_are_met_before_any_row_is_read(tmp_path):
    path = tmp_path / "sheet.csv"
    path.write_text("id\n" + "a\n" * (sheets.MAX_ROWS + 1))
    with pytest.raises(InputError, match="limit of 5,000,000 rows"):
        next(read_rows(path, one_of=["id"]))
    with path.open("wb") as file:
        file.truncate(sheets.MAX_BYTES + 1)
    with pytest.raises(InputError, match="limit of 256 MiB"):
        next(read_rows(path, one_of=["id"]))


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_a_number_is_the_same_with_either_decimal_mark(number):
    assert cell(repr(number)).number("x") == number
    assert cell(repr(number).replace(".", ","), ";").number("x") == number


@given(st.integers(0, 10**15), st.sampled_from([",,", ";.", "; ", ";'", "\t\xa0"]))
def test_a_count_is_the_same_with_any_mark_between_thousands(count, marks):
    assert cell(f"{count:,}".replace(",", marks[1]), marks[0]).whole("x") == count


@given(st.integers(0, 3 * 360_000))
def test_a_time_is_the_same_in_every_spelling(hundredths):
    minutes, rest = divmod(hundredths, 6000)
    seconds = f"{rest / 100:05.2f}"
    for text in (f"{minutes}:{seconds}", f"{minutes // 60}:{minutes % 60:02}:{seconds}"):
        assert cell(text).seconds("x") == hundredths / 100
        assert cell(text.replace(".", ","), ";").seconds("x") == hundredths / 100


@pytest.mark.parametrize(
    ("kind", "value", "delimiter", "cause"),
    [
        ("number", "1,234", ",", "ambiguous"),
        ("whole", "12.000", ",", "ambiguous"),
        ("whole", "12,000", ";", "ambiguous"),
        ("whole", "-1", ",", "not a whole number"),
        ("whole", "2.5", ",", "not a whole number"),
        *(("number", text, ",", "not a number") for text in ("nan", "inf", "1e999", "1_0", "5 s")),
        ("seconds", "1:75", ",", "not a time"),
        ("flag", "maybe", ",", "not 1 or 0"),
        *(("text", text, ",", "spreadsheet") for text in ("#NAME?", "#NOM?", "#DIV/0!", "#N/A")),
    ],
)
def test_a_doubtful_cell_is_an_error_that_names_its_row(kind, value, delimiter, cause):
    with pytest.raises(InputError, match=rf"sheet\.csv, row 2: .*{cause}"):
        getattr(cell(value, delimiter), kind)("x")
