"""The exact search for cycles against float loops that only count each lottery's wins.

Every contestant is a whole process with a warm compile cache. A peer runs as `python cycles.py NAME TOP`.
"""

import json
import os
import subprocess
import sys
import time
from math import comb
from pathlib import Path
from typing import NamedTuple

import numpy as np

CERTEQ = str(Path(sys.executable).with_name("certeq"))
STEPS = 20
EQUATION_5 = "theory(margin=E[E[X]/(E[X] + E[Y] + Y)] - E[E[Y]/(E[X] + E[Y] + X)])"


def lotteries(top):
    """The columns high, low, chance of high, and mean. Sure 0, where equation (5) is 0/0, comes first."""
    high, low = (np.repeat(each, STEPS - 1) for each in np.tril_indices(top + 1, -1))
    chance, sure = np.resize(np.arange(1, STEPS) / STEPS, len(high)), np.arange(top + 1.0)
    x, y, p = np.r_[sure, high], np.r_[sure, low], np.r_[np.ones(top + 1), chance]
    return x, y, p, p * x + (1 - p) * y


def wins_by_numpy(x, y, p, mean):
    """In blocks that fit the cache, on one thread, each pair once."""
    wins, q = np.zeros(len(x), np.int64), 1 - p
    for top in range(0, len(x), 16):
        for left in range(0, top + 1, 1024):
            i, j = (slice(top, top + 16), None), slice(left, min(left + 1024, top + 16))
            total = mean[i] + mean[j]
            alpha = mean[j] * (p[i] / (total + x[i]) + q[i] / (total + y[i]))
            beta = mean[i] * (p[j] / (total + x[j]) + q[j] / (total + y[j]))
            first, second = alpha < beta, alpha > beta
            if j.stop > top:
                first, second = np.tril(first, top - left - 1), np.tril(second, top - left - 1)
            wins[i[0]] += first.sum(1)
            wins[j] += second.sum(0)
    return wins


def wins_by_numba(*columns):
    import numba

    globals()["prange"] = numba.prange
    return numba.njit(parallel=True, error_model="numpy", cache=True)(all_ordered_pairs)(*columns)


def all_ordered_pairs(x, y, p, mean):
    wins = np.zeros(len(x), np.int64)
    for i in prange(len(x)):  # noqa: F821
        count = 0
        for j in range(len(x)):
            total = mean[i] + mean[j]
            alpha = mean[j] * (p[i] / (total + x[i]) + (1 - p[i]) / (total + y[i]))
            beta = mean[i] * (p[j] / (total + x[j]) + (1 - p[j]) / (total + y[j]))
            count += alpha < beta
        wins[i] = count
    return wins


class Run(NamedTuple):
    wall: float
    cpu: float
    megabytes: int  # the peak of the largest process
    found: dict


def run(*command):
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        found = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    megabytes = usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10)
    return Run(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes, found)


def ours(theory, top):
    return run(CERTEQ, "cycles", theory, "--payoffs", f"0..{top}", "--steps", str(STEPS), "--json")


def peer(name, top):
    return run(sys.executable, __file__, name, str(top))


def rows():
    for theory in ("rps", EQUATION_5):
        ours(theory, 100)
    peer("numba", 3)

    work, rps = "`cycles rps --payoffs 0..100 --steps 20`", ours("rps", 100)
    numpy, numba, own = peer("numpy", 100), peer("numba", 100), ours(EQUATION_5, 100)
    assert rps.found["lotteries"] == numpy.found["lotteries"] == numba.found["lotteries"]
    assert all((each.found["cycles"], each.found["ties"]) == (80_197, 302) for each in (rps, own))
    for name, first, label, second, target in (
        (work, rps, "blocked NumPy, counting wins in floats", numpy, "3× faster"),
        (work, rps, "a parallel Numba loop over ordered pairs, in floats", numba, "at most 1.5× its time"),
        ("The same for equation (5) as `theory(margin=…)`", own, "`rps`", rps, "at most 1.5× its time"),
    ):
        yield name, label, first.wall, second.wall, target
        yield f"{name}, CPU time", label, first.cpu, second.cpu, ""
    yield (
        f"certeq counts {rps.found['cycles']:,} cycles, with {rps.megabytes} MB in its largest process "
        "(the target is under 1 GB). "
        f"The wins in floats would give {numpy.found['cycles']:,}, since they ignore ties."
    )

    for theory, small, top, growth in (
        ("rps", rps, 179, "ten times the pairs; time n², memory n"),
        ("cpt", ours("cpt", 100), 323, "ten times the lotteries; time n log n, memory n"),
    ):
        for each, target in (small, ""), (ours(theory, top), growth):
            work = f"`cycles {theory}`, {each.found['lotteries']:,} lotteries"
            yield f"{work} ({each.cpu:.3g} s of CPU, {each.megabytes} MB)", "", each.wall, None, target


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        wins = {"numpy": wins_by_numpy, "numba": wins_by_numba}[sys.argv[1]](*lotteries(int(sys.argv[2])))
    cycles = comb(len(wins), 3) - sum(comb(w, 2) for w in wins.tolist())
    print(json.dumps({"lotteries": len(wins), "cycles": cycles}))
