"""Scores a pose model on a COCO annotation file, through the foveal program and pycocotools.

    python bench/score_coco.py person_keypoints_val2017.json val2017/ --model blazepose --tiles 3

Flags that this script does not know go to `foveal pose`.
"""

import argparse
import contextlib
import io
import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

FIGURES = ["AP", "AP50", "AP75", "APm", "APl", "AR", "AR50", "AR75", "ARm", "ARl"]
PICTURES_PER_CALL = 1000  # keeps a command line within the system's limit


def find_people(command: Sequence[str], paths: Sequence[str]) -> Iterator[dict[str, Any]]:
    for first in range(0, len(paths), PICTURES_PER_CALL):
        pictures = paths[first : first + PICTURES_PER_CALL]
        done = subprocess.run([*command, *pictures], stdout=subprocess.PIPE, check=False)
        if done.returncode:
            sys.exit(done.returncode)  # the program has said why
        yield from map(json.loads, done.stdout.splitlines())


def score(annotations: Path, folder: Path, program: str, flags: Sequence[str]) -> dict[str, float]:
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(str(annotations))
    ids = {str(folder.resolve() / image["file_name"]): key for key, image in truth.imgs.items()}
    category = truth.getCatIds(catNms=["person"])[0]
    command = [program, "pose", *flags, "--skeleton", "coco17", "--json", "-"]
    results = [
        {
            "image_id": ids[frame["source"]],
            "category_id": category,
            "score": person["score"],
            "keypoints": [value for keypoint in person["keypoints"] for value in keypoint],
        }
        for frame in find_people(command, list(ids))
        for person in frame["people"]
    ]
    if not results:  # which pycocotools cannot load
        return dict.fromkeys(FIGURES, 0.0)
    truth.dataset.setdefault("info", {})
    with contextlib.redirect_stdout(io.StringIO()):
        evaluation = COCOeval(truth, truth.loadRes(results), "keypoints")
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return {
        name: round(float(value), 4) for name, value in zip(FIGURES, evaluation.stats, strict=True)
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("annotations", type=Path, help="a COCO keypoints file")
    parser.add_argument("pictures", type=Path, help="the folder of its pictures")
    built = Path(__file__).resolve().parent.parent / "build/bin/foveal"
    parser.add_argument("--program", default=os.environ.get("FOVEAL_PROGRAM", str(built)))
    arguments, flags = parser.parse_known_args()
    try:
        figures = score(arguments.annotations, arguments.pictures, arguments.program, flags)
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}")
    except (ValueError, LookupError, AssertionError) as error:
        sys.exit(f"{arguments.annotations} is not a COCO keypoints file: {error!r}")
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
