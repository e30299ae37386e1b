"""A value that a theory defines by a piecewise linear equation, which reading the claim has solved."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import sympy as sp
from sympy import Expr

from certeq.core.errors import CerteqError
from certeq.core.nodes import AtMost, Equal, Kink, Relation
from certeq.core.sign_sets import NEGATIVE, NONNEGATIVE, ZERO, product_of
from certeq.proofs.outline.arithmetic.certificates import in_factors
from certeq.proofs.outline.draft import Part, citing, listed, words
from certeq.proofs.outline.entailment import follows
from certeq.proofs.outline.names import Curve, Named, arguments, released
from certeq.proofs.outline.trimming import fewest
from certeq.proofs.outline.writer import Writer
from certeq.proofs.trusted.kernel import InapplicableError, Phrase
from certeq.proofs.trusted.rules.pruning import forks
from certeq.proofs.trusted.rules.signs import Signs, signs_from, stating
from certeq.proofs.trusted.witness import concrete
from certeq.symbolic.lotteries.lottery import Finite
from certeq.symbolic.notation.reader import Reader
from certeq.symbolic.terms.binders import Equivalent
from certeq.symbolic.terms.formula import record
from certeq.symbolic.terms.printing import text
from certeq.symbolic.terms.roots import trend_of
from certeq.symbolic.theories import margins


def defining_equations(writer: Writer) -> Iterator[Part]:
    """For each value or equivalent in the claim. Where signs place the zero, the equation is solved too."""
    names = writer.notes.names
    calls = [
        call for call, term in names.typed.items() if call.startswith(("ce(", "value(")) and term.free_symbols
    ]
    for theory, lottery in dict.fromkeys((*arguments(call)[:2],) for call in calls):
        if (root := _as_a_root(writer, theory, lottery)) is None:
            continue
        v, f = root.variable, writer.pruned(root.body)
        if not ((trend := trend_of(f, v)) and follows(trend.condition, writer.facts)):
            continue
        curve = names.curve("MN", v, f)
        way = ("decreases", "negative") if trend.sign < 0 else ("increases", "positive")
        says = "By definition, {} is the zero of {}, which {}, as each of its slopes is {}."
        yield words(says, Named.of(f"value({theory}, {lottery})"), Equal(curve(v), writer.unfolded(f)), *way)
        with suppress(InapplicableError):
            if solution := _solution(writer, curve, trend.sign):
                names.solved |= {names.typed[c] for c in calls if arguments(c)[:2] == [theory, lottery]}
                yield solution


def _as_a_root(writer: Writer, theory: str, lottery: str) -> Expr | None:
    """The theory's formula for any lottery, with this one put in, if that is finite."""
    reader = Reader(writer.notes.names.scope)
    with suppress(CerteqError):
        chooser = record(partial(reader.read_theory, *reader.parse(theory))).expr
        written = record(partial(reader.read_lottery, *reader.parse(lottery))).expr
        if isinstance(written, Finite):
            general = writer.pruned(margins.value(chooser, margins.X).expr)
            if isinstance(general, Equivalent):
                return concrete(writer.notes.names.opened(general), {margins.X.variable: written}, {})
    return None


def _solution(writer: Writer, curve: Curve, trend: int) -> Part | None:
    """The function's sign at each kink tells on which side the zero lies, and between kinks it is a line."""
    v, signs = curve.variable, signs_from(writer.facts)
    tests = [fork.test for fork in forks(curve.body) if v in fork.test.free_symbols]
    found, sides = {}, []
    for kink in dict.fromkeys(zero for test in tests for zero in sp.solve(test.lhs - test.rhs, v)):
        there = in_factors(_without_kinks(curve.body.xreplace({v: kink}), signs), writer.facts)
        beyond = product_of(signs.of(there), frozenset({-trend}))
        if not (beyond <= NONNEGATIVE or beyond <= NEGATIVE | ZERO):
            return None
        found[kink] = there
        sides.append(AtMost(kink, v) if beyond <= NONNEGATIVE else AtMost(v, kink))
    line = _without_kinks(curve.body, signs_from((*writer.facts, *sides)))
    if not found or line.has(Kink):
        return None
    quotient = line.xreplace({v: 0}) / -line.diff(v)
    factors = in_factors(quotient, writer.facts)
    zero = factors if 3 * len(text(factors)) < 2 * len(text(quotient)) else quotient
    writer.notes.names.solved |= {sp.expand(released(there)) for there in found.values()}
    used = fewest(
        writer.facts, lambda some: all(signs_from(some).of(t) == signs.of(t) for t in found.values())
    )
    values = (_valued(writer, curve(writer.shown(kink)), there, signs) for kink, there in found.items())
    return words(
        "Here {}{}. So that zero has {}, where {}, and it is {}.",
        listed(values),
        citing(writer.cited(used), ", given {}"),
        writer.shown(sides),
        Equal(curve(v), writer.unfolded(line)),
        writer.unfolded(zero),
    )


def _valued(writer: Writer, name: Named, value: Expr, signs: Signs) -> Phrase:
    shown = value if value.is_Rational else stating(value, signs.of(value))
    return words("{} = {}", name, writer.unfolded(shown))


def _without_kinks(term: Expr, signs: Signs) -> Expr:
    """Those that the signs decide. The two branches agree where they meet."""
    chosen: dict[Expr, Expr] = {}
    for node, test, then, otherwise in forks(term):
        if isinstance(node, Kink) and isinstance(test, Relation):
            for side, branch in ((AtMost(*test.args), then), (AtMost(*test.args[::-1]), otherwise)):
                chosen |= {node: branch} if signs.holds(side) else {}
    return term.xreplace(chosen)
