"""What the tests of foveal.ray share: an archive, and the command's results as the peer's."""

import contextlib
import io
import json
import os
import subprocess
import sys
import tempfile

import numpy as np
import pyarrow.parquet
from conftest import Program
from python_support import PACKAGE, PHOTO, photo

# How far the command's JSON rounds. ORB's numbers are exact.
_ROUNDING = 5.1e-4


@contextlib.contextmanager
def own_settings():
    """Variables for a small Ray that leaves nothing behind, and meets none of the user's."""
    with tempfile.TemporaryDirectory(prefix="ray", dir="/tmp") as home:  # sockets need short paths
        yield {
            **{name: None for name in os.environ if name.startswith(("RAY_", "AWS_"))},
            "HOME": home,
            "RAY_TMPDIR": home,
            "RAY_DEFAULT_OBJECT_STORE_MAX_MEMORY_BYTES": 100 << 20,
            "RAY_worker_niceness": 0,  # or actors starve beside other tests
            "PYTHONPATH": PACKAGE.parent,
        }


python = Program(sys.executable)


def film(path, frames=6, size="128x112", *options):
    """The sample photo, drifting."""
    pan = f"crop=440:440:'mod(4*n,70)':10,scale={size}"
    command = ["ffmpeg", "-v", "error", "-loop", "1", "-i", PHOTO, "-vf", pan, "-frames:v"]
    coding = options or ("-c:v", "libx264", "-preset", "veryfast", "-pix_fmt", "yuv420p")
    subprocess.run([*command, str(frames), *coding, path], check=True)
    return path


def make_archive(folder):
    """Pictures and videos, and four bad files, one of which has some good frames."""
    (folder / "trip 2/é").mkdir(parents=True)
    for i, name in enumerate(["10.jpg", "2.JPG", "trip 2/a%20b#?.png", "trip 2/é/猫.bmp"]):
        photo(128 + 8 * i, 112).save(folder / name)
    film(folder / "clip.MP4")
    whole = film(folder / "trip 2/cut.mkv", 12, "128x112", "-c:v", "ffv1").read_bytes()
    (folder / "trip 2/cut.mkv").write_bytes(whole[: len(whole) // 2])
    (folder / "cut.jpg").write_bytes(PHOTO.read_bytes()[:9000])
    (folder / "empty.png").touch()
    (folder / "noise.mp4").write_bytes(np.random.default_rng(0).bytes(3000))
    (folder / ".hidden.jpg").write_bytes(PHOTO.read_bytes())
    (folder / "notes.txt").write_text("not an input")
    photo().save(png := io.BytesIO(), "png")
    (folder / "picture.mp4").write_bytes(png.getvalue())
    return folder


BAD = ["cut.jpg", "empty.png", "noise.mp4", "trip 2/cut.mkv"]


def command_lines(foveal, *words, status=1):
    done = foveal(*words, "--json", "-", "--quiet", status=status)
    return [json.loads(line) for line in done.stdout.split("\n")[:-1]]


def read_rows(folder, **options):
    return pyarrow.parquet.read_table(folder, **options).to_pylist()


def _assert_same(got, want, exact):
    if isinstance(want, dict):
        assert {key for key, value in got.items() if value is not None} == set(want)
        for key in want:
            _assert_same(got[key], want[key], exact)
    elif isinstance(want, list):
        assert len(got) == len(want)
        for pair in zip(got, want, strict=True):
            _assert_same(*pair, exact)
    elif isinstance(got, float):
        assert np.float32(got) == np.float32(want) if exact else abs(got - want) <= _ROUNDING
    else:
        assert (got.hex() if isinstance(got, bytes) else got) == want


def assert_same_results(rows, lines):
    """Videos take turns in the command's output, and here come one after the other."""
    good = [{**row, "file": None} for row in rows if row["error"] is None]
    sources = list(dict.fromkeys(line["source"] for line in lines))
    lines = sorted(lines, key=lambda line: sources.index(line["source"]))
    assert [(r["source"], r["frame"]) for r in good] == [(r["source"], r["frame"]) for r in lines]
    found = [line.get("people") or line.get("instances") or line.get("keypoints") for line in lines]
    assert any(found), "empty results prove nothing"
    for row, line in zip(good, lines, strict=True):
        _assert_same(row, line, exact="descriptors" in line)


def assert_bad_files_have_rows(rows, root):
    bad = [row for row in rows if row["error"] is not None]
    assert [row["source"] for row in bad] == [os.path.join(root, name) for name in BAD]
    for row in bad:
        assert row["source"] in row["error"] and "again." in row["error"]
        assert {key for key in row if row[key] is not None} == {"file", "source", "error"}
