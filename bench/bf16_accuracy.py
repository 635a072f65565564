"""Gives how far bf16 moves results from float32's, on the CPU, over some pictures.

    PYTHONPATH=build/python python bench/bf16_accuracy.py blazepose PICTURE...
    ... bf16_accuracy.py resnet50.onnx PICTURE... --size 224x224 --imagenet
    ... bf16_accuracy.py body_25.prototxt PICTURE... --size 656x368 --weights seeded.caffemodel

With --size the model is a channels-first network, and the errors are those of its first output.
Without, it is a pose model, and each person is held against the nearest one of float32.
"""

import argparse
from pathlib import Path

import foveal
import numpy as np
from numpy.typing import NDArray
from PIL import Image

PRECISIONS = ("float32", "bf16")
IMAGENET_MEAN, IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
VISIBLE = 0.5


def feed_of(picture: Path, size: str, imagenet: bool) -> NDArray[np.float32]:
    width, height = map(int, size.split("x"))
    pixels = np.asarray(Image.open(picture).convert("RGB").resize((width, height))) / 255
    pixels = (pixels - IMAGENET_MEAN) / IMAGENET_DEVIATION if imagenet else pixels - 0.5
    return np.ascontiguousarray(pixels.transpose(2, 0, 1)[None], np.float32)


def compare_network(arguments: argparse.Namespace) -> None:
    feeds = [feed_of(path, arguments.size, arguments.imagenet) for path in arguments.pictures]

    def outputs(precision: str) -> NDArray[np.float32]:
        session = foveal.Session(
            arguments.model, weights=arguments.weights, device="cpu", precision=precision
        )
        source, result = session.inputs[0].name, session.outputs[0].name
        return np.concatenate([session.run({source: feed})[result] for feed in feeds])

    exact, rounded = map(outputs, PRECISIONS)
    error = rounded - exact
    print(f"root mean square error: {np.linalg.norm(error) / np.linalg.norm(exact):.2%}")
    print(f"largest error over largest value: {abs(error).max() / abs(exact).max():.2%}")
    if exact.ndim == 2:
        print(f"same class: {(exact.argmax(1) == rounded.argmax(1)).sum()} of {len(exact)}")


def compare_poses(arguments: argparse.Namespace) -> None:
    models = [foveal.Pose(arguments.model, device="cpu", precision=name) for name in PRECISIONS]
    counts, shifts = np.zeros(2, int), []
    for path in arguments.pictures:
        exact, rounded = (model(path).keypoints for model in models)
        counts += len(exact), len(rounded)
        for person in exact if len(rounded) else []:
            seen = person[:, 2] > VISIBLE
            distances = np.linalg.norm(rounded[:, seen, :2] - person[seen, :2], axis=-1)
            size = np.linalg.norm(np.ptp(person[seen, :2], axis=0))
            shifts += list(min(distances, key=np.mean) / size)
    print(f"people: {counts[0]} in float32, {counts[1]} in bf16")
    median, high, most = np.percentile(shifts, [50, 95, 100])
    print(f"shifts of visible points, over their person's size: median {median:.2%}, ", end="")
    print(f"95% within {high:.2%}, largest {most:.2%}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model")
    parser.add_argument("pictures", type=Path, nargs="+")
    parser.add_argument("--weights", type=Path, help="a network's second file")
    parser.add_argument("--size", help="of a network's input, as WIDTHxHEIGHT")
    parser.add_argument("--imagenet", action="store_true", help="normalise as its classifiers do")
    arguments = parser.parse_args()
    (compare_network if arguments.size else compare_poses)(arguments)


if __name__ == "__main__":
    main()
