"""Stills are read as Pillow and OpenCV read them, and written so that Pillow can."""

import struct
import subprocess
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from media_support import AWKWARD_NAMES, assert_a_full_disk_loses_nothing, media_tool, names_in
from PIL import Image, ImageOps

SAMPLE = Path(__file__).resolve().parent.parent / "samples/astronaut.jpg"
PHOTO = Image.open(SAMPLE).crop((150, 60, 251, 127))


@pytest.fixture(scope="module")
def tool(foveal):
    return media_tool(foveal)


def read(tool, path):
    copy = path.with_name("copy.png")
    tool("picture", path, copy)
    return np.asarray(Image.open(copy))


def refusal(tool, path, **options):
    copy = path.with_name("copy.png")
    message = tool("picture", path, copy, status=1, **options).stderr
    assert message.startswith(str(path))
    assert not copy.exists()
    return message


@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [
        ("colour.jpg", "RGB", {}),
        ("full-chroma.jpg", "RGB", {"subsampling": 0}),
        ("progressive.jpg", "RGB", {"progressive": True}),
        ("grey.jpg", "L", {}),
        ("cmyk.jpg", "CMYK", {}),
        ("colour.png", "RGB", {}),
        ("grey.png", "L", {}),
        ("one-bit.png", "1", {}),
        ("alpha.png", "RGBA", {}),
        ("grey-alpha.png", "LA", {}),
        ("palette.png", "P", {}),
        ("clear-palette.png", "P", {"transparency": 3}),
        ("colour.bmp", "RGB", {}),
        ("colour.tiff", "RGB", {"compression": "tiff_lzw"}),
        ("grey.pgm", "L", {}),
        ("one-bit.tiff", "1", {}),
        ("palette.bmp", "P", {}),
        ("lossless.webp", "RGB", {"lossless": True}),
        ("png-inside.JPG", "RGB", {"format": "PNG"}),
    ],
)
def test_kinds_match_opencv(tool, tmp_path, name, mode, options):
    picture = PHOTO.convert(mode)
    if mode.endswith("A"):
        picture.putalpha(PHOTO.getchannel("G"))
    picture.save(tmp_path / name, **options)
    want = cv2.imread(str(tmp_path / name))[..., ::-1]
    np.testing.assert_array_equal(read(tool, tmp_path / name), want)


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_sixteen_bits_match_opencv(tool, tmp_path, channels):
    path, interlaced = tmp_path / "deep.png", tmp_path / "interlaced.png"
    cv2.imwrite(str(path), np.random.default_rng(1).integers(0, 65536, (9, 7, channels), np.uint16))
    subprocess.run(
        ["ffmpeg", "-v", "error", "-i", path, "-flags", "+ildct", interlaced], check=True
    )
    for each in path, interlaced:
        np.testing.assert_array_equal(read(tool, each), cv2.imread(str(path))[..., ::-1])


@pytest.mark.parametrize(
    ("extension", "orientation"),
    [*(("jpg", number) for number in range(10)), ("png", 6), ("webp", 8), ("tiff", 7)],
)
def test_exif_orientation_matches_pillow(tool, tmp_path, extension, orientation):
    path = tmp_path / f"turned.{extension}"
    exif = Image.Exif()
    exif[0x0112] = orientation
    PHOTO.save(path, exif=exif, lossless=True)
    want = np.asarray(ImageOps.exif_transpose(Image.open(path)))
    assert want.shape[:2] == (PHOTO.size if 5 <= orientation <= 8 else PHOTO.size[::-1])
    np.testing.assert_array_equal(read(tool, path), want)


@pytest.mark.parametrize("extension", ["jpg", "png"])
@pytest.mark.parametrize("size", [(1, 1), (3000, 1), (1, 3000)])
def test_extreme_shapes(tool, tmp_path, extension, size):
    path = tmp_path / f"thin.{extension}"
    PHOTO.resize(size).save(path)
    np.testing.assert_array_equal(read(tool, path), np.asarray(Image.open(path)))


def test_awkward_names(tool, tmp_path):
    name = " ".join(AWKWARD_NAMES[3:] + AWKWARD_NAMES[:3])
    for extension in ("png", "bmp"):
        PHOTO.save(tmp_path / f"{name} in.{extension}")
        tool("picture", f"{name} in.{extension}", f"{name}.{extension}", cwd=tmp_path)
        np.testing.assert_array_equal(Image.open(tmp_path / f"{name}.{extension}"), PHOTO)


@pytest.mark.parametrize(
    ("extension", "kind", "tolerance"),
    [("JPEG", "JPEG", 3), ("ppm", "PPM", 0), ("tif", "TIFF", 0), ("webp", "WEBP", 6)],
)
def test_pillow_reads_what_is_written(tool, tmp_path, extension, kind, tolerance):
    PHOTO.save(tmp_path / "in.png")
    tool("picture", tmp_path / "in.png", tmp_path / f"out.{extension}")
    written = Image.open(tmp_path / f"out.{extension}")
    assert (written.format, written.mode) == (kind, "RGB")
    assert np.abs(np.asarray(written, int) - np.asarray(PHOTO)).mean() <= tolerance


@pytest.mark.parametrize(
    ("extension", "options"),
    [("jpg", {}), ("jpg", {"progressive": True}), ("png", {}), ("bmp", {}), ("webp", {})],
)
def test_a_cut_off_picture_is_refused(tool, tmp_path, extension, options):
    path = tmp_path / f"cut.{extension}"
    PHOTO.save(path, **options)
    whole = path.read_bytes()
    for size in (30, len(whole) * 3 // 4):
        path.write_bytes(whole[:size])
        assert "cut off" in refusal(tool, path)


@pytest.mark.parametrize(
    ("content", "words"),
    [(b"", "empty"), (b"<!DOCTYPE html><title>404</title>", "not a picture"), (None, "No such")],
)
def test_what_is_no_picture_is_refused(tool, tmp_path, content, words):
    if content is not None:
        (tmp_path / "photo.jpg").write_bytes(content)
    assert words in refusal(tool, tmp_path / "photo.jpg")


@pytest.mark.parametrize("size", [(32769, 1), (20000, 20000), (2**31 - 1, 2**31 - 1)])
def test_a_picture_past_the_limit_is_refused_by_its_header(tool, tmp_path, size):
    path = tmp_path / "huge.png"
    PHOTO.save(path)
    content = bytearray(path.read_bytes())
    struct.pack_into(">II", content, 16, *size)
    struct.pack_into(">I", content, 29, zlib.crc32(content[12:29]))
    path.write_bytes(content)
    assert f"is {size[0]}x{size[1]}, and the limit is 32768" in refusal(tool, path)


def test_only_rarer_kinds_need_ffmpeg(tool, tmp_path):
    tool("picture", SAMPLE, tmp_path / "out.png", env={"PATH": tmp_path})
    PHOTO.save(tmp_path / "photo.bmp")
    assert "apt install ffmpeg" in refusal(tool, tmp_path / "photo.bmp", env={"PATH": tmp_path})


@pytest.mark.parametrize("extension", ["jpg", "png", "bmp"])
def test_a_full_disk_keeps_the_older_picture(tool, tmp_path, extension):
    path = tmp_path / f"out.{extension}"
    assert_a_full_disk_loses_nothing(tool, "picture", SAMPLE, path)
    path.unlink()
    path.symlink_to("/dev/full")
    assert "Free some space" in tool("picture", SAMPLE, path, status=1).stderr


def test_an_output_keeps_its_link_and_permissions(tool, tmp_path):
    (tmp_path / "real.png").touch(mode=0o600)
    (tmp_path / "link.png").symlink_to("real.png")
    tool("picture", SAMPLE, tmp_path / "link.png")
    assert (tmp_path / "link.png").is_symlink()
    assert (tmp_path / "real.png").stat().st_mode & 0o777 == 0o600
    assert Image.open(tmp_path / "real.png").size == (512, 512)


@pytest.mark.parametrize(("name", "words"), [("a.xyz", "End the name"), ("b/a.png", "Make its")])
def test_a_bad_output_is_refused(tool, tmp_path, name, words):
    assert words in tool("picture", SAMPLE, tmp_path / name, status=1).stderr
    assert not names_in(tmp_path)
