"""foveal.ORB and its results, used as people use them."""

import gc
import io
import json
import multiprocessing
import os
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import foveal as fv
import numpy as np
import pytest
from orb_support import (
    GREY,
    RGB,
    TURNED,
    assert_features,
    assert_opencvs,
    assert_same_features,
    table_of,
)
from PIL import Image
from python_support import PHOTO, Foreign

ORB = fv.ORB(device="cpu")
LEFT = np.zeros(GREY.shape, bool)
LEFT[:, :128] = True
CHROMA = np.full_like(GREY, 90)
WORDS = GREY.astype("u2") * 256 + 255

IMAGES = {
    "rgb": lambda: RGB,
    "pillow": lambda: Image.fromarray(RGB),
    "bgr": lambda: fv.Frame(RGB[..., ::-1], "bgr"),
    "channels first": lambda: RGB.transpose(2, 0, 1).copy(),
    "flipped": lambda: GREY[::-1, ::-1].copy()[::-1, ::-1],
    "fortran": lambda: np.asfortranarray(GREY),
    "dlpack": lambda: Foreign(GREY),
    "nv12": lambda: fv.Frame(np.vstack([GREY, CHROMA[:112]]), "nv12"),
    "yuyv": lambda: fv.Frame(np.dstack([GREY, CHROMA]), "yuyv"),
    "16 bits": lambda: WORDS,
    "16 bits, big-endian": lambda: WORDS.astype(">u2"),
    "16 bits, colour": lambda: RGB.astype("u2") * 256 + 255,
    "16 bits, pillow": lambda: Image.fromarray(WORDS),
    "12 bits": lambda: fv.Frame(WORDS >> 4, bits=12),
    "10 bits, fortran": lambda: fv.Frame(np.asfortranarray(WORDS >> 6), bits=10),
    "12 bits, colour": lambda: fv.Frame(RGB.astype("u2") * 16 + 15, bits=12),
    "12 bits, big-endian": lambda: fv.Frame((WORDS >> 4).astype(">u2"), bits=12),
    "12 bits, as pillow reads a pgm": lambda: fv.Frame(
        Image.fromarray(np.int32(WORDS >> 4)), bits=12
    ),
    "12 bits, pillow": lambda: fv.Frame(Image.fromarray(WORDS >> 4), bits=12),
}
MASKS = {
    "bool": lambda: LEFT,
    "0 and 1": lambda: LEFT.astype("u1"),
    "256": lambda: LEFT * 256,
    "fractions": lambda: LEFT * 0.25,
    "broadcast": lambda: np.broadcast_to(LEFT[0], LEFT.shape),
    "one channel": lambda: LEFT[..., None],
    "blue": lambda: np.dstack([0 * LEFT, 0 * LEFT, LEFT, 255 + 0 * LEFT]).astype("u1"),
    "pillow": lambda: Image.fromarray(LEFT),
    "16 bits, pillow": lambda: Image.fromarray(LEFT.astype("u2")),
}


def host_buffers(capacity):
    shapes = ((capacity, 6), "f4"), ((capacity, 32), "u1"), (2, "i4")
    return fv.FeatureBuffers(*(np.zeros(*shape) for shape in shapes))


@pytest.mark.parametrize("kind", IMAGES)
def test_any_kind_of_image_gives_opencvs_features(kind):
    assert_opencvs(features := ORB(IMAGES[kind]()), GREY)
    assert features.draw().size == (256, 224)


@pytest.mark.parametrize("kind", MASKS)
def test_any_kind_of_mask_gives_opencvs_features(kind):
    assert_opencvs(ORB(GREY, MASKS[kind]()), GREY, LEFT * np.uint8(255))


def test_orb_slams_features_are_the_golden_ones(shared):
    golden = np.load(shared / "orb/golden/boat1_extra.npz")
    got = fv.ORB(1000, spread=True, device="cpu")(shared / "orb/images/boat1.png")
    theirs = {
        bytes(k) + bytes(d) for k, d in zip(golden["slam3_kp"], golden["slam3_desc"], strict=True)
    }
    ours = {bytes(k) + bytes(d) for k, d in zip(got, got.descriptors, strict=True)}
    assert len(ours & theirs) >= 0.997 * max(len(ours), len(theirs))


def test_the_fallback_threshold_finds_faint_corners():
    faint = GREY // 16
    assert not fv.ORB(spread=True, fallback_threshold=20, device="cpu")(faint)
    assert fv.ORB(spread=True, fallback_threshold=3, device="cpu")(faint)


def test_unbiased_points_are_where_their_level_puts_them():
    plain, true = ORB(GREY), fv.ORB(unbiased=True, device="cpu")(GREY)
    scales = 1.2 ** plain.octaves[:, None]
    want = (np.rint(plain.points / scales) + 0.5) * [256, 224] / np.rint([256, 224] / scales) - 0.5
    np.testing.assert_allclose(true.points, want, atol=1e-3)


def test_detecting_then_describing_gives_the_same():
    found = ORB.detect(GREY)
    assert found.descriptors.shape == (len(found), 0)
    assert_opencvs(ORB.describe(GREY, found), GREY)


def test_given_points_can_keep_their_order():
    want, orb = ORB(GREY)[::-1], fv.ORB(keep_order=True, device="cpu")
    assert_same_features(orb.describe(GREY, want), want)
    points = [[120, 100], [0, 0], [60, 70]]
    got = orb.describe(GREY, points)
    _, upright = cv2.ORB_create().compute(GREY, [cv2.KeyPoint(*point, 31, 0) for point in points])
    assert got.points.tolist() == points and (got.descriptors[[0, 2]] == upright).all()
    assert_same_features(orb.describe(GREY, np.float32(points)[:, None]), got)  # as OpenCV has them
    assert orb.describe(GREY, []).shape == (0, 6)


@pytest.mark.parametrize("shape", [(480, 640), (1, 1), (1, 64), (64, 1)])
def test_a_black_or_tiny_frame_has_no_features(shape, tmp_path):
    features = ORB(image := np.zeros(shape, "u1"))
    assert_features(features, np.empty((0, 6), "f4"), np.empty((0, 32), "u1"))
    assert json.loads(features.to_json())["keypoints"] == []
    assert not np.asarray(features.draw()).any() and not ORB.describe(image, features)
    features.save(tmp_path / "none.yml")


@pytest.mark.filterwarnings("error")
def test_an_image_with_empty_high_bits_gets_a_warning():
    with pytest.warns(UserWarning, match=r"Frame\(image, bits=12\)"):
        dark = ORB(WORDS >> 4)
    assert len(dark) == len(ORB(fv.Frame(WORDS >> 4, bits=16))) < 10 < len(ORB(WORDS))
    assert not ORB(WORDS * 0)


def test_features_act_as_an_array():
    features = ORB(GREY)
    columns = features.sizes, features.angles, features.responses, features.octaves
    np.testing.assert_array_equal(np.column_stack([features.points, *columns]), features)
    coarse = features[chosen := features.octaves > 1]
    assert 0 < len(coarse) < len(features)
    assert_features(coarse, features.keypoints[chosen], features.descriptors[chosen])


def test_batches_and_jobs_give_what_single_calls_do():
    images, masks = [GREY, RGB[:200, 9:], PHOTO, GREY[:1]], [LEFT, None, None, None]
    got = ORB.batch(images, masks)
    assert len(got) == 4 and not got[3] and ORB.batch([]) == []
    for features, image, mask in zip(got[:3], images, masks, strict=False):
        assert_same_features(features, ORB(image, mask))
    job = ORB.submit(GREY.copy(), LEFT * 1)
    gc.collect()
    stack = np.stack([GREY] * 6)
    batches = ORB.batch(stack, LEFT) + ORB.batch(stack, np.stack([LEFT] * 6))
    for features in job.result(), job.result(), *ORB.map(stack, LEFT), *batches:
        assert_same_features(features, got[0])


def test_a_videos_results_are_numbered_and_do_not_hold_it():
    frames, kept = (fv.Frame(GREY.copy()) for _ in range(9)), []
    for features in ORB.map(frames):
        assert features.draw() == ORB(GREY).draw()
        kept.append((features, weakref.ref(features._image)))
    assert [features.frame for features, _ in kept] == list(range(9))
    assert not any(frame() for _, frame in kept)


def test_the_callers_buffers_are_filled_and_can_be_matched():
    want, roomy, small = ORB(GREY), host_buffers(600), host_buffers(10)
    for buffers, count, overflow in (roomy, len(want), 0), (small, 10, 1):
        ORB.enqueue(GREY, buffers)
        assert buffers.count.tolist() == [count, overflow]
        assert (buffers.keypoints[:count, :5] == want[:count, :5]).all()
        assert (buffers.keypoints.view("i4")[:count, 5] == want.octaves[:count]).all()
        assert (buffers.descriptors[:count] == want.descriptors[:count]).all()
    other, matcher = ORB(TURNED), fv.Matcher(window=40, device="cpu")
    np.testing.assert_array_equal(matcher(roomy, other), matcher(want, other))


def test_threads_with_a_new_detector_for_each_frame_give_a_serial_runs_bytes():
    def find(number):
        return fv.ORB(patch_size=15 + number % 16, device="cpu")(RGB[number % 7 :, number % 5 :])

    with ThreadPoolExecutor(8) as pool:
        for number, got in enumerate(pool.map(find, range(64))):
            assert_same_features(got, find(number))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_detector_and_its_results_cross_to_workers(method):
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert_opencvs(got := pool.apply(ORB, [GREY]), GREY)
    assert len(pickle.dumps(got)) < 60 * len(got) + 1000


def test_the_drawing_marks_each_point_and_a_notebook_shows_it():
    features = ORB(GREY, LEFT)
    drawn = np.asarray(features.draw())
    is_coloured = np.ptp(drawn, axis=2) > 0
    x, y = np.rint(features.points).astype(int).T
    assert is_coloured[y, x].mean() > 0.9 and (drawn == GREY[..., None])[:, 140:].all()
    np.testing.assert_array_equal(Image.open(io.BytesIO(features._repr_png_())), drawn)


def test_json_is_the_commands_and_keeps_every_bit(foveal):
    features = ORB(PHOTO)
    read = json.loads(features.to_json())
    assert read == json.loads(foveal("orb", PHOTO, "--json", "-").stdout)
    descriptors = np.uint8([list(bytes.fromhex(row)) for row in read["descriptors"]])
    assert_features(features, np.float32(read["keypoints"]), descriptors)


@pytest.mark.parametrize("name", ["f.yml", "写真 1.XML", "f.json", "f.NPZ"])
def test_opencv_and_numpy_read_what_is_saved(tmp_path, name):
    (features := ORB(GREY)[::2]).save(path := tmp_path / name)
    assert list(tmp_path.iterdir()) == [path]
    if name.endswith("NPZ"):
        assert_features(features, **np.load(path))
        return
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_READ)
    rows = storage.getNode("keypoints")
    table = np.float32([[rows.at(i).at(j).real() for j in range(6)] for i in range(rows.size())])
    assert_features(features, table, storage.getNode("descriptors").mat())


def test_saving_keeps_permissions_and_pipes(tmp_path):
    features = ORB(GREY)[:2]
    (private := tmp_path / "private.yml").touch(0o600)
    features.save(private)
    assert private.stat().st_mode & 0o777 == 0o600
    os.mkfifo(pipe := tmp_path / "pipe.yml")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        features.save(pipe)
        assert reader.read() == private.read_bytes()


def test_a_failed_save_leaves_the_older_file(tmp_path):
    (path := tmp_path / "f.yml").write_text("older")
    (features := ORB(GREY)).keypoints[3, 0] = np.nan
    with pytest.raises(fv.ArgumentError, match="Keypoint 3"):
        features.save(path)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "older"
    with pytest.raises(fv.FileError, match="absent/f.npz: No such file"):
        features.save(tmp_path / "absent/f.npz")


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda: fv.ORB(levels=0), "levels is 0"),
        (lambda: fv.ORB(scale_factor=1), "scale_factor is 1.*above 1"),
        (lambda: fv.ORB(scale_factor=0.5), "scale_factor is 0.5"),
        (lambda: fv.ORB(2**32 + 5), "out of range"),
        (lambda: fv.ORB(score="shi"), "harris, fast"),
        (lambda: ORB(GREY, LEFT.T), "mask is 224x256, but the image is 256x224"),
        (lambda: ORB(GREY, LEFT[0]), r"mask's shape is \(256,\)"),
        (lambda: ORB(fv.Frame(GREY, bits=12)), "for uint16"),
        (lambda: ORB(fv.Frame(WORDS, bits=17)), "8 to 16"),
        (lambda: ORB(GREY, on_device=True), "needs a GPU"),
        (lambda: ORB.describe(GREY, table_of(cv2.SIFT_create().detect(GREY))), "SIFT"),
        (lambda: ORB.describe(GREY, [[90, 90, 31, 0, 0, 0.5]]), "octave 0.5"),
        (lambda: ORB.describe(GREY, [[np.nan, 90]]), "Keypoint 0"),
        (lambda: ORB.describe(GREY, np.ones((4, 3))), r"\(4, 3\)"),
        (lambda: ORB.batch([GREY, GREY], [LEFT]), "1 masks for 2 images"),
        (lambda: ORB.batch([GREY, GREY[1:]], [LEFT, LEFT]), "Image 1.*mask"),
        (lambda: ORB.enqueue(GREY, replace(host_buffers(9), count=[0, 0])), "`count`"),
        (
            lambda: ORB.enqueue(GREY, replace(host_buffers(9), descriptors=GREY[:9, :32])),
            "in place",
        ),
        (lambda: ORB.enqueue(GREY, replace(host_buffers(9), descriptors=GREY[:8])), r"\(9, 32\)"),
        (lambda: ORB(GREY).save("features.csv"), "extension"),
    ],
)
def test_a_wrong_call_is_refused(call, complaint):
    with pytest.raises(fv.ArgumentError, match=complaint):
        call()
