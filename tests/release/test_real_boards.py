"""`foveal calibrate` on real photos, from the pose2sim wheel, beside OpenCV."""

import subprocess
import sys
import zipfile

import pytest

from calibrate import fit_foveal, fit_opencv, on_common_photos

BOARD = (7, 4)
PHOTOS = "Pose2Sim/Demo_SinglePerson/calibration/intrinsics"


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pose2sim")
    fetch = [
        "-m",
        "pip",
        "download",
        "--no-deps",
        "--only-binary=:all:",
        "--ignore-requires-python",
    ]
    done = subprocess.run(
        [sys.executable, *fetch, "pose2sim==0.10.49"], cwd=folder, capture_output=True, text=True
    )
    if done.returncode:
        pytest.skip(f"the pose2sim wheel cannot be fetched: {done.stderr[-300:]}")
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder, [name for name in wheel.namelist() if name.startswith(PHOTOS)])
    return folder / PHOTOS


@pytest.mark.parametrize("camera", [1, 2, 3, 4])
def test_focal_lengths_and_error_hold_against_opencv(foveal, photos, camera):
    files = sorted(photos.glob(f"int_cam0{camera}_img/*.jpg"))
    ours, theirs = fit_foveal(files, BOARD, foveal.path), fit_opencv(files, BOARD)
    assert set(ours.photos) >= set(theirs.photos)
    ours, theirs = on_common_photos(ours, theirs, BOARD, foveal.path)
    assert ours.focal == pytest.approx(theirs.focal, rel=0.005)
    assert ours.error <= 1.05 * theirs.error
