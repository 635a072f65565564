"""Graphs that are built in code, from Python and in examples/power_iteration.c."""

import collections
import pickle
import re
from concurrent.futures import ThreadPoolExecutor

import foveal as fv
import numpy as np
import pytest
from conftest import Program
from formats_support import Onnx, assert_close

CONVERGED = "lambda = 2.000000 x = [0.894427 -0.447214] y = [1.788854 -0.894427]"


def numbers(line):
    return np.float64(re.findall(r"-?\d+\.\d{6}\b", line))


@pytest.fixture
def power_iteration(foveal):
    return Program(foveal.path.parent.parent / "examples/power_iteration")


def test_every_thread_of_the_example_converges(power_iteration, device):
    threads = collections.defaultdict(list)
    for line in power_iteration(f"--use_gpu={str(device == 'cuda').lower()}").stdout.splitlines():
        assert re.sub(r"-?\d+\.\d{6}", "#", line[14:]) == "lambda = # x = [# #] y = [# #]"
        threads[line[:14]].append(numbers(line))
    assert set(threads) == {f"{i:06}/{j:06} " for i in range(10) for j in range(10)}
    assert len({tuple(lines[0]) for lines in threads.values()}) == 100
    for lines in map(np.array, threads.values()):
        assert len(lines) == 100
        x, y = lines[:, 1:3], lines[:, 3:]
        np.testing.assert_allclose(y, x @ [[3, -1], [2, 0]], atol=4e-6)
        np.testing.assert_allclose(lines[:, 0], (x * y).sum(1), atol=4e-6)
        np.testing.assert_allclose(lines[-1], numbers(CONVERGED), atol=2.1e-6)


def test_the_flags_of_the_example(power_iteration):
    sizes = "--num_concurrent_sessions=2", "--num_concurrent_steps=3", "--num_iterations=5"
    assert len(power_iteration(*sizes, "--", "--anything").stdout.splitlines()) == 30
    for flag in "--help", "--num_iterations=many", "--use_gpu=1", "word":
        done = power_iteration(flag, status=255)
        assert (done.stdout, done.stderr) == ("", f"Unknown flag: {flag}\n")


def test_attributes_of_each_kind(device, tmp_path):
    def layer(m):
        y = m.Conv(m.x(1, 3, 7, 8), m.w(4, 3, 2, 3), strides=[2, 1], auto_pad="SAME_UPPER")
        return m.Cast(m.LeakyRelu(y, alpha=2.0), to=11)

    twin, graph = Onnx(layer), fv.Builder()
    [image], [weights] = twin.feeds.values(), twin.constants.values()
    x = graph.input("x", "float32", (None, 3, 7, 8))
    w = graph.constant("w", weights.transpose(2, 3, 1, 0))
    window = {"strides": np.int8([1, 1, 2, 1]), "padding": "SAME", "data_format": "NCHW"}
    graph.node("conv", "Conv2D", x, w, **window, use_cudnn_on_gpu=True)
    graph.node("y", "Cast", graph.node("leaky", "LeakyRelu", "conv:0", alpha=2), DstT=np.float64)
    session = fv.Session(graph, device=device)
    graph.node("later", "Neg", "y")
    assert session.inputs == (fv.TensorInfo("x", np.float32, (None, 3, 7, 8)),)
    for either in session, pickle.loads(pickle.dumps(session)):
        [(name, got)] = either.run(image).items()
        assert name == "y"
        assert_close([got], twin.expected(tmp_path))


def counter():
    graph = fv.Builder()
    graph.node("count", "VariableV2", dtype=np.int32, shape=[2])
    graph.node("init", "Assign", "count", graph.constant("zero", [0, 0]))
    graph.node("step", "AssignAdd", "count", graph.constant("by", [1, -2]), use_locking=True)
    return graph


def test_each_session_has_its_variables_and_threads_share_them(device):
    graph = counter()
    first, second = (fv.Session(graph, device=device) for _ in range(2))
    for session in first, second:
        session.run(targets="init")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: first.run(targets="step"), range(200)))
    assert first.run((), "count")["count"].tolist() == [200, -400]
    assert second.run({"by": np.int32([5, 6])}, "step")["step"].tolist() == [5, 6]


def test_variables_of_every_type_survive_a_checkpoint(tmp_path):
    random, graph, values = np.random.default_rng(0), fv.Builder(), {}
    shapes = [(), (3,), (2, 0), (5, 1, 7)]
    for i, dtype in enumerate("?bBhHiIlLefd" * 4):
        name = f"layer/{random.integers(1 << 30)}/é"
        values[name] = random.uniform(0, 100, shapes[i // 12]).astype(dtype)
        graph.node(name, "VariableV2", dtype=np.dtype(dtype), shape=shapes[i // 12])
        graph.node(f"{name}/init", "Assign", name, graph.constant(f"{name}/first", values[name]))
        graph.node(f"{name}/double", "AssignAdd", name, name)
    graph.node("init", "NoOp", *(f"^{name}/init" for name in values))
    session = fv.Session(graph)
    session.run(targets="init")
    halves = [name for name, value in values.items() if value.dtype == "f2"]
    session.run(targets=[f"{name}/double" for name in halves])
    values.update({name: values[name] * np.float16(2) for name in halves})
    session.save(tmp_path / "all")
    for name, got in fv.Session(graph, tmp_path / "all").run((), list(values)).items():
        np.testing.assert_array_equal(got, values[name], strict=True)


@pytest.mark.parametrize(
    ("add", "words"),
    [
        (lambda g: g.node("count", "NoOp"), "already has a node 'count'"),
        (lambda g: g.node("a:b", "NoOp"), "without ':' or"),
        (lambda g: g.node("y", "Conjure"), "no operator 'Conjure'"),
        (lambda g: g.node("y", "Relu", "x"), "'y'.*input 'x' is not in the graph"),
        (lambda g: g.node("y", "Relu", [1.0]), "must be names"),
        (lambda g: g.node("y", "Pack", "by", axes=1), "'axes'. It takes: axis"),
        (lambda g: g.constant("y", ["text"]), "dtype is"),
        (lambda g: g.input("y", shape=[1] * 9), "9 axes"),
    ],
)
def test_a_mistake_adds_nothing(add, words):
    graph = counter()
    with pytest.raises(fv.Error, match=words):
        add(graph)
    graph.node("y", "Neg", "by")
    assert fv.Session(graph).run((), "y")["y"].tolist() == [-1, 2]


@pytest.mark.parametrize("axis", [1.5, "last", [0, 1]])
def test_an_attribute_of_the_wrong_kind_is_not_taken_for_its_default(axis):
    graph = counter()
    graph.node("y", "Pack", "by", axis=axis)
    with pytest.raises(fv.UnsupportedError, match="Pack .*wrong kind"):
        fv.Session(graph).run((), "y")


def test_a_constant_that_became_a_setting_cannot_be_fed_in_vain():
    graph = counter()
    graph.node("both", "Concat", graph.constant("axis", 0), "by", "zero")
    session = fv.Session(graph)
    assert session.run({"by": np.int32([3, 4])}, "both")["both"].tolist() == [3, 4, 0, 0]
    with pytest.raises(fv.UnsupportedError, match="'axis' cannot be fed"):
        session.run({"axis": np.int32(0)}, "both")


@pytest.mark.parametrize("kind", ["", "Resource"])
def test_scattering_into_a_variable(device, kind):
    graph, want = fv.Builder(), np.arange(8.0).reshape(4, 2)
    graph.node("v", "VarHandleOp" if kind else "VariableV2", dtype=np.float64, shape=[4, 2])
    graph.node("read", "ReadVariableOp" if kind else "Identity", "v")
    graph.node("init", "AssignVariableOp" if kind else "Assign", "v", graph.constant("first", want))
    steps = [
        ("Add", np.add, [[3, 0], [3, 1]], np.arange(8.0).reshape(2, 2, 2)),
        ("Sub", np.subtract, [2], np.float64(9)),
        ("Max", np.maximum, 2, np.float64([-4.5, -9])),
        ("NdMin", np.minimum, [[3, 1], [0, 0]], np.float64([1, 99])),
    ]
    for how, _, indices, x in steps:
        operands = graph.constant(f"{how}/i", indices), graph.constant(f"{how}/x", x)
        graph.node(how, f"{kind}Scatter{how}", "v", *operands)
    session = fv.Session(graph, device=device)
    session.run(targets="init")
    for how, function, indices, x in steps:
        session.run(targets=how)
        function.at(want, tuple(np.transpose(indices)) if "Nd" in how else np.array(indices), x)
        np.testing.assert_array_equal(session.run((), "read")["read"], want, strict=True)
