"""--device cuda:all and lists of GPUs, on the stand-in driver. Its GPUs share no memory."""

import re
from collections import Counter

import pytest
from long_run_support import (
    FEW_FEATURES,
    TOY_POSE,
    files_below,
    on_standin,
    pictures,
    records,
    video,
    workshop,  # noqa: F401
)
from PIL import Image
from rcnn_support import RECORDED, Recording

pytestmark = pytest.mark.usefixtures("workshop")


@pytest.fixture
def run(standin):
    """Gives the output, and how many kernels each of three GPUs ran."""

    def call(*arguments):
        done = standin(*arguments, env=on_standin(standin, GPUS=3, TRACE=1))
        launches = Counter(re.findall(r">>> on cuda:(\d)", done.stderr))
        return done.stdout, [launches[gpu] for gpu in "012"]

    return call


def test_features_of_a_folder_are_those_of_the_cpu(run):
    pictures("in", 3)
    video("in/9.y4m", 3)
    expected, _ = run(*FEW_FEATURES, "in", "--json", "-", "--device", "cpu")
    found, launches = run(*FEW_FEATURES, "in", "--json", "-", "--device", "cuda:all")
    assert found == expected and all(record["keypoints"] for record in records(found))
    assert launches[0] == launches[1] == launches[2] > 0


def test_one_video_is_spread_and_still_tracked(run):
    call = (*TOY_POSE, video("in.y4m", 8), "--json", "-", "--smooth", "--skip", 1, "--device")
    expected, alone = run(*call, "cuda")
    found, launches = run(*call, "cuda:2,0")
    assert found == expected
    assert [r["people"][0].get("id") for r in records(found)] == [0] * 8
    assert launches == [alone[0] / 2, 0, alone[0] / 2] and alone[0] > 0


def test_objects_come_from_a_gpu_that_is_named_twice(run, tmp_path):
    model = Recording("torchvision", tmp_path).save()
    for name in "ab":
        Image.open(RECORDED / "picture.png").resize((40, 32)).save(f"{name}.png")
    few = ("--max-instances", 1, "--set", "MODEL.RPN.POST_NMS_TOP_N_TEST=2", "--threshold", 0)
    call = ("segment", "a.png", "b.png", "--model", model, "--min-size", 32, "--boxes-only", *few)
    found, launches = run(*call, "--json", "-", "--device", "cuda:1,cuda:1")
    first, second = records(found)
    assert first["instances"] == second["instances"] != []
    assert launches[0] == launches[2] == 0 < launches[1]


def test_openposes_flags_spread_tracked_frames(run):
    pictures("in", 4)
    call = ("openpose", "--image_dir", "in", "--display", 0, "--tracking", 1)
    call += ("--net_resolution", "-1x48", "--render_pose", 0, "--write_json")
    _, alone = run(*call, "one", "--num_gpu", 1)
    _, launches = run(*call, "two", "--num_gpu", 2, "--num_gpu_start", 1)
    assert launches == [0, alone[0] / 2, alone[0] / 2] and alone[0] > 0
    assert files_below("one") == files_below("two")
    assert run(*call, "list", "--device", "cuda:2,0")[1] == [alone[0] / 2, 0, alone[0] / 2]


@pytest.mark.parametrize(
    ("call", "status", "words"),
    [
        ("orb in --device cuda:0,3", 1, "no GPU cuda:3"),
        ("orb in --device cuda:0,", 2, "--device takes"),
        ("orb in --device cuda:all,1", 2, "--device takes"),
        ("orb in --device cuda:0" + ",0" * 32, 2, "--device takes"),
        ("bench orb in/0.png --device cuda:all", 2, "works on one GPU"),
    ],
)
def test_a_wrong_list_is_refused(standin, call, status, words):
    pictures("in", 1)
    assert words in standin(*call.split(), env=on_standin(standin, GPUS=3), status=status).stderr
