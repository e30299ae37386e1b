"""Numba's compiled code, kept between runs in the user's cache folder.

Numba would run a damaged file, and crash. So each function has a folder with a checksum, and a folder that
does not match is built again.
"""

import hashlib
import os
import shutil
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

_COMPILING = threading.Lock()
# No fastmath: it would void the error bounds. Without the interpreter's lock, threads run in parallel.
_OPTIONS = {"nogil": True, "error_model": "numpy"}


def cache_folder() -> Path:
    chosen = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
    usual = "Library/Caches" if sys.platform == "darwin" else ".cache"
    return Path(chosen or Path.home() / usual) / "certeq"


@cache
def compiled(function: Callable[..., Any], signature: Any) -> Callable[..., Any]:
    return _compiled(function, signature, function.__name__, "")


def compiled_source(source: str, name: str, signature: str) -> Callable[..., Any]:
    """A function of a generated module. Numba caches only what has a file, so the source gets one."""
    key = f"certeq_{name}_{hashlib.sha256(source.encode()).hexdigest()[:32]}"
    module = sys.modules[key] = ModuleType(key)
    exec(compile(source, cache_folder() / key / "source.py", "exec"), vars(module))
    return _compiled(getattr(module, name), signature, key, source)


def _compiled(function: Callable[..., Any], signature: Any, key: str, source: str) -> Callable[..., Any]:
    from numba import njit

    with _COMPILING:
        try:
            with _caching(cache_folder() / key, source):
                return njit(signature, cache=True, **_OPTIONS)(function)
        except Exception:  # a cache that cannot be written costs only time
            return njit(signature, **_OPTIONS)(function)


@contextmanager
def _caching(folder: Path, source: str) -> Iterator[None]:
    from numba import config

    record, before = folder / "checksum", _checksum(folder)
    if not record.is_file() or record.read_bytes() != before:
        if folder.exists():
            shutil.rmtree(folder)
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir()
        (folder / "source.py").write_text(source, encoding="utf-8")
    usual, config.CACHE_DIR = config.CACHE_DIR, str(folder)
    try:
        yield
    finally:
        config.CACHE_DIR = usual
    if (after := _checksum(folder)) != before or not record.is_file():
        record.write_bytes(after)


def _checksum(folder: Path) -> bytes:
    contents = (path.read_bytes() for path in sorted(folder.rglob("*.*")) if path.is_file())
    return hashlib.sha256(b"".join(contents)).digest()
