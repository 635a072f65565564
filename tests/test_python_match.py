"""foveal.match and its results, from pictures to a homography."""

import gc
import io
import json
import pickle
import subprocess
import sys

import cv2
import foveal as fv
import numpy as np
import pytest
from conftest import ROOT
from orb_support import GREY, TURN, TURNED, rows_of
from PIL import Image
from python_support import Foreign
from test_geometry import corner_error

ORB = fv.ORB(device="cpu")
FIRST, SECOND = ORB(GREY), ORB(TURNED)
ROWS = FIRST.descriptors


@pytest.fixture
def paths(tmp_path):
    for name, pixels in ("a.png", GREY), ("b.png", TURNED):
        Image.fromarray(pixels).save(tmp_path / name)
    return tmp_path / "a.png", tmp_path / "b.png"


@pytest.mark.parametrize("row", range(12))
def test_pictures_give_corners_no_worse_than_opencvs(shared, row):
    lines = (shared / "orb/golden/matching.txt").read_text().splitlines()
    pair, size, rule, count, *_, opencv, _ = [line for line in lines if line[0] != "#"][row].split()
    folder, names = shared / "orb/images", pair.split("-")
    orb = fv.ORB({"default": 500, "n2000": 2000}[size])
    first, second = orb.batch(folder / f"{name}.png" for name in names)
    matches = fv.match(
        first, second, **{"ratio": {"ratio": 0.8}, "cross": {"cross_check": True}}[rule]
    )
    assert len(matches) == int(count)
    truth = np.loadtxt(folder / f"{names[0][:-1]}_H1to{names[1][-1]}.txt")
    matrices = [fv.fit_homography(*matches.points, seed=seed).matrix for seed in range(11)]
    errors = [corner_error(matrix, truth, first.width, first.height) for matrix in matrices]
    assert np.median(errors) <= float(opencv)


def test_the_example_finds_the_turn_and_draws(paths, tmp_path):
    command = [sys.executable, ROOT / "examples/match.py", *paths, tmp_path / "drawn.jpg"]
    said = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert corner_error(np.loadtxt(io.StringIO(said), skiprows=1), TURN, 256, 224) < 2
    with Image.open(tmp_path / "drawn.jpg") as drawn:
        assert drawn.size == (512, 224)


def test_any_kind_of_set_and_mask_gives_opencvs_matches():
    allowed = np.random.default_rng(0).random((len(FIRST), len(SECOND))) < 0.3
    peer = cv2.BFMatcher(cv2.NORM_HAMMING).match(ROWS, SECOND.descriptors, allowed.astype("u1"))
    matcher = pickle.loads(pickle.dumps(fv.Matcher()))
    for query, mask in [
        (FIRST, allowed),
        (np.asfortranarray(ROWS), allowed * 256),
        (Foreign(ROWS), np.asfortranarray(allowed)),
        (ROWS[::-1].copy()[::-1], allowed.tolist()),
    ]:
        job = matcher.submit(query, SECOND, mask)
        gc.collect()
        assert matcher(query, SECOND, mask).pairs.tolist() == rows_of(peer)
        assert job.result().pairs.tolist() == rows_of(peer)


def test_features_bring_their_norm():
    first, second = fv.ORB(wta_k=4).batch([GREY, TURNED])
    peer = cv2.BFMatcher(cv2.NORM_HAMMING2).match(first.descriptors, second.descriptors)
    assert fv.match(first, second).pairs.tolist() == rows_of(peer)


def test_features_bring_their_positions_unless_others_are_expected():
    left, right = ORB(GREY[:, :-12]), ORB(GREY[:, 12:])[::-1]
    start, end = fv.match(left, right, stereo=True, max_distance=30).points
    assert len(start) > 100 and np.median(start - end, axis=0).tolist() == [12, 0]
    near = fv.Matcher(window=2, max_distance=10)
    assert (
        len(near(left, right)) < 5 < 50 < len(near(left, right, query_points=left.points - [12, 0]))
    )


def test_an_empty_set_has_no_matches(tmp_path):
    nothing = ORB(0 * GREY)
    for matches in fv.match(nothing, FIRST, window=9), fv.match(FIRST, nothing, cross_check=True):
        assert matches.shape == (0, 3) and not fv.fit_homography(*matches.points)
        assert matches.draw().size == (512, 224)
        matches.save(tmp_path / "none.xml")


def test_matches_act_as_an_array_and_pickle():
    matches = fv.match(FIRST, SECOND)
    np.testing.assert_array_equal(
        np.transpose([matches.query, matches.train, matches.distances]), matches
    )
    best = pickle.loads(pickle.dumps(matches.best(9)))
    assert best.pairs.tolist() == sorted(matches.pairs.tolist(), key=lambda row: row[2])[:9]
    assert np.abs(cv2.perspectiveTransform(best.points[0][None], TURN) - best.points[1]).max() < 5
    assert best.draw(GREY, TURNED) == matches.best(9).draw()


def test_the_drawing_joins_the_points_and_a_notebook_shows_it():
    one = fv.match(FIRST, SECOND).best(1)
    x, y = np.rint((one.points[0] + one.points[1] + [256, 0])[0] / 2).astype(int)
    red, green, _ = np.asarray(one.draw(inliers=[False]), int)[y, x]
    assert red > green + 50
    shown = np.asarray(Image.open(io.BytesIO(one._repr_png_())))
    assert np.ptp(shown[y, x]) > 50 and (np.hstack([GREY[0], TURNED[0]]) == shown[0].T).all()
    bare = fv.match(ROWS, ROWS)
    assert bare._repr_png_() is None and json.loads(bare.to_json()) == {
        "matches": bare.pairs.tolist()
    }


def test_colmap_tells_two_cameras_pictures_of_one_name_apart(foveal, tmp_path):
    paths = tmp_path / "left/1.png", tmp_path / "right/1.png"
    for path, pixels in zip(paths, (GREY, TURNED), strict=True):
        path.parent.mkdir()
        Image.fromarray(pixels).save(path)
    text = fv.match(*ORB.batch(paths), ratio=0.8).export("colmap")
    assert text.startswith("left/1.png right/1.png\n")
    foveal("match", *paths, "--export", tmp_path / "pair.txt")
    assert text == (tmp_path / "pair.txt").read_text()


@pytest.mark.parametrize("extension", ["yml", "xml", "json", "txt", "npz"])
def test_json_and_files_are_the_commands(foveal, paths, tmp_path, extension):
    first, second = ORB.batch(paths)
    ours, theirs = tmp_path / f"ours.{extension}", tmp_path / f"theirs.{extension}"
    for result, command in [
        (first, ["orb", paths[0]]),
        (fv.match(first, second, ratio=0.8), ["match", *paths, "--ratio", 0.8]),
    ]:
        line = foveal(*command, "--json", "-", "--export", theirs).stdout
        as_single = {"parse_float": np.float32}
        assert json.loads(result.to_json(), **as_single) == json.loads(line, **as_single)
        result.save(ours)
        if extension == "npz":
            np.testing.assert_equal(dict(np.load(ours)), dict(np.load(theirs)))
        else:
            assert ours.read_text() == theirs.read_text()


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda: fv.match(ORB.detect(GREY), SECOND), "query features have no descriptors"),
        (lambda: fv.match(FIRST, np.ones((5, 128), "f4")), r"train.*float32 of \(5, 128\)"),
        (lambda: fv.match(FIRST, fv.ORB(wta_k=3)(GREY)), "different wta_k"),
        (lambda: fv.match(ROWS[0], ROWS), r"\(32,\)"),
        (lambda: fv.match(FIRST, SECOND, k=2, ratio=0.8), "set k to 1"),
        (lambda: fv.match(FIRST, SECOND, ratio=80), "ratio is 80"),
        (lambda: fv.match(FIRST, SECOND, norm="l2"), "hamming, hamming2"),
        (lambda: fv.match(FIRST, SECOND, np.ones((3, 3))), r"mask's shape is \(3, 3\)"),
        (lambda: fv.match(FIRST, SECOND, window=5, stereo=True), "only one"),
        (lambda: fv.match(ROWS, SECOND, window=5), "query_points"),
        (lambda: fv.match(FIRST, SECOND, window=5, train_points=[[1, 2]]), r"\(1, 2\)"),
        (lambda: fv.match(FIRST, SECOND, query_points=FIRST.points), "Give window or stereo"),
        (lambda: fv.match(FIRST, SECOND, max_disparity=5), "need stereo=True"),
        (lambda: fv.match(ROWS, SECOND).points, "bare descriptors"),
        (lambda: fv.match(FIRST, SECOND).draw(inliers=[True]), "one for each"),
        (lambda: fv.match(FIRST, SECOND).export("colmap"), "names="),
    ],
)
def test_a_wrong_call_is_refused(call, complaint):
    with pytest.raises(fv.ArgumentError, match=complaint):
        call()
