"""The default model with its trained weights, against MediaPipe, COCO and known scenes."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import blazepose_video
import numpy as np
import pytest
import score_coco
import skimage.data
from conftest import ROOT
from PIL import Image, ImageOps

PHOTO = ROOT / "samples/astronaut.jpg"
DETECTOR, LANDMARKER = "pose_detection.tflite", "pose_landmark_full.tflite"
NOSE, HEAD = 0, slice(11)

# What MediaPipe 0.10.21 finds visible in the photo, from bench/mediapipe_peer.py.
MEDIAPIPES_ASTRONAUT = {
    0: (223.8, 128.5),
    2: (249.0, 113.2),
    5: (206.3, 105.0),
    7: (266.9, 123.4),
    8: (190.2, 109.6),
    9: (233.5, 153.8),
    10: (206.6, 148.3),
    11: (305.4, 257.5),
    12: (115.9, 233.6),
    14: (68.1, 393.3),
}


@pytest.fixture
def find(foveal, blazepose, device):
    """Gives each frame's people as an array of person, part, and x, y, score."""

    def run(*arguments):
        done = foveal("pose", "--model", blazepose, "--device", device, "--json", "-", *arguments)
        frames = map(json.loads, done.stdout.splitlines())
        return [np.array([person["keypoints"] for person in frame["people"]]) for frame in frames]

    return run


@pytest.fixture
def count(find, tmp_path):
    """From names and pictures to names and their numbers of people."""

    def run(pictures, *flags):
        paths = [tmp_path / f"{name}.png" for name in pictures]
        for path, picture in zip(paths, pictures.values(), strict=True):
            picture.save(path, compress_level=1)
        return dict(zip(pictures, map(len, find(*paths, *flags)), strict=True))

    return run


def sample(name):
    return Image.fromarray(getattr(skimage.data, name)()).convert("RGB")


def variants(picture):
    width, height = picture.size
    return {
        "plain": picture,
        "mirrored": ImageOps.mirror(picture),
        "cropped": picture.crop((0, 0, width * 4 // 5, height * 2 // 3)),
        "small": picture.resize((width // 2, height // 2)),
        "large": picture.resize((width * 2, height * 2)),
        "padded": ImageOps.expand(picture, (width // 2, height // 4, width // 8, 0), "grey"),
    }


def photos(shared):
    return sorted(shared.glob("pose/images/*.jpg"))


def errors_of_nearest(person, people):
    """Of the person's visible points, as shares of the longer side of the box round them."""
    visible = person[:, 2] > 0.5
    size = np.ptp(person[visible, :2], axis=0).max()
    errors = np.linalg.norm((people - person)[:, visible, :2], axis=2) / size
    return errors[errors.mean(axis=1).argmin()]


def test_without_tiles_the_photo_gives_what_mediapipe_gave(find):
    ((person,),) = find(PHOTO, "--tiles", 0)
    parts, places = zip(*MEDIAPIPES_ASTRONAUT.items(), strict=True)
    errors = np.linalg.norm(person[parts, :2] - places, axis=1)
    assert np.median(errors) < 0.7
    assert errors.max() < 8
    assert person[parts, 2].min() > 0.5


def test_without_tiles_mediapipes_person_is_among_ours(find, shared):
    python = os.environ.get("FOVEAL_MEDIAPIPE_PYTHON")
    if not python:
        pytest.skip("FOVEAL_MEDIAPIPE_PYTHON does not name a Python that has mediapipe 0.10.21")
    theirs = blazepose_video.mediapipe(python, *photos(shared))
    errors = [
        errors_of_nearest(np.array(record["keypoints"]), people)
        for record, people in zip(theirs, find(*photos(shared), "--tiles", 0), strict=True)
        if record["keypoints"]
    ]
    print(f"{len(errors)} people, median error {np.median(np.concatenate(errors)):.3%}")
    assert len(errors) >= 6
    assert np.median(np.concatenate(errors)) < 0.005
    assert max(map(np.median, errors)) < 0.02


def test_average_precision(foveal, blazepose, device, shared):
    flags = ["--model", str(blazepose), "--device", device]
    truth = shared / "pose/coco_keypoints.json"
    assert score_coco.score(truth, shared / "pose/images", foveal.path, flags)["AP"] >= 0.5


def test_float16_finds_the_same_people(foveal, find, device, shared):
    probe = foveal("inspect", os.devnull, "--device", device, "--precision", "float16", status=None)
    if device == "cpu" or "tensor cores" in probe.stderr:
        pytest.skip("float16 needs a GPU with tensor cores")
    full, half = (find(*photos(shared), "--precision", kind) for kind in ["float32", "float16"])
    assert list(map(len, half)) == list(map(len, full))
    for wanted, people in zip(full, half, strict=True):
        assert all(np.median(errors_of_nearest(person, people)) < 0.01 for person in wanted)


@pytest.mark.parametrize("name", ["astronaut", "camera"])
def test_a_photo_of_one_has_exactly_one(count, name):
    pictures = variants(sample(name))
    assert count(pictures) == dict.fromkeys(pictures, 1)


def test_things_and_animals_are_nobody(count):
    pictures = variants(sample("cat"))
    pictures |= {name: sample(name) for name in ["text", "brick", "coffee", "rocket", "logo"]}
    pictures |= {
        f"{size}": Image.new("RGB", size, "tan") for size in [(1, 1), (3000, 1), (1, 3000)]
    }
    assert count(pictures) == dict.fromkeys(pictures, 0)


def test_the_shared_scenes_have_nobody_and_the_tennis_court_one(find, shared):
    scenes = [shared / f"orb/images/{name}.png" for name in ["cat", "text", "wall1", "wall3"]]
    tennis = shared / "pose/images/COCO_val2014_000000000415.jpg"
    assert list(map(len, find(*scenes, tennis))) == [0, 0, 0, 0, 1]


def test_tiles_find_everyone_in_a_collage(count):
    collage = Image.new("RGB", (1536, 1024))
    for index in range(6):
        picture = sample("astronaut")
        collage.paste(
            ImageOps.mirror(picture) if index % 2 else picture, (index % 3 * 512, index // 3 * 512)
        )
    assert count({"all": collage}) == {"all": 6}
    assert count({"best": collage}, "--max-people", 2) == {"best": 2}


def test_a_person_who_leans_is_found_leaning(find, tmp_path):
    sample("astronaut").rotate(30).save(tmp_path / "leaning.png")
    (upright,), (leaning,) = find(PHOTO, tmp_path / "leaning.png")
    points = [person[HEAD, :2] @ [1, 1j] - (256 + 256j) for person in (upright, leaning)]
    assert np.abs(points[0] * np.exp(-1j * np.radians(30)) - points[1]).max() < 12


def film(path: Path, scenes):
    """A lossless video. Each scene lists pictures, 256 pixels a side, and their left edges."""
    frames = []
    for scene in scenes:
        frames.append(Image.new("RGB", (768, 256), "grey"))
        for picture, left in scene:
            frames[-1].paste(picture.resize((256, 256)), (left, 0))
    source = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", "768x256", "-r", "30", "-i", "-"]
    command = ["ffmpeg", "-v", "error", *source, "-c:v", "ffv1", path]
    subprocess.run(command, input=b"".join(frame.tobytes() for frame in frames), check=True)
    return path


def test_people_are_followed_noticed_and_let_go(find, tmp_path):
    person, cat = sample("astronaut"), sample("cat")
    walk = [[(person, 6 * step)] for step in range(24)]
    for scene in walk[4:]:
        scene.append((person, 512))
    cuts = [[(cat, 138), (cat, 512)]] * 3 + [[(person, 300)]]
    frames = find(film(tmp_path / "walk.mkv", walk + cuts))
    assert list(map(len, frames)) == [1] * 10 + [2] * 14 + [0] * 3 + [1]
    noses = np.array([people[:, NOSE, 0].min() for people in frames[:24]])
    assert np.abs(noses - 6 * np.arange(24) - MEDIAPIPES_ASTRONAUT[NOSE][0] / 2).max() < 4


def test_a_limit_keeps_to_one_person_through_a_video(find, tmp_path):
    person = sample("astronaut")
    frames = find(
        film(tmp_path / "two.mkv", [[(person, 0), (person, 512)]] * 12), "--max-people", 1
    )
    assert np.ptp([person[NOSE, 0] for (person,) in frames]) < 4


def test_the_model_is_named_by_its_folder_or_either_file(foveal, blazepose, tmp_path):
    def people(*flags):
        return foveal("pose", PHOTO, "--tiles", 0, "--json", "-", "--model", *flags).stdout

    elsewhere = shutil.copy(blazepose / LANDMARKER, tmp_path / "my modèle.TFLITE")
    wanted = people(blazepose)
    assert people(blazepose / DETECTOR) == wanted
    assert people(blazepose / LANDMARKER) == wanted
    assert people(elsewhere, "--weights", blazepose / DETECTOR) == wanted


def test_an_incomplete_or_ambiguous_model_says_what_to_do(foveal, blazepose, tmp_path):
    def complaint(*flags):
        return foveal("pose", PHOTO, "--model", *flags, status=None).stderr

    assert "holds no model" in complaint(tmp_path)
    detector = shutil.copy(blazepose / DETECTOR, tmp_path)
    assert "lacks BlazePose's landmark network" in complaint(detector)
    assert "is not BlazePose's landmark network" in complaint(detector, "--weights", detector)

    weights = (blazepose / LANDMARKER).read_bytes()
    (tmp_path / "a.tflite").write_bytes(weights[: len(weights) // 2])
    assert "a.tflite" in complaint(tmp_path)
    for name in ["a.tflite", "b.tflite"]:
        (tmp_path / name).write_bytes(weights)
    assert "both a.tflite and b.tflite" in complaint(tmp_path)
