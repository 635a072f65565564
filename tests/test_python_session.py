"""foveal.Session. Other tests judge the operators."""

import gc
import pickle

import foveal as fv
import numpy as np
import pytest
from formats_support import Onnx, assert_close, run_litert
from python_support import Foreign


def two_inputs(m):
    total = m.Add(m.x(2, 3, 4), m.x(4))
    return [m.Sigmoid(total), m.Relu(total)]


@pytest.fixture
def model():
    return Onnx(two_inputs)


@pytest.fixture
def session(model, tmp_path):
    return fv.Session(*model.save(tmp_path), device="cpu")


def test_a_real_network_gives_what_litert_does(blazepose):
    session = fv.Session(path := blazepose / "pose_landmark_full.tflite", device="cpu")
    assert session.inputs == (fv.TensorInfo("input_1", np.float32, (None, 256, 256, 3)),)
    image = np.random.default_rng(0).random((1, 256, 256, 3), np.float32)
    got, want = session.run(image), run_litert(path, {"input_1": image})
    assert list(got) == list(want) == [output.name for output in session.outputs]
    assert_close(got.values(), want.values(), 1e-3)


@pytest.mark.parametrize(
    "form",
    [
        lambda a, b: (a, b),
        lambda a, b: {"t2": b, "t1": a},
        lambda a, b: (np.asfortranarray(a), b[::-1].copy()[::-1]),
        lambda a, b: (a.astype(">f4"), np.frombuffer(b"." + b.tobytes(), "f4", offset=1)),
        lambda a, b: (Foreign(a), Foreign(b)),
        lambda a, b: {"t1": a.tolist(), "t2": b.tolist()},
    ],
)
def test_inputs_of_any_form_give_what_onnx_runtime_does(session, model, tmp_path, form):
    want = model.expected(tmp_path)
    assert_close(session.run(form(*model.feeds.values())).values(), want)
    assert_close(session.submit(form(*model.feeds.values())).result().values(), want)


def test_any_tensor_can_be_fed_or_fetched(session, model):
    a, b = model.feeds.values()
    assert list(session.run((a, b), ["t5", "t3"])) == ["t5", "t3"]
    np.testing.assert_array_equal(session.run((a, b), "t3")["t3"], a + b, strict=True)
    np.testing.assert_array_equal(session.run({"t3": a}, "t5")["t5"], np.maximum(a, 0))
    assert session.run((a, b), targets="t5") == {}


@pytest.mark.parametrize("shape", [(), (0, 2), (3,)])
@pytest.mark.parametrize("dtype", ["f8", "i1", "u1", "i4", "i8", "?"])
def test_types_and_shapes_come_back(tmp_path, dtype, shape):
    array = np.ones(shape, dtype)
    session = fv.Session(*Onnx(lambda m: m.Identity(m.feed(array))).save(tmp_path), device="cpu")
    np.testing.assert_array_equal(session.run(array)["t2"], array, strict=True)


def test_results_outlive_later_runs_and_the_session(model, tmp_path):
    a, b = model.feeds.values()
    session = fv.Session(*model.save(tmp_path), device=fv.Context("cpu"))
    total = session.run((a, b), "t3")["t3"][1]
    session.run((-a, -b), "t3")
    del session
    gc.collect()
    total += 1
    np.testing.assert_array_equal(total, (a + b + 1)[1])


def test_it_pickles_by_reference(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    want = model.expected(tmp_path)
    pickled = pickle.dumps(fv.Session("model.onnx", device="cpu"))
    monkeypatch.chdir("/")
    assert_close(pickle.loads(pickled).run(model.feeds).values(), want)
    (tmp_path / "model.onnx").unlink()
    session = pickle.loads(pickled)
    with pytest.raises(fv.FileError, match="model.onnx"):
        session.run(model.feeds)


@pytest.mark.parametrize(
    ("call", "error", "complaint"),
    [
        (lambda run, a, b: run(a), fv.ArgumentError, "needs its input 't2'"),
        (lambda run, a, b: run((a, b, b)), fv.ArgumentError, "has 2 inputs"),
        (lambda run, a, b: run((a, b.astype("f8"))), fv.ArgumentError, "was given float64"),
        (lambda run, a, b: run((a, b * 1j)), fv.ArgumentError, "Input 1 is of type complex64"),
        (lambda run, a, b: run({"x": a}), fv.ArgumentError, "Its inputs: 't1', 't2'"),
        (lambda run, a, b: run({"t1\0": a}), fv.ArgumentError, "NUL"),
        (lambda run, a, b: run(np.zeros([1] * 9, "f4")), fv.LimitError, "9 axes"),
        (lambda run, a, b: run((a, b), on_device=True), fv.ArgumentError, "need a CUDA context"),
        (lambda run, a, b: run(["t5"], {"t1": a}), TypeError, "The inputs come first"),
    ],
)
def test_a_wrong_run_is_refused(session, model, call, error, complaint):
    for run in session.run, lambda *given, **options: session.submit(*given, **options).result():
        with pytest.raises(error, match=complaint):
            call(run, *model.feeds.values())
