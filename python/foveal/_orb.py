"""Finds ORB keypoints and describes them."""

import ctypes
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal, overload

from numpy.typing import ArrayLike

from . import _abi, _buffers
from ._arrays import HOST, Place, check_reach, to_host
from ._context import Context, Model
from ._errors import ArgumentError
from ._features import DeviceFeatures, FeatureBuffers, Features, given_keypoints
from ._images import Frame, ImageLike, Pixels, View, many
from ._jobs import Job, in_order
from ._library import Handle, call, choose, create, lib, options
from ._masks import mask_view, one_each

_Inputs = tuple[View, View | None]
_ImagePointer = ctypes.POINTER(_abi.fv_image)
_FIRST_CAPACITY = 1 << 16


def _c_batch(inputs: Sequence[_Inputs]) -> tuple[Any, Any, int]:
    """The arrays hold on to `inputs`."""
    images = (_abi.fv_image * len(inputs))(*(view.image for view, _ in inputs))
    pointers = (
        _ImagePointer() if mask is None else _ImagePointer(mask.image) for _, mask in inputs
    )
    masks = (_ImagePointer * len(inputs))(*pointers)
    images.borrowed = inputs  # type: ignore[attr-defined]
    return images, masks, len(inputs)


def _as_a_stream(results: Iterator[Features]) -> Iterator[Features]:
    for number, features in enumerate(results):
        features.frame = number if isinstance(features._image, Frame) else 0
        yield features
        features._let_go_of_image()


class ORB(Model):
    """An ORB detector. Call it with an image to get its `Features`, the same as OpenCV's.

    Making one is cheap. Any number of threads may call it at once, and it pickles as its options.

    Args:
        features: How many to aim for. Ties all stay, so there may be more.
        scale_factor: Between the levels of the pyramid; above 1.
        levels: 1 to 64.
        edge_threshold: Pixels at each level's edge that hold no keypoint.
        first_level: The image's own level. Those before it are enlarged.
        wta_k: How many samples each comparison has: 2, 3 or 4.
        score: "harris" or "fast".
        patch_size: 2 to 255.
        fast_threshold: 0 to 255.
        spread: Use ORB-SLAM3's extractor, which spreads points evenly.
        fallback_threshold: With `spread`, for cells that hold no corner.
        hard_cap: Never give more than `features`.
        unbiased: Report where points truly are. OpenCV's are up to 3 pixels off on coarse levels.
        keep_order: `describe` keeps every point, in the caller's order. Otherwise it drops those
            near the edge and sorts the rest by octave, as OpenCV does.
        device: "auto", "cpu", "cuda", "cuda:N" or a `Context`.
    """

    def __init__(
        self,
        features: int = 500,
        *,
        scale_factor: float = 1.2,
        levels: int = 8,
        edge_threshold: int = 31,
        first_level: int = 0,
        wta_k: int = 2,
        score: str = "harris",
        patch_size: int = 31,
        fast_threshold: int = 20,
        spread: bool = False,
        fallback_threshold: int = 7,
        hard_cap: bool = False,
        unbiased: bool = False,
        keep_order: bool = False,
        device: str | Context = "auto",
    ) -> None:
        self._options: dict[str, Any] = {
            "features": features,
            "scale_factor": scale_factor,
            "levels": levels,
            "edge_threshold": edge_threshold,
            "first_level": first_level,
            "wta_k": wta_k,
            "score": choose("score", score, _abi.ORB_SCORES),
            "patch_size": patch_size,
            "fast_threshold": fast_threshold,
            "spread": bool(spread),
            "fallback_threshold": fallback_threshold,
            "hard_cap": bool(hard_cap),
            "unbiased": bool(unbiased),
            "keep_order": bool(keep_order),
        }
        self._norm = "hamming" if wta_k == 2 else "hamming2"
        super().__init__(device)

    def _open(self) -> Handle:
        filled = options(_abi.fv_orb_options, **self._options)
        return create(lib.fv_orb_create, lib.fv_orb_free, self.context._handle(), filled)

    def _views(self, image: ImageLike, mask: Pixels | None, format: str | None) -> _Inputs:
        view = View(image, format)
        check_reach(self, view.place)
        if mask is None:
            return view, None
        allowed = mask_view(mask)
        check_reach(self, allowed.place)
        return view, allowed

    def _find(
        self, image: ImageLike, mask: Pixels | None, format: str | None, described: bool
    ) -> Features:
        orb, function = self._handle(), lib.fv_orb_extract if described else lib.fv_orb_detect
        view, allowed = self._views(image, mask, format)
        found = Handle(lib.fv_features_free, lib.fv_features_create())
        call(function, orb, view.image, allowed and allowed.image, found)
        return Features(view, image, format, self._norm)._take(found, described)

    def _find_on_device(
        self, image: ImageLike, mask: Pixels | None, format: str | None
    ) -> DeviceFeatures:
        if (context := self.context).device == "cpu":
            raise ArgumentError(
                f"on_device needs a GPU, but ORB runs on {context.description}. "
                f"{context.fallback_reason or 'Give device=cuda.'}"
            )
        view, allowed = self._views(image, mask, format)
        place = Place(_abi.MEMORY_DEVICE, context._options["cuda_index"], view.place.stream)
        capacity = min(self._options["features"] * 9 // 8 + 64, _FIRST_CAPACITY)
        while True:  # ties have no bound
            buffers = _buffers.allocate(capacity, place)
            batch = _c_batch([(view, allowed)])
            call(lib.fv_orb_enqueue, self._handle(), *batch, buffers.for_c(), place.stream)
            count, overflow = to_host(buffers.counts, place)
            if not overflow:
                break
            capacity *= 4
        assert buffers.descriptors is not None
        blank = Features(view, image, format, self._norm)
        return DeviceFeatures(blank, buffers.table[:count], buffers.descriptors[:count], place.gpu)

    @overload
    def __call__(
        self,
        image: ImageLike,
        mask: Pixels | None = None,
        *,
        format: str | None = None,
        on_device: Literal[False] = False,
    ) -> Features: ...

    @overload
    def __call__(
        self,
        image: ImageLike,
        mask: Pixels | None = None,
        *,
        format: str | None = None,
        on_device: Literal[True],
    ) -> DeviceFeatures: ...

    def __call__(
        self,
        image: ImageLike,
        mask: Pixels | None = None,
        *,
        format: str | None = None,
        on_device: bool = False,
    ) -> Features | DeviceFeatures:
        """Finds keypoints and describes them, in order of octave, then y, then x.

        Args:
            image: A path, a Pillow image, an array or tensor on the host or GPU, or a `Frame`.
            mask: Of the image's size, and not zero where keypoints may be.
            format: As for `Frame`. Give "bgr" for OpenCV's arrays.
            on_device: Leave the result on the GPU.
        """
        if on_device:
            return self._find_on_device(image, mask, format)
        return self._find(image, mask, format, True)

    def detect(
        self, image: ImageLike, mask: Pixels | None = None, *, format: str | None = None
    ) -> Features:
        """The same keypoints, with no descriptors."""
        return self._find(image, mask, format, False)

    def describe(
        self, image: ImageLike, keypoints: ArrayLike | DeviceFeatures, *, format: str | None = None
    ) -> Features:
        """Describes the caller's points by their position, angle and octave. See `keep_order`.

        Args:
            keypoints: `Features`, an array like its `keypoints`, or (n, 2) of x and y, which are
                described upright on the first level.
        """
        orb, (view, _) = self._handle(), self._views(image, None, format)
        table = given_keypoints(keypoints, self._options["patch_size"])
        found = Handle(lib.fv_features_free, lib.fv_features_create())
        call(lib.fv_orb_describe, orb, view.image, table.ctypes.data, len(table), found)
        return Features(view, image, format, self._norm)._take(found)

    def _start(
        self, images: Sequence[ImageLike], masks: Sequence[Pixels | None], format: str | None
    ) -> tuple[tuple[object, ...], Callable[[], list[Features]]]:
        """The arguments of fv_orb_submit, and what collects its results."""
        inputs = [self._views(*pair, format) for pair in zip(images, masks, strict=True)]
        found = [Handle(lib.fv_features_free, lib.fv_features_create()) for _ in inputs]
        addresses = (ctypes.c_void_p * len(found))(*(each._as_parameter_ for each in found))

        def collect() -> list[Features]:
            triples = zip(inputs, images, found, strict=True)
            return [Features(v, im, format, self._norm)._take(f) for (v, _), im, f in triples]

        return (self._handle(), *_c_batch(inputs), addresses), collect

    def submit(
        self, image: ImageLike, mask: Pixels | None = None, *, format: str | None = None
    ) -> Job[Features]:
        """Starts a call in the background."""
        arguments, collect = self._start([image], [mask], format)
        return Job(lib.fv_orb_submit, arguments, lambda: collect()[0])

    def batch(
        self,
        images: Iterable[ImageLike],
        masks: Pixels | Sequence[Pixels | None] | None = None,
        *,
        format: str | None = None,
    ) -> list[Features]:
        """The features of images of any sizes, such as one from each camera, found as one job.

        Args:
            masks: One mask for all, or a list with a mask or None for each image.
        """
        images = list(many(images))
        return Job(
            lib.fv_orb_submit, *self._start(images, one_each(masks, len(images)), format)
        ).result()

    def map(
        self, images: Iterable[ImageLike], mask: Pixels | None = None, *, format: str | None = None
    ) -> Iterator[Features]:
        """The features of each image, or each frame of `read_video`, in order.

        Four are in flight at once. Earlier results do not keep their pixels alive.
        """
        results = in_order(lambda image: self.submit(image, mask, format=format), many(images))
        return _as_a_stream(results)

    def enqueue(
        self,
        image: ImageLike,
        buffers: FeatureBuffers,
        mask: Pixels | None = None,
        *,
        format: str | None = None,
    ) -> None:
        """Queues the work on the caller's stream, and neither waits nor allocates.

        Keep GPU and pinned inputs, and `buffers`, until the stream has got past it. On the CPU the
        buffers are in host memory, and full on return.
        """
        filled = _buffers.borrow_buffers(buffers)
        check_reach(self, filled.place)
        if filled.place is HOST and (device := self.context.device) != "cpu":
            raise ArgumentError(f"The buffers are on the host. Give tensors on {device}.")
        batch = _c_batch([self._views(image, mask, format)])
        call(lib.fv_orb_enqueue, self._handle(), *batch, filled.for_c(), filled.place.stream)

    def __repr__(self) -> str:
        return f"<foveal.ORB: {self._options['features']} features on {self.context.description}>"
