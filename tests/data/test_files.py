import gzip
import io
import random
import re
import sys
from fractions import Fraction

import numpy as np
import polars as pl
import pytest

from online_nn.core.errors import InputError
from online_nn.data import read_stream, stream

POINTS = [[1.5, -2.0], [0.25, 30.0], [7.0, 8.5]]
LABELS = ["dry", "rain", "dry"]
PLAIN = "a,b,sky\n1.5,-2,dry\n0.25,30,rain\n7,8.5,dry\n"
BODY = PLAIN.partition("\n")[2]
ARFF = (
    "% a comment\r\n@RELATION r\r\n\r\n@attribute 'a' numeric\r\n@ATTRIBUTE b REAL\r\n"
    "@attribute sky {dry,rain}\r\n@data\r\n"
)


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(content, name="t.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return write


def is_the_table(found):
    assert found.points.dtype == np.float64 and found.points.flags.c_contiguous
    return (found.points.tolist(), found.labels.tolist()) == (POINTS, LABELS)


FORMS = {
    "plain": PLAIN,
    "no final newline": PLAIN.rstrip(),
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "bom": "\ufeff" + PLAIN,
    "gzip": gzip.compress(PLAIN.encode()),
    "tabs": PLAIN.replace(",", "\t"),
    "pipes": PLAIN.replace(",", "|"),
    "semicolons": PLAIN.replace(",", ";"),
    "decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "decimal commas and spaces": PLAIN.replace(",", " ").replace(".", ","),
    "quoted decimal commas": re.sub(r"(\d)\.(\d+)", r'"\1,\2"', PLAIN),
    "spaces": PLAIN.replace(",", " "),
    "aligned": "  " + PLAIN.replace(",", " \t  ").replace("\n", " \n  "),
    "padded": PLAIN.replace(",", " , "),
    "all quoted": re.sub(r"[^,\n]+", r'"\g<0>"', PLAIN),
    "quoted after blanks": re.sub(r"[^,\n]+", r' "\g<0>"', PLAIN),
    "title": "Weather\n\n" + PLAIN,
    "title with commas": "Weather, Omaha, daily\nYear,2024\n" + PLAIN,
    "padded title": "Weather,,\n,,\n" + PLAIN,
    "excel's hint": "sep=;\n" + PLAIN.replace(",", ";"),
    "savetxt": "# " + PLAIN.replace(",", " "),
    "empty rows": PLAIN.replace("\n", "\n\n,,\n"),
    "blank rows": PLAIN.replace("\n", "\n  \n"),
    "trailing commas": PLAIN.replace("\n", ",,\n"),
    "left margin": "," + PLAIN.replace("\n", "\n,"),
    "upper case": PLAIN.replace("a,b,sky", "A,B, SKY "),
    "other spellings": PLAIN.replace("1.5", "+15E-1").replace("0.25", ".25").replace("-2", "−2."),
    "arff": ARFF + BODY,
    "awkward arff": ARFF + "\r\n1.5,-2,dry,\r\n% x\r\n0.25, 30, 'rain' % y\r\n7,8.5,\"dry\",\r\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_table(save, form):
    found = read_stream(save(FORMS[form]), label="Sky")
    assert is_the_table(found)
    assert [name.lower() for name in (*found.features, found.label)] == ["a", "b", "sky"]
    assert found.skipped == 0


@pytest.mark.parametrize("form", FORMS)
def test_every_form_works_on_standard_input_by_number(monkeypatch, form):
    content = FORMS[form].replace(", Omaha, daily", "") if "title" in form else FORMS[form]
    raw = content if isinstance(content, bytes) else content.encode()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(raw)))
    assert is_the_table(read_stream("-", label=3))


def test_options_settle_what_a_file_leaves_open(save):
    assert is_the_table(read_stream(save(ARFF + BODY)))
    assert is_the_table(read_stream(save("\ufeff" + BODY), label="3"))
    assert is_the_table(read_stream(save("Title\n" + BODY), label=3, header=False))
    assert is_the_table(read_stream(save("400,410,1\n" + BODY), label=3, header=True))
    assert is_the_table(read_stream(save("400,410,sky\n" + BODY), label="sky"))
    assert is_the_table(read_stream(save(PLAIN.replace(",", ":")), label=3, separator=":"))
    assert is_the_table(read_stream(save(PLAIN.encode("utf-16")), label=3, encoding="utf-16"))
    grouped = save("a;y\n1.234;0\n5;1\n")
    assert read_stream(grouped, label="y", decimal=",").points.tolist() == [[1234], [5]]
    assert read_stream(grouped, label="y", decimal=".").points.tolist() == [[1.234], [5]]


@pytest.mark.parametrize(
    "rows",
    ['"1,019.6",0\n"2,000",1', "1.019,6;0\n2.000;1", "1\xa0019,6;0\n2000;1", "1'019.6;0\n2000;1"],
)
def test_thousands_that_a_column_makes_plain(save, rows):
    assert read_stream(save(rows), label=2).points.tolist() == [[1019.6], [2000]]


def test_a_stated_decimal_comma_separates_nothing(save):
    x, y = save("1,5\n2,5\n"), save("0,5\n7\n", "y")
    found = read_stream(x, labels=y, decimal=",", numeric_label=True)
    assert (found.points.tolist(), found.labels.tolist()) == ([[1.5], [2.5]], [0.5, 7])


def test_a_blank_line_is_no_row_whichever_column_comes_first(save):
    file = save("sky,a,b\ndry,1.5,-2\n  \nrain,0.25,30\ndry,7,8.5\n")
    assert is_the_table(read_stream(file, label="sky"))


@pytest.mark.parametrize("cell", ["1_000", "0x10", "1 2", "1.5f", "1e", "--1", "5%", "1.2.3", "-"])
def test_no_part_of_a_cell_is_taken_for_the_whole(save, cell):
    with pytest.raises(InputError, match='line 5, column "b"'):
        read_stream(save(PLAIN + f"1,{cell},dry\n"), label="sky")


def test_picking_and_dropping(save):
    file = save('day,a,b,sky\n2024-01-02,1.5,-2,dry\n"a\nb",0.25,30,rain\n,7,8.5,dry\n')
    assert is_the_table(read_stream(file, label="sky", drop="DAY"))
    assert is_the_table(read_stream(file, label="sky", features=[2, "B"]))
    assert read_stream(file, label=4, features=["b", "a"]).points[0].tolist() == [-2, 1.5]


@pytest.mark.parametrize("labels", ["dry\nrain\ndry\n", "sky\r\ndry\r\nrain\r\ndry\r\n\r\n"])
def test_labels_in_a_second_file(save, labels):
    assert is_the_table(read_stream(save("1.5 -2\n0.25 30\n7 8.5\n"), labels=save(labels, "y")))


@pytest.mark.parametrize(
    ("data", "labels", "message"),
    [
        ("1\n2\n", "0\n1\n1\n", "has 2 rows, but y has 3 labels"),
        ("1\n2\n", "a\nb\na\n", "has 2 rows, but y has 3 labels"),
        ("1\n2\n3\n", "class\n0\n1\n", "has 3 rows, but y has 2 labels"),
        ("1\n\n2\n3\n", "0\n1\n\n1\n", "empty lines in different places"),
        ("1\n2\n", "0\n?\n", "y, line 2"),
        ("1\n2\n", "id,c\n1,0\n2,1\n", "--label with one of: id, c"),
    ],
)
def test_labels_that_do_not_match(save, data, labels, message):
    with pytest.raises(InputError, match=message):
        read_stream(save(data), labels=save(labels, "y"))


@pytest.mark.parametrize(
    "labels",
    [
        [-1, 7, 7],
        [5, 5, 5],
        ["01", "1", "001"],
        ["+1", "-1", "+1"],
        [2**63 - 1, 2**63 - 2, 0],
        [2**63, 2**63 + 1, -1],
        [0.5, 1.0, 0.5],
        ["1.1", "1.10", "1.2"],
        ["none", "inf", "a much longer label, with a comma"],
        ["1", "one", "=1+1"],
    ],
)
def test_labels_come_back_as_given(save, labels):
    text = "x,y\n" + "".join(f'{i}.5,"{label}"\n' for i, label in enumerate(labels))
    found = read_stream(save(text), label="y").labels.tolist()
    assert found == labels
    assert list(map(type, found)) == list(map(type, labels))


@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", "."), (";", ","), ("  ", ".")])
def test_a_cell_means_its_nearest_float(save, separator, mark):
    rng = random.Random(0)
    cells = ["5e-324", "2.2250738585072011e-308", "9007199254740993", "1e23", "1e300"]
    for _ in range(500):
        # The exact midpoint of two adjacent floats, and one last digit to either side of it.
        low = rng.uniform(1, 10)
        middle = int((Fraction(low) + Fraction(np.nextafter(low, 11))) / 2 * 10**70)
        cells += [f"{str(n)[0]}.{str(n)[1:]}" for n in (middle - 1, middle, middle + 1)]
        cells.append(f"{rng.randrange(10**19)}e{rng.randrange(-340, 280)}")
    text = "".join(f"{cell.replace('.', mark)}{separator}0\n" for cell in cells)
    found = read_stream(save(text), label=2).points[:, 0].tolist()
    assert found == [float(Fraction(cell)) for cell in cells]


@pytest.mark.parametrize("lead", ["", "Title\n\n"])
@pytest.mark.parametrize("filler", ["1,2,dry\n", "1,2,dry\r\n\r\n", '1,2,"d\nry"\n'])
@pytest.mark.parametrize(
    ("row", "column", "fault"),
    [
        ("1,n/a,dry", "b", '"n/a" is not a number'),
        ("1,2x,dry", "b", '"2x" is not a number'),
        ("1,NaN,dry", "b", "is not a number"),
        ("-inf,2,dry", "a", '"-inf" is not a finite number'),
        (",2,dry", "a", "the cell is empty"),
        ("1, ,dry", "b", "the cell is empty"),
        ("1,2,", "sky", "the cell is empty"),
        ("1,2", "sky", "the cell is empty"),
        ("1,2,?", "sky", "marks a missing value"),
    ],
)
def test_an_incomplete_row_is_named_or_counted(save, lead, filler, row, column, fault):
    above = lead + "a,b,sky\n" + filler * 300
    file = save(above + row + "\n3,4,rain\n")
    with pytest.raises(InputError) as caught:
        read_stream(file, label="sky")
    line = above.count("\n") + 1
    assert str(caught.value).startswith(f't.csv, line {line}, column "{column}": ')
    cures = "--skip-incomplete" + " or --fill-gaps" * (column != "sky" and "2x" not in row)
    assert str(caught.value).endswith(f"{fault}. Fix it, or pass {cures}.")
    found = read_stream(file, label="sky", skip_incomplete=True)
    assert (found.skipped, len(found.points), found.labels[-1]) == (1, 301, "rain")


REFUSALS = [
    (PLAIN, {"label": None}, "--label with one of: a, b, sky"),
    (PLAIN, {"label": "skyy"}, 'Did you mean "sky"'),
    (PLAIN, {"label": 4}, "from 1 to 3"),
    (PLAIN, {"features": ["a", "sky"]}, "is the label"),
    (PLAIN, {"features": ["a", 1]}, "listed twice"),
    (PLAIN, {"drop": ["a", "b"]}, "no column left"),
    (PLAIN, {"numeric_label": True}, "Regression"),
    (PLAIN, {"encoding": "klingon"}, "--encoding"),
    (PLAIN, {"separator": ";;"}, "--separator"),
    (PLAIN, {"decimal": ";"}, "--decimal"),
    (PLAIN.encode("utf-16"), {}, "--encoding"),
    ((PLAIN + BODY * 4000 + "1,2,é\n").encode("cp1252"), {}, "--encoding"),
    (gzip.compress(PLAIN.encode())[:-9], {}, "Cannot read"),
    (PLAIN + "1,2,dry,4\n", {}, "line 5.*cell 4"),
    (PLAIN + BODY * 100 + "1,2,dry,4\n", {}, "line 305.*cell 4"),
    ("a,b,c\n1,2,dry,4\n" + BODY, {}, "line 2.*cell 4"),
    (PLAIN + '1,2,"dry\n' + BODY, {}, "line 5: a quote"),
    (PLAIN + "1,2e300,dry\n", {"skip_incomplete": True}, 'line 5, column "b".*1e.300'),
    ("d,a,y\n2024-01-02,1,0\n2024-01-03,2,1\n", {"skip_incomplete": True}, "--drop d"),
    ("d,a,y\n20240102,1,0\n20240103,2,1\n", {}, "looks like a date"),
    ("#,a,y\n0,1,0\n1,2,1\n", {}, '--drop "#"'),
    ("a,b,y\n1,,0\n2,,1\n", {"skip_incomplete": True}, 'every row is incomplete.*"b"'),
    ("a;b;y\n1.234;2;0\n", {}, "line 2.*--decimal"),
    ("a;b;y\n1,234;2;0\n", {}, "line 2.*--decimal"),
    ("a;b;y\n1.234;2,5;0\n", {"skip_incomplete": True}, '--decimal ","'),
    ("a;b;y\n1.5;2,5;0\n", {"skip_incomplete": True}, "one decimal mark"),
    ("a,b,y\n1,2,1\n3,4,1.0\n", {}, "line 3.*one label or two"),
    ("y,b,y\n1,2,1\n", {"label": "y"}, "columns 1 and 3"),
    ("a,2020,y\n" + BODY, {}, "--header or --no-header"),
    ("0,1,2\n0.5,1.5,0\n2.5,3.5,1\n", {}, "--header or --no-header"),
    ("oops,dry\n1,dry\n2,rain\n", {"label": 2}, "--header or --no-header"),
    ("1 2 0 9\n1 0 9\n3 4 1 9\n", {"drop": 4}, "line 2.*short of a cell"),
    ("a,b\n" + BODY, {}, "--no-header"),
    (BODY, {"label": "dry"}, "from 1 to 3"),
    ("", {}, "no rows"),
    ("a,b,y\n", {}, "no rows"),
    (ARFF + "1,?,dry\n", {"label": None}, 'line 8, column "b"'),
    (ARFF + "1,2,dry,{3}\n", {}, "weight"),
    (ARFF.replace("@data", ""), {}, "no @data"),
    (b"PAR1\x15 and no more", {}, "damaged"),
    (b"\x93NUMPY\x01\x00", {}, "damaged"),
]


@pytest.mark.parametrize(("content", "options", "message"), REFUSALS, ids=[r[2] for r in REFUSALS])
def test_refusals(save, content, options, message):
    with pytest.raises(InputError, match=message) as caught:
        read_stream(save(content), **{"label": 3, **options})
    assert "\n" not in str(caught.value)


def test_a_name_is_only_ever_a_local_file(save):
    assert is_the_table(read_stream(save(PLAIN, "t[1]*.csv"), label=3))
    for name in ("absent.csv", "."):
        with pytest.raises(InputError, match="Cannot read"):
            read_stream(name, label=3)


def test_regression_labels_are_floats(save):
    found = read_stream(save("x;y\n0;10\n5;20,5\n"), label="y", numeric_label=True)
    assert found.labels.dtype == np.float64 and found.labels.tolist() == [10, 20.5]


def test_parquet_and_numpy(save):
    frame = pl.DataFrame(POINTS, ["a", "b"], orient="row").with_columns(sky=pl.Series(LABELS))
    frame.write_parquet("t.parquet")
    assert is_the_table(read_stream("t.parquet", label="SKY"))
    frame.with_columns(day=pl.date(2024, 1, 2)).write_parquet("t.parquet")
    with pytest.raises(InputError, match="--drop day"):
        read_stream("t.parquet", label="sky")
    np.save("x.npy", np.asfortranarray(POINTS))
    np.save("y.npy", LABELS)
    assert is_the_table(read_stream("x.npy", labels="y.npy"))
    assert read_stream("x.npy", label=1).points.tolist() == [[-2], [30], [8.5]]
    np.savez_compressed("t.npz", X=POINTS, y=LABELS)
    assert is_the_table(read_stream("t.npz", label="y")) and is_the_table(read_stream("t.npz"))
    np.savez("t.npz", X=POINTS, y=np.array(LABELS, object))
    with pytest.raises(InputError, match="pickled"):
        read_stream("t.npz", label="y")


def test_limits(save, monkeypatch):
    with open("big.csv", "wb") as file:
        file.truncate(stream.MAX_BYTES + 1)
    with open("big.npy", "wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**12, 2)}
        np.lib.format.write_array_header_1_0(file, header)
    for name, unit in [
        ("big.csv", "bytes"),
        ("big.npy", "rows"),
        (save("1," * stream.MAX_COLUMNS + "1\n", "wide.csv"), "columns"),
        (save("1" * 5_000_000, "long.csv"), "characters"),
    ]:
        with pytest.raises(InputError, match=f"over the limit of .* {unit}"):
            read_stream(name, label=1)
    monkeypatch.setattr(stream, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="limit of 1,000 bytes"):
        read_stream(save(gzip.compress(BODY.encode() * 100)), label=3)
