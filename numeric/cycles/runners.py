"""Where tiles run: on this machine's cores, or on a Dask cluster. Their results add up in any order."""

import hashlib
import logging
import pickle
import threading
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache, lru_cache
from importlib.metadata import version
from importlib.resources import files
from itertools import islice
from pathlib import Path
from typing import Any

import cloudpickle

from certeq.core.errors import CerteqError, InputError, UndecidedError
from certeq.core.worker import cores
from certeq.numeric.cycles.preferences import Preferences, preferences_for

Task = Callable[..., Any]
CONNECT_SECONDS = 5.0
_HEARTBEAT = 0.25  # seconds between signs of life
_BUILDING = threading.Lock()


class Runner:
    """Threads suffice, since the kernel and NumPy let go of the interpreter's lock."""

    def __init__(self, preferences: Preferences) -> None:
        self.preferences = preferences

    def run(self, task: Task, arguments: Iterable[tuple[Any, ...]]) -> Iterator[Any]:
        """The results of `task(preferences, *each)`, with None as a sign of life."""
        executor, waiting = self.executor(), iter(arguments)
        pending: set[Future[Any]] = set()
        try:
            while True:
                more = islice(waiting, max(4 * self.threads() - len(pending), 0))
                if not (pending := pending | {executor.submit(*self.call(task), *each) for each in more}):
                    return
                step = self.preferences.step
                done, pending = wait(pending, _HEARTBEAT, FIRST_COMPLETED)
                yield from [future.result() for future in done]
                if not done and (step is None or step is not self.preferences.step):
                    yield None
        finally:
            for future in pending:
                future.cancel()
            executor.shutdown(wait=False)

    def executor(self) -> Executor:
        return ThreadPoolExecutor(self.threads())

    def threads(self) -> int:
        return cores()

    def call(self, task: Task) -> tuple[Any, ...]:
        return task, self.preferences


class Cluster(Runner):
    """Each worker builds its own preferences. Dask runs the tasks of a lost worker again, on another."""

    def __init__(self, client: Any, patience: float, preferences: Preferences) -> None:
        super().__init__(preferences)
        self.client, self.patience = client, patience
        recipe = zlib.compress(cloudpickle.dumps((preferences.theory, preferences.pool)), 1)
        with _reported():
            self.recipe = client.submit(bytes, recipe, pure=False)  # scattered data would die with its worker
        self.counted, self.staffed, self.count = 0.0, time.monotonic(), 0

    def run(self, task: Task, arguments: Iterable[tuple[Any, ...]]) -> Iterator[Any]:
        with _reported():
            yield from super().run(task, arguments)

    def executor(self) -> Executor:
        return self.client.get_executor(pure=False)

    def threads(self) -> int:
        if (now := time.monotonic()) > self.counted + 1:
            if self.client.status != "running":
                raise ConnectionError
            self.counted, self.count = now, sum(self.client.nthreads().values())
            self.staffed = now if self.count else self.staffed
            if now > self.staffed + self.patience:
                raise UndecidedError(f"the Dask scheduler has had no worker for {self.patience:g} s")
        return max(self.count, 1)

    def call(self, task: Task) -> tuple[Any, ...]:
        return _on_worker, edition(), self.recipe, task


@contextmanager
def connected(scheduler: Any) -> Iterator[Any]:
    """A client for an address. One that is given is left open."""
    if not isinstance(scheduler, str):
        yield scheduler
        return
    from distributed import Client

    logging.disable()  # in our own worker process; Dask's failures come to us as errors
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except Exception as error:
        reason = "nothing answers there" if isinstance(error, OSError) else str(error) or type(error).__name__
        raise InputError(f"cannot reach a Dask scheduler at {scheduler}: {reason}") from None
    with client:
        yield client


@contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except CerteqError:
        raise
    except (OSError, CancelledError):
        raise UndecidedError("the connection to the Dask scheduler was lost") from None
    except Exception as error:
        raise UndecidedError(
            f"the cluster failed ({type(error).__name__}: {error}); "
            "its scheduler and workers need the same Python and certeq as this machine"
        ) from error


@cache
def edition() -> str:
    """What two machines must share to sign pairs alike. Two checkouts may differ under one version."""
    digest = hashlib.sha256()
    for package in ("core", "symbolic", "numeric"):
        folder = Path(str(files(f"certeq.{package}")))
        for name in sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.py")):
            digest.update(f"{name}\n{(folder / name).read_text(encoding='utf-8')}".encode())
    return f"certeq {version('certeq')} (code {digest.hexdigest()[:12]}) with SymPy {version('sympy')}"


def _on_worker(wanted: str, recipe: bytes, task: Task, *arguments: Any) -> Any:
    with _BUILDING:
        preferences = _preferences(wanted, recipe)
    return task(preferences, *arguments)


@lru_cache(maxsize=1)
def _preferences(wanted: str, recipe: bytes) -> Preferences:
    if (found := edition()) != wanted:
        raise InputError(f"a Dask worker has {found}, but this search needs {wanted}")
    return preferences_for(*pickle.loads(zlib.decompress(recipe)))
