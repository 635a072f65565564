"""Scores and times `foveal calibrate` beside OpenCV, on real photos and one thread.

    python bench/calibrate.py 7x4 FOLDER...

Each folder holds one camera's photos. The pose2sim 0.10.49 wheel has four, of a 7x4 board, in
Pose2Sim/Demo_SinglePerson/calibration/intrinsics. OpenCV's samples have left*.jpg and right*.jpg,
of a 9x6 board. Both sides are timed on all photos, and scored on those that both can use. OpenCV
is spared any photo whose error is four times its median, as foveal spares itself.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

PROGRAM = os.environ.get("FOVEAL_PROGRAM", "build/bin/foveal")
Board = tuple[int, int]


@dataclass
class Fit:
    photos: list[Path]  # that were used
    focal: np.ndarray
    error: float
    seconds: float


def opencv_corners(grey: np.ndarray, board: Board) -> np.ndarray | None:
    """As in OpenCV's tutorial, with a window that stays inside the squares."""
    found, corners = cv2.findChessboardCorners(grey, board)
    if not found:
        return None
    grid = corners.reshape(board[1], board[0], 2)
    spacing = min(np.linalg.norm(np.diff(grid, axis=axis), axis=2).min() for axis in (0, 1))
    reach = int(np.clip(spacing / 3, 2, 11))
    stop = (cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 30, 0.001)
    return cv2.cornerSubPix(grey, corners, (reach, reach), (-1, -1), stop)


def board_points(board: Board) -> np.ndarray:
    rows, columns = np.mgrid[: board[1], : board[0]]
    return np.array(np.dstack([columns, rows, 0 * rows]).reshape(-1, 3), np.float32)


def fit_opencv(photos: list[Path], board: Board) -> Fit:
    start = time.perf_counter()
    found = {}
    for photo in photos:
        grey: Any = cv2.imread(str(photo), cv2.IMREAD_GRAYSCALE)
        if (corners := opencv_corners(grey, board)) is not None:
            found[photo] = corners
    unknown: Any = None
    error, matrix, *_, each = cv2.calibrateCameraExtended(
        [board_points(board)] * len(found), list(found.values()), grey.shape[::-1], unknown, unknown
    )
    seconds = time.perf_counter() - start
    fitting = [photo for photo, own in zip(found, each, strict=True) if own < 4 * np.median(each)]
    if len(fitting) < len(found):
        return replace(fit_opencv(fitting, board), seconds=seconds)
    return Fit(fitting, matrix.diagonal()[:2], error, seconds)


def fit_foveal(photos: list[Path], board: Board, program: str) -> Fit:
    with tempfile.TemporaryDirectory() as folder:
        for photo in photos:
            Path(folder, photo.name).symlink_to(photo.resolve())
        flags = ["--board", f"{board[0]}x{board[1]}", "--threads", "1", "--quiet", "--json", "-"]
        start = time.perf_counter()
        output = subprocess.check_output([program, "calibrate", folder, *flags])
        seconds = time.perf_counter() - start
    (camera,) = json.loads(output)["cameras"]
    used = {Path(each["source"]).name for each in camera["pictures"] if not each["skipped"]}
    kept = [photo for photo in photos if photo.name in used]
    return Fit(kept, np.array(camera["focal"]), camera["error"], seconds)


def on_common_photos(ours: Fit, theirs: Fit, board: Board, program: str) -> tuple[Fit, Fit]:
    common = [photo for photo in ours.photos if photo in theirs.photos]
    return (
        ours if ours.photos == common else fit_foveal(common, board, program),
        theirs if theirs.photos == common else fit_opencv(common, board),
    )


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    cv2.setNumThreads(1)
    columns, rows = map(int, sys.argv[1].split("x"))
    board = (columns, rows)
    print(f"foveal, then OpenCV {cv2.__version__}; times include decoding")
    for folder in map(Path, sys.argv[2:]):
        photos = sorted(p for p in folder.iterdir() if p.suffix.lower() in (".jpg", ".png"))
        ours, theirs = fit_foveal(photos, board, PROGRAM), fit_opencv(photos, board)
        own, peer = on_common_photos(ours, theirs, board, PROGRAM)
        print(
            f"{folder.name:14} uses {len(ours.photos)}, {len(theirs.photos)} of {len(photos)}"
            f"   fx {own.focal[0]:.1f}, {peer.focal[0]:.1f}"
            f" (focal lengths {np.abs(own.focal / peer.focal - 1).max():.2%} apart)"
            f"   error {own.error:.3f}, {peer.error:.3f} px"
            f"   {ours.seconds * 1e3:.0f}, {theirs.seconds * 1e3:.0f} ms"
        )


if __name__ == "__main__":
    main()
