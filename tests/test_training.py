"""Training graphs, against what tensorflow/record_training.py had TensorFlow record."""

import collections
import functools
import itertools
import os
import pickle

import foveal as fv
import numpy as np
import pytest
from conftest import ROOT
from python_support import package_with, run_script

FOLDER = ROOT / "tests/tensorflow/training"
OPTIMIZERS = "train_sgd", "train_momentum", "train_adam"


@functools.cache
def recorded(name):
    """The feeds, and for each case the results of each run."""
    feeds, cases = {}, collections.defaultdict(lambda: collections.defaultdict(dict))
    for key, array in np.load(FOLDER / f"{name}.npz").items():
        if "|" in key:
            run, case, tensor = key.split("|")
            cases[case][run][tensor] = array
        else:
            feeds[key] = array
    return feeds, cases


def cases_of(*names):
    return [(name, case) for name in names for case in recorded(name)[1]]


def check_case(name, case, device):
    feeds, cases = recorded(name)
    session = fv.Session(FOLDER / f"{name}.pb", device=device)
    session.run(targets="init")
    for expected in cases[case].values():
        for tensor, got in session.run(feeds, list(expected)).items():
            want, where = expected[tensor], f"{tensor} of {case}"
            share = 0 if "uniform" in case else 2e-3 if want.dtype == "f2" else 1e-5
            slack = share * np.abs(want).max()
            np.testing.assert_allclose(got, want, 0, slack, err_msg=where, strict=True)
            assert share or np.array_equal(got, want), where


def train(target, steps, device):
    data = recorded("network")[0]
    session = fv.Session(FOLDER / "network.pb", device=device)
    session.run(targets="init")
    batches = itertools.cycle(zip(data["images"].astype("f4"), data["labels"], strict=True))
    feeds = [{"images": x, "labels": y} for x, y in itertools.islice(batches, steps)]
    return session, [session.run(feed, "loss", targets=target)["loss"] for feed in feeds]


def check_curve(target, device, steps=40):
    curve = recorded("network")[0][target]
    assert curve[-5:].mean() < curve[:5].mean() / 3
    np.testing.assert_allclose(train(target, steps, device)[1], curve[:steps], rtol=1e-3)


@pytest.mark.parametrize(("name", "case"), cases_of("gradients", "optimizers", "random"))
def test_operators_match_tensorflow(device, name, case):
    check_case(name, case, device)


@pytest.mark.parametrize("target", OPTIMIZERS)
def test_a_network_trains_along_tensorflows_curve(device, target):
    check_curve(target, device)


def test_training_behind_the_stand_in_driver(foveal, tmp_path):
    library = foveal.path.parent.parent / "standin/libfoveal.so"
    if not library.is_file():
        pytest.skip(f"{library} is absent: build with FOVEAL_TESTS=ON")
    code = """
        from test_training import *
        for name, case in cases_of("gradients", "optimizers", "random"):
            check_case(name, case, "cuda")
        for target in OPTIMIZERS:
            check_curve(target, "cuda", steps=10)
    """
    path = os.pathsep.join(map(str, (package_with(library, tmp_path), ROOT / "tests")))
    run_script(tmp_path, code, PYTHONPATH=path, LD_LIBRARY_PATH=library.parent)


def test_a_checkpoint_holds_the_optimizers_state(tmp_path):
    trained, _ = train("train_adam", 7, "cpu")
    trained.save(tmp_path / "model")
    resumed = fv.Session(FOLDER / "network.pb", tmp_path / "model", device="cpu")
    names = ["global_step", "w", "w_3/Adam_1", "b_2/Adam", "beta2_power"]
    reads = [f"{name}/Read/ReadVariableOp" for name in names]
    got, want = resumed.run(outputs=reads), trained.run(outputs=reads)
    assert got[reads[0]] == 7
    np.testing.assert_equal(got, want)
    data = recorded("network")[0]
    feeds = {"images": data["images"][0].astype("f4"), "labels": data["labels"][0]}
    assert resumed.run(feeds, "loss", targets="train_adam")["loss"] < data["train_adam"][0]


def test_numbers_without_a_seed_differ_by_node_run_and_session():
    graph = fv.Builder()
    for name in "ab":
        graph.node(name, "RandomUniform", graph.constant(f"{name}_size", [5000]), dtype=np.float32)
    first = fv.Session(graph, device="cpu")
    runs = first.run(), first.run(), pickle.loads(pickle.dumps(first)).run()
    draws = np.array([numbers for run in runs for numbers in run.values()])
    assert draws.shape == (6, 5000)
    np.testing.assert_allclose(draws.mean(1), 0.5, atol=0.03)
    np.testing.assert_allclose(np.corrcoef(draws), np.eye(6), atol=0.1)


WINDOW = {"strides": [1, 1, 1, 1], "padding": "SAME"}
IMAGE, LOGITS = np.ones((1, 4, 4, 2), "f4"), np.ones((2, 3), "f4")


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "words"),
    [
        ("SparseSoftmaxCrossEntropyWithLogits", (LOGITS, [0, 3]), {}, "3"),
        ("SparseSoftmaxCrossEntropyWithLogits", (LOGITS, [-1, 0]), {}, "-1"),
        ("Conv2DBackpropFilter", (IMAGE, [3, 3, 2, 5], IMAGE), WINDOW, "gradient of 1x4x4x5"),
        ("Conv2DBackpropFilter", (IMAGE, [3, 3, 0, 2], IMAGE), WINDOW, "do not fit"),
        ("AvgPoolGrad", ([1, 4, -4, 2], IMAGE), {**WINDOW, "ksize": [1, 2, 2, 1]}, "negative"),
        ("BroadcastGradientArgs", ([2, 3], [4]), {}, "2x3 and 4 do not fit"),
        ("RandomUniform", ([1 << 20, 1 << 20],), {"dtype": np.float32}, "past"),
        ("RandomUniformInt", ([2], 5, 5), {"Tout": np.int32}, "not below"),
    ],
)
def test_bad_operands_are_named(op, inputs, attributes, words):
    graph = fv.Builder()
    graph.node("y", op, *(graph.constant(f"x{i}", x) for i, x in enumerate(inputs)), **attributes)
    with pytest.raises(fv.Error, match=f"node .*{words}"):
        fv.Session(graph, device="cpu").run(outputs="y")
