"""What the tests of pictures, videos and downloads share."""

import contextlib
import http.server
import os
import resource
import shutil
import signal
import socket
import threading

import pytest

AWKWARD_NAMES = ["two words", 'it\'s "so"', "写真 é", "-i", "concat:a", "100%d", "$x;`y`", "a\nb"]


def media_tool(foveal):
    """tests/media/tool.c, to be called like the program."""
    path = foveal.path.parent.parent / "tests/media_tool"
    if not path.is_file():
        pytest.skip(f"{path} is absent: build with -DFOVEAL_TESTS=ON")
    return type(foveal)(path)


def disk_of(size):
    """A `preexec_fn` after which writing fails past `size` bytes of a file, as on a full disk."""

    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return limit


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def assert_a_full_disk_loses_nothing(tool, command, source, path):
    path.write_bytes(b"older")
    message = tool(command, source, path, status=1, preexec_fn=disk_of(1000)).stderr
    assert message.startswith(f"{path} cannot be written: File too large"), message
    assert names_in(path.parent) == [path.name]
    assert path.read_bytes() == b"older"


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        answer = self.server.answers.get(self.path)
        with contextlib.suppress(ConnectionError):
            if answer is None:
                self.send_error(404)
            elif callable(answer):
                answer(self)
            else:
                self.send(answer, len(answer))

    def send(self, body, promised=None):
        self.send_response(200)
        if promised is not None:
            self.send_header("Content-Length", str(promised))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Server(http.server.ThreadingHTTPServer):
    """A web server on loopback. `answers` maps a path to bytes, or to a function of the Handler."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.answers = {}
        self.requests = []
        self.released = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.released.set()
        self.shutdown()
        self.server_close()

    def stall_after(self, body, promised=None, rest=b""):
        """An answer that sends `body`, and `rest` only once `released` is set."""

        def answer(handler):
            handler.send(body, promised)
            self.released.wait(60)
            handler.wfile.write(rest)

        return answer


@contextlib.contextmanager
def closed_port():
    """The address of a loopback port that we hold and that refuses connections."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{holder.getsockname()[1]}"


NO_PROXIES = dict.fromkeys(
    spelling(f"{kind}_proxy")
    for kind in ("http", "https", "all", "no")
    for spelling in (str.lower, str.upper)
)


def stand_in(folder, program, script):
    """The environment in which `program` is a shell script."""
    (folder / program).write_text(f"#!/bin/bash\n{script}\n")
    (folder / program).chmod(0o755)
    return {"PATH": f"{folder}:{os.environ['PATH']}"}


def camera_977(folder, clip):
    """The environment in which the real ffmpeg finds a file in the place of that camera."""
    script = f'a=("${{@/#v4l2/mp4}}"); exec {shutil.which("ffmpeg")} "${{a[@]/*video977/$CLIP}}"'
    return {**stand_in(folder, "ffmpeg", script), "CLIP": clip, "FOVEAL_RECONNECT": "0"}
