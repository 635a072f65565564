"""People in 3-D, from several calibrated cameras."""

import ctypes
import math
import os
import threading
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _abi
from ._arrays import array_at
from ._cameras import Camera, read_cameras
from ._context import Reopenable
from ._errors import ArgumentError, Error
from ._given import _people_of
from ._library import FilePath, Handle, call, choose, lib, options
from ._people import People, Skeleton, describe_part_set, describe_skeleton
from ._results import Rows

_PADDING = 16  # encoders round a side up to a multiple of this


class Scene(Rows):
    """The people of one instant, in the order of their ids. It acts as the array `keypoints`.

    Attributes:
        keypoints: (people, parts, 4) of float32: x, y and z in metres, and a score. A part that was
            not found is all zeros.
        ids: (people,) of int64. They count from 0.
        views: (people, cameras) of int32: which of each view's people this is, or -1.
        errors: (people,): the mean distance in pixels from the keypoints that made the body.
        face: (people, 70, 4), or None if no view has a face.
        left_hand, right_hand: (people, 21, 4), likewise.
        skeleton: The order of the parts.
    """

    _ARRAYS = "keypoints", "ids", "views", "errors", "face", "left_hand", "right_hand"
    keypoints: NDArray[np.float32]
    face: NDArray[np.float32] | None = None
    left_hand: NDArray[np.float32] | None = None
    right_hand: NDArray[np.float32] | None = None

    def __init__(self, found: Handle, camera_count: int, details: Iterable[str]) -> None:
        people = range(lib.fv_scene_count(found))

        def points(name: str, order: Skeleton) -> NDArray[np.float32]:
            everyones = np.zeros((len(people), len(order.parts), 4), np.float32)
            for person, own in enumerate(everyones):
                if first := lib.fv_scene_parts(found, person, _abi.PART_SETS[name]):
                    own[:] = array_at(first, own.shape, own.dtype, found)
            return everyones

        self.skeleton = describe_skeleton(lib.fv_scene_skeleton(found))
        self.keypoints = points("body", self.skeleton)
        self.ids = np.array([lib.fv_scene_id(found, i) for i in people], np.int64)
        self.errors = np.array([lib.fv_scene_error(found, i) for i in people], np.float32)
        matches = [lib.fv_scene_match(found, i, k) for i in people for k in range(camera_count)]
        self.views = np.array(matches, np.int32).reshape(-1, camera_count)
        for name in details:
            setattr(self, name, points(name, describe_part_set(name)))

    def __repr__(self) -> str:
        return f"<foveal.Scene: {len(self)} in 3-D, as {self.skeleton.name}>"


def _numbers(values: ArrayLike, name: str, shape: tuple[int, int]) -> NDArray[np.float64]:
    array = np.ascontiguousarray(values, np.float64)
    if array.shape != shape:
        raise ArgumentError(f"The {name} have shape {array.shape}. Give {shape}.")
    return array


def _add_camera(rig: Handle, camera: Camera) -> None:
    lens = _numbers(camera.intrinsics, "intrinsics", (3, 3))
    place = _numbers(camera.extrinsics, "extrinsics", (3, 4))
    bends = np.ascontiguousarray(camera.distortion, np.float64)
    addresses = (array.ctypes.data for array in (lens, place, bends))
    call(lib.fv_rig_add_camera, rig, *addresses, bends.size)


def _check_size(people: People, camera: Camera, number: int) -> None:
    size = people.width, people.height
    if camera.size and np.abs(np.subtract(size, camera.size)).max() >= _PADDING:
        raise ArgumentError(
            f"View {number} is {size[0]}x{size[1]}, but its camera was calibrated at "
            f"{camera.size[0]}x{camera.size[1]}. Check the order of the views, and calibrate at "
            "the size that you record."
        )


def _within_picture(people: People, points: NDArray[np.float32]) -> NDArray[np.float32]:
    inside = (points[..., :2] >= -0.5) & (points[..., :2] <= (people.width, people.height))
    return np.where(inside.all(-1, keepdims=True), points, np.float32(0))


def _pack(people: People) -> Handle:
    skeleton = _abi.SKELETONS.get(people.skeleton.name)
    if not skeleton:
        raise ArgumentError("People are matched across views by their bodies. Use a body model.")
    packed = _people_of(_within_picture(people, people.keypoints), skeleton)
    for name, everyones in people._details().items():
        for person, points in enumerate(_within_picture(people, everyones)):
            room = lib.fv_people_edit(packed, person, _abi.PART_SETS[name])
            ctypes.memmove(room, points.tobytes(), points.nbytes)
    return packed


class _Triangulation(Handle):
    __slots__ = ("lock", "scene")

    def __init__(self, settings: dict[str, float | None]) -> None:
        made = ctypes.c_void_p()
        call(lib.fv_rig_create, options(_abi.fv_rig_options, **settings), made)
        super().__init__(lib.fv_rig_free, made.value)
        self.lock = threading.Lock()
        self.scene = Handle(lib.fv_scene_free, lib.fv_scene_create())


class Rig(Reopenable):
    """Call it with what each camera saw at one instant after another. It remembers whom it has
    seen, so make one for each recording. In another process it starts afresh.

    Args:
        cameras: A folder of camera files, which are taken in the order of their names, or Cameras.
        min_score: Keypoints that score less are not used. Default 0.3.
        min_views: How many views must agree on a point. Default 2.
        patience: The seconds for which someone unseen keeps their id. Default 1.5.
    """

    def __init__(
        self,
        cameras: FilePath | Iterable[Camera],
        *,
        min_score: float | None = None,
        min_views: int | None = None,
        patience: float | None = None,
    ) -> None:
        if isinstance(cameras, str | os.PathLike):
            cameras = read_cameras(cameras)
        self.cameras: tuple[Camera, ...] = tuple(cameras)
        self._settings = {"min_score": min_score, "min_views": min_views, "patience": patience}
        self._handle()

    def _open(self) -> Handle:
        rig = _Triangulation(self._settings)
        for number, camera in enumerate(self.cameras):
            if not isinstance(camera, Camera):
                raise TypeError(f"A rig takes a folder or Cameras, not {type(camera).__name__}.")
            try:
                _add_camera(rig, camera)
            except Error as cause:
                raise type(cause)(f"Camera {camera.name or number}: {cause}") from None
        return rig

    def __call__(
        self,
        views: Sequence[People | ArrayLike | None],
        *,
        time: float | None = None,
        skeleton: str | None = None,
    ) -> Scene:
        """Matches the people of the views, and places them.

        Args:
            views: For each camera its People, an array of (people, parts, 3), or None.
            time: In seconds. By default that of the first People, or else 1/30 s after the last.
            skeleton: The order of the arrays' parts, such as "body25".
        """
        packed: list[Handle | None] = []
        for number, view in enumerate(views):
            if isinstance(view, People):
                if number < len(self.cameras):
                    _check_size(view, self.cameras[number], number)
                packed.append(_pack(view))
            elif view is None:
                packed.append(None)
            else:
                packed.append(_people_of(view, choose("skeleton", skeleton, _abi.SKELETONS)))
        found = [view for view in views if isinstance(view, People)]
        if time is None:
            time = found[0].time if found else math.nan
        addresses = (ctypes.c_void_p * len(packed))(
            *(p._as_parameter_ if p else None for p in packed)
        )
        rig = self._handle()
        assert isinstance(rig, _Triangulation)
        with rig.lock:
            call(lib.fv_rig_triangulate, rig, addresses, len(packed), time, rig.scene)
            return Scene(rig.scene, len(packed), {name for p in found for name in p._details()})
