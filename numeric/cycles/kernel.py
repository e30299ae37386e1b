"""Generated code, run over a block of pairs: by NumPy, or for a large search by Numba.

The code reads columns a0, a1, … of the first lottery, b0, b1, … of the second, and tables t0, t1, ….
"""

import re
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from certeq.core.functions import KNOWN
from certeq.numeric.compilation import compiled_source
from certeq.numeric.cycles.pool import Indices

OPEN = 2  # in a table of signs: not decided
_LONGEST = 4_000  # lines that Numba compiles in good time
_COMPILING = threading.Lock()

_MODULE = """\
from math import *
from math import pow as power

from numba import njit
from numba import uint32 as index


@njit(inline="always")
def where(condition, then, otherwise):
    return then if condition else otherwise


@njit(error_model="numpy", forceinline=True)
{sign}


def signs(a, b, t, out):
    for i in range(out.shape[0]):
        {loads}
        for j in range(out.shape[1]):
            out[i, j] = sign({arguments})
"""


@dataclass(frozen=True, eq=False)
class Kernel:
    source: str
    first: Indices  # a row for each column that the code reads
    second: Indices
    tables: Indices

    @classmethod
    def of(cls, lines: list[str], arrays: Mapping[str, Indices]) -> "Kernel":
        used = set(re.findall(r"\w+", " ".join(lines)))
        kinds = [[name for name in arrays if name[0] == kind and name in used] for kind in "abt"]
        source = "\n    ".join([f"def sign({', '.join(name for kind in kinds for name in kind)}):", *lines])
        return cls(
            source, *(np.array([arrays[name] for name in kind] or np.zeros((0, 0)), float) for kind in kinds)
        )

    def signs(self, rows: Indices, columns: Indices, *, compiled: bool) -> Indices:
        out = np.empty((len(rows), len(columns)), np.int8)
        a = self.first.take(rows, axis=1) if len(self.first) else self.first
        b = self.second.take(columns, axis=1) if len(self.second) else self.second
        lines = self.source.count("\n")
        if compiled and lines < _LONGEST:
            with _COMPILING:
                loop = _compiled(self.source, len(a), len(b), len(self.tables))
            loop(a, b, self.tables, out)
            return out
        size = min(1 << 14, (1 << 24) // lines + 1)  # pairs at a time, so that the temporaries stay small
        height = max(1, size // max(len(columns), 1))
        with np.errstate(all="ignore"):
            for i in range(0, len(rows), height):
                for j in range(0, len(columns), size):
                    block = vectorised(self.source)(
                        *a[:, i : i + height, None], *b[:, j : j + size], *self.tables
                    )
                    out[i : i + height, j : j + size] = block
        return out


@cache
def vectorised(source: str) -> Callable[..., Any]:
    names = {name: getattr(np, name) for name in ("sqrt", "power", "where", "inf", "nan")}
    names |= {head.__name__: known.floats for head, known in KNOWN.items()}
    names["index"] = lambda place: place.astype(np.intp)
    exec(source, names)
    return names["sign"]


@cache
def _compiled(sign: str, first: int, second: int, tables: int) -> Callable[..., None]:
    loads = [f"a{k} = a[{k}, i]" for k in range(first)] + [f"t{k} = t[{k}]" for k in range(tables)]
    arguments = [load.split()[0] for load in loads]
    arguments[first:first] = (f"b[{k}, j]" for k in range(second))
    source = _MODULE.format(sign=sign, loads="; ".join(loads) or "pass", arguments=", ".join(arguments))
    return compiled_source(source, "signs", "void(f8[:, ::1], f8[:, ::1], f8[:, ::1], i1[:, ::1])")
