"""Where the jobs find their programs and data, and the models that are made for them."""

from __future__ import annotations

import importlib.util
from dataclasses import dataclass
from pathlib import Path

import export_models
from caffe_nets import Net

PHOTO = Path(__file__).resolve().parents[2] / "samples/astronaut.jpg"


class Missing(Exception):
    """A job cannot run on this machine."""


def is_installed(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


@dataclass
class Inputs:
    build: Path
    shared_folder: Path
    models: Path  # keeps what is made, for later runs

    @property
    def program(self) -> str:
        return str(self.build / "bin/foveal")

    def tool(self, name: str) -> str:
        return str(self.build / "bench" / name)

    def shared(self, name: str) -> Path:
        if not (path := self.shared_folder / "pose" / name).exists():
            raise Missing(f"it needs pose/{name} in $FOVEAL_SHARED")
        return path

    def prototxt(self, name: str) -> Path:
        return self.shared(f"nets/{name}.prototxt")

    def folder(self, name: str) -> Path:
        (path := self.models / name).mkdir(parents=True, exist_ok=True)
        return path

    def caffemodel(self, name: str) -> Path:
        if not (path := self.folder(name) / "seeded.caffemodel").exists():
            Net(self.prototxt(name)).write_caffemodel(path)
        return path

    def exported(self, name: str) -> Path:
        if not (path := self.folder("exported") / f"{name}.onnx").exists():
            export_models.export(name, path.parent, seeded=True, dynamo=False)
        return path
