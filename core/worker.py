"""Calls that end: long-lived worker processes, killed at a time limit.

A worker is a fresh interpreter that is sent its work by cloudpickle. It never imports the caller's
main module, so notebooks and unguarded scripts work, and nothing depends on `fork`.
"""

import atexit
import contextlib
import gc
import io
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from functools import partial
from types import ModuleType
from typing import IO, Any, TypeVar

from certeq.core import limits
from certeq.core.errors import CerteqError, InputError, LimitError, TimeLimitError, UndecidedError

T = TypeVar("T")
_START = "import sys; sys.path[:] = sys.argv[1:]; from certeq.core.worker import _serve; _serve()"
_START_SECONDS = 120
_TUNING = {
    "OPENBLAS_NUM_THREADS": "1",  # on our sizes its threads only spin
    # Each call of z3 takes megabytes, which glibc would hand back to the system and then fault in again.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
}
_WAIT = 0.1  # seconds at a time: on Windows, Ctrl-C does not end a wait
_idle: list["_Worker"] = []
_serving = False
_specs: dict[str, object] = {}  # a module gets a new one when it is reloaded
_reloads = 0


def call(function: Callable[..., T], *args: Any, seconds: float = limits.SECONDS) -> T:
    """`function(*args)`, or `TimeLimitError`. Each thread that calls gets a worker of its own."""
    (result,) = stream(_once, function, *args, seconds=seconds)
    return result


def stream(
    function: Callable[..., Iterable[T]],
    *args: Any,
    seconds: float = limits.SECONDS,
    busy: set[subprocess.Popen[bytes]] | None = None,
) -> Iterator[T]:
    """The items of `function(*args)` as they come. The time limit is on each wait for the next.

    The worker's process is in `busy` meanwhile.
    """
    check_seconds(seconds)
    if _serving:  # the outer call's limit already holds
        yield from function(*args)
        return
    from certeq.core.pickling import dumps  # with SymPy, which must not delay the start of a worker

    request = dumps((function, args))
    worker, busy = _take(), set() if busy is None else busy
    try:
        busy.add(worker.process)
        worker.send(request)
        worker.receive(_START_SECONDS)  # starting and importing are not charged to the work
        while (reply := worker.receive(seconds))[0] == "item":
            yield reply[1]
    except BaseException:
        worker.kill()
        raise
    finally:
        busy.discard(worker.process)
    _idle.append(worker)
    if reply[0] == "error":
        raise reply[1]


def check_seconds(seconds: float) -> None:
    if not seconds > 0:
        raise InputError("the time limit must be a positive number of seconds")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class WorkerPool(ThreadPoolExecutor):
    """A thread for each core, to drive a worker. Only the main thread sees Ctrl-C, so it kills them all."""

    def __init__(self, most: int) -> None:
        super().__init__(min(cores(), most))
        self.busy: set[subprocess.Popen[bytes]] = set()
        self.dismissed = False

    def stream(self, function: Callable[..., Iterable[T]], *args: Any, seconds: float) -> Iterator[T]:
        if self.dismissed:
            raise CancelledError
        return stream(function, *args, seconds=seconds, busy=self.busy)

    def call(self, function: Callable[..., T], *args: Any, seconds: float) -> T:
        (result,) = self.stream(_once, function, *args, seconds=seconds)
        return result

    @staticmethod
    def result(task: Future[T]) -> T:
        while not wait([task], _WAIT).done:
            pass
        return task.result()

    @staticmethod
    def results(tasks: Iterable[Future[T]]) -> Iterator[T]:
        """In the order in which they come."""
        pending = set(tasks)
        while pending:
            done, pending = wait(pending, _WAIT, FIRST_COMPLETED)
            yield from (task.result() for task in done)

    def __exit__(self, *_: object) -> None:
        self.dismissed = True
        self.shutdown(wait=False, cancel_futures=True)
        for process in self.busy.copy():
            process.kill()


def warm_up(load: Callable[[], None] | None = None, most: int = 1) -> None:
    """Start workers now, one to a core, so that they import SymPy and run `load` while the caller works."""
    if not _serving:
        _idle.extend([_take(load) for _ in range(min(cores(), most))])


def tune_for_sympy() -> None:
    """For a process of our own, before it imports SymPy."""
    os.environ.setdefault("SYMPY_CACHE_SIZE", "20000")
    gc.set_threshold(50_000, 20, 100)  # each collection visits its many objects, and frees few


def reloads() -> int:
    """How often a module was found reloaded. A worker that may hold the old one is then dismissed."""
    global _reloads
    modules = [*sys.modules.items()]
    specs = {name: module.__spec__ for name, module in modules if type(module) is ModuleType}
    if any(_specs.get(name, spec) is not spec for name, spec in specs.items()):
        _reloads += 1
        _kill_idle()
    _specs.update(specs)
    return _reloads


def _once(function: Callable[..., Any], *args: Any) -> Iterator[Any]:
    yield function(*args)


def _take(load: Callable[[], None] | None = None) -> "_Worker":
    with contextlib.suppress(IndexError):
        while True:
            if (worker := _idle.pop()).process.poll() is None and worker.path == _path():
                return worker
            worker.kill()
    return _Worker(load)


def _path() -> list[str]:
    """Where the user's modules are found, which a notebook may change between calls."""
    return list(map(os.path.abspath, sys.path))


class _Worker:
    def __init__(self, load: Callable[[], None] | None) -> None:
        self.path = _path()
        command = [sys.executable, "-c", _START, *self.path]
        env = {**_TUNING, **os.environ}
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env)
        self.replies: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        arguments = (self.process.stdout, self.replies, lambda: self.replies.put(None))
        threading.Thread(target=_relay, args=arguments, daemon=True).start()
        self.send(pickle.dumps(load))

    def send(self, request: bytes) -> None:
        assert self.process.stdin
        with contextlib.suppress(OSError):  # `receive` reports a dead worker
            _write(self.process.stdin, request)

    def receive(self, seconds: float) -> tuple[str, Any]:
        if (reply := self._next(seconds)) is None:
            raise UndecidedError(f"the worker process died{self._cause()}")
        answer: tuple[str, Any] = _Reply(io.BytesIO(reply)).load()
        return answer

    def _next(self, seconds: float) -> bytes | None:
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            with contextlib.suppress(queue.Empty):
                return self.replies.get(timeout=min(left, _WAIT))
        raise TimeLimitError(f"not settled within the time limit of {seconds:g} s")

    def _cause(self) -> str:
        try:
            status = self.process.wait(1)
        except subprocess.TimeoutExpired:
            return ""
        if status == -9:
            return ": it was killed, as the system does when memory runs out"
        return f" ({signal.strsignal(-status)})" if status < 0 else f" with status {status}"

    def kill(self) -> None:
        assert self.process.stdin
        self.process.kill()
        self.process.wait()
        with contextlib.suppress(OSError):
            self.process.stdin.close()


class _Reply(pickle.Unpickler):
    """When a user's class comes back, cloudpickle would overwrite its methods with the worker's copies.

    Those hold a snapshot of the user's variables, so the class would never see them change again.
    """

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        return partial(_fill_if_new, found) if name == "_class_setstate" else found


def _fill_if_new(fill: Callable[..., type], kind: type, state: Any) -> type:
    return kind if state[0].keys() <= vars(kind).keys() else fill(kind, state)


def _write(pipe: IO[bytes], message: bytes) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def _relay(pipe: IO[bytes], messages: "queue.SimpleQueue[Any]", at_end: Callable[[], None]) -> None:
    with pipe, contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            messages.put(pickle.load(pipe))
    at_end()


def _serve() -> None:
    global _serving
    _serving = True
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which then kills us
    if sys.platform == "linux":
        import resource

        with contextlib.suppress(ValueError):  # a tighter cap is in force
            resource.setrlimit(resource.RLIMIT_DATA, (limits.WORKER_MEMORY, limits.WORKER_MEMORY))
    out = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a stray print must not reach the pipe
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    arguments = (os.fdopen(os.dup(0), "rb"), requests, lambda: os._exit(0))  # we end with our parent
    # On Windows, loading NumPy inspects standard input, and hangs if a thread is waiting on that pipe.
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    threading.Thread(target=_relay, args=arguments, daemon=True).start()
    sys.set_int_max_str_digits(0)  # we have limits of our own, on digits and on time
    tune_for_sympy()
    gc.disable()  # what modules make is there to stay
    from certeq.core import pickling, shortcuts  # all work needs SymPy

    shortcuts.install()
    with contextlib.suppress(Exception):  # the work will meet the same error, and report it
        if load := pickle.loads(requests.get()):
            load()
    gc.freeze()  # no collection need visit what was imported
    gc.enable()
    while True:
        for reply in _replies(requests.get()):
            _write(out, pickling.dumps(reply))


def _replies(request: bytes) -> Iterator[tuple[str, Any]]:
    started = False
    try:
        function, args = pickle.loads(request)
        started = True
        yield "started", None
        for item in function(*args):
            yield "item", item
        yield "done", None
    except Exception as error:
        if not started:
            yield "started", None
        if isinstance(error, MemoryError | RecursionError):
            error = LimitError("the formulas grew too large to work with")
        elif not isinstance(error, CerteqError):
            error.add_note(traceback.format_exc())
        yield "error", error


@atexit.register
def _kill_idle() -> None:
    while _idle:
        _idle.pop().kill()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)
