"""z3 can run far past its measure of work on large numbers, so a thread caps its processor time too."""

import os
from functools import cache
from threading import Event, Lock, Thread
from time import monotonic, process_time, sleep
from typing import Any

_WORK_A_SECOND = 150_000  # far less than z3 does, unless it is stuck
_PAUSE = 0.05


def check(solver: Any, work: int, deadline: float, *assumed: Any) -> Any:
    """The solver's answer, which is `unknown` if it is stuck or the deadline passes."""
    watch = _watch(os.getpid())  # a forked process has lost the thread
    with watch.lock:
        watch.running[solver] = process_time() + work / _WORK_A_SECOND, deadline
    watch.wanted.set()
    try:
        return solver.check(*assumed)
    finally:
        with watch.lock:
            del watch.running[solver]


class _Watch:
    """One for all checks, since to start a thread takes as long as most of them do."""

    def __init__(self) -> None:
        self.running: dict[Any, tuple[float, float]] = {}
        self.lock, self.wanted = Lock(), Event()
        Thread(target=self._run, daemon=True).start()

    def _run(self) -> None:
        while self.wanted.wait():
            self.wanted.clear()
            sleep(_PAUSE)
            with self.lock:
                self._interrupt_late()

    def _interrupt_late(self) -> None:
        for solver, (stop, deadline) in self.running.items():
            self.wanted.set()
            if process_time() > stop or monotonic() > deadline:
                solver.interrupt()


@cache
def _watch(_process: int) -> _Watch:
    return _Watch()
