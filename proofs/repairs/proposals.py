"""The candidates for a repair, in the order of least change, without those that restate the claim."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.errors import CerteqError
from certeq.core.nodes import Equal, Relation
from certeq.proofs.counterexamples.real import premised
from certeq.proofs.outcomes import Repair
from certeq.proofs.repairs import amendments, ranges, rewordings
from certeq.proofs.repairs.screening import SIZE, Candidate, Screen, read_claim, sample_for
from certeq.proofs.sampling.sampler import Sample
from certeq.proofs.trusted.kernel import Goal, negation
from certeq.proofs.trusted.problem import Problem, conditions
from certeq.proofs.trusted.rules.signs import comparison, signs_from
from certeq.proofs.trusted.witness import laws_of, states_of
from certeq.proofs.worksheet.context import Context
from certeq.proofs.worksheet.sides import CHOICES
from certeq.symbolic.notation.scope import Definition
from certeq.symbolic.notation.tokens import tokenize
from certeq.symbolic.terms.binders import Dominates, Expectation, Surely, random_variables
from certeq.symbolic.terms.laws import Dominance
from certeq.symbolic.terms.printing import text
from certeq.symbolic.terms.unknowns import base, order

_UNFOLDED = (*CHOICES, "ce", "value", "share", "wtp", "wta", "dominates", "diff", "integral", "limit", "sum")
_EQUATIONS = 3  # that are tried in pairs


def candidates(problem: Problem, context: Context, claim: str, seconds: float) -> list[Candidate]:
    """The least change first, and then whichever keeps most of the range. NumPy's warnings must be off."""
    sample = sample_for(problem, premised(problem), SIZE)
    screen = Screen.of(problem, context, sample)
    added = [*_additions(screen, claim, seconds)]
    singles, pairs = screen.singles(added), screen.pairs(added)
    signs, weakened = [], []
    for other, weakens in rewordings.other_signs(claim, context).items():
        with suppress(CerteqError):
            edited = Screen.of(replace(problem, claim=read_claim(context, other)), context, sample)
            whole = Candidate(Repair(other, reworded=True), np.ones_like(screen.wrong), additions=0)
            if edited.is_circular:
                continue
            if edited.wrong.mean() < 0.1 and not edited.tight.any():  # clear failures may be the floats' own
                signs.append(whole)
            elif weakens:
                weakened += [whole & each for each in edited.viable(added, 0.02)[:1]]

    def untested(repairs: Iterable[Repair]) -> Iterator[Candidate]:
        return (
            Candidate(each, np.zeros_like(screen.wrong), additions=int(not each.reworded)) for each in repairs
        )

    mended = signs or not all(each.is_equation for each in singles)
    arrows = (*rewordings.converse(claim), *rewordings.directions(claim))
    general = (Repair(claim, (each,)) for each in rewordings.general_premises(claim, context))
    return [
        *signs,
        *singles,
        *untested((*_independence(problem, claim), *general)),
        *untested(Repair(other, reworded=True) for other in arrows),
        *weakened,
        *_distinct(pairs, singles),
        *(() if mended else _with_equal_means(screen, added, claim)),
    ]


def _with_equal_means(screen: Screen, added: list[Candidate], claim: str) -> Iterator[Candidate]:
    """Pairs with an equation such as E[X] = 0, which too few points of the first sample meet."""
    equations = [each for each in added if each.is_equation and each.conditions[0].has(Expectation)]
    for equation in equations[:_EQUATIONS]:
        own = screen.where_solved(equation)
        known = {each.repair for each in added}  # a range from so small a sample would be chance
        others = (each for each in _additions(own, claim, 0) if each.repair in known)
        for other in own.viable(others, 0.02)[:1] if own.wrong.any() else ():
            yield equation & replace(other, kept=np.zeros_like(screen.wrong))


def _additions(screen: Screen, claim: str, seconds: float) -> Iterator[Candidate]:
    problem, context, sample = screen.problem, screen.context, screen.sample
    conclusion, signs = sample.goal.claim, signs_from(sample.goal.facts)
    bounds = [*ranges.solved(problem, seconds), *ranges.sampled(problem, sample, screen.wrong)]
    as_typed = not _hides_its_terms(claim, context)
    # To solve a typed inequality for one of its letters would only restate it.
    formulas = [] if as_typed else [*ranges.by_formula(conclusion)]
    plain = [*amendments.assumptions(problem, context), *bounds]
    if isinstance(conclusion, Equal):  # it may hold for just one value of a parameter
        plain += [f"{text(x)} = {n}" for x in sp.ordered(conclusion.free_symbols) for n in (1, 0)]
    for written in dict.fromkeys((*plain, *formulas)):
        with suppress(CerteqError):
            formula = read_claim(context, written)
            known = formula.free_symbols <= problem.free_symbols and {*laws_of(formula.expr)} <= {
                *laws_of(*problem.parts)
            }
            # Of x != 0, x >= 0 and x > 0, the last reads best wherever it means the same.
            compared = comparison(formula.expr)
            if not known or (compared and not compared[1] <= signs.of(compared[0])):
                continue
            # The range of a number says something new of a preference or a derivative, even a linear one.
            solves = not as_typed and (written in formulas or _bounds_a_number(formula.expr))
            if not solves and _restates(formula.expr, conclusion, sample):
                continue
            condition = sp.And(*conditions(formula))
            weight = 1 / 4 if written not in plain else _weight(formula.expr, sample.goal)
            yield Candidate(Repair(claim, (written,)), sample.truth(condition) > 0, (condition,), (), weight)
    for name, shape in amendments.shapes(problem):
        kept = sample.kinds[base(name)].has(sample[base(name)], order(name), shape)
        weight = 1 / 10 if shape == "nonincreasing" else 1
        yield Candidate(Repair(claim, declare=(f"function {name}: {shape}",)), kept, weight=weight)


def _hides_its_terms(claim: str, context: Context) -> bool:
    """Whether it takes some work to write the claim as a plain comparison of terms."""
    defined = {name for name, meaning in context.scope.names.items() if isinstance(meaning, Definition)}
    return bool({*map(str, tokenize(claim))} & {*_UNFOLDED, *(defined - context.functions.keys()), *"≻≽≺≼"})


def _bounds_a_number(condition: Boolean) -> bool:
    relations = sp.And.make_args(condition)
    return len(condition.free_symbols) == 1 and all(side.is_Atom for r in relations for side in r.args)


def _weight(condition: Boolean, goal: Goal) -> float:
    """An order of two numbers narrows both, and a second dominance takes the place of the author's own."""
    if condition.has(Dominates, Dominance) and any(fact.has(Dominates, Dominance) for fact in goal.facts):
        return 1 / 20
    return 1 / 2 if isinstance(condition, Relation) and all(side.is_Symbol for side in condition.args) else 1


def _restates(condition: Boolean, conclusion: Boolean, sample: Sample) -> bool:
    """It is a part of the conclusion, or settles it, or an alternative in it, by a bound on the same term."""
    condition, conclusion = _plainly(condition), _plainly(conclusion)
    if isinstance(conclusion, sp.Or | sp.Equivalent):
        return any(_restates(condition, part, sample) for part in conclusion.args)
    if isinstance(condition, sp.And | sp.Or):
        return any(_restates(part, conclusion, sample) for part in condition.args)
    orders = all(isinstance(each, Dominates | Dominance) for each in (condition, conclusion))
    if orders or condition in sp.And.make_args(conclusion):
        return True
    if not (own := comparison(condition)) or own[1] == {1, -1}:
        return False
    parts = [*map(comparison, sp.And.make_args(conclusion))]
    if any(part and _are_multiples(own[0], part[0]) for part in parts):
        return True
    if all(part and _are_multiples(own[0].as_coeff_Add()[1], part[0].as_coeff_Add()[1]) for part in parts):
        return signs_from((condition,)).holds(conclusion) is not None  # x >= 0 may mend x^2 > 4 => x > 2
    if not (other := comparison(conclusion)):
        return False
    if random_variables(condition, conclusion) or not own[0].has(Expectation):
        return False
    # The same mean under another name, as Cov[X, Y] is E[X*Y] - E[X]*E[Y].
    return bool(np.isclose(abs(sample.truth(own[0])), abs(sample.truth(other[0]))).mean() > 0.95)


def _plainly(claim: Boolean) -> Boolean:
    """What it concludes, of one draw if it is to hold almost surely, with a denial carried inwards."""
    while isinstance(claim, Surely | sp.Implies):
        claim = claim.args[1]
    return negation(claim.args[0]) if isinstance(claim, sp.Not) else claim


def _are_multiples(first: Expr, second: Expr) -> bool:
    a, b = (term.as_content_primitive()[1] for term in (first, second))
    return a in (b, -b)


def _independence(problem: Problem, claim: str) -> Iterator[Repair]:
    for state in laws_of(*states_of(problem.claim.expr).values()):
        names = [name for name, own in states_of(*problem.parts).items() if own == state]
        if len(names) > 1:
            yield Repair(claim, declare=(f"random {', '.join(names)}: independent",))


def _distinct(pairs: list[Candidate], singles: list[Candidate]) -> list[Candidate]:
    """Without those that keep just the points that an earlier candidate keeps."""
    seen, found = {each.kept.tobytes() for each in singles}, []
    for each in pairs:
        if (key := each.kept.tobytes()) not in seen:
            seen.add(key)
            found.append(each)
    return found
