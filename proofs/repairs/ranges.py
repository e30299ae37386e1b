"""Ranges of one number on which a claim may hold: solved, seen in a sample, or bounded by a formula."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

import numpy as np
import sympy as sp
from sympy.logic.boolalg import Boolean

from certeq.core.errors import CerteqError
from certeq.core.text import only_if
from certeq.numeric.analysis.roots import Root, simplest
from certeq.numeric.analysis.solution_sets import runs, solution_set
from certeq.numeric.calculus import CellWithCalculus
from certeq.proofs.counterexamples.real import premised, unknowns_of
from certeq.proofs.sampling.floats import Array
from certeq.proofs.sampling.sampler import Sample
from certeq.proofs.thresholds import characterised
from certeq.proofs.trusted.problem import Problem, conditions
from certeq.proofs.trusted.rules.signs import comparison
from certeq.proofs.trusted.witness import shortest
from certeq.symbolic.terms.binders import Binder
from certeq.symbolic.terms.formula import Formula, Requirement
from certeq.symbolic.terms.printing import text
from certeq.symbolic.theories.satisfaction import Complies

_LARGEST = 80  # operations in a term that is searched for linear factors
_LONGEST = 40  # characters of a bound


def solved(problem: Problem, seconds: float) -> Iterator[str]:
    """For a claim about one number, the runs on which it holds."""
    if len(unknowns := unknowns_of(problem)) == 1 and unknowns[0] in problem.free_symbols:
        with suppress(CerteqError):
            yield from _exact_ranges(problem, unknowns[0], seconds)


def sampled(problem: Problem, sample: Sample, wrong: Array) -> Iterator[str]:
    """The stretches of each number that have no failure, and are too long for that to be chance."""
    for x in sorted(problem.claim.free_symbols, key=str) if wrong.any() else ():
        values = sample.number(x)
        edges = np.array([-np.inf, *np.unique(values[wrong]), np.inf])
        counts = np.bincount(np.searchsorted(edges, values[~wrong]) - 1, minlength=len(edges))
        if lone := len(edges) == 3:
            yield from (f"{text(x)} != {at}" for at in _inside(edges[1]) if float(at) == edges[1])
        least = 1 / 20 if lone else np.clip(12 / wrong.sum(), 1 / 20, 1 / 2)
        for i in np.flatnonzero(counts > least * len(values)):
            lows, highs = _inside(edges[i]), {-at for at in _inside(-edges[i + 1])}
            for less, more in (("<=", ">="), ("<", ">")):
                yield from (f"{text(x)} {more} {low}" for low in sorted(lows))
                yield from (f"{text(x)} {less} {high}" for high in sorted(highs))
                yield from (
                    f"{low} {less} {text(x)} {less} {high}" for low in sorted(lows) for high in sorted(highs)
                )


def by_formula(conclusion: Boolean) -> Iterator[str]:
    """Bounds such as x < 1/(2*b), at which a factor of the gap between the two sides changes its sign."""
    compared = comparison(conclusion)
    if not compared or compared[1] == {0} or sp.count_ops(compared[0]) > _LARGEST:
        return
    bound = {x for binder in compared[0].atoms(Binder) for x in binder.free_symbols}
    numerator = sp.factor_terms(sp.numer(sp.together(compared[0])))
    for x in sorted(conclusion.free_symbols - bound, key=str, reverse=True):
        for factor in sp.Mul.make_args(numerator):
            line = factor.as_poly(x)
            if line is not None and line.degree() == 1:
                slope, rest = line.all_coeffs()
                zero = sp.factor_terms(sp.together(-rest / slope))
                if not zero.is_Rational and len(written := text(zero)) <= _LONGEST:
                    yield from (f"{text(x)} {sign} {written}" for sign in ("<=", ">=", "<", ">"))


def _inside(edge: float) -> set[Fraction]:
    """Simple numbers at a lower end, or a little above it."""
    if not abs(edge) < 1e6:
        return set()
    at = Fraction(edge).limit_denominator(10**6)
    near = {at, *(simplest(at, at + abs(at) / k) for k in (2, 8) if at)}
    return {each for each in near if each.denominator <= 12}


def _exact_ranges(problem: Problem, x: sp.Symbol, seconds: float) -> Iterator[str]:
    given = tuple(Requirement(fact, "") for fact in premised(problem).facts)
    claim = Formula(sp.And(*conditions(problem.claim)), given)
    if claim.expr.has(Complies):
        claim = characterised(claim, x, -sp.oo, sp.oo, seconds)
    found = [*runs(solution_set(claim, x, -sp.oo, sp.oo, 300, cell=CellWithCalculus))]
    ranges = []
    for i, run in enumerate(found):
        if run.outcome == "true":
            # An end is stated only if the claim fails, within the assumptions, somewhere beyond it.
            below, above = (
                any(each.outcome != "undefined" for each in part) for part in (found[:i], found[i + 1 :])
            )
            low = (
                f"{_end(run.low, 1)} {'<=' if run.closed[0] or run.low.exact is None else '<'} "
                if below
                else ""
            )
            high = (
                f" {'<=' if run.closed[1] or run.high.exact is None else '<'} {_end(run.high, -1)}"
                if above
                else ""
            )
            if run.low is run.high:
                ranges.append(f"{text(x)} = {_end(run.low, 1)}")
            elif low and not high:
                ranges.append(f"{text(x)} {low.split()[-1].replace('<', '>')} {_end(run.low, 1)}")
            else:
                ranges.append(low + text(x) + high)
    yield from only_if(1 < len(ranges) <= 3, [" or ".join(ranges)]) + ranges[:3]


def _end(root: Root, inwards: int) -> str:
    """Exactly if it has a short closed form, and otherwise rounded into the range."""
    number = root.number(8)
    if number.form is not None and len(written := shortest(number.form)) <= 24:
        return written
    unit = sp.Integer(10) ** (int(np.floor(np.log10(abs(float(number.decimal))))) - 3)
    return shortest(
        inwards
        * sp.ceiling(inwards * sp.Rational(number.upper if inwards > 0 else number.lower) / unit)
        * unit
    )
