"""Finds people and their keypoints."""

import ctypes
import os
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _abi, models
from ._arrays import check_reach
from ._context import Context, Model
from ._given import describe_given
from ._images import ImageLike, View, many
from ._jobs import Job, in_order
from ._library import FilePath, Handle, absolute, c_text, call, choose, create, lib, options
from ._people import People, Skeleton, Wanted, describe_skeleton
from ._segmenter import Segmenter
from ._tracker import PoseTracker, Subject
from ._video import read_video


def _detail_model(choice: bool | FilePath | None, open_model: str) -> str | None:
    if isinstance(choice, str | os.PathLike):
        return models._reference(choice)
    return open_model if choice else None


def _path(reference: str | None) -> bytes | None:
    return None if reference is None else c_text(models._locate(reference))


class Pose(Model):
    """A pose model. Call it with an image to get the `People` in it.

    Any number of threads may call it at once. It pickles as its name or path and its options.

    Args:
        model: A name from `foveal.models`, which is downloaded on first use, a file or a folder.
            None for hands or faces alone, or for the caller's maps or bodies in `skeleton`.
        device: "auto", "cpu", "cuda", "cuda:N" or a `Context`.
        precision: "auto" (float16 on tensor cores, otherwise float32), "float32", "float16", or
            "bf16" on a CPU that has it.
        weights: The second file of a model that has two, if it does not lie beside the first.
        skeleton: The order of the parts, such as "coco17" or "body25"; by default the model's own.
        max_people: Keep only the best so many.
        tiles: BlazePose: 0 to 4, by default 2. More find smaller people and take longer.
        detector: BlazePose: start from this model's boxes of people in place of the tiles, for
            crowds. A `Segmenter`, or the name or path of one, such as "detr".
        net_resolution: OpenPose's models: the width and height of the network's input, in multiples
            of 16, where -1 follows the image. By default (-1, 368).
        net_dynamic: OpenPose's models: caps a still's -1 side at this times 16:9; 0 for no cap.
        maximize_positives: OpenPose's models: looser thresholds, for more people, true and false.
        keep_maps: OpenPose's models: fill `People.maps`, which is slow.
        hands, face: True adds their keypoints with MediaPipe's models; or give a name or path.
        hand_locator, face_locator: Where to look: by the "body", by a "search" of the whole image
            (MediaPipe's models), or in the squares "given" to each call. For hands in a video,
            "history" also goes by the last frame's.
        keep_masks, keep_world: BlazePose: give `People.mask` and `People.world`.
        threshold: RTMO's least score of a person, or OpenPose's of a part.
        keep_candidates: OpenPose's models: fill `People.candidates`.
        scales, scale_gap: OpenPose's models: average the maps of so many inputs, each smaller by
            this share of the first. By default 1 and 0.25.
        upsampling: OpenPose's models: search the maps enlarged so many times; by default 8.
        hand_net_side, face_net_side: OpenPose's models: the side of a crop; by default 368.
        hand_scales, hand_scale_range: OpenPose's hands: keep the best of so many sizes of each
            square, which span this share of its side. By default 1 and 0.4.
        batch: OpenPose's models: up to so many frames, from threads that call at once, share a run
            of the network. A GPU does more a second, and the last bits depend on timing.
    """

    def __init__(
        self,
        model: FilePath | None = "blazepose",
        *,
        device: str | Context = "auto",
        precision: str = "auto",
        weights: FilePath | None = None,
        skeleton: str | None = None,
        max_people: int | None = None,
        tiles: int | None = None,
        detector: Segmenter | FilePath | None = None,
        net_resolution: tuple[int, int] | None = None,
        net_dynamic: float | None = None,
        maximize_positives: bool = False,
        keep_maps: bool = False,
        hands: bool | FilePath = False,
        face: bool | FilePath = False,
        hand_locator: str = "body",
        face_locator: str = "body",
        keep_masks: bool = False,
        keep_world: bool = False,
        threshold: float | None = None,
        keep_candidates: bool = False,
        scales: int | None = None,
        scale_gap: float | None = None,
        upsampling: float | None = None,
        hand_net_side: int | None = None,
        face_net_side: int | None = None,
        hand_scales: int | None = None,
        hand_scale_range: float | None = None,
        batch: int | None = None,
    ) -> None:
        if model is None and not (hands or face or skeleton):
            raise TypeError("With no model, give hands, face or a skeleton.")
        self._model = None if model is None else models._reference(model)
        self._hands = _detail_model(hands, "blazepose-hands")
        self._face = _detail_model(face, "blazepose-face")
        asked = face, hands, keep_world, keep_masks, keep_maps, keep_candidates
        self._wanted = Wanted(*map(bool, asked))
        if net_resolution is not None and np.shape(net_resolution) != (2,):
            raise TypeError(f"net_resolution is a pair such as (-1, 368), not {net_resolution!r}.")
        net_width, net_height = net_resolution or (None, None)
        self._options: dict[str, Any] = {
            "precision": choose("precision", precision, _abi.PRECISIONS),
            "weights": None if weights is None else c_text(absolute(weights)),
            "skeleton": choose("skeleton", skeleton or "native", _abi.SKELETONS),
            "max_people": max_people,
            "tiles": tiles,
            "net_width": net_width,
            "net_height": net_height,
            "net_dynamic": net_dynamic,
            "maximize_positives": bool(maximize_positives),
            "keep_maps": bool(keep_maps),
            "hand_locator": choose("hand_locator", hand_locator, _abi.LOCATORS),
            "face_locator": choose("face_locator", face_locator, _abi.LOCATORS),
            "keep_masks": bool(keep_masks),
            "keep_world": bool(keep_world),
            "keep_candidates": bool(keep_candidates),
            "threshold": threshold,
            "scales": scales,
            "scale_gap": scale_gap,
            "upsampling": upsampling,
            "hand_net_side": hand_net_side,
            "face_net_side": face_net_side,
            "hand_scales": hand_scales,
            "hand_scale_range": hand_scale_range,
            "batch": batch,
        }
        if not (detector is None or isinstance(detector, Segmenter)):
            detector = Segmenter(detector, device=device, precision=precision, boxes_only=True)
        self._detector = detector
        super().__init__(device)

    def _open(self) -> Handle:
        details = {"hand_model": _path(self._hands), "face_model": _path(self._face)}
        filled = options(_abi.fv_pose_options, **self._options, **details)
        detector = self._detector._handle() if self._detector else None
        filled.detector = detector._as_parameter_ if detector else None

        def free(pose: int, _outlives_it: Handle | None = detector) -> None:
            lib.fv_pose_free(pose)

        context, path = self.context._handle(), _path(self._model)
        return create(lib.fv_pose_open, free, context, path, filled)

    @property
    def skeleton(self) -> Skeleton:
        """The order in which parts come."""
        return describe_skeleton(lib.fv_pose_skeleton(self._handle()))

    def _prepare(self, image: ImageLike, format: str | None) -> tuple[View, Handle]:
        view = View(image, format)
        check_reach(self, view.place)
        return view, Handle(lib.fv_people_free, lib.fv_people_create())

    def __call__(
        self,
        image: ImageLike,
        *,
        format: str | None = None,
        face_squares: ArrayLike | None = None,
        hand_squares: ArrayLike | None = None,
        bodies: ArrayLike | None = None,
        maps: ArrayLike | None = None,
    ) -> People:
        """Finds the people in a still.

        Args:
            image: A path, a Pillow image, an array or tensor on the host or GPU, or a `Frame`.
            format: As for `Frame`. Give "bgr" for OpenCV's arrays.
            face_squares, hand_squares: For the locator "given", shaped as in `People`. A side of 0
                is none, and people with no body are added for squares beyond the bodies.
            bodies: Keypoints in this model's `skeleton`, which are used instead of a search.
            maps: An OpenPose network's output, (channels, height, width), to find the people in.
        """
        pose = self._handle()
        view, found = self._prepare(image, format)
        given = describe_given(pose, face_squares, hand_squares, bodies, maps)
        call(lib.fv_pose_detect_given, pose, view.image, given, found)
        return People(found, self._wanted, view, image, format)

    def submit(self, image: ImageLike, *, format: str | None = None) -> Job[People]:
        """Starts the same in the background."""
        pose = self._handle()
        view, found = self._prepare(image, format)
        arguments = pose, view.image, 1, ctypes.c_void_p(found._as_parameter_)
        return Job(
            lib.fv_pose_submit, arguments, lambda: People(found, self._wanted, view, image, format)
        )

    def map(self, images: Iterable[ImageLike], *, format: str | None = None) -> Iterator[People]:
        """The people of each still, in order. Only four, or two batches, are in flight at once."""
        batch = self._options.get("batch") or 1
        return in_order(lambda image: self.submit(image, format=format), many(images), batch)

    def tracker(
        self,
        *,
        ids: bool = False,
        patience: float | None = None,
        skip: int = 0,
        smooth: bool | float = False,
        person: Subject | None = None,
    ) -> PoseTracker:
        """For the frames of one video or camera, one at a time. The options are `track`'s."""
        return PoseTracker(
            self, ids=ids, patience=patience, skip=skip, smooth=smooth, person=person
        )

    def track(
        self,
        video: FilePath | Iterable[ImageLike],
        *,
        format: str | None = None,
        ids: bool = False,
        patience: float | None = None,
        skip: int = 0,
        smooth: bool | float = False,
        person: Subject | None = None,
    ) -> Iterator[People]:
        """The people of each frame of a video: its frames, or a path for `read_video`.

        Args:
            ids: Fill `People.ids`. Each of the other options does so too.
            patience: The seconds for which someone unseen keeps their id; by default 1.5.
            skip: After each search, carry people through so many frames by optical flow.
            smooth: Steady the keypoints, and mend swaps of left and right. A number is the seconds
                that count on each side of a frame; True is 0.15. It reads 15 to 60 frames ahead.
            person: Keep one subject: "largest", an id, or whoever is at the pixel (x, y).
        """
        live = isinstance(video, str) and "://" in video
        tracker = PoseTracker(
            self, ids=ids, patience=patience, skip=skip, smooth=smooth, person=person, _live=live
        )
        frames = read_video(video) if isinstance(video, str | os.PathLike) else video
        return tracker._run(frames, format)

    def __repr__(self) -> str:
        return f"<foveal.Pose: {self._model} on {self.context.description}>"
