"""`weft eval` against NumPy."""

import os
import random
from pathlib import Path

import numpy as np
import pytest

RAMP = np.arange(24.0).reshape(2, 3, 4)


def assert_identical(got, expected):
    np.testing.assert_array_equal(got, expected, strict=True)
    numbers = ~np.isnan(expected)
    np.testing.assert_array_equal(np.signbit(got)[numbers], np.signbit(expected)[numbers])


def test_values_print_in_their_shortest_form(weft):
    np.save("x.npy", np.array([0.1, -0.0, np.inf, np.nan, 1e-45, 16777216], np.float32))
    assert weft("eval", "x", "x=x.npy").stdout == "0.1\n-0\ninf\nnan\n1e-45\n16777216\n"
    np.save("m.npy", RAMP[0, :2, :3])
    assert weft("eval", "m/2", "m=m.npy").stdout == "0 0.5 1\n2 2.5 3\n"
    assert weft("eval", "a + 0.2", "a=0.1").stdout == "0.30000000000000004\n"


@pytest.mark.parametrize(
    ("formula", "value"), [("-x^2", "-25"), ("--x", "5"), ("-o*x", "-10"), ("-1", "-1")]
)
def test_a_formula_may_start_with_a_minus(weft, formula, value):
    assert weft("eval", formula, "x=5", "o=2").stdout == value + "\n"
    assert weft("eval", "--device", "cpu", "--", formula, "x=5", "o=2").stdout == value + "\n"


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("dtype", ["<f4", ">f4", "<f8", ">f8"])
@pytest.mark.parametrize("order", "CF")
def test_every_kind_of_file_is_read(weft, version, dtype, order):
    x = RAMP.astype(dtype, order=order)
    with open("x.npy", "wb") as file:
        np.lib.format.write_array(file, x, version)
    np.save("y.npy", RAMP.astype(np.float32))
    weft("eval", "x*x + y", "x=x.npy", "y=y.npy", "-o", "out.npy")
    assert_identical(np.load("out.npy"), x * x + RAMP.astype(np.float32))


@pytest.mark.parametrize("code", ["b1", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2"])
def test_every_type_is_read_and_printed(weft, code):
    x = (np.arange(-3, 3) * 1000).astype(">" + code).reshape(2, 3).T
    np.testing.assert_array_equal(weft.evaluate("x * x", x=x // 13), (x // 13) ** 2, strict=True)
    np.save("x.npy", x)
    words = weft("eval", "x", "x=x.npy").stdout.replace("true", "1").replace("false", "0").split()
    assert [int(word) if code != "f2" else float(word) for word in words] == x.ravel().tolist()


@pytest.mark.parametrize("number", [2, -2, 2.0, 1e3, True])
@pytest.mark.parametrize("dtype", [bool, np.int8, np.float16])
def test_numbers_take_their_types_as_in_numpy(weft, number, dtype):
    x = np.array([0, 1], dtype)
    np.testing.assert_array_equal(weft.evaluate("x * n", x=x, n=number), x * number, strict=True)


@pytest.mark.parametrize(
    "descr", ["|?", ">b", "<H", ">i", "Q", ">e", "f", ">d", "int16", "float64"]
)
def test_a_header_may_spell_its_dtype_as_numpy_allows(weft, descr):
    x = np.arange(4).astype(descr)
    with open("x.npy", "wb") as file:
        header = {"descr": descr, "fortran_order": False, "shape": x.shape}
        np.lib.format.write_array_header_1_0(file, header)
        file.write(x.tobytes())
    weft("eval", "x", "x=x.npy", "-o", "out.npy")
    assert_identical(np.load("out.npy"), np.load("x.npy").astype(x.dtype.newbyteorder("=")))


def test_a_negative_power_of_whole_numbers_is_a_float(weft):
    assert weft("eval", "2^-x", "x=2").stdout == "0.25\n"
    assert_identical(weft.evaluate("2^-x", x=-62), np.array(2**62))


def test_integers_stay_exact(weft):
    assert weft("eval", "n + 1", f"n={2**53}").stdout == f"{2**53 + 1}\n"
    assert weft.evaluate("x + n", x=np.ones(1, np.uint64), n=2**64 - 2) == 2**64 - 1


def test_named_outputs_go_to_their_files(weft):
    np.save("m.npy", RAMP)
    saves = ["s=s.npy", "d=d.npy", "d=d.bin", "d=again.npy", "s=s.txt"]
    words = ["eval", "s = sum(m); d = m - s; d > 0", "m=m.npy", *(f"--save={it}" for it in saves)]
    assert weft(*words).stdout == ""
    assert_identical(np.load("s.npy"), np.array(276.0))
    assert_identical(np.load("d.npy"), RAMP - 276)
    assert Path("again.npy").read_bytes() == Path("d.npy").read_bytes()
    assert Path("d.bin").read_bytes() == (RAMP - 276).tobytes()
    assert Path("s.txt").read_text() == "276\n"
    assert "no output named 'q'" in weft.fails(*words, "--save", "q=q.npy")
    assert "only one result" in weft.fails(*words, "-o", "s.npy", status=2)
    assert "absent/out.txt" in weft.fails(*words, "--save", "d=new.npy", "-o", "absent/out.txt")


def test_a_large_result_may_go_to_standard_output(weft):
    x = np.arange(500_000.0)
    np.save("x.npy", x)
    with open("x.npy") as source, open("out.npy", "w") as sink:
        weft("eval", "-x", "x=-", "-o", "/dev/stdout", stdin=source, stdout=sink)
    assert_identical(np.load("out.npy"), -x)


def test_precision_narrows_the_arithmetic_but_not_the_result(weft):
    x = np.array([16777217.0])
    assert_identical(weft.evaluate("x - 16777216", "--precision", "f32", x=x), np.zeros(1))


def test_a_plan_writes_nothing(weft):
    np.save("x.npy", RAMP)
    assert "cpu" in weft("eval", "x + 1", "x=x.npy", "--plan", "-o", "out.npy").stdout
    assert os.listdir() == ["x.npy"]


@pytest.mark.parametrize("shape", [(), (0,), (0, 3), (1,), (1,) * 32])
def test_small_shapes_are_kept(weft, shape):
    x = np.ones(shape, np.float32)
    np.testing.assert_array_equal(weft.evaluate("x + 1", x=x, unused=RAMP), x + 1, strict=True)


def test_a_file_may_be_a_pipe(weft):
    np.save("x.npy", np.array([1.5]))
    source, sink = os.pipe()
    os.write(sink, Path("x.npy").read_bytes())
    os.close(sink)
    assert weft("eval", "2*x", "x=/dev/stdin", stdin=source).stdout == "3\n"
    os.close(source)


def test_the_output_may_be_an_input(weft):
    x = np.arange(500_000.0)
    np.save("x.npy", x)
    weft("eval", "x*3 - x", "x=x.npy", "--output=x.npy")
    assert_identical(np.load("x.npy"), 2 * x)


def test_the_printed_kernel_is_valid_wgsl(weft):
    np.save("x.npy", RAMP)
    words = ["eval", "sign(λ) % gain", "λ=x.npy", "gain=2", "--print-wgsl"]
    wgsl = weft(*words).stdout
    assert "// λ" in wgsl
    weft("check", "-", input=wgsl)
    assert weft(*words, "-o", "out.npy").stdout == wgsl
    assert_identical(np.load("out.npy"), np.sign(RAMP) % 2)


def test_a_fault_in_the_formula_has_a_caret(weft):
    assert weft.fails("eval", "1 + sine(x)", "x=1", "-o", "out.npy") == (
        "<formula>:1:5: error: unknown function 'sine'; did you mean 'sin'?\n"
        "1 + sine(x)\n"
        "    ^~~~\n"
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "<formula>:1:3: error: no input is named 'y'"),
        ("y=two.npy", "'x' has (3,) and 'y' has (2,)"),
        ("y=objects.npy", "Python objects"),
        ("y=cut.npy", "cut.npy: the file is truncated"),
        ("y=archive.npz", "zip archive"),
        ("y=absent.npy", "absent.npy"),
        ("y=/", "directory"),
        ("y=1,5", "'1,5' is not a number"),
        ("y=1 y=2", "given twice"),
        ("y=1 --device abacus", "abacus"),
        ("y=1 --device cuda:99", "cuda"),
    ],
)
def test_bad_input_names_the_cause(weft, words, message):
    np.save("x.npy", np.ones(3))
    np.save("two.npy", np.ones(2))
    np.save("objects.npy", np.array([None] * 3))
    np.savez("archive.npz", y=np.ones(3))
    Path("cut.npy").write_bytes(Path("x.npy").read_bytes()[:-1])
    assert message in weft.fails("eval", "x+y", "x=x.npy", *words.split(), "-o", "out.npy")


SPECIALS = [0.0, -0.0, 1, -1, 0.5, -2.5, 3, 1e30, -1e-40, np.inf, -np.inf, np.nan]
EXACT_FUNCTIONS = ["abs", "sqrt", "floor", "ceil", "round", "sign"]


def random_term(rng, depth):
    """Text that Python reads the same way, of operations that both sides round correctly."""
    if depth == 0:
        return rng.choice("aabbs")
    term, other = random_term(rng, depth - 1), random_term(rng, rng.randrange(depth))
    number = rng.choice(["n", "2", "0.1", "pi", "1e-3", "(n / 3 - 1)", "-7"])
    operator = rng.choice("+-*/%")
    return rng.choice(
        [
            f"{term} {operator} {other}",
            f"({other}) {operator} ({term})",
            f"({term}) {operator} {number}",
            f"({number} {operator} ({term}))",
            f"-{term}",
            f"{rng.choice(EXACT_FUNCTIONS)}({term})",
            f"(a + {term})**{rng.choice(['2', '0.5', '-1'])}",
        ]
    )


@pytest.mark.parametrize("seed", range(150))
def test_random_formulas_equal_numpy_bit_for_bit(weft, seed):
    rng = random.Random(seed)
    noise = np.random.default_rng(seed).normal(0, 10, (2, 200))
    a, b = np.hstack([np.reshape(np.meshgrid(SPECIALS, SPECIALS), (2, -1)), noise])
    dtypes = rng.choices([np.float32, np.float64], [3, 1], k=3)
    inputs = {
        "a": a.astype(dtypes[0]),
        "b": b.astype(dtypes[1]),
        "s": np.array(rng.uniform(-3, 3), dtypes[2]),
        "n": rng.uniform(-5, 5),
    }
    formula = random_term(rng, 6)
    names = {name: getattr(np, name) for name in [*EXACT_FUNCTIONS, "pi"]}
    with np.errstate(all="ignore"):
        expected = np.asarray(eval(formula, names, inputs))
    assert_identical(weft.evaluate(formula, **inputs), expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "name",
    ["sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "exp", "log", "log2"],
)
def test_functions_agree_with_numpy(weft, name, dtype):
    x = np.concatenate([SPECIALS, np.linspace(-1, 1, 101), np.linspace(-80, 80, 101)]).astype(dtype)
    with np.errstate(all="ignore"):
        expected = getattr(np, name)(x.astype(np.longdouble)).astype(dtype)
    got = weft.evaluate(f"{name}(x)", x=x)
    assert got.dtype == dtype
    np.testing.assert_allclose(got, expected, 4 * np.finfo(dtype).eps, np.finfo(dtype).tiny)
