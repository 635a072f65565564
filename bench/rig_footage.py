"""Runs `foveal pose --rig` on the footage of the pose2sim 0.10.49 wheel, with its own calibration.

    pip download --no-deps pose2sim==0.10.49 && unzip -q pose2sim-*.whl -d pose2sim
    python bench/rig_footage.py pose2sim WORK [FLAG]...     # flags go to foveal pose

It prints the reprojection error, by cv2.projectPoints, and then the offsets that are found in
copies of the videos that lack their first frames. Files in WORK are used again.
"""

import argparse
import json
import os
import subprocess
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import cv2
import numpy as np
from foveal._abi import SKELETONS
from foveal._people import describe_skeleton
from numpy.typing import NDArray

PROGRAM = os.environ.get("FOVEAL_PROGRAM", "build/bin/foveal")
LEAST_SCORE = 0.3  # the default of --min-score
RATE = 60
CUTS = [(0, 60), (7, 30), (18, 60), (11, 24)]  # the frames cut off each video, and its new rate

Camera = dict[str, NDArray[np.float64]]


def read_qualisys(path: Path) -> dict[str, Camera]:
    """Its pixels are in 64ths and its places in millimetres, and its cameras look along -z."""
    cameras = {}
    for camera in ElementTree.parse(path).iter("camera"):
        v = {k: float(x) for tag in camera for k, x in tag.attrib.items()}
        turn = np.array([[v[f"r{row}{column}"] for column in "123"] for row in "123"])
        turn[1:] *= -1
        fx, fy, cx, cy = (v[k + axis] / 64 for k in ("focalLength", "centerPoint") for axis in "UV")
        kinds = "radialDistortion", "tangentalDistortion"
        cameras[camera.attrib["serial"]] = {
            "CameraMatrix": np.c_[turn, -turn @ [v[axis] / 1000 for axis in "xyz"]],
            "Intrinsics": np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]),
            "Distortion": np.array([[v[kind + order]] for kind in kinds for order in "12"]),
        }
    return cameras


def write_cameras(cameras: dict[str, Camera], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, camera in cameras.items():
        storage = cv2.FileStorage(str(folder / f"{name}.xml"), cv2.FILE_STORAGE_WRITE)
        for key, matrix in camera.items():
            storage.write(key, matrix)
        storage.release()


def pose(*words: object) -> list[Any]:
    command = [PROGRAM, "pose", *map(str, words), "--quiet", "--json", "-"]
    return [json.loads(line) for line in subprocess.check_output(command).splitlines()]


def find_people(video: Path, saved: Path, flags: list[str]) -> list[Any]:
    if not saved.exists():
        saved.write_text("".join(json.dumps(frame) + "\n" for frame in pose(video, *flags)))
    return [json.loads(line) for line in saved.read_text().splitlines()]


def project(camera: Camera, points: NDArray[np.float64]) -> NDArray[Any]:
    place = camera["CameraMatrix"]
    turn = cv2.Rodrigues(place[:, :3])[0]
    lens = camera["Intrinsics"], camera["Distortion"]
    return np.asarray(cv2.projectPoints(points, turn, place[:, 3], *lens)[0])[:, 0]


def are_sure(frame: Any, person: Any) -> NDArray[np.bool_]:
    x, y, score = np.array(person["keypoints"]).T
    inside = (x >= -0.5) & (x <= frame["width"]) & (y >= -0.5) & (y <= frame["height"])
    return np.asarray(inside & (score >= LEAST_SCORE))


def twins_in(skeleton: str) -> list[int]:
    parts = describe_skeleton(SKELETONS[skeleton]).parts
    other = {"L": "R", "R": "L"}
    return [parts.index(other.get(name[0], name[0]) + name[1:]) for name in parts]


def report_errors(scenes: list[Any], views: list[list[Any]], cameras: list[Camera]) -> None:
    """Each point is held to the keypoint of its name in each view's nearest frame. A model may
    take a back for a front, so each body of each view is also tried with all its sides swapped."""
    errors: list[float] = []
    either_side: list[float] = []
    swapped: list[bool] = []
    sure = matched = 0
    for scene in scenes:
        for view, (frames, camera) in enumerate(zip(views, cameras, strict=True)):
            number = round((scene["time"] - scene["offsets"][view]) * RATE)
            if not 0 <= number < len(frames):
                continue
            frame = frames[number]
            sure += sum(int(are_sure(frame, seen).sum()) for seen in frame["people"])
            for person in scene["people"]:
                if person["views"][view] is None:
                    continue
                seen, points = frame["people"][person["views"][view]], np.array(person["keypoints"])
                pixels = project(camera, points[:, :3].copy())
                pixels[points[:, 3] == 0] = np.inf
                own, twin = (
                    np.hypot(*(pixels[order] - np.array(seen["keypoints"])[:, :2]).T)
                    for order in (slice(None), twins_in(scene["skeleton"]))
                )
                matched += int(are_sure(frame, seen).sum())
                counted = are_sure(frame, seen) & np.isfinite(own)
                errors += own[counted].tolist()
                twin = np.where(np.isfinite(twin), twin, own)
                swapped.append(twin[counted].sum() < own[counted].sum())
                either_side += (twin if swapped[-1] else own)[counted].tolist()
    people = [person for scene in scenes for person in scene["people"]]
    used = sum(person["used"] for person in people)
    kept = sum(person["used"] * person["error"] for person in people) / used
    ids = np.bincount([person["id"] for person in people]).tolist()
    print(f"  {len(scenes)} frames; each id is in {ids} of them; offsets {scenes[0]['offsets']}")
    print(f"  {sure} keypoints score {LEAST_SCORE} or more, and {matched / sure:.1%} are matched")
    print(
        f"  those with a 3-D point, rejected ones included: {len(errors) / sure:.1%}, "
        f"mean {np.mean(errors):.1f} px, median {np.median(errors):.1f} px; "
        f"mean {np.mean(either_side):.1f} px with the sides of {np.mean(swapped):.1%} of bodies "
        "swapped back"
    )
    print(
        f"  those that made the points, by foveal's own count: {used / sure:.1%}, "
        f"mean {kept:.1f} px"
    )


def cut(video: Path, copy: Path, frames: int, rate: int) -> Path:
    """At a lower rate each frame keeps its own time, as it would in a phone."""
    chosen = f"gte(n,{frames})*lt(mod((n-{frames})*{rate},{RATE}),{rate})"
    if not copy.exists():
        filters = ["-vf", f"select='{chosen}',setpts=PTS-STARTPTS", "-fps_mode", "passthrough"]
        quality = ["-preset", "ultrafast", "-crf", "20"]
        subprocess.check_call(["ffmpeg", "-v", "error", "-i", video, *filters, *quality, copy])
    return copy


def measure(demo: Path, work: Path, flags: list[str]) -> None:
    cameras = read_qualisys(demo / "calibration/Calib.qca.txt")
    write_cameras(cameras, work / "cameras")
    videos = [demo / f"videos/{name}.mp4" for name in cameras]
    saved = [work / f"{name}.jsonl" for name in cameras]
    views = [find_people(video, path, flags) for video, path in zip(videos, saved, strict=True)]
    scenes = pose("--rig", work / "cameras", *saved)
    report_errors(scenes, views, list(cameras.values()))

    saved = [work / f"cut {name}.jsonl" for name in cameras]
    for video, path, (frames, rate) in zip(videos, saved, CUTS, strict=True):
        find_people(cut(video, path.with_suffix(".mp4"), frames, rate), path, flags)
    found = np.array(pose("--rig", work / "cameras", *saved)[0]["offsets"]) - scenes[0]["offsets"]
    for name, offset, (frames, rate) in zip(cameras, found, CUTS, strict=True):
        print(f"  {name} at {rate} fps without {frames} frames: found {offset * RATE:.2f} frames")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("wheel", type=Path, help="the unpacked wheel")
    parser.add_argument("work", type=Path)
    arguments, flags = parser.parse_known_args()
    for name in "Demo_MultiPerson", "Demo_SinglePerson":
        print(name, flush=True)
        measure(arguments.wheel / "Pose2Sim" / name, arguments.work / name, flags)


if __name__ == "__main__":
    main()
