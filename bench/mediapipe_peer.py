"""Runs MediaPipe's pose solution on a picture or a video, in a Python that has mediapipe 0.10.21.

Prints a line of JSON for each frame: the seconds that MediaPipe took, without decoding, and its
person's [x, y, visibility] in pixels, if it found one.
"""

import json
import sys
import time
from collections.abc import Iterator
from typing import Any

import cv2
import mediapipe


def frames_of(path: str) -> Iterator[Any]:
    if cv2.haveImageReader(path):
        yield cv2.imread(path)
        return
    video = cv2.VideoCapture(path)
    while (frame := video.read()[1]) is not None:
        yield frame


def main(paths: list[str]) -> None:
    stills = cv2.haveImageReader(paths[0])
    with mediapipe.solutions.pose.Pose(static_image_mode=stills, smooth_landmarks=False) as pose:
        for path in paths:
            for frame in frames_of(path):
                rgb = cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)
                start = time.perf_counter()
                found = pose.process(rgb).pose_landmarks
                seconds = time.perf_counter() - start
                height, width = rgb.shape[:2]
                marks = found.landmark if found else []
                keypoints = [[mark.x * width, mark.y * height, mark.visibility] for mark in marks]
                print(json.dumps({"source": path, "seconds": seconds, "keypoints": keypoints}))


if __name__ == "__main__":
    main(sys.argv[1:])
