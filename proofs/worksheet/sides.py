"""The comparison that fails at a witness, as it was typed, with the value of each side."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, product
from typing import Any

import sympy as sp
from sympy import Expr

from certeq.core.errors import CerteqError, UndecidedError
from certeq.core.nodes import Less, Min, Relation
from certeq.core.text import only_if
from certeq.numeric.analysis.roots import between
from certeq.proofs.findings import comparison, decimals
from certeq.proofs.trusted.evaluation import Evaluation, solutions
from certeq.proofs.trusted.replay import Counterexample
from certeq.proofs.trusted.verdict import CAVEAT, Verdict
from certeq.proofs.trusted.witness import concrete, laws_of, on_numbers, shortest, template
from certeq.proofs.worksheet.claims import ClaimReader
from certeq.proofs.worksheet.context import Context
from certeq.proofs.worksheet.lines import WorksheetLine
from certeq.symbolic.lotteries.survival import above, capped
from certeq.symbolic.notation.reader import Reader
from certeq.symbolic.notation.signs import PREFERENCES
from certeq.symbolic.notation.syntax import Node
from certeq.symbolic.notation.words.choices import theory_of
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import ForAll, RandomVariable, random_variables
from certeq.symbolic.terms.formula import record
from certeq.symbolic.terms.printing import text
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.satisfaction import Complies

CHOICES = ("prefers", "weakly_prefers", "indifferent")
_SMALL = [side * sp.Rational(n) for n in (0, 1, 2, 3, 5, 10, 20, 50, 100, "1/2", "1/4") for side in (1, -1)]
_CHANCES = "the first lottery pays at most {} with chance {}, and the second with chance {}"
_SHORTFALLS = "the first lottery falls short of {} by {} on average, and the second by {}"


def with_sides(verdict: Verdict, context: Context, statement: WorksheetLine) -> Verdict:
    """With the two sides as its reason, where the claim's text shows what they are."""
    if verdict.problem and verdict.problem.claim.expr.has(Complies):  # its reason is the violation
        return verdict
    found = verdict.counterexample
    if not found or found.failure != "refuted" or found.witness.root or verdict.reason.startswith(CAVEAT):
        return verdict
    reader = Reader(context.reading_scope)
    with suppress(CerteqError):
        (tree,) = reader.parse(statement.whole)
        point = Evaluation(on_numbers(found.problem, found.witness)[1])
        if said := [*dict.fromkeys(_AtWitness(reader, found, point).comparisons(tree))][:2]:
            return replace(verdict, reason="there " + ", and ".join(said))
    return verdict


def _levels(a: Expr, b: Expr, at: sp.Symbol) -> Iterator[Expr]:
    """Where a > b may be seen: at a payoff, which is a jump or a kink, or else at the simplest number."""
    tests = [each.args for each in (a - b).atoms(Relation, Min) if at in each.args]
    payoffs = {side for sides in tests for side in sides if side.is_Rational}
    yield from sorted(payoffs, key=lambda level: (len(shortest(level)), level))
    yield from _SMALL
    pieces = solutions(Less(b, a), [], at, -sp.oo, sp.oo)
    ends = [(piece.low.high, piece.high.low) for piece in pieces if piece.outcome == "true"]
    yield from (sp.Rational(between(low, high)) for low, high in ends if low < high)


@dataclass(frozen=True)
class _AtWitness:
    reader: Reader  # within a comparison, as in P[X > 0], a condition is about one draw
    found: Counterexample
    point: Evaluation

    def comparisons(self, node: Node, truth: bool = False) -> Iterator[str]:
        """Those that give the node this truth."""
        parts: list[Any] = node.children
        match node.data:
            case "brackets":
                yield from self.comparisons(parts[1].children[0], truth)
            case "denial":
                yield from self.comparisons(parts[0], not truth)
            case "implication" if not truth:
                yield from self.comparisons(parts[1])
            case "conjunction" | "disjunction":
                deciding = [part for part in parts if self._holds(part) is truth]
                for part in deciding if truth == (node.data == "conjunction") else deciding[:1]:
                    yield from self.comparisons(part, truth)
            case "equivalence" if len(parts) == 2:
                for part in parts:
                    if (own := self._holds(part)) is not None:
                        yield from self.comparisons(part, own)
            case "relation":
                links = (Node("relation", parts[i : i + 3]) for i in range(0, len(parts) - 1, 2))
                for link in [link for link in links if len(parts) == 3 or self._holds(link) is truth][:1]:
                    yield from self._relation(link, truth)
            case "call" if parts[0] in CHOICES and parts[0] not in self.reader.scope.names:
                yield from self._choice(*parts[1].children)
            case "call" if parts[0] == "dominates" and not truth and parts[0] not in self.reader.scope.names:
                yield from self._crossing(*parts[1].children)
            case "call" if parts[0] == ("exists" if truth else "forall"):
                yield from self._instance(node, truth)

    def _instance(self, node: Node, truth: bool) -> Iterator[str]:
        """A value at which a `forall` fails, or an `exists` holds."""
        claim = substitute(self._claim(node), self.point.values)
        if isinstance(general := ~claim if truth else claim, ForAll):
            pieces = solutions(general.body, [], general.variable, -sp.oo, sp.oo)
            ends = [(piece.low, piece.high) for piece in pieces if piece.outcome == "false"]
            points = [sp.Rational(between(a.high, b.low)) for a, b in ends if a.high < b.low]
            points += [a.exact for a, b in ends if a is b and a.exact is not None]
            for written in sorted(map(shortest, points), key=len)[:1]:
                yield f"it {'holds' if truth else 'fails'} at {general.variable} = {written}"

    def _relation(self, link: Node, truth: bool) -> Iterator[str]:
        parts: list[Any] = link.children
        left, sign, right = parts
        if sign[0] in PREFERENCES:
            yield from self._choice(theory_of(self.reader, sign), left, right)
            return
        sides = [record(partial(self.reader.read_end, side)) for side in (left, right)]
        terms, draws = [side.expr for side in sides], {*chain(*map(random_variables, sides))}
        if not draws:
            if said := comparison(self._term(terms[0]), str(sign), self._term(terms[1]), self.point):
                yield f"{said} holds" if truth else f"it says {said}"
        elif not truth:  # it fails to hold almost surely
            condition = record(partial(self.reader.read_claim, link)).expr
            for payoffs, chance in self._outcomes(draws):
                first, second, there = (self._term(each.xreplace(payoffs)) for each in (*terms, condition))
                if self.point.holds(there) is False and (
                    said := comparison(first, str(sign), second, self.point)
                ):
                    yield f"it says {said}" + only_if(
                        chance != 1, f", in a draw that has chance {text(chance)}"
                    )
                    return

    def _outcomes(self, draws: set[RandomVariable]) -> Iterator[tuple[dict[RandomVariable, Expr], Expr]]:
        """Each way in which these independent draws can fall, with its chance."""
        ordered = sorted(draws, key=str)
        for branches in product(*(self.found.witness.laws.get(draw.law, ()) for draw in ordered)):
            payoffs, chances = zip(*branches, strict=True)
            yield dict(zip(ordered, payoffs, strict=True)), sp.Mul(*chances)

    def _choice(self, *nodes: Any) -> Iterator[str]:
        def read() -> tuple[Any, ...]:
            return self.reader.read_theory(nodes[0]), *map(self.reader.read_lottery, nodes[1:])

        theory, a, b = record(read).expr
        if margins.has_value(theory):
            form = "the first lottery has the value {}, and the second {}"
            terms = [margins.value(theory, each).expr for each in (a, b)]
        elif margins.has_share(theory):
            form = "the first lottery has the share {}, and the second {}"
            terms = [share := margins.share(theory, a, b).expr, 1 - share]
        else:
            form = "the margin of the first lottery over the second is {}"
            terms = [margins.margin(theory, a, b).expr, sp.S.Zero]
        if shown := decimals(self._term(terms[0]), self._term(terms[1]), self.point):
            yield form.format(*shown)

    def _crossing(self, first: Node, second: Node, order: Node | None = None) -> Iterator[str]:
        """A level at which the first lottery's distribution function, or its integral, is the greater."""

        def read() -> tuple[Any, ...]:
            return *map(self.reader.read_lottery, (first, second)), order and self.reader.read_number(order)

        *lotteries, degree = record(read).expr
        at = sp.Dummy()
        curve = (lambda each: at - capped(each, at)) if degree == 2 else (lambda each: 1 - above(each, at))
        a, b = (self._term(record(partial(curve, each)).expr, at) for each in lotteries)
        for level in _levels(substitute(a, self.point.values), substitute(b, self.point.values), at):
            here = [substitute(each, {at: level}) for each in (a, b)]
            if self.point.holds(Less(here[1], here[0])) and (shown := decimals(here[0], here[1], self.point)):
                chances = [substitute(each, self.point.values) for each in here]
                if degree != 2 and all(each.is_Rational and each.q < 10**4 for each in chances):
                    shown = tuple(map(text, chances))  # as in the lotteries beside them
                yield (_SHORTFALLS if degree == 2 else _CHANCES).format(shortest(level), *shown)
                return

    def _holds(self, node: Node) -> bool | None:
        return self.point.holds(self._claim(node))

    def _claim(self, node: Node) -> Any:
        return self._term(record(partial(ClaimReader(self.reader.scope).read_claim, node)).expr)

    def _term(self, term: Expr, *others: sp.Symbol) -> Any:
        """In the point's symbols. A term in a draw, or in an unknown that the claim lost, has no value."""
        witness = self.found.witness
        known = {*witness.numbers, *others}
        if not term.free_symbols <= known or not {*laws_of(term)} <= witness.laws.keys():
            raise UndecidedError("it has no one value at the witness")
        lotteries = {law: template(law, len(branches)) for law, branches in witness.laws.items()}
        return concrete(term, lotteries, witness.functions)
