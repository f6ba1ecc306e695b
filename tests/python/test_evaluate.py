import inspect
import pickle
import sys
from collections import defaultdict

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import weft

X = np.arange(6, dtype=np.float32)


def assert_same(got, expected):
    assert type(got) is type(expected)
    assert_array_equal(got, expected, strict=True)


def test_on_each_device(device):
    assert_same(weft.evaluate("gain * x + 1", {"x": X, "gain": 2.5}, device=device), 2.5 * X + 1)


def test_the_signature_is_the_documented_one():
    parameters = inspect.signature(weft.evaluate).parameters
    assert list(parameters)[:5] == ["formula", "inputs", "out", "device", "budget"]
    out = np.empty_like(X)
    assert weft.evaluate("x + 1", {"x": X}, out, "cpu", "1MiB") is out
    assert_same(out, X + 1)
    assert_same(weft.evaluate(formula="x", inputs={"x": X}, out=None, budget=None), X)


@pytest.mark.parametrize(
    "number", [2, 2.5, True, -(2**63), 2**63 + 5, 10**30, np.float64(2), np.int8(2), np.array(2.0)]
)
def test_python_numbers_are_weak_and_numpy_scalars_are_not(number):
    assert_same(weft.evaluate("x * k", {"x": X, "k": number}), X * number)


def test_results_of_rank_0_are_scalars():
    assert_same(weft.evaluate("sum(x)", {"x": X}), X.sum())
    assert weft.evaluate("2 + 3") == 5


def test_a_result_follows_fortran_inputs():
    x = np.asfortranarray(np.arange(24.0).reshape(2, 3, 4))
    result = weft.evaluate("x + row", {"x": x, "row": np.arange(4.0)})
    assert_same(result, x + np.arange(4.0))
    assert result.flags.f_contiguous
    assert weft.evaluate("x + y", {"x": x, "y": x.copy("C")}).flags.c_contiguous


def test_named_outputs():
    text, twice = "a = x + 1; b = 2 * x; total = sum(x)", np.empty_like(X)
    results = weft.evaluate(text, {"x": X}, {"b": twice}, outputs=["total", "a"])
    assert list(results) == ["total", "a", "b"]
    assert results["b"] is twice
    for name, expected in {"a": X + 1, "b": 2 * X, "total": X.sum()}.items():
        assert_same(results[name], expected)
    with pytest.raises(weft.ArgumentError, match="did you mean 'total'"):
        weft.evaluate(text, {"x": X}, outputs=["totl"])


def test_many_operands():
    inputs = {f"x{i}": X + i for i in range(30)}
    text = ";".join(f"y{i} = x{i} + 1" for i in range(30))
    results = weft.evaluate(text, inputs, outputs=[f"y{i}" for i in range(30)])
    assert_same(np.stack(list(results.values())), np.stack(list(inputs.values())) + 1)


def test_constants_can_be_replaced_but_are_not_invented():
    assert weft.evaluate("pi", {"pi": 3}) == 3
    assert weft.evaluate("pi", defaultdict(int)) == np.pi


def test_precision():
    x = np.array([16777217.0])
    for precision, expected in [(None, 1), ("f64", 1), ("f32", 0), (np.float32, 0)]:
        assert weft.evaluate("x - 16777216", {"x": x}, precision=precision)[0] == expected


def test_formula():
    formula = pickle.loads(pickle.dumps(weft.Formula("d = x - mean(x); d * pi", precision="f32")))
    assert (formula.inputs, formula.outputs, formula.has_reductions) == (("x", "pi"), ("d",), True)
    assert repr(formula) == "Formula('d = x - mean(x); d * pi', precision='f32')"
    assert formula.describe({"x": X}, "d") == (np.float32, (6,))
    assert "@compute" in formula.wgsl({"x": X})
    assert_same(formula.evaluate({"x": X, "pi": 2}), (X - X.mean()) * 2)
    assert_same(weft.evaluate(formula, {"x": X, "pi": 2}), (X - X.mean()) * 2)


def test_errors_carry_their_position():
    with pytest.raises(weft.SourceError, match="did you mean 'gain'") as caught:
        weft.evaluate("λ = 2\nλ * gian", {"gain": 1, 7: None})
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.file, error.line, error.column) == ("<formula>", 2, 5)
    assert error.message in str(error)
    assert "^" in str(error)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"formula": 3}, TypeError, "text or a Formula"),
        ({"formula": ""}, weft.SourceError, "error"),
        ({"formula": "x\0+ 1"}, weft.SourceError, "1:2"),
        ({"formula": weft.Formula("x"), "precision": "f32"}, TypeError, "when it is made"),
        ({"inputs": X}, TypeError, "mapping or a DataFrame"),
        ({"out": np.empty(5, np.float32)}, weft.ArgumentError, "5"),
        ({"out": np.empty(6, np.int32)}, weft.ArgumentError, "i32"),
        ({"out": np.broadcast_to(X, 6)}, ValueError, "read-only"),
        ({"out": [0.0] * 6}, TypeError, "must be an array"),
        ({"outputs": "x"}, TypeError, "list of names"),
        ({"device": "nonesuch"}, weft.Error, "nonesuch"),
        ({"device": 0}, TypeError, "cuda:0"),
        ({"budget": "lots"}, weft.ArgumentError, "lots"),
        ({"budget": -1}, ValueError, "-1"),
        ({"budget": 0}, ValueError, "holds nothing"),
        ({"precision": "f16"}, ValueError, "'f32' or 'f64'"),
        ({"progress": 1}, TypeError, "callable"),
        ({"x": X}, TypeError, "unexpected keyword argument 'x'"),
    ],
)
def test_wrong_arguments(arguments, error, message):
    with pytest.raises(error, match=message):
        weft.evaluate(**({"formula": "x", "inputs": {"x": X}} | arguments))


def test_a_plan_runs_nothing():
    huge = np.broadcast_to(X[0], 2**40)
    plan = weft.evaluate("x - mean(x)", {"x": huge}, device="cpu", plan=True)
    assert len(plan.steps) >= 2  # how many the mean takes depends on the machine
    assert {step.decision for step in plan.steps} == {"CPU preferred"}
    assert plan.steps[0].reason.split()[0] in str(plan)
    assert plan.seconds > 0


def test_calls_keep_no_reference_and_the_cache_is_bounded():
    x, out, text = X.copy(), X.copy(), "".join(["y = x", " + 7"])
    before = [sys.getrefcount(each) for each in (x, out, text)]
    weft.evaluate(text, {"x": x}, {"y": out})
    for i in range(300):
        weft.evaluate(f"x + {i}", {"x": x}, out, plan=True)
    assert [sys.getrefcount(each) for each in (x, out, text)] == before


def test_large_results_reuse_the_memory_of_freed_ones_only():
    def result(value):
        return weft.evaluate("x", {"x": np.broadcast_to(np.float32(value), 1 << 20)})

    first, part = result(1), result(2)[5:]
    address = first.ctypes.data
    del first
    others = [np.empty(1 << 20, np.float32), *(result(value) for value in range(3, 10))]
    assert [each.ctypes.data == address for each in others[:3]] == [False, True, False]
    assert [(each.min(), each.max()) for each in (part, *others[1:3])] == [(2, 2), (3, 3), (4, 4)]
    assert np._core.multiarray.get_handler_name(others[0]) == "default_allocator"
    others[1].resize(1 << 21, refcheck=False)
    assert others[1].sum() == 3 << 20


def test_each_public_name_exists_and_is_called_so():
    for name in set(weft.__all__) - {"ops"}:
        assert getattr(weft, name).__module__ == "weft"
    assert not hasattr(weft, "nonesuch")
