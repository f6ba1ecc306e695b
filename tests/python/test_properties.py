"""Random formulas, types, shapes and strides against NumPy, on every device."""

import numpy as np
import pytest

import weft

pytest.importorskip("hypothesis")

from hypothesis import given
from hypothesis import strategies as st
from programs import layouts, programs, seeded


def is_substantial(program):
    return len(program.statements) > 1 and program.inputs["x"].size > 16


def holds_on(device, examples):
    """Runs the decorated check. A device that compiles gets few examples, but no trivial one."""
    cases, share = programs(wide={"f64", "i64"} <= set(device.info.features)), 1
    if device.id != "cpu:interp":
        cases, share = cases.filter(is_substantial), 1 / 8 if "GPU" in device.info.kind else 1 / 40
    return lambda check: seeded(examples, share)(given(cases, st.data())(check))()


def test_any_outputs_under_any_budget(device):
    @holds_on(device, 80)
    def check(program, data):
        names = data.draw(st.lists(st.sampled_from([*program.statements][::-1]), min_size=1))
        job = data.draw(st.sampled_from([{}, {"budget": "256KiB"}, {"limits": "max_groups=3"}]))
        results = weft.evaluate(program.text, program.inputs, device=device, outputs=names, **job)
        for name in names:
            program.statements[name].check(results[name])


def test_outputs_of_any_layout_and_no_other_byte_are_written(device):
    @holds_on(device, 40)
    def check(program, data):
        out = {n: data.draw(layouts(np.zeros_like(s.value))) for n, s in program.statements.items()}
        before = {name: array.base.copy() for name, array in out.items()}
        weft.evaluate(program.text, program.inputs, out, device)
        for name, array in out.items():
            program.statements[name].check(array)
            array[...] = 0
            assert np.array_equal(array.base, before[name])


def test_views_of_device_arrays_beside_host_arrays(device):
    def upload(values, step):
        if not np.ndim(values) or not step:
            return values
        spread = np.repeat(values.T, abs(step), axis=0)[:: np.sign(step)]
        return device.array(spread)[::step].T

    @holds_on(device, 40)
    def check(program, data):
        steps = st.sampled_from([1, -1, 3, None])
        inputs = {name: upload(value, data.draw(steps)) for name, value in program.inputs.items()}
        results = weft.evaluate(program.text, inputs, device=device, outputs=program.statements)
        for name, result in results.items():
            got = result.numpy() if isinstance(result, weft.DeviceArray) else result
            program.statements[name].check(got)
