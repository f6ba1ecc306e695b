"""`weft eval` on tables as people save them."""

import codecs
import csv
import io
import random
from pathlib import Path

import numpy as np
import pytest

NAN = float("nan")
LONG = "1,2\n" * 100_000  # several pieces, and far past the rows that the layout is found from


def put(text, name="in.csv"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return name


def column(weft, text, formula="x", *options):
    weft("eval", formula, put(text), *options, "-o", "out.npy")
    return np.load("out.npy")


def extended(weft, text, formula, *options):
    weft("eval", formula, put(text), *options, "-o", "out.csv")
    return Path("out.csv").read_bytes()


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("x,y\n1.5,2\n", "x,y,value\n1.5,2,3.0\n"),
        ("x,y\r\n1,2\r\n3,4", "x,y,value\r\n1,2,2\r\n3,4,12"),
        ("x,y\r1,2\r3,4\n", "x,y,value\r1,2,2\r3,4,12\n"),
        ("x\ty\n1.25\t2\n", "x\ty\tvalue\n1.25\t2\t2.5\n"),
        ("x|y\n1|2\n", "x|y|value\n1|2|2\n"),
        ("x;y\n1,25;2\n", "x;y;value\n1,25;2;2,5\n"),
        ("x;y\n1.25;2\n", "x;y;value\n1.25;2;2.5\n"),
        ('x,y\n"1,25",2\n', 'x,y,value\n"1,25",2,"2,5"\n'),
        ("a, m;x;y\n1,5;2;3\n", "a, m;x;y;value\n1,5;2;3;6\n"),
        ("x, y\n 1 , 2\n", "x, y,value\n 1 , 2,2\n"),
        ("# x y\n  1   2\n3\n", "# x y value\n  1   2 2.0\n3 nan nan\n"),
        ("# x,y\n1,2\n# a note\n3,4\n", "# x,y,value\n1,2,2\n# a note\n3,4,12\n"),
        ("id,x,y\n#1,2,3\n", "id,x,y,value\n#1,2,3,6\n"),
        ("\ufeffx,y\n1,2\n\x1a", "\ufeffx,y,value\n1,2,2\n\x1a"),
        ("sep=:\nx:y\n1:2\n", "sep=:\nx:y:value\n1:2:2\n"),
        ("Run 3,\nrate,50\n\nx,y\n1,2\n", "Run 3,\nrate,50\n\nx,y,value\n1,2,2\n"),
        ("x,y\n\n1,2\n  \n,\n3,4\n\n", "x,y,value\n\n1,2,2\n  \n,\n3,4,12\n\n"),
        ("x,y,\n1,2,\n", "x,y,value,\n1,2,2,\n"),
        ("x,y\n1,2,,\n", "x,y,value\n1,2,2,,\n"),
        ("x,y,note\n1,2\n3\n", "x,y,note,value\n1,2,,2.0\n3,,,nan\n"),
        (",x,y\n0,1,2\n", ",x,y,value\n0,1,2,2\n"),
        ("X ,Y\n1,2\n", "X ,Y,value\n1,2,2\n"),
        ("x,y,value,a,a\n1,2,3,4,5\n", "x,y,value,a,a,value_2\n1,2,3,4,5,2\n"),
        ('"x",t,y\n"1","a,""b""\n1,2",2\n', '"x",t,y,value\n"1","a,""b""\n1,2",2,2\n'),
        ('x,t,y\n1,5" disk,2\n3,"a" b,4\n', 'x,t,y,value\n1,5" disk,2,2\n3,"a" b,4,12\n'),
        ("x,y\n", "x,y,value\n"),
    ],
)
def test_the_output_is_the_input_with_a_new_column(weft, given, expected):
    assert extended(weft, given, "x * y") == expected.encode()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("rows", [1, 100_000])
def test_the_encoding_is_kept(weft, encoding, rows):
    label = "Zoë" if encoding == "cp1252" else "Zoë 😀 日本"
    given = "Größe (€);Name\r\n" + f"1,5;{label}\r\n" * rows
    expected = "Größe (€);Name;Maß\r\n" + f"1,5;{label};3,0\r\n" * rows
    same = extended(weft, given.encode(encoding), "Maß = 2 * `Größe (€)`") == expected.encode(
        encoding
    )
    assert same


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x\n9007199254740993\n-9223372036854775808\n", np.array([2**53 + 1, -(2**63)])),
        ("x\n18446744073709551615\n007\n", np.array([2**64 - 1, 7], np.uint64)),
        ("x\nTRUE\nfalse\n", np.array([True, False])),
        ("x,y\ntrue,1\n,1\n", [1, NAN]),
        ('x\n1\n""\n\nNA\nn/a\n#N/A\nNULL\n-nan\n', [1, *[NAN] * 6]),
        ("x\n+.5\n1E3\n1.5D-1\n-Infinity\n\u22122\n1e999\n", [0.5, 1e3, 0.15, -np.inf, -2, np.inf]),
        ("x\n1,5\n2\n", [1.5, 2]),
        ('x\n"1,234.5"\n"1,234"\n"12,34,567"\n1\'000\n', [1234.5, 1234, 1234567, 1000]),
        ("x;y\n1.234,5;1\n1.234;1\n1\u00a0234,5;1\n", [1234.5, 1234, 1234.5]),
        ("x;y\n1.234;0,5\n", np.array([1234])),
        ("x;y\n1.234;0.5\n", [1.234]),
        ("x;y\n1,234;1\n", [1.234]),
        ("x\ty\n1.234\t1\n", [1.234]),
        ("Title\n\nx\n1\n", np.array([1])),
        ("x,axis\n1,x\n2,y\n", np.array([1, 2])),
    ],
)
def test_cells_are_read_exactly(weft, text, expected):
    np.testing.assert_array_equal(column(weft, text), np.asarray(expected), strict=True)


@pytest.mark.parametrize(
    ("text", "formula", "options", "expected"),
    [
        ("1,2\n3,4\n", "c1 * c2", "", [2, 12]),
        ("Title\na,1,2\nb,3,4\n", "c2 * c3", "", [2, 12]),
        ("1 2\n3 4\n", "c1 * c2", "", [2, 12]),
        ("1,5;2\n3;4\n", "c1 * c2", "", [3, 12]),
        ("name,2019,2020\na,1,3\n", "`2020` - `2019`", "", [2]),
        ('"a\r\nb","5"" c"\n1,2\n', '`a b` + `5" c`', "", [3]),
        ("x,x\n1,2\n", "c2", "", [2]),
        ("e,x\n2,3\n", "e * x", "", [6]),
        ("E,x\n2,1\n", "e * x", "", [np.e]),
        ("x,y\n1,2\n", "x + y", "y=10", [11]),
        ("x,y\nm,s\n1,2\nTotal,2\n", "y", "--lines 3:3", [2]),
        ("a,y\nb,2\nTotal,2\n", "y", "--lines :3", [2, 2]),
        ("x,y\nx,z\n1,2\n", "x", "--header 2", [1]),
        ("NA,b\n1,c\n", "c1", "--header none", [NAN, 1]),
        ("x\n-999\n?\n1\n", "x", "--missing=-999 --missing ?", [NAN, NAN, 1]),
        ("x;y\n1.234;1\n", "x", "--decimal comma", [1234]),
        ("x;y\n1.234;1\n", "x", "--decimal .", [1.234]),
        ("x:y\n1:2\n", "y", "--delimiter :", [2]),
        ("x\n9007199254740993\nNA\n", "x", "--float", [2.0**53, NAN]),
    ],
)
def test_names_and_options_settle_the_reading(weft, text, formula, options, expected):
    np.testing.assert_array_equal(column(weft, text, formula, *options.split()), expected)


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("x,y\n" + LONG + "0.5,2\n", 1.0, 0.5),
        ("x,y\n" + LONG + ",2\n", 1.0, NAN),
        ("x,y\n" + LONG + f"{2**63},2\n", np.uint64(1), 2**63),
        ("x,y\n" + "true,2\n" * 50_000 + "NA,2\n", 1.0, NAN),
        ("x\ty\n" + "1.234\t2\n" * 50_000 + "0,5\t2\n", 1234.0, 0.5),
        ("x;y\n" + "1.234;2\n" * 50_000 + "7;0,5\n", 1234, 7),
    ],
    ids=range(6),
)
def test_a_late_row_changes_the_whole_column(weft, text, first, last):
    got = column(weft, text)
    np.testing.assert_array_equal(got[[0, -1]], np.array([first, last], type(first)), strict=True)


FAULTS = [
    (
        "x,y\n1,2\n3,4 kg\n",
        "in.csv:3:3: error: column 2, 'y': '4 kg' is not a number\n3,4 kg\n  ^~~~\n",
    ),
    ('t,x,y\r\n"ü\r\nü",1,2\r\né,1,?\r\n', "in.csv:4:5: error: column 3"),
    (b"x,y\n1,\xe9\n", "'é' is not a number"),
    ("x,y\n" + LONG + "1,a\n" + LONG + "b,2\n", "in.csv:100002:3: error"),
    (
        "x,y\n" + LONG + "1,5,2\n",
        "in.csv:100002:5: error: this row has 3 cells, but the header has 2",
    ),
    ("x,y\n" + LONG + "1;2\n", "100002:1: error: this line is not a row of 2 cells"),
    ('x,y\n1,"2\n' + LONG, "in.csv:2:3: error: this quote is not closed"),
    ('x,y,t\n1,2,"a\n3,4,"b"\n', "in.csv:2:5: error: this quote is not closed"),
    ("x;y\n1,5;1\n2.5;1\n", "'2.5' and '1,5' on line 2 do not have the same decimal mark"),
    ("x,y\n1,1\ntrue,1\n", "are not both numbers"),
    ('x,y\n"1,234",1\n', "could have a decimal mark or a thousands separator\n"),
    ("x;y\n1.234;1\n", "--decimal point or --decimal comma"),
    ("x\ty\n1.234\t1,5\n", "--decimal"),
    ('x,y\n"1,23,4",1\n', "is not a number"),
    ("x,y\n9007199254740993,1\n,1\n", "give --float"),
    ("t,x,y\na,1,2\nTotal,1,2\n", "--lines :2 to leave it out, or --lines :3"),
    ("x,y,x\n1,2,3\n", "'x' could be column 1 or 3: call it 'c1' or 'c3'"),
    ("x,z\n1,2\n", "has no column 'y'"),
    ("1,2\n", "With no header, the columns are 'c1', 'c2'"),
    ("a;b,c\n", "by commas or by semicolons: say which with --delimiter"),
    ("\n \n", "the table is empty"),
    (b"PK\3\4", "workbook"),
    (b"\x7fELF\2\1\0\0\0\0\n", "binary data"),
    (b"\x1f\x8b\x08", "gzip"),
    (codecs.BOM_UTF16_LE + b"x\0,", "truncated"),
    (codecs.BOM_UTF16_LE + b"x\0\0\xd8", "half a character"),
]


@pytest.mark.parametrize(("text", "message"), FAULTS, ids=range(len(FAULTS)))
def test_a_fault_names_its_place_and_cause(weft, text, message):
    assert message in weft.fails("eval", "x + y", put(text), "-o", "out.csv")


def test_one_column_does_not_stand_for_two_names(weft):
    assert "only one column for 't' and 'T'" in weft.fails("eval", "t * T", put("T\n1\n"))


@pytest.mark.parametrize("seed", range(6))
def test_what_the_csv_module_writes_reads_back(weft, seed):
    rng = random.Random(seed)
    texts = ["", "a", 'say "hi"', "1,2\n3,4\n", '\n"', ";\t", "\r\n,", "é"]
    x = np.random.default_rng(seed).integers(0, 0x7FF << 52, 20_000).view(np.float64)
    rows = [[rng.choice(texts), repr(value), rng.choice(texts)] for value in x.tolist()]
    rows[rng.randrange(len(rows))][0] = "1,2,3\n" * 20_000
    dialect = {
        "delimiter": ",;\t"[seed % 3],
        "quoting": [csv.QUOTE_MINIMAL, csv.QUOTE_ALL][seed % 2],
    }
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([["a", "x", "b"], *rows])
    written = extended(weft, text.getvalue(), "-x").decode()
    _, *got = csv.reader(io.StringIO(written, newline=""), delimiter=dialect["delimiter"])
    assert [row[:3] for row in got] == rows
    np.testing.assert_array_equal([float(row[3]) for row in got], -x)


@pytest.mark.parametrize("rows", [2, 600_000])
def test_a_table_may_come_through_a_pipe(weft, rows):
    printed = weft("eval", "x - mean(x)", "-", input="x,y\n" + "1,a\n3,b\n" * (rows // 2)).stdout
    same = printed == "x,y,value\n" + "1,a,-1.0\n3,b,1.0\n" * (rows // 2)
    assert same


@pytest.mark.parametrize(
    ("formula", "options", "printed"),
    [
        ("s = x + y; d = x - y", "", "x,y,s,d\n1,2,3,-1\n3,4,7,-1\n"),
        ("s = x + y; d = x - y", "--columns d", "x,y,d\n1,2,-1\n3,4,-1\n"),
        ("s = x + y; s > 3", "", "x,y,value\n1,2,false\n3,4,true\n"),
        ("m = max(x); `x, scaled` = x / m", "--columns m", "3\n"),
        ("m = max(x); `a,b` = x - m", "", 'x,y,m,"a,b"\n1,2,3,-2\n3,4,3,0\n'),
        ("sum(x * y)", "", "14\n"),
        ("a = sum(x); b = mean(y)", "", "a,b\n4,3.0\n"),
        ("x = 2 * x", "", "x,y,x_2\n1,2,2\n3,4,6\n"),
    ],
)
def test_outputs_become_columns(weft, formula, options, printed):
    assert weft("eval", formula, put("x,y\n1,2\n3,4\n"), *options.split()).stdout == printed


def test_tables_and_arrays_mix(weft):
    np.save("z.npy", np.array([100, 200]))
    words = [put("x\n1\n2\n"), put("y;t\n10;a\n20;b\n", "k=1.csv"), "z=z.npy", "w=in.csv"]
    weft("eval", "x + y + z + w", *words, "-o", "in.csv")
    assert Path("in.csv").read_text() == "x,value\n1,112\n2,224\n"
    assert "both in.csv and" in weft.fails("eval", "x", "in.csv", put("x\n1\n", "other.csv"))


def test_arrays_make_a_table_of_their_own(weft):
    np.save("m.npy", np.array([[1, 2], [3, 4]], ">f4"))
    weft("eval", "s = sum(m, axis=1); h = m / 2", "m=m.npy", "-o", "out.tsv")
    assert Path("out.tsv").read_text() == "s\th_1\th_2\n3.0\t0.5\t1.0\n7.0\t1.5\t2.0\n"
    np.save("m.npy", np.ones((2, 2, 2)))
    assert ".npy" in weft.fails("eval", "m", "m=m.npy", "-o", "out.csv")
