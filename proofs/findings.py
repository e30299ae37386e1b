"""Evidence as a verdict: a proof with what it relies on, or a counterexample with what fails, in numbers."""

from contextlib import suppress

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.errors import CerteqError
from certeq.core.nodes import Relation
from certeq.core.sign import Point
from certeq.core.zero import is_zero
from certeq.numeric.number import certify
from certeq.proofs import argument
from certeq.proofs.trusted.evaluation import Evaluation
from certeq.proofs.trusted.kernel import Proof
from certeq.proofs.trusted.problem import Problem
from certeq.proofs.trusted.replay import Counterexample
from certeq.proofs.trusted.verdict import CAVEAT, Name, Verdict
from certeq.proofs.trusted.witness import on_numbers
from certeq.symbolic.terms.binders import Dominates, conventions
from certeq.symbolic.terms.printing import amount


def shown(name: Name, problem: Problem, proof: Proof, example: Counterexample | None = None) -> Verdict:
    """The verdict `proved` or `vacuous`."""
    notes = tuple(dict.fromkeys((*conventions(*problem.parts), *argument.notes(proof))))
    reason = "the assumptions contradict each other" if name == "vacuous" else ""
    return Verdict(name, problem, proof, reason=reason, notes=notes, example=example)


def failed(found: Counterexample, notes: tuple[str, ...] = ()) -> Verdict:
    """The verdict `refuted` or `undefined`."""
    relied = conventions(*found.problem.parts)[1:]  # a finite lottery needs no assumption of finiteness
    return Verdict(
        found.failure, found.problem, None, found, _caveat(found) or _reason(found), (*relied, *notes)
    )


def _caveat(found: Counterexample) -> str:
    """In `assume u(z + 110) + u(z - 100) <= 2*u(z)`, every z is almost surely meant."""
    claim, assumptions = found.problem.claim, found.problem.assumptions
    for assumption in assumptions if found.failure == "refuted" else ():
        arguments = {s for call in assumption.expr.atoms(AppliedUndef) for s in call.free_symbols}
        if lone := sorted(map(str, (arguments & assumption.expr.free_symbols) - claim.free_symbols)):
            z = lone[0]
            return (
                f"{CAVEAT} {z} occurs only in the assumptions, and so is one number; "
                f"if you mean every {z}, assume forall({z}, …)"
            )
    return ""


def _reason(found: Counterexample) -> str:
    special, values = on_numbers(found.problem, found.witness)
    point = Evaluation(values)
    if found.witness.root:
        return ""
    if found.failure == "undefined":
        needs = special.claim.requirements
        return next((need.reason for need in needs if point.holds(need.condition) is False), "")
    # Once `dominates` is written out for the lotteries, the comparison that fails need not be the user's.
    return "" if found.problem.claim.expr.has(Dominates) else _sides(special.claim.expr, point)


def _sides(claim: Boolean, point: Point) -> str:
    """The comparison that fails, in numbers with enough digits to show it."""
    if isinstance(claim, sp.And | sp.Implies):
        return next((_sides(part, point) for part in reversed(claim.args) if point.holds(part) is False), "")
    if isinstance(claim, Relation) and not claim.has(sp.oo, -sp.oo):
        with suppress(CerteqError):
            for digits in (6, 15, 40):
                left, right = (_decimal(side, digits, point) for side in claim.args)
                if left != right or point.sign(claim.lhs - claim.rhs) == 0:
                    return f"there it says {left} {claim.sign} {right}"
    return ""


def _decimal(term: Expr, digits: int, point: Point) -> str:
    number = certify(term, digits, point)
    rounded = sp.Rational(number.decimal)
    exact = number.lower <= rounded <= number.upper and is_zero(term - rounded, point.values, point.holds)
    return min(amount(rounded), number.decimal, key=len) if exact else number.decimal
