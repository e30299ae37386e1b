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
    won, doubted, lanes = wins.ravel(), unsure.ravel(), np.zeros((6, 8), np.uint64)
    row, last_row, offset = lanes[0], lanes[1], lanes[2]
    column, first_column, last_column = lanes[3], lanes[4], lanes[5]
    busy = begun = 0
    while True:
        while busy < 8 and begun < (len(rows) - 1) * (len(columns) - 1):
            r, c = divmod(begun, len(columns) - 1)
            row[busy], last_row[busy], offset[busy] = rows[r], rows[r + 1], c * rows[-1]
            column[busy], first_column[busy], last_column[busy] = columns[c], columns[c], columns[c + 1]
            busy, begun = busy + 1, begun + 1
        if not busy:
            return
        ended = False
        while not ended:
            for lane in range(uint64(busy)):
                i, j = row[lane], column[lane]
                found, place = {signed}, uint64(offset[lane] + i)
                won[place], doubted[place] = j - first_column[lane], found != -1
                i, j = uint64(i + uint64(found != 1)), uint64(j + uint64(found == 1))
                row[lane], column[lane] = i, j
                ended |= (i == last_row[lane]) | (j == last_column[lane])
        for lane in range(busy - 1, -1, -1):
            if row[lane] == last_row[lane] or column[lane] == last_column[lane]:
                for place in range(offset[lane] + row[lane], offset[lane] + last_row[lane]):
                    won[place], doubted[place] = last_column[lane] - first_column[lane], False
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
