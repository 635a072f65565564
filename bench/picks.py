"""Times indexing, ranking, sampling, resizing and pooling on one thread, beside ONNX Runtime.

    python bench/picks.py [build/bin/foveal]

The method is that of elementwise.py. Images are channels-first, so foveal's time includes turning
them, which it does not do inside a network.
"""

import sys

import numpy as np
from elementwise import compare

random = np.random.default_rng(0)


def normal(*shape: int) -> np.ndarray:
    return random.standard_normal(shape, "f4")


def boxes(*shape: int, side: float) -> np.ndarray:
    starts = random.uniform(0, 0.7 * side, (*shape, 2))
    ends = starts + random.uniform(0.02 * side, 0.3 * side, (*shape, 2))
    return np.concatenate([starts, ends], -1).astype("f4")


def listed(name: str, *numbers: float) -> str:
    kind = "floats" if isinstance(numbers[0], float) else "ints"
    return f"{name} = Constant<value_{kind} = {list(numbers)}>() "


def resized(attributes: str, *sizes: int) -> str:
    return listed("s", *sizes) + f"y = Resize<{attributes}>(x, , , s)"


SUPPRESS = listed("t", 0.7) + "y = NonMaxSuppression(x, v, k, t, f)"
BINS = "output_height = 7, output_width = 7, sampling_ratio = 2"

# The operators, and x, v and w.
CASES: dict[str, tuple[str, list[np.ndarray]]] = {
    "gather rows": ("y = Gather(x, v)", [normal(5000, 256), random.integers(0, 5000, 4000)]),
    "gather elements": (
        "y = GatherElements<axis = 1>(x, v)",
        [normal(300, 1000), random.integers(0, 1000, (300, 1000))],
    ),
    "scatter rows": (
        "y = ScatterND(x, v, w)",
        [normal(1000, 1024), random.permutation(1000)[:500, None], normal(500, 1024)],
    ),
    "tile": (listed("r", 1, 4, 4) + "y = Tile(x, r)", [normal(64, 25, 34)]),
    "tile a column": (listed("r", 1, 64) + "y = Tile(x, r)", [normal(8400, 1)]),
    "expand": (listed("r", 64, 100, 100) + "y = Expand(x, r)", [normal(64, 1, 100)]),
    "mirror": (
        listed("p", 0, 0, 4, 4, 0, 0, 4, 4) + 'y = Pad<mode = "reflect">(x, p)',
        [normal(1, 32, 128, 128)],
    ),
    "top 1000": (listed("k", 1000) + "y, i = TopK(x, k)", [normal(1, 200_000)]),
    "top 5 of rows": (listed("k", 5) + "y, i = TopK(x, k)", [normal(300, 1000)]),
    "sort": (listed("k", 50_000) + "y, i = TopK(x, k)", [normal(50_000)]),
    "non-zero": ("y = NonZero(x)", [normal(1000, 91) > 1]),
    "NMS of proposals": (
        listed("k", 5000) + listed("f", -9.0) + SUPPRESS,
        [boxes(1, 5000, side=800), normal(1, 1, 5000)],
    ),
    "NMS of 80 classes": (
        listed("k", 100) + listed("f", 2.0) + SUPPRESS,
        [boxes(1, 8400, side=640), normal(1, 80, 8400)],
    ),
    "RoIAlign": (
        f"y = RoiAlign<{BINS}>(x, v, w)",
        [normal(1, 256, 50, 68), boxes(300, side=50), np.zeros(300, "i8")],
    ),
    "grid, 32 channels": (
        "y = GridSample(x, v)",
        [normal(8, 32, 40, 40), normal(8, 300, 12, 2) / 2],
    ),
    "grid, 3 channels": ("y = GridSample(x, v)", [normal(1, 3, 256, 256), normal(1, 256, 256, 2)]),
    "nearest": (resized('mode = "nearest"', 1, 128, 80, 80), [normal(1, 128, 40, 40)]),
    "bilinear": (resized('mode = "linear"', 1, 21, 260, 260), [normal(1, 21, 33, 33)]),
    "bilinear picture": (resized('mode = "linear"', 1, 3, 800, 1066), [normal(1, 3, 480, 640)]),
    "bilinear mask": (resized('mode = "linear"', 1, 1, 300, 400), [normal(1, 1, 30, 30)]),
    "cubic": (resized('mode = "cubic"', 1, 384, 16, 16), [normal(1, 384, 37, 37)]),
    "antialias": (
        resized('mode = "linear", antialias = 1', 1, 3, 224, 224),
        [normal(1, 3, 720, 1280)],
    ),
    "pool a volume": (
        "y = MaxPool<kernel_shape = [3, 3, 3], strides = [2, 2, 2]>(x)",
        [normal(1, 32, 16, 56, 56)],
    ),
    "pool with indices": (
        "y, i = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(x)",
        [normal(1, 64, 112, 112)],
    ),
}


def main(program: str = "build/bin/foveal") -> None:
    print(f"{'microseconds':20}{'foveal':>8}{'ONNX Runtime':>14}{'ratio':>7}")
    for name, (body, arrays) in CASES.items():
        feeds = dict(zip("xvw", arrays, strict=False))
        inputs = ", ".join(
            f"{x.dtype.name.replace('float32', 'float')}{list(x.shape)} {key}"
            for key, x in feeds.items()
        )
        results = "int64[] y" if "Non" in body else "float[] y" + ", int64[] i" * ("y, i" in body)
        text = (
            f'<ir_version: 9, opset_import: ["": 18]> case ({inputs}) => ({results}) {{ {body} }}'
        )
        compare(name, program, text, feeds)


if __name__ == "__main__":
    main(*sys.argv[1:])
