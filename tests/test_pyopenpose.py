"""foveal.compat.pyopenpose, against `foveal openpose`, planted dots and OpenPose's own results."""

import json
import os
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import foveal as fv
import numpy as np
import pytest
from conftest import ROOT
from foveal.compat import pyopenpose as op
from openpose_support import (
    DOTS,
    HEIGHT,
    NO_SCREEN,
    SHOULDER,
    WIDTH,
    WRIST,
    arm,
    listing,
    openpose,  # noqa: F401
    people_in,
    save,
)
from PIL import Image
from python_support import run_script

USUAL = {"net_resolution": "-1x96", "device": "cpu"}
MAPS = {"heatmaps_add_parts": True, "heatmaps_add_bkg": True, "heatmaps_add_PAFs": True}
Mode = op.ThreadManagerMode


@pytest.fixture
def command(openpose, monkeypatch, tmp_path):  # noqa: F811
    for name in *NO_SCREEN, "FOVEAL_OPENPOSE_MODEL":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("FOVEAL_CACHE", str(tmp_path / "cache"))
    return openpose


def started(mode=Mode.Asynchronous, **flags):
    wrapper = op.WrapperPython(mode)
    wrapper.configure(USUAL | flags)
    wrapper.start()
    return wrapper


def bgr(shift=0):
    return arm(shift)[..., ::-1].copy()


def found(wrapper, image, **inputs):
    datum = op.Datum(image, **inputs)
    assert wrapper.emplaceAndPop(op.VectorDatum([datum])) is True
    return datum


def assert_arm(datum, shift=0):
    (person,) = datum.poseKeypoints
    np.testing.assert_allclose(person[SHOULDER : WRIST + 1, :2], DOTS + [shift, 0], atol=2)


def files_in(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in Path(folder).rglob("*.*")}


def test_a_datum_and_its_files_are_the_commands(command):
    def flags(out):
        folders = {f"write_{kind}": out for kind in ("json", "images", "keypoint", "heatmaps")}
        return folders | {
            **{"write_coco_json": f"{out}/coco.json", "write_heatmaps_format": "float"},
            **{"hand": True, "hand_net_resolution": "64x64", "part_candidates": 1},
            **{"keypoint_scale": 3, "output_resolution": "256x192", "heatmaps_scale": 0},
        }

    command("--image_dir in", *(f"--{name}={value}" for name, value in flags("want").items()))
    wrapper = started(**flags("got"))
    datum = found(wrapper, bgr(), name="a1")
    wrapper.stop()
    assert files_in("got") == files_in("want") and len(listing("got")) == 7

    written = "want/a1_keypoints.json"
    np.testing.assert_allclose(datum.poseKeypoints, people_in(written), atol=1e-5)
    np.testing.assert_allclose(datum.handKeypoints[1], people_in(written, "hand_right"), atol=1e-5)
    (candidates,) = json.loads(Path(written).read_text())["part_candidates"]
    for got, want in zip(datum.poseCandidates, candidates.values(), strict=True):
        np.testing.assert_allclose(np.ravel(got), want, atol=1e-5)
    drawing = np.array(Image.open("want/a1_rendered.png").convert("RGB"))
    np.testing.assert_array_equal(datum.cvOutputData, drawing[..., ::-1])
    maps = np.fromfile("want/a1_pose_heatmaps.float", "f4")[4:].reshape(78, HEIGHT, WIDTH)
    np.testing.assert_array_equal(datum.poseHeatMaps, maps)
    score = json.loads(Path("want/coco.json").read_text())[0]["score"]
    assert datum.poseScores == pytest.approx([score], rel=1e-5) and datum.poseIds.tolist() == [-1]

    left, right = datum.handHeatMaps
    assert left is None and right.shape == (1, 21, 64, 64) and -1 <= right.min() < 0 < right.max()
    np.testing.assert_array_equal(datum.inputNetData[0][0], bgr().transpose(2, 0, 1) / 256 - 0.5)
    assert datum.netInputSizes == [op.Point(WIDTH, HEIGHT)]
    assert datum.scaleInputToOutput == pytest.approx(255 / 127)
    assert datum.faceKeypoints is None and datum.poseKeypoints.dtype == np.float32


def test_a_name_may_hold_folders(command):
    wrapper = started(write_json="out")
    for name in "trial 1/left/a", "b":
        found(wrapper, bgr(), name=name)
    assert sorted(files_in("out")) == ["b_keypoints.json", "trial 1/left/a_keypoints.json"]


def test_none_leaves_a_flag_at_its_default(command):
    assert_arm(found(started(write_json=None, number_people_max=None), bgr()))
    assert listing(".") == ["in", "models"]


def test_any_array_and_a_reused_datum_give_the_right_result(command):
    wrapper, datum = started(write_json="out", hand=True, hand_net_resolution="64x64"), op.Datum()
    wide = np.zeros((2 * HEIGHT, WIDTH + 9, 3), "u1")
    wide[::2, 9:] = bgr(16)
    alpha = np.dstack([bgr(24), np.zeros((HEIGHT, WIDTH), "u1")])
    kept = []
    for shift, image in enumerate([bgr(), arm(8)[..., ::-1], wide[::2, 9:], alpha, bgr(32)]):
        datum.cvInputData = image
        wrapper.emplaceAndPop([datum])
        assert_arm(datum, 8 * shift)
        assert datum.cvOutputData.shape == (HEIGHT, WIDTH, 3)
        kept.append(datum.poseKeypoints)
    assert listing("out") == [f"{i}_keypoints.json" for i in range(5)]
    np.testing.assert_allclose(kept[0], people_in("out/0_keypoints.json"), atol=1e-3)
    # The last hand's square hangs over the frame's edge.
    square = datum.handRectangles[0][1]
    assert square.x + square.width > WIDTH and square.y + square.height > HEIGHT
    np.testing.assert_allclose(datum.handKeypoints[1][0, 0, :2], DOTS[2] + [32, 0], atol=4)

    grey = arm().max(2)
    want, got = found(wrapper, np.dstack([grey] * 3)), found(wrapper, grey)
    np.testing.assert_array_equal(got.poseKeypoints[0], want.poseKeypoints[0])
    np.testing.assert_array_equal(got.cvOutputData, want.cvOutputData)

    datum.cvInputData = np.zeros((HEIGHT, WIDTH, 3), "u1")
    wrapper.emplaceAndPop([datum])
    assert datum.poseKeypoints is datum.poseScores is datum.poseIds is None
    assert datum.handKeypoints == [None, None] and datum.handRectangles == []


def test_the_queue_keeps_order_and_is_bounded(command):
    wrapper, datum, popped = started(render_pose=0), op.Datum(bgr()), op.VectorDatum()
    for i in range(64):
        datum.cvInputData[:] = bgr(i % 5 * 8)
        assert wrapper.waitAndEmplace([datum]) is True
    others = [t for t in threading.enumerate() if type(t).__name__ != "Courier"]
    if len(others) == 1:
        with pytest.raises(fv.LimitError, match="64 frames are waiting"):
            wrapper.waitAndEmplace([datum])
    with ThreadPoolExecutor(1) as pool:
        one_more = pool.submit(wrapper.waitAndEmplace, [op.Datum(bgr(32))])
        assert wait([one_more], 0.1).not_done
        for i in range(65):
            assert wrapper.waitAndPop(popped) is True and popped[0].id == i
            assert_arm(popped[0], i % 5 * 8)
            np.testing.assert_array_equal(popped[0].cvOutputData, bgr(i % 5 * 8))
    wrapper.stop()
    assert not (wrapper.waitAndPop(popped) or wrapper.waitAndEmplace([datum]))
    assert wrapper.emplaceAndPop([datum]) is False


def test_threads_get_their_own_results(command):
    wrapper, shifts = started(), [0, 8, 16, 24] * 6
    with ThreadPoolExecutor(4) as pool:
        datums = pool.map(lambda shift: found(wrapper, bgr(shift)), shifts)
    for datum, shift in zip(datums, shifts, strict=True):
        assert_arm(datum, shift)


def test_every_mode_writes_the_commands_files(command):
    for i in 2, 10:
        save(f"in/a{i}.png", arm(i))
    command("--image_dir in --write_json want --tracking 0")
    flags = {"image_dir": "in", "tracking": 0, "logging_level": 4}
    paths = op.get_images_on_directory("in")
    assert paths == ["in/a1.png", "in/a2.png", "in/a10.png"]
    images = [np.array(Image.open(path))[..., ::-1] for path in paths]

    for mode in 3, Mode.Asynchronous:
        wrapper = op.WrapperPython(mode)
        wrapper.configure(USUAL | flags | {"write_json": f"run{mode:d}"})
        wrapper.execute()
        assert files_in(f"run{mode:d}") == files_in("want")

    wrapper = started(Mode.AsynchronousIn, **flags, write_json="in_mode", write_video="film.avi")
    for path, image in zip(paths, images, strict=True):
        wrapper.waitAndEmplace([op.Datum(image, Path(path).stem)])
    with pytest.raises(fv.ArgumentError, match="no waitAndPop in the mode AsynchronousIn"):
        wrapper.waitAndPop([])
    del wrapper
    assert files_in("in_mode") == files_in("want")

    wrapper, popped = started(Mode.AsynchronousOut, **flags, write_json="out_mode"), []
    for number, image in enumerate(images):
        assert wrapper.waitAndPop(popped)
        np.testing.assert_array_equal(popped[0].cvInputData, image)
        assert popped[0].frameNumber == number and popped[0].poseIds.tolist() == [0]
    assert popped[0].name == "a10" and not wrapper.waitAndPop(popped)
    assert files_in("out_mode") == files_in("want")

    wrapper = started(Mode.AsynchronousOut, video="film.avi", frames_repeat=True)
    names = [wrapper.waitAndPop(popped) and popped[0].name for _ in range(4)]
    assert names == [f"film_{i:012}" for i in (0, 1, 2, 0)]
    assert popped[0].cvInputData.shape == (HEIGHT, WIDTH, 3)
    wrapper.stop()
    assert not wrapper.waitAndPop(popped)


def test_the_callers_rectangles_are_searched(command):
    sizes = {"face_net_resolution": "64x64", "hand_net_resolution": "64x64"}
    wrapper = started(body=0, face=True, face_detector=2, hand=True, hand_detector=2, **sizes)
    square, none = op.Rectangle(50, 40, 64, 64), op.Rectangle()
    datum = found(wrapper, bgr(), faceRectangles=[square], handRectangles=[[square, none]])
    for points in datum.faceKeypoints, datum.handKeypoints[0]:
        np.testing.assert_allclose(points[0, :, :2] - DOTS[2], 0, atol=3)
    assert datum.faceKeypoints.shape == (1, 70, 3) and not datum.handKeypoints[1].any()
    assert datum.poseKeypoints is None and datum.handRectangles == [[square, none]]
    with pytest.raises(fv.ArgumentError, match="width and height the same"):
        found(wrapper, bgr(), faceRectangles=[op.Rectangle(0, 0, 50, 60)])


def test_maps_go_out_and_come_in_and_a_bad_frame_spoils_only_itself(command):
    maps = found(started(**MAPS, heatmaps_scale=3, upsampling_ratio=1), bgr()).poseHeatMaps
    wrapper = started(body=2, model_folder="nowhere", smooth=True)
    for image, given, complaint in [
        (bgr(), None, "poseNetOutput, which is empty"),
        (bgr(), maps[:5], "5 maps were given"),
        (bgr(), maps[0], r"shape \(12, 16\)"),
        (None, maps, "cv2.imread"),
        (bgr()[:0], maps, "Check the slice"),
    ]:
        with pytest.raises(fv.ArgumentError, match=complaint):
            found(wrapper, image, poseNetOutput=given)
    assert_arm(found(wrapper, bgr(), poseNetOutput=maps))


def test_refusals_name_the_flag_or_the_file(command, capfd):
    for flags, complaint in [
        ({"flir_camera": True}, "--flir_camera is refused"),
        ({"hands": True}, "no flag --hands. Did you mean --hand"),
        ({"net_resolution": 368}, "--net_resolution cannot be '368'"),
    ]:
        with pytest.raises(fv.ArgumentError, match=complaint):
            op.WrapperPython().configure(flags)
    with pytest.raises(fv.FileError) as missing:
        started(model_folder="none")
    for hint in "none/pose/body_25/pose_iter_584000.caffemodel", "pull body25", "=blazepose":
        assert hint in str(missing.value)
    with pytest.raises(fv.ArgumentError, match="before start"):
        op.WrapperPython().emplaceAndPop([op.Datum()])
    assert not capfd.readouterr().err
    assert_arm(found(started(video="other.mp4", frame_flip=True), bgr()))
    assert "no use for --video, --frame_flip" in capfd.readouterr().err


def test_a_failure_to_write_is_raised(command):
    wrapper = started(write_json="out")
    os.rmdir("out")
    with pytest.raises(fv.FileError, match="out/0_keypoints.json"):
        found(wrapper, bgr())
    assert not wrapper.emplaceAndPop([op.Datum(bgr())])


def test_a_script_runs_unchanged_forks_and_ends_without_stop(command, tmp_path):
    code = """
        import multiprocessing, sys
        import numpy, pyopenpose, openpose.pyopenpose
        from openpose import pyopenpose as op
        assert op is pyopenpose
        op.init_argv(sys.argv[1:])
        wrapper = op.WrapperPython()
        wrapper.configure({"device": "cpu"})
        wrapper.start()
        def wrist(_):
            datum = op.Datum()
            datum.cvInputData = numpy.load("arm.npy")
            wrapper.emplaceAndPop([datum])
            return round(float(datum.poseKeypoints[0, 4, 0]))
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(*pool.map(wrist, range(2)))
        wrapper.configure({"write_coco_json": "coco.json"})
        wrapper.start()
        print(wrist(0), wrist(1))
    """
    np.save("arm.npy", bgr())
    runner = [sys.executable, "-m", "foveal.compat.pyopenpose"]
    path = os.pathsep.join(
        [subprocess.check_output([*runner, "--path"], text=True)[:-1], *sys.path]
    )
    flags = "--net_resolution", "-1x96"
    said = run_script(tmp_path, code, *flags, PYTHONPATH=path).stdout
    np.testing.assert_allclose(list(map(int, said.split())), [DOTS[2, 0]] * 4, atol=2)
    assert [r["image_id"] for r in json.loads(Path("coco.json").read_text())] == [0, 1]
    assert subprocess.check_output([*runner, "script.py", *flags], text=True) == said


def test_the_tables_cover_every_part_and_field():
    assert op.getPoseBodyPartMapping(op.BODY_25)[25] == "Background"
    pairs = np.reshape(op.getPosePartPairs(op.PoseModel.MPI_15), (-1, 2))
    fields = np.reshape(op.getPoseMapIndex(op.MPI_15_4), (-1, 2))
    assert pairs[7].tolist() == [1, 14] and fields[7].tolist() == [14, 15]
    for model, parts, limbs in (op.BODY_25, 25, 26), (op.COCO_18, 18, 19), (op.MPI_15, 15, 14):
        assert op.getPoseNumberBodyParts(model) == parts
        assert sorted(op.getPoseMapIndex(model)) == list(range(2 * limbs))
        assert set(op.getPosePartPairs(model)) == set(range(parts))
    assert op.get_gpu_number() >= 1


def test_the_tables_are_openposes(shared):
    lists = re.findall(r"`((?:\d+-\d+:\d+ ?)+)`", (shared / "pose/README.md").read_text())
    for model, listed in zip([op.BODY_25, op.COCO_18, op.MPI_15], lists, strict=True):
        limbs = np.array(re.findall(r"\d+", listed), int).reshape(-1, 3)
        assert op.getPosePartPairs(model) == limbs[:, :2].ravel().tolist()
        assert op.getPoseMapIndex(model)[::2] == limbs[:, 2].tolist()


def test_golden_maps_give_openposes_people(shared, command):
    golden = shared / "pose/golden"
    want = json.loads((golden / "people/photo_192.json").read_text())["cuda"]
    wrapper = started(body=2, model_pose="COCO", part_candidates=True, write_json="out")
    maps = np.load(golden / "people/photo_192.npy")
    datum = found(wrapper, np.zeros((480, 640, 3), "u1"), poseNetOutput=maps)
    np.testing.assert_allclose(datum.poseKeypoints, want["people"], atol=0.01)
    np.testing.assert_allclose(datum.poseScores, want["scores"], atol=5e-4)
    assert list(map(len, datum.poseCandidates)) == want["peak_counts"]
    files = Path("out/0_keypoints.json"), golden / "files/with_part_candidates.json"
    ours, theirs = (re.sub(r"[\d.]+", "0", path.read_text()) for path in files)
    assert ours == theirs


def test_the_open_model_gives_the_commands_body25(foveal, blazepose, tmp_path, monkeypatch):
    monkeypatch.setenv("FOVEAL_OPENPOSE_MODEL", str(blazepose))
    image = np.array(Image.open(ROOT / "samples/astronaut.jpg").resize((256, 256)))
    save(tmp_path / "in/a.png", image)
    flags = f"--image_dir={tmp_path}/in", f"--write_json={tmp_path}", "--display=0", "--tiles=0"
    foveal("openpose", "--device=cpu", *flags)
    datum = found(started(tiles=0), image[..., ::-1])
    assert datum.poseKeypoints.shape == (1, 25, 3)
    want = people_in(tmp_path / "a_keypoints.json")
    np.testing.assert_allclose(datum.poseKeypoints, want, atol=1e-3)
    with pytest.raises(fv.ArgumentError, match="heatmaps_add_parts.* needs the maps"):
        started(**MAPS)


def test_the_c_example_queues_frames_in_order(command, foveal):
    example = foveal.path.parent.parent / "examples/pose_queue"
    shifts = range(0, 28, 4)
    frames = b"".join(arm(shift).repeat(4, 0).repeat(4, 1).tobytes() for shift in shifts)
    words = [example, "models/pose/body_25", str(4 * WIDTH), str(4 * HEIGHT)]
    lines = subprocess.check_output(words, input=frames, timeout=60).splitlines()
    for line, shift in zip(lines, shifts, strict=True):
        person = json.loads(line)["people"][0]
        wrist = person["pose_keypoints_2d"][3 * WRIST :][:2]
        np.testing.assert_allclose(wrist, 4 * (DOTS[2] + [shift, 0]), atol=6)
        assert person["person_id"] == [0]
