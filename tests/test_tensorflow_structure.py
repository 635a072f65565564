"""Functions, loops and lists that TensorFlow would not write, or would refuse to run."""

import foveal as fv
import numpy as np
import pytest

INPUT = 'node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }\n'


def call(name, function, argument, kind="node_def"):
    called = f'attr {{ key: "f" value {{ func {{ name: "{function}" }} }} }}'
    return f'{kind} {{ name: "{name}" op: "PartitionedCall" input: "{argument}" {called} }}\n'


def function(name, nodes, result):
    signature = f'name: "{name}" input_arg {{ name: "a" }} output_arg {{ name: "r" }}'
    return (
        f'function {{ signature {{ {signature} }} {nodes} ret {{ key: "r" value: "{result}" }} }}'
    )


def chain(depth, calls):
    """Each function calls the next so many times in a row, and the last negates."""
    functions = [function(f"f{depth}", 'node_def { name: "n" op: "Neg" input: "a" }', "n:y:0")]
    for i in range(depth):
        sources = ["a", *(f"c{j}:output:0" for j in range(calls))]
        nodes = "".join(call(f"c{j}", f"f{i + 1}", sources[j]) for j in range(calls))
        functions.append(function(f"f{i}", nodes, sources[-1]))
    return "".join(functions)


def calling(tmp_path, library):
    path = tmp_path / "calls.pbtxt"
    path.write_text(INPUT + call("y", "f0", "x", "node") + f"library {{ {library} }}")
    return fv.Session(path)


def test_what_is_inside_a_call_can_be_fed_and_fetched(tmp_path):
    session = calling(tmp_path, chain(1, 3))
    assert session.run(2.0, ["y", "y/c1/n"]) == {"y": -2, "y/c1/n": 2}
    assert session.run({"y/c1": np.float32(5)}) == {"y": -5}


def test_calls_as_deep_as_the_limit(tmp_path):
    assert calling(tmp_path, chain(63, 1)).run(2.0) == {"y": -2}


@pytest.mark.parametrize(
    ("library", "words"),
    [
        ("", "'f0', which the file lacks"),
        (function("f0", call("c", "f0", "a"), "c:output:0"), "'f0', which calls itself"),
        (function("f0", "", "b"), "a node 'b' that it does not have"),
        (function("f0", "", "a:7"), "a node 'a' that it does not have"),
        (chain(64, 1), "nested more than 64 deep"),
        (chain(40, 2), "unpacks to more than the limit"),
    ],
    ids=lambda text: text[-20:],
)
def test_functions_that_cannot_be_written_out(tmp_path, library, words):
    with pytest.raises(fv.Error, match=words):
        calling(tmp_path, library).run(2.0)


def doubling(**changes):
    """while x < 100: x += x, with some nodes replaced."""
    graph = fv.Builder()
    graph.input("x")
    graph.constant("limit", 100.0)
    frame = {"frame_name": "loop"}
    nodes = {
        "enter": ("Enter", ["x"], frame),
        "bound": ("Enter", ["limit"], {**frame, "is_constant": True}),
        "merge": ("Merge", ["enter", "next"], {}),
        "less": ("Less", ["merge", "bound"], {}),
        "cond": ("LoopCond", ["less"], {}),
        "switch": ("Switch", ["merge", "cond"], {}),
        "sum": ("Add", ["switch:1", "switch:1"], {}),
        "next": ("NextIteration", ["sum"], {}),
        "y": ("Exit", ["switch"], {}),
    }
    for name, (op, inputs, attributes) in {**nodes, **changes}.items():
        graph.node(name, op, *inputs, **attributes)
    return fv.Session(graph)


def test_a_loop_built_in_code():
    assert doubling().run(3.0) == {"y": 192}


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"y": ("Exit", ["x"], {})}, "leaves no loop"),
        ({"y": ("Exit", ["sum"], {})}, "does not follow a Switch"),
        ({"cond": ("Identity", ["less"], {})}, "does not follow a Switch"),
        ({"next": ("Identity", ["sum"], {})}, "leaves no loop"),
        ({"sum": ("Add", ["switch:1", "enter"], {})}, "lacks an Enter"),
        ({"bound": ("Enter", ["limit"], {"is_constant": True})}, "leaves no loop"),
    ],
)
def test_a_broken_loop_is_refused(changes, words):
    with pytest.raises(fv.UnsupportedError, match=words):
        doubling(**changes).run(3.0, "y")


@pytest.mark.parametrize("index", [-1, 2])
def test_an_index_outside_an_array(index):
    graph = fv.Builder()
    i, item = graph.input("i", "int32"), graph.constant("item", 7.0)
    graph.node("array", "TensorArrayV3", graph.constant("size", 2), dtype=np.float32)
    graph.node("write", "TensorArrayWriteV3", "array", i, item, "array:1")
    graph.node(
        "read", "TensorArrayReadV3", "array", graph.input("j", "int32"), "write", dtype=np.float32
    )
    session = fv.Session(graph)
    assert session.run((1, 1)) == {"read": 7}
    for indices in (index, 1), (1, index):
        with pytest.raises(fv.Error, match="index"):
            session.run(indices)


def test_a_decoded_picture_is_an_input():
    graph = fv.Builder()
    graph.node("contents", "Const")
    graph.node(
        "y", "Cast", graph.node("image", "DecodeJpeg", "contents", channels=3), DstT=np.int32
    )
    session = fv.Session(graph)
    assert session.inputs == (fv.TensorInfo("image", np.uint8, (None, None, 3)),)
    assert session.run(np.uint8([[[1, 2, 255]]]))["y"].tolist() == [[[1, 2, 255]]]


def test_a_float16_graph_gives_float16(device):
    graph, half = fv.Builder(), {"T": np.float16}
    x = np.float16([[0.1, 3], [-7, 0.3]])
    graph.node("square", "Square", graph.input("x", "float16"), **half)
    graph.node("less", "Less", "square", "x", **half)
    graph.node("rows", "Unpack", "square", num=2, **half)
    graph.node("copy", "Identity", "rows:1", **half)
    results = fv.Session(graph, device=device).run(x, ["square", "less", "copy"])
    for got, want in zip(results.values(), [x * x, x * x < x, (x * x)[1]], strict=True):
        np.testing.assert_array_equal(got, want, strict=True)
