"""Seeded random formulas with nested reductions, each called again and again on views of one block
of memory, so that operands overlap by chance and a call meets what the one before left."""

import os
import random

import numpy as np

import weft

FUNCTIONS = {name: getattr(np, name) for name in ("sum", "min", "max", "argmax", "minimum")}
CASES = int(os.environ.get("WEFT_TEST_CASES", "100"))


def term(rng, depth):
    if not depth or rng.random() < 0.15:
        return rng.choice("xyz")
    inner = term(rng, depth - 1)
    if rng.random() < 0.6:
        form = rng.choice(["({} + {})", "({} * {})", "({} - n * {})", "minimum({}, {})"])
        return form.format(inner, term(rng, depth - 1))
    axis = rng.choice(["", ", axis=0, keepdims=True", ", axis=-1, keepdims=True"])
    name = rng.choice(["sum", "min", "max", "argmax"])
    return f"{name}({inner}{axis or ', keepdims=True'})"


def view(block, shape, layout, start):
    """The layout is the axes' order and the step, which may be negative."""
    order, step = layout
    count = int(np.prod(shape))
    return block[start : start + count * abs(step)][::step].reshape(shape, order=order)


def call_repeatedly(rng, formula, terms):
    block = np.random.default_rng(0).integers(-9, 9, 6000)
    for turn in range(12):
        if turn % 4 == 0:
            whole = rng.choice([(1, 1), (3, 5), (7, 7), (2, 130), (90, 3)])
            shapes = [[rng.choice([length, length, 1]) for length in whole] for _ in "xyz"]
            layouts = [(rng.choice("CCF"), rng.choice([1, 1, 1, -1, 2])) for _ in range(5)]
        starts = [rng.choice([0, 0, 1, 700, 1400, 2100]) for _ in range(4)]
        views = zip("xyz", shapes, layouts, starts, strict=False)
        inputs = {name: view(block, *place) for name, *place in views} | {"n": turn}
        right = [np.array(eval(text, FUNCTIONS | inputs)) for text in terms]
        expected = block.copy()
        out = {}
        for value, layout, start in zip(right, layouts[3:], [starts[3], 2700], strict=False):
            view(expected, value.shape, layout, start)[...] = value
            out[f"r{len(out)}"] = view(block, value.shape, layout, start)
        formula.evaluate(inputs, out, "cpu:interp")
        np.testing.assert_array_equal(block, expected, f"{terms}, call {turn}")
        block %= 11


def test_calls_on_overlapping_views_match_numpy():
    for seed in range(CASES):
        rng = random.Random(seed)
        terms = [term(rng, rng.randint(0, 4)) for _ in range(rng.randint(1, 2))]
        text = "; ".join(f"r{i} = {text}" for i, text in enumerate(terms))
        call_repeatedly(rng, weft.Formula(text), terms)
