"""OpenPose's --3d flags. Cameras in a row see the planted arm two metres away."""

import json
import subprocess
from pathlib import Path

import av
import cv2
import foveal as fv
import numpy as np
import openpose_support
import pytest
from conftest import ROOT
from foveal.compat import pyopenpose as op
from openpose_support import DOTS, HEIGHT, SHOULDER, WIDTH, WRIST, arm, listing, people_in, save
from PIL import Image
from rig_support import write_camera

openpose = openpose_support.openpose

RIG = "--3d --number_people_max 1 --camera_parameter_path cameras"
FLAGS = {"net_resolution": "-1x96", "device": "cpu", "3d": True, "number_people_max": 1}
SHIFTS = [-8, 8, 24, 32]
LENS = np.array([[100.0, 0, 64], [0, 100, 48], [0, 0, 1]])
ARM = np.c_[(DOTS - LENS[:2, 2]) / 50, [2, 2, 2]]
SIZE = {"ImageWidth": WIDTH, "ImageHeight": HEIGHT}


def pose_of(shift, drop=0):
    return np.c_[np.eye(3), [shift / 50, drop / 50, 0]]


def set_up(shifts=SHIFTS, drops=(0, 0, 0, 0), instants=1):
    """A camera's file puts the arm `drop` pixels lower than its picture does."""
    for view, (shift, drop) in enumerate(zip(shifts, drops, strict=False)):
        write_camera(f"cameras/{view}.xml", pose_of(shift, drop), LENS, np.zeros(8), **SIZE)
        for instant in range(instants):
            save(f"views/{instant * len(shifts) + view}.png", arm(shift + instant))


def solid_in(path, key="pose"):
    (person,) = json.loads(Path(path).read_text())["people"]
    return np.reshape(person[f"{key}_keypoints_3d"], (-1, 4))


def test_a_folder_gives_each_views_files_with_the_same_person(openpose):
    set_up(SHIFTS[::3], instants=2)
    files = "--write_json j --write_images i --write_keypoint k --write_video_3d 3d.avi"
    openpose(f"--image_dir views {RIG} --3d_views 2 --hand --face {files} --write_video 2d.avi")
    assert listing("j") == [f"{n}_keypoints{view}.json" for n in (0, 2) for view in ("", "_1")]
    assert listing("i") == [f"{n}_rendered{view}.png" for n in (0, 2) for view in ("", "_1")]
    body = solid_in("j/0_keypoints.json")
    assert np.array_equal(body, solid_in("j/0_keypoints_1.json"))
    assert np.flatnonzero(body.any(1)).tolist() == [2, 3, 4] and set(body[2:5, 3]) == {1}
    assert body[2:5, :3] == pytest.approx(ARM, abs=0.03)
    flat = [people_in(f"j/0_keypoints{view}.json")[0, 2:5, :2].T for view in ("", "_1")]
    peers = cv2.triangulatePoints(*(LENS @ pose_of(shift) for shift in SHIFTS[::3]), *flat)
    assert body[2:5] == pytest.approx((peers / peers[3]).T, abs=1e-4)
    assert solid_in("j/0_keypoints.json", "hand_right")[:, :3] == pytest.approx(
        np.tile(ARM[2], (21, 1)), abs=0.15
    )
    assert solid_in("j/0_keypoints.json", "face").shape == (70, 4)
    second = cv2.FileStorage("k/0_pose.yml", cv2.FILE_STORAGE_READ)
    assert second.getNode("pose_1").mat()[0, 2:5, :2] == pytest.approx(flat[1].T, abs=1e-3)
    for path, width in ("2d.avi", 2 * WIDTH), ("3d.avi", 1280):
        with av.open(path) as video:
            assert [frame.width for frame in video.decode()] == [width] * 2


def test_a_video_has_its_views_side_by_side(openpose):
    set_up(SHIFTS[:3])
    views = [arm(SHIFTS[0]), np.zeros_like(arm()), arm(SHIFTS[2])]
    save("all.png", np.hstack(views))
    subprocess.run(["ffmpeg", "-v", "error", "-i", "all.png", "-c", "ffv1", "v.mkv"], check=True)
    openpose(f"--video v.mkv {RIG} --write_json j --smooth")
    blind = "j/v_000000000000_keypoints_1.json"
    assert people_in(blind).size == 0
    assert solid_in(blind)[2:5, :3] == pytest.approx(ARM, abs=0.05)
    openpose(f"--video v.mkv {RIG} --write_json j --3d_min_views 3")
    assert not solid_in(blind).any()


@pytest.mark.parametrize(
    ("shifts", "drops", "found"),
    [
        (SHIFTS, [0, 12, 0, 0], [2, 3, 4]),  # the one wrong view of four is dropped
        (SHIFTS[:3], [0, 12, 0], []),  # of three it is not, and the error is over the bound
        ([-24, 32], [0, 0], [3, 4]),  # a shoulder within 8 pixels of the edge does not count
    ],
)
def test_openposes_rules_choose_views_and_points(openpose, shifts, drops, found):
    set_up(shifts, drops)
    openpose(f"--image_dir views {RIG} --write_json j")
    body = solid_in("j/0_keypoints.json")
    assert np.flatnonzero(body[:, 3]).tolist() == found
    assert body[found, :3] == pytest.approx(ARM[np.array(found, int) - SHOULDER], abs=0.05)


def test_frames_are_undistorted_as_opencv_does(openpose):
    photo = np.asarray(Image.open(ROOT / "samples/astronaut.jpg").resize((301, 200)))
    save("photo/p.png", photo)
    lens = np.array([[210.0, 0, 148], [0, 200, 103], [0, 0, 1]])
    bends = np.array([0.2, -0.05, 0.01, -0.004, 0.02, 0.03, 0, 0.01])
    write_camera("lens/one.xml", pose_of(0), lens, bends)
    openpose(
        "--image_dir photo --frame_undistort --camera_parameter_path lens/one.xml --frame_flip "
        "--num_gpu 0 --write_images out"
    )
    want = cv2.undistort(photo, lens, bends)[:, ::-1].astype(int)
    difference = np.abs(np.asarray(Image.open("out/p_rendered.png").convert("RGB")) - want)
    assert difference.mean() < 0.2 and difference.max() <= 8  # OpenCV steps by 1/32 pixel


def test_wrong_calls_name_their_cause(openpose):
    set_up(SHIFTS[:3])
    save("small/a.png", arm()[:50])
    for line, words in {
        "--image_dir views --3d": "add --number_people_max 1",
        "--image_dir views --3d --number_people_max 1": "--camera_parameter_path: models/camera",
        f"--image_dir views {RIG} --3d_views 2": "cameras has 3 cameras, for 2 views",
        f"--image_dir views {RIG} --3d_min_views 4": "there are 3 views",
        f"--image_dir views {RIG} --csv a.csv": "no place for several views",
        f"--image_dir views {RIG} --write_images views": "taken for views",
        f"--image_dir in {RIG}": "in has 1 pictures, which are not 3 for each instant",
        f"--video in/a1.png {RIG}": "128 pixels wide, so it is not 3 views",
        "--image_dir small --frame_undistort --camera_parameter_path cameras/0.xml": "is 128x50",
        "--image_dir in --write_video_3d a.avi": "needs --3d",
    }.items():
        assert words in openpose(line, status=255).stderr, line


def started(mode=op.ThreadManagerMode.Asynchronous, **flags):
    wrapper = op.WrapperPython(mode)
    wrapper.configure(FLAGS | flags)
    wrapper.start()
    return wrapper


def test_a_scripts_datums_are_the_views(openpose):
    wrapper = started(write_json="j", hand=True)
    datums = [op.Datum(arm(shift)[..., ::-1]) for shift in SHIFTS]
    with pytest.raises(fv.ArgumentError, match=r"Set each Datum\.cameraMatrix"):
        wrapper.emplaceAndPop(datums)
    with pytest.raises(fv.ArgumentError, match="needs 2 or more views"):
        wrapper.emplaceAndPop(datums[:1])
    for datum, shift in zip(datums, SHIFTS, strict=True):
        datum.cameraMatrix = LENS @ pose_of(shift)
    assert wrapper.emplaceAndPop(datums[1:])
    wrapper.stop()
    for view, datum in enumerate(datums[1:]):
        assert (datum.id, datum.subId, datum.subIdMax) == (2, view, 2)
        assert datum.poseKeypoints3D.shape == (1, 25, 4) and datum.faceKeypoints3D is None
        assert datum.poseKeypoints3D[0, SHOULDER : WRIST + 1, :3] == pytest.approx(ARM, abs=0.05)
        assert datum.handKeypoints3D[1].shape == (1, 21, 4)
    assert listing("j") == [f"2_keypoints{view}.json" for view in ("", "_1", "_2")]


def test_a_script_pops_the_views_of_a_folder(openpose):
    set_up(instants=2)
    mode, datums = op.ThreadManagerMode.AsynchronousOut, op.VectorDatum()
    wrapper, names = started(mode, image_dir="views", camera_parameter_path="cameras"), []
    while wrapper.waitAndPop(datums):
        names.append([datum.name for datum in datums])
    assert names == [["0"] * 4, ["4"] * 4]
    assert np.array_equal(datums[2].cvInputData, arm(SHIFTS[2] + 1)[..., ::-1])
    assert datums[2].cameraMatrix == pytest.approx(LENS @ pose_of(SHIFTS[2]))
    assert datums[2].cameraExtrinsics == pytest.approx(pose_of(SHIFTS[2]))
    assert datums[2].poseKeypoints3D[0, WRIST, 2] == pytest.approx(2, abs=0.05)
