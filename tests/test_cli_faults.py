"""Failures in mid-run. Each is a clear error, and what was written stays valid."""

import csv
import json
import shutil
import subprocess
from pathlib import Path

import pytest
from long_run_support import (
    FEW_FEATURES,
    ORB,
    TOY_POSE,
    count_frames,
    decoder_that_stops,
    files_below,
    on_standin,
    pictures,
    records,
    saved,
    start,
    video,
    workshop,  # noqa: F401
)
from media_support import disk_of, stand_in

pytestmark = pytest.mark.usefixtures("workshop")
SECOND_GPU_IS_LOST = dict(GPUS=2, FAIL="cuGraphLaunch:999", FAIL_AFTER=2, FAIL_GPU=1, FAIL_ALL=1)


def numbers(found):
    """A table has a row for each person."""
    return [int(record["frame"]) for record in found if record.get("person", "0") == "0"]


def test_a_full_disk_leaves_whole_lines_and_rows(foveal):
    call = (*TOY_POSE, "--device", "cpu", video("in.y4m", 20), "--json", "out/a.jsonl")
    Path("out").mkdir()
    done = foveal(*call, "--csv", "out/a.csv", status=1, preexec_fn=disk_of(3000))
    assert "cannot be written: File too large" in done.stderr
    rows = list(csv.DictReader(Path("out/a.csv").read_text().splitlines()))
    assert all(None not in row.values() for row in rows)
    for found in numbers(saved("out/a.jsonl")), numbers(rows):
        assert found == list(range(len(found))) and 0 < len(found) < 20
    assert sorted(files_below("out")) == ["a.csv", "a.jsonl"]


def test_a_closed_pipe_leaves_the_table_whole(foveal):
    call = (*TOY_POSE, "--device", "cpu", video("in.y4m", 60), "--json", "-", "--csv", "a.csv")
    with start(foveal, *call, stdout=subprocess.PIPE, pipesize=4096, bufsize=1) as program:
        assert numbers(records(program.stdout.readline())) == [0]
        program.stdout.close()
        assert "the program that read it has stopped" in program.stderr.read()
    text = Path("a.csv").read_text()
    found = numbers(csv.DictReader(text.splitlines()))
    assert program.returncode == 1 and text.endswith("\n")
    assert found == list(range(len(found))) and 0 < len(found) < 60


def test_a_killed_decoder_costs_only_the_rest_of_its_video(foveal):
    call = (*ORB, video("in.y4m", 6), "--json", "a.jsonl", "--resume")
    done = foveal(*call, status=1, env=decoder_that_stops(4, "printf half; kill -9 $$"))
    assert "in.y4m: After 4 frames, ffmpeg was killed" in done.stderr
    assert numbers(saved("a.jsonl")) == [0, 1, 2, 3]
    foveal(*call)
    assert numbers(saved("a.jsonl")) == list(range(6))


def logging_ffmpeg(folder):
    """The environment in which each ffmpeg adds its process id to the file `started`."""
    return stand_in(folder, "ffmpeg", f'echo $$ >> started; exec {shutil.which("ffmpeg")} "$@"')


def test_ffmpeg_is_started_once_for_each_video_and_once_to_ask(foveal, tmp_path):
    foveal(*ORB, *(video(f"{name}.y4m", 2) for name in "abc"), env=logging_ffmpeg(tmp_path))
    assert len(Path("started").read_text().split()) == 4


def test_a_model_that_does_not_open_leaves_no_decoder(foveal, tmp_path):
    Path("model.onnx").write_text("no model")
    call = ("pose", video("in.y4m", 2), "--model", "model.onnx")
    assert "model.onnx" in foveal(*call, status=1, env=logging_ffmpeg(tmp_path)).stderr
    started = Path("started").read_text().split()
    assert started
    assert not any(Path("/proc", process).exists() for process in started)


def test_a_killed_encoder_leaves_no_video(foveal, tmp_path):
    pictures("in", 2)
    Path("out").mkdir()
    done = foveal(
        *ORB, "in", "--draw", "out/a.mp4", status=1, env=stand_in(tmp_path, "ffmpeg", "kill -9 $$")
    )
    assert "out/a.mp4 cannot be written: ffmpeg was killed" in done.stderr
    assert not files_below("out")


def test_a_lost_gpu_is_named_and_the_run_goes_on_without_it(standin):
    call = (*FEW_FEATURES, video("in.y4m", 8), "--json", "a.jsonl", "--draw", "out", "--resume")
    lost = on_standin(standin, **SECOND_GPU_IS_LOST)
    done = standin(*call, "--device", "cuda:all", env=lost, status=1)
    assert "cuda:1" in done.stderr and "lost the GPU" in done.stderr
    found = numbers(saved("a.jsonl"))
    assert found == list(range(len(found))) and 0 < len(found) < 8
    assert count_frames("out/in.y4m.mp4") == len(found)
    standin(*call, "--device", "cpu")
    assert numbers(saved("a.jsonl")) == list(range(8))


def test_openpose_keeps_the_frames_before_a_lost_gpu(standin):
    pictures("in", 8)
    call = ("openpose", "--image_dir", "in", "--display", 0, "--render_pose", 0)
    lost = on_standin(standin, **SECOND_GPU_IS_LOST)
    done = standin(*call, "--net_resolution", "-1x48", "--write_json", "out", env=lost, status=255)
    files = files_below("out")
    assert "GPU" in done.stderr and 0 < len(files) < 8
    assert all(json.loads(text)["people"] for text in files.values())
