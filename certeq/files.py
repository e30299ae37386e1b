"""Reading a user's file as text, and writing one whole or not at all."""

import os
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
    target = Path(path)
    if target.is_dir() or not target.parent.is_dir():
        raise InputError(
            f"cannot write {path}: {'it is a folder' if target.is_dir() else 'its folder is missing'}"
        )
    sources = [
        source for source in inputs if isinstance(source, str | os.PathLike) and os.path.exists(source)
    ]
    if target.exists() and any(map(target.samefile, sources)):
        raise InputError(f"{path} is an input, and would be overwritten; choose another name")


@contextmanager
def replacing(path: str | os.PathLike[str], inputs: Iterable[Any] = ()) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only once it is complete."""
    check_destination(path, inputs)
    target = Path(path).resolve()
    try:
        with TemporaryDirectory(dir=target.parent, prefix=".certeq-") as folder:
            yield (draft := Path(folder) / Path(path).name)
            draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None
