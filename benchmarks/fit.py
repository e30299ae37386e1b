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
from certeq.tables.choices import read_choices

DATA = Path(__file__).parents[2] / "shared" / "data"
FILES = ("choices13k/choices.csv", "kahneman-tversky-1979.csv")
CPT = "cpt(u=power(a, l), w=tk(g), w_loss=tk(g))"
RANGES = {"a": "0.1..2", "l": "0.1..10", "g": "0.1..2", "d": "0.1..100000", "eps": "0..1"}
RANGES |= {"shape": "0..10", "scale": "0.1..100000", "start": "-100000..1"}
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


def by_hand(path):
    """Prospect theory on padded arrays, from one good start, with the same number of folds."""
    problems = read_choices(path)
    laws = [sorted(each.branches, reverse=True) for p in problems for each in (p.a, p.b)]
    width = max(map(len, laws))
    x, p = np.array([law + [(0, 0)] * (width - len(law)) for law in laws], float).transpose(2, 0, 1)
    reach = np.clip(np.where(x >= 0, p.cumsum(1), 1 - p.cumsum(1) + p), 0, 1)
    reach[reach > 1 - 1e-12] = 1
    before = np.where(reach - p > 1e-12, reach - p, 0)
    shares, counts = np.array([(problem.share, problem.n) for problem in problems], float).T

    def loss(theta, weights):
        a, aversion, g, sensitivity = theta
        high, low = (q**g / (q**g + (1 - q) ** g) ** (1 / g) for q in (reach, before))
        values = ((high - low) * abs(x) ** a * np.where(x >= 0, 1, -aversion)).sum(1)
        z = sensitivity * (values[::2] - values[1::2])
        return -weights @ (shares * log_expit(z) + (1 - shares) * log_expit(-z))

    bounds = [(0.1, 2), (0.1, 10), (0.1, 2), (0, 10)]
    best = minimize(loss, [0.88, 2.25, 0.61, 0.1], counts, bounds=bounds).x
    for fold in range(10):
        minimize(loss, best, counts * (np.arange(len(counts)) % 10 != fold), bounds=bounds)
    return best


def rows():
    if not (path := DATA / FILES[0]).exists():
        yield "The choices13k problems are absent, so no fit was timed."
        return
    for name, theory in (("expected value", "eu"), ("prospect theory", CPT)):
        start = perf_counter()
        found = cq.fit(theory, path)
        seconds, peer, peers = perf_counter() - start, "", None
        if theory == CPT:
            best = by_hand(path)
            peer, peers = "NumPy for this theory alone, and L-BFGS-B", perf_counter() - start - seconds
            assert abs(best[0] - found.parameters["a"]) < 1e-3
        yield f"Fit {name} to 1,766 problems, with 10 folds", peer, seconds, peers, "20 s"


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
