"""The Python package's GPU paths on the stand-in driver, where the host cannot touch GPU memory."""

import textwrap

import pytest
from formats_support import Onnx
from python_support import package_with, run_script

START = """
import ctypes, gc, os, pickle, sys
import numpy as np
import foveal

x = np.arange(-30, 30, dtype="f4").reshape(4, 5, 3)
pixels = (x + 30).astype("u1")
session = foveal.Session(sys.argv[1])
assert session.context.device == "cuda:0", session.context.fallback_reason

def refusal(call, *arguments):
    try:
        call(*arguments)
    except (foveal.Error, BufferError) as error:
        return f"{type(error).__name__}: {error}"
"""


@pytest.fixture
def script(foveal, tmp_path):
    library = foveal.path.parent.parent / "standin/libfoveal.so"
    if not library.is_file():
        pytest.skip(f"{library} is absent: build with FOVEAL_TESTS=ON")
    env = {"PYTHONPATH": package_with(library, tmp_path), "LD_LIBRARY_PATH": library.parent}
    model = Onnx(
        lambda m: m.Relu(m.x(4, 5, 3)), lambda m: m.Identity(m.feed(m.w(4, 5, 3).astype("u1")))
    )
    path = model.save(tmp_path)[0]
    return lambda code: run_script(tmp_path, START + textwrap.dedent(code), path, **env)


def test_results_stay_on_the_device_and_go_in_again(script):
    script("""
        first = session.run(x, "t2", on_device=True)["t2"]
        assert (first.shape, first.dtype, first.device) == (x.shape, x.dtype, "cuda:0")
        job = session.submit(session.run(first, "t2", on_device=True)["t2"], "t2")
        gc.collect()
        for got in job.result()["t2"], np.asarray(first), pickle.loads(pickle.dumps(first)):
            assert type(got) is np.ndarray and np.array_equal(got, np.maximum(x, 0))
        assert "BufferError" in refusal(lambda: first.__dlpack__(copy=True))
        assert "The tensor is on cuda:0, but the model runs on cpu" in refusal(
            foveal.Session(sys.argv[1], device="cpu").run, first, "t2"
        )
    """)


def test_an_export_owns_its_memory_until_it_is_dropped(script):
    script("""
        def free_bytes():
            driver = ctypes.CDLL("libcuda.so.1")
            context, free = ctypes.c_void_p(), ctypes.c_size_t()
            driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
            driver.cuCtxPushCurrent_v2(context)
            assert driver.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(ctypes.c_size_t())) == 0
            driver.cuCtxPopCurrent_v2(ctypes.byref(context))
            return free.value

        session.run(x, "t2")
        before = free_bytes()
        capsule = session.run(x, "t2", on_device=True)["t2"].__dlpack__()
        assert free_bytes() < before
        del capsule
        assert free_bytes() == before
    """)


def test_an_image_on_the_device_is_fetched_for_drawing(script):
    script("""
        image = session.run({"t3": pixels}, "t4", on_device=True)["t4"]
        assert np.array_equal(foveal.Frame(image, "bgr").to_rgb(), pixels[..., ::-1])
    """)


def test_cuda_after_a_fork_is_a_clear_error(script):
    script("""
        kept = session.run(x, "t2", on_device=True)["t2"]
        if os.fork() == 0:
            for call in lambda: session.run(x, "t2"), foveal.Context, lambda: np.asarray(kept):
                assert refusal(call).startswith("DeviceError: CUDA does not work in a process")
            assert foveal.Session(sys.argv[1], device="cpu").run(x, "t2")["t2"].min() == 0
            del kept
            sys.exit(0)
        assert os.wait()[1] == 0
        assert np.array_equal(kept, session.run(x, "t2")["t2"])
    """)


def test_features_stay_on_the_device_and_are_matched_there(script):
    script("""
        noise = np.random.default_rng(0).integers(0, 256, (50, 60), "u1")
        options = {"features": 30, "levels": 2, "edge_threshold": 9}
        orb, on_cpu = foveal.ORB(**options), foveal.ORB(**options, device="cpu")
        images = noise, noise[:, 3:]
        kept = [orb(image, image > 9, on_device=True) for image in images]
        want = [on_cpu(image, image > 9) for image in images]
        for name in "points", "sizes", "angles", "responses", "octaves", "descriptors":
            assert np.array_equal(getattr(kept[0], name), getattr(want[0], name)), name
        assert len(kept[0]) >= 30
        assert pickle.loads(pickle.dumps(kept[0])).draw(noise) == want[0].draw()

        allowed = np.tri(len(want[0]), len(want[1]), 5)
        for options in {}, {"window": 4}, {"stereo": True, "query_points": want[0].points - [3, 0]}:
            expected = foveal.match(*want, allowed, device="cpu", **options)
            for sets in kept, (want[0], kept[1]):
                got = foveal.match(*sets, allowed, **options)
                assert len(got) and got.to_json() == expected.to_json()
        assert not foveal.match(orb(0 * noise, on_device=True), kept[0], window=4)
        assert "runs on cpu" in refusal(foveal.Matcher(device="cpu"), *kept)
    """)


def test_ties_past_the_first_guess_all_stay_on_the_device(script):
    script("""
        dots = np.zeros((64, 96), "u1")
        dots[::6, ::6] = 255
        options = {"features": 2, "levels": 1, "edge_threshold": 4}
        got = foveal.ORB(**options)(dots, on_device=True).to_host()
        want = foveal.ORB(**options, device="cpu")(dots)
        assert len(got) > 100 and got.to_json() == want.to_json()
    """)
