"""foveal pose and the C example, used as people use them. Other tests judge the keypoints."""

import contextlib
import http.server
import json
import os
import pty
import re
import resource
import shutil
import signal
import subprocess
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT
from PIL import Image

PHOTO = ROOT / "samples/astronaut.jpg"
NOSE = (0.437, 0.251)  # in that photo, as shares of its sides, by MediaPipe 0.10.21
QUICK = ("--tiles", 0, "--device", "cpu")

pytestmark = pytest.mark.usefixtures("blazepose")


@pytest.fixture(autouse=True)
def _work_in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def pose(foveal):
    return lambda *arguments, **options: foveal("pose", *QUICK, *arguments, **options)


def photo(path, side=128, kind=None):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.open(PHOTO).resize((side, side)).save(path, kind)
    return path


def clip(path, frames, *options):
    """The photo, 128 pixels a side, sliding left by 2 a frame at 10 frames a second."""
    slide = "scale=160:160,crop=128:128:'min(2*n,32)':0,format=yuv420p"
    source = ["-loop", "1", "-framerate", "10", "-i", PHOTO, "-frames:v", str(frames)]
    subprocess.run(["ffmpeg", "-v", "error", *source, "-vf", slide, *options, path], check=True)
    return path


def decode(path):
    """A video's frames, 128 pixels a side. Any complaint of the decoder fails the test."""
    output = ["-vsync", "passthrough", "-s", "128x128", "-pix_fmt", "rgb24", "-f", "rawvideo", "-"]
    done = subprocess.run(
        ["ffmpeg", "-v", "error", "-i", path, *output], capture_output=True, check=True
    )
    assert done.stderr == b""
    return np.frombuffer(done.stdout, "u1").reshape(-1, 128, 128, 3).astype(int)


def records(text):
    assert text == "" or text.endswith("\n")
    return [json.loads(line) for line in text.split("\n")[:-1]]


def saved(path):
    return records(Path(path).read_text(encoding="utf-8"))


def nose(record):
    (person,) = record["people"]
    return person["keypoints"][0][:2]


def snapshot():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def wait_until(program, condition):
    end = time.monotonic() + 120
    while not condition():
        assert program.poll() is None
        assert time.monotonic() < end
        time.sleep(0.01)


def test_a_photo_gives_a_summary_a_record_and_a_drawing(foveal, device):
    assert foveal("pose", PHOTO, "--device", device).stdout == f"{PHOTO}: 1 person\n"
    done = foveal("pose", PHOTO, "--device", device, "--json", "-", "--draw", "drawn.png")
    assert done.stderr == ""
    (record,) = records(done.stdout)
    original = Image.open(PHOTO)
    assert list(record) == ["source", "frame", "time", "width", "height", "skeleton", "people"]
    assert list(record.values())[:-1] == [str(PHOTO), 0, 0, *original.size, "blazepose33"]
    assert nose(record) == pytest.approx(np.multiply(NOSE, original.size), abs=6)

    change = np.asarray(Image.open("drawn.png").convert("RGB"), int) - np.asarray(original)
    changed = abs(change).max(axis=2) > 8
    x, y = map(round, nose(record))
    assert changed[y, x]
    assert changed.mean() < 0.2


@pytest.mark.parametrize(("name", "parts"), [("body25", 25), ("coco17", 17)])
def test_people_come_in_the_skeleton_that_was_asked_for(pose, name, parts):
    (record,) = records(pose(PHOTO, "--skeleton", name, "--json", "-").stdout)
    assert record["skeleton"] == name
    assert np.shape(record["people"][0]["keypoints"]) == (parts, 3)


def test_a_folder_as_people_keep_it(pose):
    names = [
        "-dash.png",
        "IMG_2.JPG",
        "IMG_10.Jpeg",
        "a b'\"$(x)\\%d\n.png",
        "写真.bmp",
        "\udcff.jpg",
    ]
    sides = [96, 300, 128, 200, 111, 64]
    for name, side in zip(names, sides, strict=True):
        photo(f"my photos/{name}", side)
    for clutter in ["notes.txt", "._IMG_2.JPG", "Thumbs.db"]:
        Path("my photos", clutter).write_text("not a picture")
    Path("my photos/folder.jpg").mkdir()

    pose("my photos", "--json", "out/people.jsonl", "--draw", "out")
    found = saved("out/people.jsonl")
    readable = [f"my photos/{name}".replace("\udcff", "\ufffd") for name in names]
    assert [record["source"] for record in found] == readable
    assert sorted(os.listdir("out")) == sorted([*names, "people.jsonl"])
    for name, side, record in zip(names, sides, found, strict=True):
        assert Image.open(f"out/{name}").size == (side, side)
        assert nose(record) == pytest.approx(np.multiply(NOSE, side), abs=0.03 * side)


def test_bad_inputs_are_reported_and_skipped(pose):
    for name in "af":
        photo(f"in/{name}.jpg")
    Path("in/b.jpg").write_bytes(PHOTO.read_bytes()[:9000])
    Path("in/c.png").touch()
    Path("in/d.mp4").write_text("<html>")
    Path("in/e.jpg").symlink_to("gone.jpg")
    Path("empty").mkdir()
    done = pose("lost.jpg", "in", "empty", "camera:9999", "--json=-", "--draw=out", status=1)
    assert [record["source"] for record in records(done.stdout)] == ["in/a.jpg", "in/f.jpg"]
    assert sorted(os.listdir("out")) == ["a.jpg", "f.jpg"]
    for name in ["lost.jpg", "b.jpg", "c.png", "d.mp4", "e.jpg", "empty", "camera:9999"]:
        assert re.search(f"^foveal: (in/)?{name}", done.stderr, re.MULTILINE)
    assert "7 of 9 inputs failed" in done.stderr


def test_a_run_without_results_keeps_the_earlier_files(pose):
    for name in ["bad.jpg", "out.jsonl", "out.png"]:
        Path(name).write_text("earlier")
    before = snapshot()
    pose("bad.jpg", "--json", "out.jsonl", "--draw", "out.png", status=1)
    pose("bad.jpg", "--json", "new.jsonl", "--draw", "new.mp4", status=1)
    assert snapshot() == before


def test_an_empty_file_that_another_program_holds_open_gets_the_lines(pose):
    with open("out.jsonl", "w+", encoding="utf-8") as held:
        pose(PHOTO, "--json", "out.jsonl")
        assert len(records(held.read())) == 1


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        ("a/x.jpg --draw a/x.jpg", "would overwrite the input"),
        ("a --draw b/../a", "would overwrite the input"),
        ("a --draw new/../a", "would overwrite the input"),
        ("a/x.jpg --draw link.jpg", "would overwrite the input"),
        ("a/x.jpg --json twin", "would overwrite the input"),
        ("--json a/x.jpg b/x.jpg", "would write text into a/x.jpg"),
        ("a b --draw out/", "would both be written to out/x.jpg"),
        ("a b --draw out.jpg", "Name a folder"),
        ("a v.mp4 --draw out.mp4", "Name a folder"),
        ("v.mp4 --draw out.jpg", "Name a video"),
        ("a --draw out.pdf", "End the name in"),
        ("a --model blazpose", "Did you mean 'blazepose'?"),
        ("camera:front", "camera:0"),
    ],
)
def test_a_wrong_call_changes_no_file(pose, call, advice):
    photo("a/x.jpg")
    photo("b/x.jpg")
    Path("v.mp4").write_bytes(b"\0\0\0\x18ftypisom")
    os.symlink("a/x.jpg", "link.jpg")
    os.link("a/x.jpg", "twin")
    before = snapshot()
    assert advice in pose(*call.split(), status=2).stderr
    assert snapshot() == before


def test_a_video_is_followed_and_drawn(pose):
    pose(clip("in.mp4", 8), "--json", "out.jsonl", "--draw", "out.mp4")
    found = saved("out.jsonl")
    assert [(record["frame"], record["time"]) for record in found] == [
        (i, i / 10) for i in range(8)
    ]
    for record, before, after in zip(found, decode("in.mp4"), decode("out.mp4"), strict=True):
        x, y = nose(record)
        assert (x + 2 * record["frame"], y) == pytest.approx(np.multiply(NOSE, 160), abs=5)
        assert abs(after - before)[round(y), round(x)].max() > 30
        assert np.median(abs(after - before)) < 6


def test_videos_at_once_give_what_each_gives_alone_whatever_the_threads(pose):
    clip("a.mp4", 4)
    clip("b.mkv", 2, "-s", "96x96")
    alone = [
        records(pose(name, "--json", "-", "--threads", 1).stdout) for name in ("./a.mp4", "./b.mkv")
    ]
    together = records(pose(".", "--json", "-", "--draw", "out", "--threads", 5).stdout)
    assert together == [alone[0][0], alone[1][0], alone[0][1], alone[1][1], *alone[0][2:]]
    assert [len(decode(f"out/{name}")) for name in ("a.mp4", "b.mkv")] == [4, 2]


def test_pictures_of_mixed_sizes_become_one_video(pose):
    for i, (size, grey) in enumerate([((128, 128), 40), ((1, 1), 120), ((301, 200), 200)]):
        Image.new("L", size, grey).save(f"{i}.png")
    pose(".", "--draw", "all.mkv")
    assert decode("all.mkv")[:, 64, 64, 0] == pytest.approx([40, 120, 200], abs=4)


def test_a_cut_off_video_gives_its_good_frames_and_fails(pose):
    whole = Path(clip("whole.mp4", 8, "-g", "1", "-movflags", "faststart")).read_bytes()
    Path("cut.mp4").write_bytes(whole[: len(whole) * 2 // 3])
    done = pose("cut.mp4", "--json", "-", "--draw", "out.mp4", status=1)
    assert "cut.mp4" in done.stderr
    assert 0 < len(records(done.stdout)) == len(decode("out.mp4")) < 8


def test_the_window_needs_a_screen(pose):
    clip("in.mp4", 3)
    headless = dict.fromkeys(["DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"])
    assert "no screen" in pose("in.mp4", "--show", env=headless, status=1).stderr
    done = pose("in.mp4", "--show", "--json", "-", env={"SDL_VIDEODRIVER": "dummy"})
    assert len(records(done.stdout)) == 3


@contextlib.contextmanager
def stalling_stream(content):
    """A URL on loopback that sends `content`, and then nothing more."""
    over = threading.Event()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(content)
            over.wait()

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://user:secret@127.0.0.1:{server.server_port}/live"
        finally:
            over.set()
            server.shutdown()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_ends_a_stream_and_leaves_valid_files(foveal, number):
    content = Path(clip("in.mkv", 80, "-live", "1", "-cluster_size_limit", "1")).read_bytes()
    environment = {**os.environ, "no_proxy": "127.0.0.1"}
    with stalling_stream(content) as url:
        command = foveal.command("pose", *QUICK, url, "--json", "out.jsonl", "--draw", "out/")
        with subprocess.Popen(command, env=environment, start_new_session=True) as program:
            try:
                lines = Path("out.jsonl")
                wait_until(program, lambda: lines.exists() and lines.stat().st_size)
                os.killpg(program.pid, number)
                assert program.wait(60) == -number
            finally:
                program.kill()
    found = saved("out.jsonl")
    assert found[0]["source"] == url.replace(":secret", "")
    assert os.listdir("out") == ["stream0.mp4"]
    assert len(decode("out/stream0.mp4")) == len(found)


def test_ctrl_c_ends_the_wait_for_a_named_pipe(foveal):
    os.mkfifo("pipe")
    command = foveal.command("pose", *QUICK, "pipe", "--json", "out.jsonl")
    with subprocess.Popen(command, stderr=subprocess.PIPE) as program:
        try:
            wait_until(program, Path("out.jsonl").exists)
            state = Path(f"/proc/{program.pid}/stat")
            wait_until(program, lambda: ") S " in state.read_text())
            program.send_signal(signal.SIGINT)
            assert program.communicate(timeout=60)[1] == b""
        finally:
            program.kill()
    assert (program.returncode, os.listdir()) == (-signal.SIGINT, ["pipe"])


def limit_files_to(size):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


def test_a_full_disk_leaves_whole_lines_and_no_half_picture(pose):
    for i in range(4):
        photo(f"in/{i}.png")
    done = pose("in", "--json", "new.jsonl", status=1, **limit_files_to(2500))
    assert "new.jsonl cannot be written" in done.stderr
    assert 0 < len(saved("new.jsonl")) < 4

    Path("out").mkdir()
    for name in ["old.jsonl", "old.mp4", "out/0.png"]:
        Path(name).write_text("earlier")
    before = snapshot()
    for flag, path in [("--json", "old.jsonl"), ("--draw", "old.mp4"), ("--draw", "out")]:
        complaint = pose("in", flag, path, status=1, **limit_files_to(2500)).stderr
        assert complaint.count("cannot be written") == 1
    assert "No space left" in pose("in", "--json", "/dev/full", status=1).stderr
    assert snapshot() == before


def test_a_closed_pipe_stops_the_run_and_leaves_no_half_video(pose):
    clip("in.mp4", 8)
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as pipe:
        done = pose("in.mp4", "--json", "-", "--draw", "out.mp4", stdout=pipe, status=1)
    assert "the program that read it has stopped" in done.stderr
    assert os.listdir() == ["in.mp4"]


def test_a_decimal_comma_changes_nothing(pose, tmp_path):
    Path("comma.def").write_text(
        'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n'
    )
    subprocess.run(["localedef", "-ci", "comma.def", "./comma"], capture_output=True, check=False)
    comma = {"LOCPATH": str(tmp_path), "LC_NUMERIC": "comma"}
    check = subprocess.run(
        ["/usr/bin/printf", "%.1f", "1"], env=comma, capture_output=True, check=False
    )
    if check.stdout != b"1,0":
        pytest.skip("localedef cannot make a locale here")
    clip("in.mp4", 2)
    expected = pose("in.mp4", "--json", "-").stdout
    assert pose("in.mp4", "--json", "-", env={**comma, "LC_ALL": None}).stdout == expected


@pytest.mark.parametrize("quiet", [[], ["--quiet"]])
def test_a_terminal_gets_a_progress_bar_unless_it_is_quiet(foveal, quiet):
    clip("in.mp4", 4)
    os.mkfifo("lines")
    screen, terminal = pty.openpty()
    command = foveal.command("pose", *QUICK, "in.mp4", "--json", "lines", "--draw", "out/", *quiet)
    with subprocess.Popen(command, stderr=terminal, env={**os.environ, "TERM": "xterm"}) as program:
        os.close(terminal)
        # The bar is for slow work only, so the program is kept waiting for its reader.
        wait_until(program, Path("out").exists)
        time.sleep(0.35)
        assert len(saved("lines")) == 4
    assert program.returncode == 0
    shown = b""
    with contextlib.suppress(OSError), os.fdopen(screen, "rb", buffering=0) as reader:
        while part := reader.read(4096):
            shown += part
    pattern = rb"" if quiet else rb"\rpose \[#+\.+\] 1/4 frames.*\r\x1b\[K4 frames, 1.0 people.*"
    assert re.fullmatch(pattern, shown, re.DOTALL)


def test_bench_times_a_picture(foveal):
    figures = json.loads(foveal("bench", "pose", PHOTO, *QUICK, "--runs", 2, "--json", "-").stdout)
    assert 0 < figures["min_ms"] <= figures["median_ms"]
    assert (figures["runs"], figures["device"]) == (2, "cpu")


def test_pictures_need_no_ffmpeg_and_a_video_says_that_it_does(pose, tmp_path):
    clip("in.mp4", 1)
    shutil.copy(PHOTO, "in.jpg")
    done = pose("in.jpg", "in.mp4", "--draw", "out", env={"PATH": tmp_path}, status=1)
    assert "ffmpeg" in done.stderr
    assert os.listdir("out") == ["in.jpg"]


def test_the_c_example_agrees_with_the_program(foveal):
    example = foveal.path.parent.parent / "examples/pose"
    done = subprocess.run([example, PHOTO, "c.png"], capture_output=True, text=True, check=True)
    (record,) = records(foveal("pose", PHOTO, "--json", "-", "--draw", "cli.png").stdout)
    (printed,) = re.findall(r"person 0: nose at (.*), (.*)", done.stdout)
    assert list(map(float, printed)) == pytest.approx(nose(record), abs=0.06)
    assert Path("c.png").read_bytes() == Path("cli.png").read_bytes()

    done = subprocess.run(
        [example, "lost.jpg", "c.png"], capture_output=True, text=True, check=False
    )
    assert done.returncode == 1
    assert "lost.jpg" in done.stderr
