"""foveal.compat.cv2 beside OpenCV itself, and where that is absent."""

import json

import cv2
import numpy as np
import pytest
from foveal.compat import _standins
from foveal.compat import cv2 as ours
from orb_support import GREY, RGB, TURN, TURNED, in_our_order
from PIL import Image
from python_support import run_script

SCRIPT = """
import json, sys
import numpy as np
{start}

img1, img2 = (cv2.imread(path, cv2.IMREAD_GRAYSCALE) for path in sys.argv[1:3])
orb = cv2.ORB_create(nfeatures=400)
kp1, des1 = orb.detectAndCompute(img1, None)
kp2, des2 = orb.compute(img2, orb.detect(img2, None))
bf = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True)
matches = sorted(bf.match(des1, des2), key=lambda m: m.distance)
pairs = cv2.BFMatcher_create(cv2.NORM_HAMMING).knnMatch(des1, des2, k=2)
good = [m for m, n in pairs if m.distance < 0.75 * n.distance]
src = np.float32([kp1[m.queryIdx].pt for m in good]).reshape(-1, 1, 2)
dst = np.float32([kp2[m.trainIdx].pt for m in good]).reshape(-1, 1, 2)
M, mask = cv2.findHomography(src, dst, cv2.RANSAC, 3.0)
img1 = cv2.drawKeypoints(img1, kp1, None, flags=cv2.DRAW_MATCHES_FLAGS_DRAW_RICH_KEYPOINTS)
flags = cv2.DrawMatchesFlags_NOT_DRAW_SINGLE_POINTS
drawn = cv2.drawMatches(img1, kp1, img2, kp2, matches[:10], None, (255, 0, 0), flags=flags)
assert cv2.imwrite(sys.argv[3], drawn) and mask.shape == (len(good), 1)
print(json.dumps([
    sorted((k.pt, k.size, k.angle, k.response, k.octave, d.tolist()) for k, d in zip(kp1, des1)),
    sorted((kp1[m.queryIdx].pt, kp2[m.trainIdx].pt, m.distance, m.imgIdx) for m in good),
    [m.distance for m in matches[:30]],
    M.tolist(),
]))
"""
SWITCHED = "from foveal.compat import cv2"
WITHOUT_OPENCV = f"sys.modules['cv2'] = None; {SWITCHED}"
RANDOM = np.random.default_rng(5)
QUERY, TRAIN, OTHER = (RANDOM.integers(0, 4, (rows, 32), "u1") for rows in (12, 15, 9))
MASK, OTHER_MASK = (np.uint8(RANDOM.random((12, rows)) < 0.15) for rows in (15, 9))


def plain(value):
    """Keeps the types of containers and numbers, which scripts rely on."""
    if isinstance(value, tuple | list):
        return type(value)(map(plain, value))
    if isinstance(value, cv2.KeyPoint):
        return repr(
            (value.pt, value.size, value.angle, value.response, value.octave, value.class_id)
        )
    if isinstance(value, cv2.DMatch):
        return repr((value.queryIdx, value.distance, value.imgIdx, value.trainIdx))
    return (value.dtype, value.tolist()) if isinstance(value, np.ndarray) else repr(value)


@pytest.mark.parametrize("start", [SWITCHED, WITHOUT_OPENCV], ids=["beside OpenCV", "without"])
def test_a_script_switches_by_one_import(tmp_path, start):
    paths = tmp_path / "a.png", tmp_path / "b.jpg", tmp_path / "drawn.png"
    Image.fromarray(RGB).save(paths[0])
    Image.fromarray(cv2.warpAffine(RGB, TURN[:2], (256, 224))).save(paths[1])
    want, got = (
        json.loads(run_script(tmp_path, SCRIPT.format(start=line), *paths).stdout)
        for line in ("import cv2", start)
    )
    assert got[:3] == want[:3] and len(want[1]) > 100
    points = np.array([[match[0] for match in want[1]]])
    fitted, true = (cv2.perspectiveTransform(points, np.array(m)) for m in (got[3], TURN))
    assert np.abs(fitted - true).mean() < 1
    right = np.asarray(Image.open(paths[2]), int)[:, 256:]
    assert right.shape == (224, 256, 3) and (right[..., 2] > right[..., 0] + 100).sum() > 300


def test_without_opencv_its_other_names_say_what_to_install(tmp_path):
    for call in (
        "cv2.imshow",
        "cv2.BFMatcher().match(*np.ones((2, 1, 32), 'u1'))",
        "cv2.imread('a.png', -1)",
    ):
        said = run_script(
            tmp_path, f"import sys, numpy as np; {WITHOUT_OPENCV}; {call}", status=1
        ).stderr
        assert "pip install opencv-python" in said.splitlines()[-1]


def test_the_stand_ins_are_opencvs():
    constants = [name for name in _standins.__all__ if type(getattr(_standins, name)) is int]
    assert len(constants) > 20
    assert [getattr(_standins, name) for name in constants] == [getattr(cv2, n) for n in constants]
    for image, code in (RGB, 4), (RGB, 6), (RGB, 7), (GREY, 8):
        np.testing.assert_array_equal(_standins.cvtColor(image, code), cv2.cvtColor(image, code))
    points, matrix = RANDOM.random((5, 1, 2), "f4"), TURN + 1e-3
    want = cv2.perspectiveTransform(points, matrix)
    np.testing.assert_allclose(
        _standins.perspectiveTransform(points, matrix), want, 1e-6, strict=True
    )
    assert _standins.imread("absent.png") is None


def test_other_names_are_opencvs_own():
    everything = {}
    exec("from foveal.compat.cv2 import *", everything)
    assert ours.resize is everything["resize"] is cv2.resize and ours.KeyPoint is cv2.KeyPoint
    assert ours.__version__ == cv2.__version__ and everything["ORB"] is ours.ORB is not cv2.ORB
    assert isinstance(ours.DescriptorMatcher_create("FlannBased"), cv2.DescriptorMatcher)


def test_each_setter_and_getter_is_opencvs():
    orb, peer = ours.ORB_create(), cv2.ORB_create()
    values = {"MaxFeatures": 99, "ScaleFactor": 1.25, "NLevels": 3, "EdgeThreshold": 9}
    values |= {"FirstLevel": 1, "WTA_K": 3, "ScoreType": 1, "PatchSize": 21, "FastThreshold": 40}
    for name, value in values.items():
        for each in orb, peer:
            getattr(each, f"set{name}")(value)
        for getter in *(f"get{name}" for name in values), "defaultNorm", "descriptorSize":
            assert getattr(orb, getter)() == getattr(peer, getter)()
        got, want = (in_our_order(*each.detectAndCompute(RGB, None)) for each in (orb, peer))
        np.testing.assert_equal(got, want)


def given_points():
    rows = np.random.default_rng(1).uniform(0, [256, 224, 40, 360, 1, 4], (40, 6)).tolist()
    return [cv2.KeyPoint(*row[:5], int(row[5]), index) for index, row in enumerate(rows)]


@pytest.mark.parametrize(
    "call",
    [
        lambda orb: orb.detectAndCompute(0 * GREY, None),
        lambda orb: orb.detectAndCompute(None, None),
        lambda orb: orb.detect([0 * GREY, 0 * GREY]),
        lambda orb: len(orb.detect(cv2.UMat(GREY), mask=np.uint8(GREY > 99))),
        lambda orb: orb.compute(RGB, given_points()),
        lambda orb: orb.compute([GREY, TURNED], [[], given_points()]),
        lambda orb: orb.compute(GREY, [cv2.KeyPoint(1, 1, 31)]),
    ],
)
def test_orb_keeps_opencvs_conventions(call):
    assert plain(call(ours.ORB.create())) == plain(call(cv2.ORB.create()))


def with_collection(matcher):
    matcher.add([TRAIN])
    matcher.add([OTHER, TRAIN])
    matcher.train()
    return matcher


def by_distance(lists):
    return tuple(
        tuple(sorted(each, key=lambda m: (m.distance, m.imgIdx, m.trainIdx))) for each in lists
    )


@pytest.mark.parametrize("norm", [cv2.NORM_HAMMING, cv2.NORM_HAMMING2, cv2.NORM_L2])
@pytest.mark.parametrize(
    "call",
    [
        lambda new: new().match(QUERY, TRAIN, None),
        lambda new: new().match(QUERY, TRAIN, mask=MASK),
        lambda new: new(True).match(QUERY, TRAIN),
        lambda new: new(True).knnMatch(QUERY, TRAIN, k=1),
        lambda new: new().knnMatch(QUERY, TRAIN, 99),
        lambda new: new().knnMatch(QUERY, TRAIN, 2, MASK),
        lambda new: new().knnMatch(
            QUERY, trainDescriptors=TRAIN, k=2, mask=MASK, compactResult=True
        ),
        lambda new: by_distance(new().radiusMatch(QUERY, TRAIN, 25.5)),
        lambda new: by_distance(new(True).radiusMatch(QUERY, TRAIN, 1e9, MASK, True)),
        lambda new: new().match(None, TRAIN),
        lambda new: new().knnMatch(QUERY, TRAIN[:0], 2),
        lambda new: (new().match(QUERY), new().empty(), new().getTrainDescriptors()),
        lambda new: new().knnMatch(QUERY[:, :20], TRAIN[:, :20], 2),
        lambda new: with_collection(new()).clone().match(QUERY),
        lambda new: with_collection(new()).match(QUERY, OTHER),
        lambda new: with_collection(new()).match(QUERY, masks=[MASK, OTHER_MASK, 1 - MASK]),
        lambda new: with_collection(new()).knnMatch(QUERY, 4, [MASK, None, MASK]),
        lambda new: by_distance(with_collection(new()).radiusMatch(QUERY, maxDistance=27)),
        lambda new: with_collection(new()).getTrainDescriptors(),
    ],
)
def test_the_matcher_is_opencvs(call, norm):
    got, want = (call(lambda *cross, of=of: of.BFMatcher(norm, *cross)) for of in (ours, cv2))
    assert plain(got) == plain(want)


@pytest.mark.parametrize("kind", ["BruteForce-Hamming", "BruteForce-Hamming(2)", 4, 5, 2])
def test_a_matcher_by_name_is_opencvs(kind):
    got, want = (of.DescriptorMatcher_create(kind).match(QUERY, TRAIN) for of in (ours, cv2))
    assert plain(got) == plain(want)


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda: ours.ORB_create(nlevels=0).detect(GREY), "levels is 0"),
        (lambda: ours.ORB_create().detect(GREY, GREY.T), "mask is 224x256"),
        (lambda: ours.ORB_create().compute(GREY, cv2.SIFT_create().detect(GREY)), "SIFT"),
        (lambda: ours.BFMatcher(6, True).knnMatch(QUERY, TRAIN, 2), "set k to 1"),
        (lambda: ours.BFMatcher(6).knnMatch(QUERY, TRAIN, 0), "k is 0"),
        (lambda: ours.BFMatcher(6).match(QUERY, TRAIN, MASK.T), r"\(12, 15\)"),
    ],
)
def test_a_wrong_call_raises_opencvs_error(call, complaint):
    with pytest.raises(cv2.error, match=complaint):
        call()
