"""Times the headline jobs beside their peers, and writes results.json, table.md and chart.png.

    make bench
    make bench BENCH='cpu/resnet* cuda/orb'
    python -m headline --from gpu/results.json laptop/results.json

Each job is one of the scripts in bench/, whose output is its log. The machine must be otherwise
idle. A job that lacks its peer or data is left out by name; one that fails makes the run fail.
"""

from __future__ import annotations

import argparse
import os
import sys
import traceback
from fnmatch import fnmatch
from pathlib import Path

from . import chart, results, table
from .results import Section


def measure(given: argparse.Namespace, sections: list[Section]) -> bool:
    """Whether no job failed. It saves after each, as a whole run takes minutes."""
    import torch

    from . import cpu_jobs, gpu_jobs
    from .inputs import Inputs, Missing

    inputs = Inputs(given.build, given.shared, given.out / "models")
    devices = {"cuda": gpu_jobs} if torch.cuda.is_available() else {}
    is_sound = True
    for device, module in (devices | {"cpu": cpu_jobs}).items():
        jobs = {f"{device}/{name}": job for name, job in module.JOBS.items()}
        names = [name for name in jobs if any(fnmatch(name, wanted) for wanted in given.jobs)]
        if names:
            sections.append(module.describe(inputs))
        for name in names:
            print(f"\n== {name}", flush=True)
            try:
                sections[-1].rows += jobs[name](inputs)
            except Missing as reason:
                sections[-1].left_out.append(f"{name}: {reason}")
            except (Exception, SystemExit):
                traceback.print_exc()
                sections[-1].left_out.append(f"{name}: it failed")
                is_sound = False
            results.save(sections, given.out / "results.json")
    return is_sound


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("jobs", nargs="*", default=["*"], help="patterns, such as 'cpu/*'")
    parser.add_argument("--build", type=Path, default="build", help="made with -DFOVEAL_TESTS=ON")
    parser.add_argument("--out", type=Path, default="build/headline")
    parser.add_argument("--shared", type=Path, default=os.environ.get("FOVEAL_SHARED", "../shared"))
    parser.add_argument(
        "--from",
        dest="saved",
        nargs="+",
        type=Path,
        default=[],
        help="draw these, and time nothing",
    )
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)
    sections = [section for path in given.saved for section in results.load(path)]
    is_sound = bool(given.saved) or measure(given, sections)
    text = table.markdown(sections)
    print(f"\n{text}")
    if not any(section.rows for section in sections):
        sys.exit("Nothing was timed. The jobs are listed in bench/headline, and cuda/* need a GPU.")
    (given.out / "table.md").write_text(text)
    chart.draw(sections, given.out / "chart.png")
    print(f"The chart is {given.out / 'chart.png'}")
    if not is_sound:
        sys.exit("A job failed: its error is above.")


if __name__ == "__main__":
    main()
