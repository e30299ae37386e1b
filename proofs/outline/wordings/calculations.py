"""Integrals and limits in closed form. A limit shows the series from which it was read."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import sympy as sp
from sympy import Expr

from certeq.core.nodes import AtMost, Equal, If, Kink, Less, Min
from certeq.core.text import only_if
from certeq.proofs.outline.draft import NOTHING, Conclusion, Part, as_clause, citing, listed, words
from certeq.proofs.outline.entailment import follows
from certeq.proofs.outline.infinite_limits import is_infinite, unbounded
from certeq.proofs.outline.names import Named
from certeq.proofs.outline.wordings.equivalents import solved
from certeq.proofs.outline.wordings.general import any_rule
from certeq.proofs.outline.writer import METHOD, Wording, Writer, parts_of
from certeq.proofs.trusted.kernel import Phrase, Proof, negation
from certeq.proofs.trusted.rules.signs import signs_from
from certeq.symbolic.calculus.approach import Approach, NoValueError
from certeq.symbolic.calculus.assumptions import Assumptions, StuckError
from certeq.symbolic.calculus.limits import approaching
from certeq.symbolic.calculus.series import Monomial, Series, bounded_by, constant
from certeq.symbolic.terms.binders import Equivalent, Exists, Integral, Limit
from certeq.symbolic.terms.sums import Sum

_SIGNS = {1: "positive", -1: "negative"}
_SIDES = {1: " from above", -1: " from below"}


def _calculation(writer: Writer, proof: Proof) -> Iterator[Part]:
    """The conditions of the method are left to the full proof, but not the facts that give them."""
    node, how = proof.arguments[0], as_clause(writer.sentence(proof))
    if isinstance(node, Equivalent) and isinstance(proof.goal.claim, Equal):
        yield from _on_a_branch(writer, proof)
        return
    writer.fold(proof.premises)
    if isinstance(proof.goal.claim, Exists) and _is_zero_throughout(node, proof):
        yield writer.conclude(
            proof, "as it adds up only zeros{}", citing(writer.cited(proof.goal.facts), ", given {}")
        )
        return
    if isinstance(node, Sum):
        yield from _convergence(writer, proof)
        return
    series: list[Phrase] = []
    if isinstance(node, Limit):
        with suppress(StuckError):
            series = list(_expansions(writer, proof, node.args))
    writer.idea(
        METHOD, "asymptotic series" if series else f"the {type(node).__name__.lower()} in closed form"
    )
    facts = writer.cited(proof.goal.facts)
    if is_infinite(proof.goal.claim) and (found := unbounded(node)):
        yield words(
            "The term is eventually {}, so it suffices that its reciprocal tends to 0.", _SIGNS[found[1]]
        )
    yield from series
    if isinstance(node, Integral) and proof.goal.claim.is_Not and "diverges at" in how.terms[0]:
        yield writer.conclude(
            proof, "by the size of its integrand near {}", how.terms[0].rpartition(" at ")[2]
        )
    elif series:
        yield writer.conclude(proof, "by these expansions{}", citing(facts, ", which hold as {}"))
    else:
        opening = {"by": "", "cut": "when "}.get(how.terms[0].split()[0], "as ")
        says = opening + "{}{}"
        yield writer.conclude(
            proof, says, _in_the_table(proof) or how, citing(facts, ", which applies as {}")
        )


def _is_zero_throughout(node: Expr, proof: Proof) -> bool:
    """Whether it adds up the negative part of what is never negative between its ends."""
    if not (isinstance(node, Sum | Integral) and isinstance(node.body, Min) and 0 in node.body.args):
        return False
    x, (low, high), order = sp.Dummy(), node.outer, AtMost if isinstance(node, Sum) else Less
    ends = [order(a, b) for a, b in ((low, x), (x, high)) if {a, b}.isdisjoint({sp.oo, -sp.oo})]
    term, signs = sp.Add(*node.body.args).xreplace({node.variable: x}), signs_from(proof.goal.facts)
    ordered = high is sp.oo or signs.holds(Less(low, high))
    return bool(ordered and signs_from((*proof.goal.facts, *ends)).holds(AtMost(0, term)))


def _in_the_table(proof: Proof) -> Phrase | None:
    """The formula that serves for a power times an exponential, from 0 to oo."""
    node, claim = proof.arguments[0], proof.goal.claim
    if not (
        isinstance(claim, Equal)
        and node.outer == (0, sp.oo)
        and proof.step.terms[0].startswith("By the table")
    ):
        return None
    x, factors = node.variable, [f for f in sp.Mul.make_args(node.body) if f.has(node.variable)]
    powers = [f for f in factors if not isinstance(f, sp.exp)]
    if powers == factors or any(
        f.as_base_exp()[0].as_independent(x, as_Add=False)[1] not in (x, 1 / x) for f in powers
    ):
        return None
    if claim.rhs.has(sp.besselk):
        return words("by the integral for the Bessel function K (DLMF 10.32.10)")
    inverse = any(
        power.exp.is_negative for f in factors if f not in powers for power in f.atoms(sp.Pow) if power.has(x)
    )
    return None if inverse else words("by Euler's integral for the Gamma function")


def _throughout(writer: Writer, proof: Proof) -> Iterator[Part]:
    """The rule allows for the ends in either order, of which the facts mostly rule one out."""
    possible = [each for each in proof.premises if not follows(sp.false, (*writer.facts, *each.goal.facts))]
    if len(possible) == 1:
        yield from (writer.sentence(proof), *writer.then(proof, possible[0]))
    else:
        yield from any_rule(writer, proof)


def _convergence(writer: Writer, proof: Proof) -> Iterator[Part]:
    n, term, *_ = proof.arguments[0].args
    writer.idea(METHOD, "the size of the terms")
    if n not in term.free_symbols:
        yield writer.conclude(proof, "as every term is {}", writer.shown(term))
        return
    with suppress(StuckError):
        yield from [] if term.is_Pow else list(_expansions(writer, proof, (n, term, sp.oo)))
    given = citing(writer.cited(proof.goal.facts), ", as {}")
    yield writer.conclude(proof, "by the size of its terms{}", given)  # the integral test needs them to fall


def _on_a_branch(writer: Writer, proof: Proof) -> Iterator[Part]:
    """The premises tell on which side of each kink the root lies."""
    root, tests = proof.arguments[0], {fork.args[0] for fork in proof.goal.claim.atoms(If)}
    writer.idea(METHOD, "the equivalent in closed form")
    if writer.meant(root) in writer.notes.names.solved and solved(root) is not None:
        writer.fold(proof.premises)
        reason = words("by the definition of the equivalent, with that value")
        yield Conclusion(writer.foreseeing(proof).stated(proof.goal.claim), reason)
        return
    parts = [part for each in proof.premises for part in parts_of(each)]
    deciding = [
        each for each in parts if {each.goal.claim, ~each.goal.claim, negation(each.goal.claim)} & tests
    ]
    writer.fold(each for each in parts if each not in deciding)
    _, points, grounds = writer.grounds(proof, map(_past_branches, deciding), folding=False)
    writer = writer.foreseeing(proof)
    root = writer.notes.names.opened(root)
    margin, branch = writer.shown(root.body), citing(grounds, ", on the branch given by {}")
    if solved(root) is not None:
        reason = words("by the theory's formula{}", branch)
    elif margin.has(If, Kink):
        reason = words(
            "as {} is monotone in {} on each branch, and has a zero on just one{}",
            margin,
            root.variable,
            citing(grounds, ", using {}"),
        )
    else:
        reason = words("by solving {} for {}{}", Equal(margin, 0), root.variable, branch)
    yield from only_if(points, [words("The theory's formula has branches, which these signs decide.")])
    yield from (*points, writer.conclude(proof, "{}", reason))


def _past_branches(proof: Proof) -> Proof:
    return _past_branches(proof.premises[-1]) if proof.key in ("pruning.prune", "logic.suppose") else proof


def _expansions(writer: Writer, proof: Proof, limit: tuple[Expr, ...]) -> Iterator[Phrase]:
    """A sentence for each side on which the formula has values, or one for both."""
    assumed, guess = proof.arguments[1:3]
    x, body, at = limit
    # What is known of a symbol of that name does not hold of the limit's own variable.
    writer = replace(writer, facts=tuple(fact for fact in writer.facts if x not in fact.free_symbols))
    known = signs_from(tuple(fact for fact in proof.goal.facts if x not in fact.free_symbols))
    assumptions = Assumptions(lambda c: c in assumed or known.holds(c), guess, functions=proof.goal.functions)
    sides = {}
    for side in (-1,) if at is sp.oo else (1,) if at is -sp.oo else (1, -1):
        with suppress(NoValueError):
            sides[side] = approaching(lambda near: _expanded(writer, near, body), assumptions, x, at, side)
    alike = at in (sp.oo, -sp.oo) or (len(sides) == 2 and sides[1] == sides[-1])
    for side, said in list(sides.items())[: 1 if alike else 2]:
        yield words("As {} tends to {}{}, {}.", x, writer.shown(at), "" if alike else _SIDES[side], said)


def _expanded(writer: Writer, near: Approach, body: Expr) -> Phrase:
    """The series of the formula's parts, and then its own as far as the limit needs."""
    whole = _shortened(near, near.of(body))
    if near.doubts:
        raise StuckError
    body, parts = _near(near, body), []
    for part in dict.fromkeys(_moving_parts(near, body)):
        series, solved = near.of(part), isinstance(part, Equivalent)
        if part != body and (series.errors or solved):
            aside = " (from its defining equation)" if solved else ""
            parts.append(words("{} = {}{}", writer.shown(part), _written(writer, near, series), aside))
    if not (parts or whole.errors) and _sum(near, whole) == body:
        scales = {scale for monomial in whole.terms for scale, _ in monomial}
        growth = ", where an exponential outgrows any power, and a power any logarithm" * (len(scales) > 1)
        return words("the formula is exactly {}{}", writer.shown(body), growth)
    own = words("{} = {}", writer.shown(body), _written(writer, near, whole))
    return words("{}{}", words("{}, and so ", listed(parts)) if parts else NOTHING, own)


def _shortened(near: Approach, series: Series) -> Series:
    """Its limit, or else its leading term, and a bound on the rest."""
    limit = near.limit(series)
    if limit in (0, sp.oo, -sp.oo):
        with suppress(StuckError):
            if lead := near.lead(series):
                c, m, rest = lead
                return near.times(Series({m: c}), near.add(constant(1), bounded_by(*rest.monomials)))
    _, level, small = near.parts(series)
    if limit in (sp.oo, -sp.oo):
        raise StuckError
    return near.add(constant(level), bounded_by(*small.monomials))


def _near(near: Approach, term: Expr) -> Expr:
    """On the branch that holds near the point."""
    while isinstance(term, If):
        term = term.args[1 if near.holds(term.args[0]) else 2]
    return term


def _moving_parts(near: Approach, term: Expr) -> Iterator[Expr]:
    """The largest that are more than arithmetic."""
    if near.x not in (term := _near(near, term)).free_symbols:
        return
    if term.is_Add or term.is_Mul or (term.is_Pow and term.exp.is_Integer):
        yield from (part for arg in term.args for part in _moving_parts(near, arg))
    else:
        yield term


def _sum(near: Approach, series: Series) -> Expr:
    terms = series.terms.items()
    return sp.Add(*(sp.Mul(sp.factor_terms(c), *_factors(near, m)) for m, c in terms))


def _written(writer: Writer, near: Approach, series: Series) -> Phrase:
    errors = (sp.Mul(*(f for f in _factors(near, m) if f != -1)) for m in series.errors)
    bounds = [Named.of("O", [writer.shown(each)]) for each in sp.ordered(errors)]
    return listed(
        [*only_if(series.terms or not bounds, [writer.shown(_sum(near, series))]), *bounds], " + ", " + "
    )


def _factors(near: Approach, monomial: Monomial) -> Iterator[Expr]:
    """In the limit's own variable. A sign stands apart, so that the two sides of a point read alike."""
    for scale, exponent in monomial:
        if not isinstance(scale, int):
            yield sp.exp(sp.Mul(exponent, *_factors(near, scale)))
        elif near.finite and scale == 0 and exponent.is_Integer:
            yield from (sp.Integer(near.side) ** exponent, (near.x - near.at) ** -exponent)
        else:
            base = near.side * (near.x - near.at) if near.finite else -near.side * near.x
            way = -1 if near.finite else 1  # the scale is the base to this power
            for _ in range(scale):
                base, way = way * sp.log(base), 1
            yield base ** (way * exponent)


WORDINGS: dict[str, Wording] = {"calculus.by_calculation": _calculation, "calculus.throughout": _throughout}
