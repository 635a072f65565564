"""Finds objects, with their boxes and their masks or keypoints."""

import ctypes
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from . import _abi, _configs, models
from ._arrays import check_reach
from ._context import Context, Model
from ._errors import ArgumentError
from ._images import ImageLike, View, many
from ._instances import Instances, Traits, read_traits
from ._jobs import Job, in_order
from ._library import FilePath, Handle, c_text, call, choose, create, lib, options


class Segmenter(Model):
    """Mask, Faster or Keypoint R-CNN, or DETR. Call it with an image to get its `Instances`.

    Any number of threads may call it at once. It pickles as its name or path and its options.

    Args:
        model: A name from `foveal.models`, which is downloaded on first use, a checkpoint or its
            folder. By default the weights that `config` names, or else "maskrcnn".
        device: "auto", "cpu", "cuda", "cuda:N" or a `Context`.
        precision: "auto" (float16 on tensor cores, otherwise float32), "float32", "float16", or
            "bf16" on a CPU that has it.
        config: A YAML file of maskrcnn-benchmark or detectron2, or a dict of what it holds.
        settings: Keys of such a file and their values, which win over it.
        names: The classes' names, or a file with one on each line. By default COCO's, if they fit.
        threshold: Keep scores above this. By default the model's own, which for R-CNN is 0.05.
        min_size, max_size: The picture's short side is scaled to the first, unless the long side
            would pass the second. Smaller is quicker, and misses small objects.
        max_instances: Keep only the best so many.
        boxes_only: Skip masks and keypoints, which is quicker.
    """

    def __init__(
        self,
        model: FilePath | None = None,
        *,
        device: str | Context = "auto",
        precision: str = "auto",
        config: FilePath | Mapping[str, object] | None = None,
        settings: Mapping[str, object] | None = None,
        names: FilePath | Iterable[str] | None = None,
        threshold: float | None = None,
        min_size: int | None = None,
        max_size: int | None = None,
        max_instances: int | None = None,
        boxes_only: bool = False,
    ) -> None:
        if isinstance(config, str | os.PathLike):
            config = dict(_configs.read_config(config))
        self._settings = _configs.spell_out(config or {}) + _configs.spell_out(settings or {})
        if model is None:
            model = _configs.weights_named_in(self._settings) or "maskrcnn"
        self._model = models._reference(model)
        if (listed := models._find(self._model)) and listed.job != "segment":
            raise ArgumentError(
                f"{listed.name} is not a detector of objects: its job is {listed.job!r}. Name one "
                "whose job is 'segment' in foveal.models.available()."
            )
        if isinstance(names, str | os.PathLike):
            names = _configs.read_names(names)
        self._names = None if names is None else _configs.listed_names(names)
        self._options: dict[str, Any] = {
            "precision": choose("precision", precision, _abi.PRECISIONS),
            "threshold": threshold,
            "min_size": min_size,
            "max_size": max_size,
            "max_instances": max_instances,
            "boxes_only": bool(boxes_only),
            "is_config": config is not None,
        }
        super().__init__(device)

    def _open(self) -> Handle:
        path = models._locate(self._model)
        names = [c_text(name) for name in self._names or ()]
        settings = [_abi.fv_setting(c_text(key), c_text(value)) for key, value in self._settings]
        filled = options(
            _abi.fv_segment_options,
            **self._options,
            settings=(_abi.fv_setting * len(settings))(*settings),
            setting_count=len(settings),
            names=(ctypes.c_char_p * len(names))(*names),
            name_count=len(names),
        )
        context = self.context._handle()
        opened = create(lib.fv_segmenter_open, lib.fv_segmenter_free, context, c_text(path), filled)
        self._traits: Traits = read_traits(opened, self._options["threshold"] is not None)
        return opened

    @property
    def family(self) -> str:
        """Whose rules it runs by, such as "maskrcnn-benchmark", "torchvision" or "detr"."""
        return str(lib.fv_segmenter_describe(self._handle()).contents.family.decode())

    @property
    def report(self) -> str:
        """The network that was found, what was assumed about it, and the tensors not used."""
        report = lib.fv_segmenter_describe(self._handle()).contents.report
        return str(report, errors="replace")

    @property
    def names(self) -> tuple[str, ...]:
        """The name of each label."""
        return self._traits.names

    def _prepare(self, image: ImageLike, format: str | None) -> tuple[View, Handle]:
        view = View(image, format)
        check_reach(self, view.place)
        return view, Handle(lib.fv_instances_free, lib.fv_instances_create())

    def __call__(self, image: ImageLike, *, format: str | None = None) -> Instances:
        """Finds the objects in a picture.

        Args:
            image: A path, a Pillow image, an array or tensor on the host or GPU, or a `Frame`.
            format: As for `Frame`. Give "bgr" for OpenCV's arrays.
        """
        segmenter = self._handle()
        view, found = self._prepare(image, format)
        call(lib.fv_segmenter_detect, segmenter, view.image, found)
        return Instances(found, self._traits, view, image, format)

    def submit(self, image: ImageLike, *, format: str | None = None) -> Job[Instances]:
        """Starts the same in the background."""
        segmenter = self._handle()
        view, found = self._prepare(image, format)
        return Job(
            lib.fv_segmenter_submit,
            (segmenter, view.image, 1, ctypes.c_void_p(found._as_parameter_)),
            lambda: Instances(found, self._traits, view, image, format),
        )

    def map(self, images: Iterable[ImageLike], *, format: str | None = None) -> Iterator[Instances]:
        """The objects of each picture, in order. Four are in flight at once, in bounded memory."""
        return in_order(lambda image: self.submit(image, format=format), many(images))

    def __repr__(self) -> str:
        return f"<foveal.Segmenter: {self._model} on {self.context.description}>"
