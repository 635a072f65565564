"""What a float16 plan rounds and what it keeps, behind the stand-in driver and on a GPU."""

from functools import partial

import numpy as np
import pytest
from conftest import skip_without
from formats_support import Onnx, assert_close

TOKENS, HEADS, DEPTH = 5, 2, 8
WIDTH = HEADS * DEPTH


@pytest.fixture(params=["standin", "cuda"])
def gpu(request, foveal):
    """The program, on a card with tensor cores."""
    if request.param == "standin":
        standin = request.getfixturevalue("standin")
        env = {"LD_LIBRARY_PATH": standin.path.parent, "FOVEAL_STANDIN_CAPABILITY": 75}
        return partial(standin, env={**env, "CUDA_VISIBLE_DEVICES": None})
    skip_without(foveal, "cuda")
    return foveal


def check(gpu, folder, case, tolerance=5e-3):
    """Gives the words of its profile."""
    model, flags = Onnx(case), ("--device=cuda", "--precision=float16")
    assert_close(model.run(gpu, folder, *flags), model.expected(folder), tolerance)
    done = gpu("bench", *model.save(folder), "--profile", "--runs=1", *flags)
    return (done.stdout + done.stderr).split()


def layer(m, x, inputs=WIDTH, outputs=WIDTH, gain=1.0):
    weights = m.w(inputs, outputs) * np.float32(gain / 2 / inputs**0.5)
    return m.Add(m.MatMul(x, weights), m.w(outputs) / 8)


def tokens(m, gain=1.0):
    return layer(m, m.x(1, TOKENS, 3), inputs=3, gain=gain)


def heads(m, x, order=(0, 2, 1, 3)):
    return m.Transpose(m.Reshape(layer(m, x), [1, TOKENS, HEADS, DEPTH]), perm=order)


def mask(m):
    return m.feed(np.where(np.arange(TOKENS) % 2, -3e38, 0).astype("f4"))


def test_a_transformer_runs_on_tensor_cores_with_no_casts(gpu, tmp_path):
    def block(m):
        stream = tokens(m)
        x = m.LayerNormalization(stream, m.w(WIDTH) / 2, m.w(WIDTH) / 8)
        scores = m.Mul(m.MatMul(heads(m, x), heads(m, x, (0, 2, 3, 1))), 0.35)
        y = m.MatMul(m.Softmax(m.Add(scores, mask(m))), heads(m, x))
        y = m.Reshape(m.Transpose(y, perm=[0, 2, 1, 3]), [1, TOKENS, WIDTH])
        stream = m.Add(stream, layer(m, y))
        return m.Add(stream, layer(m, m.HardSwish(layer(m, stream, outputs=40)), inputs=40))

    words = check(gpu, tmp_path, block)
    assert "fv_attention_tensor_32_shared" in words
    assert not [word for word in words if word.startswith(("product_", "cast", "unary"))]


def test_masked_scores_and_squares_do_not_overflow(gpu, tmp_path):
    def cases(m):
        x = tokens(m)
        scores = m.Add(m.MatMul(heads(m, x), heads(m, x, (0, 2, 3, 1))), mask(m))
        large = tokens(m, gain=500)
        mean_square = m.ReduceMean(m.Mul(large, large), [1])
        normalised = m.Div(large, m.Sqrt(m.Add(mean_square, 1e-6)))
        return [layer(m, m.Softmax(scores), inputs=TOKENS), layer(m, normalised)]

    check(gpu, tmp_path, cases)


def test_coordinates_keep_their_precision(gpu, tmp_path):
    """Near 5000, float16 counts in fours."""

    def cases(m):
        places = m.Add(m.x(1, TOKENS, WIDTH), 5000.0)
        turned = m.MatMul(m.x(3, 3), m.Mul(m.x(1, 1, 3, 24), 5000.0))
        return [layer(m, m.Sin(places)), layer(m, m.Cos(turned), inputs=24)]

    check(gpu, tmp_path, cases)


def test_rows_of_halves_are_cut_anew(gpu, tmp_path):
    def cases(m):
        return [
            layer(m, m.Reshape(layer(m, tokens(m), outputs=24), [-1, length]), inputs=length)
            for length in (8, 12, 40)
        ] + [layer(m, m.Reshape(layer(m, tokens(m), outputs=12), [-1, 20]), inputs=20)]

    check(gpu, tmp_path, cases)
