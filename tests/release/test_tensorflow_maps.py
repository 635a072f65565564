"""Element-wise operators, reductions and Keras's activations beside TensorFlow itself."""

import inspect
import itertools
import re

import numpy as np
import pytest
from formats_support import run_foveal
from release_support import tensorflow_or_skip

tf = tensorflow_or_skip()

FUNCTIONS = """Relu Relu6 LeakyRelu Elu Selu Sigmoid Tanh Softplus Softsign Abs Neg Sign Square
    Reciprocal Inv Sqrt Rsqrt Exp Expm1 Log Log1p Erf Erfc Floor Ceil Round Rint Sin Cos Tan Asin
    Acos Atan Sinh Cosh Asinh Acosh Atanh IsNan IsInf IsFinite Softmax LogSoftmax LRN"""
ON_NUMBERS = """Add AddV2 Sub Mul Div FloorDiv FloorMod Mod TruncateDiv TruncateMod Maximum Minimum
    SquaredDifference Equal NotEqual Less LessEqual Greater GreaterEqual"""
ON_FLOATS = "RealDiv DivNoNan MulNoNan Pow Atan2 Xdivy Xlogy Xlog1py"
ON_INTEGERS = "BitwiseAnd BitwiseOr BitwiseXor"


def each(names, *inputs, **attributes):
    """TensorFlow's raw operators take only keywords."""
    for name in names.split():
        operator = getattr(tf.raw_ops, name)
        keys = inspect.signature(operator).parameters
        yield operator(**dict(zip(keys, inputs, strict=False)), **attributes)


def operators(x, y, a, b):
    halves, above = tf.round(2 * x) / 2, x > 0
    yield from each(FUNCTIONS, x)
    yield from each("Round Rint Sign", halves)
    yield from each(ON_NUMBERS, halves, y)
    yield from each(ON_FLOATS, halves, tf.round(y))
    yield from each(f"{ON_NUMBERS} {ON_INTEGERS}", a, b)
    yield from each("Abs Neg Sign Square Invert Relu", a)
    yield from each("LeftShift RightShift Pow", a, abs(b))
    yield from each("LogicalAnd LogicalOr", above, y > 0)
    yield from each("LogicalNot", above)
    yield from each("ApproximateEqual", x, halves, tolerance=0.1)
    yield tf.raw_ops.Select(condition=[True, False], x=x, y=halves)
    yield from each("SelectV2", y > 0, x, y)
    yield from each("ClipByValue", x, y[0], y[0] + 1)
    yield from each("LRN", x, depth_radius=2, bias=2, alpha=0.1, beta=0.8)
    for axes, keep in itertools.product(([1, 2], -1, np.zeros(0, "i4"), [0, 3]), (False, True)):
        yield from each("Sum Mean Max Min Prod EuclideanNorm", x, axes, keep_dims=keep)
        yield from each("All Any", above, axes, keep_dims=keep)
    yield from each("Sum Mean Max Min Prod", a, 0)
    yield from each("ArgMax ArgMin", halves, tf.rank(x) - 1)
    yield from each("ArgMax ArgMin", a, 0, output_type=tf.int32)
    for exclusive, reverse in itertools.product((False, True), repeat=2):
        yield from each("Cumsum Cumprod", x, 1, exclusive=exclusive, reverse=reverse)


def run_both(foveal, folder, build, feeds, *flags):
    with tf.Graph().as_default() as graph, tf.compat.v1.Session() as session:
        inputs = [tf.compat.v1.placeholder(x.dtype, x.shape, name) for name, x in feeds.items()]
        names = [tensor.name for tensor in build(*inputs)]
        theirs = session.run(names, dict(zip(inputs, feeds.values(), strict=True)))
    (folder / "model.pb").write_bytes(graph.as_graph_def().SerializeToString())
    ours = run_foveal(foveal, folder, [folder / "model.pb"], feeds, names, *flags)
    for name, got, want in zip(names, ours, theirs, strict=True):
        np.testing.assert_allclose(got, want, 2e-5, 2e-6, err_msg=name, strict=True)


def test_operators(foveal, device, tmp_path):
    random = np.random.default_rng(0)
    feeds = {
        "x": random.standard_normal((2, 3, 4, 9), "f4") * 2,
        "y": random.standard_normal(9, "f4"),
        "a": random.integers(-9, 9, (5, 6), "i4"),
        "b": np.array([-7, -2, -1, 1, 3, 5], "i4"),
    }
    run_both(foveal, tmp_path, operators, feeds, "--device", device)


@pytest.mark.parametrize(
    "activation",
    [
        tf.keras.activations.gelu,
        lambda x: tf.keras.activations.gelu(x, approximate=True),
        tf.keras.activations.silu,
        tf.keras.activations.hard_silu,
        tf.keras.activations.mish,
    ],
)
def test_a_keras_activation_is_one_function(foveal, tmp_path, activation):
    feeds = {"x": np.linspace(-9, 9, 99, dtype="f4")}
    run_both(foveal, tmp_path, lambda x: [activation(x)], feeds)
    flags = "--input", tmp_path / "in0.npy", "--profile"
    profile = foveal("run", tmp_path / "model.pb", *flags).stderr
    assert re.findall(r"% +(unary|binary|formula)", profile) == ["unary"]
