"""Runs the node cases that the onnx package generates for back ends."""

import re
import warnings
from typing import NamedTuple

import foveal as fv
import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator

# What ResNet, MobileNetV3, YOLO, RTMPose, RTMO, ViT, DETR and Mask R-CNN are exported with.
VISION_OPERATORS = """
    Add And BatchNormalization Cast Ceil Clip Concat Constant ConstantOfShape Conv ConvTranspose Cos
    CumSum Div Equal Erf Exp Expand Flatten Floor Gather Gelu Gemm GlobalAveragePool Greater
    GridSample HardSigmoid HardSwish Identity If LayerNormalization Less Log Loop MatMul Max MaxPool
    Min Mod Mul NonMaxSuppression NonZero Not Pad Pow Range Reciprocal ReduceL2 ReduceMax ReduceMean
    ReduceMin ReduceProd ReduceSum Relu Reshape Resize RoiAlign Scatter ScatterElements Shape
    Sigmoid Sin Slice Softmax Split Sqrt Squeeze Sub Tile TopK Transpose Unsqueeze Upsample Where
"""
PLAIN_TYPES = re.compile(r"bool|float(16|32|64)|u?int(8|16|32|64)")
# These spell LogSoftmax out in steps that round its smallest results to 0, yet expect them.
UNREACHABLE = re.compile(r"test_logsoftmax_small_log_probability_float(32|64).*_expanded")
# What it expects was rounded to float16 at every step, and is itself 9e-4 from the exact result.
ROUNDED = {"test_attention_4d_causal_fp16_expanded": 2e-3}


class Outcome(NamedTuple):
    verdict: str  # "passed", "refused" or "wrong"
    detail: str = ""


def generate():
    from onnx.backend.test.case.node import collect_testcases

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # some cases overflow on purpose
        return collect_testcases()


def as_array(value):
    """None for what foveal cannot be given: sequences, strings, 8-bit floats and the like."""
    if isinstance(value, onnx.TensorProto):
        value = onnx.numpy_helper.to_array(value)
    is_plain = isinstance(value, np.ndarray | np.generic) and PLAIN_TYPES.fullmatch(
        value.dtype.name
    )
    return np.asarray(value) if is_plain else None


def operators(graph):
    found = set()
    for node in graph.node:
        found.add(node.op_type)
        for attribute in node.attribute:
            found |= operators(attribute.g)
    return found


def is_required(case):
    graph = case.model.graph
    return (
        operators(graph) <= set(VISION_OPERATORS.split())
        and all(port.type.HasField("tensor_type") for port in [*graph.input, *graph.output])
        and all(as_array(x) is not None for data in case.data_sets for side in data for x in side)
    )


def compare(case, got, want):
    assert want is not None, "foveal has no such type"
    if want.dtype.kind != "f":
        return np.testing.assert_array_equal(got, want, strict=True)
    return np.testing.assert_allclose(
        got, want, ROUNDED.get(case.name, case.rtol), case.atol, strict=True
    )


def run(case, folder, context):
    (path := folder / f"{case.name}.onnx").write_bytes(case.model.SerializeToString())
    try:
        session = fv.Session(path, device=context)
        for inputs, outputs in case.data_sets:
            given = zip(case.model.graph.input, map(as_array, inputs), strict=True)
            feeds = {port.name: x for port, x in given if x is not None}
            results = session.run(feeds)
            if UNREACHABLE.match(case.name):
                outputs = ReferenceEvaluator(case.model).run(None, feeds)
            for got, want in zip(results.values(), outputs, strict=True):
                compare(case, got, as_array(want))
    except fv.UnsupportedError as error:
        named = re.search(r"does not have: (.+)\. Fetch", str(error))
        return Outcome("refused", named[1]) if named else Outcome("wrong", str(error))
    except (fv.Error, AssertionError) as error:
        return Outcome("wrong", " ".join(str(error).replace(str(path), "").split())[:300])
    finally:
        path.unlink()
    return Outcome("passed")
