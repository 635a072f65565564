"""What the tests of foveal orb and foveal match share: OpenCV's answers, and its file reader."""

import cv2
import numpy as np
from conftest import ROOT

PHOTO = ROOT / "samples/astronaut.jpg"


def table(keypoints):
    rows = [
        (*point.pt, point.size, point.angle, point.response, point.octave) for point in keypoints
    ]
    return np.array(rows, "f4").reshape(-1, 6)


def opencv_features(pixels, mask=None, **parameters):
    """In foveal's order: by octave, y and x."""
    keypoints, descriptors = cv2.ORB_create(**parameters).detectAndCompute(pixels, mask)
    rows = table(keypoints)
    order = np.lexsort(rows.T[[0, 1, 5]])
    return rows[order], descriptors[order] if keypoints else np.zeros((0, 32), "u1")


def features_in(record):
    descriptors = np.frombuffer(bytes.fromhex("".join(record["descriptors"])), "u1")
    return np.array(record["keypoints"], "f4").reshape(-1, 6), descriptors.reshape(-1, 32)


def assert_same(found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)


def stored(path, name):
    """A node of a FileStorage file, as OpenCV reads it."""
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_READ)
    node = storage.getNode(name)
    if node.isMap():
        return node.mat() if node.getNode("rows").real() else np.zeros((0, 32), "u1")
    assert name in storage.root().keys()  # noqa: SIM118
    rows = [node.at(i) for i in range(node.size())]
    return np.array([[row.at(i).real() for i in range(row.size())] for row in rows], "f4")


def exported(path, suffix=""):
    names = f"keypoints{suffix}", f"descriptors{suffix}"
    if str(path).lower().endswith(".npz"):
        with np.load(path) as arrays:
            return [arrays[name] for name in names]
    keypoints, descriptors = (stored(path, name) for name in names)
    keypoints = keypoints.reshape(-1, 7)
    assert (keypoints[:, 6] == -1).all()
    return keypoints[:, :6], descriptors
