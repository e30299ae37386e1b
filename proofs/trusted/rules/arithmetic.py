"""Polynomial real arithmetic, decided by z3.

A comparison becomes a statement on the signs of a quotient's irreducible factors; any other atom is an
unknown proposition. z3 starts from the denied claim alone. It is then given only those facts and lemmas
that its model breaks, until it finds none: so the problems stay small, and the proof can list what it used.
"""

from collections.abc import Iterator
from fractions import Fraction
from threading import Event, Thread
from time import monotonic, process_time
from typing import Any

import sympy as sp
import z3
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import Equal
from certeq.proofs.trusted.kernel import Goal, Step, need, rule
from certeq.proofs.trusted.rules import lemmas
from certeq.proofs.trusted.rules.domain import unreal
from certeq.proofs.trusted.rules.lemmas import Lemma
from certeq.proofs.trusted.rules.ring import Ring
from certeq.proofs.trusted.rules.signs import Signs, comparison, signs_from

_CONNECTIVES = {sp.And: "and", sp.Or: "or", sp.Not: "not", sp.Implies: "=>", sp.Equivalent: "="}
_WORK_A_SECOND = 150_000  # far less than z3 does, unless it is stuck
_LITTLE_WORK = 20_000
_MOST_SPARED = 30  # lemmas that a finished proof tries to do without
_MOST_TERMS = 3000  # of a polynomial that z3 is given
_MOST_PAIRED = 12  # terms, up to which each pair gets its lemmas


class Arithmetic:
    """The search for a real model of the facts and the denied claim."""

    def __init__(self, goal: Goal, laws: bool) -> None:
        self.goal, self.signs = goal, signs_from(goal.facts)
        self.ring = Ring(self.signs, [goal.claim, *goal.facts], laws)
        self.used: list[Boolean | Lemma] = []
        self.model: Any = None
        self._parser = z3.ParserContext()
        self._parser.from_string(
            "".join(f"(declare-const v{i} Real)" for i in range(self.ring.context.nvars()))
        )
        self._unknowns: dict[Any, str] = {}
        self._encoded: dict[Any, Any] = {}
        self._lemmas: dict[tuple[Expr, int], list[Lemma]] = {}

    def contradictory(self, work: int, rounds: int, deadline: float) -> bool:
        """Otherwise `model` is the last one found. `work` is z3's own measure, for all rounds together."""
        for count in range(rounds):
            solver, before = self._solver(self.used, work, deadline), _work_done(z3.Solver())
            if (answer := _check(solver, work / _WORK_A_SECOND)) != z3.sat:
                return answer == z3.unsat
            self.model = solver.model()
            work -= _work_done(solver) - before
            offers = ([each for each in offer if self._is_broken(each)] for offer in self._offers(count))
            if work <= 0 or not (broken := next(filter(None, offers), None)):
                break
            self.used += broken
        return False

    def needed(self, deadline: float) -> list[Lemma]:
        """After a contradiction: the lemmas used, less those that z3 quickly does without."""
        used = list(dict.fromkeys(self.used))
        for lemma in [each for each in reversed(used) if isinstance(each, Lemma)][-_MOST_SPARED:]:
            rest = [each for each in used if each is not lemma]
            if _check(self._solver(rest, _LITTLE_WORK, deadline), _LITTLE_WORK / _WORK_A_SECOND) == z3.unsat:
                used = rest
        return [each for each in used if isinstance(each, Lemma)]

    def value(self, generator: Expr) -> Any:
        """In the model, as a z3 number."""
        return self.model.eval(z3.Real(f"v{self.ring.generators.index(generator)}"), True)

    def approximate(self, term: Expr) -> Fraction | None:
        top, bottom, _ = self.ring.of(term)
        parts = (self._parse(f"(= {_polynomial(p)} (* v0 v0 v0))").arg(0) for p in (top, bottom))
        above, below = (self.model.eval(part, True) for part in parts)
        above, below = (
            (n.approx(30) if z3.is_algebraic_value(n) else n).as_fraction() for n in (above, below)
        )
        return Fraction(above / below) if below else None

    def _solver(self, told: list[Boolean | Lemma], work: int, deadline: float) -> Any:
        solver = z3.Then("simplify", "solve-eqs", "qfnra-nlsat").solver()
        solver.set(rlimit=work, timeout=int(min(max(deadline - monotonic(), 0.001), 1e6) * 1000))
        solver.add(z3.Not(self._encode(self.goal.claim)), *map(self._encode, told))
        return solver

    def _offers(self, count: int) -> Iterator[list[Any]]:
        simple = [fact for fact in self.goal.facts if _size(fact) < 30]
        yield simple
        for rank in range(lemmas.RANKS):
            terms = [term for term in self.ring.met if not term.is_Symbol]
            for i, term in enumerate(terms):
                if (term, rank) not in self._lemmas:
                    self._lemmas[term, rank] = list(lemmas.about(term, terms[:i][-_MOST_PAIRED:], rank))
            yield [lemma for term in terms for lemma in self._lemmas[term, rank]]
            if rank == 0:
                yield from ([fact] for fact in sorted(self.goal.facts, key=_size)[len(simple) :])
        for bits in (2, 6, 16 + count):
            yield [
                lemma for term in list(self.ring.met) for lemma in lemmas.near(term, self.approximate, bits)
            ]

    def _is_broken(self, statement: Boolean | Lemma) -> bool:
        return bool(z3.is_false(self.model.eval(self._encode(statement), True)))

    def _encode(self, statement: Boolean | Lemma) -> Any:
        if statement not in self._encoded:
            if not isinstance(statement, Lemma):
                smt = self._condition(statement)
            elif (truth := self.signs.holds(statement.guard)) is False or any(map(unreal, statement[1:])):
                smt = "true"
            else:
                (a, b), (c, d) = self._sign(statement.left), self._sign(statement.right)
                guard = "true" if truth else self._condition(statement.guard)
                smt = f"(=> {guard} (and (= {a} {c}) (= {b} {d})))"
            self._encoded[statement] = self._parse(smt)
        return self._encoded[statement]

    def _parse(self, smt: str) -> Any:
        return self._parser.from_string(f"(assert {smt})")[0]

    def _condition(self, condition: Boolean) -> str:
        if condition.func in _CONNECTIVES:
            return f"({_CONNECTIVES[condition.func]} {' '.join(map(self._condition, condition.args))})"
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
        written = [(_polynomial(factor), k) for factor, k in factors]
        nonzero = " ".join(
            [str(constant != 0).lower(), *(f"(distinct {p} 0.0)" for p, k in written if k > 0)]
        )
        negative = " ".join(
            ["false", str(constant.p < 0).lower(), *(f"(< {p} 0.0)" for p, k in written if k % 2)]
        )
        above, below = f"(and {nonzero} (not (xor {negative})))", f"(and {nonzero} (xor {negative}))"
        if not (divisors := self.ring.of(term).divisors):
            return above, below
        pole = self._condition(sp.Or(*(Equal(divisor, 0) for divisor in divisors)))
        unknown = self._unknown(term)
        return f"(ite {pole} (> {unknown} 0.0) {above})", f"(ite {pole} (< {unknown} 0.0) {below})"

    def _unknown(self, key: Any) -> str:
        if unreal(key) and not key.has(sp.oo, -sp.oo):  # SymPy's nan stands for many different terms
            key = object()
        if key not in self._unknowns:
            self._unknowns[key] = f"u{len(self._unknowns)}"
            self._parser.from_string(f"(declare-const {self._unknowns[key]} Real)")
        return self._unknowns[key]


@rule("real arithmetic")
def by_arithmetic(goal: Goal, laws: bool, work: int, rounds: int, deadline: float) -> Step:
    arithmetic = Arithmetic(goal, laws)
    need(arithmetic.contradictory(work, rounds, deadline))
    used = arithmetic.needed(deadline)
    return Step([], "z3 finds no real counterexample" + (", given that {}." if used else "."), used)


def _size(term: Any) -> int:
    return 1 + sum(map(_size, term.args))


def _check(solver: Any, seconds: float) -> Any:
    """z3 can run far past its measure of work on large numbers, so its processor time is capped too."""
    done, stop = Event(), process_time() + seconds

    def watch() -> None:
        while not done.wait(0.05):
            if process_time() > stop:
                solver.interrupt()

    (watcher := Thread(target=watch, daemon=True)).start()
    try:
        return solver.check()
    finally:
        done.set()
        watcher.join()


def _work_done(solver: Any) -> int:
    return int(dict(iter(solver.statistics())).get("rlimit count", 0))


def _polynomial(polynomial: Any) -> str:
    terms = []
    for exponents, c in polynomial.terms():
        number = f"(/ {abs(c.p)}.0 {c.q}.0)"
        powers = "".join(f" v{i}" * int(k) for i, k in enumerate(exponents) if k)
        terms.append(f"(* {number if c > 0 else f'(- {number})'}{powers} 1.0)")
    return f"(+ 0.0 0.0 {' '.join(terms)})"
