"""ONNX's branches, loops, sequences and functions beside ONNX Runtime."""

import itertools

import foveal as fv
import numpy as np
import onnx
import onnx.parser
import pytest
from formats_support import run_onnxruntime

X = np.random.default_rng(0).standard_normal((3, 4, 5)).astype("f4")


def parse(inputs, outputs, nodes, functions=""):
    """Every model has the input x, and its results are float32 of no stated shape."""
    results = ", ".join(f"float[] {name}" for name in outputs.split())
    return onnx.parser.parse_model(f"""
        <ir_version: 10, opset_import: ["" : 18, "own" : 1]>
        test (float[3, 4, 5] x {inputs}) => ({results}) {{ {nodes} }} {functions}""")


def save(model, folder):
    onnx.save(model, folder / "model.onnx")
    return folder / "model.onnx"


def check(model, folder, device, **choices):
    """With each combination of the choices, all in one session."""
    path = save(model, folder)
    session = fv.Session(path, device=device)
    for values in itertools.product(*choices.values()):
        feeds = {"x": X, **{name: np.array(x) for name, x in zip(choices, values, strict=True)}}
        wanted = run_onnxruntime(path, feeds)
        for got, want in zip(session.run(feeds).values(), wanted, strict=True):
            np.testing.assert_allclose(got, want, 1e-5, 1e-5, err_msg=str(values), strict=True)


BRANCHES = parse(
    ", bool p, bool q",
    "a b c",
    """r = Relu(x)
    a, b, c = If(p) <
        then_branch = g1 () => (float[] t, float[] u, float[] v) {
            t = ReduceSum(r)
            u = Identity(x)
            v = Identity(t)
        },
        else_branch = g2 () => (float[] t, float[] u, float[] v) <float[1] k = {3}> {
            t = Mul(x, k)
            v = Constant<value = float[2] {1, 2}>()
            u = If(q) <
                then_branch = g3 () => (float[] w) { w = Add(t, r) },
                else_branch = g4 () => (float[] w) { w = Concat<axis = 0>(k, v) }>
        }>""",
)


def test_branches_read_outer_names_and_give_different_shapes(tmp_path, device):
    check(BRANCHES, tmp_path, device, p=[True, False], q=[True, False])


def loop(count, condition):
    return parse(
        ", int64 n, bool p",
        "grown kept rows",
        f"""first = Constant<value = float[1] {{1}}>()
        grown, kept, rows = Loop({count}, {condition}, first, x) <body = g
            (int64 i, bool c, float[] so_far, float[] y)
            => (bool go, float[] longer, float[] z, float[3, 4, 5] row) <int64 three = {{3}}> {{
                go = Less(i, three)
                f = Cast<to = 1>(i)
                more = Add(first, f)
                longer = Concat<axis = 0>(so_far, more)
                z = Identity(y)
                row = Mul(y, f)
            }}>""",
    )


@pytest.mark.parametrize("count", ["n", '""'])
@pytest.mark.parametrize("condition", ["p", '""'])
def test_each_way_to_end_a_loop(tmp_path, device, count, condition):
    check(loop(count, condition), tmp_path, device, n=[2, 0, 9, -1], p=[True, False])


NESTED_LOOPS = parse(
    ", int64 n",
    "y",
    """y = Loop(n, "", x) <body = outer (int64 i, bool c, float[] a) => (bool d, float[] b) {
        d = Identity(c)
        b = Loop(i, c, a) <body = inner (int64 j, bool e, float[] s) => (bool f, float[] t)
            <int64 one = {1}> {
                f = Identity(e)
                second = Equal(j, one)
                t = If(second) <
                    then_branch = g1 () => (float[] u) { u = Tanh(s) },
                    else_branch = g2 () => (float[] u) { u = Add(s, a) }>
            }>
    }>""",
)


def test_a_branch_in_a_loop_in_a_loop(tmp_path, device):
    check(NESTED_LOOPS, tmp_path, device, n=[0, 1, 5])


def scan(axis=0, reads_back=0, to_axis=0, writes_back=0):
    return parse(
        "",
        "total sums copy",
        f"""zero = ReduceMin<keepdims = 0>(x)
        axes = Constant<value_ints = [{axis}]>()
        start = ReduceMax<keepdims = 0>(x, axes)
        total, sums, copy = Scan(start, x, x) <
            num_scan_inputs = 2, scan_input_axes = [{axis}, {axis}],
            scan_input_directions = [{reads_back}, 0], scan_output_axes = [{to_axis}, 0],
            scan_output_directions = [{writes_back}, 0],
            body = g (float[] s, float[] a, float[] b) => (float[] t, float[] u, float[] v) {{
                t = Add(s, a)
                u = Mul(t, zero)
                v = Sub(a, b)
            }}>""",
    )


@pytest.mark.parametrize("how", [(0, 0, 0, 0), (1, 1, 2, 0), (-1, 0, -2, 1), (2, 1, -1, 1)])
def test_scans_along_any_axis_and_either_way(tmp_path, device, how):
    check(scan(*how), tmp_path, device)


EDITS = parse(
    ", int64 i, int64 j",
    "item all size",
    """a = Neg(x)
    b = Abs(x)
    none = SequenceEmpty()
    one = SequenceInsert(none, b)
    three = SequenceConstruct(x, a, b)
    item = SequenceAt(three, j)
    zero = Constant<value_int = 0>()
    only = SequenceAt(one, zero)
    c = Exp(only)
    four = SequenceInsert(three, c, i)
    fewer = SequenceErase(four, j)
    two = SequenceErase(fewer)
    all = ConcatFromSequence<axis = 0, new_axis = 1>(two)
    count = SequenceLength(four)
    size = Cast<to = 1>(count)""",
)


def test_sequences_are_edited_at_any_place(tmp_path, device):
    check(EDITS, tmp_path, device, i=[0, 1, 3, -1, -3], j=[0, 2, -1, -3])


@pytest.mark.parametrize(("i", "j"), [(4, 0), (-4, 0), (0, 3), (0, -4)])
def test_a_place_outside_a_sequence_is_an_error(tmp_path, i, j):
    with pytest.raises(fv.ArgumentError, match="out of range|outside"):
        fv.Session(save(EDITS, tmp_path)).run({"x": X, "i": i, "j": j})


def cut_and_join(sizes, cut, join):
    return parse(
        "",
        "last y",
        f"""each = Constant<value_int = 3>()
        listed = Constant<value_ints = [1, 0, 4]>()
        end = Constant<value_int = -1>()
        parts = SplitToSequence<{cut}>(x {sizes})
        last = SequenceAt(parts, end)
        y = ConcatFromSequence<{join}>(parts)""",
    )


@pytest.mark.parametrize(
    "how",
    [
        ("", "axis = 0", "axis = -1"),
        ("", "axis = 1, keepdims = 0", "axis = -1, new_axis = 1"),
        ("", "axis = -1, keepdims = 0", "axis = 1, new_axis = 1"),
        (", each", "axis = 1", "axis = 1"),
        (", listed", "axis = -1", "axis = 2"),
    ],
)
def test_tensors_are_cut_into_sequences_and_joined(tmp_path, device, how):
    check(cut_and_join(*how), tmp_path, device)


FUNCTIONS = parse(
    ", bool p",
    "a b c d",
    """a, b = own.Twice<slope = 0.5>(x, p)
    top = Constant<value_float = 0.25>()
    c = own.Leak(x, top)
    d, e = own.Twice(a, p)""",
    """<domain: "own", opset_import: ["" : 18]>
    Leak <alpha: float = 0.125> (x, top) => (y) {
        a = LeakyRelu<alpha: float = @alpha>(x)
        y = Clip(a, "", top)
    }
    <domain: "own", opset_import: ["" : 18, "own" : 1]>
    Twice <slope> (a, p) => (x, y) {
        y = own.Leak<alpha: float = @slope>(a)
        x = If(p) <
            then_branch = g1 () => (float[] t) { t = Elu<alpha: float = @slope>(y) },
            else_branch = g2 () => (float[] t) { t = Neg(y) }>
    }""",
)


def test_functions_with_attributes_defaults_and_arguments_left_out(tmp_path, device):
    check(FUNCTIONS, tmp_path, device, p=[True, False])


def calls(count, body):
    """Functions F0 to F`count`, of which all but the last have this body."""
    head = '<domain: "own", opset_import: ["" : 18, "own" : 1]> F{} (x) => (y) {{ {} }}'
    functions = [head.format(i, body.format(next=i + 1)) for i in range(count)]
    return parse("", "y", "y = own.F0(x)", "".join(functions) + head.format(count, "y = Neg(x)"))


def test_functions_may_lie_64_deep(tmp_path):
    session = fv.Session(save(calls(63, "y = own.F{next}(x)"), tmp_path))
    np.testing.assert_array_equal(session.run(X)["y"], -X)


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (calls(64, "y = own.F{next}(x)"), "more than 64 deep"),
        (calls(1, "y = own.F0(x)"), "a function calls itself"),
        (calls(50, "t = own.F{next}(x) y = own.F{next}(t)"), "unpacks to more than"),
    ],
    ids=["deep", "endless", "doubling"],
)
def test_functions_that_grow_too_far(tmp_path, model, words):
    with pytest.raises(fv.LimitError, match=words):
        fv.Session(save(model, tmp_path))


@pytest.mark.parametrize(
    ("nodes", "words"),
    [
        ('y = Loop("", "", x) <body = g (int64 i) => (bool c) { c = Cast<to = 9>(i) }>', "a body"),
        ("y = If(x) <then_branch = g () => (float[] t) { t = Neg(x) }>", "else_branch"),
        ("y = Scan(x) <num_scan_inputs = 1>", "a body"),
        ("y = Scan(x) <num_scan_inputs = 2>", "nothing to scan"),
    ],
)
def test_a_subgraph_that_does_not_fit_spoils_only_its_own_results(tmp_path, nodes, words):
    session = fv.Session(save(parse("", "y z", f"{nodes} z = Neg(x)"), tmp_path))
    np.testing.assert_array_equal(session.run(X, "z")["z"], -X)
    with pytest.raises(fv.UnsupportedError, match=words):
        session.run(X)


def test_a_name_from_inside_a_branch_is_not_seen_outside(tmp_path):
    model = onnx.ModelProto.FromString(BRANCHES.SerializeToString())
    model.graph.node.append(onnx.helper.make_node("Neg", ["t"], ["z"]))
    with pytest.raises(fv.FormatError, match="uses 't' before"):
        fv.Session(save(model, tmp_path))


def sparse(name, indices):
    values = onnx.numpy_helper.from_array(np.float32([1, 2, 3]), name)
    places = onnx.numpy_helper.from_array(np.array(indices))
    return onnx.helper.make_sparse_tensor(values, places, [4, 5])


def with_sparse_tensors(flat=(0, 7, 19)):
    model = parse("", "y", "t = Add(x, a) y = Mul(t, b)")
    model.graph.sparse_initializer.append(sparse("a", flat))
    pairs = sparse("b", [[0, 0], [1, 2], [3, 1]])
    model.graph.node.insert(0, onnx.helper.make_node("Constant", [], ["b"], sparse_value=pairs))
    return model


def test_sparse_tensors(tmp_path):
    check(with_sparse_tensors(), tmp_path, "cpu")
    with pytest.raises(fv.FormatError, match="'a' has a value outside its shape"):
        fv.Session(save(with_sparse_tensors((0, 7, 20)), tmp_path))
