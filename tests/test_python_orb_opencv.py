"""ORB and matching against live OpenCV, bit for bit, on each kind of processor."""

import ctypes
import functools
import itertools
import math
import os

import cv2
import foveal as fv
import numpy as np
import pytest
from orb_support import GREY, LEVELS, assert_features, context_at, in_our_order, rows_of, table_of
from python_support import photo

SEED = int(os.environ.get("FOVEAL_TEST_SEED", "1"), 0)
CASES = int(os.environ.get("FOVEAL_TEST_CASES", 120))
NORMS = {"hamming": cv2.NORM_HAMMING, "hamming2": cv2.NORM_HAMMING2}
PHOTO = np.asarray(photo(640, 560))


@pytest.fixture(params=LEVELS)
def context(request):
    return context_at(request.param)


def random_image(random):
    height, width = random.integers(40, 420, 2)
    kind = random.integers(8)
    if kind == 0:
        return random.integers(0, 256, (height // 2, width // 2), "u1")
    if kind == 1:  # blocks of few greys, so that scores tie
        blocks = random.integers(0, 3, (height // 5, width // 5), "u1") * np.uint8(120)
        return blocks.repeat(5, 0).repeat(5, 1)
    top, left = random.integers(0, 140, 2)
    crop = PHOTO[top : top + height, left : left + width]
    return crop if kind < 5 else crop[..., 1]


def random_mask(random, shape):
    side = random.integers(3, 60)
    cells = random.choice(np.uint8([0, 1, 77, 255]), (shape[0] // side + 1, shape[1] // side + 1))
    return cells.repeat(side, 0).repeat(side, 1)[: shape[0], : shape[1]]


def random_options(random, side):
    """In the order of cv2.ORB_create, which throws if a level has no pixels."""
    scale, first = float(random.uniform(1.05, 2)), int(random.choice([0, 0, 0, 1, 2]))
    most_levels = min(10, first + 1 + int(np.log(side / 2) / np.log(scale)))
    return {
        "features": int(random.choice([1, 30, 500, 3000])),
        "scale_factor": scale,
        "levels": int(random.integers(first + 1, most_levels + 1)),
        "edge_threshold": int(random.choice([0, 3, 9, 19, 31, 40])),
        "first_level": first,
        "wta_k": int(random.integers(2, 5)),
        "score": ["harris", "fast"][random.integers(2)],
        "patch_size": int(random.choice([31, 31, random.integers(2, 70)])),
        "fast_threshold": int(random.integers(0, 50)),
    }


def opencvs_orb(options):
    return cv2.ORB_create(*{**options, "score": int(options["score"] == "fast")}.values())


@functools.cache
def case(number):
    random = np.random.default_rng([SEED, number])
    image = random_image(random)
    mask = random_mask(random, image.shape) if random.integers(2) else None
    options = random_options(random, min(image.shape[:2]))
    return image, mask, options, in_our_order(*opencvs_orb(options).detectAndCompute(image, mask))


def sines_are_misrounded(degrees):
    """OpenCV takes them from the platform, which moves a sample for one angle in a million."""
    libm, radians = ctypes.CDLL("libm.so.6"), float(degrees * np.float32(math.pi / 180))
    libm.sinf.restype = libm.cosf.restype = ctypes.c_float
    theirs = libm.sinf(ctypes.c_float(radians)), libm.cosf(ctypes.c_float(radians))
    return theirs != (np.float32(math.sin(radians)), np.float32(math.cos(radians)))


def test_a_sweep_of_sizes_masks_and_options_gives_opencvs_features(context):
    total = excused = 0
    for number in range(CASES):
        image, mask, options, (keypoints, descriptors) = case(number)
        orb = fv.ORB(**options, device=context)
        got = orb(image, mask, format="bgr" if image.ndim == 3 else None)
        note = f"seed {SEED}, case {number}: {image.shape}, {options}"
        assert_features(got, keypoints, got.descriptors, note)
        differing = got.angles[(got.descriptors != descriptors).any(axis=1)]
        assert all(map(sines_are_misrounded, differing)), note
        total, excused = total + len(got), excused + len(differing)
    print(f"{total} features; {excused} descriptors differ by the platform's sines")
    assert total > 100 * CASES and excused <= total // 10_000


def test_given_points_get_opencvs_descriptors(context):
    for number in range(CASES // 6):
        random = np.random.default_rng([SEED, number])
        options = random_options(random, 224)
        table = random.uniform(0, [255, 223, 50, 360, 1, options["levels"]], (100, 6)).astype("f4")
        table[:, 5] //= 1
        given = [cv2.KeyPoint(*row[:5], int(row[5])) for row in table.tolist()]
        kept, descriptors = opencvs_orb(options).compute(GREY, given)
        got = fv.ORB(**options, device=context).describe(GREY, table)
        assert_features(got, table_of(kept), descriptors, f"seed {SEED}, case {number}: {options}")


def test_a_grid_of_dots_keeps_its_thousands_of_ties(context):
    dots = np.zeros((480, 640), "u1")
    dots[::8, ::8] = 255
    got = fv.ORB(device=context)(dots)
    assert_features(got, *in_our_order(*cv2.ORB_create().detectAndCompute(dots, None)))
    assert len(got) > 3000 and len(fv.ORB(hard_cap=True, device=context)(dots)) <= 500


def sets(number):
    """Noisy copies of a few rows, so that distances are small and often equal."""
    random = np.random.default_rng([SEED, number])
    stems = random.integers(0, 256, (40, 32), "u1")
    return random, *(
        stems[random.integers(40, size=count)] ^ np.packbits(random.random((count, 256)) < 0.02, 1)
        for count in random.integers(2, 150, 2)
    )


def flat(lists):
    return rows_of(itertools.chain(*lists))


@pytest.mark.parametrize("norm", NORMS)
def test_each_kind_of_search_gives_opencvs_matches(context, norm):
    peer = cv2.BFMatcher(NORMS[norm])
    for number in range(CASES // 12):
        random, query, train = sets(number)

        def ours(*mask, query=query, train=train, **options):
            return fv.match(
                query, train, *mask, norm=norm, device=context, **options
            ).pairs.tolist()

        for mask in None, (random.random((len(query), len(train))) < 0.1).astype("u1"):
            for k in 1, 2, 5, 200:
                assert ours(mask, k=k) == flat(peer.knnMatch(query, train, k, mask))
            within = flat(peer.radiusMatch(query, train, 110, mask))
            assert ours(mask, k=None, max_distance=110) == sorted(
                within, key=lambda row: (row[0], row[2], row[1])
            )
        nearest = peer.knnMatch(query, train, 2)
        clear = [best for best, second in nearest if best.distance < 0.8 * second.distance]
        assert ours(ratio=0.8) == rows_of(clear)
        mutual = cv2.BFMatcher(NORMS[norm], crossCheck=True).match(query, train)
        assert ours(cross_check=True) == rows_of(mutual)


def test_a_region_gives_what_opencv_does_with_its_mask(context):
    for number in range(CASES // 12):
        random, query, train = sets(number)
        here, there = (random.integers(0, 40, (len(rows), 2)) for rows in (query, train))
        dx, dy = (here[:, None] - there).transpose(2, 0, 1)
        stereo = {"stereo": True, "row_tolerance": 3, "min_disparity": -2, "max_disparity": 20}
        for options, allowed in [
            ({"window": 9}, (abs(dx) <= 9) & (abs(dy) <= 9)),
            (stereo, (abs(dy) <= 3) & (dx >= -2) & (dx <= 20)),
        ]:
            matcher = fv.Matcher(k=2, device=context, **options)
            got = matcher(query, train, query_points=here, train_points=there)
            want = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(query, train, 2, allowed.astype("u1"))
            assert got.pairs.tolist() == flat(want)
