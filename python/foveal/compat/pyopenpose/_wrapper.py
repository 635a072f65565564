"""OpenPose's wrapper: flags, a life cycle and a queue."""

import collections
import copy
import enum
import itertools
import os
import threading
import weakref
from collections.abc import Callable, Iterable, Mapping, MutableSequence, Sequence
from concurrent.futures import Future
from typing import Any, NamedTuple

from numpy.typing import NDArray

from ..._errors import ArgumentError, CancelledError, LimitError
from . import _datum
from ._command import Command, Courier
from ._datum import Datum
from ._wire import Arrays

MOST_QUEUED = 64

_common_flags: list[str] = []


class ThreadManagerMode(enum.IntEnum):
    Asynchronous = 0  # the script gives frames and takes results
    AsynchronousIn = 1  # it gives frames, and the flags say what is written
    AsynchronousOut = 2  # the flags name the input, and it takes results
    Synchronous = 3  # the flags name both


def _checked(words: list[str]) -> list[str]:
    Command(["--caller_only_asks", *words], gives=False, takes=False, quiet=True)
    return words


def _words(params: Mapping[str, object]) -> list[str]:
    for name in params:
        if "=" in str(name):
            raise ArgumentError(f"{name!r} is no flag's name. Give the value apart from it.")
    return [f"--{name}={value}" for name, value in params.items() if value is not None]


def init_argv(words: Iterable[str]) -> None:
    """Sets flags for all wrappers that start later, from the words of a command line."""
    _common_flags.extend(_checked(list(words)))


def init_int(params: Mapping[str, object]) -> None:
    """The same from names and values."""
    init_argv(_words(params))


class _Sent(NamedTuple):
    datum: Datum
    as_sent: Datum
    reply: Future[Arrays]
    pixels: NDArray[Any] | None = None

    def collect(self) -> Datum:
        """A Datum that has meanwhile been given another frame gets the results, and keeps that."""
        reply, datum = self.reply.result(), self.datum
        result = _datum.fill(self.as_sent, reply, self.pixels)
        is_unchanged = datum.cvInputData is result.cvInputData and datum.id == result.id
        for name in _datum.RESULTS:
            if is_unchanged or not name.endswith("Rectangles"):
                setattr(datum, name, getattr(result, name))
        return datum if is_unchanged else result


def _is_alone() -> bool:
    return sum(not isinstance(thread, Courier) for thread in threading.enumerate()) == 1


class WrapperPython:
    """Call `configure` and `start`, and then pass frames. Any number of threads may share one."""

    def __init__(self, mode: int = ThreadManagerMode.Asynchronous) -> None:
        self._mode = ThreadManagerMode(mode)
        self._flags: dict[str, object] = {}
        self._command: Command | None = None
        self._stop: Callable[[], object] | None = None
        self._started_with: tuple[list[str], ThreadManagerMode] | None = None
        self._changed = threading.Condition()
        self._queued: collections.deque[list[_Sent]] = collections.deque()
        self._places = itertools.count()

    def configure(self, params: Mapping[str, object] | None = None) -> None:
        """Sets flags of `foveal openpose` by name, for the next `start` or `execute`.

        None stands for a flag's default.
        """
        flags = {**self._flags, **(params or {})}
        _checked([*_common_flags, *_words(flags)])
        self._flags = flags

    def _launch(self, flags: list[str], mode: ThreadManagerMode) -> Command:
        self.stop()
        gives = mode in (ThreadManagerMode.Asynchronous, ThreadManagerMode.AsynchronousIn)
        takes = mode in (ThreadManagerMode.Asynchronous, ThreadManagerMode.AsynchronousOut)
        command = Command(flags, gives=gives, takes=takes)
        self._stop = weakref.finalize(self, command.stop)
        with self._changed:
            self._command, self._started_with = command, (flags, mode)
            self._queued, self._places = collections.deque(), itertools.count()
        return command

    def start(self) -> None:
        """Loads the models. If it runs already with other flags, it starts afresh."""
        wanted = [*_common_flags, *_words(self._flags), "--no_display"], self._mode
        if not self._command or self._command.ended.is_set() or wanted != self._started_with:
            self._launch(*wanted)

    def execute(self) -> None:
        """Runs as the program does, with its window, until the input ends or `stop` is called."""
        mode = self._mode or ThreadManagerMode.Synchronous
        command = self._launch([*_common_flags, *_words(self._flags)], mode)
        try:
            command.ended.wait()
        finally:
            self.stop()

    def stop(self) -> None:
        """Finishes the frames that were given and completes the files, as the script's end does."""
        if self._stop:
            self._stop()

    def _running(self, call: str, *, gives: bool = False, takes: bool = False) -> Command:
        if not (self._command and self._started_with):
            raise ArgumentError(f"{call} came before start(). Call configure() and start() first.")
        if self._command.owner != os.getpid():
            self._changed = threading.Condition()
            self._launch(*self._started_with)
        command = self._command
        if (gives and not command.gives) or (takes and not command.takes):
            raise ArgumentError(
                f"There is no {call} in the mode {self._started_with[1].name}. Make the wrapper "
                "with ThreadManagerMode.Asynchronous."
            )
        return command

    def _send(self, command: Command, datums: Sequence[Datum], *, keep: bool) -> list[_Sent]:
        if isinstance(datums, Datum) or not all(isinstance(datum, Datum) for datum in datums):
            raise TypeError("Give a list of Datums, such as VectorDatum([datum]).")
        views = len(datums) if command.views > 1 else 1
        if views > command.views:
            raise LimitError(f"There are {views} Datums, and a rig can have {command.views} views.")
        for index, datum in enumerate(datums):
            if index % views == 0:
                place = next(self._places)
            _datum.number(datum, place)
        requests = [_datum.request(datum, views, copy=keep) for datum in datums]
        replies = command.ask_all(requests)
        return [
            _Sent(datum, copy.copy(datum), reply, request.pixels)
            for datum, reply, request in zip(datums, replies, requests, strict=True)
        ]

    @staticmethod
    def _collect(command: Command, frames: list[_Sent]) -> list[Datum]:
        try:
            return [frame.collect() for frame in frames]
        except CancelledError:
            pass
        command.raise_failure()
        return []

    def emplaceAndPop(self, datums: Sequence[Datum]) -> bool:
        """Fills these Datums with their results. False once the wrapper has stopped."""
        command = self._running("emplaceAndPop", gives=True, takes=True)
        return bool(self._collect(command, self._send(command, datums, keep=False)))

    def _make_room(self, command: Command) -> None:
        while len(self._queued) >= MOST_QUEUED and not command.ended.is_set():
            if not command.takes:
                self._queued[0][-1].reply.exception()
                self._queued.popleft()
            elif _is_alone():
                raise LimitError(
                    f"{MOST_QUEUED} frames are waiting to be popped, which is the limit. Call "
                    "waitAndPop between the calls of waitAndEmplace."
                )
            else:
                self._changed.wait(0.1)

    def waitAndEmplace(self, datums: Sequence[Datum]) -> bool:
        """Queues a copy of these frames, once there is room. False once the wrapper has stopped."""
        command = self._running("waitAndEmplace", gives=True)
        with self._changed:
            self._make_room(command)
            if command.ended.is_set() or not datums:
                command.raise_failure()
                return False
            self._queued.append(self._send(command, datums, keep=True))
            self._changed.notify_all()
        return True

    def _take(self, command: Command) -> list[_Sent]:
        if not command.gives:
            place, replies = next(self._places), command.ask_all([None] * command.views)
            return [_Sent(datum := Datum(id=place), datum, reply) for reply in replies]
        with self._changed:
            while not (self._queued or command.ended.is_set() or _is_alone()):
                self._changed.wait(0.1)
            self._changed.notify_all()
            return self._queued.popleft() if self._queued else []

    def waitAndPop(self, datums: MutableSequence[Datum]) -> bool:
        """Puts the earliest frame's Datums into `datums`. False when no more will come."""
        command = self._running("waitAndPop", takes=True)
        if not (done := self._collect(command, self._take(command))):
            command.raise_failure()
            return False
        datums[:] = done
        return True
