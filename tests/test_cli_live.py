"""Live sources, as Motion JPEG from a server on loopback."""

import io
import signal
import subprocess
import time
from itertools import pairwise
from pathlib import Path

import pytest
from long_run_support import FEW_FEATURES, records, saved, scene, start, wait_until
from media_support import NO_PROXIES, Server
from PIL import Image

ORB = (*FEW_FEATURES, "--device", "cpu")


def parts(numbers, width=128):
    """As a network camera sends them. They count as 25 a second."""
    body = b""
    for number in numbers:
        picture = io.BytesIO()
        Image.fromarray(scene(number)).resize((width, 96)).save(picture, "JPEG")
        body += b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n" % (
            picture.tell(),
            picture.getvalue(),
        )
    return body


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Server() as serving:
        serving.live = f"{serving.url}/live"
        yield serving


def in_turn(server, *answers):
    """Each connection gets the next answer; None refuses it, as does the end of the list."""
    left = iter(answers)

    def answer(handler):
        reply = next(left, None)
        if callable(reply):
            reply(handler)
        elif reply:
            handler.send(reply)
        else:
            handler.send_error(503)

    server.answers["/live"] = answer


def test_a_stream_that_drops_and_stalls_goes_on_with_its_numbers_and_times(foveal, server):
    stalls = server.stall_after(parts(range(100, 160), width=160))
    in_turn(server, parts(range(5)), None, stalls, parts(range(200, 205), width=96))
    env = {**NO_PROXIES, "FOVEAL_TIMEOUT": 5, "FOVEAL_RECONNECT": 600}
    with start(foveal, *ORB, server.live, "--json", "out.jsonl", env=env) as program:
        try:
            wait_until(program, lambda: len(server.requests) > 4)
            wait_until(program, lambda: '"width":96' in Path("out.jsonl").read_text())
            program.send_signal(signal.SIGINT)
            said = program.communicate(timeout=60)[1]
        finally:
            program.kill()
    found = saved("out.jsonl")
    assert list(dict.fromkeys(record["width"] for record in found)) == [128, 160, 96]
    for before, after in pairwise(found):
        assert before["frame"] < after["frame"] and before["time"] < after["time"]
        if (before["width"], after["width"]) == (160, 96):
            assert after["time"] - before["time"] >= 5
    assert said.count("is back after") == 2 and "No picture came for 5 seconds" in said
    assert program.returncode == -signal.SIGINT


def test_a_stream_that_stays_away_is_given_up(foveal, server):
    in_turn(server, parts(range(3)))
    env = {**NO_PROXIES, "FOVEAL_RECONNECT": 1}
    done = foveal(*ORB, server.live, "--json", "-", env=env)
    assert records(done.stdout) and "has not come back" in done.stderr
    assert 2 <= len(server.requests) <= 4


def test_a_recording_of_unknown_length_is_read_once(foveal, server):
    """Its last frames come late, as from a server that plays it in real time."""

    def answer(handler):
        handler.send(parts(range(2)) * 30)
        time.sleep(1 if len(server.requests) == 1 else 0)
        handler.wfile.write(parts(range(2)))

    server.answers["/live"] = answer
    done = foveal(*ORB, server.live, "--json", "-", env=NO_PROXIES)
    assert "it is a recording" in done.stderr and records(done.stdout)[-1]["frame"] < 62


def test_a_recording_at_another_kind_of_address_is_read_once(foveal, tmp_path):
    (tmp_path / "in.mjpeg").write_bytes(parts(range(3)))
    done = foveal(*ORB, f"file://{tmp_path}/in.mjpeg", "--json", "-")
    assert "it is a recording" in done.stderr and records(done.stdout)[-1]["frame"] < 3


def test_a_short_stream_that_ends_properly_is_not_awaited_for_long(foveal, server):
    in_turn(server, parts(range(3)))
    with start(foveal, *ORB, server.live, "--json", "out.jsonl", env=NO_PROXIES) as program:
        said = program.stderr.readline()
        program.kill()
    assert "Trying to reconnect for" in said and "for 60 s" not in said


def test_one_picture_is_asked_for_once(foveal, server):
    server.answers["/live"] = parts([0])
    done = foveal(*ORB, server.live, "--json", "-", env=NO_PROXIES)
    assert len(records(done.stdout)) == len(server.requests) == 1 and done.stderr == ""


def test_a_slow_reader_of_the_results_costs_frames(foveal, server):
    in_turn(server, parts(range(2)) * 200)
    env = {**NO_PROXIES, "FOVEAL_RECONNECT": 0}
    call = ("orb", "--device", "cpu", "--fast-threshold", 1, server.live, "--json", "-")
    with start(foveal, *call, env=env, stdout=subprocess.PIPE, pipesize=4096) as program:
        first = program.stdout.readline()
        time.sleep(1)
        found = records(first + program.stdout.read())
    assert max(after["frame"] - before["frame"] for before, after in pairwise(found)) > 12
