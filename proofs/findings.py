"""Evidence as a verdict: a proof with what it relies on, or a counterexample with what fails, in numbers."""

from collections.abc import Iterator
from contextlib import suppress

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.errors import CerteqError, UndecidedError
from certeq.core.nodes import Relation
from certeq.core.sign import Point
from certeq.core.zero import is_zero
from certeq.numeric.integration.integrals import integrated
from certeq.numeric.number import certify
from certeq.proofs.trusted import transcript
from certeq.proofs.trusted.axioms import AXIOMS
from certeq.proofs.trusted.evaluation import Evaluation
from certeq.proofs.trusted.kernel import Proof, key
from certeq.proofs.trusted.problem import Problem
from certeq.proofs.trusted.replay import Counterexample
from certeq.proofs.trusted.rules.axioms.claims import at_case, case_of, payoffs_of
from certeq.proofs.trusted.verdict import CAVEAT, Name, Verdict
from certeq.proofs.trusted.violation import Violation, replay
from certeq.proofs.trusted.witness import on_numbers
from certeq.symbolic.calculus.assumptions import Assumptions, StuckError
from certeq.symbolic.calculus.integrals import calculate
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Binder, Dominates, Limit, conventions
from certeq.symbolic.terms.formula import Formula
from certeq.symbolic.terms.laws import Dominance
from certeq.symbolic.terms.printing import amount
from certeq.symbolic.theories.satisfaction import Complies


def shown(name: Name, problem: Problem, proof: Proof, example: Counterexample | None = None) -> Verdict:
    """The verdict `proved` or `vacuous`."""
    notes = tuple(dict.fromkeys((*conventions(*problem.parts), *transcript.notes(proof))))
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


def violations(proof: Proof) -> Iterator[Violation]:
    """The cases against an axiom that a proof uses."""
    if proof.key == key(at_case):
        claim, entries, _ = proof.arguments
        with suppress(CerteqError):
            if found := replay(claim.theory, AXIOMS[claim.axiom], payoffs_of(claim), case_of(entries)):
                yield found
    for premise in proof.premises:
        yield from violations(premise)


def _reason(found: Counterexample) -> str:
    if found.failure == "refuted" and found.problem.claim.expr.has(Complies):
        cases = (each for proof in found.proofs for each in violations(proof))
        shown = (f"{each.axiom.name.replace('_', ' ')} fails at {each}" for each in cases)
        return next(shown, "there the theory satisfies the axiom" if found.proofs else "")
    special, values = on_numbers(found.problem, found.witness)
    point = Evaluation(values)
    if found.witness.root:
        return ""
    if found.failure == "undefined":
        needs = special.claim.requirements
        return next((need.reason for need in needs if point.holds(need.condition) is False), "")
    # Once `dominates` is written out for the lotteries, the comparison that fails need not be the user's.
    return "" if found.problem.claim.expr.has(Dominates, Dominance) else _sides(special.claim.expr, point)


def _sides(claim: Boolean, point: Point) -> str:
    if isinstance(claim, sp.And | sp.Implies):
        return next((_sides(part, point) for part in reversed(claim.args) if point.holds(part) is False), "")
    said = isinstance(claim, Relation) and comparison(claim.lhs, claim.sign, claim.rhs, point)
    return f"there it says {said}" if said else ""


def comparison(left: Expr, sign: str, right: Expr, point: Point) -> str:
    """In numbers, or empty."""
    return f" {sign} ".join(decimals(left, right, point))


def decimals(left: Expr, right: Expr, point: Point) -> tuple[str, ...]:
    """Two values, with enough digits to tell them apart. Empty if they cannot be had."""
    with suppress(CerteqError):
        terms = [_computable(each, point) for each in (left, right)]
        for digits in (6, 15, 40):
            first, second = (_decimal(term, digits, point) for term in terms)
            apart = sp.Rational(first) != sp.Rational(second)  # 1 and 1.00000 are not
            if apart or digits == 40 or is_zero(terms[0] - terms[1], point.values, point.holds):
                return first, second
    return ()


def _computable(term: Expr, point: Point) -> Expr:
    if term.has(Limit):
        term = substitute(term, point.values)
        with suppress(StuckError):
            limits = {each: calculate(each, Assumptions(point.holds)).value for each in term.atoms(Limit)}
            term = term.xreplace({each: value for each, value in limits.items() if value is not None})
    if term.has(Binder):
        term = integrated(Formula(substitute(term, point.values)), 6).expr
    if term.has(Binder, AppliedUndef, sp.oo, -sp.oo):
        raise UndecidedError("it has no decimal")
    return term


def _decimal(term: Expr, digits: int, point: Point) -> str:
    number = certify(term, digits, point)
    rounded = sp.Rational(number.decimal)
    exact = number.lower <= rounded <= number.upper and is_zero(term - rounded, point.values, point.holds)
    return min(amount(rounded), number.decimal, key=len) if exact else number.decimal
