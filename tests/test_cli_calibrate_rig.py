"""`foveal calibrate` on several cameras: their places, the floor, videos and OpenPose's modes."""

import json
import shutil

import cv2
import numpy as np
import pytest
from board_scenes import Board, Camera, looking_at, read_camera, rigid, save
from conftest import Program

BOARD = Board(5, 4)
POSITIONS = {"a": (1.6, 0.2, 1.3), "b": (-0.6, 1.5, 1.4), "c": (-0.5, -1.3, 1.2)}
CAMERAS = {
    name: Camera(focal=340 + 15 * number, pose=looking_at((0.2, 0.15, 0.1), position))
    for number, (name, position) in enumerate(POSITIONS.items())
}
SQUARE = ("--square", 100)


def places_of(board):
    """Face up, so that cameras on all sides see it, and from opposite ends."""
    return [
        board.at((0.3, 0.3, 0.3), (12, 0, 20)),
        board.at((0, 0.1, 0.2), (0, 12, 75)),
        board.at((0.3, -0.1, 0.1), (-12, 5, 130)),
        board.at((0.1, 0.2, 0.4), (4, -10, -70)),
    ]


@pytest.fixture(scope="module")
def takes(tmp_path_factory):
    root = tmp_path_factory.mktemp("takes")
    for name, camera in CAMERAS.items():
        own = [np.linalg.inv(camera.pose) @ place for place in BOARD.held_up(5, distance=1)]
        camera.shoot_all(BOARD, own, root / name)
        camera.shoot_all(BOARD, places_of(BOARD), root / "together" / name)
        camera.write(root / f"lenses/{name}.xml")
        if name != "a":
            save(root / f"floor/{name.upper()}.PNG", camera.shoot(BOARD, np.eye(4)))
    return root


def lenses(takes, names="abc"):
    return [takes / f"lenses/{name}.xml" for name in names]


def assert_placed(folder, names="abc", origin=None, within=0.005):
    for name in names:
        true = CAMERAS[name].pose @ np.linalg.inv(CAMERAS[origin].pose if origin else np.eye(4))
        miss = np.linalg.inv(read_camera(folder / f"{name}.xml")[0]) - np.linalg.inv(true)
        assert np.abs(miss).max() < within, name


def test_a_rig_stands_on_the_floor(foveal, takes, tmp_path):
    flags = ["--together", "together", "--floor", "floor", *SQUARE, "--out", tmp_path]
    one = foveal("calibrate", *"abc", *flags, "--threads", 1, "--json", "-", cwd=takes).stdout
    assert (
        foveal("calibrate", *"abc", *flags, "--threads", 3, "--json", "-", cwd=takes).stdout == one
    )
    assert_placed(tmp_path)
    assert json.loads(one)["error"] < 0.06
    assert "<OnFloor>1<" in (tmp_path / "a.xml").read_text()


def test_known_lenses_need_only_the_floor(foveal, takes, tmp_path):
    flags = ["--floor", takes / "floor", *SQUARE, "--out", tmp_path]
    assert "may be rough" in foveal("calibrate", *lenses(takes, "bc"), *flags).stderr
    assert_placed(tmp_path, "bc")
    assert np.array_equal(read_camera(tmp_path / "b.xml")[1], CAMERAS["b"].matrix)


def test_camera_files_are_not_spoilt_in_silence(foveal, takes, tmp_path):
    placed = CAMERAS["b"].write(tmp_path / "b.xml", CAMERAS["b"].pose)
    flags = ["--floor", takes / "floor", *SQUARE, "--json", placed]
    assert "would overwrite the input" in foveal("calibrate", placed, *flags, status=2).stderr
    again = ["calibrate", takes / "b", "--out", tmp_path]
    assert "b.xml had the camera's place" in foveal(*again).stderr
    assert "had the camera's place" not in foveal(*again).stderr


@pytest.mark.parametrize("size", [(5, 3), (4, 4)])
def test_a_symmetric_board_needs_more_than_one_place(foveal, takes, tmp_path, size):
    board = Board(*size)
    for name, camera in CAMERAS.items():
        camera.shoot_all(board, places_of(board)[:3], tmp_path / "together" / name)
        camera.shoot_all(board, [np.eye(4)], tmp_path / "floor" / name)
    command = ["calibrate", *lenses(takes), *SQUARE, "--out", "."]
    foveal(*command, "--together", "together", cwd=tmp_path)
    assert_placed(tmp_path, origin="a")
    assert "same when turned" in foveal(*command, "--floor", "floor", cwd=tmp_path, status=1).stderr


@pytest.mark.parametrize("shift", [0.02, 0.3])
def test_a_board_that_moved_between_pictures_is_named(foveal, takes, tmp_path, shift):
    together = shutil.copytree(takes / "together", tmp_path / "together")
    moved = rigid(shift=(shift, 0, 0)) @ places_of(BOARD)[1]
    save(together / "c/1.png", CAMERAS["c"].shoot(BOARD, moved))
    done = foveal("calibrate", *lenses(takes), "--together", together, *SQUARE, "--out", tmp_path)
    (skipped,) = (line for line in done.stdout.splitlines() if "skipped" in line)
    assert "c/1.png" in skipped
    assert_placed(tmp_path, origin="a")


def test_pictures_that_do_not_belong_together(foveal, takes, tmp_path):
    together = shutil.copytree(takes / "together", tmp_path / "together")
    command = ["calibrate", *lenses(takes), "--together", together, *SQUARE]
    (together / "c/0.png").rename(together / "c/9.png")
    assert "c and the other cameras agree on only" in foveal(*command, status=1).stderr
    for path in (together / "c").iterdir():
        save(path, np.zeros((300, 400), np.uint8))
    assert "links c to a" in foveal(*command, status=1).stderr
    (together / "c/9.png").unlink()
    assert "has 4 photos and" in foveal(*command, status=1).stderr


def test_videos_that_started_at_different_times(foveal, tmp_path):
    def place(time):
        middle = (0.25 * np.sin(1.1 * time), 0.12 * np.cos(1.7 * time), 1.25 + 0.1 * np.sin(time))
        return BOARD.facing(middle, (28 * np.sin(1.9 * time), 28 * np.cos(1.3 * time), 6 * time))

    second = rigid((0, 20, 2), (-0.45, 0.02, 0.1))
    for name, pose, start, rate in ("a", None, 0, 10), ("b", second, 0.737, 12):
        times = start + np.arange(5 * rate) / rate
        camera = Camera((320, 240), 280, pose=pose)
        camera.film(BOARD, map(place, times), rate, tmp_path / f"both/{name}.mp4")
    flags = ["--together", "both", *SQUARE, "--out", "rig", "--json", "-"]
    found = json.loads(foveal("calibrate", *flags, cwd=tmp_path).stdout)
    assert [camera["start"] for camera in found["cameras"]] == pytest.approx([0, 0.737], abs=0.002)
    pose, matrix, _ = read_camera(tmp_path / "rig/b.xml")
    assert pose == pytest.approx(second, abs=0.005)
    assert matrix[0, 0] == pytest.approx(280, rel=0.005)

    camera.film(BOARD, [place(0)] * 8, 12, tmp_path / "both/b.mp4")
    done = foveal("calibrate", "rig/a.xml", "rig/b.xml", *flags, cwd=tmp_path, status=1)
    assert "cannot be matched in time" in done.stderr


def test_the_three_modes_of_openpose(foveal, takes, tmp_path):
    link = Program(foveal.path.with_name("calibration.bin"))
    assert "images/intrinsics" in link(cwd=tmp_path, status=1).stderr
    rig = tmp_path / "models/cameraParameters/flir"
    board = ["--grid_square_size_mm", "100.0", "-grid_number_inner_corners=4x5"]
    for view, (name, camera) in enumerate(CAMERAS.items()):
        own = ["--calibration_image_dir", takes / name, "--camera_serial_number", name]
        link(*board, *own, cwd=tmp_path)
        _, matrix, distortion = read_camera(rig / f"{name}.xml")
        assert matrix[0, 0] == pytest.approx(camera.matrix[0, 0], rel=0.005)
        assert distortion.all()
        camera.write(rig / f"{name}.xml")
        for number in range(4):
            picture = cv2.imread(str(takes / f"together/{name}/{number}.png"), cv2.IMREAD_GRAYSCALE)
            ending = f"_{view}" if view else ""
            path = tmp_path / f"views/{number:012}_rendered{ending}.png"
            save(path, cv2.undistort(picture, camera.matrix, camera.distortion))

    poses = ["calibrate", *board, "--omit_distortion", "--calibration_image_dir", "views"]
    link(*poses[1:], "--mode", 2, cwd=tmp_path)
    foveal(*poses, "--mode=2", "--cam0=0", "--cam1=2", "--combine_cam0_extrinsics", cwd=tmp_path)
    assert_placed(rig, origin="b")
    CAMERAS["c"].write(rig / "c.xml", rigid((3, 2, 1), (1, 1, 1)))
    assert "has 3 camera files" in foveal(*poses, "--mode", 3, cwd=tmp_path, status=2).stderr
    foveal(*poses, "--mode", 3, "--number_cameras", 3, cwd=tmp_path)
    assert_placed(rig, origin="b")
    assert np.array_equal(read_camera(rig / "c.xml")[2][:4, 0], CAMERAS["c"].distortion)
