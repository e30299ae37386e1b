"""The loops that Numba compiles around a generated `sign`, as templates.

`{signed}` stands for the sign of row i against column j. The two loops over chains fill `wins[c, i]` with a
number of chain c's first members that row i certainly beats, and set `unsure[c, i]` unless it certainly loses
to the rest. Both are free of branches on the sign, which no processor could predict.
"""

from typing import NamedTuple

PREAMBLE = """\
from math import *
from math import pow as power

import numpy as np
from numba import njit, uint64
from numba import uint32 as index


@njit(inline="always")
def where(condition, then, otherwise):
    return then if condition else otherwise


@njit(error_model="numpy", forceinline=True)
"""


class Loop(NamedTuple):
    signature: str
    source: str


BLOCK = Loop(
    "(f8[:, ::1], f8[:, ::1], f8[:, ::1], i1[:, ::1])",
    """
def loop(a, b, t, out):
    {tables}
    for i in range(out.shape[0]):
        {row}
        for j in range(out.shape[1]):
            out[i, j] = {signed}
""",
)

_CHAINS = "(f8[::1], f8[::1], f8[:, ::1], i8[::1], i8[::1], i2[:, ::1], b1[:, ::1])"

# Up the rows at a loss, and up the columns at a win. Each step waits for the last, so walks run side by side.
WALK = Loop(
    _CHAINS,
    """
def loop(a, b, t, rows, columns, wins, unsure):
    {tables}
    lanes, signs = np.zeros((6, 32), np.uint64), np.zeros(32, np.int64)
    row, column, last_row, first_column, last_column, chain = (
        lanes[0], lanes[1], lanes[2], lanes[3], lanes[4], lanes[5]
    )
    busy = begun = 0
    while True:
        while busy < 32 and begun < (len(rows) - 1) * (len(columns) - 1):
            r, c = divmod(begun, len(columns) - 1)
            row[busy], last_row[busy], chain[busy] = rows[r], rows[r + 1], c
            column[busy], first_column[busy], last_column[busy] = columns[c], columns[c], columns[c + 1]
            busy, begun = busy + 1, begun + 1
        if not busy:
            return
        ended = False
        while not ended:
            for lane in range(busy):
                i, j = row[lane], column[lane]
                signs[lane] = {signed}
            for lane in range(busy):
                wins[chain[lane], row[lane]] = column[lane] - first_column[lane]
                unsure[chain[lane], row[lane]] = signs[lane] != -1
            for lane in range(busy):
                row[lane] += uint64(signs[lane] != 1)
                column[lane] += uint64(signs[lane] == 1)
                ended |= (row[lane] == last_row[lane]) | (column[lane] == last_column[lane])
        for lane in range(busy - 1, -1, -1):
            if row[lane] == last_row[lane] or column[lane] == last_column[lane]:
                for i in range(row[lane], last_row[lane]):
                    wins[chain[lane], i] = last_column[lane] - first_column[lane]
                    unsure[chain[lane], i] = False
                busy -= 1
                for k in range(6):
                    lanes[k, lane] = lanes[k, busy]
""",
)

# For rows that are too few to follow each other closely.
BISECTION = Loop(
    _CHAINS,
    """
def loop(a, b, t, rows, columns, wins, unsure):
    {tables}
    for c in range(len(columns) - 1):
        won, length, step = wins[c], columns[c + 1] - columns[c], 1
        while 2 * step <= length:
            step *= 2
        won[:] = 0
        while step:
            for i in range(uint64(len(won))):
                reach = min(won[i] + step, length)
                j = uint64(columns[c] + reach - 1)
                won[i] += (reach - won[i]) * ({signed} == 1)
            step //= 2
        for i in range(uint64(len(won))):
            j = uint64(columns[c] + min(won[i], length - 1))
            unsure[c, i] = (won[i] < length) & ({signed} != -1)
""",
)
