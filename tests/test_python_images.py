"""Every kind of image gives what the command, or a plain RGB array of the same pixels, gives."""

import json

import cv2
import foveal as fv
import numpy as np
import pytest
from PIL import Image
from python_support import PHOTO, Foreign, assert_same_people, photo, quick_pose

RGB = np.asarray(photo())
ALPHA = np.dstack([RGB, RGB[..., 0]])
I420 = cv2.cvtColor(RGB, cv2.COLOR_RGB2YUV_I420)
Y, (U, V) = I420[:112], I420[112:].reshape(2, 56, 64)
NV12 = np.vstack([Y, np.dstack([U, V]).reshape(56, 128)])
YUYV = np.dstack([Y, NV12[112:].repeat(2, axis=0)])


@pytest.fixture
def pose(blazepose):
    return quick_pose(blazepose)


def save_files(folder):
    upright = photo()
    undo = {2: 0, 3: 3, 4: 1, 5: 5, 6: 2, 7: 6, 8: 4}  # Pillow's numbers of transpositions
    for orientation, transposition in undo.items():
        exif = Image.Exif()
        exif[0x0112] = orientation
        kinds = ("JPG", "png", "tiff") if orientation == 6 else ("jpg",)
        for kind in kinds:
            upright.transpose(transposition).save(folder / f"{orientation}.{kind}", exif=exif)
    for mode in "L", "LA", "RGBA":
        upright.convert(mode).save(folder / f"{mode}.png")
    upright.quantize().save(folder / "P.png")
    upright.quantize().save(folder / "clear.png", transparency=bytes(range(200)))
    upright.convert("CMYK").save(folder / "CMYK.jpg")
    upright.save(folder / 'it\'s "写真" \udcff.jpg', exif=b"Exif\0\0nonsense")
    upright.save(folder / "xmp.jpg", xmp=b'<x tiff:Orientation="6"/>')
    Image.fromarray(np.asarray(upright.convert("L")) * np.uint16(256) + 200).save(folder / "16.png")
    cv2.imwrite(str(folder / "48.png"), RGB[..., ::-1] * np.uint16(256) + 200)
    return sorted(folder.iterdir())


def test_files_and_pillows_images_give_the_commands_json(foveal, pose, tmp_path):
    files = save_files(tmp_path)
    lines = foveal("pose", *files, "--tiles", 0, "--device", "cpu", "--json", "-").stdout
    for file, line in zip(files, lines.splitlines(), strict=True):
        people = pose(file)
        assert json.loads(people.to_json()) == json.loads(line), file
        assert (people.width, people.height) == (128, 112) and len(people), file
        with Image.open(file) as image:
            assert_same_people(pose(image), people)


@pytest.mark.parametrize("mode", Image.MODES)
def test_any_mode_of_pillow_shows_the_picture(mode):
    grey = photo().convert("L", dither=None).point(lambda value: 255 * (value > 128))
    if mode.startswith("I;16"):
        image = Image.frombytes(mode, grey.size, np.asarray(grey).repeat(2).tobytes())
    else:
        image = grey.convert({"La": "LA", "RGBa": "RGBA"}.get(mode, "RGB")).convert(mode)
    difference = fv.Frame(image).to_rgb().astype(int) - np.asarray(grey)[..., None]
    assert np.abs(difference).max() <= 2


LAYOUTS = {
    "flipped": lambda: (RGB[::-1, ::-1, ::-1].copy()[::-1, ::-1, ::-1], None),
    "fortran": lambda: (np.asfortranarray(RGB), None),
    "every other": lambda: (RGB.repeat(2, 0).repeat(3, 1).repeat(2, 2)[::2, ::3, ::2], None),
    "crop": lambda: (np.pad(RGB, ((3, 4), (5, 6), (0, 0)))[3:-4, 5:-6], None),
    "channels first": lambda: (RGB.transpose(2, 0, 1).copy(), None),
    "bgr": lambda: (RGB[..., ::-1].copy(), "BGR"),
    "rgba": lambda: (ALPHA, None),
    "without alpha": lambda: (ALPHA[..., :3], "rgb"),
    "bgra": lambda: (fv.Frame(ALPHA[..., [2, 1, 0, 3]], "bgra"), None),
    "dlpack": lambda: (Foreign(RGB.transpose(2, 0, 1).copy()), None),
    "subclass": lambda: (np.ma.array(RGB), None),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_gives_the_same(pose, layout):
    image, format = LAYOUTS[layout]()
    want, got = pose(RGB), pose(image, format=format)
    assert_same_people(got, want)
    assert got.draw() == want.draw()


def test_grey_is_three_equal_channels(pose):
    grey = RGB[..., 1]
    want = pose(np.dstack([grey] * 3))
    for image in grey, grey[..., None], grey[None], np.broadcast_to(grey[..., None], RGB.shape):
        assert_same_people(pose(image), want)


def test_a_broadcast_is_not_read_as_packed(pose):
    """Packed, these would be the photo, in which there is someone."""
    for strides in (0, 3, 1), (384, 0, 1):
        assert len(pose(np.lib.stride_tricks.as_strided(RGB, RGB.shape, strides))) == 0


@pytest.mark.parametrize(
    ("pixels", "format"),
    [
        (I420, "i420"),
        ((Y, U, V), "i420"),
        ((np.asfortranarray(Y), U[::-1].copy()[::-1], V), "i420"),
        (NV12, "nv12"),
        ((Y, np.dstack([U, V])), "nv12"),
        (YUYV, "yuyv"),
    ],
)
def test_yuv_is_opencvs(pose, pixels, format):
    frame, want = fv.Frame(pixels, format), cv2.cvtColor(I420, cv2.COLOR_YUV2RGB_I420)
    assert np.abs(frame.to_rgb()[Y >= 16].astype(int) - want[Y >= 16]).max() <= 1
    np.testing.assert_allclose(pose(frame)[0, :13], pose(want)[0, :13], atol=0.5)


def test_full_range_yuv_is_jpegs():
    y, u, v = np.asarray(photo().convert("YCbCr")).transpose(2, 0, 1)[:, :111, :127]
    planes = y.repeat(2, 0).repeat(2, 1)[:-1, :-1], u, v
    got = fv.Frame(planes, "i420", full_range=True).to_rgb()
    assert got.shape == (221, 253, 3)
    assert np.abs(got[::2, ::2].astype(int) - RGB[:111, :127]).max() <= 3


@pytest.mark.parametrize(
    ("image", "format", "error", "complaint"),
    [
        (RGB / 255, None, fv.ArgumentError, "float64.*uint8"),
        (RGB[None], None, fv.ArgumentError, "For a batch, use map"),
        (RGB[..., :2], None, fv.ArgumentError, r"\(112, 128, 2\)"),
        (RGB.ravel(), None, fv.ArgumentError, r"\(43008,\)"),
        (RGB[:0], None, fv.ArgumentError, "128x0"),
        (np.zeros((1, 40000), "u1"), None, fv.LimitError, "40000x1"),
        (np.broadcast_to(np.uint8(0), (1, 2**32 + 5)), None, fv.LimitError, "4294967301x1"),
        (np.broadcast_to(np.uint8(0), (2**20, 2**20)), None, fv.LimitError, "1048576x1048576"),
        (RGB, "rgba", fv.ArgumentError, "4 channel"),
        (RGB, "hsv", fv.ArgumentError, "grey, rgb, bgr"),
        (RGB, "nv12", fv.ArgumentError, r"height \* 3 / 2"),
        (Y[0], "i420", fv.ArgumentError, r"height \* 3 / 2"),
        ((Y, U, V[1:]), "i420", fv.ArgumentError, r"\(55, 64\)"),
        ((), "i420", fv.ArgumentError, "needs its planes"),
        (YUYV[:, 1:], "yuyv", fv.ArgumentError, "even width"),
        (None, None, TypeError, "not None"),
        ([RGB], None, TypeError, "use map"),
        ("absent.jpg", None, fv.FileError, "absent.jpg: No such file"),
        ("a\0b.jpg", None, fv.ArgumentError, "NUL"),
        (PHOTO.parent, None, fv.FileError, "samples: Is a directory"),
        (__file__, None, fv.FormatError, "images.py is not a picture"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_wrong_image_is_refused(pose, image, format, error, complaint):
    with pytest.raises(error, match=complaint):
        pose(image, format=format)


def test_a_cut_off_picture_is_refused(pose, tmp_path):
    (cut := tmp_path / "cut.jpg").write_bytes(PHOTO.read_bytes()[:9000])
    with Image.open(cut) as opened:
        for image in cut, opened:
            with pytest.raises(fv.FormatError, match="cut.jpg: The picture is cut off"):
                pose(image)
