"""What the tests of several GPUs, live sources, --resume and faults share."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import cv2
import numpy as np
import pytest
from media_support import stand_in
from openpose_support import arm, save, write_models

# The toy network of openpose_support, whose frames stand alone.
TOY_POSE = ("pose", "--model", "models/pose/body_25", "--net-resolution", "-1x48")
FEW_FEATURES = ("orb", "--features", 8, "--levels", 1, "--edge-threshold", 19)
ORB = (*FEW_FEATURES, "--device", "cpu")


@pytest.fixture
def workshop(tmp_path, monkeypatch):
    """A fresh working folder that holds models/."""
    monkeypatch.chdir(tmp_path)
    write_models(tmp_path / "models")


def scene(number):
    """An arm that sways, beside a patch of noise that has corners and is this frame's own."""
    pixels = arm(abs(number % 32 - 16) * 1.5)
    pixels[50:76, 22:48] = np.random.default_rng(number).integers(0, 2, (26, 26, 1)) * 40
    return pixels


def pictures(folder, count):
    for number in range(count):
        save(f"{folder}/{number}.png", scene(number))


def video(path, count, first=0):
    """Y4M at 30 frames a second, which takes no encoder."""
    to_yuv = np.array([[66, 129, 25], [-38, -74, 112], [112, -94, -18]]) / 256
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with Path(path).open("wb") as file:
        file.write(b"YUV4MPEG2 W128 H96 F30:1 C444\n")
        for number in range(first, first + count):
            planes = (scene(number) @ to_yuv.T + [16, 128, 128]).transpose(2, 0, 1)
            file.write(b"FRAME\n" + planes.astype("u1").tobytes())
    return path


def on_standin(standin, **values):
    env = {f"FOVEAL_STANDIN_{name}": value for name, value in values.items()}
    return {"LD_LIBRARY_PATH": standin.path.parent, "CUDA_VISIBLE_DEVICES": None, **env}


def records(text):
    assert text == "" or text.endswith("\n")
    return [json.loads(line) for line in text.split("\n")[:-1]]


def saved(path):
    return records(Path(path).read_text(encoding="utf-8"))


def files_below(folder):
    """Hidden ones too."""
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def wait_until(program, condition):
    end = time.monotonic() + 120
    while not condition():
        assert program.poll() is None or condition()
        assert time.monotonic() < end
        time.sleep(0.002)


def start(program, *arguments, env=None, **options):
    merged = {**os.environ, **(env or {})}
    merged = {name: str(value) for name, value in merged.items() if value is not None}
    return subprocess.Popen(
        program.command(*arguments), env=merged, stderr=subprocess.PIPE, text=True, **options
    )


def decoder_that_stops(frames, then):
    """The environment in which ffmpeg gives so many frames of `video`, and then runs `then`."""
    real, size = shutil.which("ffmpeg"), frames * (len("FRAME\n") + 128 * 96 * 3 // 2)
    script = f"""[[ "$*" == *pipe:1 ]] || exec {real} "$@"
        {real} "$@" > frames.$$; head -n 1 frames.$$
        tail -n +2 frames.$$ | head -c {size}; rm frames.$$; {then}"""
    Path("bin").mkdir(exist_ok=True)
    return stand_in(Path("bin").resolve(), "ffmpeg", script)


def count_frames(path):
    capture = cv2.VideoCapture(str(path))
    return sum(1 for _ in iter(capture.grab, False))
