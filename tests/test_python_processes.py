"""Forks, workers, Ctrl-C and the end of the interpreter, each in a program of its own."""

import signal
import textwrap

import pytest
from python_support import PHOTO, run_script

START = """
import multiprocessing, os, signal, sys, threading, time
import numpy as np
import foveal

image = foveal.Frame(sys.argv[1]).to_rgb()[::4, ::4]
pose = foveal.Pose(device=foveal.Context("cpu", threads=2), tiles=0)

def keep_busy():
    def forever(call):
        while True:
            call()
    for call in lambda: pose(image), lambda: pose.submit(image).result():
        threading.Thread(target=forever, args=(call,), daemon=True).start()
"""


@pytest.fixture
def script(blazepose, tmp_path):
    return lambda code, **options: run_script(
        tmp_path, START + textwrap.dedent(code), PHOTO, **options
    )


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_models_and_results_cross_to_workers(script, method):
    script(f"""
        if __name__ == "__main__":
            want = pose(image)
            with multiprocessing.get_context("{method}").Pool(1) as pool:
                got = pool.map(pose, [image, image])
            assert len(want) and [people.to_json() for people in got] == [want.to_json()] * 2
    """)


def test_a_fork_in_the_middle_of_calls_leaves_a_whole_model(script):
    script("""
        tracker, want = pose.tracker(), pose(image)
        keep_busy()
        for _ in range(3):
            job = pose.submit(image)
            if os.fork() == 0:
                signal.alarm(100)
                for call in pose, tracker, lambda image: pose.submit(image).result():
                    assert np.array_equal(call(image), want)
                assert len(os.listdir("/proc/self/task")) >= 3, "it has its own pool and runner"
                try:
                    job.result()
                except foveal.ArgumentError:
                    del job
                    sys.exit(0)
                sys.exit(1)
            assert os.wait()[1] == 0
            assert np.array_equal(job.result(), want)
    """)


def test_the_interpreter_ends_in_the_middle_of_calls(script):
    script("""
        keep_busy()
        large = np.zeros((2000, 2000, 3), np.uint8)
        jobs = [pose.submit(large.copy()) for _ in range(12)]
        jobs.append(jobs)
        time.sleep(0.05)
    """)


@pytest.mark.parametrize("work", ["list(slow.map([image] * 10**6))", "slow.submit(image).result()"])
def test_ctrl_c_stops_a_wait_and_leaves_the_model_usable(script, work):
    done = script(
        f"""
        slow = foveal.Pose(device=pose.context, tiles=4)
        threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            {work}
        finally:
            print(len(pose(image)))
        """,
        status=-signal.SIGINT,
    )
    assert done.stdout == "1\n"
    assert done.stderr.endswith("KeyboardInterrupt\n") and done.stderr.count("Traceback") == 1
