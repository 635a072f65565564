"""OpenPose's Caffe networks with seeded weights, as a .caffemodel, a PyTorch module or ONNX.

The trained weights may not be passed on. Seeded ones prove the arithmetic and cost the same to run.

    python bench/caffe_nets.py body_25.prototxt --caffemodel body_25.caffemodel --onnx body_25.onnx
"""

from __future__ import annotations

import argparse
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Blob = NDArray[np.float32]
Message = defaultdict[str, list[Any]]


def varint(number: int) -> bytes:
    number &= 2**64 - 1
    low = number & 0x7F
    return bytes([low]) if number < 0x80 else bytes([low | 0x80]) + varint(number >> 7)


def wire_field(number: int, value: int | float | str | bytes) -> bytes:
    """One field of a protobuf message."""
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    if isinstance(value, float):
        return varint(number << 3 | 5) + np.float32(value).tobytes()
    content = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(content)) + content


def saved_layer(name: str, kind: str, blobs: Sequence[Blob]) -> bytes:
    """A layer as Caffe saves it. A .caffemodel is any number of these, end to end."""
    fields = [wire_field(1, name), wire_field(2, kind)]
    for blob in blobs:
        shape = wire_field(1, b"".join(map(varint, blob.shape)))
        fields.append(wire_field(7, wire_field(5, blob.tobytes()) + wire_field(7, shape)))
    return wire_field(100, b"".join(fields))


def parse_prototxt(text: str) -> Message:
    def message(tokens: Iterator[str]) -> Message:
        fields: Message = defaultdict(list)
        while (name := next(tokens, "}")) != "}":
            value = next(tokens)
            fields[name].append(message(tokens) if value == "{" else value.strip('"'))
        return fields

    return message(iter(re.findall(r'"[^"]*"|[{}]|[^\s:{}"]+', re.sub("#.*", "", text))))


@dataclass
class Layer:
    name: str
    kind: str
    bottoms: list[str]
    top: str
    parameters: Message
    blobs: list[Blob] = field(default_factory=list)

    def number(self, name: str, default: int = 0) -> int:
        return int(next(iter(self.parameters[name]), default))


class Net:
    """Has the layers that OpenPose uses: Convolution, ReLU, PReLU, max Pooling and Concat."""

    def __init__(self, prototxt: Path | str, seed: int = 0) -> None:
        description = parse_prototxt(Path(prototxt).read_text())
        self.input: str = description["input"][0]
        self.layers: list[Layer] = []
        for layer in description["layer"]:
            kind = layer["type"][0]
            parameters: Message = next(iter(layer[f"{kind.lower()}_param"]), defaultdict(list))
            self.layers.append(
                Layer(layer["name"][0], kind, layer["bottom"], layer["top"][0], parameters)
            )
        self.output = self.layers[-1].top
        self._seed_weights(np.random.default_rng(seed))

    def _seed_weights(self, random: np.random.Generator) -> None:
        def uniform(low: float, high: float, *shape: int) -> Blob:
            values = random.random(shape, dtype=np.float32)
            values *= high - low
            values += low
            return values

        channels = {self.input: 3}
        for layer in self.layers:
            depth = channels[layer.top] = sum(channels[name] for name in layer.bottoms)
            if layer.kind == "Convolution":
                units = channels[layer.top] = layer.number("num_output")
                side = layer.number("kernel_size")
                # Just under He's rule: values neither fade nor outgrow float16 on the way.
                limit = (5 / (depth * side * side)) ** 0.5
                filters = uniform(-limit, limit, units, depth, side, side)
                layer.blobs = [filters, uniform(-0.1, 0.1, units)]
            elif layer.kind == "PReLU":
                layer.blobs = [uniform(0.05, 0.4, depth)]

    def write_caffemodel(self, path: Path | str) -> None:
        with open(path, "wb") as file:
            file.write(wire_field(1, "seeded"))
            file.writelines(saved_layer(x.name, x.kind, x.blobs) for x in self.layers)

    def module(self) -> Any:
        """A torch.nn.Module for inference, from N, 3, H, W to the last layer's result."""
        import torch

        graph = torch.fx.Graph()
        modules = {}
        values = {self.input: graph.placeholder(self.input)}
        for layer in self.layers:
            bottoms = [values[name] for name in layer.bottoms]
            if layer.kind == "Concat":
                values[layer.top] = graph.call_function(torch.cat, (bottoms, 1))
            else:
                modules[layer.name] = torch_layer(layer)
                values[layer.top] = graph.call_module(layer.name, tuple(bottoms))
        graph.output(values[self.output])
        return torch.fx.GraphModule(modules, graph).eval().requires_grad_(False)

    def write_onnx(
        self, path: Path | str, size: tuple[int, int] | None = None, dynamo: bool = False
    ) -> None:
        """With no height and width, they and the batch stay open. `dynamo` chooses PyTorch's newer
        exporter, which puts the weights in a second file."""
        import torch

        axes = {0: "batch", 2: "height", 3: "width"}
        options: dict[str, Any] = {}
        if not size and dynamo:
            options["dynamic_shapes"] = (dict.fromkeys(axes, torch.export.Dim.AUTO),)
        elif not size:
            options["dynamic_axes"] = {self.input: axes}
        torch.onnx.export(
            self.module(),
            (torch.zeros(1, 3, *size) if size else torch.zeros(2, 3, 32, 48),),
            str(path),
            input_names=[self.input],
            output_names=[self.output],
            dynamo=dynamo,
            verbose=False,
            **options,
        )


def torch_layer(layer: Layer) -> Any:
    import torch

    side, stride = layer.number("kernel_size"), layer.number("stride", 1)
    module: torch.nn.Module
    if layer.kind == "Convolution":
        units, depth = layer.blobs[0].shape[:2]
        module = torch.nn.Conv2d(depth, units, side, stride, layer.number("pad"), device="meta")
    elif layer.kind == "Pooling":
        module = torch.nn.MaxPool2d(side, stride, ceil_mode=True)
    else:
        module = {"ReLU": torch.nn.ReLU, "PReLU": torch.nn.PReLU}[layer.kind]()
    for name, blob in zip(("weight", "bias"), layer.blobs, strict=False):
        setattr(module, name, torch.nn.Parameter(torch.from_numpy(blob)))
    return module


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("prototxt", type=Path)
    parser.add_argument("--caffemodel", type=Path, help="where to write Caffe's weights")
    parser.add_argument("--onnx", type=Path, help="where to export the network; needs PyTorch")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if not arguments.caffemodel and not arguments.onnx:
        parser.error("give --caffemodel, --onnx or both")
    net = Net(arguments.prototxt, arguments.seed)
    if arguments.caffemodel:
        net.write_caffemodel(arguments.caffemodel)
    if arguments.onnx:
        net.write_onnx(arguments.onnx)


if __name__ == "__main__":
    main()
