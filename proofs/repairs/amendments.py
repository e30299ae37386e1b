"""What may be added to a claim, as text: an assumption, or a function's property."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef

from certeq.proofs.trusted.problem import Problem
from certeq.proofs.trusted.rules.functions import properties
from certeq.proofs.trusted.witness import functions_of, laws_of, states_of
from certeq.proofs.worksheet.context import Context
from certeq.symbolic.terms.binders import Expectation, RandomVariable, expectations
from certeq.symbolic.terms.formula import Formula
from certeq.symbolic.terms.laws import is_state
from certeq.symbolic.terms.printing import text
from certeq.symbolic.terms.unknowns import is_smooth, name_of, order

_LONGEST = 40  # characters of a term that an assumption may speak of
_SIGNS = (">=", "<=", "!=", ">", "<")
_SHAPES = (
    "nondecreasing",
    "increasing",
    "concave",
    "convex",
    "strictly concave",
    "strictly convex",
    "nonincreasing",
)


def assumptions(problem: Problem, context: Context) -> Iterator[str]:
    """Signs, orders and conditions on laws, the plainest first."""
    claim, parts = problem.claim, (problem.claim.expr, problem.claim.domain)
    numbers = sorted(map(text, claim.free_symbols))
    draws = [*(str(law) for law in laws_of(*parts) if not is_state(law)), *states_of(*parts)]
    named = _named_terms(claim, context)
    means = {mean: text(mean) for part in parts for mean in expectations(part)} | named
    twins = [
        (means[a], means[b]) for a, b in combinations(means, 2) if {a, b} <= named.keys() or _are_alike(a, b)
    ]
    operands = [
        text(term.xreplace({k: sp.Symbol(v) for k, v in named.items()})) for term in _operands(*parts)
    ]
    yield from (f"not constant({x})" for x in draws)
    for term in dict.fromkeys((*numbers, *draws, *operands, *named.values(), *(f"E[{x}]" for x in draws))):
        yield from (f"{term} {sign} 0" for sign in _SIGNS if len(term) <= _LONGEST)
    yield from (f"{term} {sign} 1" for term in (*numbers, *draws) for sign in _SIGNS)
    yield from (f"0 {sign} {term} {sign} 1" for term in (*numbers, *draws) for sign in ("<=", "<"))
    yield from (
        f"{name}(0) {sign} 0" for name in functions_of(problem) if name not in draws for sign in (">=", "<=")
    )
    for a, b in (*combinations(numbers[:8], 2), *twins[:10]):
        yield from (f"{a} {sign} {b}" for sign in _SIGNS if len(a + b) <= 2 * _LONGEST)
    yield from (f"E[{x}] = 0" for x in draws)
    for x, y in combinations(draws, 2):
        yield from (
            f"dominates({pair}{degree})" for degree in (", 2", "") for pair in (f"{x}, {y}", f"{y}, {x}")
        )
        yield from (f"E[{x}] {sign} E[{y}]" for sign in (">=", "<=", "="))
        yield from (f"{x} {sign} {y}" for sign in (">=", "<=") if x in states_of(*parts))
        yield from (f"Cov[{x}, {y}] {sign} 0" for sign in (">=", "<=", "=") if x in states_of(*parts))


def _are_alike(first: Expr, second: Expr) -> bool:
    """As E[u(X)] and E[u(Y)] are."""
    if not (isinstance(first, Expectation) and isinstance(second, Expectation)):
        return False
    return bool(first.body.xreplace({first.variable: second.variable}) == second.body)


def _named_terms(claim: Formula, context: Context) -> dict[Expr, str]:
    """The numbers that `let` has named, and that the claim holds."""
    terms = {
        m.expr: name
        for name, m in context.scope.names.items()
        if isinstance(m, Formula) and isinstance(m.expr, Expr)
    }
    varying = (
        term
        for term in terms
        if term.has(Expectation) or (term.free_symbols and not term.has(RandomVariable))
    )
    return {term: terms[term] for term in varying if claim.expr.has(term) or claim.domain.has(term)}


def _operands(*parts: Any) -> Iterator[Expr]:
    """Divisors, radicands, and the arguments of logarithms and of unknown functions."""
    for part in parts:
        for node in sp.ordered(part.atoms(sp.Pow, sp.log, AppliedUndef)):
            whole = node.is_Pow and node.exp.is_Integer and node.exp > 0
            if not whole and not node.args[0].is_number and not is_state(node.args[0]):
                yield node.args[0]


def shapes(problem: Problem) -> Iterator[tuple[str, str]]:
    """Properties that a function, or a derivative that the claim speaks of, is not yet known to have."""
    parts = (problem.claim.expr, problem.claim.domain)
    called = {name_of(call) for part in parts for call in part.atoms(AppliedUndef)}
    for name in (name for name in functions_of(problem) if name not in states_of(*problem.parts)):
        highest = max((order(each) for each in called if each.rstrip("'") == name), default=-1)
        for k in range(highest + 1):
            own = name + "'" * k
            wanted = (
                (*_SHAPES, "nonnegative", "positive")
                if k == 0
                else ("convex", "concave")
                if is_smooth(problem.functions, name)
                else ()
            )
            yield from ((own, each) for each in wanted if each not in properties(problem.functions, own))
