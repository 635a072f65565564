"""A loop that never ends can be stopped, and one that does can be inspected and profiled."""

import re
import signal
import subprocess

import foveal as fv
import numpy as np
import pytest
from python_support import run_script

# while x > 0: x -= 1, which infinity never leaves
NODES = {
    "x": ("Placeholder", "", 'attr { key: "dtype" value { type: DT_FLOAT } }'),
    "enter": ("Enter", "x", 'attr { key: "frame_name" value { s: "loop" } }'),
    "merge": ("Merge", "enter next", ""),
    "zero": ("ZerosLike", "merge", ""),
    "positive": ("Greater", "merge zero", ""),
    "cond": ("LoopCond", "positive", ""),
    "switch": ("Switch", "merge cond", ""),
    "one": ("OnesLike", "switch:1", ""),
    "less": ("Sub", "switch:1 one", ""),
    "next": ("NextIteration", "less", ""),
    "y": ("Exit", "switch", ""),
}


@pytest.fixture
def countdown(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("short.npy", np.float32([2.5]))
    np.save("endless.npy", np.float32([np.inf]))
    with open("loop.pbtxt", "w") as file:
        for name, (op, inputs, rest) in NODES.items():
            print(f'node {{ name: "{name}" op: "{op}" input: {inputs.split()} {rest} }}', file=file)
    return "loop.pbtxt"


def test_a_job_is_cancelled_and_the_session_goes_on(countdown, device):
    session = fv.Session(countdown, device=device)
    job = session.submit(np.inf)
    with pytest.raises(TimeoutError):
        job.result(0.05)
    job.cancel()
    with pytest.raises(fv.CancelledError):
        job.result()
    assert session.run(2.5) == {"y": -0.5}


def test_a_signal_reaches_python_during_a_run(countdown, tmp_path):
    code = """
        import signal, sys, foveal
        session = foveal.Session(sys.argv[1])
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.2)
            session.run(float("inf"))
        except KeyboardInterrupt:
            print(session.run(2.5)["y"])
    """
    assert run_script(tmp_path, code, countdown).stdout == "-0.5\n"


def test_ctrl_c_stops_the_command_and_leaves_no_file(foveal, countdown, tmp_path):
    before = set(tmp_path.iterdir())
    command = foveal.command("run", countdown, "--input=endless.npy", "--output=y.npy")
    # A shell has its background jobs ignore Ctrl-C, and their children inherit that.
    with subprocess.Popen(["env", "--default-signal=INT", *command]) as process:
        try:
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.3)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == -signal.SIGINT
        finally:
            process.kill()
    assert set(tmp_path.iterdir()) == before


def test_inspect_runs_a_loop_but_not_for_ever(foveal, countdown):
    text = foveal("inspect", countdown, "--input=short.npy").stdout
    assert "depends on the data" in text
    assert "gives:\n  y  float32  1\n" in text
    assert "100000 passes" in foveal("inspect", countdown, "--input=endless.npy", status=1).stderr


def test_a_profile_has_one_line_for_all_passes_of_a_step(foveal, countdown):
    done = foveal("run", countdown, "--input=short.npy", "--profile")
    assert done.stdout == "y: float32 1 [-0.5]\n"
    assert len(re.findall(r"\bless\b", done.stderr)) == 1
