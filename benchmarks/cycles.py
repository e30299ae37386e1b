"""The exact search for cycles against float loops that only count each lottery's wins.

Every contestant is a whole process with a warm compile cache. A peer runs as `python cycles.py NAME ARG`.
"""

import json
import os
import subprocess
import sys
import time
from math import comb, log
from pathlib import Path
from typing import NamedTuple

import numpy as np

CERTEQ = str(Path(sys.executable).with_name("certeq"))
STEPS = 20
REGRET = "regret(q=d^3)"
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


def ours(theory, *options):
    return run(CERTEQ, "cycles", theory, *map(str, options), "--json")


def on_grid(theory, top):
    return ours(theory, "--payoffs", f"0..{top}", "--steps", STEPS)


def peer(name, argument):
    return run(sys.executable, __file__, name, str(argument))


def named(theory, each):
    size, way = each.found["lotteries"], each.found["method"]["name"]
    return f"`cycles {theory}`, {size:,} lotteries, by {way} ({each.cpu:.3g} s of CPU, {each.megabytes} MB)"


def against_floats():
    on_grid("rps", 100), peer("numba", 3)
    small, numba = on_grid("rps", 100), peer("numba", 100)
    assert (small.found["cycles"], small.found["ties"]) == (80_197, 302)
    assert small.found["lotteries"] == numba.found["lotteries"]
    yield named("rps", small), "a parallel Numba loop, in floats", small.wall, numba.wall, "half its time"
    yield f"The wins in floats give {numba.found['cycles']:,} cycles for 80,197, since they ignore ties."

    large, sample, start = on_grid("rps", 324), peer("numpy", 60), peer("numpy", 1)
    scale = comb(large.found["lotteries"], 2) / comb(sample.found["lotteries"], 2)
    label = f"blocked NumPy in floats, extrapolated from {sample.found['lotteries']:,} lotteries"
    yield named("rps", large), label, large.wall, scale * (sample.wall - start.wall), "130× faster, in 1.5 GB"


def growth():
    for theory in (REGRET, EQUATION_5):
        on_grid(theory, 56)
        small, large = (on_grid(theory, top) for top in (79, 252))
        yield from ((named(theory, each), "", each.wall, None, "") for each in (small, large))
        times = large.found["lotteries"] / small.found["lotteries"]
        yield f"`{theory}`: the CPU time grows as n^{log(large.cpu / small.cpu, times):.2f}."
    value = on_grid("cpt", 323)
    yield named("cpt", value), "", value.wall, None, "time n log n"
    acts = ours(REGRET, "--states", 3, "--payoffs", "0..35")
    yield named(f"{REGRET} --states 3", acts), "", acts.wall, None, ""


def rows():
    yield from against_floats()
    yield from growth()


if __name__ == "__main__":
    name, argument = sys.argv[1:]
    with np.errstate(all="ignore"):
        wins = {"numpy": wins_by_numpy, "numba": wins_by_numba}[name](*lotteries(int(argument)))
    cycles = comb(len(wins), 3) - sum(comb(w, 2) for w in wins.tolist())
    print(json.dumps({"lotteries": len(wins), "cycles": cycles}))
