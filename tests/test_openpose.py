"""OpenPose's method through the program, with trained weights, against OpenPose's own people."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

MODEL = "pose/mobilenet_v2_small.pb"


def find_people(foveal, shared, *flags, source="pose/images"):
    """For each photo's name, an array of people, parts, and x, y and score."""
    done = foveal("pose", shared / source, "--model", shared / MODEL, "--json", "-", *flags)
    frames = [json.loads(line) for line in done.stdout.splitlines()]
    assert {frame["skeleton"] for frame in frames} == {"coco18"}
    return {
        Path(frame["source"]).name: np.reshape(
            [person["keypoints"] for person in frame["people"]], (-1, 18, 3)
        )
        for frame in frames
    }


def golden_people(shared, mode):
    files = sorted((shared / "pose/golden/people").glob("photo_*.json"))
    goldens = [json.loads(path.read_text()) for path in files]
    assert len(goldens) == 8
    return {golden["image"]: np.reshape(golden[mode]["people"], (-1, 18, 3)) for golden in goldens}


def keypoint_errors(got, want):
    """Of the confident keypoints of people with 8 parts or more; infinite where missed."""
    errors = []
    for name, people in want.items():
        for person in people[(people[..., 2] > 0).sum(axis=1) >= 8]:
            confident = person[:, 2] > 0.2
            found = got[name][:, confident]
            distances = np.linalg.norm(found[..., :2] - person[confident, :2], axis=2)
            distances[found[..., 2] == 0] = np.inf
            errors.extend(distances[np.minimum(distances, 10).sum(axis=1).argmin()])
    assert len(errors) > 100
    return np.array(errors)


def counts(photos):
    return {name: len(people) for name, people in photos.items()}


@pytest.fixture(scope="module")
def in_float32(foveal, shared, device):
    return find_people(foveal, shared, "--device", device, "--precision", "float32")


def test_photos_give_openposes_people(shared, in_float32):
    want = golden_people(shared, "cuda")
    assert counts(in_float32) == counts(want)
    errors = keypoint_errors(in_float32, want)
    assert np.mean(errors < 3) >= 0.95
    assert np.mean(errors < 0.1) >= 0.6


def test_float16_keeps_the_keypoints_of_float32(foveal, shared, device, in_float32):
    if device == "cpu":
        pytest.skip("the CPU has no float16")
    got = find_people(foveal, shared, "--device", device, "--precision", "float16")
    assert np.mean(keypoint_errors(got, in_float32) < 3) >= 0.95


def test_looser_thresholds_find_openposes_extra_people(foveal, shared, device):
    flags = ("--device", device, "--precision", "float32", "--maximize-positives")
    got = find_people(foveal, shared, *flags)
    want = golden_people(shared, "cuda_maximize_positives")
    # So near the noise, the least change in the maps can decide a person.
    assert counts(got) == pytest.approx(counts(want), abs=1)
    assert np.mean(keypoint_errors(got, want) < 3) >= 0.95


def test_any_thread_count_gives_the_same_bytes(foveal, shared):
    photo = shared / "pose/images/COCO_val2014_000000000192.jpg"
    flags = ("--model", shared / MODEL, "--device", "cpu", "--json", "-")
    outputs = {foveal("pose", photo, *flags, "--threads", count).stdout for count in (1, 3, 8)}
    assert len(outputs) == 1
    assert json.loads(outputs.pop())["people"]


@pytest.mark.parametrize("size", [(1, 1), (3000, 1), (1, 3000)])
def test_a_thin_picture_has_nobody(foveal, shared, device, tmp_path, size):
    picture = tmp_path / "thin.png"
    Image.new("RGB", size, "orange").save(picture)
    assert counts(find_people(foveal, shared, "--device", device, source=picture)) == {
        "thin.png": 0
    }
