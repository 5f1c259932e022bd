import csv
import datetime
import io
from pathlib import Path

import openpyxl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from memorability.errors import InputError
from memorability.study.tables import reader
from memorability.study.tables.columns import Table
from memorability.study.tables.reader import read_table

# A file that is full of control characters is refused as binary.
NOT_TEXT = "".join(map(chr, [*range(9), *range(14, 32), 0x200B, 0xFEFF]))
TEXT = st.text(st.characters(codec="utf-8", exclude_characters=NOT_TEXT), max_size=40)
CELL = TEXT.filter(lambda text: text == text.strip() and "\n" not in text and "\r" not in text)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("sheets") / "sheet.csv"

    def cells(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, one_of=["id"]).cells.to_dict("records")

    return cells


def cell(value, delimiter=","):
    return Table.of(Path("sheet.csv"), delimiter, ["x"], {2: [value]})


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
    assert reader._read_text(path) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_accent_far_down_a_file_is_read_right(read, encoding):
    text = "id\n" + "plain\n" * 5000 + "Beyonc\xe9\n"
    assert read(text.encode(encoding))[-1] == {"id": "Beyonc\xe9"}


@pytest.mark.parametrize(
    ("encoding", "said", "names"),
    [
        ("gbk", "GB18030", ["周杰伦", "邓丽君", "王菲"]),
        ("shift_jis", "932", ["宇多田ヒカル", "米津玄師", "椎名林檎"]),
        ("cp1251", "1251", ["Кино", "Земфира", "Аквариум"]),
        ("cp1250", "1250", ["Dvořák", "Czesław Niemen", "Leoš Janáček"]),
        (
            "cp1254",
            "1254",
            ["Bar\u0131ş Manço", "Müslüm Gürses", "Şebnem Ferah", "S\u0131la Gençoğlu"],
        ),
        (
            "cp1257",
            "1257",
            ["Prāta Vētra", "Renārs Kaupers", "Žilvinas Žvagulis", "Jūratė Miliauskaitė"],
        ),
        ("cp1252", "1252", ["Björk", "Señor Coconut", "Måneskin"]),
    ],
)
def test_a_legacy_encoding_is_read_and_named(read, caplog, encoding, said, names):
    reader._say_once.cache_clear()
    text = "id,artist\n" + "".join(f"clip{number},{name}\n" for number, name in enumerate(names))
    assert [row["artist"] for row in read(text.encode(encoding))] == names
    assert said in caplog.text


def test_utf8_with_a_stray_byte_is_not_read_in_silence(read, caplog):
    reader._say_once.cache_clear()
    read("id\nBjörk\n".encode())
    assert caplog.text == ""
    read("id\nBjörk\n".encode() + "Motörhead\n".encode("cp1252"))
    assert "sheet.csv: read as Windows-1252" in caplog.text


@pytest.mark.parametrize(
    "titles", [['"Heroes" (live)', "Low"], ['"Heroes', "Low"], ['"Heroes', 'Lodger 12"']]
)
def test_tab_separated_text_may_hold_bare_quotes(read, titles):
    text = "id\ttitle\tn\n" + "".join(f"a\t{title}\t1\n" for title in titles)
    assert [row["title"] for row in read(text)] == titles


def test_a_workbook_gives_the_cells_that_it_shows(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the study"])
    book.create_sheet("old").append(["id"])
    book["old"].sheet_state = "hidden"
    sheet = book.create_sheet("clips")
    for row in [
        ["My study"],
        [],
        ["ID", "Start (s)", "Score", "Hit", "Title"],
        ["00123", datetime.time(1, 23), 0.65, True, 'one, "two"\nthree'],
        [123, datetime.time(0, 1, 23, 500_000), 0.1 + 0.2, 0, "歌"],
        [12_345_678_901.0, 83.25, 1, False],
        ["#NAME?", datetime.timedelta(seconds=5)],
    ]:
        sheet.append(row)
    for name, shown in {"B4": "h:mm", "C4": "0%", "A5": "0000", "B5": "mm:ss.0"}.items():
        sheet[name].number_format = shown
    book.save(tmp_path / "clips.XLSX")
    table = read_table(tmp_path / "clips.XLSX", one_of=["id"])
    assert list(table.text("id")) == ["00123", "0123", "12345678901", ""]
    assert table.seconds("start_s").to_dict() == {4: 83, 5: 83.5, 6: 83.25, 7: 5}
    assert table.features(["score", "hit"])[:3].to_numpy().tolist() == [[0.65, 1], [0.3, 0], [1, 0]]
    assert list(table.text("title")) == ['one, "two"\nthree', "歌", "", ""]
    with pytest.raises(InputError, match=r"row 7: id '#NAME\?' is a spreadsheet's error"):
        table.text("id", required=True)


def test_a_damaged_or_huge_workbook_is_refused(tmp_path, monkeypatch):
    path = tmp_path / "a.xlsx"
    openpyxl.Workbook().save(path)
    monkeypatch.setattr(reader, "MAX_BYTES", path.stat().st_size)
    with pytest.raises(InputError, match=r"a\.xlsx: .*unpacks to more than the limit"):
        read_table(path, one_of=["id"])
    path.write_bytes(path.read_bytes()[:999])
    with pytest.raises(InputError, match=r"a\.xlsx: it is not a readable workbook"):
        read_table(path, one_of=["id"])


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
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(99), "save it as CSV UTF-8"),
        (b"PK\x03\x04\x14\x00\x06\x00", "save it as CSV UTF-8"),
    ],
)
def test_what_is_no_table_is_refused(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_the_limits_are_met_before_any_row_is_read(tmp_path):
    path = tmp_path / "sheet.csv"
    path.write_text("id\n" + "a\n" * (reader.MAX_ROWS + 1))
    with pytest.raises(InputError, match="limit of 5,000,000 rows"):
        read_table(path, one_of=["id"])
    with path.open("wb") as file:
        file.truncate(reader.MAX_BYTES + 1)
    with pytest.raises(InputError, match="limit of 256 MiB"):
        read_table(path, one_of=["id"])


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_a_number_is_the_same_with_either_decimal_mark(number):
    assert cell(repr(number)).numbers("x")[2] == number
    assert cell(repr(number).replace(".", ","), ";").numbers("x")[2] == number


@given(st.integers(0, 10**15), st.sampled_from([",,", ";.", "; ", ";'", "\t\xa0"]))
def test_a_count_is_the_same_with_any_mark_between_thousands(count, marks):
    assert cell(f"{count:,}".replace(",", marks[1]), marks[0]).counts("x")[2] == count


def test_a_flag_may_be_any_spelling_of_its_number():
    spellings = ["1,0", "1.000e+00", "0.0", "No"]
    assert [cell(text).flags("x")[2] for text in spellings] == [True, True, False, False]


@given(st.integers(0, 3 * 360_000))
def test_a_time_is_the_same_in_every_spelling(hundredths):
    minutes, rest = divmod(hundredths, 6000)
    seconds = f"{rest / 100:05.2f}"
    for text in (f"{minutes}:{seconds}", f"{minutes // 60}:{minutes % 60:02}:{seconds}"):
        assert cell(text).seconds("x")[2] == hundredths / 100
        assert cell(text.replace(".", ","), ";").seconds("x")[2] == hundredths / 100


@pytest.mark.parametrize(
    ("kind", "value", "delimiter", "cause"),
    [
        ("numbers", "1,234", ",", "ambiguous"),
        ("counts", "12.000", ",", "ambiguous"),
        ("counts", "12,000", ";", "ambiguous"),
        ("counts", "-1", ",", "not a whole number"),
        ("counts", "2.5", ",", "not a whole number"),
        *(("numbers", text, ",", "not a number") for text in ("nan", "inf", "1e999", "1_0", "5 s")),
        ("seconds", "1:75", ",", "not a time"),
        ("flags", "maybe", ",", "not 1 or 0"),
        *(("text", text, ",", "spreadsheet") for text in ("#NAME?", "#NOM?", "#DIV/0!", "#N/A")),
    ],
)
def test_a_doubtful_cell_is_an_error_that_names_its_row(kind, value, delimiter, cause):
    with pytest.raises(InputError, match=rf"sheet\.csv, row 2: .*{cause}"):
        getattr(cell(value, delimiter), kind)("x", required=True)


def test_a_sharp_names_another_column_than_its_note(tmp_path):
    (tmp_path / "chroma.csv").write_text("clip_id,C_mean,C#_mean,Track #\na,1,2,3\n")
    table = read_table(tmp_path / "chroma.csv")
    assert table.columns == ["clip_id", "c_mean", "c_sharp_mean", "track"]
