"""foveal pose --rig, on the saved people of a simulated rig."""

import json
import os
import shutil
from pathlib import Path

import av
import foveal as package
import numpy as np
import pytest
import rig_support
import trc
from conftest import ROOT
from PIL import Image
from rig_support import POSES, TWINS, crowd, misses, record, seen, write_camera, write_cameras

poster = rig_support.poster

INPUTS = "a.jsonl b.jsonl c.jsonl d.jsonl"


@pytest.fixture
def rig(foveal, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_cameras("cameras", OnFloor=1)
    return lambda line, **options: foveal("pose", "--rig", "cameras", *line.split(), **options)


def record_all(**how):
    for view, path in enumerate(INPUTS.split()):
        record(path, view, **how)


def scenes(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def mean_miss(frames, began=0.0):
    assert all([person["id"] for person in frame["people"]] == [0, 1, 2] for frame in frames)
    bodies = ([person["keypoints"] for person in frame["people"]] for frame in frames)
    truths = (crowd(began + frame["time"]) for frame in frames)
    return np.mean([misses(*pair)[1] for pair in zip(bodies, truths, strict=True)])


def test_offsets_between_phones_of_different_rates_are_found_or_given(rig):
    starts, rates = [1, 0.387, 1.52, 1.009], [30, 25, 50, 29.97]
    for view, path in enumerate(INPUTS.split()):
        record(path, view, starts[view], rates[view], seconds=2.5)
    done = rig(f"{INPUTS} --json -")
    found = scenes(done)
    assert found[0]["offsets"] == pytest.approx([0, -0.613, 0.52, 0.009], abs=0.002)
    assert "The offset of c.jsonl is +0.52" in done.stderr
    assert [frame["frame"] for frame in found] == list(range(len(found))) and len(found) >= 75
    assert mean_miss(found[:74], began=1) < 0.006
    given = scenes(rig(f"{INPUTS} --json - --offsets 1,0.387,1.52,1.009"))
    assert mean_miss(given[:74], began=1) < 0.006


def test_people_who_stand_still_tell_no_offset(rig):
    record_all(world=lambda time: crowd(0), seconds=0.5)
    done = rig(f"{INPUTS} --json -")
    assert done.stderr.count("cannot be told") == 3
    assert scenes(done)[0]["offsets"] == [0] * 4


def away_for_a_while(time):
    return crowd(time)[: 1 if 0.29 < time < 0.49 else 2]


def marker_files(rig):
    record_all(world=away_for_a_while)
    rig(f"{INPUTS} --offsets 0 --trc out/markers")
    assert sorted(os.listdir("out/markers")) == ["person_0.trc", "person_1.trc"]
    return sorted(Path("out/markers").iterdir())


def assert_upright_markers(tables):
    """OpenSim's y is up, and its x is the board's."""
    truth = np.array([crowd(frame / 30)[:2] for frame in range(30)])[..., [0, 2, 1]] * [1, 1, -1]
    truth[9:15, 1] = np.nan
    tables = sorted(tables, key=lambda table: np.isnan(table).sum())
    np.testing.assert_allclose(np.stack(tables, 1), truth, atol=0.015)


def test_marker_files_are_read_by_a_reader_of_trc(rig):
    tables = []
    for path in marker_files(rig):
        data = trc.TRCData()
        data.load(path)
        assert (data["Units"], data["DataRate"], data["NumFrames"]) == ("m", 30, 30)
        assert data["Markers"][:2] == ["Nose", "LEye"]
        assert data["Time"] == pytest.approx(np.arange(30) / 30, abs=1e-6)
        tables.append(np.stack([data[name] for name in data["Markers"]], 1))
    assert_upright_markers(tables)


def test_marker_files_are_read_by_opensim(rig):
    opensim = pytest.importorskip("opensim", reason="OpenSim is large: pip install opensim")
    tables = [opensim.TimeSeriesTableVec3(str(path)).flatten() for path in marker_files(rig)]
    assert_upright_markers([table.getMatrix().to_numpy().reshape(30, 17, 3) for table in tables])


def test_marker_files_of_an_earlier_run_are_noted(rig):
    record_all(seconds=0.1)
    assert "earlier run" not in rig(f"{INPUTS} --offsets 0 --trc out").stderr
    record_all(seconds=0.1, world=lambda time: crowd(time)[:2])
    assert "1 marker file of an earlier run" in rig(f"{INPUTS} --offsets 0 --trc out").stderr


def test_the_view_shows_people_while_they_are_there(rig):
    record_all(seconds=2 / 30, world=lambda time: crowd(0)[: 3 if time else 1])
    rig(f"{INPUTS} --offsets 0 --draw view.mp4")
    one, three = (
        np.ptp(frame.to_ndarray(format="rgb24"), axis=2) > 100 for frame in frames_of_view()
    )
    assert 500 < one.sum() < three.sum() / 1.8


def frames_of_view():
    with av.open("view.mp4") as video:
        return list(video.decode())


def test_a_model_finds_a_posters_depth_in_pictures_in_folders_and_in_python(foveal, poster):
    usual = "pose --rig cameras --device cpu --tiles 1 --json -".split()  # noqa: SIM905
    (still,) = scenes(foveal(*usual, "right.jpg", "left.jpg", "--draw", "view.png"))
    (body,) = np.array([person["keypoints"] for person in still["people"]])
    assert body[:11, 2] == pytest.approx(1, abs=0.03)
    assert Image.open("view.png").size == (1280, 720)

    frames = scenes(foveal(*usual, "right/", "left", "--fps", "25", "--offsets", "0"))
    assert [frame["time"] for frame in frames] == [0, 0.04]
    assert frames[0]["people"] == still["people"]

    pose = package.Pose(device="cpu", tiles=1)
    scene = package.Rig("cameras")([pose("left.jpg"), pose("right.jpg")])
    np.testing.assert_allclose(scene[0], body, atol=1e-3)


def test_hands_stay_on_their_arms_in_a_view_that_swaps_sides(rig):
    random, body = np.random.default_rng(0), crowd(0)[0]
    hands = body[[9, 10], None] + random.uniform(-0.07, 0.07, (2, 21, 3))
    for view, path in enumerate(INPUTS.split()):
        sets = [body[TWINS], *hands[::-1]] if view == 1 else [body, *hands]
        keys = zip(["keypoints", "left_hand", "right_hand"], sets, strict=True)
        person = {key: seen(points, view, random, 0).tolist() for key, points in keys}
        frame = {"time": 0, "width": 1920, "height": 1080, "skeleton": "coco17"}
        Path(path).write_text(json.dumps({**frame, "people": [person]}))
    (found,) = scenes(rig(f"{INPUTS} --offsets 0 --min-views 4 --json -"))[0]["people"]
    assert np.array([found["left_hand"], found["right_hand"]])[..., :3] == pytest.approx(
        hands, abs=1e-3
    )


def test_inputs_find_their_cameras_by_name_and_as_people_save_them(rig):
    record("写真_D.JSONL", 3, seconds=0.2)
    record("b_walk.jsonl", 1, seconds=0.2)
    text = Path("b_walk.jsonl").read_bytes()
    Path("b_walk.jsonl").write_bytes(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n") + b"\r\n")
    assert mean_miss(scenes(rig("写真_D.JSONL b_walk.jsonl --offsets 0 --json -"))) < 0.015
    summary = rig("写真_D.JSONL b_walk.jsonl --offsets 0").stdout
    assert summary.startswith("3 people in 6 frames; reprojection error 0.")


def test_cam2_comes_before_cam10(rig):
    for view, (old, number) in enumerate(zip("abcd", (1, 2, 10, 11), strict=True)):
        os.rename(f"cameras/{old}.xml", f"cameras/cam{number}.xml")
        record(f"{old}.jsonl", view, seconds=0.2)
    assert mean_miss(scenes(rig(f"{INPUTS} --offsets 0 --json -"))) < 0.01
    names = [camera.name for camera in package.Rig("cameras").cameras]
    assert names == ["cam1", "cam2", "cam10", "cam11"]


def test_files_of_version_1_are_still_read_and_their_keys_still_written(foveal, tmp_path):
    """tests/rig/1 has two views of a photo a metre away, and its 3-D lines. Never rewrite it."""
    folder = shutil.copytree(ROOT / "tests/rig/1", tmp_path / "1")
    call = "pose --rig cameras left.jsonl right.jsonl --offsets 0 --json -"
    found = scenes(foveal(*call.split(), cwd=folder))
    kept = map(json.loads, (folder / "3d.jsonl").read_text().splitlines())
    for now, then in zip(found, kept, strict=True):
        (person,), (old,) = now.pop("people"), then.pop("people")
        assert {key: now[key] for key in then} == then
        assert all(np.shape(person[key]) == np.shape(old[key]) for key in old)
        assert (person["id"], person["views"]) == (old["id"], old["views"])
        head = np.array(person["keypoints"])[:5]
        assert head[:, 2] == pytest.approx(1, abs=0.03)
        assert head == pytest.approx(np.array(old["keypoints"])[:5], abs=0.02)


def test_an_unwritable_drawing_is_refused_before_the_inputs_are_searched(rig):
    record_all(seconds=0.1)
    Path("d.jsonl").write_text("damaged")
    assert "no/3d.mp4 cannot be written" in rig(f"{INPUTS} --draw no/3d.mp4", status=1).stderr


def test_inputs_in_the_wrong_order_are_named(rig):
    for number, view in enumerate([0, 2, 1, 3]):
        record(f"{number}.jsonl", view, seconds=0.5)
    said = rig("0.jsonl 1.jsonl 2.jsonl 3.jsonl --offsets 0 --json out.jsonl", status=2).stderr
    assert "2.jsonl fits the camera b, 1.jsonl fits the camera c" in said
    assert not os.path.exists("out.jsonl")


def test_a_camera_that_has_turned_is_named_and_does_no_harm(rig):
    record_all(seconds=0.5)
    tilt = np.array([[1, 0, 0], [0, 0.98, -0.199], [0, 0.199, 0.98]])
    write_camera("cameras/c.xml", tilt @ POSES[2])
    done = rig(f"{INPUTS} --offsets 0 --json -")
    assert "c.jsonl agrees with no other view" in done.stderr
    assert mean_miss(scenes(done)) < 0.01


def test_wrong_calls_name_their_cause(rig, foveal):
    record_all(seconds=0.1)
    record("turned_b.jsonl", 1, seconds=0.1, size=(1080, 1920))
    Path("cut_b.jsonl").write_text(Path("b.jsonl").read_text()[:-50])
    Path("empty_b.jsonl").touch()
    Path("empty.mp4").touch()
    Path("a.y4m").write_bytes(b"YUV4MPEG2 W2 H2 F1:1 Cmono\nFRAME\nabcd")
    Image.new("RGB", (8, 8)).save("b.png")
    for line, (status, words) in {
        "a.jsonl": (2, "cameras has 4 cameras (a, b, c, d), and the call has 1 input"),
        "a.jsonl turned_b.jsonl": (2, "turned by 90 degrees"),
        "a.jsonl cut_b.jsonl": (1, "cut_b.jsonl, line 3"),
        "a.jsonl empty_b.jsonl": (1, "empty_b.jsonl gave no frame"),
        "a.y4m empty.mp4": (1, "empty.mp4 is empty"),
        "a.y4m b.png": (2, "a.y4m and b.png are not of one kind"),
        "a.jsonl gone.jsonl": (1, "gone.jsonl: No such file"),
        f"{INPUTS} --offsets 0,1": (2, "each of the 4 inputs"),
        f"{INPUTS} --min-views 5": (2, "there are 4 inputs"),
        f"{INPUTS} --trc walk.trc": (2, "Name a folder"),
        f"{INPUTS} --json a.jsonl": (2, "a.jsonl"),
        f"{INPUTS} --json cameras/c.xml": (2, "would overwrite the input cameras/c.xml"),
        f"{INPUTS} --draw view.png": (2, "Name a video"),
        f"{INPUTS} --smooth": (2, "act while people are found"),
    }.items():
        assert words in rig(line, status=status).stderr, line
    assert "Add --rig" in foveal("pose", "a.mp4", "--trc", "out", status=2).stderr
