"""Work in flight on the library's own threads."""

import atexit
import collections
import ctypes
import os
import time
import weakref
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any, Generic, TypeVar

from ._errors import ArgumentError
from ._library import call, lib

_Result = TypeVar("_Result")
_Item = TypeVar("_Item")

_IN_FLIGHT = 4
_started: "weakref.WeakValueDictionary[int, Job[Any]]" = weakref.WeakValueDictionary()


def _free(job: ctypes.c_void_p, process: int, borrowed: object) -> None:
    if process == os.getpid():
        lib.fv_job_free(job)


class Job(Generic[_Result]):
    """A call that runs in the background. `await job` gives its result too.

    Leave its input unchanged until it is done. Dropping the job cancels it.
    """

    _stopped_by_exit = False

    def __init__(
        self,
        submit: Callable[..., int],
        arguments: tuple[object, ...],
        collect: Callable[[], _Result],
    ) -> None:
        """`arguments` and `collect` must between them refer to all that the job borrows."""
        self._job, self._process, self._collect = ctypes.c_void_p(), os.getpid(), collect
        # Unlike __del__, this holds what is borrowed until the job has stopped, even in a cycle.
        weakref.finalize(self, _free, self._job, self._process, (arguments, collect)).atexit = False
        call(submit, *arguments, self._job)
        _started[id(self)] = self

    def done(self) -> bool:
        """Whether it has finished, failed or stopped."""
        if self._process != os.getpid():
            raise ArgumentError("The job belongs to the parent of this process. Submit it again.")
        return bool(lib.fv_job_poll(self._job))

    def cancel(self) -> None:
        """Asks it to stop. Unless it was past its last step, `result` raises CancelledError."""
        lib.fv_job_cancel(self._job)

    def _pauses(self) -> Iterator[float]:
        """Polling, unlike waiting in C, hears Ctrl-C. It adds a thirtieth to the wait."""
        start = time.monotonic()
        while not self.done():
            yield min((time.monotonic() - start) / 16, 0.01)

    def result(self, timeout: float | None = None) -> _Result:
        """Waits, then gives or raises what the blocking call would have.

        Raises:
            TimeoutError: `timeout` seconds have passed. The job goes on.
        """
        start = time.monotonic()
        for pause in self._pauses():
            if timeout is not None and time.monotonic() - start >= timeout:
                raise TimeoutError(f"The job has not finished within {timeout:g} s.")
            time.sleep(pause)
        if self._stopped_by_exit:
            raise SystemExit  # which ends a daemon thread without a traceback
        call(lib.fv_job_wait, self._job)
        return self._collect()

    def __await__(self) -> Generator[Any, None, _Result]:
        import asyncio

        for pause in self._pauses():
            yield from asyncio.sleep(pause).__await__()
        return self.result()


@atexit.register
def _stop_all() -> None:
    """Before Python frees the pixels that they read, and the GPU's driver shuts down."""
    jobs = [reference() for reference in _started.valuerefs()]
    ours = [job for job in jobs if job and job._process == os.getpid() and not job.done()]
    for job in ours:
        job._stopped_by_exit = True
        job.cancel()
    for job in ours:
        lib.fv_job_wait(job._job, None)


def in_order(
    submit: Callable[[_Item], Job[_Result]], items: Iterable[_Item], batch: int = 1
) -> Iterator[_Result]:
    """Keeps a few jobs in flight. A bad item raises only after the results before it."""
    jobs: collections.deque[Job[_Result]] = collections.deque()
    waiting = map(submit, items)
    try:
        while True:
            try:
                jobs.append(next(waiting))
            except Exception as stop:
                while jobs:
                    yield jobs[0].result()
                    jobs.popleft()
                if isinstance(stop, StopIteration):
                    return
                raise
            if len(jobs) == max(_IN_FLIGHT, 2 * batch):
                yield jobs[0].result()
                jobs.popleft()
    finally:
        for job in jobs:
            job.cancel()
