"""Matrix products, attention and convolution of every kind, beside each format's own runtime."""

import numpy as np
import pytest
from formats_support import Caffe, GraphDef, Lite, Onnx, assert_close

PRODUCTS = [
    ((5,), (5,)),
    ((5,), (2, 5, 3)),
    ((2, 3, 4, 5), (5,)),
    ((3, 1, 4, 5), (2, 5, 6)),
    ((4, 5), (3, 5, 2)),
    ((2, 3, 20), (1, 1, 20, 35)),
]
EQUATIONS = {
    "bij,bjk->bik": [(2, 3, 4), (2, 4, 5)],
    "abc,cde->abde": [(2, 3, 4), (4, 2, 5)],
    "aecd,abcd->acbe": [(2, 3, 4, 5), (2, 6, 4, 5)],
    "...ij, ...jk": [(2, 1, 3, 4), (2, 3, 4, 2)],
    "i,j": [(3,), (4,)],
    "i,i": [(5,), (5,)],
    "iji->ji": [(3, 2, 3)],
    "ij->": [(3, 4)],
    "ba": [(3, 4)],
    "ij,jk,kl->li": [(2, 3), (3, 4), (4, 5)],
    "ijx,jky->ik": [(2, 3, 2), (3, 4, 3)],
}
WINDOWS = [
    ((2, 4, 9), (3,), {"strides": [2], "pads": [1, 2]}),
    ((1, 4, 9), (2,), {"dilations": [3], "group": 2}),
    ((2, 4, 5, 6), (2, 2), {"strides": [2, 2]}),
    ((1, 4, 5, 6), (4, 4), {"strides": [2, 2], "pads": [1, 1, 1, 1], "group": 4}),
    ((1, 4, 6, 7), (3, 2), {"strides": [3, 1], "dilations": [2, 2], "pads": [4, 0, 1, 1]}),
    ((1, 4, 5, 6), (3, 3), {"strides": [2, 3], "auto_pad": "SAME_UPPER"}),
    ((1, 4, 5, 6), (3, 4), {"auto_pad": "SAME_LOWER", "group": 2}),
    ((2, 4, 5, 4, 3), (2, 3, 2), {"strides": [2, 1, 2], "pads": [1, 0, 1, 0, 1, 1], "group": 2}),
    ((1, 4, 6, 4, 5), (3, 1, 2), {"dilations": [2, 1, 2]}),
    ((1, 4, 7, 4, 5), (4, 2, 3), {"strides": [2, 2, 1], "auto_pad": "SAME_LOWER"}),
]


def products(m):
    pairs = [(m.x(*a), second(*b)) for a, b in PRODUCTS for second in (m.x, m.w)]
    return [m.MatMul(*pair) for pair in pairs] + [m.MatMul(m.w(3, 4), m.x(2, 4, 5))]


def layers(m):
    x = m.x(2, 7, 20)
    hidden = m.Gelu(m.Add(m.w(24), m.MatMul(x, m.w(20, 24) / 9)))
    scaled = m.Mul(m.Add(m.MatMul(hidden, m.w(24, 20)), m.w(20)), m.w(20))
    computed = m.Add(m.MatMul(m.x(2, 7, 3), m.x(2, 3, 20)), m.x(20))
    gemms = [
        m.Gemm(m.x(5, 5), second(5, 5), m.x(5, 1), transA=a, transB=b, alpha=0.5)
        for a in (0, 1)
        for b in (0, 1)
        for second in (m.x, m.w)
    ]
    widened = m.Add(m.MatMul(m.x(4), m.w(4, 3)), m.w(2, 1, 3))
    return [m.Add(scaled, x), m.Sigmoid(m.Add(x, computed)), widened, *gemms]


def einsums(m):
    of_unknown_rank = m.Squeeze(m.x(2, 1, 3, 4))
    return [
        *(
            m.Einsum(*(m.feed(m.positive(*x)) for x in shapes), equation=e)
            for e, shapes in EQUATIONS.items()
        ),
        m.Einsum(of_unknown_rank, m.w(4, 5, 2), equation="...a,abc->...cb"),
    ]


def convolutions(m):
    return [
        m.Conv(m.x(*x), second(8, 4 // window.get("group", 1), *taps), m.w(8), **window)
        for x, taps, window in WINDOWS
        for second in (m.x, m.w)
    ]


def transposed_convolutions(m):
    sized = [
        ((1, 4, 3, 4), (3, 3), {"strides": [3, 2], "output_padding": [2, 1], "pads": [1, 0, 0, 1]}),
        ((1, 4, 3, 4), (3, 4), {"strides": [2, 2], "output_shape": [6, 7]}),
        ((1, 4, 3, 4), (1, 1), {"strides": [2, 3]}),
    ]
    return [
        m.ConvTranspose(m.x(*x), second(4, 3, *taps), m.w(3 * window.get("group", 1)), **window)
        for x, taps, window in WINDOWS + sized
        for second in (m.x, m.w)
    ]


@pytest.mark.parametrize("case", [products, layers, einsums, convolutions, transposed_convolutions])
def test_onnx(foveal, device, tmp_path, case):
    model = Onnx(case, opset=20)
    assert_close(model.run(foveal, tmp_path, "--device", device), model.expected(tmp_path))


def test_integer_products_are_exact(foveal, tmp_path):
    a, b = np.arange(-6, 6).reshape(3, 4) << 54, np.arange(8).reshape(4, 2)
    [got] = Onnx(lambda m: m.MatMul(m.feed(a + 1), b)).run(foveal, tmp_path)
    np.testing.assert_array_equal(got, (a + 1) @ b, strict=True)


def test_empty_operands(foveal, tmp_path):
    model = Onnx(
        lambda m: m.MatMul(m.x(3, 0), m.w(0, 2)),
        lambda m: m.ConvTranspose(m.x(0, 4, 3, 3), m.w(4, 2, 2, 2), strides=[2, 2]),
    )
    zeros, nothing = model.run(foveal, tmp_path)
    np.testing.assert_array_equal(zeros, np.zeros((3, 2), "f4"), strict=True)
    assert nothing.shape == (0, 2, 6, 6)


@pytest.mark.parametrize(
    "case, status, words",
    [
        (lambda m: m.MatMul(m.x(2, 3), m.w(4, 5)), 2, "cannot multiply 2x3 by 4x5"),
        (lambda m: m.Einsum(m.x(2, 3), equation="ijk->i"), 1, "Einsum (with 'ijk->i'"),
        (lambda m: m.Conv(m.x(1, 1, 2, 2, 2, 2), m.w(1, 1, 1, 1, 1, 1)), 1, "Conv (along 4 axes)"),
        (lambda m: m.ConvTranspose(m.x(1, 1, 2), m.w(1, 1, 1), strides=[0]), 1, "with a stride"),
    ],
)
def test_what_cannot_be_done_is_named(foveal, tmp_path, case, status, words):
    assert words in foveal("bench", *Onnx(case).save(tmp_path), status=status).stderr


BATCH, HEADS, QUERIES, KEYS, DEPTH = 2, 3, 7, 19, 8


def heads(m, tokens, order=(0, 2, 1, 3), depth=DEPTH):
    x = m.Reshape(m.x(BATCH, tokens, HEADS * depth), [BATCH, tokens, HEADS, depth])
    return m.Transpose(x, perm=order)


def joined(m, y):
    return m.Reshape(m.Transpose(y, perm=[0, 2, 1, 3]), [BATCH, QUERIES, -1])


def eager_attention(m):
    scores = m.Div(m.MatMul(heads(m, QUERIES), heads(m, KEYS, (0, 2, 3, 1))), 6.0)
    flat = m.Reshape(m.Add(scores, m.w(HEADS, QUERIES, KEYS)), [-1, QUERIES, KEYS])
    scores = m.Reshape(flat, [BATCH, HEADS, QUERIES, KEYS])
    return joined(m, m.MatMul(m.Softmax(scores), heads(m, KEYS, depth=20)))


def guarded_attention(m):
    """As the newer exporter writes it. One query has no key left."""
    flat = m.Transpose(m.Reshape(heads(m, KEYS), [-1, KEYS, DEPTH]), perm=[0, 2, 1])
    keys = m.Mul(m.Reshape(flat, [BATCH, HEADS, DEPTH, KEYS]), 0.4)
    mask = np.where(m.w(BATCH, 1, QUERIES, KEYS) > 0, -np.inf, 0).astype("f4")
    mask[1, 0, 2] = -np.inf
    weights = m.Softmax(m.Add(m.MatMul(m.Mul(heads(m, QUERIES), 0.4), keys), m.feed(mask)))
    y = m.MatMul(m.Where(m.IsNaN(weights), 0.0, weights), heads(m, KEYS))
    return joined(m, m.Reshape(y, [BATCH, -1, QUERIES, DEPTH]))


def attention_of_merged_heads(m):
    """As torch.nn.MultiheadAttention does it, with the tokens before the batch."""
    q, k, v = (
        m.Transpose(m.Reshape(m.x(n, BATCH, HEADS * DEPTH), [n, -1, DEPTH]), perm=order)
        for n, order in ((QUERIES, [1, 0, 2]), (KEYS, [1, 2, 0]), (KEYS, [1, 0, 2]))
    )
    scores = m.Add(m.w(BATCH * HEADS, 1, KEYS), m.MatMul(m.Mul(0.2, q), k))
    y = m.Transpose(m.MatMul(m.Softmax(scores), v), perm=[1, 0, 2])
    return m.Reshape(y, [QUERIES, BATCH, -1])


def kernels_of(foveal, model, folder):
    done = foveal("bench", *model.save(folder), "--profile", "--runs=1", "--device=cpu")
    return (done.stdout + done.stderr).split()


@pytest.mark.parametrize("case", [eager_attention, guarded_attention, attention_of_merged_heads])
def test_attention_is_one_step(foveal, device, tmp_path, case):
    model = Onnx(case)
    assert_close(model.run(foveal, tmp_path, "--device", device), model.expected(tmp_path))
    steps = kernels_of(foveal, model, tmp_path)
    assert steps.count("attention") == 1 and not {"transpose", "matrix_product"} & set(steps)


def test_what_only_looks_like_attention_keeps_its_meaning(foveal, device, tmp_path):
    def variants(m):
        def scores(keys=(2, 4, 5)):
            return m.MatMul(m.Div(m.x(2, 5, 4), 4.0), m.x(*keys))

        weights = [
            m.Softmax(scores(), axis=1),
            m.Softmax(scores(keys=(4, 5))),
            m.Softmax(m.Mul(m.Add(scores(), m.x(5)), 0.5)),
            m.Softmax(m.Add(scores(), m.x(5, 1))),
            m.Softmax(m.Add(scores(), scores())),
            m.Softmax(m.Transpose(scores(), perm=[0, 2, 1])),
            m.Softmax(m.Div(1.0, m.Add(m.Abs(scores()), 1.0))),
        ]
        results = [m.MatMul(w, m.Mul(m.x(2, 5, 3), 3.0)) for w in weights]
        turned = m.Transpose(m.MatMul(m.Softmax(scores()), m.x(2, 5, 3)), perm=[2, 1, 0])
        return [*results, turned, m.MatMul(m.Softmax(scores()), m.x(5, 3))]

    model = Onnx(variants)
    assert_close(model.run(foveal, tmp_path, "--device", device), model.expected(tmp_path))


def lite_cases(m):
    def sides(**sizes):
        return {f"stride{axis}": size for axis, size in sizes.items()}

    solid = {"options": "Conv3D", **sides(D=2, H=1, W=3)}
    return [
        m.BATCH_MATMUL(m.x(2, 1, 4, 3), m.x(3, 4, 5), options="BatchMatMul", adjX=True),
        m.BATCH_MATMUL(m.x(2, 3, 4), m.w(5, 4), options="BatchMatMul", adjY=True),
        m.CONV_3D(m.x(2, 5, 6, 7, 3), m.w(2, 3, 2, 3, 4), m.w(4), dilationHFactor=2, **solid),
        m.CONV_3D_TRANSPOSE([2, 5, 3, 6, 4], m.w(3, 2, 4, 4, 3), m.x(2, 3, 3, 2, 3), **solid),
        m.TRANSPOSE_CONV(
            *([2, 7, 12, 5], m.w(5, 3, 4, 2), m.x(2, 4, 4, 2), m.w(5)),
            options="TransposeConv",
            fusedActivationFunction=1,
            **sides(H=2, W=3),
        ),
        m.TRANSPOSE_CONV(
            *([2, 10, 6, 5], m.w(5, 3, 3, 2), m.x(2, 4, 4, 2)),
            options="TransposeConv",
            padding=1,
            **sides(H=2, W=1),
        ),
    ]


def test_tflite(foveal, device, tmp_path):
    model = Lite(lite_cases)
    assert_close(model.run(foveal, tmp_path, "--device", device), model.expected(tmp_path))


def test_caffe_deconvolution(foveal, device, tmp_path):
    def layer(m, outputs, text):
        text = f"convolution_param {{ num_output: 6 kernel_size: 4 stride: 2 pad: 1 {text} }}"
        return m.Deconvolution(m.x(2, 6, 4, 5), m.w(6, outputs, 4, 4), m.w(6), text=text)

    model = Caffe(lambda m: [layer(m, 6, ""), layer(m, 1, "group: 6")])
    assert_close(model.run(foveal, tmp_path, "--device", device), model.expected(tmp_path))


@pytest.mark.parametrize(
    "kind, x, taps, window",
    [
        ("Conv2D", (2, 8, 7, 4), (3, 2, 4, 5), {"strides": [1, 2, 3, 1], "padding": "SAME"}),
        ("Conv2D", (2, 8, 9, 4), (3, 2, 2, 6), {"strides": [1, 2, 2, 1], "padding": "VALID"}),
        (
            "Conv2D",
            (2, 4, 8, 7),
            (3, 3, 4, 5),
            {
                "data_format": "NCHW",
                "dilations": [1, 1, 2, 1],
                "padding": "EXPLICIT",
                "explicit_paddings": [0, 0, 0, 0, 1, 2, 3, 0],
            },
        ),
        (
            "DepthwiseConv2dNative",
            (1, 7, 8, 3),
            (3, 3, 3, 2),
            {"strides": [1, 2, 2, 1], "padding": "SAME"},
        ),
        (
            "Conv3D",
            (1, 6, 4, 5, 2),
            (3, 2, 2, 2, 3),
            {"strides": [1, 2, 1, 2, 1], "padding": "SAME"},
        ),
    ],
)
def test_tensorflow_input_gradients_are_adjoint_to_their_convolutions(
    foveal, device, tmp_path, kind, x, taps, window
):
    """By definition, gradient(dy) . x is dy . convolution(x) for every x."""
    gradient = kind + ("BackpropInputV2" if kind == "Conv3D" else "BackpropInput")

    def case(m):
        w = m.w(*taps)
        y = m.node(kind, m.x(*x), w, **window)
        return [y, m.node(gradient, list(x), w, m.Sign(y), **window)]

    model = GraphDef(case)
    y, dx = model.run(foveal, tmp_path, "--device", device)
    [given] = model.feeds.values()
    assert dx.shape == x
    np.testing.assert_allclose(np.sum(dx * given, dtype="f8"), np.abs(y).sum(dtype="f8"), 1e-5)


def test_tensorflow_products(foveal, device, tmp_path):
    model = GraphDef(
        lambda m: [
            m.BatchMatMulV2(a := m.x(2, 1, 4, 3), b := m.x(3, 5, 4), adj_x=True, adj_y=True),
            m.Einsum(a, b, equation="aijk,blj->abkl", N=2),
        ]
    )
    a, b = model.feeds.values()
    expected = a.swapaxes(2, 3) @ b.swapaxes(1, 2)
    assert_close(model.run(foveal, tmp_path, "--device", device), [expected, expected])
