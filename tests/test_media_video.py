"""Videos are read with the pixels that went into them and the times that ffprobe gives."""

import json
import os
import shutil
import struct
import subprocess
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from media_support import (
    AWKWARD_NAMES,
    NO_PROXIES,
    Server,
    assert_a_full_disk_loses_nothing,
    camera_977,
    closed_port,
    media_tool,
    names_in,
    stand_in,
)

FRAMES = 12
H264 = "-c:v libx264 -preset ultrafast -crf 8 -pix_fmt yuv420p"
# Gaps of one, two and three frames, and more, at NTSC's rate.
VARIABLE = "-vf setpts=N*(N+1)/2"


@pytest.fixture(scope="module")
def tool(foveal):
    return media_tool(foveal)


def scene(width=64, height=48):
    """Frames of smooth, strong colours, as RGB; no two are alike, and none is symmetric."""
    t, y, x = np.meshgrid(*(np.linspace(0, 1, n) for n in (FRAMES, height, width)), indexing="ij")
    return np.stack([20 + 215 * x, 235 - 215 * y, 20 + 215 * t], axis=-1).round().astype(np.uint8)


def ffmpeg(*arguments, **options):
    subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True, **options)


def encode(path, options=H264, frames=None):
    frames = scene() if frames is None else frames
    size = f"{frames.shape[2]}x{frames.shape[1]}"
    source = f"-f rawvideo -pixel_format rgb24 -video_size {size} -framerate 30000/1001 -i -"
    ffmpeg(*source.split(), *options.split(), path, input=frames.tobytes())
    return path


def true_times(path):
    command = "ffprobe -v error -select_streams v -show_entries packet=pts_time -of json"
    answer = subprocess.run([*command.split(), path], check=True, capture_output=True).stdout
    return sorted(float(packet["pts_time"]) for packet in json.loads(answer)["packets"])


def opencv_frames(path):
    capture = cv2.VideoCapture(str(path))
    return np.array([frame[..., ::-1] for frame in iter_frames(capture)])


def iter_frames(capture):
    while (frame := capture.read()[1]) is not None:
        yield frame


@pytest.fixture
def read(tool, tmp_path_factory):
    raw = tmp_path_factory.mktemp("frames") / "raw"

    def read(source, env=None, **options):
        done = tool("frames", source, raw, env={**NO_PROXIES, **(env or {})}, **options)
        video = SimpleNamespace(message=done.stderr, times=[])
        if done.stdout:
            facts, *video.times = map(json.loads, done.stdout.splitlines())
            vars(video).update(facts)
            bgra = np.fromfile(raw, np.uint8).reshape(-1, video.height, video.width, 4)
            video.frames = bgra[..., 2::-1]
        return video

    return read


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return encode(tmp_path_factory.mktemp("clip") / "clip.mp4", f"{H264} -movflags faststart")


@pytest.fixture(scope="module")
def variable(tmp_path_factory):
    return encode(tmp_path_factory.mktemp("clip") / "variable.nut", f"{VARIABLE} {H264}")


def assert_alike(got, want, tolerance=3.0):
    """The wrong matrix or range is off by more than 5."""
    assert got.shape == want.shape
    assert np.abs(got.astype(int) - want).mean(axis=(1, 2, 3)).max() < tolerance


def test_a_plain_video_matches_opencv(read, clip):
    video = read(clip)
    assert_alike(video.frames, opencv_frames(clip), 1.5)
    assert video.times == pytest.approx(np.arange(FRAMES) * 1001 / 30000, abs=1e-6)
    assert video.rate == pytest.approx(30000 / 1001)
    assert video.duration == pytest.approx(0.4, abs=0.011)
    assert not video.live


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("709.mp4", f"-vf scale=out_color_matrix=bt709 -colorspace bt709 {H264}"),
        ("2020.mkv", "-vf scale=out_color_matrix=bt2020 -colorspace bt2020nc -c:v ffv1 "
                     "-pix_fmt yuv420p10le"),
        ("full.mkv", "-vf scale=out_color_matrix=bt709:out_range=pc -colorspace bt709 "
                     "-color_range pc -c:v ffv1 -pix_fmt yuv420p"),
        ("full-444.mkv", "-vf scale=out_range=pc -color_range pc -c:v ffv1 -pix_fmt yuv444p"),
        ("webcam.avi", "-c:v mjpeg -q:v 1 -pix_fmt yuvj422p"),
        ("rgb.mov", "-c:v png"),
    ],
)  # fmt: skip
def test_colours_follow_the_matrix_and_range(read, tmp_path, name, options):
    assert_alike(read(encode(tmp_path / name, options)).frames, scene())


def test_a_variable_rate_keeps_its_times(read, variable):
    video = read(variable)
    assert video.times == pytest.approx(true_times(variable), abs=2e-6)
    assert len(set(np.diff(video.times).round(3))) == FRAMES - 1
    assert_alike(video.frames, scene())


@pytest.mark.parametrize(("cos", "sin", "turns"), [(0, 1, -1), (-1, 0, 2), (0, -1, 1)])
def test_phone_video_is_turned_upright(read, clip, tmp_path, cos, sin, turns):
    content = bytearray(clip.read_bytes())
    matrix = content.index(b"tkhd") + 44
    struct.pack_into(">5i", content, matrix, cos << 16, sin << 16, 0, -sin << 16, cos << 16)
    (tmp_path / "phone.mov").write_bytes(content)
    assert_alike(read(tmp_path / "phone.mov").frames, np.rot90(scene(), turns, axes=(1, 2)))


@pytest.mark.parametrize(("width", "height"), [(1, 1), (3000, 1), (65, 49)])
def test_odd_sizes_are_read_whole_and_written_padded(tool, read, tmp_path, width, height):
    path = encode(tmp_path / "odd.mkv", "-c:v ffv1 -pix_fmt yuv444p", scene(width, height))
    assert_alike(read(path).frames, scene(width, height))
    tool("video", path, tmp_path / "out.mp4")
    written = opencv_frames(tmp_path / "out.mp4")
    assert written.shape == (FRAMES, height + 1, width + width % 2, 3)
    if height > 1:
        assert_alike(written[:, :height, :width], scene(width, height), 7)


@pytest.mark.parametrize("claimed", [3, 5000])
def test_the_frame_count_in_the_header_is_not_trusted(read, tmp_path, claimed):
    path = encode(tmp_path / "liar.avi", "-c:v mjpeg -q:v 1")
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, content.index(b"avih") + 24, claimed)
    struct.pack_into("<I", content, content.index(b"strh") + 40, claimed)
    path.write_bytes(content)
    assert_alike(read(path).frames, scene())


def test_a_recording_that_starts_late_and_changes_size(read, tmp_path):
    first = encode(tmp_path / "a.ts", f"{H264} -g 6").read_bytes()
    second = encode(tmp_path / "b.ts", f"{H264} -output_ts_offset 0.4", scene(96, 72)).read_bytes()
    (tmp_path / "both.ts").write_bytes(first[len(first) // 188 // 4 * 188 :] + second)
    assert_alike(read(tmp_path / "both.ts").frames, np.concatenate([scene()[6:], scene()]))


def test_thousands_of_small_frames_keep_their_times(read, tmp_path):
    (tmp_path / "long.y4m").write_bytes(b"YUV4MPEG2 W2 H2 F100:1\n" + b"FRAME\nabcdef" * 3000)
    assert read(tmp_path / "long.y4m").times == pytest.approx(np.arange(3000) / 100, abs=1e-6)


def test_tags_are_not_taken_for_frames(read, clip, tmp_path):
    title = "corrupt\nStream mapping:\nn: 0 pts: 5 fmt:yuvj420p s:9x9 color_range:pc"
    ffmpeg("-i", clip, "-c", "copy", "-metadata", f"title={title}", tmp_path / "tagged.mkv")
    video = read(tmp_path / "tagged.mkv", env={"AV_LOG_FORCE_COLOR": 1})
    assert_alike(video.frames, scene())


def test_awkward_names(tool, clip, tmp_path):
    for name in (" ".join(AWKWARD_NAMES[3:] + AWKWARD_NAMES[:3]), "camera:0", "pipe:%03d"):
        shutil.copy(clip, tmp_path / name)
        tool("video", name, f"{name}.MP4", cwd=tmp_path)
        assert len(opencv_frames((tmp_path / f"{name}.MP4").rename(tmp_path / "a.mp4"))) == FRAMES


def test_a_decimal_comma_changes_nothing(tool, read, variable, tmp_path):
    definition = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n'
    subprocess.run(["localedef", "-c", tmp_path / "xx"], input=definition, text=True, check=False)
    if not (tmp_path / "xx/LC_NUMERIC").exists():
        pytest.skip("localedef cannot make a locale here: install `locales`")
    comma = {"LOCPATH": tmp_path, "LC_NUMERIC": "xx", "LC_ALL": None, "LANG": None}
    comma["LSAN_OPTIONS"] = "detect_leaks=0"  # glibc leaks its copy of LOCPATH
    plain, other = read(variable), read(variable, env=comma)
    assert (other.times, other.rate, other.duration) == (plain.times, plain.rate, plain.duration)
    tool("video", variable, tmp_path / "out.mp4", env=comma)
    assert true_times(tmp_path / "out.mp4") == pytest.approx(plain.times, abs=1e-5)


def test_a_pipe_is_read(read, clip):
    with subprocess.Popen(["cat", clip], stdout=subprocess.PIPE) as cat:
        assert_alike(read("/dev/stdin", stdin=cat.stdout).frames, scene())


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.mp4", f"{H264} -movflags faststart"), ("a.mkv", H264), ("a.avi", "-c:v mjpeg -q:v 1")],
)
def test_a_cut_off_video_gives_its_good_frames_and_an_error(read, tmp_path, name, options):
    path = encode(tmp_path / name, f"{options} -g 1")
    os.truncate(path, path.stat().st_size * 3 // 4)
    video = read(path, status=1)
    assert video.message.startswith(f"{path}: The video is cut off or damaged")
    assert 3 < len(video.times) < FRAMES
    assert_alike(video.frames[:-1], scene()[: len(video.times) - 1])


def test_what_is_no_video_is_refused(read, clip, tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "notes.txt").write_text("Some words.\n" * 500)
    (tmp_path / "start.mp4").write_bytes(clip.read_bytes()[:300])
    ffmpeg("-f", "lavfi", "-i", "sine=d=0.1", tmp_path / "sound.m4a")
    for name, words in [
        ("empty.mp4", "is empty"),
        ("notes.txt", "not a picture or a video"),
        ("start.mp4", "cut off"),
        ("sound.m4a", "no video in it"),
        ("absent.mp4", "No such file"),
    ]:
        message = read(tmp_path / name, status=1).message
        assert message.startswith(f"{tmp_path / name}: ")
        assert words in message


def test_a_video_past_the_limit_is_refused(read, tmp_path):
    (tmp_path / "wide.y4m").write_bytes(b"YUV4MPEG2 W40000 H2 F25:1\nFRAME\n" + bytes(120000))
    assert "is 40000x2, and the limit is" in read(tmp_path / "wide.y4m", status=1).message


def test_without_ffmpeg_the_remedy_is_named(read, clip, tmp_path):
    assert "apt install ffmpeg" in read(clip, status=1, env={"PATH": tmp_path}).message


@pytest.mark.parametrize(
    ("extension", "precision", "tolerance"),
    [("mp4", 1e-5, 6), ("mov", 1e-5, 6), ("mkv", 1e-3, 6), ("webm", 1e-3, 6), ("gif", 1e-2, 7)],
)
def test_a_written_video_keeps_its_times(tool, variable, tmp_path, extension, precision, tolerance):
    path = tmp_path / f"out.{extension}"
    tool("video", variable, path)
    assert true_times(path) == pytest.approx(true_times(variable), abs=precision)
    assert_alike(opencv_frames(path), scene(), tolerance)
    assert names_in(tmp_path) == [path.name]


@pytest.mark.parametrize("extension", ["mp4", "avi"])
def test_a_written_video_keeps_its_rate(tool, clip, tmp_path, extension):
    tool("video", clip, tmp_path / f"out.{extension}")
    capture = cv2.VideoCapture(str(tmp_path / f"out.{extension}"))
    assert capture.get(cv2.CAP_PROP_FPS) == pytest.approx(30000 / 1001, abs=1e-3)
    assert len(list(iter_frames(capture))) == FRAMES


@pytest.mark.parametrize("extension", ["mp4", "mkv", "avi"])
def test_a_full_disk_keeps_the_older_video(tool, clip, tmp_path, extension):
    assert_a_full_disk_loses_nothing(tool, "video", clip, tmp_path / f"out.{extension}")


def test_a_stream_is_read_and_its_password_kept_out_of_errors(read, clip, tmp_path):
    motion_jpeg = encode(tmp_path / "a.mjpg", "-q:v 1 -f mpjpeg").read_bytes()
    with Server() as server:
        server.answers["/clip.mp4?a=1"] = clip.read_bytes()
        server.answers["/live"] = lambda handler: handler.send(motion_jpeg)
        video = read(f"{server.url}/clip.mp4?a=1")
        assert_alike(video.frames, scene())
        assert not video.live
        video = read(f"{server.url}/live")
        assert_alike(video.frames, scene())
        assert video.live
        message = read(server.url.replace("//", "//me:secret@") + "/absent", status=1).message
        assert "404" in message
        assert "secret" not in message


def test_a_stream_that_refuses_or_stays_silent_is_an_error(read):
    with closed_port() as address:
        assert "Connection refused" in read(f"rtsp://{address}/door", status=1).message
    with Server() as server:
        server.answers["/"] = server.stall_after(b"")
        video = read(f"{server.url}/", status=1, env={"FOVEAL_TIMEOUT": 1})
        assert "No picture came for 1 s" in video.message


def test_a_camera_is_live_and_its_end_is_an_error(read, clip, tmp_path):
    video = read("camera:977", status=1, env=camera_977(tmp_path, clip))
    assert video.live
    assert_alike(video.frames, scene())
    assert video.message.startswith("camera:977: The pictures stopped")


@pytest.mark.parametrize(("name", "words"), [("977", "Plug the camera in"), ("x", "its number")])
def test_a_missing_camera_is_named(read, name, words):
    assert words in read(f"camera:{name}", status=1).message


def test_the_window_gets_every_picture(tool, clip, tmp_path):
    environment = {**stand_in(tmp_path, "ffplay", "cat > shown.mkv"), "DISPLAY": ":977"}
    tool("video", clip, "window", cwd=tmp_path, env=environment)
    assert_alike(opencv_frames(tmp_path / "shown.mkv"), scene())


def test_ffplay_takes_our_options_and_pictures(tool, clip, tmp_path):
    list_frames = "metadata=add:a:b,metadata=print:file=seen"
    script = f'exec {shutil.which("ffplay")} "$@" -autoexit -vf {list_frames}'
    environment = {**stand_in(tmp_path, "ffplay", script), "SDL_VIDEODRIVER": "dummy"}
    tool("video", clip, "window", cwd=tmp_path, env=environment)
    assert (tmp_path / "seen").read_text().count("frame:") == FRAMES


def test_a_window_needs_a_screen(tool, clip):
    no_screen = dict.fromkeys(["DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"])
    assert "DISPLAY is not set" in tool("video", clip, "window", status=1, env=no_screen).stderr
