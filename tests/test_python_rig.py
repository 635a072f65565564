"""foveal.Rig, on a simulated rig whose truth is known."""

import pickle

import cv2
import foveal as fv
import numpy as np
import pytest
from conftest import ROOT
from rig_support import (
    BENDS,
    LENS,
    POSES,
    TWINS,
    crowd,
    looking_from,
    misses,
    project,
    seen,
    write_cameras,
)

CAMERAS = [fv.Camera(LENS, pose, BENDS) for pose in POSES]


def scattered(people, random):
    return people + np.pad(random.normal(0, 40, (3, 17, 2)), [(0, 0), (0, 0), (0, 1)])


WRONG_VIEWS = {
    "none": lambda people, random: people,
    "scattered": scattered,
    "bumped": lambda people, random: people + np.array([22, -18, 0]),
    "mirrored": lambda people, random: people[:, TWINS],
    "late": lambda people, random: seen(crowd(random.uniform(5, 9)), 0, random),
    "nobody": lambda people, random: None,
}


@pytest.mark.parametrize("fault", WRONG_VIEWS)
def test_three_people_come_within_10_mm_despite_one_wrong_view(fault):
    random, rig = np.random.default_rng(1), fv.Rig(CAMERAS)
    errors, orders = [], set()
    for time in np.arange(24) / 10:
        truth = crowd(time)
        views = [seen(truth, view, random) for view in range(4)]
        views[0] = WRONG_VIEWS[fault](views[0], random)
        places = [random.permutation(3) for _ in views]
        shuffled = [v if v is None else v[place] for v, place in zip(views, places, strict=True)]
        scene = rig(shuffled, time=time, skeleton="coco17")
        who, distances = misses(scene, truth)
        assert scene.ids.tolist() == [0, 1, 2]
        assert all(places[view][scene.views[:, view]].tolist() == who for view in (1, 2, 3))
        orders.add(tuple(who))
        errors.append(distances)  # a missing point counts as one at the origin
    print(f"{fault}: {1000 * np.mean(errors):.1f} mm")
    assert len(orders) == 1
    assert np.mean(errors) < 0.010


def test_many_cameras_find_those_whom_all_see_and_one_whom_two_see():
    angles = np.arange(12) * np.pi / 6
    poses = [looking_from((6 * np.cos(a), 6 * np.sin(a), 2)) for a in angles]
    truth = crowd(1)
    views = [
        np.pad(project(truth, pose), [(0, 0), (0, 0), (0, 1)], constant_values=1) for pose in poses
    ]
    views = [view if number in (2, 5) else view[:2] for number, view in enumerate(views)]
    views[7] = views[7][:, TWINS]
    scene = fv.Rig([fv.Camera(LENS, pose, BENDS) for pose in poses])(views, skeleton="coco17")
    who, distances = misses(scene, truth)
    assert sorted(zip(who, (scene.views >= 0).sum(1), strict=True)) == [(0, 12), (1, 12), (2, 2)]
    assert distances.max() < 1e-3


def test_someone_hidden_keeps_their_id_for_the_patience():
    random, rig = np.random.default_rng(2), fv.Rig(CAMERAS, patience=0.5)

    def ids(time, people):
        views = [seen(crowd(time)[people], view, random) for view in range(4)]
        return rig(views, time=time, skeleton="coco17").ids.tolist()

    assert [ids(0, [0]), ids(0.1, [0, 2]), ids(0.2, [2]), ids(0.5, [0, 2])] == [
        [0],
        [0, 1],
        [1],
        [0, 1],
    ]
    assert [ids(0.9, [2]), ids(1.2, [0, 2])] == [[1], [1, 2]]


def test_a_hand_that_two_facing_cameras_put_far_from_its_arm_is_dropped():
    random, truth = np.random.default_rng(3), crowd(0)[:1]
    truth[0, 9] += [0.7, 0.6, 0]
    views = [seen(truth, 0, random), None, seen(truth, 2, random), None]
    (body,) = fv.Rig(CAMERAS)(views, skeleton="coco17")
    assert np.flatnonzero(body[:, 3] == 0).tolist() == [9]


def test_min_views_and_min_score_leave_gaps():
    random = np.random.default_rng(4)
    views = np.array([seen(crowd(0)[:1], view, random) for view in range(4)])
    views[:2, 0, 15, 2] = 0.2
    for options, is_found in [
        ({}, 1),
        ({"min_views": 3}, 0),
        ({"min_views": 3, "min_score": 0}, 1),
    ]:
        scene = fv.Rig(CAMERAS, **options)(views, skeleton="coco17")
        assert (scene[0, 15] != 0).tolist() == [is_found] * 4


def test_a_folder_is_read_and_a_rig_is_pickled(tmp_path):
    write_cameras(tmp_path, ImageWidth=1920, ImageHeight=1080)
    (tmp_path / "b.xml").write_bytes(b"\xef\xbb\xbf" + (tmp_path / "b.xml").read_bytes())
    rig = pickle.loads(pickle.dumps(fv.Rig(tmp_path)))
    assert [(c.name, c.size) for c in rig.cameras] == [(name, (1920, 1080)) for name in "abcd"]
    random = np.random.default_rng(5)
    scene = rig([seen(crowd(0), view, random, 0) for view in range(4)], skeleton="coco17")
    assert misses(scene, crowd(0))[1].max() < 1e-4 and scene.errors.max() < 0.01
    assert scene[1:].ids.tolist() == [1, 2] and scene.face is None
    assert rig([None] * 4).views.shape == (0, 4)
    (tmp_path / "c.xml").write_text("<opencv_storage/>")
    with pytest.raises(fv.FormatError, match=r"c\.xml is not a camera file: it has no Intrinsics"):
        fv.Rig(tmp_path)


def test_a_camera_file_of_version_1_is_read_as_opencv_reads_it(tmp_path):
    path = ROOT / "tests/media/cameras/version_1.xml"
    (camera,), peer = fv.Rig(path.parent).cameras, cv2.FileStorage(str(path), cv2.FILE_STORAGE_READ)
    assert np.array_equal(camera.extrinsics, peer.getNode("CameraMatrix").mat())
    assert np.array_equal(camera.distortion, peer.getNode("Distortion").mat().ravel())
    (tmp_path / "a.xml").write_text(path.read_text().replace("Version>1<", "Version>2<"))
    with pytest.raises(fv.UnsupportedError, match="a later release"):
        fv.Rig(tmp_path)


def test_wrong_calls_name_their_cause():
    body = np.ones((1, 17, 3))
    for words, wrong in {
        "Camera 1: .* same place": lambda: fv.Rig(CAMERAS[:1] * 2),
        "rotation": lambda: fv.Rig([fv.Camera(LENS, LENS @ POSES[0])]),
        r"extrinsics have shape \(3, 3\)": lambda: fv.Rig([fv.Camera(LENS, LENS)]),
        "4 cameras, but was given 2": lambda: fv.Rig(CAMERAS)([None, None]),
        "skeleton is None": lambda: fv.Rig(CAMERAS)([body] * 4),
        r"\(people, 25, 3\)": lambda: fv.Rig(CAMERAS)([body] * 4, skeleton="body25"),
    }.items():
        with pytest.raises(fv.ArgumentError, match=words):
            wrong()
