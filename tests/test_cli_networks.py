"""foveal run, inspect and bench, and the .npy files that they read and write, beside NumPy."""

import json
import os
import resource

import numpy as np
import onnx
import pytest
from onnx import helper

TYPES = ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "b1"]


@pytest.fixture(autouse=True)
def _work_in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def port(name, shape=None, dtype="f4"):
    kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return helper.make_tensor_value_info(name, kind, shape)


def save_model(nodes, inputs, outputs, constants=()):
    graph = helper.make_graph(nodes, "test", inputs, outputs, constants)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]), "model.onnx")
    return "model.onnx"


def copier(types):
    """Copies x0 to y0, x1 to y1 and so on."""
    return save_model(
        [helper.make_node("Identity", [f"x{i}"], [f"y{i}"]) for i in range(len(types))],
        [port(f"x{i}", dtype=dtype) for i, dtype in enumerate(types)],
        [port(f"y{i}", dtype=dtype) for i, dtype in enumerate(types)],
    )


@pytest.fixture
def adder():
    """sum = a + b, and positive = relu(sum); a.npy and b.npy fit it."""
    np.save("a.npy", np.float32([[1, -5, 3]]))
    np.save("b.npy", np.float32([[1, 1, 0.5]]))
    return save_model(
        [
            helper.make_node("Add", ["a", "b"], ["sum"]),
            helper.make_node("Relu", ["sum"], ["positive"]),
        ],
        [port("a", ["n", 3]), port("b", ["n", 3])],
        [port("positive")],
    )


@pytest.fixture
def convolution():
    weights = onnx.numpy_helper.from_array(np.ones((8, 4, 3, 3), np.float32), "weights")
    nodes = [helper.make_node("Conv", ["image", "weights"], ["maps"])]
    return save_model(nodes, [port("image", [1, 4, "h", "w"])], [port("maps")], [weights])


def test_any_array_that_numpy_saves_comes_back_the_same(foveal):
    random = np.random.default_rng(1)
    types = TYPES * 20
    arrays, flags = [], []
    for i, dtype in enumerate(types):
        sizes = random.choice(5, random.integers(0, 9), p=[0.02, 0.38, 0.3, 0.2, 0.1])
        noise = np.frombuffer(random.bytes(int(sizes.prod()) * int(dtype[1])), "u1")
        array = (noise > 127 if dtype == "b1" else noise.view(dtype)).reshape(sizes)
        arrays.append(array)
        stored = array.astype(random.choice(["<", ">"]) + dtype, order=random.choice(["C", "F"]))
        with open(f"x{i}.npy", "wb") as file:
            np.lib.format.write_array(file, stored, (random.integers(1, 4), 0))
        flags += ["--input", f"x{i}=x{i}.npy", "--output", f"y{i}=y{i}.npy"]
    foveal("run", copier(types), "--device", "cpu", *flags)
    for i, array in enumerate(arrays):
        back = np.load(f"y{i}.npy")
        np.testing.assert_array_equal(back, array, strict=True)


def test_a_cut_or_garbled_array_is_refused_or_read_as_numpy_reads_it(foveal, tmp_path):
    model, path = copier(["f4"]), tmp_path / "x.npy"
    np.save(path, np.arange(6, dtype="f4").reshape(2, 3))
    whole = path.read_bytes()
    for length in range(0, len(whole), 5):
        path.write_bytes(whole[:length])
        assert "x.npy" in foveal("run", model, "--device", "cpu", "--input", path, status=1).stderr
    random = np.random.default_rng(2)
    for _ in range(60):
        garbled = bytearray(whole)
        garbled[random.integers(6, 72)] = random.choice(list(b"0129 ,'()>\0\xff"))
        path.write_bytes(garbled)
        done = foveal(
            "run", model, "--device=cpu", "--input", path, "--output", "y.npy", status=None
        )
        assert done.returncode in (0, 1, 2), garbled
        try:
            expected = np.load(path)
        except Exception:  # NumPy has many ways to refuse
            continue
        if done.returncode == 0:
            np.testing.assert_array_equal(np.load("y.npy"), expected, err_msg=str(garbled))


@pytest.mark.parametrize(
    ("save", "advice"),
    [
        (lambda file: np.savez(file, np.zeros(3)), "numpy.save"),
        (lambda file: np.savetxt(file, np.zeros(3)), "numpy.save"),
        (lambda file: np.save(file, np.zeros(3, complex)), "astype"),
        (lambda file: np.save(file, np.array([{}])), "astype"),
        (lambda file: np.save(file, np.zeros(3, [("shape", "f4")])), "astype"),
        (lambda file: np.save(file, np.zeros([1] * 9)), "more than 8 dimensions"),
    ],
)
def test_another_kind_of_file_or_array_is_explained(foveal, save, advice):
    with open("x.npy", "wb") as file:
        save(file)
    assert advice in foveal("run", copier(["f4"]), "--input", "x.npy", status=1).stderr


def test_an_input_is_converted_unless_that_would_spoil_it(foveal):
    values = np.array([0.1, -3, 255])
    np.save("x.npy", values)
    foveal("run", copier(["f4"]), "--input", "x.npy", "--output", "y.npy")
    np.testing.assert_array_equal(np.load("y.npy"), values.astype("f4"))
    assert "astype(numpy.uint8)" in foveal("run", copier(["u1"]), "--input=x.npy", status=2).stderr
    np.save("x.npy", [1e300])
    assert "1e+300" in foveal("run", copier(["f4"]), "--input", "x.npy", status=2).stderr


def test_any_tensor_can_be_fed_or_saved(foveal, adder, device):
    run = ("run", adder, "--device", device)
    foveal(*run, "--input=b=b.npy", "--input=a=a.npy", "--output=sum=s.npy", "--output=positive=p")
    assert np.load("s.npy").tolist() == [[2, -4, 3.5]]
    assert np.load("p").tolist() == [[2, 0, 3.5]]
    assert foveal(*run, "--input", "sum=a.npy").stdout == "positive: float32 1x3 [1, 0, 3]\n"


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        ("--input c=a.npy", "Its inputs are: a, b"),
        ("--input a=a.npy --input a=b.npy", "given twice"),
        ("--input a.npy", "'b'"),
        ("--input a.npy --input b.npy --output ./a.npy", "would overwrite the input"),
        ("--input a.npy --input b.npy --output model.onnx", "would overwrite the input"),
        ("--input a.npy --input b.npy --output sum=o --output positive=./o", "both be written"),
    ],
)
def test_a_wrong_run_changes_no_file(foveal, adder, tmp_path, flags, advice):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert advice in foveal("run", adder, *flags.split(), status=2).stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_full_disk_keeps_all_the_earlier_results(foveal, tmp_path):
    np.save("small.npy", np.zeros(1, "f4"))
    np.save("large.npy", np.zeros(10000, "f4"))
    model = copier(["f4", "f4"])
    for name in "ab":
        (tmp_path / name).write_text("earlier")
    before = sorted(os.listdir())
    done = foveal(
        *("run", model, "--input=small.npy", "--input=large.npy", "--output=a", "--output=b"),
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)),
    )
    assert "b cannot be written" in done.stderr
    assert sorted(os.listdir()) == before
    assert [(tmp_path / name).read_text() for name in "ab"] == ["earlier"] * 2


def test_inspect_counts_parameters_and_work(foveal, convolution):
    text = foveal("inspect", convolution).stdout
    assert "image  float32  1x4x?x?" in text
    assert f"parameters: {8 * 4 * 3 * 3}\n" in text
    assert "--shape image=" in text
    text = foveal("inspect", convolution, "--shape", "1x4x102x52").stdout
    assert "maps  float32  1x8x100x50" in text
    assert f"work: {2e-9 * 100 * 50 * 8 * 4 * 3 * 3:.4g} GFLOP" in text


def test_inspect_and_run_name_every_operator_that_is_missing(foveal):
    nodes = [helper.make_node("Det", ["x"], ["d"]), helper.make_node("Bernoulli", ["d"], ["y"])]
    model = save_model(nodes, [port("x", [2, 2])], [port("y")])
    np.save("x.npy", np.eye(2, dtype="f4"))
    listed = foveal("inspect", model).stdout.split("unsupported operators:")[1]
    refused = foveal("run", model, "--input", "x.npy", status=1).stderr
    assert all(name in text for name in ("Det", "Bernoulli") for text in (listed, refused))


def test_bench_gives_one_object_and_a_profile_beside_it(foveal, convolution, device):
    done = foveal(
        *("bench", convolution, "--shape", "1x4x34x18", "--device", device),
        *("--runs", 3, "--json", "-", "--profile"),
    )
    figures = json.loads(done.stdout)
    assert 0 < figures["min_ms"] <= figures["median_ms"] <= figures["max_ms"]
    assert (figures["runs"], figures["device"].split(":")[0]) == (3, device)
    assert "1x32x16x8" in done.stderr


def test_bench_can_mask_the_processors_features(foveal, adder):
    flags = "--input a.npy --input b.npy --device cpu --cpu portable --threads 3 --runs 1"
    assert "device: cpu (portable, 3 threads)" in foveal("bench", adder, *flags.split()).stdout


def test_run_with_a_profile_times_each_layer_and_gives_the_same_result(foveal, convolution, device):
    np.save("x.npy", np.ones((1, 4, 34, 18), "f4"))
    done = foveal("run", convolution, "--input=x.npy", "--device", device, "--profile")
    assert done.stdout == "maps: float32 1x8x32x16, min 36, mean 36, max 36\n"
    [line] = (line for line in done.stderr.splitlines() if "1x32x16x8" in line)
    assert "conv" in line
    assert float(line.split()[0]) > 0


def test_a_step_without_a_gpu_kernel_is_listed_and_runs(standin):
    nodes = [
        helper.make_node("Conv", ["x", "w"], ["maps"]),
        helper.make_node("Neg", ["maps"], ["y"]),
    ]
    weights = onnx.numpy_helper.from_array(np.ones((1, 1, 2, 2)), "w")
    model = save_model(nodes, [port("x", [1, 1, 2, 3], "f8")], [port("y", dtype="f8")], [weights])
    np.save("x.npy", np.arange(6.0).reshape(1, 1, 2, 3))
    env = {"LD_LIBRARY_PATH": standin.path.parent}
    text = standin("inspect", model, "--device=cuda", env=env).stdout
    assert text.split("for want of a GPU kernel:")[1].split() == ["convolution", "maps"]
    done = standin("run", model, "--device=cuda", "--input=x.npy", env=env)
    assert done.stdout == "y: float64 1x1x1x2 [-8, -12]\n"
