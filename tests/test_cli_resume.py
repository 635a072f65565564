"""--resume. The judge is always the same call, run once without it."""

import json
import os
import random
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from conftest import ROOT
from long_run_support import (
    ORB,
    TOY_POSE,
    count_frames,
    decoder_that_stops,
    files_below,
    pictures,
    saved,
    start,
    video,
    wait_until,
    workshop,  # noqa: F401
)
from media_support import disk_of
from PIL import Image
from rcnn_support import RECORDED, Recording

pytestmark = pytest.mark.usefixtures("workshop")
POSE = (*TOY_POSE, "--device", "cpu")
OUT, RECORD = Path("out.jsonl"), Path("out.jsonl.resume")
CALL = (*ORB, "in", "--json", OUT, "--resume")


@contextmanager
def stuck(foveal, *call, frames, lines):
    """A run whose decoder waits after so many frames. At the end it gets kill -9."""
    with start(foveal, *call, env=decoder_that_stops(frames, "cat")) as program:
        try:
            wait_until(program, lambda: OUT.exists() and OUT.read_text().count("\n") >= lines)
            yield
        finally:
            program.kill()


def cut(path, size):
    os.truncate(path, size)


def test_a_killed_folder_goes_on_with_every_kind_of_file(foveal):
    pictures("in/a", 2)
    video("in/b/1.y4m", 6)
    call = (*ORB, "in", "--recursive", "--json")
    foveal(*call, "whole.jsonl", "--export", "whole", "--draw", "whole")
    call += (OUT, "--export", "out", "--draw", "out", "--resume")
    with stuck(foveal, *call, frames=3, lines=5):
        assert "still going" in foveal(*call, status=1).stderr
    assert any(".foveal-" in name for name in files_below("out"))
    untouched = ("out/a/0.png", "out/b/1.y4m.000000.npz")
    for path in untouched:
        os.utime(path, (0, 0))
    assert "1 of 3 inputs left" in foveal(*call, "--threads", 1).stderr
    assert OUT.read_bytes() == Path("whole.jsonl").read_bytes()
    assert files_below("out") == files_below("whole") and count_frames("out/b/1.y4m.mp4") == 6
    assert [Path(path).stat().st_mtime for path in untouched] == [0, 0]
    assert "Nothing is left" in foveal(*call, env={"PATH": ""}).stderr
    assert OUT.read_bytes() == Path("whole.jsonl").read_bytes()


def test_ids_and_smoothing_are_those_of_an_unbroken_run(foveal):
    call = (*POSE, video("in.y4m", 24), "--smooth", "--skip", 1)
    foveal(*call, "--json", "whole.jsonl", "--csv", "whole.csv")
    call += ("--json", OUT, "--csv", "out.csv", "--resume")
    with stuck(foveal, *call, frames=20, lines=5):
        pass
    foveal(*call)
    assert OUT.read_bytes() == Path("whole.jsonl").read_bytes()
    assert Path("out.csv").read_bytes() == Path("whole.csv").read_bytes()


def test_a_run_that_began_without_it_is_taken_up(foveal):
    pictures("in", 1)
    call = (*ORB, "in", video("in.y4m", 6), "--json")
    whole = foveal(*call, "-").stdout
    with stuck(foveal, *call, OUT, frames=3, lines=4):
        pass
    cut(OUT, OUT.stat().st_size - 9)
    left = OUT.read_bytes()
    for other, words in [(("--unbiased", "--wta-k", 3), "other flags"), (("--draw", "d"), "only")]:
        assert words in foveal(*call, OUT, "--resume", *other, status=1).stderr
        assert OUT.read_bytes() == left and not RECORD.exists()
    assert "after 3 frames" in foveal(*call, OUT, "--resume").stderr
    assert OUT.read_text() == whole
    assert "Nothing is left" in foveal(*call, OUT, "--resume").stderr


def test_files_that_are_cut_anywhere_come_to_the_same_end(foveal):
    """As after a power cut, when either may be ahead of the other."""
    pictures("in", 6)
    foveal(*CALL)
    whole, record = OUT.read_bytes(), RECORD.read_bytes()
    seeded = random.Random(int(os.environ.get("FOVEAL_TEST_SEED", "1")))
    for _ in range(12):
        for path in OUT, RECORD:
            cut(path, seeded.randrange(path.stat().st_size))
        foveal(*CALL)
        assert OUT.read_bytes() == whole
        assert RECORD.read_bytes().splitlines()[-1].startswith(b'{"input":5,')
        RECORD.write_bytes(record)


def test_a_full_disk_and_a_mended_picture(foveal):
    pictures("in", 6)
    whole = foveal(*ORB, "in", "--json", "-").stdout
    good = Path("in/1.png").read_bytes()
    cut("in/1.png", 100)
    assert "File too large" in foveal(*CALL, status=1, preexec_fn=disk_of(len(whole) // 2)).stderr
    assert "1 of 6 inputs failed" in foveal(*CALL, status=1).stderr
    Path("in/1.png").write_bytes(good)
    foveal(*CALL)
    assert sorted(OUT.read_text().splitlines()) == whole.splitlines()


def test_a_folder_alone_keeps_the_record(foveal):
    pictures("in", 2)
    call = (*ORB, "in", "--export", "out", "--resume")
    foveal(*call)
    record = Path("out/foveal.resume")
    cut(record, record.stat().st_size - 1)
    assert "1 of 2 inputs left" in foveal(*call).stderr


def test_cocos_array_is_continued(foveal, tmp_path):
    model = Recording("torchvision", tmp_path).save()
    for name in "12":
        Image.open(RECORDED / "picture.png").resize((40, 32)).save(f"{name}.png")
    few = ("--max-instances", 2, "--set", "MODEL.RPN.POST_NMS_TOP_N_TEST=4", "--threshold", 0)
    call = ("segment", "1.png", "2.png", "--model", model, "--min-size", 32, "--boxes-only", *few)
    call += ("--device", "cpu", "--coco", "out.json", "--resume")
    foveal(*call)
    whole = Path("out.json").read_text()
    assert {entry["image_id"] for entry in json.loads(whole)} == {1, 2}
    cut("out.json", len(whole) - 9)
    assert "1 of 2 inputs left" in foveal(*call).stderr
    assert Path("out.json").read_text() == whole


def replace_in(path, old, new):
    path.write_text(path.read_text().replace(old, new, 1))


@pytest.mark.parametrize(
    ("change", "flags", "words"),
    [
        (None, ("--spread",), "had no --spread"),
        (None, ("--features", 9), "had --features 8"),
        (lambda: os.utime("mask.png", (0, 0)), (), "mask.png has changed"),
        (lambda: os.utime("in/0.png", (0, 0)), (), "in/0.png has changed"),
        (lambda: Path("in/0.png").unlink(), (), "had the input in/0.png"),
        (lambda: shutil.copy("in/0.png", "in/00.png"), (), "had no input in/00.png"),
        (lambda: replace_in(OUT, "128", "129"), (), "out.jsonl has changed"),
        (lambda: OUT.write_text(OUT.read_text() * 2), (), "out.jsonl has changed"),
        (lambda: OUT.write_text("mine\n"), (), "out.jsonl has changed"),
        (lambda: replace_in(RECORD, '"input":1', '"input":2'), (), "resume is damaged"),
        (lambda: replace_in(RECORD, '"version":1', '"version":2'), (), "later release"),
        (lambda: RECORD.write_text("mine"), (), "no record"),
    ],
)
def test_a_change_is_refused_and_costs_nothing(foveal, change, flags, words):
    pictures("in", 2)
    Image.new("L", (128, 96), 255).save("mask.png")
    foveal(*CALL, "--mask", "mask.png")
    if change:
        change()
    before = OUT.read_bytes(), RECORD.read_bytes()
    assert words in foveal(*CALL, "--mask", "mask.png", *flags, status=1).stderr
    assert (OUT.read_bytes(), RECORD.read_bytes()) == before


def test_a_table_that_has_grown_or_gone_costs_nothing(foveal):
    pictures("in", 1)
    table = Path("out.csv")
    call = (*POSE, "in", "--json", OUT, "--csv", table, "--resume")
    foveal(*call)
    lines, rows = OUT.read_text(), table.read_text() + "mine\n"
    table.write_text(rows)
    said = foveal(*call, status=1).stderr
    assert "out.csv has changed" in said and "remove out.jsonl and out.csv" in said
    assert table.read_text() == rows
    table.unlink()
    assert "out.csv is missing" in foveal(*call, status=1).stderr
    assert OUT.read_text() == lines


def test_removing_the_results_begins_again(foveal):
    pictures("in", 2)
    foveal(*CALL)
    OUT.unlink()
    assert foveal(*CALL, "--detect-only").stderr == ""
    assert [record["descriptors"] for record in saved(OUT)] == [[], []]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("in", "needs results"),
        ("in --json -", "standard output"),
        ("in --json /dev/null", "cannot take back"),
        ("in --json out.jsonl --draw out.mp4", "cannot add to the video"),
        ("in pipe.mp4 --json out.jsonl", "needs files"),
    ],
)
def test_what_cannot_be_resumed_is_refused(foveal, call, words):
    pictures("in", 1)
    os.mkfifo("pipe.mp4")
    assert words in foveal(*ORB, *call.split(), "--resume", status=2).stderr
    assert not list(Path().glob("out*"))


def test_a_record_of_version_1_is_still_read(foveal):
    """tests/resume/1 was left by a killed run. Never write it again."""
    shutil.copytree(ROOT / "tests/resume/1", ".", dirs_exist_ok=True)
    for path in Path().glob("*/*"):
        os.utime(path, (10**9, 10**9))
    left = OUT.read_text()
    call = ("orb", "in", "--mask", "masks/all.png", "--json", OUT, "--resume")
    assert "after 3 frames, with 1 of 2 inputs left" in foveal(*call).stderr
    found = [(record["source"], record["frame"]) for record in saved(OUT)]
    assert found == [("in/a.png", 0)] + [("in/b.y4m", frame) for frame in range(4)]
    assert OUT.read_text().startswith(left)
