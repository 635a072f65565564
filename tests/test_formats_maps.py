"""Element-wise operators, reductions and normalisations of each format, beside its own runtime."""

import itertools

import numpy as np
import pytest
from formats_support import Caffe, GraphDef, Lite, Onnx, assert_close

IMAGE = (2, 6, 5, 7)
INTEGERS = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"]
REDUCTIONS = ["Sum", "Mean", "Max", "Min", "Prod", "SumSquare", "L1", "L2", "LogSum", "LogSumExp"]


def whole(m, dtype, *shape, low=-9, high=9):
    """Never zero, so that they can divide."""
    numbers = m.random.integers(low, high, shape)
    return m.feed(np.where(numbers, numbers, high).astype(dtype))


def within_one(m):
    return m.feed(np.tanh(m.w(3, 21) / 2) * np.float32(0.99))


def truths(m, *shape):
    return m.feed(m.w(*shape) > 0)


def after_conv(m):
    """An image whose transpose to channels-first has been put off."""
    return m.Conv(m.x(*IMAGE), m.positive(6, 6, 1, 1) / 9)


def check(foveal, device, folder, model, tolerance=1e-5):
    ours = model.run(foveal, folder, "--device", device, "--precision", "float32")
    for name, got, want in zip(model.outputs, ours, model.expected(folder), strict=True):
        print([node for node in model.nodes if name in node[2]])
        if want.dtype.kind == "f":
            assert_close([got], [want], tolerance)
        else:
            np.testing.assert_array_equal(got, want, strict=True)


def onnx_functions(m):
    x, unit, positive = m.x(3, 21), within_one(m), m.feed(m.positive(3, 21) + 1)
    anywhere = """Sigmoid Tanh Softplus Softsign Mish HardSwish Abs Neg Sign Reciprocal Exp Erf
        Floor Ceil Round Sin Cos Atan Sinh Cosh Asinh Elu Selu Celu Gelu Shrink ThresholdedRelu"""
    odd = m.feed(np.array([np.nan, np.inf, -np.inf, 0, 1], "f4"))
    return [
        *(m.node(name, x) for name in anywhere.split()),
        *(m.node(name, unit) for name in ("Asin", "Acos", "Atanh", "Tan")),
        *(m.node(name, positive) for name in ("Sqrt", "Log", "Acosh")),
        m.Round(m.feed(np.arange(-3, 3, 0.5, "f4"))),
        m.Gelu(x, approximate="tanh"),
        m.Elu(x, alpha=0.3),
        m.Selu(x, alpha=2.0, gamma=3.0),
        m.Celu(x, alpha=2.0),
        m.Shrink(x, lambd=1.5, bias=0.7),
        m.ThresholdedRelu(x, alpha=0.4),
        m.Clip(x, m.feed(np.array(-1, "f4")), m.feed(np.array(3, "f4"))),
        m.Clip(x, np.float32(2), m.feed(np.array(1, "f4"))),
        m.IsNaN(odd),
        m.IsInf(odd),
        m.IsInf(odd, detect_negative=0),
        m.IsInf(odd, detect_positive=0),
    ]


def onnx_combinations(m):
    a, b, p, q = m.x(3, 1, 21), m.x(4, 1), truths(m, 3, 4, 1), truths(m, 21)
    tests = ["Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual"]
    return [
        *(m.node(name, m.Round(a), m.Round(b)) for name in tests),
        *(m.node(name, p, q) for name in ("And", "Or", "Xor")),
        *(m.Pow(m.Abs(a), power) for power in (b, 2.0, 3.0, 0.5, 1.0, np.int64(4))),
        m.Not(p),
        m.Where(p, a, b),
        m.Where(q, whole(m, "i8", 4, 1), 7),
        m.Mod(a, b, fmod=1),
        m.Mean(a, b, a),
        m.CastLike(a, m.Neg(whole(m, "i4", 2))),
        m.Mul(a, m.CastLike(3, m.Neg(b))),
    ]


def onnx_reductions(m):
    results = []
    for x, keep in itertools.product((m.x(*IMAGE), after_conv(m)), (0, 1)):
        positive = m.Add(m.Sigmoid(x), 0.5)
        for name, axes in itertools.product(REDUCTIONS, ([1], [-1], [2, 3], [0, 2], None)):
            results.append(m.node("Reduce" + name, positive, axes, keepdims=keep))
        for name, axis, last in itertools.product(("ArgMax", "ArgMin"), (0, 1, -1), (0, 1)):
            ties = m.Round(x)
            results.append(m.node(name, ties, axis=axis, keepdims=keep, select_last_index=last))
    return results + [
        m.ReduceSum(m.x(3, 4), m.feed(np.array([-1]))),
        m.ReduceSum(m.x(3, 4), noop_with_empty_axes=1),
        m.ReduceProd(m.x(3, 0, 2), [1]),
        m.ReduceMax(truths(m, 9, 2), [1]),
        m.ReduceMin(truths(m, 9, 2), [1]),
        *(m.node("Reduce" + name, whole(m, "i8", 4, 5), [0]) for name in REDUCTIONS[:7]),
        m.GlobalAveragePool(m.x(2, 3, 5)),
        m.GlobalMaxPool(m.x(2, 3, 2, 3, 4)),
    ]


def onnx_along_axes(m):
    results = []
    for x, axis in itertools.product((m.x(*IMAGE), after_conv(m)), (0, 1, 2, -1)):
        results += [m.node(name, x, axis=axis) for name in ("Softmax", "LogSoftmax", "Hardmax")]
        results += [m.LpNormalization(x, axis=axis, p=p) for p in (1, 2)]
        for exclusive, reverse in itertools.product((0, 1), (0, 1)):
            results.append(m.CumSum(x, axis, exclusive=exclusive, reverse=reverse))
    return [*results, m.CumSum(whole(m, "i8", 4, 5), 1)]


def onnx_normalisations(m):
    x, vectors = m.x(*IMAGE), [m.w(6), m.w(6), m.w(6), m.positive(6)]
    others = [m.x(3, 6, 9), m.x(2, 6, 2, 3, 4)]
    return [
        *m.LayerNormalization(x, m.w(7), m.w(7), outputs=3),
        *m.LayerNormalization(x, m.w(6, 5, 7), axis=1, epsilon=0.5, outputs=3),
        m.LayerNormalization(x, m.x(7), m.x(5, 1)),
        *(m.InstanceNormalization(y, *vectors[:2]) for y in others),
        *(m.GroupNormalization(y, *vectors[:2], num_groups=2) for y in [x, *others]),
        *(m.BatchNormalization(y, *vectors) for y in [m.x(4, 6), *others]),
        m.BatchNormalization(m.x(5), *(vector[:1] for vector in vectors)),
        *m.BatchNormalization(x, *vectors, training_mode=1, momentum=0.7, outputs=3),
        m.LRN(x, size=3),
        m.LRN(after_conv(m), size=5, alpha=0.5, beta=0.6, bias=2.0),
        m.MeanVarianceNormalization(x),
        m.MeanVarianceNormalization(x, axes=[1, 3]),
    ]


@pytest.mark.parametrize(
    ("case", "opset"),
    [
        (onnx_functions, 20),
        (onnx_combinations, 20),
        (onnx_reductions, 20),
        (onnx_along_axes, 20),
        (onnx_along_axes, 11),
        (onnx_normalisations, 21),
    ],
)
def test_onnx(foveal, device, tmp_path, case, opset):
    check(foveal, device, tmp_path, Onnx(case, opset=opset))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers_are_exact_to_their_last_bit(foveal, device, tmp_path, dtype):
    limits, random = np.iinfo(dtype), np.random.default_rng(1)
    a = random.integers(limits.min, limits.max, (40, 1), dtype, True)
    a[:2, 0] = limits.min + 1, limits.max
    b = np.concatenate([a[:9, 0] | 1, np.array([1, 2, 7, -1, -3]).astype(dtype)])
    few = np.arange(7, dtype=dtype)
    x, y = "t1", "t2"
    peers = [
        (lambda m: [m.feed(a), m.feed(b)][0], a),
        (lambda m: m.Add(x, y), a + b),
        (lambda m: m.Mul(x, y), a * b),
        (lambda m: m.Div(x, y), (a - np.fmod(a, b)) // b),
        (lambda m: m.Mod(x, y), a % b),
        (lambda m: m.Mod(x, y, fmod=1), np.fmod(a, b)),
        (lambda m: m.Pow(x, few), a**few),
        (lambda m: m.Max(x, y), np.maximum(a, b)),
        (lambda m: m.Less(x, y), a < b),
        (lambda m: m.Equal(x, y), a == b),
        (lambda m: m.Where(m.Greater(x, y), x, y), np.where(a > b, a, b)),
        (lambda m: m.BitwiseXor(x, m.BitwiseNot(y)), a ^ ~b),
        (lambda m: m.BitShift(x, few, direction="LEFT"), a << few),
        (lambda m: m.BitShift(x, few, direction="RIGHT"), a >> few),
        (lambda m: m.Abs(x), abs(a)),
        (lambda m: m.Sign(x), np.sign(a)),
        (lambda m: m.Relu(x), a.clip(0)),
        (lambda m: m.ReduceSum(x, [0]), a.sum(0, dtype, keepdims=True)),
        (lambda m: m.ReduceMax(x, [0]), a.max(0, keepdims=True)),
        (lambda m: m.ArgMin(y), b.argmin(keepdims=True)),
        (lambda m: m.CumSum(x, 0), a.cumsum(0, dtype)),
    ]
    ours = Onnx(*(case for case, _ in peers)).run(foveal, tmp_path, "--device", device)
    for got, (_, want) in zip(ours, peers, strict=True):
        np.testing.assert_array_equal(got, want, strict=True)


def test_float64_keeps_its_precision(foveal, device, tmp_path):
    x = np.random.default_rng(2).uniform(0.1, 3, (4, 9))
    model = Onnx(lambda m: m.Softmax(m.Log(m.Mul(m.feed(x), m.Exp(m.feed(x))))))
    want = x * np.exp(x) / (x * np.exp(x)).sum(1, keepdims=True)
    assert_close(model.run(foveal, tmp_path, "--device", device), [want], 1e-14)


def tflite_operators(m):
    x, y, positive = m.x(*IMAGE), m.x(5, 1), m.feed(m.positive(3, 9))
    a, b, p = whole(m, "i4", 4, 9), whole(m, "i4", 9), truths(m, *IMAGE)

    def typed(name, kind):
        return m.marked(name, type={"i4": 2, "i8": 4, "b1": 6}[kind])

    functions = "ELU NEG SIGN SQUARE EXP FLOOR CEIL ROUND SIN COS LOG_SOFTMAX"
    tests = ["EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"]
    lrn = {"radius": 2, "bias": 1.5, "alpha": 0.3, "beta": 0.6}
    return [
        *(m.node(name, x) for name in functions.split()),
        *(m.node(name, positive) for name in ("SQRT", "LOG")),
        *(m.node(name, x, y) for name in ("FLOOR_DIV", "FLOOR_MOD", "SQUARED_DIFFERENCE")),
        *(typed(m.node(name, a, b), "i4") for name in ("FLOOR_DIV", "FLOOR_MOD", "BITWISE_XOR")),
        *(typed(m.node(name, a, b), "b1") for name in tests),
        *(typed(m.node(name, p, truths(m, 7)), "b1") for name in ("LOGICAL_AND", "LOGICAL_OR")),
        *(m.GELU(x, options="Gelu", approximate=flag) for flag in (False, True)),
        *(
            m.node(name, x, [-1, 1], options="Reducer", keepDims=name == "SUM")
            for name in ("SUM", "MEAN", "REDUCE_MIN", "REDUCE_PROD")
        ),
        *(
            typed(m.node(name, p, [0], options="Reducer"), "b1")
            for name in ("REDUCE_ANY", "REDUCE_ALL")
        ),
        typed(m.LOGICAL_NOT(p), "b1"),
        typed(m.ARG_MAX(x, 1, options="ArgMax", outputType=2), "i4"),
        typed(m.ARG_MIN(x, -1, options="ArgMin", outputType=4), "i8"),
        m.POW(positive, m.x(9)),
        m.ATAN2(x, m.x(*IMAGE)),
        m.SELECT(m.feed(np.array([True, False])), x, m.x(*IMAGE)),
        m.SELECT_V2(truths(m, 7), x, y),
        m.CUMSUM(x, 2, options="Cumsum", exclusive=True, reverse=True),
        m.SOFTMAX(x, options="Softmax", beta=0.7),
        m.L2_NORMALIZATION(x, options="L2Norm"),
        m.LOCAL_RESPONSE_NORMALIZATION(x, options="LocalResponseNormalization", **lrn),
    ]


def test_tflite(foveal, device, tmp_path):
    check(foveal, device, tmp_path, Lite(tflite_operators))


def caffe_layers(m):
    x, positive = m.x(*IMAGE), m.feed(m.positive(*IMAGE))
    lrn = "lrn_param { local_size: 3 alpha: 0.4 beta: 0.6 %s }"
    norm = "norm_param { across_spatial: %s channel_shared: %s }"
    return [
        m.Power(positive, text="power_param { power: 0.7 scale: 2 shift: 1 }"),
        m.Exp(x, text="exp_param { base: 2 scale: 0.5 shift: 1 }"),
        m.ELU(x),
        m.BNLL(x),
        m.Softmax(x),
        m.Softmax(x, text="softmax_param { axis: 3 }"),
        m.LRN(x, text=lrn % ""),
        m.LRN(x, text=lrn % "norm_region: WITHIN_CHANNEL"),
        m.MVN(x),
        m.MVN(x, text="mvn_param { across_channels: true normalize_variance: false }"),
        m.Normalize(x, m.w(6), text=norm % ("false", "false")),
        m.Normalize(x, m.w(1), text=norm % ("true", "true")),
    ]


def test_caffe(foveal, device, tmp_path):
    check(foveal, device, tmp_path, Caffe(caffe_layers))


def test_caffe_layers_that_opencv_lacks_follow_their_definitions(foveal, tmp_path):
    x = np.random.default_rng(3).uniform(0.1, 3, (2, 3, 4)).astype("f4")
    flat = x.reshape(2, 12, 1)
    peers = [
        ("Log", "log_param { base: 2 scale: 3 shift: 1 }", np.log2(3 * x + 1)),
        ("Swish", "swish_param { beta: 2 }", x / (1 + np.exp(-2 * x))),
        ("Clip", "clip_param { min: 1 max: 2 }", x.clip(1, 2)),
        ("Threshold", "threshold_param { threshold: 1 }", x > 1),
        (
            "Reduction",
            "reduction_param { operation: SUMSQ axis: 1 coeff: 2 }",
            2 * (x * x).sum((1, 2)),
        ),
        ("ArgMax", "argmax_param { axis: 1 }", x.argmax(1, keepdims=True)),
        (
            "ArgMax",
            "argmax_param { out_max_val: true }",
            np.stack([flat.argmax(1), flat.max(1)], 1),
        ),
    ]
    model = Caffe(lambda m: [m.node(kind, m.feed(x), text=text) for kind, text, _ in peers])
    assert_close(model.run(foveal, tmp_path), [want.astype("f4") for _, _, want in peers])


def test_tensorflow_operators_that_litert_lacks_follow_their_definitions(foveal, tmp_path):
    x, mean, variance, beta, gamma = np.random.default_rng(4).uniform(0.1, 3, (5, 6)).astype("f4")
    x = np.stack([x, -x[::-1]]).reshape(2, 1, 1, 6)
    unit = (x - mean) / np.sqrt(variance + np.float32(0.1))

    def batch_norm(m, scales):
        flags = {"variance_epsilon": 0.1, "scale_after_normalization": scales}
        return m.BatchNormWithGlobalNormalization(m.feed(x), mean, variance, beta, gamma, **flags)

    peers = [
        (lambda m: batch_norm(m, True), unit * gamma + beta),
        (lambda m: batch_norm(m, False), unit + beta),
        (lambda m: m.ClipByValue(m.feed(x), -mean, gamma), x.clip(-mean, gamma)),
        (lambda m: m.Xlogy(m.Relu(m.feed(x)), x), x.clip(0) * np.log(abs(x))),
        (lambda m: m.Cumprod(m.feed(x), -1, reverse=True), x[..., ::-1].cumprod(-1)[..., ::-1]),
        (lambda m: m.ArgMax(m.feed(x), 3), x.argmax(3)),
    ]
    ours = GraphDef(*(case for case, _ in peers)).run(foveal, tmp_path)
    assert_close(ours, [want for _, want in peers])
