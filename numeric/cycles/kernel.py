"""Generated code, run over a block of pairs: by NumPy, or for a large search by Numba.

The code reads columns a0, a1, … of the first lottery, b0, b1, … of the second, and tables t0, t1, ….
"""

import re
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from math import log2
from typing import Any

import numpy as np

from certeq.core.functions import KNOWN
from certeq.numeric.compilation import compiled_source
from certeq.numeric.cycles import loops
from certeq.numeric.cycles.pool import Indices

OPEN = 2  # in a table of signs: not decided
_LONGEST = 4_000  # lines that Numba compiles in good time
_COMPILING = threading.Lock()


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

    @property
    def compiles(self) -> bool:
        return self.source.count("\n") < _LONGEST

    def signs(self, rows: Indices, columns: Indices, *, compiled: bool) -> Indices:
        out = np.empty((len(rows), len(columns)), np.int8)
        a, b = self._operands(rows, columns)
        if compiled and self.compiles:
            self._compiled(loops.BLOCK)(a, b, self.tables, out)
            return out
        lines = self.source.count("\n")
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

    def paired(self, rows: Indices, columns: Indices) -> Indices:
        """Each row against the column in the same place."""
        a, b = self._operands(rows, columns)
        with np.errstate(all="ignore"):
            return np.full(len(rows), vectorised(self.source)(*a, *b, *self.tables), np.int8)

    def wins(
        self, rows: Indices, row_starts: Indices, columns: Indices, column_starts: Indices
    ) -> tuple[Indices, Indices]:
        """Between chains, for a monotone margin: `wins` and `unsure`, as in `loops`."""
        shape = len(column_starts) - 1, len(rows)
        steps = shape[0] * len(rows) + (len(row_starts) - 1) * len(columns)
        probes = shape[0] * len(rows) * (1 + log2(len(columns) / shape[0]))
        wins, unsure = np.empty(shape, np.int16), np.empty(shape, bool)
        a, b = (each.T.ravel() for each in self._operands(rows, columns))
        loop = self._compiled(loops.WALK if steps < probes else loops.BISECTION)
        loop(a, b, self.tables, row_starts, column_starts, wins, unsure)
        return wins, unsure

    def _operands(self, rows: Indices, columns: Indices) -> tuple[Indices, Indices]:
        a = self.first.take(rows, axis=1) if len(self.first) else self.first
        return a, self.second.take(columns, axis=1) if len(self.second) else self.second

    def _compiled(self, loop: loops.Loop) -> Callable[..., None]:
        with _COMPILING:
            return _compiled(loop, self.source, len(self.first), len(self.second), len(self.tables))


@cache
def vectorised(source: str) -> Callable[..., Any]:
    names = {name: getattr(np, name) for name in ("sqrt", "power", "where", "inf", "nan")}
    names |= {head.__name__: known.floats for head, known in KNOWN.items()}
    names["index"] = lambda place: place.astype(np.intp)
    exec(source, names)
    return names["sign"]


@cache
def _compiled(loop: loops.Loop, sign: str, first: int, second: int, tables: int) -> Callable[..., None]:
    """A block has a row of numbers for each operand. Chains, which are read out of order, have one list."""
    if loop is loops.BLOCK:
        operands = [f"a{k}" for k in range(first)] + [f"b[{k}, j]" for k in range(second)]
    else:
        sides = (("a", "i", first), ("b", "j", second))
        operands = [f"{x}[uint64({i} * uint64({n}) + uint64({k}))]" for x, i, n in sides for k in range(n)]
    source = loop.source.format(
        tables="; ".join(f"t{k} = t[{k}]" for k in range(tables)),
        row="; ".join(f"a{k} = a[{k}, i]" for k in range(first)),
        signed=f"sign({', '.join([*operands, *(f't{k}' for k in range(tables))])})",
    )
    return compiled_source(f"{loops.PREAMBLE}{sign}\n\n{source}", "loop", loop.signature)
