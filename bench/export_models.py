"""Exports well-known vision models to ONNX, each with an input and PyTorch's outputs.

    python bench/export_models.py FOLDER [NAME ...] [--seeded] [--dynamo]

For each model it writes NAME.onnx, NAME.input.npy and NAME.output.npy, and NAME.output1.npy and so
on where there are more outputs. ResNet-50, ViT, DINOv2 and DETR get their trained weights from the
Hugging Face hub, unless --seeded is given. The others are always seeded.
It needs torch, torchvision, timm, transformers and onnx.
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torchvision


class Outputs(torch.nn.Module):
    """Picks tensors by name from a model that returns a mapping."""

    def __init__(self, model: torch.nn.Module, *names: str) -> None:
        super().__init__()
        self.model = model
        self.names = names

    def forward(self, image: torch.Tensor) -> tuple[torch.Tensor, ...]:
        result = self.model(image)
        return tuple(result[name] for name in self.names)


def settle(model: torch.nn.Module) -> torch.nn.Module:
    """Gives seeded batch norms the statistics of real activations, which then neither die out nor
    blow up from layer to layer."""
    for layer in model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
            torch.nn.init.uniform_(layer.weight, 0.4, 0.8)
            torch.nn.init.uniform_(layer.bias, 0.0, 0.6)
    with torch.no_grad():
        brightness = torch.linspace(0.5, 1.5, 4).reshape(4, 1, 1, 1)
        model.train()(torch.randn(4, 3, 160, 160) * brightness)
    return model


def labels(count: int) -> dict[int, str]:
    return {i: str(i) for i in range(count)}


def resnet50(seeded: bool) -> torch.nn.Module:
    if seeded:
        return settle(torchvision.models.resnet50())
    import timm

    return timm.create_model("resnet50.a1_in1k", pretrained=True)


def vit(seeded: bool) -> torch.nn.Module:
    from transformers import ViTConfig, ViTForImageClassification

    if seeded:
        return Outputs(ViTForImageClassification(ViTConfig(id2label=labels(1000))), "logits")
    trained = ViTForImageClassification.from_pretrained("google/vit-base-patch16-224")
    return Outputs(trained, "logits")


def dinov2(seeded: bool) -> torch.nn.Module:
    from transformers import Dinov2Config, Dinov2Model

    if seeded:
        model = Dinov2Model(Dinov2Config(hidden_size=384, num_attention_heads=6, image_size=518))
    else:
        model = Dinov2Model.from_pretrained("facebook/dinov2-small")
    return Outputs(model, "last_hidden_state")


def detr(seeded: bool) -> torch.nn.Module:
    from transformers import DetrConfig, DetrForObjectDetection

    if seeded:
        model = DetrForObjectDetection(DetrConfig(id2label=labels(91)))
    else:
        model = DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50")
    return Outputs(model, "logits", "pred_boxes")


def deeplabv3(_seeded: bool) -> torch.nn.Module:
    model = torchvision.models.segmentation.deeplabv3_mobilenet_v3_large(weights_backbone=None)
    return Outputs(settle(model), "out")


# How to build each, and its input's height and width.
MODELS: dict[str, tuple[Callable[[bool], torch.nn.Module], int, int]] = {
    "resnet50": (resnet50, 224, 224),
    "mobilenet_v3": (lambda _: settle(torchvision.models.mobilenet_v3_large()), 224, 224),
    "efficientnet_b0": (lambda _: settle(torchvision.models.efficientnet_b0()), 224, 224),
    "regnet_y": (lambda _: settle(torchvision.models.regnet_y_1_6gf()), 224, 224),
    "convnext": (lambda _: torchvision.models.convnext_tiny(layer_scale=0.5), 224, 224),
    "vit": (vit, 224, 224),
    "dinov2": (dinov2, 224, 224),
    "deeplabv3": (deeplabv3, 520, 520),
    "detr": (detr, 480, 640),
}


def export(name: str, folder: Path, seeded: bool, dynamo: bool) -> None:
    build, height, width = MODELS[name]
    torch.manual_seed(0)
    model = build(seeded).eval()
    image = torch.randn(1, 3, height, width)
    with torch.no_grad():
        result: Any = model(image)
    outputs = result if isinstance(result, tuple) else (result,)
    names = [f"output{i or ''}" for i in range(len(outputs))]
    np.save(folder / f"{name}.input.npy", image.numpy())
    for output, tensor in zip(names, outputs, strict=True):
        np.save(folder / f"{name}.{output}.npy", tensor.numpy())
    with torch.no_grad():
        torch.onnx.export(
            model,
            (image,),
            str(folder / f"{name}.onnx"),
            input_names=["input"],
            output_names=names,
            opset_version=20 if dynamo else 17,
            dynamo=dynamo,
            external_data=False,
        )
    print(folder / f"{name}.onnx", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=(__doc__ or "").splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(MODELS))
    parser.add_argument("--seeded", action="store_true", help="download no weights")
    parser.add_argument("--dynamo", action="store_true", help="use PyTorch's newer exporter")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(MODELS):
        parser.error(f"no model {', '.join(sorted(unknown))}; choose from {', '.join(MODELS)}")
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name in arguments.names or MODELS:
        export(name, arguments.folder, arguments.seeded, arguments.dynamo)


if __name__ == "__main__":
    main()
