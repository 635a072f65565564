"""ORB features, human poses, instance masks and trained networks, on any CPU or NVIDIA GPU.

import foveal

people = foveal.Pose()("photo.jpg")
people.draw().save("people.jpg")
"""

from . import models
from ._arrays import DeviceArray
from ._builder import Builder
from ._cameras import Camera
from ._context import Context, default_context
from ._errors import (
    ArgumentError,
    CancelledError,
    DeviceError,
    Error,
    FileError,
    FormatError,
    LimitError,
    OutOfMemoryError,
    PrecisionError,
    UnsupportedError,
)
from ._features import DeviceFeatures, FeatureBuffers, Features
from ._flow import Flow, track_points
from ._geometry import Homography, Motion, fit_homography, fit_motion
from ._images import Frame, ImageLike
from ._instances import Instances
from ._jobs import Job
from ._library import build_info
from ._match import Matcher, match
from ._matches import Matches
from ._orb import ORB
from ._people import People, Skeleton
from ._pose import Pose
from ._rig import Rig, Scene
from ._segmenter import Segmenter
from ._session import Session, TensorInfo
from ._table import write_csv
from ._tracker import PoseTracker
from ._video import read_video

__version__ = build_info()["version"]
__all__ = [
    "ArgumentError",
    "Builder",
    "Camera",
    "CancelledError",
    "Context",
    "DeviceArray",
    "DeviceError",
    "DeviceFeatures",
    "Error",
    "FeatureBuffers",
    "Features",
    "FileError",
    "Flow",
    "FormatError",
    "Frame",
    "Homography",
    "ImageLike",
    "Instances",
    "Job",
    "LimitError",
    "Matcher",
    "Matches",
    "Motion",
    "ORB",
    "OutOfMemoryError",
    "People",
    "Pose",
    "PoseTracker",
    "PrecisionError",
    "Rig",
    "Scene",
    "Segmenter",
    "Session",
    "Skeleton",
    "TensorInfo",
    "UnsupportedError",
    "build_info",
    "default_context",
    "fit_homography",
    "fit_motion",
    "match",
    "models",
    "read_video",
    "track_points",
    "write_csv",
]

# Tracebacks and pickles then name classes as users do, whichever file holds them.
for _name in __all__:
    if isinstance(_public := globals()[_name], type):
        _public.__module__ = __name__
