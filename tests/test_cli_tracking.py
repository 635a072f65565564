"""--track, --smooth, --person, --csv and --recursive, with a network that finds coloured dots."""

import csv
import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import foveal as package
import numpy as np
import openpose_support
import pytest
from media_support import stand_in
from openpose_support import DOTS, HEIGHT, WIDTH, arm, arm_in, listing, save
from PIL import Image

openpose = openpose_support.openpose

MODEL = "--model models/pose/body_25 --net-resolution -1x96 --device cpu"
HANDS = "--hand-model models/hand"


@pytest.fixture
def pose(foveal, openpose):
    return lambda line, *more, **options: foveal(
        "pose", *f"{MODEL} {line}".split(), *more, **options
    )


def clip(path, frames, *options):
    """The arm moves right by a pixel in each frame."""
    raw = f"-f rawvideo -pix_fmt rgb24 -s {WIDTH}x{HEIGHT} -r 25 -i -".split()
    pixels = b"".join(arm(i).tobytes() for i in range(frames))
    command = ["ffmpeg", "-v", "error", *raw, *options, "-crf", "5", "-pix_fmt", "yuv420p", path]
    subprocess.run(command, input=pixels, check=True)


def table(path):
    with open(path, encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, strict=True))
    assert all(None not in row and None not in row.values() for row in rows)
    return rows


def column(rows, name):
    return np.array([float(row[name]) for row in rows])


def tree(folder):
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("*.*"))


def test_the_table_has_true_times_and_is_pythons(pose):
    clip("v.mkv", 24, "-vf", "setpts='(N+N*N/8)/25/TB'", "-fps_mode", "passthrough")
    pose(f"v.mkv {HANDS} --smooth --skip 1 --csv t.csv --json t.jsonl")
    rows = table("t.csv")
    probe = ["ffprobe", "-v", "error", "-show_entries", "frame=pts_time", "-of", "json", "v.mkv"]
    times = [float(x["pts_time"]) for x in json.loads(subprocess.check_output(probe))["frames"]]
    assert np.ptp(np.diff(times)) > 0.1
    assert column(rows, "time") == pytest.approx(times)
    assert {(row["id"], row["Nose_x"]) for row in rows} == {("0", "")}
    assert column(rows, "right_hand_Wrist_x") == pytest.approx(DOTS[2, 0] + np.arange(24), abs=4)

    model = package.Pose(
        "models/pose/body_25", net_resolution=(-1, 96), hands="models/hand", device="cpu"
    )
    results = list(model.track("v.mkv", smooth=True, skip=1))
    package.write_csv("p.csv", results)
    assert Path("p.csv").read_text() == Path("t.csv").read_text()
    lines = Path("t.jsonl").read_text().splitlines()
    assert [json.loads(x.to_json()) for x in results] == list(map(json.loads, lines))


def test_both_commands_smooth_alike_and_draw_every_frame(pose, openpose):
    clip("v.mp4", 24)
    pose("v.mp4 --csv raw.csv --draw raw.mp4")
    pose("v.mp4 --smooth --csv a.csv --draw ids.mp4")
    openpose("--video v.mp4 --smooth --csv new/b.csv --write_json out --write_images drawn")
    assert Path("a.csv").read_text() == Path("new/b.csv").read_text()
    raw, steady = (column(table(name), "RWrist_x") for name in ("raw.csv", "a.csv"))
    assert np.diff(steady, 2).std() < 0.5 * np.diff(raw, 2).std()
    assert (steady - raw).mean() == pytest.approx(0, abs=0.1)
    assert [arm_in(f"out/{name}")[2, 0] for name in listing("out")] == pytest.approx(
        steady, abs=0.01
    )
    assert len(listing("drawn")) == 24
    for frames in zip(*map(package.read_video, ("raw.mp4", "ids.mp4")), strict=True):
        plain, labelled = (frame.to_rgb()[:12].astype(int) for frame in frames)
        assert np.abs(plain - labelled).max() > 100


@pytest.mark.parametrize("flags", ["--identification", "--tracking 5", "--person 0"])
def test_openposes_flags_give_ids(openpose, flags):
    for i, shift in enumerate([0, 1, 2, 4, 5, 6]):  # at 3, the network's peaks would tie
        save(f"in/a{i}.png", arm(shift) // 9 * (8 if i else 9))
    openpose(f"--image_dir in --write_json out {flags} --write_images drawn")
    people = [json.loads(Path("out", name).read_text())["people"] for name in listing("out")]
    assert [person["person_id"] for (person,) in people] == [[0]] * 6
    assert np.array(Image.open("drawn/a0_rendered.png"))[:12, :, 0].max() > 200
    if "5" in flags:  # the network would give the darker frames lower scores
        assert len({tuple(person["pose_keypoints_2d"][2::3]) for (person,) in people}) == 1
        assert arm_in("out/a5_keypoints.json") == pytest.approx(DOTS + (6, 0), abs=2)


def test_a_camera_is_smoothed_by_the_past_alone(pose, openpose, tmp_path):
    clip("v.mp4", 3)
    as_a_file = "${*/-f v4l2*-i ?dev?video977/-i v.mp4}"
    script = f'set -f -- "$*"; exec {shutil.which("ffmpeg")} {as_a_file}'
    env = {**stand_in(tmp_path, "ffmpeg", script), "FOVEAL_RECONNECT": 0}
    pose("camera:977 --smooth --csv a.csv", env=env, status=None)  # a camera must not end
    openpose("--camera 977 --frame_last 1 --smooth --csv b.csv", env=env)
    pose("v.mp4 --csv raw.csv")
    raw = column(table("raw.csv"), "RWrist_x")
    for name in "a.csv", "b.csv":
        first, second, *_ = column(table(name), "RWrist_x")
        assert raw[0] == first < second < raw[1]


def test_names_stay_text_and_empty_frames_have_a_row(pose):
    names = ["=1+1.png", "+a.png", "-b.png", "@c.png", ' =d,"e"\n.png', "日本.png", "f\udcff.png"]
    for name in names:
        save(name, arm() * (name != "@c.png"))
    Path("t.csv").write_text(pose("--csv - --", *names).stdout, encoding="utf-8")
    rows = table("t.csv")
    expected = [f"'{name}" for name in names[:5]] + ["日本.png", "f\ufffd.png"]
    assert [row["source"] for row in rows] == expected
    assert [row["person"] for row in rows] == ["0", "0", "0", "", "0", "0", "0"]
    model = package.Pose("models/pose/body_25", net_resolution=(-1, 96), device="cpu")
    package.write_csv("p.csv", model.map(names))
    assert Path("p.csv").read_bytes() == Path("t.csv").read_bytes()


@pytest.mark.parametrize(
    "command", [f"pose {MODEL}", "openpose --display 0 --net_resolution -1x96 --video"]
)
def test_an_interrupt_leaves_a_whole_table(foveal, openpose, command):
    clip("short.mp4", 24)
    subprocess.run(
        ["ffmpeg", "-v", "error", "-stream_loop", "299", "-i", "short.mp4", "-c", "copy", "v.mp4"],
        check=True,
    )
    call = foveal.command(*command.split(), "v.mp4", "--smooth", "--csv", "t.csv")
    with subprocess.Popen(call, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and not (os.path.exists("t.csv") and os.path.getsize("t.csv")):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT
    frames = column(table("t.csv"), "frame")
    assert 0 < len(frames) < 24 * 300
    assert frames.tolist() == list(range(len(frames)))


def test_outputs_mirror_a_tree_with_links_and_loops(foveal, pose, openpose):
    inner = ["a1.png", "b/x.png", "b/c d/x.png", "linked/x.png"]
    for name in "in/b/x.png", "in/b/c d/x.png", "in/.hidden/x.png", "elsewhere/x.png":
        save(name, arm(len(name) % 4 * 8))
    for link, target in {"a": "b", "b/up": "..", "linked": "../elsewhere", "self": "self"}.items():
        os.symlink(target, f"in/{link}")
    foveal("orb", "in/", "--recursive", "--export", "features/", "--device", "cpu")
    assert tree("features") == sorted(f"{name}.npz" for name in inner)
    openpose("--image_dir in --recursive --smooth --write_json out --csv o.csv")
    assert tree("out") == sorted(name.replace(".png", "_keypoints.json") for name in inner)
    for _ in range(2):
        pose("in --recursive --draw in/drawn --csv t.csv")
        assert tree("in/drawn") == sorted(inner)
    assert [row["source"] for row in table("t.csv")] == [f"in/{name}" for name in inner]
    assert column(table("o.csv"), "RWrist_x") == pytest.approx(column(table("t.csv"), "RWrist_x"))
    Path("in/a1.png").unlink()
    assert "add --recursive" in pose("in", status=1).stderr


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        ("--person tall", "largest"),
        ("--smooth-window 9", "to 2 seconds"),
        ("--patience -1", "0 to 3600"),
        ("--csv in/a1.png", "out.csv"),
        ("--csv same --json same", "both"),
        ("--csv - --json -", "both"),
        ("--skip 1 --masks", "no masks"),
    ],
)
def test_a_wrong_call_says_what_to_give(pose, flags, advice):
    assert advice in pose(f"in {flags}", status=2).stderr
