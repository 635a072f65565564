"""foveal orb and examples/two_cameras.c, against OpenCV."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from cli_features_support import (
    PHOTO,
    assert_same,
    exported,
    features_in,
    opencv_features,
    table,
)
from media_support import camera_977
from PIL import Image

PIXELS = cv2.imread(PHOTO)
ODD_FLAGS = (
    "--features 300 --scale-factor 1.5 --levels 5 --edge-threshold 5 --first-level 1 --wta-k 3 "
    "--score fast --patch-size 21 --fast-threshold 12"
)


@pytest.fixture(autouse=True)
def _work_in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def records(foveal):
    def run(*arguments, **options):
        lines = foveal("orb", *arguments, "--json", "-", **options).stdout.splitlines()
        return [json.loads(line) for line in lines]

    return run


@pytest.fixture
def features(records):
    return lambda *arguments: features_in(*records(*arguments))


def clip(path, count=3):
    """A lossless video of the photo sliding by. Gives each frame's luma."""
    frames = [PIXELS[8 * i :, :, 1][:192, 100:356] for i in range(count)]
    raw = b"".join(frame.tobytes() + b"\x80" * (frame.size // 2) for frame in frames)
    source = "ffmpeg -v error -f rawvideo -s 256x192 -i - -c:v libx264 -qp 0"
    subprocess.run([*source.split(), path], input=raw, check=True)
    return frames


def test_a_photo_gives_opencvs_features(foveal, records, device):
    expected = opencv_features(PIXELS)
    (record,) = records(PHOTO, "--device", device)
    assert list(record) == [
        "source",
        "frame",
        "time",
        "width",
        "height",
        "keypoints",
        "descriptors",
    ]
    assert_same(features_in(record), expected)
    assert foveal("orb", PHOTO).stdout == f"{PHOTO}: {len(expected[0])} features\n"


def test_all_nine_parameters_reach_the_detector(features):
    expected = opencv_features(
        PIXELS,
        nfeatures=300,
        scaleFactor=1.5,
        nlevels=5,
        edgeThreshold=5,
        firstLevel=1,
        WTA_K=3,
        scoreType=cv2.ORB_FAST_SCORE,
        patchSize=21,
        fastThreshold=12,
    )
    assert_same(features(PHOTO, *ODD_FLAGS.split()), expected)


@pytest.mark.parametrize(
    ("name", "flags"), [("default", ""), ("n2000", "--features 2000"), ("odd", ODD_FLAGS)]
)
def test_a_folder_gives_the_goldens(records, shared, device, name, flags):
    found = records(shared / "orb/images", "--device", device, *flags.split())
    assert len(found) == 8
    for record in found:
        with np.load(shared / f"orb/golden/{Path(record['source']).stem}.npz") as golden:
            assert_same(features_in(record), (golden[f"{name}_kp"], golden[f"{name}_desc"]))


def test_spread_gives_the_points_of_orb_slam3(features, shared):
    arguments = shared / "orb/images/boat1.png", "--spread", "--features", 1000
    with np.load(shared / "orb/golden/boat1_extra.npz") as golden:
        theirs = set(map(bytes, golden["slam3_desc"]))
    assert len(theirs & set(map(bytes, features(*arguments)[1]))) >= 0.997 * len(theirs)


def test_the_fallback_threshold_finds_faint_corners(features):
    cv2.imwrite("faint.png", PIXELS // 16)
    assert len(features("faint.png", "--spread")[0]) > 50
    assert len(features("faint.png", "--spread", "--fallback-threshold", 20)[0]) == 0


def test_unbiased_points_have_the_half_pixel_correction(features):
    plain, unbiased = opencv_features(PIXELS)[0], features(PHOTO, "--unbiased")[0]
    scale = 1.2 ** plain[:, 5:]
    expected = (np.rint(plain[:, :2] / scale) + 0.5) * 512 / np.rint(512 / scale) - 0.5
    np.testing.assert_allclose(unbiased[:, :2], expected, atol=1e-3)


def test_a_dot_grid_keeps_its_ties_unless_capped(features):
    dots = np.zeros((480, 640), "u1")
    dots[::8, ::8] = 255
    cv2.imwrite("dots.png", dots)
    found = features("dots.png")
    assert len(found[0]) > 3000
    assert_same(found, opencv_features(dots))
    assert 0 < len(features("dots.png", "--hard-cap")[0]) <= 500


def test_files_are_read_as_imread_reads_them(features):
    noise = np.random.default_rng(1).integers(0, 256, PIXELS.shape, "u2")
    deep = PIXELS.astype("u2") << 8 | noise
    cv2.imwrite("colour16.png", deep)
    cv2.imwrite("grey16.png", deep[..., 1])
    turned = Image.Exif()
    turned[0x112] = 6
    Image.open(PHOTO).crop((0, 0, 400, 300)).save("写真 turned.JPG", exif=turned)
    for path in Path().iterdir():
        pixels = cv2.imdecode(np.fromfile(path, "u1"), cv2.IMREAD_COLOR)
        assert_same(features(path), opencv_features(pixels))


@pytest.mark.parametrize("name", ["grey.png", "colour.png", "grey.tif", "colour.tif", "grey.pgm"])
def test_a_camera_that_fills_twelve_bits(foveal, features, name):
    pixels = PIXELS if "colour" in name else PIXELS[..., 1].copy()
    cv2.imwrite(name, pixels.astype("u2") << 4 | 9)
    assert foveal("orb", name, name).stderr.count("give --bits 12") == 1
    assert "give --bits 12" in foveal("match", name, PHOTO).stderr
    assert foveal("orb", name, "--bits", 16).stderr == foveal("orb", name, "--quiet").stderr == ""
    assert_same(features(name, "--bits", 12), opencv_features(pixels))
    assert foveal("match", name, PHOTO, "--bits", 12).stdout.count(": 500 features") == 2


@pytest.mark.parametrize("shape", [(480, 640), (1, 1), (1, 64), (64, 1)])
def test_an_empty_picture_has_no_features(foveal, records, shape):
    cv2.imwrite("empty.png", np.zeros(shape, "u1"))
    assert foveal("orb", "empty.png").stdout == "empty.png: 0 features\n"
    for path in "out.npz", "out.yml", "out.xml", "out.json":
        (record,) = records("empty.png", "--export", path, "--draw", "drawn.png")
        assert record["keypoints"] == record["descriptors"] == []
        assert_same(exported(path), features_in(record))


def test_masks_of_any_kind(features):
    y, x = np.mgrid[:512, :512]
    allowed = (x // 50 + y // 40) % 3 > 0
    cv2.imwrite("white.png", allowed * np.uint8(255))
    cv2.imwrite("ones.png", allowed * np.uint8(1))
    cv2.imwrite("blue ones.png", allowed[..., None] * np.uint8([1, 0, 0]))
    for name in "deep.png", "deep.tif", "deep.pgm":
        cv2.imwrite(name, allowed * np.uint16(1))
        cv2.imwrite(f"labels {name}", (allowed * (x + 1)).astype("u2"))
    cv2.imwrite("deep blue.png", allowed[..., None] * np.uint16([1, 0, 0]))
    Image.fromarray(allowed).save("one bit.png")
    np.save("bool.npy", allowed)
    np.save("columns first.npy", np.asfortranarray(allowed * 0.25))
    expected = opencv_features(PIXELS, allowed * np.uint8(255))
    for mask in Path().iterdir():
        assert_same(features(PHOTO, "--mask", mask), expected)


def test_masks_that_cannot_work_are_explained(foveal):
    cv2.imwrite("small.png", PIXELS[:200, :300])
    done = foveal("orb", PHOTO, "small.png", "--mask", "small.png", status=1)
    assert f"{PHOTO}: The mask is 300x200, but the image is 512x512" in done.stderr
    assert done.stdout.startswith("small.png: ")
    cv2.imwrite("black.png", PIXELS * 0)
    assert "black.png is black all over" in foveal("orb", PHOTO, "--mask", "black.png").stderr
    np.save("flat.npy", np.ones(512))
    assert "rows and columns" in foveal("orb", PHOTO, "--mask", "flat.npy", status=1).stderr


def test_detecting_alone(features):
    keypoints, descriptors = opencv_features(PIXELS)
    for path in "out.npz", "out.yml":
        assert_same(
            features(PHOTO, "--detect-only", "--export", path), (keypoints, descriptors[:0])
        )
        assert_same(exported(path), (keypoints, descriptors[:0]))


def test_describing_given_points(features):
    given = np.random.default_rng(2).uniform(0, [512, 512, 40, 360, 1, 4], (200, 6)).astype("f4")
    given[:, 5] //= 1
    points = [cv2.KeyPoint(*row[:5].tolist(), int(row[5])) for row in given]
    kept, descriptors = cv2.ORB_create().compute(PIXELS, points)
    np.save("six.npy", given)
    assert_same(features(PHOTO, "--points", "six.npy"), (table(kept), descriptors))
    assert len(kept) < len(given)
    assert_same(features(PHOTO, "--points", "six.npy", "--keep-order")[:1], [given])

    corners = cv2.goodFeaturesToTrack(PIXELS[..., 1].copy(), 50, 0.01, 10)
    np.save("corners.npy", corners)
    upright = [cv2.KeyPoint(x, y, 0, 0) for x, y in corners[:, 0].tolist()]
    kept, descriptors = cv2.ORB_create().compute(PIXELS, upright)
    assert_same(features(PHOTO, "--points", "corners.npy"), (table(kept), descriptors))


def test_points_that_cannot_be_described_are_explained(foveal):
    for points, words in [
        (table(cv2.SIFT_create(20).detect(PIXELS)), "SIFT"),
        (np.zeros((4, 3)), "Give a row for each point"),
        (np.full((1, 6), np.nan), "sixth column"),
    ]:
        np.save("points.npy", points)
        assert words in foveal("orb", PHOTO, "--points", "points.npy", status=1).stderr


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--levels 0", "--levels takes a whole number from 1"),
        ("--scale-factor 1", "above 1"),
        ("--scale-factor 0.5", "above 1"),
        ("--scale-factor 1,2", "--scale-factor takes a number"),
        ("--points p.npy --detect-only", "Leave out --detect-only"),
        ("--keep-order", "needs --points"),
        ("--fallback-threshold 3", "needs --spread"),
        ("--export out.csv", "End the name in .npz"),
        ("--export out.npz --format xml", "extension tells"),
        ("b/a.png --export out.npz", "name a folder"),
        ("b/a.png --export out/", "both be written to out/a.png.npz"),
        ("--export out.json --json out.json", "both be written"),
        ("--mask b/a.png --draw b/", "would overwrite the input b/a.png"),
    ],
)
def test_a_wrong_call_writes_nothing(foveal, flags, words):
    Path("b").mkdir()
    for path in "a.png", "b/a.png":
        cv2.imwrite(path, PIXELS[:8, :8])
    assert words in foveal("orb", "a.png", *flags.split(), status=2).stderr
    assert sorted(map(str, Path().rglob("*"))) == ["a.png", "b", "b/a.png"]


@pytest.mark.parametrize("path", ["out.npz", "out.yml", "out.YAML", "out.xml", "out.json"])
def test_exports_are_read_back_exactly(foveal, path):
    assert foveal("orb", PHOTO, "--export", path).stdout == ""
    assert_same(exported(path), opencv_features(PIXELS))


def test_colmaps_features(foveal):
    foveal("orb", PHOTO, "--export", "new/features", "--format", "colmap")
    head, *lines = Path("new/features/astronaut.jpg.txt").read_text().splitlines()
    rows, (keypoints, descriptors) = np.loadtxt(lines), opencv_features(PIXELS)
    assert head == f"{len(keypoints)} 128"
    expected = (keypoints[:, :4] + [0.5, 0.5, 0, 0]) * [1, 1, 0.5, np.pi / 180]
    np.testing.assert_allclose(rows[:, :4], expected, rtol=1e-7)
    np.testing.assert_array_equal(rows[:, 4:], np.pad(descriptors, [(0, 0), (0, 96)]))


def test_a_camera_that_drops_out_is_reported_while_a_video_goes_on(foveal, tmp_path):
    frames = {"camera:977": clip("camera.mp4", 1), "long.mp4": clip("long.mp4", 6)}
    outputs = "--json", "-", "--export", "out", "--draw", "out"
    done = foveal("orb", *frames, *outputs, status=1, env=camera_977(tmp_path, "camera.mp4"))
    assert "camera:977: The pictures stopped" in done.stderr
    assert "1 of 2 inputs failed" in done.stderr
    records = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(records) == 7
    for record in records:
        expected = opencv_features(frames[record["source"]][record["frame"]])
        assert_same(features_in(record), expected)
        name = f"out/{record['source'].replace(':', '')}.{record['frame']:06}.npz"
        assert_same(exported(name), expected)
    assert {path.name for path in Path("out").glob("*.mp4")} == {"camera977.mp4", "long.mp4"}


def test_the_drawing_marks_each_keypoint_and_nothing_else(features):
    keypoints, _ = features(PHOTO, "--features", 60, "--draw", "drawn.png")
    changed = (cv2.imread("drawn.png") != PIXELS).any(axis=2)
    near = np.zeros(changed.shape, "u1")
    for x, y in np.rint(keypoints[:, :2]).astype(int).tolist():
        assert changed[y - 1 : y + 2, x - 1 : x + 2].any()
        cv2.circle(near, (x, y), 12, 1, cv2.FILLED)
    assert len(keypoints) >= 60
    assert not changed[near == 0].any()


def test_bench(foveal, device):
    done = foveal("bench", "orb", PHOTO, "--levels=2", "--runs=3", "--json=-", "--device", device)
    figures = json.loads(done.stdout)
    assert figures["runs"] == 3
    assert figures["device"].startswith(device)
    assert 0 < figures["min_ms"] <= figures["median_ms"]
    assert "Name one picture after 'foveal bench orb'" in foveal("bench", "orb", status=2).stderr


@pytest.fixture
def two_cameras(foveal):
    """Gives each camera's frame count and checksum."""
    cv2.imwrite("a.png", PIXELS[:320, :400])
    shutil.copy(PHOTO, "b.jpg")

    def run(*arguments):
        command = [foveal.path.parent.parent / "examples/two_cameras", "a.png", "b.jpg", "out.png"]
        done = subprocess.run([*command, *arguments], capture_output=True, text=True, check=True)
        return re.findall(r"(\d+) frames, \d+ features, checksum (\w+)", done.stdout)

    return run


def test_two_cameras_give_the_bytes_of_a_serial_run(two_cameras):
    together = two_cameras()
    assert [frames for frames, _ in together] == ["1000", "1000"]
    assert together == two_cameras("1000", "serial")
    assert cv2.imread("out.png").shape == (384, 300 + 384, 3)


def test_two_cameras_give_opencvs_bytes(two_cameras):
    expected = []
    for scene, right, down in (cv2.imread("a.png"), 1, 2), (PIXELS, 2, 1):
        checksum, (height, width) = 2166136261, np.array(scene.shape[:2]) * 3 // 4
        for time in range(3):
            view = scene[time * down :, time * right :][:height, :width]
            keypoints, descriptors = opencv_features(view)
            keypoints.view("i4")[:, 5] = keypoints[:, 5]
            for byte in keypoints.tobytes() + descriptors.tobytes():
                checksum = (checksum ^ byte) * 16777619 % 2**32
        expected.append(("3", f"{checksum:08x}"))
    assert two_cameras("3") == expected
