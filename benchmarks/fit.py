"""The time of a fit, against SciPy on a likelihood written for one theory; and the tables of docs/fit.md.

The tables take several minutes: `python benchmarks/fit.py FOLDER`, where FOLDER holds the choices.
"""

import sys
from pathlib import Path
from time import perf_counter

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_expit

import certeq as cq
from certeq.tables.choices import by_subject, read_responses

DATA = Path(__file__).parents[2] / "shared" / "data"
FILES = ("choices13k/choices.csv", "kahneman-tversky-1979.csv")
CPT = "cpt(u=power(a, l), w=tk(g), w_loss=tk(g))"
RANGES = {"a": "0.1..2", "l": "0.1..10", "g": "0.1..2", "d": "0.1..100000", "eps": "0..1"}
RANGES |= {"shape": "0..10", "scale": "0.1..100000", "start": "-100000..1"}
PERSONAL = {"a": (0.05, 2), "l": (0.05, 10), "g": (0.28, 2), "h": (0.28, 2)}
MODELS = (
    ("eu", "logit"),
    ("eu(u=power(a, l))", "logit"),
    (CPT, "logit"),
    ("rps(phi=exp(s/d))", "share"),
    ("rps(u=power(a, l), phi=exp(s/d))", "share"),
    ("rps(u=power(a, l), phi=exp(s/d))", "logit"),
    ("magnitude(gamma=normal(0.65, 0.2), epsilon=eps)", "share"),
    ("magnitude(gamma=g)", "logit"),
    ("magnitude(psi=pareto(shape, scale, start), gamma=g)", "logit"),
)


def likelihood(responses):
    """Prospect theory on padded arrays. Without h, losses are weighted as gains are."""
    laws = [sorted(each.branches, reverse=True) for row in responses for each in row.lotteries]
    width = max(map(len, laws))
    x, p = np.array([law + [(0, 0)] * (width - len(law)) for law in laws], float).transpose(2, 0, 1)
    reach = np.clip(np.where(x >= 0, p.cumsum(1), 1 - p.cumsum(1) + p), 0, 1)
    reach[reach > 1 - 1e-12] = 1
    before = np.where(reach - p > 1e-12, reach - p, 0)
    shares, counts = np.array([(row.observed, row.n) for row in responses], float).T

    def loss(theta, kept=1):
        sensitivity, a, aversion, g, *h = theta
        g = np.where(x >= 0, g, *h) if h else g
        high, low = (q**g / (q**g + (1 - q) ** g) ** (1 / g) for q in (reach, before))
        values = ((high - low) * abs(x) ** a * np.where(x >= 0, 1, -aversion)).sum(1)
        z = sensitivity * (values[::2] - values[1::2])
        return -(counts * kept) @ (shares * log_expit(z) + (1 - shares) * log_expit(-z))

    return loss


def pooled_by_hand(path):
    """The whole table and each fold start from Tversky and Kahneman's estimates, so that nothing leaks."""
    loss = likelihood(responses := read_responses(path))
    start, bounds = [0.1, 0.88, 2.25, 0.61], [(0, 10), (0.1, 2), (0.1, 10), (0.1, 2)]
    for fold in range(10):
        minimize(loss, start, np.arange(len(responses)) % 10 != fold, bounds=bounds)
    return minimize(loss, start, bounds=bounds).x


def people_by_hand(table):
    """Each person's best log likelihood from several starts, since one seldom finds the best peak."""
    starts = [[0.1, 0.8, 1.5, g, h] for g in (0.5, 1.8) for h in (0.5, 1.8)]
    for responses in by_subject(read_responses(table)).values():
        loss = likelihood(responses)
        yield -min(minimize(loss, start, bounds=[(0, 100), *PERSONAL.values()]).fun for start in starts)


def timed(work):
    start = perf_counter()
    return work(), perf_counter() - start


def rows():
    if not (path := DATA / FILES[0]).exists():
        yield "The choices are absent, so no fit was timed."
        return
    peer = "NumPy for this theory alone, and L-BFGS-B"
    (found, ours), (best, peers) = timed(lambda: cq.fit(CPT, path)), timed(lambda: pooled_by_hand(path))
    assert abs(best[1] - found.parameters["a"]) < 1e-3
    yield "Fit prospect theory to 1,766 problems, with 10 folds", peer, ours, peers, "its time"

    columns = {"A": "(o1, p1; o2, p2)", "B": "(o3, p3; o4, p4)", "choice": "decision = 1"}
    table = cq.table(DATA / "gloeckner-pachur-2012.csv", **columns)
    theory = "cpt(u=power(a, l), w=tk(g), w_loss=tk(h))"
    found, ours = timed(lambda: cq.fit(theory, table, PERSONAL, by="subject"))
    peaks, peers = timed(lambda: list(people_by_hand(table)))
    assert all(fit.log_likelihood > peak - 1e-3 for fit, peak in zip(found.fits, peaks, strict=True))
    yield "Fit prospect theory to each of 64 people", f"{peer}, from four starts", ours, peers, "30 s"


def table(path):
    yield "| Theory | Rule | Estimates | Log likelihood | Squared error | Held out |\n" + "| --- " * 6 + "|"
    for theory, rule in MODELS:
        free = {symbol: RANGES[symbol.name] for symbol in cq.theory(theory).free_symbols}
        found = cq.fit(theory, path, free, rule=rule, timeout=600)
        marks = {name: "†" * (error is None) for name, error in found.standard_errors.items()}
        estimates = ", ".join(f"{n} {round(v, 6):.3g}{marks[n]}" for n, v in found.parameters.items())
        scores = f"{found.log_likelihood:.1f} | {found.mse:.4f} | {found.held_out_mse:.4f}"
        yield f"| `{theory}` | {rule} | {estimates} | {scores} |"


if __name__ == "__main__":
    for file in FILES:
        print(f"\n{file}\n")
        for line in table(Path(sys.argv[1] if sys.argv[1:] else DATA) / file):
            print(line, flush=True)
