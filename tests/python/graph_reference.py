"""weft.ops in NumPy, written from each operation's definition. Floats are worked in float64."""

import functools
import math

import numpy as np


def __getattr__(name):
    return getattr(np, name)


def in_float64(function):
    """Rounds the result to the type in which the float operands meet."""

    @functools.wraps(function)
    def rounded(*operands, **options):
        floats = [x for x in operands if isinstance(x, np.ndarray) and x.dtype.kind == "f"]
        wide = (x.astype(float) if any(x is f for f in floats) else x for x in operands)
        return np.asarray(function(*wide, **options)).astype(np.result_type(*floats))

    return rounded


_erf = np.vectorize(math.erf, otypes=[float])
erf = in_float64(_erf)
concat = np.concatenate
broadcast = np.broadcast_to


def relu(x):
    return np.maximum(x, 0)


@in_float64
def sigmoid(x):
    return np.exp(-np.logaddexp(0, -x))


@in_float64
def silu(x):
    return x * np.exp(-np.logaddexp(0, -x))


@in_float64
def gelu(x, approximate=False):
    if approximate:
        return x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))
    return x / 2 * (1 + _erf(x / math.sqrt(2)))


def matmul(a, b, transpose_a=False, transpose_b=False):
    return (a.mT if transpose_a else a) @ (b.mT if transpose_b else b)


@in_float64
def softmax(x, axis=-1):
    powers = np.exp(x - x.max(axis, keepdims=True, initial=-np.inf))
    return powers / powers.sum(axis, keepdims=True)


@in_float64
def rms_norm(x, scale=1, bias=0, axis=-1, epsilon=1e-5):
    return x / np.sqrt(np.mean(x * x, axis, keepdims=True) + epsilon) * scale + bias


@in_float64
def layer_norm(x, scale=1, bias=0, axis=-1, epsilon=1e-5):
    centred = x - x.mean(axis, keepdims=True)
    return centred / np.sqrt(x.var(axis, keepdims=True) + epsilon) * scale + bias


@in_float64
def batch_norm(x, mean, variance, scale=1, bias=0, axis=1, epsilon=1e-5):
    last = np.moveaxis(x, axis, -1)
    return np.moveaxis((last - mean) / np.sqrt(variance + epsilon) * scale + bias, -1, axis)


@in_float64
def rotary(x, positions=None, base=10000, interleaved=False):
    tokens, half = x.shape[-2], x.shape[-1] // 2
    positions = np.arange(tokens) if positions is None else positions
    turns = np.exp(1j * positions[..., None] * float(base) ** (-np.arange(half) / max(half, 1)))
    real, imaginary = np.s_[0::2, 1::2] if interleaved else np.s_[:half, half:]
    turned = (x[..., real] + 1j * x[..., imaginary]) * turns
    result = np.empty_like(x)
    result[..., real], result[..., imaginary] = turned.real, turned.imag
    return result


@in_float64
def conv1d(x, weights, bias=None, stride=1, padding=0, dilation=1, groups=1):
    outputs, channels, taps = weights.shape
    padded = np.pad(x, ((0, 0), (0, 0), (padding, padding)))
    starts = range(0, padded.shape[2] - dilation * (taps - 1), stride)
    result = np.zeros((len(x), outputs, len(starts)))
    for output in range(outputs):
        first = output // (outputs // groups) * channels
        for place, start in enumerate(starts):
            window = padded[:, first : first + channels, start::dilation][..., :taps]
            result[:, output, place] = (window * weights[output]).sum((1, 2))
    return result if bias is None else result + bias[:, None]


def gather(x, indices, axis=0):
    size, indices = x.shape[axis], np.asarray(indices, np.int64)
    widths = [(0, each == axis % x.ndim) for each in range(x.ndim)]
    inside = (indices >= -size) & (indices < size)
    with_zero = np.pad(x, np.array(widths, int))
    return with_zero.take(np.where(inside, indices % max(size, 1), size), axis)


def scatter(x, indices, updates, axis=0, accumulate=False):
    result, before = x.copy(), (slice(None),) * (axis % x.ndim)
    updates = np.broadcast_to(updates, gather(x, indices, axis).shape)
    for place, index in np.ndenumerate(indices):
        if -x.shape[axis] <= index < x.shape[axis]:
            target, update = (*before, index), updates[(*before, *place)]
            result[target] = result[target] + update if accumulate else update
    return result


def pad(x, widths, value=0):
    return np.pad(x, widths, constant_values=value)


def split(x, parts, axis=0):
    return np.split(x, parts if isinstance(parts, int) else np.cumsum(parts)[:-1], axis)
