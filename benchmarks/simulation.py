"""The simulator against a loop written for one theory, and the chain's solvers against SciPy's sparse LU."""

from itertools import product
from time import process_time

import numba
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

import certeq as cq
from certeq.numeric.chains import shares as chain
from certeq.numeric.chains import simulation

ROUNDS = 50_000_000
SURE, GAMBLE = cq.lottery(100), cq.lottery("(200, 1/2; 0)")


def timed(function, *args):
    start = process_time()
    result = function(*args)
    return process_time() - start, result


@numba.njit
def by_hand(k, rounds, random):
    """Sure 100 against (200, 1/2; 0) under the ratio rule, with running sums in integers."""
    paid, total, sures, gambles, plays, place = np.full(k, -1), 0, 0, 0, 0, 0
    for _ in range(rounds):
        first, second = 100 + 100 * (sures > 0), 100 + total / max(gambles, 1)
        old = paid[place]
        if old == 100:
            sures -= 1
        elif old >= 0:
            gambles, total = gambles - 1, total - old
        if random.random() * (first + second) < first:
            new, sures, plays = 100, sures + 1, plays + 1
        else:
            new = 200 * (random.random() < 0.5)
            gambles, total = gambles + 1, total + new
        paid[place] = new
        place = place + 1 if place + 1 < k else 0
    return plays / rounds


def ours(theory, rounds):
    *_, estimate = simulation.simulate(cq.theory(theory), SURE, GAMBLE, rounds, 0)
    return estimate


def by_sparse_matrix(k):
    windows = np.array(list(product(range(3), repeat=k)))
    sure, won = (windows == 0).sum(1), (windows == 1).sum(1)
    first, second = 100 + 100 * (sure > 0), 100 + 200 * won / np.maximum(k - sure, 1)
    chances = np.column_stack([first, second / 2, second / 2]) / (first + second)[:, None]
    n = len(windows)
    moves = sparse.csc_array((chances.ravel(), (np.arange(3 * n) % n, np.arange(3 * n) // 3)))
    law = np.append(1, spsolve((sparse.eye_array(n) - moves).tocsc()[1:, 1:], moves[1:, [0]].toarray()))
    return law[windows[:, -1] == 0].sum() / law.sum()


def rows():
    by_hand(1, 10, np.random.default_rng(0))
    for arguments in ("k=1", "k=10", "k=1000", "k=1000000", "k=1000, phi=exp(s/100)"):
        theory = f"rps({arguments})"
        ours(theory, 10)
        seconds, estimate = timed(ours, theory, ROUNDS)
        work, target = f"Simulate 50 million rounds of `{theory}`", "1.3× its time"
        if "phi" in arguments:
            yield work, "", seconds, None, ""
        else:
            peers, share = timed(by_hand, cq.theory(theory).memory, ROUNDS, np.random.default_rng(0))
            assert abs(share - estimate.share) < 1e-3
            yield work, "a Numba loop for this pair alone, with no interval", seconds, peers, target

    for k, exact in ((1, 9 / 17), (3, 3093986365582 / 5813522771047)):
        runs = (simulation.simulate(cq.theory(f"rps(k={k})"), SURE, GAMBLE, 10**5, s) for s in range(1000))
        covered = sum(low < exact < high for low, high in ([*run][-1].interval for run in runs))
        yield f"At k = {k}, the 99% interval held the exact share in {covered} of 1,000 runs."

    chain.share(cq.theory("rps(k=7)"), SURE, GAMBLE)
    for k in (6, 9, 12):
        seconds, share = timed(chain.share, cq.theory(f"rps(k={k})"), SURE, GAMBLE)
        work = f"The {'exact' if share.exact else 'certified'} share for k = {k} ({3**k:,} states)"
        if k == 9:
            peers, estimate = timed(by_sparse_matrix, k)
            assert abs(estimate - float(share)) < 1e-10
            yield work, "SciPy's sparse LU, with no error bound", seconds, peers, ""
        else:
            yield work, "", seconds, None, ""
