"""A model with its files, for nodes that have neither the driver's disk nor the internet."""

import copy
import os
import pickle
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from .. import _abi, models
from .._context import Context
from .._errors import file_error
from .._library import FilePath
from ._listing import is_media
from ._schema import AnyModel

_CAFFE = ".prototxt", ".caffemodel"
_CONFIGS = "config.json", "preprocessor_config.json"


def _belongs_to(model: Path, other: Path) -> bool:
    """Whether the library may read `other`, which lies beside `model`."""
    kind, its_kind = model.suffix.lower(), other.suffix.lower()
    if kind in _CAFFE:
        return its_kind in _CAFFE
    if kind == ".tflite":
        return its_kind == kind
    if kind == ".onnx":  # exporters name the external data after the model
        return other.name.startswith(model.stem) and its_kind != kind
    return other.name in _CONFIGS


def _files_of(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        yield from (p for p in path.parent.iterdir() if _belongs_to(path, p) and p.is_file())
        return
    met = set()
    for folder, inner, names in os.walk(path, followlinks=True):
        met.add(os.path.realpath(folder))
        inner[:] = (
            n for n in inner if n[0] != "." and os.path.realpath(Path(folder, n)) not in met
        )
        files = (Path(folder, name) for name in names if name[0] != "." and not is_media(name))
        yield from filter(Path.is_file, files)


def _plain(path: FilePath) -> str:
    """With no `..`, which would lead out of a node's folder. The file's own name may matter."""
    folder, name = os.path.split(path)
    return os.path.realpath(path) if name in ("", ".", "..") else f"{Path(folder).resolve() / name}"


def _moved(model: Any, move: Callable[[str], str], device: Context | str) -> Any:
    """An unopened copy on `device`, with each name or path replaced."""
    moved = copy.copy(model)
    moved._device, moved._options = device, dict(model._options)
    for name in "_model", "_hands", "_face":
        if reference := getattr(model, name, None):
            setattr(moved, name, move(reference))
    if weights := model._options.get("weights"):
        moved._options["weights"] = os.fsencode(move(os.fsdecode(weights)))
    if detector := getattr(model, "_detector", None):
        moved._detector = _moved(detector, move, device)
    return moved


class Parcel:
    """It pickles without the files' bytes, which `contents` gives."""

    def __init__(self, model: AnyModel) -> None:
        self._paths: list[str] = []

        def note(reference: str) -> str:
            self._paths.append(_plain(models._locate(reference)))
            return self._paths[-1]

        self._model = pickle.dumps(_moved(model, note, "cpu"))
        self._context = model.context

    def contents(self) -> dict[str, bytes]:
        try:
            return {str(f): f.read_bytes() for path in self._paths for f in _files_of(Path(path))}
        except OSError as cause:
            raise file_error(cause.filename, cause, "The model's files go to each node.") from None

    def open(self, device: str, threads: int, root: str = "") -> AnyModel:
        """The model, from the driver's files or from those that `unpack` wrote below `root`."""
        context = copy.copy(self._context)
        chosen = {"device": _abi.DEVICES[device], "cuda_index": 0, "threads": threads}
        context._options = {**context._options, **chosen}
        model: AnyModel = _moved(pickle.loads(self._model), lambda path: root + path, context)
        model._handle()
        return model


def unpack(contents: dict[str, bytes], root: str) -> None:
    for path, content in contents.items():
        (file := Path(root + path)).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
