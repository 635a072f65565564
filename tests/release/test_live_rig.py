"""foveal pose --rig on Motion JPEG from a server on loopback."""

import signal
from pathlib import Path

import pytest
import rig_support
from long_run_support import saved, start, wait_until
from media_support import NO_PROXIES, Server

poster = rig_support.poster


def test_streams_give_people_while_they_run(foveal, poster):
    def answer(handler):
        picture = Path(f"{handler.path[1:]}.jpg").read_bytes()
        head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(picture)
        handler.send(b"")
        while not handler.server.released.wait(0.04):
            handler.wfile.write(head + picture + b"\r\n")

    out = Path("out.jsonl")
    with Server() as server:
        server.answers = {"/left": answer, "/right": answer}
        urls = f"{server.url}/left", f"{server.url}/right"
        flags = "--rig", "cameras", "--device", "cpu", "--tiles", 1, "--offsets", 0, "--json", out
        with start(foveal, "pose", *urls, *flags, env=NO_PROXIES) as program:
            try:
                wait_until(program, lambda: out.exists() and '"id"' in out.read_text())
                program.send_signal(signal.SIGINT)
                program.communicate(timeout=60)
            finally:
                program.kill()
    person = next(person for frame in saved(out) for person in frame["people"])
    assert person["keypoints"][0][2] == pytest.approx(1, abs=0.03)
