"""Polynomial real arithmetic, decided by z3.

A comparison becomes a statement on the signs of a quotient's irreducible factors; any other atom is an
unknown proposition. The rule makes one call, on the denied claim with the facts and lemmas that it is given.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import sympy as sp
import z3
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import Equal
from certeq.proofs.trusted.kernel import Goal, Step, need, rule
from certeq.proofs.trusted.rules.domain import unreal
from certeq.proofs.trusted.rules.lemmas import Citation, Tangent
from certeq.proofs.trusted.rules.ring import Ring
from certeq.proofs.trusted.rules.signs import Signs, comparison, signs_from

Told = int | Citation | Tangent  # a fact by its place in the goal, or a lemma
_CONNECTIVES = {sp.And: "and", sp.Or: "or", sp.Not: "not", sp.Implies: "=>", sp.Equivalent: "="}
_MOST_TERMS = 3000  # of a polynomial that z3 is given


class Encoding:
    """A goal's conditions in SMT-LIB. No name of the user's goes into the text."""

    def __init__(self, goal: Goal, laws: bool) -> None:
        self.goal, self.signs = goal, signs_from(goal.facts)
        self.ring = Ring(self.signs, [goal.claim, *goal.facts], laws)
        self.declarations = [f"(declare-const v{i} Real)" for i in range(self.ring.context.nvars())]
        self._unknowns: dict[Any, str] = {}

    def statement(self, told: Told) -> str:
        if isinstance(told, int):
            return self.condition(self.goal.facts[told])
        guard, left, right = told.lemma
        if (truth := self.signs.holds(guard)) is False or unreal(left) or unreal(right):
            return "true"
        (a, b), (c, d) = self._sign(left), self._sign(right)
        return f"(=> {'true' if truth else self.condition(guard)} (and (= {a} {c}) (= {b} {d})))"

    def condition(self, condition: Boolean) -> str:
        if condition.func in _CONNECTIVES:
            return f"({_CONNECTIVES[condition.func]} {' '.join(map(self.condition, condition.args))})"
        if compared := comparison(condition):
            above, below = self._sign(compared[0])
            ways = {1: (above, f"(not {above})"), -1: (below, f"(not {below})")}
            if 0 in compared[1]:
                return f"(and true {' '.join(ways[s][1] for s in (1, -1) if s not in compared[1])})"
            return f"(or false {' '.join(ways[s][0] for s in compared[1])})"
        if (truth := Signs(()).holds(condition)) is not None:
            return str(truth).lower()
        return f"(> {self._unknown(condition)} 0.0)"

    def _sign(self, term: Expr) -> tuple[str, str]:
        """That the term is positive, and that it is negative."""
        constant, factors = self.ring.factors(term)
        need(all(len(factor) <= _MOST_TERMS for factor, _ in factors))
        written = [(smt_polynomial(factor), k) for factor, k in factors]
        nonzero = " ".join(
            [str(constant != 0).lower(), *(f"(distinct {p} 0.0)" for p, k in written if k > 0)]
        )
        negative = " ".join(
            ["false", str(constant.p < 0).lower(), *(f"(< {p} 0.0)" for p, k in written if k % 2)]
        )
        above, below = f"(and {nonzero} (not (xor {negative})))", f"(and {nonzero} (xor {negative}))"
        if not (divisors := self.ring.of(term).divisors):
            return above, below
        pole = self.condition(sp.Or(*(Equal(divisor, 0) for divisor in divisors)))
        unknown = self._unknown(term)
        return f"(ite {pole} (> {unknown} 0.0) {above})", f"(ite {pole} (< {unknown} 0.0) {below})"

    def _unknown(self, key: Any) -> str:
        if unreal(key) and not key.has(sp.oo, -sp.oo):  # SymPy's nan stands for many different terms
            key = object()
        if key not in self._unknowns:
            self._unknowns[key] = f"u{len(self._unknowns)}"
            self.declarations.append(f"(declare-const {self._unknowns[key]} Real)")
        return self._unknowns[key]


@rule("real arithmetic")
def by_arithmetic(goal: Goal, laws: bool, told: Sequence[Told], work: int) -> Step:
    """`work` is a limit in z3's own measure, which does not depend on the machine."""
    encoding = Encoding(goal, laws)
    statements = [f"(not {encoding.condition(goal.claim)})", *map(encoding.statement, told)]
    need(_has_no_model("".join([*encoding.declarations, *(f"(assert {each})" for each in statements)]), work))
    used = [each.lemma.wording for each in told if not isinstance(each, int)]
    return Step([], "z3 finds no real counterexample" + (", given that {}." if used else "."), used)


@lru_cache(maxsize=512)
def _has_no_model(problem: str, work: int) -> bool:
    solver = new_solver(work, z3.Context())  # a context of its own, so that earlier calls cannot matter
    solver.from_string(problem)
    return bool(solver.check() == z3.unsat)


def new_solver(work: int, context: Any = None) -> Any:
    solver = z3.Then("simplify", "solve-eqs", "qfnra-nlsat", ctx=context).solver()
    solver.set(rlimit=work)
    return solver


def smt_polynomial(polynomial: Any) -> str:
    terms = []
    for exponents, c in polynomial.terms():
        number = f"(/ {abs(c.p)}.0 {c.q}.0)"
        powers = "".join(f" v{i}" * int(k) for i, k in enumerate(exponents) if k)
        terms.append(f"(* {number if c > 0 else f'(- {number})'}{powers} 1.0)")
    return f"(+ 0.0 0.0 {' '.join(terms)})"
