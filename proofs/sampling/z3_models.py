"""The search for what z3 must be told.

z3 starts from the denied claim and the shortest facts. It is then given only those facts and lemmas that its
model breaks, until it finds none: so the problems stay small, and the proof can list what it used.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import sympy as sp
import z3
from sympy import Expr

from certeq.core.nodes import Whole, node_count
from certeq.proofs.sampling.z3_watch import check
from certeq.proofs.search import Search
from certeq.proofs.trusted.kernel import Goal
from certeq.proofs.trusted.rules import lemmas
from certeq.proofs.trusted.rules.arithmetic import Encoding, Told, new_solver, smt_polynomial
from certeq.proofs.trusted.rules.lemmas import Citation, Tangent
from certeq.symbolic.terms.binders import Binder, LawPredicate

_TOLD_AT_ONCE = 8  # nodes of a fact that costs z3 less than another round would
_MOST_PAIRED = 12  # terms, up to which each pair gets its lemmas


class Models:
    """The search for a real model of the facts and the denied claim."""

    def __init__(self, goal: Goal, search: Search, laws: bool) -> None:
        self.goal, self.deadline = goal, search.deadline
        self.work = 50_000 * 2**search.effort  # z3's own measure, for all rounds together
        self.rounds = 12 + 8 * search.effort
        self.encoding = Encoding(goal, laws)
        self.ring = self.encoding.ring
        self.told: list[Told] = []
        self.model: Any = None
        self.meets_all = False  # the model breaks nothing that z3 could be told
        self._context = search.z3_context
        self._parser, self._declared = z3.ParserContext(self._context), 0
        self._denied = z3.Not(self._parse(self.encoding.condition(goal.claim)))
        self._solver = new_solver(self.work, self._context)
        self._encoded: dict[Told, Any] = {}
        self._citations: dict[tuple[Expr, int], list[Citation]] = {}

    def run_out(self) -> bool:
        """Whether there is no model. Otherwise `model` is the last one found."""
        work, solver = self.work, self._solver
        solver.add(self._denied)
        self._tell([i for i, fact in enumerate(self.goal.facts) if node_count(fact) <= _TOLD_AT_ONCE])
        for count in range(self.rounds):
            solver.set(rlimit=work)
            before = _work_done(solver)
            if (answer := check(solver, work, self.deadline)) != z3.sat:
                return answer == z3.unsat
            self.model = solver.model()
            work -= _work_done(solver) - before
            offers = ([each for each in offer if self._is_broken(each)] for offer in self._offers(count))
            if work <= 0:
                break
            if not (broken := next(filter(None, offers), None)):
                self.meets_all = True
                break
            self._tell(broken)
        return False

    def is_counterexample(self) -> bool:
        """Of polynomials z3 knows everything, so no other method can prove the goal."""
        plain = all(generator.is_Symbol for generator in self.ring.met)
        return self.meets_all and plain and not self.goal.has(Whole, Binder, LawPredicate, sp.oo, -sp.oo)

    def needed(self) -> tuple[Told, ...]:
        """Once the models have run out: that part of what z3 was told on which its answer rests."""
        solver = self._solver
        solver.reset()
        solver.set(rlimit=self.work, unsat_core=True)
        solver.add(self._denied)
        if check(solver, self.work, self.deadline, *map(self._encode, self.told)) != z3.unsat:
            return tuple(self.told)
        core = {each.get_id() for each in solver.unsat_core()}
        return tuple(each for each in self.told if self._encode(each).get_id() in core)

    def value(self, generator: Expr) -> Any:
        """In the model, as a z3 number."""
        return self.model.eval(z3.Real(f"v{self.ring.generators.index(generator)}", self._context), True)

    def approximate(self, term: Expr) -> Fraction | None:
        top, bottom, _ = self.ring.of(term)
        parts = (self._parse(f"(= {smt_polynomial(p)} (* v0 v0 v0))").arg(0) for p in (top, bottom))
        above, below = (self.model.eval(part, True) for part in parts)
        above, below = (
            (n.approx(30) if z3.is_algebraic_value(n) else n).as_fraction() for n in (above, below)
        )
        return Fraction(above / below) if below else None

    def _tell(self, told: Sequence[Told]) -> None:
        for each in dict.fromkeys(told):
            self.told.append(each)
            self._solver.add(self._encode(each))

    def _offers(self, count: int) -> Iterator[Sequence[Told]]:
        sizes = dict(enumerate(map(node_count, self.goal.facts)))
        simple = [i for i in sizes if sizes[i] < 30]
        yield simple
        for rank in range(lemmas.RANKS):
            terms = [term for term in self.ring.met if not term.is_Symbol]
            for i, term in enumerate(terms):
                if (term, rank) not in self._citations:
                    self._citations[term, rank] = list(_about(term, terms[:i][-_MOST_PAIRED:], rank))
            yield [citation for term in terms for citation in self._citations[term, rank]]
            if rank == 0:
                yield from ([i] for i in sorted(sizes, key=sizes.__getitem__)[len(simple) :])
        for bits in (2, 6, 16 + count):
            yield [tangent for term in list(self.ring.met) for tangent in self._near(term, bits)]

    def _near(self, term: Expr, bits: int) -> list[Tangent]:
        """Lemmas that pin the term down near the value that its argument has in the model."""
        if not lemmas.has_tangents(term) or (at := self.approximate(term.args[0])) is None:
            return []
        scale = Fraction(2) ** (bits - min(at.numerator.bit_length() - at.denominator.bit_length(), 0))
        point = (term, round(at * scale) / scale, 2 * bits + 4)
        return [Tangent(*point, i) for i in range(len(lemmas.tangents(*point)))]

    def _is_broken(self, told: Told) -> bool:
        return told not in self.told and z3.is_false(self.model.eval(self._encode(told), True))

    def _encode(self, told: Told) -> Any:
        if told not in self._encoded:
            self._encoded[told] = self._parse(self.encoding.statement(told))
        return self._encoded[told]

    def _parse(self, smt: str) -> Any:
        declarations = self.encoding.declarations[self._declared :]
        self._declared += len(declarations)
        return self._parser.from_string(f"{''.join(declarations)}(assert {smt})")[0]


def _about(term: Expr, others: list[Expr], rank: int) -> Iterator[Citation]:
    for other in (None, *others):
        yield from (Citation(term, other, rank, i) for i in range(len(lemmas.about(term, other, rank))))


def _work_done(solver: Any) -> int:
    """By all solvers so far."""
    return int(getattr(solver.statistics(), "rlimit_count", 0))
