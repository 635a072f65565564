"""What exporters write as many operators runs as one, and what only looks like it does not."""

import numpy as np
import pytest
from formats_support import Onnx, assert_close

SHAPE = (2, 5, 24)
ROOT_2, TANH_SLOPE = 2**0.5, (2 / np.pi) ** 0.5


def erf_gate(m, x, divisor=ROOT_2):
    return m.Add(m.Erf(m.Div(x, divisor)), 1.0)


def tanh_gate(m, x, cube):
    return m.Add(1.0, m.Tanh(m.Mul(TANH_SLOPE, m.Add(x, m.Mul(0.044715, cube)))))


def clipped_gate(m, x, top=6.0):
    return m.Clip(m.Add(x, 3.0), 0.0, top)


def statistics(m, x, axes, variance_axes=None):
    mean = m.ReduceMean(x, axes)
    variance = m.ReduceMean(m.Pow(m.Sub(x, mean), 2.0), variance_axes or axes)
    return mean, m.Sqrt(m.Add(variance, 0.01))


def standardised(m, x, *axes):
    mean, deviation = statistics(m, x, *axes)
    return m.Div(m.Sub(x, mean), deviation)


def keras_layer_norm(m, x, negates):
    mean, deviation = statistics(m, x, [-1])
    factor, bias = m.Mul(m.Reciprocal(deviation), m.w(24)), m.w(24)
    if negates:
        return m.Add(m.Mul(x, factor), m.Add(m.Mul(m.Neg(mean), factor), bias))
    return m.Add(m.Mul(x, factor), m.Sub(bias, m.Mul(mean, factor)))


def long_chain(m, x):
    for _ in range(7):
        x = m.Sub(m.w(24), m.Tanh(x))
    return x


CASES = {
    "GELU, halved last": (lambda m, x: m.Mul(m.Mul(x, erf_gate(m, x)), 0.5), "unary"),
    "GELU, x halved": (lambda m, x: m.Mul(m.Mul(x, 0.5), erf_gate(m, x)), "unary"),
    "GELU, gate halved": (lambda m, x: m.Mul(m.Mul(0.5, erf_gate(m, x)), x), "unary"),
    "twice GELU": (lambda m, x: m.Mul(x, erf_gate(m, x)), "formula"),
    "nearly GELU": (lambda m, x: m.Mul(m.Mul(x, erf_gate(m, x, 1.414)), 0.5), "formula"),
    "GELU by tanh": (lambda m, x: m.Mul(m.Mul(0.5, x), tanh_gate(m, x, m.Pow(x, 3.0))), "unary"),
    "GELU by tanh and products": (
        lambda m, x: m.Mul(0.5, m.Mul(x, tanh_gate(m, x, m.Mul(x, m.Mul(x, x))))),
        "unary",
    ),
    "SiLU": (lambda m, x: m.Mul(x, m.Sigmoid(x)), "unary"),
    "quick GELU": (lambda m, x: m.Mul(m.Sigmoid(m.Mul(x, 1.702)), x), "unary"),
    "shifted SiLU": (lambda m, x: m.Mul(x, m.Sigmoid(m.Add(x, 1.0))), "formula"),
    "gate of another": (lambda m, x: m.Mul(x, m.Sigmoid(m.x(*SHAPE))), "formula"),
    "hard swish": (lambda m, x: m.Mul(x, m.HardSigmoid(x, alpha=1 / 6)), "unary"),
    "hard swish by clip": (lambda m, x: m.Div(m.Mul(x, clipped_gate(m, x)), 6.0), "unary"),
    "lower clip": (lambda m, x: m.Div(m.Mul(x, clipped_gate(m, x, 5.0)), 6.0), "formula"),
    "Mish": (lambda m, x: m.Mul(x, m.Tanh(m.Softplus(x))), "unary"),
    "layer norm": (
        lambda m, x: m.Add(m.Mul(m.w(24), standardised(m, x, [2])), m.w(24)),
        "layer_norm",
    ),
    "layer norm of two axes": (
        lambda m, x: m.Mul(standardised(m, x, [1, 2]), m.w(24)),
        "layer_norm binary",
    ),
    "layer norm, shifted first": (
        lambda m, x: m.Mul(m.Add(standardised(m, x, [2]), m.w(24)), m.w(24)),
        "layer_norm binary",
    ),
    "Keras 2 layer norm": (lambda m, x: keras_layer_norm(m, x, False), "layer_norm"),
    "Keras 3 layer norm": (lambda m, x: keras_layer_norm(m, x, True), "layer_norm"),
    "statistics that differ": (
        lambda m, x: standardised(m, x, [2], [1, 2]),
        "reduce formula reduce formula formula",
    ),
    "chain": (
        lambda m, x: m.Div(m.x(5, 1), m.Exp(m.Sub(m.x(24), m.Cast(m.Abs(x), to=1)))),
        "formula",
    ),
    "expanded": (lambda m, x: m.Mul(x, m.Expand(m.x(5, 1), SHAPE)), "binary"),
    "chain too long for one": (long_chain, "formula formula"),
}


def checked_steps(foveal, device, folder, model, operators):
    """Those of the steps that are among `operators`, once the result is found right."""
    assert_close(model.run(foveal, folder, "--device", device), model.expected(folder))
    feeds = [f"--input={folder}/in{i}.npy" for i in range(len(model.feeds))]
    profile = foveal("run", *model.save(folder), *feeds, "--profile", "--device", device).stderr
    found = [next((w for w in line.split() if w in operators), "") for line in profile.splitlines()]
    return " ".join(filter(None, found))


@pytest.mark.parametrize("name", CASES)
def test_steps_and_result(foveal, device, tmp_path, name):
    build, steps = CASES[name]
    model = Onnx(lambda m: build(m, m.x(*SHAPE)))
    operators = {"unary", "binary", "formula", "reduce", "layer_norm", "cast", "expand"}
    assert checked_steps(foveal, device, tmp_path, model, operators) == steps


def test_squeeze_and_excite_stays_channels_last(foveal, device, tmp_path):
    def block(m):
        x = m.Conv(m.x(2, 3, 5, 7), m.w(8, 3, 1, 1))
        gate = m.Sigmoid(m.MatMul(m.ReduceMean(x, [2, 3], keepdims=0), m.w(8, 8) / 9))
        excited = m.Mul(x, m.Reshape(gate, [2, 8, 1, 1]))
        return m.GlobalAveragePool(m.Softmax(m.Conv(excited, m.w(4, 8, 1, 1) / 9), axis=1))

    steps = checked_steps(foveal, device, tmp_path, Onnx(block), {"transpose", "binary", "reduce"})
    # On the CPU the last convolution applies the gate itself.
    assert steps == f"transpose reduce {'' if device == 'cpu' else 'binary '}reduce"
