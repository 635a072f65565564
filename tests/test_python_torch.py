"""PyTorch's tensors. Most of these need a GPU."""

import gc
import json

import foveal as fv
import numpy as np
import pytest
from python_support import PHOTO, Foreign, assert_same_people, photo, quick_pose, run_script

RGB = np.array(photo(640, 560))
BUSY_CYCLES = 300_000_000


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch")


@pytest.fixture(scope="module")
def pose(blazepose, request):
    if reason := fv.default_context().fallback_reason:
        pytest.skip(reason)
    if not request.getfixturevalue("torch").cuda.is_available():
        pytest.skip("this PyTorch cannot use the GPU")
    return quick_pose(blazepose, "cuda")


@pytest.fixture(scope="module")
def session(pose, blazepose):
    return fv.Session(blazepose / "pose_detection.tflite", device="cuda")


def test_a_cpu_tensor_is_an_image(torch, blazepose):
    pose = quick_pose(blazepose)
    assert_same_people(pose(torch.from_numpy(RGB).permute(2, 0, 1).contiguous()), pose(RGB))


def test_any_layout_on_the_gpu_gives_the_same(pose, torch):
    want, tensor = pose(RGB), torch.from_numpy(RGB).cuda()
    padded = torch.nn.functional.pad(tensor, (0, 1, 5, 6, 3, 4))[3:-4, 5:-6, :3]
    planar, pinned = tensor.permute(2, 0, 1).contiguous(), torch.from_numpy(RGB).pin_memory()
    for image in tensor, padded, planar, pinned, fv.Frame(tensor.flip(2), "bgr"):
        assert_same_people(got := pose(image), want)
        assert got.draw() == want.draw()
    for got in pose.map(torch.stack([tensor] * 9)):
        assert_same_people(got, want)
    nv12 = np.vstack([RGB[..., 1], np.full((280, 640), 120, "u1")])
    on_gpu = torch.from_numpy(nv12).cuda()
    assert_same_people(pose(on_gpu, format="nv12"), pose(nv12, format="nv12"))


def copied_bytes(torch, call, folder):
    """What the GPU's profiler sees crossing to or from the host."""
    call()
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        call()
    profile.export_chrome_trace(str(trace := folder / "trace.json"))
    events = json.loads(trace.read_text())["traceEvents"]
    assert any(event.get("cat") == "kernel" for event in events)
    copies = [event for event in events if event.get("cat") == "gpu_memcpy"]
    print([(copy["name"], copy["args"]["bytes"]) for copy in copies])
    return sum(copy["args"]["bytes"] for copy in copies if "DtoD" not in copy["name"])


def test_a_cuda_tensor_goes_in_with_no_host_copy(pose, session, torch, tmp_path):
    tensor, feed = torch.from_numpy(RGB).cuda(), torch.rand(1, 224, 224, 3, device="cuda")
    assert copied_bytes(torch, lambda: pose(RGB), tmp_path) >= RGB.size
    assert copied_bytes(torch, lambda: pose(tensor), tmp_path) < 10_000
    assert copied_bytes(torch, lambda: session.run(feed, on_device=True), tmp_path) < 100


@pytest.mark.parametrize("wrap", [lambda tensor: tensor, Foreign], ids=["torch", "dlpack"])
@pytest.mark.parametrize("submit", [False, True])
def test_a_call_waits_for_the_callers_stream(pose, session, torch, wrap, submit):
    feed = RGB[None, :224, :224] / np.float32(255)
    want_people, want_outputs = pose(RGB), session.run(feed)

    def late(array, call):
        source = torch.from_numpy(array).cuda()
        tensor = torch.zeros_like(source)
        torch.cuda.synchronize()
        with torch.cuda.stream(stream := torch.cuda.Stream()):
            torch.cuda._sleep(BUSY_CYCLES)
            tensor.copy_(source)
            assert not stream.query()
            result = call(wrap(tensor))
        return result.result() if submit else result

    assert_same_people(late(RGB, pose.submit if submit else pose), want_people)
    np.testing.assert_equal(late(feed, session.submit if submit else session.run), want_outputs)


def test_a_call_does_not_wait_for_other_streams(pose, torch):
    tensor = torch.from_numpy(RGB).cuda()
    pose(tensor)
    torch.cuda._sleep(10 * BUSY_CYCLES)
    with torch.cuda.stream(torch.cuda.Stream()):
        assert len(pose(tensor)) == 1
    assert not torch.cuda.default_stream().query()


def test_results_on_the_gpu_are_shared_and_outlive_their_run(session, torch):
    feed = torch.rand(1, 224, 224, 3, device="cuda")
    want = session.run(feed.cpu())["Identity"]
    kept = session.run(feed, on_device=True)["Identity"]
    np.testing.assert_array_equal(kept, want)
    tensor = torch.from_dlpack(kept)
    assert tensor.is_cuda and tensor.data_ptr() == torch.from_dlpack(kept).data_ptr()
    del kept
    gc.collect()
    session.run(-feed, on_device=True)
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(BUSY_CYCLES)
        copy = tensor.clone()
    del tensor  # while the copy is still queued
    session.run(-feed, on_device=True)
    torch.cuda.synchronize()
    np.testing.assert_array_equal(copy.cpu(), want)


def test_a_wrong_cuda_tensor_is_refused(pose, session, torch, blazepose):
    feed = torch.rand(1, 224, 224, 3, device="cuda")
    for call, complaint in [
        (lambda: pose(feed[0]), "float32"),
        (lambda: pose(feed[0, :1].byte().expand(9, -1, -1)), "Make it contiguous"),
        (lambda: session.run(feed.transpose(1, 2)), "Make it contiguous"),
        (lambda: session.run(feed.bfloat16()), "bfloat16"),
        (lambda: quick_pose(blazepose)(feed[0].byte()), "the model runs on cpu"),
    ]:
        with pytest.raises(fv.ArgumentError, match=complaint):
            call()


@pytest.mark.parametrize(
    "start",
    [
        "import torch; torch.zeros(1).cuda(); import foveal; pose = foveal.Pose(device='cuda')",
        "import foveal; pose = foveal.Pose(device='cuda'); pose(sys.argv[1]); import torch",
    ],
    ids=["torch first", "foveal first"],
)
def test_either_may_be_imported_first(pose, blazepose, tmp_path, start):
    code = f"""
        import os, sys
        {start}
        tensor = torch.from_numpy(foveal.Frame(sys.argv[1]).to_rgb()).cuda()
        assert len(pose(tensor)) == 1 and (pose(tensor)[0] == pose(sys.argv[1])[0]).all()
        if os.fork() == 0:
            try:
                pose(sys.argv[1])
            except foveal.DeviceError as error:
                os._exit("forked" not in str(error))
            os._exit(1)
        assert os.wait()[1] == 0
        outputs = foveal.Session(sys.argv[2]).run(tensor[None, :224, :224] / 255, on_device=True)
        alive_at_exit = torch.from_dlpack(outputs["Identity"]), [pose.submit(tensor) for _ in "abc"]
    """
    run_script(tmp_path, code, PHOTO, blazepose / "pose_detection.tflite")
