"""Finds people and their keypoints."""

import ctypes
import os
import threading
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from . import _abi, models
from ._arrays import check_reach
from ._context import Context, Model, Reopenable
from ._images import ImageLike, View, many
from ._jobs import Job, in_order
from ._library import FilePath, Handle, absolute, c_text, call, choose, create, lib, options
from ._people import People, Skeleton, describe_skeleton
from ._video import read_video


class Pose(Model):
    """A pose model. Call it with an image to get the `People` in it.

    Any number of threads may call it at once. It pickles as its name or path and its options.

    Args:
        model: A name from `foveal.models`, which is downloaded on first use, a file or a folder.
        device: "auto", "cpu", "cuda", "cuda:N" or a `Context`.
        precision: "auto" (float16 on tensor cores, otherwise float32), "float32" or "float16".
        weights: The second file of a model that has two, if it does not lie beside the first.
        skeleton: The order of the parts, such as "coco17" or "body25"; by default the model's own.
        max_people: Keep only the best so many.
        tiles: BlazePose: 0 to 4, by default 2. More find smaller people and take longer.
        net_resolution: OpenPose's models: the width and height of the network's input, in multiples
            of 16, where -1 follows the image. By default (-1, 368).
        net_dynamic: OpenPose's models: caps a still's -1 side at this times 16:9; 0 for no cap.
        maximize_positives: OpenPose's models: looser thresholds, for more people, true and false.
        keep_maps: OpenPose's models: fill `People.maps`, which is slow.
    """

    def __init__(
        self,
        model: FilePath = "blazepose",
        *,
        device: str | Context = "auto",
        precision: str = "auto",
        weights: FilePath | None = None,
        skeleton: str | None = None,
        max_people: int | None = None,
        tiles: int | None = None,
        net_resolution: tuple[int, int] | None = None,
        net_dynamic: float | None = None,
        maximize_positives: bool = False,
        keep_maps: bool = False,
    ) -> None:
        self._model = models._reference(model)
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
        }
        super().__init__(device)

    def _open(self) -> Handle:
        filled = options(_abi.fv_pose_options, **self._options)
        context, path = self.context._handle(), c_text(models._locate(self._model))
        return create(lib.fv_pose_open, lib.fv_pose_free, context, path, filled)

    @property
    def skeleton(self) -> Skeleton:
        """The order in which parts come."""
        return describe_skeleton(lib.fv_pose_skeleton(self._handle()))

    def _prepare(self, image: ImageLike, format: str | None) -> tuple[View, Handle]:
        view = View(image, format)
        check_reach(self, view.place)
        return view, Handle(lib.fv_people_free, lib.fv_people_create())

    def __call__(self, image: ImageLike, *, format: str | None = None) -> People:
        """Finds the people in a still.

        Args:
            image: A path, a Pillow image, an array or tensor on the host or GPU, or a `Frame`.
            format: As for `Frame`. Give "bgr" for OpenCV's arrays.
        """
        pose = self._handle()
        view, found = self._prepare(image, format)
        call(lib.fv_pose_detect, pose, view.image, found)
        return People(found, view, image, format)

    def submit(self, image: ImageLike, *, format: str | None = None) -> Job[People]:
        """Starts the same in the background."""
        pose = self._handle()
        view, found = self._prepare(image, format)
        arguments = pose, view.image, 1, ctypes.c_void_p(found._as_parameter_)
        return Job(lib.fv_pose_submit, arguments, lambda: People(found, view, image, format))

    def map(self, images: Iterable[ImageLike], *, format: str | None = None) -> Iterator[People]:
        """The people of each still, in order. Four are in flight at once, in bounded memory."""
        return in_order(lambda image: self.submit(image, format=format), many(images))

    def tracker(self) -> "PoseTracker":
        """For the frames of one video."""
        return PoseTracker(self)

    def track(
        self, video: FilePath | Iterable[ImageLike], *, format: str | None = None
    ) -> Iterator[People]:
        """The people of each frame of a video: its frames, or a path for `read_video`."""
        tracker = self.tracker()
        frames = read_video(video) if isinstance(video, str | os.PathLike) else video
        return (tracker(frame, format=format) for frame in frames)

    def __repr__(self) -> str:
        return f"<foveal.Pose: {self._model} on {self.context.description}>"


class _Following(Handle):
    """A C tracker, the model that it points to, and its lock, all of one process."""

    __slots__ = ("latest", "lock", "pose")

    def __init__(self, pose: Handle) -> None:
        made = ctypes.c_void_p()
        call(lib.fv_pose_tracker_create, pose, made)
        super().__init__(lib.fv_pose_tracker_free, made.value)
        self.pose, self.lock = pose, threading.Lock()
        self.latest: object = None


class PoseTracker(Reopenable):
    """Call it with the frames of one video, in order. BlazePose then follows each person from the
    last frame, which is far quicker than searching. In another process it starts with a search."""

    def __init__(self, pose: Pose) -> None:
        self._pose, self._frames = pose, 0
        self._handle()

    def _open(self) -> Handle:
        return _Following(self._pose._handle())

    def __call__(self, frame: ImageLike, *, format: str | None = None) -> People:
        """Finds the people in the next frame. A `Frame` can tell its time."""
        following = self._handle()
        assert isinstance(following, _Following)
        view, found = self._pose._prepare(frame, format)
        with following.lock:
            call(lib.fv_pose_tracker_next, following, view.image, found)
            people = People(found, view, frame, format)
            people.frame, following.latest = self._frames, frame
            self._frames += 1
        people._let_go_of_image()  # or a list of results would hold the whole video
        return people
