"""Homographies and motions, against known scenes and OpenCV's figures."""

import pickle

import cv2
import foveal
import numpy as np
import pytest

CAMERA = np.array([[500, 0, 320], [0, 520, 240], [0, 0, 1.0]])
OTHER_CAMERA = np.array([[800, 0, 400], [0, 790, 300], [0, 0, 1.0]])


def mapped(points, matrix):
    return cv2.perspectiveTransform(np.array([points], np.float64), matrix)[0]


def corner_error(matrix, truth, width=640, height=480):
    corners = [[0, 0], [width - 1, 0], [width - 1, height - 1], [0, height - 1]]
    return np.linalg.norm(mapped(corners, matrix) - mapped(corners, truth), axis=1).mean()


def plane(seed, count, noise, wrong):
    random = np.random.default_rng(seed)
    corners = np.float32([[0, 0], [640, 0], [640, 480], [0, 480]])
    truth = cv2.getPerspectiveTransform(corners, corners + np.float32(random.normal(0, 50, (4, 2))))
    first = random.uniform(0, [640, 480], (count, 2))
    second = mapped(first, truth) + random.normal(0, noise, (count, 2))
    second[:wrong] = random.uniform(0, 640, (wrong, 2))
    return first, second, truth


def scene(seed, count, noise, wrong, second_camera=CAMERA):
    random = np.random.default_rng(seed)
    world = random.uniform([-3, -2, 4], [3, 2, 10], (count, 3))
    turn, shift = random.normal(0, 0.15, 3), random.normal(0, 1, 3)
    shift /= np.linalg.norm(shift)
    first = cv2.projectPoints(world, np.zeros(3), np.zeros(3), CAMERA, None)[0][:, 0]
    second = cv2.projectPoints(world, turn, shift, second_camera, None)[0][:, 0]
    second += random.normal(0, noise, (count, 2))
    second[:wrong] = random.uniform(0, 640, (wrong, 2))
    return first, second, cv2.Rodrigues(turn)[0], shift


@pytest.mark.parametrize("count", [4, 5, 300])
def test_exact_pairs_give_their_homography(count):
    for seed in range(20):
        first, second, truth = plane(seed, count, 0, 0)
        found = foveal.fit_homography(first, second)
        assert found.inliers.all() and found.matrix[2, 2] == 1
        assert np.abs(mapped(first, found.matrix) - mapped(first, truth)).max() < 1e-3


def test_a_homography_is_found_among_four_times_as_many_wrong_pairs():
    for seed in range(10):
        first, second, truth = plane(seed, 500, 0.5, 400)
        found = foveal.fit_homography(first, second)
        assert corner_error(found.matrix, truth) < 1
        assert found.inliers[400:].all() and found.inliers[:400].sum() <= 2


@pytest.mark.parametrize("row", range(12))
def test_corners_are_no_worse_than_opencvs(shared, row):
    folder = shared / "orb"
    lines = (folder / "golden/matching.txt").read_text().splitlines()
    pair, features, rule, *_, opencv, _ = [line for line in lines if line[0] != "#"][row].split()
    names = pair.split("-")
    one, other = (np.load(folder / f"golden/{name}.npz") for name in names)
    descriptors = one[f"{features}_desc"], other[f"{features}_desc"]
    if rule == "cross":
        matches = cv2.BFMatcher(cv2.NORM_HAMMING, True).match(*descriptors)
    else:
        nearest = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(*descriptors, 2)
        matches = [best for best, second in nearest if 5 * best.distance < 4 * second.distance]
    first = one[f"{features}_kp"][[match.queryIdx for match in matches], :2]
    second = other[f"{features}_kp"][[match.trainIdx for match in matches], :2]
    truth = np.loadtxt(folder / f"images/{names[0][:-1]}_H1to{names[1][-1]}.txt")
    height, width = cv2.imread(str(folder / f"images/{names[0]}.png")).shape[:2]
    matrices = [foveal.fit_homography(first, second, seed=seed).matrix for seed in range(51)]
    errors = [corner_error(matrix, truth, width, height) for matrix in matrices]
    assert np.median(errors) <= float(opencv)


def test_exact_pairs_give_their_motion():
    for seed in range(30):
        first, second, rotation, shift = scene(seed, 12, 0, 0, OTHER_CAMERA)
        found = foveal.fit_motion(first, second, CAMERA, OTHER_CAMERA, threshold=0.05)
        assert found.inliers.all()
        np.testing.assert_allclose(found.rotation, rotation, atol=1e-4)
        np.testing.assert_allclose(found.translation, shift, atol=1e-3)
        np.testing.assert_allclose(found.essential, np.cross(shift, rotation.T).T, atol=1e-3)


def test_motions_are_nearer_the_truth_than_opencvs():
    ours, theirs = [], []
    for seed in range(8):
        first, second, rotation, shift = scene(seed, 200, 0.5, 70)
        found = foveal.fit_motion(first, second, CAMERA)
        essential, mask = cv2.findEssentialMat(first, second, CAMERA)
        _, turn, move, _ = cv2.recoverPose(essential, first, second, CAMERA, mask=mask)
        ours.append(np.linalg.norm([*(found.rotation - rotation), found.translation - shift]))
        theirs.append(np.linalg.norm([*(turn - rotation), move[:, 0] - shift]))
    assert np.median(ours) < np.median(theirs) and max(ours) < 0.05


def test_a_seed_repeats_and_points_that_are_not_numbers_are_ignored():
    first, second, _ = plane(1, 100, 1, 50)
    found = pickle.loads(pickle.dumps(foveal.fit_homography(first, second, seed=7)))
    again = foveal.fit_homography([[np.nan, 0], *first], [[1, np.inf], *second], seed=7)
    assert again.matrix.tobytes() == found.matrix.tobytes()
    assert again.inliers.tolist() == [False, *found.inliers]


@pytest.mark.parametrize(
    "points", [[], [[1, 2], [3, 5], [9, 1]], [[5, 5]] * 20, [[i, 2 * i] for i in range(20)]]
)
def test_too_few_or_degenerate_points_give_no_homography(points):
    found = foveal.fit_homography(points, points)
    assert not found and not found.matrix.any() and len(found.inliers) == len(points)


@pytest.mark.parametrize("points", [[], [[1, 2], [3, 5], [9, 1], [7, 7]], [[5, 5]] * 20])
def test_too_few_or_equal_points_give_no_motion(points):
    found = foveal.fit_motion(points, points, CAMERA)
    assert not found and not found.rotation.any()


def test_wrong_calls_name_the_cause():
    points = np.zeros((9, 2))
    for words, arguments, keywords in [
        ("one for each of 9", (points, points[1:], CAMERA), {}),
        (r"Give \(n, 2\)", (points.T, points.T, CAMERA), {}),
        ("fx, 0, cx", (points, points, CAMERA.T), {}),
        ("focal lengths", (points, points, np.diag([0, 0, 1])), {}),
        ("threshold", (points, points, CAMERA), {"threshold": -1}),
        ("confidence", (points, points, CAMERA), {"confidence": 99}),
    ]:
        with pytest.raises(foveal.ArgumentError, match=words):
            foveal.fit_motion(*arguments, **keywords)
