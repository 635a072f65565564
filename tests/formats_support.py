"""Writes small models in each format, and runs them in foveal and in that format's own runtime.

A case is a function that adds operators to a model and returns its results:

    lambda m: m.Conv(m.x(1, 3, 8, 8), m.w(4, 3, 3, 3), strides=[2, 2])
"""

from functools import partial

import cv2
import flatbuffers
import numpy as np
import onnx
import onnxruntime
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from caffe_nets import saved_layer, varint, wire_field


def run_foveal(foveal, folder, files, feeds, fetches, *flags):
    for i, (name, array) in enumerate(feeds.items()):
        np.save(folder / f"in{i}.npy", array)
        flags += ("--input", f"{name}={folder}/in{i}.npy")
    for i, name in enumerate(fetches):
        flags += ("--output", f"{name}={folder}/out{i}.npy")
    foveal("run", *files, *flags)
    return [np.load(folder / f"out{i}.npy") for i in range(len(fetches))]


def run_onnxruntime(path, feeds):
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(path, options).run(None, feeds)


def run_litert(path, feeds, kernels=OpResolverType.AUTO):
    peer = Interpreter(str(path), experimental_op_resolver_type=kernels)
    peer.allocate_tensors()
    for port in peer.get_input_details():
        peer.set_tensor(port["index"], feeds[port["name"]])
    peer.invoke()
    return {port["name"]: peer.get_tensor(port["index"]) for port in peer.get_output_details()}


def load_opencv(files, feeds):
    peer = cv2.dnn.readNetFromCaffe(*map(str, files))
    for name, array in feeds.items():
        peer.setInput(array, name)
    return peer


def assert_close(ours, theirs, tolerance=1e-5):
    """Within `tolerance` of each tensor's largest value."""
    for got, want in zip(ours, theirs, strict=True):
        assert np.isfinite(want).all() and want.any(), "such a result proves nothing"
        np.testing.assert_allclose(got, want, 0, tolerance * np.abs(want).max(), strict=True)


class Model:
    """Tensors go by name. Any other attribute is an operator, which takes `outputs=N` if it has
    several results. Models draw the same numbers when they ask for them in the same order."""

    def __init__(self, *cases):
        self.random = np.random.default_rng(0)
        self.feeds, self.nodes, self.constants, self.outputs, self.named = {}, [], {}, [], 0
        for case in cases:
            results = case(self)
            self.outputs += results if isinstance(results, list) else [results]

    def __getattr__(self, operator):
        return partial(self.node, operator)

    def new_name(self):
        self.named += 1
        return f"t{self.named}"

    def w(self, *shape):
        return (self.random.standard_normal(shape) * 2).astype("f4")

    def positive(self, *shape):
        return abs(self.w(*shape)) + 0.1

    def x(self, *shape):
        return self.feed(self.w(*shape))

    def feed(self, array):
        self.feeds[name := self.new_name()] = array
        return name

    def operand(self, value):
        if value is None or isinstance(value, str):
            return value
        array = np.asarray(value)
        if not isinstance(value, np.ndarray | np.generic):
            array = array.astype(self.INTEGER if array.dtype.kind == "i" else "f4")
        self.constants[name := self.new_name()] = array
        return name

    def node(self, operator, *inputs, outputs=None, **attributes):
        inputs = [self.operand(value) for value in inputs]
        names = self.result_names(outputs or 1)
        self.nodes.append((operator, inputs, names, attributes))
        return names if outputs else names[0]

    def result_names(self, count):
        return [self.new_name() for _ in range(count)]

    def save(self, folder):
        for name, content in self.files().items():
            (folder / name).write_bytes(content)
        return [folder / name for name in self.files()]

    def run(self, foveal, folder, *flags):
        return run_foveal(foveal, folder, self.save(folder), self.feeds, self.outputs, *flags)


class Onnx(Model):
    INTEGER = "i8"

    def __init__(self, *cases, opset=18):
        self.opset = opset
        super().__init__(*cases)

    def proto(self):
        make = onnx.helper
        graph = make.make_graph(
            [
                make.make_node(kind, [name or "" for name in inputs], outputs, **attributes)
                for kind, inputs, outputs, attributes in self.nodes
            ],
            "test",
            [
                make.make_tensor_value_info(name, make.np_dtype_to_tensor_dtype(x.dtype), x.shape)
                for name, x in self.feeds.items()
            ],
            [onnx.ValueInfoProto(name=name) for name in self.outputs],
            [onnx.numpy_helper.from_array(array, name) for name, array in self.constants.items()],
        )
        opsets = [make.make_opsetid("", self.opset)]
        return make.make_model(graph, opset_imports=opsets, ir_version=9)

    def files(self):
        return {"model.onnx": self.proto().SerializeToString()}

    def expected(self, folder):
        return run_onnxruntime(self.save(folder)[0], self.feeds)


def filled(table, **fields):
    for name, value in fields.items():
        assert hasattr(table, name), name
        setattr(table, name, value)
    return table


class Lite(Model):
    """An operator's attributes are `options="Conv2D"` and that table's fields. `tensors` holds
    fields to set on a tensor, by its name, and `subgraphs` the models numbered from 1."""

    INTEGER = "i4"

    def __init__(self, *cases):
        self.tensors, self.subgraphs = {}, []
        super().__init__(*cases)

    def marked(self, value, **fields):
        self.tensors[name := self.operand(value)] = fields
        return name

    def tensor(self, name, buffers):
        tensor = filled(schema.TensorT(), name=name)
        array = {**self.feeds, **self.constants}.get(name)
        if array is not None:
            tensor.shape = list(array.shape)
            tensor.type = getattr(schema.TensorType, array.dtype.name.upper())
        if name in self.constants:
            tensor.buffer = len(buffers)
            buffers.append(filled(schema.BufferT(), data=np.frombuffer(array.tobytes(), "u1")))
        return filled(tensor, **self.tensors.get(name, {}))

    def subgraph(self, model):
        index = {f"t{i + 1}": i for i in range(self.named)}
        graph = filled(
            schema.SubGraphT(),
            tensors=[self.tensor(name, model.buffers) for name in index],
            inputs=[index[name] for name in self.feeds],
            outputs=[index[name] for name in self.outputs],
            operators=[],
        )
        for kind, inputs, outputs, attributes in self.nodes:
            operator = filled(
                schema.OperatorT(),
                opcodeIndex=len(model.operatorCodes),
                inputs=[index.get(name, -1) for name in inputs],
                outputs=[index[name] for name in outputs],
            )
            if fields := dict(attributes):
                table = fields.pop("options") + "Options"
                operator.builtinOptionsType = getattr(schema.BuiltinOptions, table)
                operator.builtinOptions = filled(getattr(schema, table + "T")(), **fields)
            number = getattr(schema.BuiltinOperator, kind, schema.BuiltinOperator.CUSTOM)
            code = filled(schema.OperatorCodeT(), builtinCode=number)
            code.version = 2 if kind == "BROADCAST_TO" else 1
            code.deprecatedBuiltinCode = min(number, 127)
            code.customCode = kind if number == schema.BuiltinOperator.CUSTOM else None
            model.operatorCodes.append(code)
            graph.operators.append(operator)
        return graph

    def files(self):
        model = filled(schema.ModelT(), version=3, buffers=[schema.BufferT()], operatorCodes=[])
        model.subgraphs = [part.subgraph(model) for part in [self, *self.subgraphs]]
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        return {"model.tflite": bytes(builder.Output())}

    def expected(self, folder):
        kernels = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
        results = run_litert(self.save(folder)[0], self.feeds, kernels)
        return [results[name] for name in self.outputs]


class GraphDef(Model):
    """Writes the nodes last first, as their order must not matter. An attribute of bytes is taken
    as already encoded."""

    INTEGER = "i4"
    TYPES = {"float32": 1, "float64": 2, "int32": 3, "uint8": 4, "int64": 9, "float16": 19}

    def result_names(self, count):
        name = self.new_name()
        return [f"{name}:{port}" for port in range(count)]

    @staticmethod
    def shape(sizes):
        return b"".join(wire_field(2, wire_field(1, size)) for size in sizes)

    @classmethod
    def tensor(cls, dtype, shape, values):
        described = wire_field(1, cls.TYPES[dtype]) + wire_field(2, cls.shape(shape))
        return wire_field(8, described + values)

    @classmethod
    def attribute(cls, value):
        if isinstance(value, np.ndarray):
            return cls.tensor(value.dtype.name, value.shape, wire_field(4, value.tobytes()))
        if isinstance(value, np.dtype):
            return wire_field(6, cls.TYPES[value.name])
        if isinstance(value, tuple):
            return wire_field(7, cls.shape(value))
        if isinstance(value, list):
            return wire_field(1, wire_field(3, b"".join(map(varint, value))))
        fields = {str: 2, int: 3, float: 4, bool: 5}
        return value if isinstance(value, bytes) else wire_field(fields[type(value)], value)

    @classmethod
    def encode(cls, name, kind, inputs=(), **attributes):
        fields = [wire_field(1, name), wire_field(2, kind), *(wire_field(3, x) for x in inputs)]
        for key, value in attributes.items():
            fields.append(wire_field(5, wire_field(1, key) + wire_field(2, cls.attribute(value))))
        return wire_field(1, b"".join(fields))

    def files(self):
        nodes = [
            self.encode(name, "Placeholder", dtype=array.dtype, shape=array.shape)
            for name, array in self.feeds.items()
        ]
        nodes += [self.encode(name, "Const", value=array) for name, array in self.constants.items()]
        for kind, inputs, outputs, attributes in self.nodes:
            nodes.append(self.encode(outputs[0].split(":")[0], kind, inputs, **attributes))
        return {"model.pb": b"".join(reversed(nodes))}


class Caffe(Model):
    """A layer takes its bottoms and then its weights, and its parameters as `text`."""

    def operand(self, value):
        return value

    def layers(self):
        for kind, inputs, tops, attributes in self.nodes:
            bottoms = [value for value in inputs if isinstance(value, str)]
            yield kind, bottoms, tops, inputs[len(bottoms) :], attributes.get("text", "")

    def files(self):
        lines, weights = [], [wire_field(1, "test")]
        for name, array in self.feeds.items():
            lines.append(f'input: "{name}" input_shape {{ dim: {list(array.shape)} }}')
        for kind, bottoms, tops, blobs, text in self.layers():
            ends = f"bottom: {bottoms} top: {tops}"
            lines.append(f'layer {{ name: "{tops[0]}" type: "{kind}" {ends} {text} }}')
            weights.append(saved_layer(tops[0], kind, blobs))
        return {"model.prototxt": "\n".join(lines).encode(), "model.caffemodel": b"".join(weights)}

    def expected(self, folder):
        sources = {top: (tops[0], i) for _, _, tops, _ in self.nodes for i, top in enumerate(tops)}
        peer = load_opencv(self.save(folder), self.feeds)
        results = peer.forwardAndRetrieve([sources[name][0] for name in self.outputs])
        return [tops[sources[name][1]] for name, tops in zip(self.outputs, results, strict=True)]
