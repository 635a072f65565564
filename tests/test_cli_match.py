"""foveal match, against OpenCV's matcher and scenes whose geometry is known."""

import json
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
import pytest
from cli_features_support import PHOTO, assert_same, exported, features_in, opencv_features, stored

FIRST = cv2.imread(PHOTO)
WARP = np.array([[0.9, 0.12, -5], [-0.1, 0.95, 25], [1e-4, 0, 1]])
SECOND = cv2.warpPerspective(FIRST, WARP, (480, 500))


@pytest.fixture(autouse=True)
def _two_pictures_in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(PHOTO, "a.jpg")
    cv2.imwrite("b.png", SECOND)


@pytest.fixture
def match(foveal):
    def run(*flags, pictures=("a.jpg", "b.png")):
        return json.loads(foveal("match", *pictures, *flags, "--json", "-").stdout)

    return run


def rows_of(matches):
    return [[m.queryIdx, m.trainIdx, int(m.distance)] for m in matches]


def ends_of(result):
    pairs = np.array(result["matches"])
    return [features_in(result["images"][i])[0][pairs[:, i], :2] for i in range(2)]


def project(homography, points):
    return cv2.perspectiveTransform(np.array(points, "f8")[None], np.array(homography))[0]


def corner_error(found, truth, width, height):
    corners = [(0, 0), (width - 1, 0), (0, height - 1), (width - 1, height - 1)]
    return np.linalg.norm(project(found, corners) - project(truth, corners), axis=1).mean()


def test_each_filter_gives_opencvs_matches(match, device):
    (points1, query), (points2, train) = features = opencv_features(FIRST), opencv_features(SECOND)
    matcher = cv2.BFMatcher(cv2.NORM_HAMMING)
    twins = matcher.knnMatch(query, train, 2)
    mutual = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(query, train)
    dx, dy = np.moveaxis(points1[:, None, :2] - points2[:, :2], 2, 0)

    def nearest_where(allowed):
        return matcher.match(query, train, allowed.astype("u1"))

    for flags, expected in {
        "": [a for a, b in twins if a.distance < 0.8 * b.distance],
        "--ratio 0.6": [a for a, b in twins if a.distance < 0.6 * b.distance],
        "--cross-check": mutual,
        "--cross-check --radius 30": [m for m in mutual if m.distance <= 30],
        "--k 3": [m for near in matcher.knnMatch(query, train, 3) for m in near],
        "--radius 40": [m for near in matcher.radiusMatch(query, train, 40) for m in near],
        "--k 1 --window 20": nearest_where((abs(dx) <= 20) & (abs(dy) <= 20)),
        "--k 1 --stereo": nearest_where((abs(dy) <= 2) & (dx >= 0)),
        "--k 1 --stereo --row-tolerance 5 --min-disparity -10 --max-disparity 40": nearest_where(
            (abs(dy) <= 5) & (dx >= -10) & (dx <= 40)
        ),
    }.items():
        result = match("--device", device, *flags.split())
        assert len(expected) > 50
        assert result["matches"] == sorted(rows_of(expected), key=lambda m: (m[0], m[2], m[1])), (
            flags
        )
    for image, expected in zip(result["images"], features, strict=True):
        assert_same(features_in(image), expected)


def test_wta_k_chooses_the_distance(match):
    query, train = (opencv_features(pixels, WTA_K=4)[1] for pixels in (FIRST, SECOND))
    expected = cv2.BFMatcher(cv2.NORM_HAMMING2).match(query, train)
    assert match("--wta-k", 4, "--k", 1)["matches"] == rows_of(expected)


def test_a_mask_for_both_or_for_each(match):
    left = np.zeros((512, 512), "u1")
    left[:, :256] = 1
    cv2.imwrite("left.png", left)
    np.save("right.npy", left == 0)
    for flags, masks in [("", (left, left)), ("--mask right.npy", (left, 1 - left))]:
        result = match("--mask", "left.png", *flags.split(), pictures=[PHOTO, PHOTO])
        for image, mask in zip(result["images"], masks, strict=True):
            assert_same(features_in(image), opencv_features(FIRST, mask * 255))


def test_the_goldens_counts_and_geometry(match, shared):
    lines = (shared / "orb/golden/matching.txt").read_text().splitlines()
    rows = [line.split() for line in lines if not line.startswith("#")]
    assert len(rows) == 12
    for pair, size, test, count, *_, worst in rows:
        first, second = pair.split("-")
        result = match(
            f"--features={2000 if size == 'n2000' else 500}",
            "--cross-check" if test == "cross" else "--ratio=0.8",
            "--fit=homography",
            pictures=[shared / f"orb/images/{name}.png" for name in (first, second)],
        )
        assert len(result["matches"]) == int(count)
        truth = np.loadtxt(shared / f"orb/images/{first[:-1]}_H1to{second[-1]}.txt")
        sides = result["images"][0]["width"], result["images"][0]["height"]
        assert corner_error(result["homography"], truth, *sides) <= float(worst)


def test_a_homography_and_its_inliers(foveal, match):
    flags = "--cross-check", "--fit", "homography", "--threshold", 2, "--seed", 7
    result = match(*flags)
    assert corner_error(result["homography"], WARP, 512, 512) < 2
    start, end = ends_of(result)
    errors = np.linalg.norm(project(result["homography"], start) - end, axis=1)
    assert result["inliers"] == (errors <= 2).tolist()
    assert result == match(*flags, "--threads", 1)

    lines = foveal("match", "a.jpg", "b.png", *flags).stdout.splitlines()
    assert lines[2:5] == [
        f"{len(start)} matches",
        f"{sum(result['inliers'])} inliers",
        "homography:",
    ]
    np.testing.assert_allclose(np.loadtxt(lines[5:]), result["homography"], rtol=1e-6)


def test_the_motion_between_two_cameras(match):
    """The photo's four strips stand at different depths."""
    first, second = (
        np.array([[f, 0, c], [0, f, c], [0, 0, 1]]) for f, c in [(500, 256), (450, 240)]
    )
    rotation, translation = cv2.Rodrigues(np.array([0.02, -0.06, 0.1]))[0], np.array([0.6, 0, 0.1])
    view = np.zeros_like(FIRST)
    for strip, depth in enumerate([12, 4, 8, 3]):
        plane = (
            second @ (rotation + np.outer(translation, [0, 0, 1]) / depth) @ np.linalg.inv(first)
        )
        piece = FIRST * (np.arange(512) // 128 == strip)[:, None, None]
        view = np.maximum(view, cv2.warpPerspective(piece, plane, (512, 512)))
    cv2.imwrite("b.png", view)
    cameras = "--intrinsics", "500,500,256,256", "--intrinsics", "450,450,240,240"
    result = match("--fit", "essential", *cameras, "--features", 2000, "--unbiased")
    np.testing.assert_allclose(result["rotation"], rotation, atol=0.02)
    assert np.dot(result["translation"], translation) / np.linalg.norm(translation) > 0.99
    essential = np.cross(result["translation"], np.transpose(result["rotation"])).T
    np.testing.assert_allclose(result["essential"], essential, atol=1e-9)


@pytest.mark.parametrize("shape", [(100, 100), (1, 1)])
def test_no_matches_is_no_error(foveal, match, shape):
    cv2.imwrite("b.png", np.zeros(shape, "u1"))
    result = match("--fit", "homography", "--draw", "out.png", "--export", "out.npz")
    assert (result["matches"], result["inliers"], result["homography"]) == ([], [], None)
    assert np.load("out.npz")["matches"].shape == (0, 3)
    done = foveal("match", "a.jpg", "b.png", "--fit=essential", "--intrinsics=500,500,0,0")
    assert done.stdout.endswith("b.png: 0 features\n0 matches\nno essential matrix fits\n")


@pytest.mark.parametrize("path", ["out.npz", "out.yml", "out.xml", "out.json"])
def test_exports_are_read_back_exactly(match, path):
    result = match("--export", path)
    for i, pixels in enumerate([FIRST, SECOND], 1):
        assert_same(exported(path, i), opencv_features(pixels))
    if path.endswith("npz"):
        assert np.load(path)["matches"].tolist() == result["matches"]
    else:
        assert stored(path, "matches").tolist() == [[q, t, 0, d] for q, t, d in result["matches"]]


def test_colmaps_list_holds_the_inliers(foveal, match):
    Path("right").mkdir()
    pictures = Path("a.jpg").resolve(), Path("b.png").rename("right/b.png").resolve()
    result = match("--cross-check", "--fit=homography", "--export=out.txt", pictures=pictures)
    inliers = np.array(result["matches"])[result["inliers"]]
    lines = "".join(f"{query} {train}\n" for query, train, _ in inliers)
    assert Path("out.txt").read_text() == f"a.jpg right/b.png\n{lines}\n"

    shutil.copy("a.jpg", "a copy.jpg")
    done = foveal("match", "a.jpg", "a copy.jpg", "--export", "out.txt", status=2)
    assert "'a copy.jpg'. Rename the picture" in done.stderr
    assert Path("out.txt").read_text().startswith("a.jpg right/b.png")


@pytest.mark.skipif(not shutil.which("colmap"), reason="colmap is not installed")
def test_colmap_imports_and_verifies_them(foveal, match):
    Path("images").mkdir()
    pictures = [Path(name).rename(f"images/{name}") for name in ("a.jpg", "b.png")]
    foveal("orb", "images", "--export", "features/", "--format", "colmap")
    result = match("--export", "matches.txt", pictures=pictures)
    for command in (
        "feature_importer --image_path images --import_path features",
        "matches_importer --match_list_path matches.txt --match_type raw --SiftMatching.use_gpu 0",
    ):
        subprocess.run(["colmap", *command.split(), "--database_path", "db"], check=True)
    with closing(sqlite3.connect("db")) as database:
        (points,), (pairs,), (verified,) = (
            database.execute(f"SELECT {what}").fetchone()
            for what in (
                "data FROM keypoints",
                "data FROM matches",
                "rows FROM two_view_geometries",
            )
        )
    expected = opencv_features(FIRST)[0][:, :2] + 0.5
    np.testing.assert_allclose(
        np.frombuffer(points, "f4").reshape(-1, 6)[:, :2], expected, atol=1e-4
    )
    assert np.frombuffer(pairs, "u4").reshape(-1, 2).tolist() == [m[:2] for m in result["matches"]]
    assert verified > 0.9 * len(result["matches"])


def test_the_drawing_tells_inliers_from_outliers(match):
    result = match("--cross-check", "--fit", "homography", "--draw", "out.png")
    drawn = cv2.imread("out.png")
    plain = np.hstack([FIRST, np.pad(SECOND, [(0, 12), (0, 0), (0, 0)])])
    assert drawn.shape == plain.shape
    assert 0.8 < (drawn == plain).all(axis=2).mean() < 0.98
    inliers = np.array(result["inliers"])
    for points, left in zip(ends_of(result), [0, 512], strict=True):
        x, y = np.rint(points + [left, 0]).astype(int).T
        is_red = (drawn[y, x, 2] > 200) & (drawn[y, x, :2] < 60).all(axis=1)
        assert (drawn[y, x] != plain[y, x]).any(axis=1).all()
        assert not is_red[inliers].any()
        assert is_red[~inliers].mean() > 0.25  # inliers cover the rest


def test_the_window_needs_a_screen(foveal):
    headless = dict.fromkeys(["DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"])
    assert "no screen" in foveal("match", "a.jpg", "b.png", "--show", env=headless, status=1).stderr


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("", 2, "Name two pictures"),
        (".", 2, ". is not a picture"),
        ("lost.png", 1, "lost.png"),
        ("b.png --mask a.jpg", 2, "b.png: The mask is 512x512, but the image is 480x500"),
        ("b.png --levels 0", 2, "--levels takes"),
        ("b.png --scale-factor 1", 2, "above 1"),
        ("b.png --ratio 80", 2, "--ratio takes 0..1"),
        ("b.png --k 2 --cross-check", 2, "Leave out --k"),
        ("b.png --window 5 --stereo", 2, "not both"),
        ("b.png --window -5", 2, "window"),
        ("b.png --max-disparity 64", 2, "need --stereo"),
        ("b.png --seed 1", 2, "need --fit"),
        ("b.png --fit essential", 2, "needs --intrinsics"),
        ("b.png --fit essential --intrinsics 500,500,256", 2, "--intrinsics takes FX,FY,CX,CY"),
        ("b.png --fit essential --intrinsics 0,0,256,256", 2, "focal"),
        ("b.png --draw b.png", 2, "would overwrite the input"),
        ("b.png --draw out.mp4", 2, "End the name in .jpg"),
        ("--json b.png", 2, "would write text into b.png"),
    ],
)
def test_a_wrong_call_writes_nothing(foveal, arguments, status, words):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    done = foveal("match", "--export", "out.npz", "a.jpg", *arguments.split(), status=status)
    assert words in done.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
