"""`foveal calibrate` on one camera: corners, lenses, what it skips and what it refuses."""

import json
import re
import shutil

import cv2
import numpy as np
import pytest
from board_scenes import Board, Camera, read_camera, save
from media_support import disk_of, names_in

from calibrate import fit_foveal, fit_opencv

BOARD = Board(7, 4)
CAMERA = Camera()
PLACES = list(BOARD.held_up(7))


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return CAMERA.shoot_all(BOARD, PLACES, tmp_path_factory.mktemp("photos") / "phone")


@pytest.fixture
def copied(photos, tmp_path):
    return shutil.copytree(photos, tmp_path / "phone")


def calibrated(foveal, *arguments):
    return json.loads(foveal("calibrate", *arguments, "--json", "-").stdout)["cameras"][0]


def test_corners_and_lens_are_the_true_ones(foveal, photos, tmp_path):
    found = calibrated(foveal, photos, "--out", tmp_path)
    for picture, place in zip(found["pictures"], PLACES, strict=True):
        assert np.abs(picture["corners"] - CAMERA.corners(BOARD, place)).max() < 0.12
    pose, matrix, distortion = read_camera(tmp_path / "phone.xml")
    assert np.array_equal(pose, np.eye(4))
    assert matrix.diagonal() == pytest.approx(CAMERA.matrix.diagonal(), rel=0.002)
    assert matrix[:, 2] == pytest.approx(CAMERA.matrix[:, 2], abs=0.7)
    assert distortion.shape == (8, 1)
    assert distortion[0, 0] == pytest.approx(CAMERA.distortion[0], abs=0.01)


def test_it_is_as_good_as_opencv(foveal, photos):
    files = sorted(photos.iterdir())
    ours, theirs = fit_foveal(files, BOARD.size, foveal.path), fit_opencv(files, BOARD.size)
    assert ours.photos == theirs.photos == files
    assert ours.focal == pytest.approx(theirs.focal, rel=0.005)
    assert ours.error <= 1.05 * theirs.error


def test_the_same_corners_give_the_fit_of_opencv(foveal, photos):
    found = calibrated(foveal, photos, "--distortion", 5)
    corners = [np.float32(picture["corners"]) for picture in found["pictures"]]
    error, matrix, distortion, *_, each = cv2.calibrateCameraExtended(
        [np.float32(BOARD.points)] * len(corners), corners, CAMERA.size, None, None
    )
    assert found["focal"] + found["centre"] == pytest.approx(matrix.flat[[0, 4, 2, 5]], abs=0.02)
    assert found["distortion"][:5] == pytest.approx(distortion[0], abs=0.002)
    assert found["error"] == pytest.approx(error, abs=2e-4)
    assert [p["error"] for p in found["pictures"]] == pytest.approx(each[:, 0], abs=2e-4)


def test_a_wide_lens(foveal, tmp_path):
    wide = Camera(focal=190, distortion=(0.15, 0, 0, 0, 0, 0.45, 0, 0))
    places = [*BOARD.held_up(6, distance=0.62)]
    for x, y in np.ndindex(2, 2):
        places.append(
            BOARD.facing((1.3 * x - 0.65, 0.84 * y - 0.42, 0.8), (20 - 40 * y, 70 * x - 35, 0))
        )
    found = calibrated(foveal, wide.shoot_all(BOARD, places, tmp_path / "wide"))
    assert not any(picture["skipped"] for picture in found["pictures"])
    assert found["focal"] == pytest.approx(wide.matrix.diagonal()[:2], rel=0.005)
    assert found["error"] < 0.08
    assert all(found["distortion"])


def test_corners_keep_their_order_however_the_board_is_held(foveal, copied):
    random = np.random.default_rng(0)
    places = []
    for number in range(8):
        tilted = BOARD.facing((0, 0, random.uniform(1.3, 3)), (*random.uniform(-35, 35, 2), 0))
        places.append(tilted @ BOARD.at(BOARD.points.mean(0), (0, 0, random.uniform(0, 360))))
        shade = np.linspace(random.uniform(0.15, 1), random.uniform(0.15, 1), CAMERA.size[0])
        save(copied / f"turned{number}.png", np.uint8(CAMERA.shoot(BOARD, places[-1]) * shade))
    turned = calibrated(foveal, copied)["pictures"][len(PLACES) :]
    for picture, place in zip(turned, places, strict=True):
        assert np.abs(picture["corners"] - CAMERA.corners(BOARD, place)).max() < 0.2


def test_bad_pictures_are_skipped_by_name(foveal, photos, copied, tmp_path):
    good = CAMERA.shoot(BOARD, PLACES[0])
    y, x = np.float32(np.indices(good.shape))
    bad = {
        "soft.png": (CAMERA.shoot(BOARD, PLACES[0], blur=3.5), "blurred"),
        "shaken.png": (cv2.blur(good, (11, 1)), "blurred"),
        "half.png": (CAMERA.shoot(BOARD, BOARD.facing((0.7, 0, 1.2), (0, 0, 9))), "cut off"),
        "wall.png": (np.full_like(good, 99), "no board"),
        "Ü pright.PNG": (np.rot90(good), "another way up"),
        "bent.png": (cv2.remap(good, x, y + 3 * np.sin(x / 20), cv2.INTER_LINEAR), "bent"),
    }
    for name, (picture, _) in bad.items():
        save(copied / name, picture)
    report = foveal("calibrate", copied, "--draw", tmp_path / "drawn").stdout
    for name, (_, cause) in bad.items():
        assert re.search(f"skipped .*/{name}: .*{cause}", report), report
    assert re.search(r"0\.0\d px .*/3\.png", report)
    assert calibrated(foveal, copied)["focal"] == calibrated(foveal, photos)["focal"]

    assert len(names_in(tmp_path / "drawn")) == len(PLACES) + len(bad) + 1
    colour = np.ptp(cv2.imread(str(tmp_path / "drawn/phone_0.png.jpg")), axis=2)
    for column, row in CAMERA.corners(BOARD, PLACES[0]).round().astype(int):
        assert colour[row - 4 : row + 5, column - 4 : column + 5].max() > 50


def test_a_damaged_file_is_named_and_the_rest_is_used(foveal, copied, tmp_path):
    (copied / "torn.png").write_bytes((copied / "0.png").read_bytes()[:500])
    assert "torn.png" in foveal("calibrate", copied, "--out", tmp_path / "rig", status=1).stderr
    assert names_in(tmp_path / "rig") == ["phone.xml"]


@pytest.mark.parametrize(
    ("places", "words"),
    [
        (PLACES[:2], "too few views: 2 "),
        ([BOARD.facing((x / 9, 0, 1.4), (0, 0, 20 * x)) for x in range(-2, 3)], "one plane"),
        ([BOARD.facing((x / 9, 0, 1.6 + x / 9), (30, 9, 0)) for x in range(-2, 3)], "one plane"),
        ([PLACES[0]] * 4, "one plane"),
        ([BOARD.facing((5, 0, 1), (0, 0, 0))], "No picture shows"),
    ],
)
def test_views_that_do_not_tell_the_lens(foveal, tmp_path, places, words):
    folder = CAMERA.shoot_all(BOARD, places, tmp_path / "phone")
    assert words in foveal("calibrate", folder, "--out", tmp_path / "rig", status=1).stderr
    assert not (tmp_path / "rig").exists()


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        ("--board 8x5", 1, "7x4 inner corners, not 8x5"),
        ("--board 2x9", 2, "COLUMNSxROWS"),
        ("--square 0.025", 2, "millimetres"),
        ("--floor .", 2, "--square"),
        ("--floor phone --square 9", 1, "named after a camera"),
        ("--floor . --square 9", 1, "does not stay in one place"),
        ("--out phone.xml", 2, "takes a folder"),
        ("--draw phone", 2, "among the photos"),
        ("--json phone/0.png", 2, "0.png"),
        ("phone/0.png", 2, "one picture"),
        ("phone/.", 2, "Two cameras"),
        ("absent", 1, "absent cannot be read"),
    ],
)
def test_wrong_calls(foveal, photos, flags, status, words):
    done = foveal("calibrate", "phone", *flags.split(), cwd=photos.parent, status=status)
    assert words in done.stderr


def test_a_failed_write_changes_no_file(foveal, photos, copied, tmp_path):
    other, rig = copied.rename(tmp_path / "tablet"), tmp_path / "rig"
    before = CAMERA.write(rig / "phone.xml").read_bytes()
    foveal("calibrate", photos, "--out", rig, preexec_fn=disk_of(300), status=1)
    (rig / "tablet.xml").mkdir()
    done = foveal("calibrate", photos, other, "--out", rig, "--json", rig / "all.json", status=1)
    assert "tablet.xml cannot be written" in done.stderr
    assert names_in(rig) == ["phone.xml", "tablet.xml"]
    assert (rig / "phone.xml").read_bytes() == before


@pytest.mark.parametrize("flag", ["--out", "--draw", "--json"])
def test_an_unwritable_output_is_refused_before_the_search(foveal, tmp_path, flag):
    save(tmp_path / "wall/1.png", np.zeros((40, 40), np.uint8))
    said = foveal("calibrate", "wall", flag, "wall/1.png/x", cwd=tmp_path, status=1).stderr
    assert "cannot be written" in said and "chessboard" not in said
