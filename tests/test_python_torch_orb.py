"""ORB and matching on PyTorch's and CuPy's tensors. These need a GPU."""

import foveal as fv
import numpy as np
import pytest
from orb_support import GREY, RGB, TURNED, assert_opencvs, assert_same_features, context_at
from python_support import Foreign
from test_python_torch import BUSY_CYCLES, copied_bytes

ON_CPU = fv.ORB(device="cpu")
FIRST, SECOND = ON_CPU(GREY), ON_CPU(TURNED)


@pytest.fixture(scope="module")
def orb():
    return fv.ORB(device=context_at("cuda"))


@pytest.fixture(scope="module")
def torch(orb):
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("this PyTorch cannot use the GPU")
    return torch


def buffers_in(library, capacity=600, **place):
    return fv.FeatureBuffers(
        library.zeros((capacity, 6), dtype=library.float32, **place),
        library.zeros((capacity, 32), dtype=library.uint8, **place),
        library.zeros(2, dtype=library.int32, **place),
    )


def test_any_layout_and_mask_on_the_gpu_gives_opencvs_features(orb, torch):
    def gpu(array):
        return torch.tensor(array, device="cuda")

    words, chroma = GREY.astype("u2") * 256 + 255, np.full_like(GREY, 90)
    images = [
        gpu(RGB),
        gpu(RGB).permute(2, 0, 1).contiguous(),
        gpu(np.pad(GREY, 3))[3:-3, 3:-3],
        gpu(GREY.T.copy()).T,
        torch.tensor(GREY).pin_memory(),
        gpu(words),
        fv.Frame(gpu(words >> 4), bits=12),
        fv.Frame(gpu(np.vstack([GREY, chroma[:112]])), "nv12"),
        fv.Frame(gpu(np.dstack([GREY, chroma])), "yuyv"),
        GREY,
    ]
    for image, batched in zip(images, orb.batch(images), strict=True):
        assert_opencvs(batched, GREY)
        assert_opencvs(orb.describe(image, orb.detect(image)), GREY)
        for mask in gpu(GREY > 60), GREY > 60:
            assert_opencvs(orb(image, mask), GREY, np.uint8(GREY > 60))
            assert_opencvs(orb(image, mask, on_device=True).to_host(), GREY, np.uint8(GREY > 60))


def test_features_stay_on_the_gpu_from_pixels_to_matches(orb, torch, tmp_path):
    tensors = [torch.tensor(image, device="cuda") for image in (GREY, TURNED)]
    assert copied_bytes(torch, lambda: orb(tensors[0], on_device=True), tmp_path) < 2000
    first, second = (orb(tensor, on_device=True) for tensor in tensors)
    points, rows = torch.from_dlpack(first.points), torch.from_dlpack(first.descriptors)
    assert points.is_cuda and rows.data_ptr() == torch.from_dlpack(first.descriptors).data_ptr()
    np.testing.assert_array_equal(points.cpu(), FIRST.points)
    allowed = torch.rand(len(first), len(second), device="cuda") < 0.5
    want = fv.match(FIRST, SECOND, allowed.cpu(), window=40, device="cpu")
    assert fv.match(first, second, allowed, window=40).to_json() == want.to_json() and len(want)
    del first
    np.testing.assert_array_equal(
        fv.match(rows, SECOND, allowed, window=40, query_points=points), want
    )


@pytest.mark.parametrize("wrap", [lambda tensor: tensor, Foreign], ids=["torch", "dlpack"])
def test_a_call_waits_for_the_callers_stream(orb, torch, wrap):
    def late(array, call):
        source = torch.tensor(array, device="cuda")
        tensor = torch.zeros_like(source)
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda._sleep(BUSY_CYCLES)
            return call(wrap(tensor.copy_(source)))

    assert_same_features(late(GREY, orb), FIRST)
    assert_same_features(late(GREY, lambda image: orb(image, on_device=True)), FIRST)
    assert_same_features(late(GREY > 60, lambda mask: orb(GREY, mask)), ON_CPU(GREY, GREY > 60))
    kept, allowed = orb(GREY, on_device=True), np.tri(len(FIRST), len(SECOND), dtype=bool)
    want = fv.match(FIRST, SECOND, allowed, device="cpu")
    got = late(FIRST.descriptors, lambda rows: fv.match(rows, SECOND, allowed))
    np.testing.assert_array_equal(got, want)
    np.testing.assert_array_equal(late(allowed, lambda mask: fv.match(kept, SECOND, mask)), want)


def test_enqueue_returns_before_the_stream_gets_there(orb, torch):
    source, buffers = torch.tensor(GREY, device="cuda"), buffers_in(torch, device="cuda")
    tensor = torch.zeros_like(source)
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        torch.cuda.synchronize()
        orb.enqueue(tensor, buffers)  # the first frame of a size allocates
        torch.cuda.synchronize()
        torch.cuda._sleep(BUSY_CYCLES)
        orb.enqueue(tensor.copy_(source), buffers)
        assert not stream.query()
        got = fv.match(buffers, SECOND, window=40)
        assert buffers.count.tolist() == [len(FIRST), 0]
    np.testing.assert_array_equal(got, fv.match(FIRST, SECOND, window=40, device="cpu"))


def test_cupy_works_on_its_current_stream(orb):
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True):
        image, buffers = cupy.asarray(GREY[::-1].copy())[::-1], buffers_in(cupy)
        assert_same_features(kept := orb(image, on_device=True), FIRST)
        np.testing.assert_array_equal(cupy.from_dlpack(kept.angles).get(), FIRST.angles)
        orb.enqueue(image, buffers)
        np.testing.assert_array_equal(buffers.descriptors.get()[: len(FIRST)], FIRST.descriptors)


def test_a_wrong_cuda_tensor_is_refused(orb, torch):
    rows = torch.tensor(FIRST.descriptors, device="cuda")
    for call, complaint in [
        (lambda: orb(GREY, torch.ones(GREY.shape, device="cuda")), "bool or uint8"),
        (lambda: ON_CPU(GREY, torch.tensor(GREY, device="cuda")), "runs on cpu"),
        (lambda: orb.enqueue(GREY, buffers_in(torch)), "Give tensors on cuda:0"),
        (lambda: fv.match(rows[::2], rows), "Give contiguous uint8"),
    ]:
        with pytest.raises(fv.ArgumentError, match=complaint):
            call()
