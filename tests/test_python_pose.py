"""foveal.Pose and its results, used as people use them. Other tests judge the keypoints."""

import asyncio
import gc
import io
import json
import pickle
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import foveal as fv
import numpy as np
import pytest
from conftest import ROOT
from PIL import Image
from python_support import PHOTO, assert_same_people, photo, quick_pose
from test_cli_pose import NOSE, clip

RGB = np.asarray(photo())
PAIR = np.hstack([RGB, RGB[:, ::-1]])


@pytest.fixture
def pose(blazepose):
    return quick_pose(blazepose)


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_the_example_finds_and_draws_with_the_default_model(blazepose, tmp_path):
    command = [sys.executable, ROOT / "examples/pose.py", PHOTO, tmp_path / "drawn.jpg"]
    said = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    nose = [float(word.strip(",")) for word in said.split()[-2:]]
    np.testing.assert_allclose(np.divide(nose, 512), NOSE, atol=0.01)
    with Image.open(tmp_path / "drawn.jpg") as drawn:
        assert drawn.size == (512, 512)


def test_options_are_the_commands(foveal, blazepose, tmp_path):
    Image.fromarray(PAIR).save(path := tmp_path / "pair.png")
    flags = "--tiles", 1, "--skeleton", "body25", "--max-people", 1, "--device", "cpu"
    pose = fv.Pose("BlazePose", device="cpu", tiles=1, skeleton="body25", max_people=1)
    people = pose(path)
    assert json.loads(people.to_json()) == json.loads(
        foveal("pose", path, "--json", "-", *flags).stdout
    )
    assert people.shape == (1, 25, 3)
    assert people.skeleton == pose.skeleton and pose.skeleton.parts[:2] == ("Nose", "Neck")


def test_openposes_options_are_the_commands(foveal, shared):
    model = shared / "pose/mobilenet_v2_small.pb"
    flags = "--model", model, "--net-resolution", "320x256", "--maximize-positives"
    want = json.loads(foveal("pose", PHOTO, "--json", "-", "--device", "cpu", *flags).stdout)
    options = {"net_resolution": (320, 256), "maximize_positives": True, "keep_maps": True}
    people = fv.Pose(model, device="cpu", **options)(PHOTO)
    assert json.loads(people.to_json()) == want and want["people"]
    assert people.maps.shape == (57, 256, 320)
    peak = np.unravel_index(people.maps[0].argmax(), (256, 320))
    np.testing.assert_allclose(np.divide(peak[::-1], 256), NOSE, atol=0.05)


def test_frames_in_batches_have_the_people_that_they_have_alone(foveal, shared, device, tmp_path):
    model = shared / "pose/mobilenet_v2_small.pb"
    frames = [np.roll(RGB, 8 * i, axis=1) for i in range(5)]
    options = {"device": device, "precision": "float32", "net_resolution": (256, 256)}
    alone = list(fv.Pose(model, maximize_positives=True, **options).map(frames))
    assert all(len(people) for people in alone)
    batched = fv.Pose(model, maximize_positives=True, batch=3, **options).map(frames)
    for got, want in zip(batched, alone, strict=True):
        np.testing.assert_allclose(got, want, atol=0.05)

    for i, frame in enumerate(frames):
        Image.fromarray(frame).save(tmp_path / f"{i}.png", compress_level=0)
    flags = "--device", device, "--precision", "float32", "--net-resolution", "256x256"
    flags += "--model", model, "--maximize-positives", "--batch", 3
    lines = json_lines(foveal("pose", tmp_path, "--json", "-", *flags).stdout)
    for line, want in zip(lines, alone, strict=True):
        np.testing.assert_allclose([each["keypoints"] for each in line["people"]], want, atol=0.05)


def test_the_default_model_refuses_a_batch(blazepose):
    with pytest.raises(ValueError, match="runs each frame by itself"):
        fv.Pose(blazepose, device="cpu", batch=2)


def test_the_drawing_is_the_commands(foveal, pose, tmp_path):
    foveal("pose", PHOTO, "--tiles", 0, "--device", "cpu", "--draw", tmp_path / "drawn.png")
    plain, want = (fv.Frame(path).to_rgb().astype(int) for path in (PHOTO, tmp_path / "drawn.png"))
    got = np.asarray(pose(PHOTO).draw())
    assert np.abs(got - want).sum() < 0.1 * np.abs(plain - want).sum()


def test_people_act_as_an_array(blazepose):
    people = fv.Pose(blazepose, device="cpu", tiles=1)(PAIR)
    array = np.asarray(people)
    assert (array.shape, array.dtype, len(people)) == ((2, 33, 3), np.float32, 2)
    assert np.shares_memory(array, people.keypoints) and not np.shares_memory(
        array, np.array(people)
    )
    np.testing.assert_array_equal(list(people), array)
    np.testing.assert_array_equal(people[1], array[1])
    np.testing.assert_array_equal(people[..., :2], array[..., :2])
    left = people[people[:, 0, 0] < 128]
    assert len(left) == len(left.scores) == len(json.loads(left.to_json())["people"]) == 1
    assert (np.asarray(left.draw()) == PAIR)[:, 160:].all()
    assert (np.asarray(people.draw()) != PAIR)[:, 160:].any()


def test_nobody_is_an_empty_array(pose):
    blank = np.full((1, 1, 3), 9, np.uint8)
    people = pose(blank)
    assert (people.shape, people.scores.shape, people.maps.size) == ((0, 33, 3), (0,), 0)
    assert json.loads(people.to_json())["people"] == []
    np.testing.assert_array_equal(people.draw(), blank)


def test_arrays_outlive_their_result_and_model(blazepose, pose):
    keypoints = fv.Pose(blazepose, device=fv.Context("cpu"), tiles=0)(RGB).keypoints
    gc.collect()
    pose(RGB[:, ::-1])
    np.testing.assert_array_equal(keypoints, pose(RGB))


def test_results_pickle_without_pixels(pose, tmp_path, monkeypatch):
    people = pose(RGB)
    assert len(pickled := pickle.dumps(people)) < 3000
    again = pickle.loads(pickled)
    assert again.to_json() == people.to_json()
    assert again.draw(RGB) == people.draw()
    assert again.draw() == people.draw(np.zeros_like(RGB))
    with pytest.raises(fv.ArgumentError, match="256x112.*128x112"):
        again.draw(PAIR)

    monkeypatch.chdir(PHOTO.parent)
    of_a_file = pickle.loads(pickle.dumps(pose(PHOTO.name)))
    monkeypatch.chdir(tmp_path)
    assert of_a_file.draw() == pose(PHOTO).draw()


def test_a_notebook_shows_the_drawing(pose):
    people = pose(RGB)
    np.testing.assert_array_equal(Image.open(io.BytesIO(people._repr_png_())), people.draw())


def test_a_batch_comes_in_order(pose):
    images = [RGB, PAIR, RGB[:, ::-1], PHOTO, photo(90, 100), RGB[4:]]
    for got, image in zip(pose.map(images), images, strict=True):
        assert_same_people(got, pose(image))
    assert [people.width for people in pose.map(np.stack([RGB, RGB]))] == [128, 128]
    assert list(pose.map([])) == []


def test_a_batch_reads_little_ahead_and_fails_in_its_place(pose):
    images = iter([RGB] * 50)
    next(pose.map(images))
    assert len(list(images)) >= 45
    results = pose.map([RGB, RGB, "absent.jpg", RGB])
    assert len(next(results)) == len(next(results)) == 1
    with pytest.raises(fv.FileError, match="absent.jpg"):
        next(results)


def test_a_job_keeps_its_input_alive_and_can_be_awaited(pose):
    async def find():
        jobs = [pose.submit(RGB.copy()) for _ in range(3)]
        _litter = [np.zeros_like(RGB) for _ in range(9)]
        return await asyncio.gather(*jobs)

    for people in asyncio.run(find()):
        assert_same_people(people, pose(RGB))


def test_a_job_can_time_out_and_be_cancelled(blazepose):
    job = fv.Pose(blazepose, device="cpu", tiles=4).submit(PHOTO)  # hundreds of runs of a network
    with pytest.raises(TimeoutError):
        job.result(timeout=0)
    job.cancel()
    with pytest.raises(fv.CancelledError, match="The job was cancelled"):
        job.result()
    assert job.done()


def test_threads_share_a_model(pose):
    images = [RGB, RGB[:, ::-1], PAIR] * 2
    with ThreadPoolExecutor(3) as pool:
        for got, image in zip(pool.map(pose, images), images, strict=True):
            assert_same_people(got, pose(image))


def test_a_call_releases_the_gil(pose):
    """With no forced switches, this thread runs again only if the other one lets go."""
    pose(RGB)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        with ThreadPoolExecutor(1) as pool:
            call = pool.submit(lambda: [pose(RGB) for _ in range(3)])
            assert not call.done()
    finally:
        sys.setswitchinterval(interval)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a:b é.mp4", ("-colorspace", "bt709")),
        ("full.avi", ("-c:v", "mjpeg", "-q:v", "2")),
        ("late.ts", ("-s", "130x126")),
    ],
)
def test_a_video_gives_the_commands_json(foveal, pose, tmp_path, monkeypatch, name, options):
    pytest.importorskip("av")
    monkeypatch.chdir(tmp_path)
    clip(tmp_path / name, 7, *options)
    want = json_lines(foveal("pose", name, "--tiles", 0, "--device", "cpu", "--json", "-").stdout)
    assert [json.loads(people.to_json()) for people in pose.track(name)] == want
    assert len(want) == 7 and all(frame["people"] for frame in want)


def test_a_phones_video_comes_upright(pose, tmp_path):
    av = pytest.importorskip("av")
    with av.open(path := tmp_path / "phone.mp4", "w") as container:
        track = container.add_stream("mpeg4", width=112, height=128, bit_rate=10**7)
        track.set_display_rotation(-90)
        stored = av.VideoFrame.from_ndarray(np.rot90(RGB).copy())
        container.mux(track.encode(stored) + track.encode())
    [frame] = fv.read_video(path)
    assert np.abs(frame.to_rgb().astype(int) - RGB).mean() < 8


def test_a_wrong_video_is_refused(monkeypatch):
    pytest.importorskip("av")
    with pytest.raises(fv.FileError, match="absent.mp4: No such file"):
        list(fv.read_video("absent.mp4"))
    with pytest.raises(fv.FormatError, match="LICENSE is cut off, damaged or not a video"):
        list(fv.read_video(ROOT / "LICENSE"))
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(fv.UnsupportedError, match=r"pip install 'foveal\[video\]'"):
        list(fv.read_video("clip.mp4"))


def test_a_trackers_results_do_not_hold_the_video(pose):
    tracker, frame = pose.tracker(), RGB.copy()
    first, pixels = tracker(frame), weakref.ref(frame)
    del frame
    assert first.draw() == first.draw(RGB)
    second = tracker(fv.Frame(RGB, time=0.5))
    assert pixels() is None
    assert (second.frame, second.time, len(second)) == (1, 0.5, 1)


@pytest.mark.parametrize(
    ("options", "error", "complaint"),
    [
        ({"model": "blaze"}, fv.FileError, "The names are: blazepose, .*body25"),
        ({"model": "absent.onnx"}, fv.FileError, "absent.onnx"),
        ({"tiles": 9}, fv.ArgumentError, "tiles"),
        ({"net_resolution": "656x368"}, TypeError, "a pair such as"),
        ({"skeleton": "hand"}, fv.ArgumentError, "body25, coco17"),
        ({"precision": "float16"}, fv.UnsupportedError, "float16 needs a GPU"),
    ],
)
def test_a_wrong_model_is_refused(blazepose, options, error, complaint):
    with pytest.raises(error, match=complaint):
        fv.Pose(device="cpu", **options)


def test_an_exception_carries_the_librarys_sentence(foveal):
    with pytest.raises(fv.FormatError) as refusal:
        fv.Pose(PHOTO)
    assert str(refusal.value) in foveal("pose", PHOTO, "--model", PHOTO, status=1).stderr


def test_the_memory_limit_holds(blazepose):
    with pytest.raises(MemoryError, match="memory_limit"):
        fv.Pose(blazepose, device=fv.Context("cpu", memory_limit=1000))(RGB)
