"""Times the robust fits and optical flow beside OpenCV's, on one thread and seeded problems."""

import statistics
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import foveal
import numpy as np

SAMPLE = Path(__file__).resolve().parent.parent / "samples/astronaut.jpg"
CAMERA = np.array([[500, 0, 320], [0, 500, 240], [0, 0, 1.0]])


def compare(job: str, ours: Callable[[], object], theirs: Callable[[], object]) -> None:
    def once(work: Callable[[], object]) -> float:
        start = time.perf_counter()
        work()
        return (time.perf_counter() - start) * 1e3

    rounds = [(once(ours), once(theirs)) for _ in range(21)]
    own, peer = (statistics.median(times) for times in zip(*rounds, strict=True))
    print(f"{job:48} {own:7.3f} ms   OpenCV {peer:7.3f} ms   {peer / own:5.1f}x")


def main() -> None:
    cv2.setNumThreads(1)
    context = foveal.Context("cpu", threads=1)
    print(f"{context.description}; OpenCV {cv2.__version__}; medians with warm caches")
    random = np.random.default_rng(0)
    world = random.uniform([-3, -2, 4], [3, 2, 10], (500, 3))
    first = world[:, :2] / world[:, 2:] * 500 + [320, 240]
    moved = world @ cv2.Rodrigues(np.array([0.05, 0.1, 0.02]))[0].T + [0.6, 0.1, 0.1]
    second = moved[:, :2] / moved[:, 2:] * 500 + [320, 240] + random.normal(0, 0.5, (500, 2))
    flat = first * 1.1 + [5, -9] + random.normal(0, 0.5, (500, 2))
    second[:200] = flat[:200] = random.uniform(0, 480, (200, 2))
    compare(
        "homography, 500 pairs, 40% wrong",
        lambda: foveal.fit_homography(first, flat),
        lambda: cv2.findHomography(first, flat, cv2.RANSAC, 3),
    )
    compare(
        "essential matrix, 500 pairs, 40% wrong",
        lambda: foveal.fit_motion(first, second, CAMERA),
        lambda: cv2.findEssentialMat(first, second, CAMERA, cv2.USAC_DEFAULT),
    )
    before = cv2.resize(foveal.Frame(SAMPLE).to_rgb()[..., 1], (640, 480))
    after = np.roll(before, (3, -4), (0, 1))
    points = cv2.goodFeaturesToTrack(before, 1000, 1e-4, 5)
    compare(
        f"flow, 640x480, {len(points)} points",
        lambda: foveal.track_points(before, after, points, device=context),
        lambda: cv2.calcOpticalFlowPyrLK(before, after, points, points.copy()),
    )


if __name__ == "__main__":
    main()
