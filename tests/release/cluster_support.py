"""Ray nodes and an S3 server on loopback, and a run that can be watched."""

import contextlib
import os
import pty
import re
import select
import subprocess
import sys
import time
from pathlib import Path

import psutil

PATIENCE = 600

# As ray.cluster_utils starts a node, but in a process of its own. `ray start` joins no head on
# loopback.
_NODE = """
import signal, sys
from foveal.ray._cluster import keeping_to_itself
from ray._private import node, parameter
gpus, head = int(sys.argv[1]), sys.argv[2] or None
ports = dict(min_worker_port=0, max_worker_port=0, node_manager_port=0)
with keeping_to_itself():
    options = parameter.RayParams(gcs_address=head, num_cpus=1, num_gpus=gpus, **ports)
    started = node.Node(options, head=not head)
print("Joined", started.gcs_address, flush=True)
signal.pause()
"""

_S3 = """
import sys
from moto.server import ThreadedMotoServer
server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
server.start()
print(server.get_host_and_port()[1], flush=True)
sys.stdin.read()
"""


def environment(changes):
    merged = {**os.environ, **changes}
    return {name: str(value) for name, value in merged.items() if value is not None}


def wait_for(find):
    deadline = time.monotonic() + PATIENCE
    while not (found := find()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


class Node:
    """One CPU of a cluster."""

    def __init__(self, log, env, gpus=0, head=""):
        words = [sys.executable, "-c", _NODE, str(gpus), head]
        with open(log, "w") as file:
            self.process = psutil.Popen(words, env=environment(env), stdout=file, stderr=file)
        try:
            wait_for(lambda: self.process.poll() is not None or "Joined" in log.read_text())
            assert self.process.poll() is None, log.read_text()
            self.head_address = re.search(r"Joined (.*)", log.read_text())[1]
        except BaseException:
            self.kill()
            raise

    def reader_of(self, ending):
        """The process of this node that has such a file open, if there is one."""
        for child in self.process.children(recursive=True):
            with contextlib.suppress(psutil.Error, OSError):
                if any(file.path.endswith(ending) for file in child.open_files()):
                    return child
        return None

    def kill(self):
        if self.process.poll() is None:
            for process in self.process, *self.process.children(recursive=True):
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
            self.process.wait()


class Cluster:
    """A head, and a second node with a GPU. `second_env` gives that its driver."""

    def __init__(self, env, second_env):
        self.env = {**env, "RAY_AUTH_TOKEN": os.urandom(16).hex()}
        self.home = Path(env["RAY_TMPDIR"])
        self._second_env, self.second = {**self.env, **second_env}, None
        self.head = Node(self.home / "head.log", self.env)
        self.address = self.head.head_address

    def mend(self):
        if not (self.second and self.second.process.poll() is None):
            self.second = Node(self.home / "second.log", self._second_env, 1, self.address)

    def reader_of(self, ending):
        return self.head.reader_of(ending) or self.second.reader_of(ending)

    def kill(self):
        for node in filter(None, (self.second, self.head)):
            node.kill()


class Watched:
    """`python -m foveal.ray` on a terminal."""

    def __init__(self, words, env):
        self._terminal, its_end = pty.openpty()
        command = [sys.executable, "-m", "foveal.ray", *map(str, words)]
        self.process = subprocess.Popen(
            command, env=environment(env), stdout=its_end, stderr=its_end
        )
        os.close(its_end)
        self.printed = ""

    def _read(self):
        with contextlib.suppress(OSError):  # once the other end is closed
            while select.select([self._terminal], [], [], 0)[0]:
                self.printed += os.read(self._terminal, 1 << 16).decode(errors="replace")

    def has_frames(self):
        self._read()
        assert self.process.poll() is None, self.printed
        return re.search(r"File 1 of \d+: \d+ frames", self.printed)

    def has_ended(self):
        ended = self.process.poll() is not None
        self._read()
        return ended

    def status(self):
        wait_for(self.has_ended)
        return self.process.returncode

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._terminal)


@contextlib.contextmanager
def s3_server(python):
    """moto's. Gives its HOST:PORT."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([python, "-c", _S3], **pipes) as server:
        try:
            yield f"127.0.0.1:{int(server.stdout.readline())}"
        finally:
            server.kill()
