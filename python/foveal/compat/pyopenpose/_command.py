"""A running `foveal openpose`, and the frames on their way through it.

The command reads the flags, and does all that they ask for. cli/openpose/caller.h is its side.
"""

import collections
import contextlib
import os
import queue
import socket
import subprocess
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any

import _foveal_command
from numpy.typing import NDArray

from ..._errors import BY_STATUS, CancelledError, Error, UnsupportedError
from ..._library import c_text
from . import _wire
from ._wire import Arrays


class Courier(threading.Thread):
    """Carries frames one way, and so will never emplace or pop."""


def _program() -> str:
    folder = os.path.join(_foveal_command.PACKAGE, "bin")
    if os.path.exists(program := os.path.join(folder, "foveal")):
        return program
    raise UnsupportedError(
        "pyopenpose needs the foveal command, which this install lacks. 'foveal --version' says "
        "how to build it."
    )


def _failure(reply: Arrays) -> Error | None:
    if not (status := reply["status"].item()):
        return None
    return BY_STATUS.get(status, Error)(bytes(reply.get("message", b"")).decode(errors="replace"))


class Command:
    """Once made, it has loaded its models. `gives` and `takes` are said of the script."""

    def __init__(self, flags: Sequence[str], *, gives: bool, takes: bool, quiet: bool = False):
        self.gives, self.takes, self.owner = gives, takes, os.getpid()
        self.ended = threading.Event()
        self._failure: Error | None = None
        self._stopping = False
        self._lock = threading.RLock()
        self._requests: queue.SimpleQueue[Sequence[NDArray[Any]] | None] = queue.SimpleQueue()
        self._awaited: collections.deque[Future[Arrays]] = collections.deque()
        self._asked = threading.Semaphore(0)
        self._link, theirs = socket.socketpair()
        self._link.settimeout(None)  # whatever socket.setdefaulttimeout has said
        theirs.settimeout(None)
        role = {"socket": theirs.fileno(), "gives": gives, "takes": takes}
        with theirs:
            self._process = subprocess.Popen(
                ["foveal", "openpose", *(f"--caller_{k}={v}" for k, v in role.items())]
                + list(map(c_text, flags)),
                executable=_program(),
                env=_foveal_command.environment(),
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL if quiet else None,
                # A script may catch Ctrl-C and go on. If it dies, the socket tells the command.
                start_new_session=gives or takes,
            )
        try:
            ready = self._next_reply()
        except BaseException:
            self._process.kill()
            self._end(None)
            raise
        self.raise_failure()
        # Of one instant: how many the command's own source has, or the most that a script may give.
        self.views = int(ready["views"].item()) if ready else 1
        if ready:
            Courier(target=self._receive_all, daemon=True).start()
            Courier(target=self._send_all, daemon=True).start()

    def _next_reply(self) -> Arrays | None:
        try:
            if "last" not in (reply := _wire.receive(self._link)):
                return reply
            self._end(_failure(reply))
        except (EOFError, OSError):
            self._end(Error(f"foveal openpose ended early, with status {self._process.wait()}."))
        return None

    def _end(self, failure: Error | None) -> None:
        self._process.wait()
        with self._lock:
            self._stopping = True
            self._failure = None if isinstance(failure, CancelledError) else failure
            self._requests.put(None)
            self._link.close()
            self.ended.set()
            for future in self._awaited:
                future.set_exception(CancelledError())

    def _send_all(self) -> None:
        with contextlib.suppress(OSError):  # the last reply says why
            while (request := self._requests.get()) is not None:
                _wire.send(self._link, request)
            self._link.shutdown(socket.SHUT_WR)

    def _receive_all(self) -> None:
        while (reply := self._next_reply()) is not None:
            # Until someone asks, the command's own frames wait in it, and so hold its source back.
            self._asked.acquire()
            if not self._awaited:
                self._asked.release()
            elif failure := _failure(reply):
                self._awaited.popleft().set_exception(failure)
            else:
                self._awaited.popleft().set_result(reply)

    def ask(self, request: Sequence[NDArray[Any]] | None = None) -> Future[Arrays]:
        """The reply to a frame, or else to the next of the command's own. It is a CancelledError
        if the command ends first."""
        future: Future[Arrays] = Future()
        with self._lock:
            if self._stopping:
                future.set_exception(CancelledError())
                return future
            self._awaited.append(future)
            self._asked.release()
            if request is not None:
                self._requests.put(request)
        return future

    def ask_all(self, requests: Sequence[Sequence[NDArray[Any]] | None]) -> list[Future[Arrays]]:
        """With no other thread's frames between them."""
        with self._lock:
            return [self.ask(request) for request in requests]

    def raise_failure(self) -> None:
        """Raises, once, what ended the command."""
        failure, self._failure = self._failure, None
        if failure:
            raise failure

    def stop(self) -> None:
        """Waits until the frames that were given are done, and the files are complete."""
        if self.owner != os.getpid():
            return
        with self._lock:
            if not self._stopping:
                self._stopping = True
                self._asked.release()
                self._requests.put(None)
                if not self.gives:
                    self._process.terminate()
        # The collector may drop a wrapper on any thread.
        if not isinstance(threading.current_thread(), Courier):
            self.ended.wait()
            self.raise_failure()
