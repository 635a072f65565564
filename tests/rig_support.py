"""A simulated rig. OpenCV writes its cameras' files and projects its people."""

import json
import os
from pathlib import Path

import cv2
import numpy as np
import pytest
from conftest import ROOT
from PIL import Image

SIZE = 1920, 1080
LENS = np.array([[1400.0, 0, 955], [0, 1390, 545], [0, 0, 1]])
BENDS = np.array([-0.25, 0.08, 0.001, -0.0005, 0, 0, 0, 0])
PLACES = [(4, 3.2, 1.6), (-3.5, 4, 2.2), (-4.2, -3, 1.3), (3, -4.4, 2)]

# COCO's 17 parts, in metres ahead, to the left and up. After the nose, left and right take turns.
_LEFT = [(8, 3, 166), (0, 8, 163), (0, 19, 145), (0, 25, 116), (9, 26, 92), (0, 10, 93)]
_LEFT += [(3, 11, 51), (0, 12, 8)]
BODY = np.array([(10, 0, 162), *[(x, s * y, z) for x, y, z in _LEFT for s in (1, -1)]]) / 100
TWINS = [0, *[part + (1 if part % 2 else -1) for part in range(1, 17)]]
_SWING = np.array([0] * 7 + [0.12, -0.12, 0.25, -0.25, 0, 0, -0.15, 0.15, -0.3, 0.3])


def looking_from(place, target=(0, 0, 1)):
    ahead = np.subtract(target, place) / np.linalg.norm(np.subtract(target, place))
    right = np.cross(ahead, [0, 0, 1]) / np.hypot(*ahead[:2])
    turn = np.array([right, np.cross(ahead, right), ahead])
    return np.c_[turn, -turn @ place]


POSES = [looking_from(place) for place in PLACES]


def write_camera(path, pose, lens=LENS, bends=BENDS, **more):
    Path(path).parent.mkdir(exist_ok=True)
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    nodes = {"CameraMatrix": pose, "Intrinsics": lens, "Distortion": np.c_[bends], **more}
    for name, value in nodes.items():
        storage.write(name, value)
    storage.release()


def write_cameras(folder, poses=POSES, **more):
    for name, pose in zip("abcd", poses, strict=False):
        write_camera(f"{folder}/{name}.xml", pose, **more)


def crowd(time):
    """Three people, (3, 17, 3), who walk round the middle and pass in front of each other."""
    people = []
    for person, (radius, speed) in enumerate([(0.6, 1.1), (1.3, -0.7), (1.9, 0.5)]):
        angle = 2 * person + speed * time + 0.3 * np.sin(1.3 * time + person)
        body = BODY * (1 - 0.07 * person)
        body[:, 0] += _SWING * np.sin((5 + person) * time)
        turn = cv2.Rodrigues(np.array([0, 0, angle + np.sign(speed) * np.pi / 2]))[0]
        people.append(body @ turn.T + radius * np.array([np.cos(angle), np.sin(angle), 0]))
    return np.array(people)


def project(points, pose, lens=LENS, bends=BENDS):
    turn = cv2.Rodrigues(pose[:, :3])[0]
    pixels = cv2.projectPoints(points.reshape(-1, 3), turn, pose[:, 3], lens, bends)[0]
    return pixels.reshape(*points.shape[:-1], 2)


def seen(points, view, random, noise=1.0):
    pixels = project(points, POSES[view]) + random.normal(0, noise, (*points.shape[:-1], 2))
    return np.concatenate([pixels, np.full_like(pixels[..., :1], 0.9)], -1)


def record(path, view, began=0.0, rate=30, seconds=1.0, world=crowd, size=SIZE):
    """Writes what `foveal pose --json` would, for a camera that began at the time `began`."""
    random = np.random.default_rng(view)
    with open(path, "w") as file:
        for frame in range(round(seconds * rate)):
            people = random.permutation(seen(world(began + frame / rate), view, random))
            fields = {"time": frame / rate, "width": size[0], "height": size[1]}
            bodies = [{"keypoints": body} for body in people.round(2).tolist()]
            print(json.dumps({**fields, "skeleton": "coco17", "people": bodies}), file=file)


def misses(found, truth):
    """Who each found person is, and the distances of their parts."""
    distances = np.linalg.norm(np.asarray(found)[:, None, :, :3] - truth, axis=-1)
    who = distances.mean(-1).argmin(1)
    return who.tolist(), distances[range(len(who)), who]


@pytest.fixture
def poster(blazepose, tmp_path, monkeypatch):
    """Two cameras see a photo a metre away."""
    monkeypatch.chdir(tmp_path)
    photo = Image.open(ROOT / "samples/astronaut.jpg")
    lens = np.array([[600.0, 0, 384], [0, 600, 256], [0, 0, 1]])
    for name, x in ("left", 0), ("right", 0.4):
        write_camera(f"cameras/{name}.xml", np.c_[np.eye(3), [-x, 0, 0]], lens, np.zeros(4))
        view = Image.new("RGB", (768, 512))
        view.paste(photo, (248 - round(600 * x), 0))
        os.mkdir(name)
        for path in f"{name}.jpg", f"{name}/9.jpg", f"{name}/10.jpg":
            view.save(path, quality=95)
