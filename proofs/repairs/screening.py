"""Which amendments are worth a proof, by a sample in floats: those that leave out every point of failure."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import combinations

import numpy as np
import sympy as sp
from sympy.logic.boolalg import Boolean

from certeq.core.errors import CerteqError
from certeq.core.nodes import Equal
from certeq.core.text import only_if
from certeq.numeric.analysis.roots import Root, simplest
from certeq.numeric.analysis.solution_sets import runs, solution_set
from certeq.numeric.calculus import CellWithCalculus
from certeq.proofs.counterexamples.real import premised, unknowns_of
from certeq.proofs.outcomes import Repair
from certeq.proofs.repairs import amendments
from certeq.proofs.sampling.floats import Array
from certeq.proofs.sampling.sampler import Sample
from certeq.proofs.trusted.kernel import negation
from certeq.proofs.trusted.problem import Problem, conditions
from certeq.proofs.trusted.rules.signs import comparison, signs_from
from certeq.proofs.trusted.witness import laws_of, shortest, states_of
from certeq.proofs.worksheet.context import Context
from certeq.proofs.worksheet.lines import WorksheetLine
from certeq.symbolic.terms.binders import Constant, Equivalent, ForAll, Surely
from certeq.symbolic.terms.formula import Formula, Requirement
from certeq.symbolic.terms.printing import text
from certeq.symbolic.terms.unknowns import base, order

_SIZE = 4000


@dataclass(frozen=True)
class Candidate:
    repair: Repair
    kept: Array  # the sample's points that meet what it adds
    conditions: tuple[Boolean, ...] = ()  # its assumptions
    halves: tuple["Candidate", ...] = ()  # of a pair, those that may be enough alone

    def __and__(self, other: "Candidate") -> "Candidate":
        mine, its = self.repair, other.repair
        both = Repair(mine.claim, mine.assume + its.assume, mine.declare + its.declare)
        return Candidate(both, self.kept & other.kept, self.conditions + other.conditions)


def candidates(problem: Problem, context: Context, claim: str) -> list[Candidate]:
    """The least change first, and then whichever keeps most of the range. NumPy's warnings must be off."""
    size = _SIZE // (4 if problem.claim.expr.has(Equivalent, ForAll) else 1)
    sample = Sample.of(premised(problem), size, 0)
    sample.draw(unknowns_of(problem))
    met = sample.fit().meets_facts()
    sample = sample.taken(np.flatnonzero(met if met.any() else ~met), keeping_digits=True)
    singles, pairs = _assumed(problem, context, claim, sample)
    unjudged = _independence(problem, claim, sample.truth(sp.false) > 0)
    return [*_edited(context, claim, sample), *singles, *unjudged, *_distinct(pairs, singles)]


def _edited(context: Context, claim: str, sample: Sample) -> Iterator[Candidate]:
    for other in dict.fromkeys(amendments.other_signs(claim, context)):
        with suppress(CerteqError):
            edited = sp.And(*conditions(context.claim(WorksheetLine("claim", 0, other))))
            wrong = sample.fails(edited)  # a few clear failures may be the floats' own
            if other != claim and wrong.mean() < 0.1 and not (wrong & (sample.truth(edited) == -1)).any():
                yield Candidate(Repair(other), np.ones_like(wrong))


def _assumed(
    problem: Problem, context: Context, claim: str, sample: Sample
) -> tuple[list[Candidate], list[Candidate]]:
    """The additions that will do alone, and the pairs that will do together."""
    digits, telling = sample.source.digits, _telling(problem, sample)
    wrong = sample.fails(whole := sp.And(*conditions(problem.claim)))
    tight, rough = np.flatnonzero(wrong & (sample.truth(whole) == -1)), digits == digits.max()

    def is_clean(kept: Array) -> bool:
        """A few failures may be the floats' own, but not at a tie of round numbers."""
        return not kept[tight].any() and bool((kept & wrong).sum() <= kept.sum() / 200)

    def viable(options: list[Candidate], share: float) -> list[Candidate]:
        """What only round numbers meet is an equation in disguise, such as a <= b with a >= b."""
        good = (each for each in options if is_clean(each.kept) and (each.kept & telling).any())
        broad = (each for each in good if each.kept[rough].mean() > share or _is_special(each))
        return sorted(broad, key=lambda each: (-each.kept.sum(), len(str(each.repair))))

    added = [*_additions(problem, context, claim, sample, wrong, sample.goal.claim)]
    partial = [each for each in added if not (is_clean(each.kept) or each.kept.all())]
    clear = sample.truth(whole) == -2  # a tie may be the floats' own, as where a utility levels off
    pairs = [
        replace(a & b, halves=tuple(half for half in (a, b) if not (half.kept & clear).any()))
        for a, b in combinations(partial, 2)
        if is_clean(a.kept & b.kept) and not _part(a, b)
    ]
    return viable(added, 0), viable(pairs, 0.02)


def _telling(problem: Problem, sample: Sample) -> Array:
    """A repair must keep more than sure things, and more than the points at which an inequality is tight."""
    truth, compared = sample.truth(sample.goal.claim), comparison(sample.goal.claim)
    risky = (sample.truth(Constant(law)) < 0 for law in laws_of(problem.claim.expr))
    tests = [sample.truth(sp.true) > 0, *(each for each in risky if each.any())]
    if compared and compared[1] != {0} and truth.any():
        tests.append(truth == 2)
    return np.all(tests, axis=0)


def _is_special(candidate: Candidate) -> bool:
    """It asks for an equation or a shape."""
    return bool(candidate.repair.declare) or any(each.has(Equal) for each in candidate.conditions)


def _part(first: Candidate, second: Candidate) -> bool:
    """Whether they put two unknowns on either side of 1, which is only a poor way to order them."""
    bounds = [re.fullmatch(r"(\S+) ([<>])=? 1", "".join(each.repair.assume)) for each in (first, second)]
    return bool(bounds[0] and bounds[1] and bounds[0][1] != bounds[1][1] and bounds[0][2] != bounds[1][2])


def _additions(
    problem: Problem, context: Context, claim: str, sample: Sample, wrong: Array, conclusion: Boolean
) -> Iterator[Candidate]:
    texts = [*amendments.assumptions(problem, context), *_ranges(problem, sample, wrong)]
    if isinstance(conclusion, Equal):  # it may hold for just one value of a parameter
        texts += [f"{text(x)} = {n}" for x in sp.ordered(conclusion.free_symbols) for n in (1, 0)]
    signs = signs_from(sample.goal.facts)
    for written in dict.fromkeys(texts):
        with suppress(CerteqError):
            formula = context.claim(WorksheetLine("claim", 0, written))
            known = formula.free_symbols <= problem.free_symbols and {*laws_of(formula.expr)} <= {
                *laws_of(*problem.parts)
            }
            # Of x != 0, x >= 0 and x > 0, the last reads best wherever it means the same.
            compared = comparison(formula.expr)
            loose = compared and not compared[1] <= signs.of(compared[0])
            if known and not loose and not _restates(formula.expr, conclusion):
                condition = sp.And(*conditions(formula))
                yield Candidate(Repair(claim, (written,)), sample.truth(condition) > 0, (condition,))
    for name, shape in amendments.shapes(problem):
        kept = sample.kinds[base(name)].has(sample[base(name)], order(name), shape)
        yield Candidate(Repair(claim, declare=(f"function {name}: {shape}",)), kept)


def _restates(condition: Boolean, conclusion: Boolean) -> bool:
    """It is the conclusion, or bounds the very term that the conclusion, or an alternative in it, does."""
    if isinstance(conclusion, sp.Not):
        conclusion = negation(conclusion.args[0])
    if isinstance(conclusion, sp.Or):
        return any(_restates(condition, part) for part in conclusion.args)
    if isinstance(condition, sp.And):
        return any(_restates(part, conclusion) for part in condition.args)
    if condition in sp.And.make_args(conclusion):
        return True
    own, other = (
        comparison(each.body if isinstance(each, Surely) else each) for each in (condition, conclusion)
    )
    if not (own and other) or own[1] == {1, -1}:
        return False
    a, b = (term.as_coeff_Add()[1].as_content_primitive()[1] for term in (own[0], other[0]))
    return a in (b, -b)


def _ranges(problem: Problem, sample: Sample, wrong: Array) -> Iterator[str]:
    """For one number, the runs on which the claim holds; for several, the stretches with no failure."""
    if len(unknowns := unknowns_of(problem)) == 1 and unknowns[0] in problem.free_symbols:
        with suppress(CerteqError):
            yield from _exact_ranges(problem, unknowns[0])
    for x in sorted(problem.claim.free_symbols, key=str) if wrong.any() else ():
        values = sample.number(x)
        edges = np.array([-np.inf, *np.unique(values[wrong]), np.inf])
        counts = np.bincount(np.searchsorted(edges, values[~wrong]) - 1, minlength=len(edges))
        for i in np.flatnonzero(counts > len(values) / 20):
            lows, highs = _inside(edges[i]), {-at for at in _inside(-edges[i + 1])}
            for less, more in (("<=", ">="), ("<", ">")):
                yield from (f"{text(x)} {more} {low}" for low in sorted(lows))
                yield from (f"{text(x)} {less} {high}" for high in sorted(highs))
                yield from (
                    f"{low} {less} {text(x)} {less} {high}" for low in sorted(lows) for high in sorted(highs)
                )


def _inside(edge: float) -> set[Fraction]:
    """Simple numbers at a lower end, or a little above it."""
    if not abs(edge) < 1e6:
        return set()
    at = Fraction(edge).limit_denominator(10**6)
    near = {at, *(simplest(at, at + abs(at) / k) for k in (2, 8) if at)}
    return {each for each in near if each.denominator <= 12}


def _exact_ranges(problem: Problem, x: sp.Symbol) -> Iterator[str]:
    given = tuple(Requirement(fact, "") for fact in premised(problem).facts)
    claim = Formula(sp.And(*conditions(problem.claim)), given)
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


def _independence(problem: Problem, claim: str, nowhere: Array) -> Iterator[Candidate]:
    """The sample cannot judge it."""
    for state in laws_of(*states_of(problem.claim.expr).values()):
        names = [name for name, own in states_of(*problem.parts).items() if own == state]
        if len(names) > 1:
            yield Candidate(Repair(claim, declare=(f"random {', '.join(names)}: independent",)), nowhere)


def _distinct(pairs: list[Candidate], singles: list[Candidate]) -> list[Candidate]:
    """Without those that keep just the points that an earlier candidate keeps."""
    seen, found = {each.kept.tobytes() for each in singles}, []
    for each in pairs:
        if (key := each.kept.tobytes()) not in seen:
            seen.add(key)
            found.append(each)
    return found
