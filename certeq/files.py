"""Reading a user's file as text, and writing one whole or not at all."""

import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from certeq.core.errors import InputError


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None


def read_text(path: str | os.PathLike[str]) -> str:
    """As editors and Excel save it: UTF-8, UTF-16 with its byte-order mark, or Windows-1252."""
    from bs4.dammit import UnicodeDammit

    data = read_bytes(path) or b"\n"  # it logs a complaint about no bytes at all
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def check_destination(path: str | os.PathLike[str], inputs: Iterable[Any] = ()) -> None:
    """Refuse now what could not be written after the work."""
    with _draft(path, inputs) as draft:
        draft.touch()


@contextmanager
def replacing(path: str | os.PathLike[str], inputs: Iterable[Any] = ()) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only once it is complete."""
    with _draft(path, inputs) as draft:
        yield draft
        if (target := Path(path).resolve()).exists():
            shutil.copymode(target, draft)
        draft.replace(target)


@contextmanager
def _draft(path: str | os.PathLike[str], inputs: Iterable[Any]) -> Iterator[Path]:
    target = Path(os.path.realpath(path))
    try:
        if not target.parent.is_dir():
            raise InputError(f"cannot write {path}: its folder is missing")
        if os.path.exists(path):
            _check_replaceable(Path(path), inputs)
        with TemporaryDirectory(dir=target.parent, prefix=".certeq-") as folder:
            yield Path(folder) / Path(path).name
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None


def _check_replaceable(path: Path, inputs: Iterable[Any]) -> None:
    if not path.is_file():
        raise InputError(f"cannot write {path}: it is {'a folder' if path.is_dir() else 'no ordinary file'}")
    for source in inputs:
        if isinstance(source, str | os.PathLike) and os.path.exists(source) and path.samefile(source):
            raise InputError(f"{path} is an input, and would be overwritten; choose another name")
    if not path.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH):
        raise InputError(f"cannot write {path}: it is read-only")
    path.open("r+b").close()  # it may be another user's, or open in Excel
