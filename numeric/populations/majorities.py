"""A population's majorities on many pairs at once: certified for a search, and estimated for a fit.

The traits are cut at fixed quantiles. On each cell a lottery's value is a line with a bounded error, so
floats show who prefers what. The cells crowd about the median, where close votes are decided.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
import sympy as sp
from flint import arb, ctx
from numpy.typing import NDArray
from scipy import stats

from certeq.core.balls import Box, join
from certeq.core.sign import Point
from certeq.numeric.analysis.taylor import Expansion
from certeq.numeric.populations import population
from certeq.numeric.populations.thresholds import TraitInterval, expansion, terms
from certeq.symbolic.lotteries.distributions import Continuous
from certeq.symbolic.lotteries.lottery import Finite, Lottery, decided_sign
from certeq.symbolic.lotteries.shapes import ranked, values
from certeq.symbolic.terms.formula import Formula
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.lambdified import lambdified
from certeq.symbolic.theories.population import TRAIT, Population

Floats = NDArray[np.float64]
UNDECIDED = 2  # in a table of preferences
_ROUNDING = 2.0**-48  # relative; it covers the few float operations on a line
_BLOCK = 1 << 12  # pairs
_CUTS = stats.norm.cdf(4.5 * np.linspace(-1, 1, 41) ** 3)  # as parts of the population
_NODES = stats.norm.cdf(np.linspace(-4.5, 4.5, 61))
_LAWS: dict[str, Callable[..., Any]] = {
    "normal": stats.norm,
    "uniform": lambda a, b: stats.uniform(a, b - a),
    "lognormal": lambda mu, sigma: stats.lognorm(sigma, scale=np.exp(mu)),
    "exponential": lambda rate: stats.expon(scale=1 / rate),
    "lomax": lambda shape, scale: stats.lomax(shape, scale=scale),
}


class PopulationTournament:
    """Preferences among many lotteries: by the lines where they decide, and otherwise pair by pair."""

    def __init__(self, theory: Population, lotteries: Sequence[Finite]) -> None:
        self.theory, self.lotteries = theory, lotteries
        population.check_law(theory.law)
        member = theory.member(TRAIT)
        with ctx.workprec(96):
            spans, masses = zip(*_cells(theory.law), strict=True)
            self.masses = np.nan_to_num([float(mass.lower()) for mass in masses])
            self.lines = np.full((3, len(lotteries), len(spans)), np.nan)
            cells = [(s.rad(), *(expansion(TRAIT, at, 2) for at in (s.mid(), s))) for s in spans]
            for i, lottery in enumerate(map(ranked, lotteries) if margins.has_value(member) else ()):
                formula, given = margins.shape_value(member, lottery.shape), values(lottery, "a")
                formula.check(Point(given | {TRAIT: sp.S.One}))
                value = Formula(formula.expr).at(given).expr
                self.lines[:, i] = np.transpose([_line(value, *cell) for cell in cells])

    def preferences(self, first: NDArray[np.intp], second: NDArray[np.intp]) -> NDArray[np.int8]:
        """For each pair of indices: 1, -1, 0 for a tie, or `UNDECIDED`."""
        signs = np.zeros(len(first), np.int8)
        for block in (slice(start, start + _BLOCK) for start in range(0, len(first), _BLOCK)):
            a, b = self.lines[:, first[block]], self.lines[:, second[block]]
            with np.errstate(all="ignore"):
                gap, doubt = a[0] - b[0], abs(a[1] - b[1]) + a[2] + b[2]
                ayes, noes = ((votes * self.masses).sum(1) for votes in (gap > doubt, gap < -doubt))
            signs[block] = (ayes > 0.5 + 1e-9).astype(np.int8) - (noes > 0.5 + 1e-9)
        for pair in np.flatnonzero((signs == 0) & (first != second)):
            sign = population.preference(
                self.theory, self.lotteries[first[pair]], self.lotteries[second[pair]]
            )
            signs[pair] = UNDECIDED if sign is None else sign
        return signs


def estimated_lead(
    law: Lottery, parameters: Mapping[sp.Symbol, float], member_margins: Callable[[Floats], Floats]
) -> Floats:
    """In floats. `member_margins` takes a column of traits, and gives a row of margins for each."""
    if not isinstance(law, Continuous):
        traits, chances = (_floats(part, parameters) for part in (law.payoffs, law.probabilities))
        votes = np.sign(member_margins(traits[traits > 0, None]))
        return chances[traits > 0] @ votes / chances[traits > 0].sum()
    frozen, traits = _nodes(law.family, *_floats(law.parameters, parameters))
    gaps = member_margins(traits)
    votes = np.sign(gaps)
    # Each change of vote is placed by interpolation, which keeps the lead smooth in the parameters.
    node, pair = np.nonzero(votes[1:] * votes[:-1] < 1)
    before, after = gaps[node, pair], gaps[node + 1, pair]
    part = np.divide(before, before - after, out=np.zeros(len(node)), where=before != after)
    thresholds = traits[node, 0] + part * (traits[node + 1, 0] - traits[node, 0])
    swings = (np.sign(after) - np.sign(before)) * frozen.sf(thresholds) / frozen.sf(0)
    return votes[0] + np.bincount(pair, swings, gaps.shape[1]) + 0 * votes.sum(0)  # NaN stays NaN


@lru_cache(maxsize=1024)  # SciPy takes longer to set up a law than we take to poll it
def _nodes(family: str, *parameters: float) -> tuple[Any, Floats]:
    frozen = _LAWS[family](*parameters)
    return frozen, _quantiles(frozen, _NODES)[:, None]


_generated = lru_cache(maxsize=256)(lambdified)


def _floats(exprs: Sequence[sp.Expr], parameters: Mapping[sp.Symbol, float]) -> Floats:
    return np.array([_generated(Formula(expr), tuple(parameters))(*parameters.values()) for expr in exprs])


def _quantiles(frozen: Any, levels: Floats) -> Floats:
    """Of a law that is cut at 0."""
    return frozen.isf(frozen.sf(0) * (1 - levels))


def _cells(law: Lottery) -> list[tuple[arb, arb]]:
    """Balls of traits, each with a part of the population that lies in it and is counted nowhere else."""
    if not isinstance(law, Continuous):
        kinds = [tuple(map(Box({}).enclose, kind)) for kind in law.branches if decided_sign(kind.payoff) > 0]
        return [(trait, chance / sum(chance for _, chance in kinds)) for trait, chance in kinds]
    cuts = _quantiles(_LAWS[law.family](*_floats(law.parameters, {})), _CUTS)
    ends = sorted(set(cuts[np.isfinite(cuts) & (cuts > 0)].tolist()))
    weight = population.weights(law)
    cells = [TraitInterval(arb(low), arb(high)) for low, high in pairwise(ends)] or [
        TraitInterval(arb(1), arb(1))
    ]
    return [(join(cell.low, cell.high), weight(cell)) for cell in cells]


def _line(value: sp.Expr, radius: arb, middle: Expansion, across: Expansion) -> tuple[float, float, float]:
    """On a cell the value is height + s rise ± error, for some s in [-1, 1] that the trait alone sets."""
    height, slope, _ = terms(middle, value)
    rise = slope * radius
    error = abs(terms(across, value)[2]) * radius**2 + height.rad() + rise.rad()
    error = (error + _ROUNDING * (abs(height) + abs(rise) + error)).upper()
    if not error < 1e300:
        return np.nan, np.nan, np.nan
    return float(height), float(rise), float(error) + 1e-300
