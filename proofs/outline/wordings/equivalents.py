"""An equivalent as the zero of its margin, and why that margin is monotone."""

from collections.abc import Iterator

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Equal, If, Less, Relation
from certeq.core.sign import Point, holds
from certeq.core.sign_sets import ANY, POSITIVE
from certeq.core.text import only_if
from certeq.proofs.findings import decimals
from certeq.proofs.outline.draft import (
    NOTHING,
    Assertion,
    Conclusion,
    Definition,
    Part,
    because,
    citing,
    words,
)
from certeq.proofs.outline.layout import terms_of
from certeq.proofs.outline.names import Curve, Named, pruned, size
from certeq.proofs.outline.roots import bounds_of
from certeq.proofs.outline.writer import CALCULATION, METHOD, Wording, Writer
from certeq.proofs.trusted.kernel import Goal, Phrase, Proof, conjuncts
from certeq.proofs.trusted.rules.signs import signs_from
from certeq.proofs.trusted.rules.trends import Change
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Binder, Exists


def solved(root: Expr) -> Expr | None:
    """The zero of a margin that is the sure amount less a value."""
    value = root.variable - root.body
    return None if root.variable in value.free_symbols else value


def _across(writer: Writer, proof: Proof) -> Iterator[Part]:
    (root, amount, *side), (allowed, last, rising) = proof.arguments, proof.premises
    writer.fold([allowed])
    if (value := solved(root)) is not None:
        yield from _by_definition(writer, proof, Equal(root, value), last)
        return
    writer.idea(METHOD, "the sign of the equivalent's margin")
    curve, said = _margin(writer, root, rising)
    writer.notes.names.evaluate(curve, writer.meant(amount))
    trend = words("{} {}", sp.Symbol(curve.name), "decreases" if side == [-1] else "increases")
    if rising.key == "trends.by_parts":
        why = _why_monotone(writer, rising, writer.notes.names.opened(root).variable)
        said += writer.notes.once(Definition("{}, {}.", (trend, why)))
    else:
        order = next(fact for fact in reversed(proof.step.premises[2].facts) if isinstance(fact, Less))
        for argument in order.args:
            writer.notes.names.evaluate(curve, argument)
        if (point := writer.notes.points.get(rising.goal)) is None:
            bounded = root.variable in root.inner[1].free_symbols
            says = "If {} in the domain, then {}" if bounded else "If {}, then {}"
            point = writer.notes.points[rising.goal] = writer.point(rising, says, [order])
            said.append(point)
        trend = words("{}, by {}", trend, point)
    yield from said
    just_said = bool(said) and rising.key == "trends.by_parts"
    value = writer.entering(last.goal).unfolded(substitute(root.body, {root.variable: amount}))
    if value.is_Rational and writer.entering(last.goal).shown(last.goal.claim) is sp.true:
        yield writer.conclude(proof, "as {} and {}", Equal(curve(writer.shown(amount)), value), trend)
    elif (
        amount in proof.goal.claim.args
        and not last.goal.facts
        and (sign := _rounded(root, amount, last.goal))
    ):
        yield writer.conclude(proof, "as {} ≈ {} and {}", curve(writer.shown(amount)), sign, trend)
    elif (there := _at_number(root, amount, last.goal)) is not None:
        number, margin = there
        at = curve(Named.amount(number))
        known = words("{} ≈ {}", at, decimals(margin, sp.S.Zero, Point())[0])
        yield writer.conclude(proof, "as {}, while {} and {}", known, Equal(curve(amount), 0), trend)
    elif new := writer.supposed(proof, last):
        lead = words("By its definition") if isinstance(new[0], Equal) else words("As {}", trend)
        points = (writer.source(fact) for fact in proof.goal.facts if fact not in last.goal.facts)
        cited = citing((each for each in points if isinstance(each, Assertion)), ", by {}")
        yield words("{}, {}{}.", lead, writer.shown(new), cited)
        yield from writer.then(proof, last)
    else:
        yield from writer.then(proof, last, words("so " if just_said else "as {}, ", trend))


def _by_definition(
    writer: Writer, proof: Proof, equation: Equal, rest: Proof, *letters: Expr
) -> Iterator[Part]:
    """The rest of the proof may call the equivalent by a letter, for which its value is put."""
    inner = writer.renaming(dict.fromkeys(letters, equation.rhs))
    if {*proof.goal.claim.args} == {*equation.args}:
        writer.idea(CALCULATION, "the definition of the equivalent")
        yield writer.conclude(proof, "by definition")
    else:
        needed = any(
            part.has(equation.lhs) for part in (proof.goal.claim, *filter(_compares, proof.goal.facts))
        )
        yield from only_if(needed, [inner.foreseeing(rest).say("By definition, {}.", equation)])
        yield from inner.then(proof, rest)


def _compares(fact: Boolean) -> bool:
    return isinstance(fact, Relation)


def _margin(writer: Writer, root: Expr, rising: Proof) -> tuple[Curve, list[Part]]:
    """The function whose zero the equivalent is, and its definition if that or its branches are new."""
    names, meant = writer.notes.names, writer.meant(root)
    name, root = writer.shown(root), names.opened(root)
    c, domain = root.variable, list(conjuncts(root.inner[1]))
    inside = writer.entering(Goal((*domain, *_throughout(rising, c)), root.inner[1]))
    known, body = names.own.get((meant.variable, meant.body)), inside.pruned(root.body)
    if not writer.notes.once(words("{} is {}", meant.body, body)) and known:
        return known, []
    bounds = bounds_of(root, signs_from(writer.facts))
    where = citing(map(writer.shown, bounds), ", where {}")
    shown = inside.unfolded(root.body) if known else inside.shown(root.body)  # or it would go by its own name
    curve = known or names.curve("MN", meant.variable, meant.body)
    return curve, [
        Definition("By definition, {} is the zero of {}{}.", (name, Equal(curve(c), shown), where))
    ]


def _throughout(rising: Proof, c: sp.Symbol) -> list[Relation]:
    """The signs that its premises show at both of any two amounts, and so on the whole domain."""
    if rising.key != "trends.by_parts":
        return []
    old, new, _ = rising.arguments
    shown = [each.goal.claim for each in rising.premises if {*each.goal.facts} <= {*rising.goal.facts}]
    return [claim.xreplace({old: c}) for claim in shown if claim.xreplace({old: new}) in shown]


def _why_monotone(writer: Writer, rising: Proof, c: sp.Symbol) -> Phrase:
    (old, new, stated), goal = rising.arguments, rising.goal
    change = Change(old, new, lambda _, term: stated.get(term, ANY))
    whole = pruned(goal.claim.lhs, signs_from((*goal.facts, *_throughout(rising, old))))
    terms = [term for term in sp.Add.make_args(whole) if old in term.free_symbols]
    strict = [term for term in terms if change.of(term, goal) <= POSITIVE]
    inner = _common_part(whole, old)
    if len(terms) == 1:
        why = writer.say("since {} does", terms[0].xreplace({old: c}))
    elif strict != terms:
        why = writer.say("since {} does and no term goes the other way", strict[0].xreplace({old: c}))
    elif inner is not None and change.of(inner, goal) == change.of(old, goal) == POSITIVE:
        why = writer.say("since each of its terms increases with {}", inner.xreplace({old: c}))
    else:
        why = words("since each of its terms in {} does", c)
    facts = [fact for fact in goal.facts if not fact.has(old, new)]
    return words("{}{}", why, citing(writer.cited(facts, [goal.claim]), ", given {}"))


def _common_part(term: Expr, x: sp.Symbol) -> Expr | None:
    """The largest power or call, other than the term, that holds every x in it."""
    parts = (part for part in sp.preorder_traversal(term) if part.is_Pow or part.is_Function)
    holding = (part for part in parts if part != term and not term.xreplace({part: sp.Dummy()}).has(x))
    return max(holding, key=size, default=None)


def _by_parts(writer: Writer, proof: Proof) -> Iterator[Part]:
    (old, new, _), claim = proof.arguments, proof.goal.claim
    writer.fold(proof.premises)
    writer.idea(CALCULATION, "monotonicity")
    rises = -1 not in signs_from(proof.goal.facts).of(new - old)
    names = ("increasing", "decreasing") if isinstance(claim, Less) else ("nondecreasing", "nonincreasing")
    t = writer.notes.names.variable("tsr")
    grounds = writer.cited(proof.goal.facts, [claim])
    # A fact about either value, other than their order, may hold the two to a part of the line.
    confined = any(fact.has(old, new) and {*fact.args} != {old, new} for fact in proof.goal.facts)
    if confined and claim.has(If):  # it may jump back between them
        yield writer.conclude(proof, "by the trends of its parts{}", citing(grounds, ", given {}"))
        return
    where = writer.say(" between {} and {}", old, new) if confined else NOTHING
    shape = writer.say("{} is {} in {}{}", claim.lhs.xreplace({old: t}), names[not rises], t, where)
    yield writer.conclude(proof, "{}", because([*grounds, shape]))


def _rounded(root: Expr, amount: Expr, goal: Goal) -> str | None:
    """The margin at the amount, if that is a number whose sign is all that is left to show."""
    margin = pruned(substitute(root.body, {root.variable: amount}), signs_from(()))
    if margin.free_symbols or margin.has(Binder, AppliedUndef) or not isinstance(goal.claim, Less):
        return None
    return next(iter(decimals(margin, sp.S.Zero, Point())), None)


def _at_number(root: Expr, amount: Expr, goal: Goal) -> tuple[Expr, Expr] | None:
    """The number with which the claim compares the margin's zero, and the margin there, if that is exact."""
    claim, zero = goal.claim, Equal(substitute(root.body, {root.variable: amount}), 0)
    if not (isinstance(claim, Less | AtMost) and amount in claim.args and root.free_symbols == set()):
        return None
    number = claim.lhs if claim.rhs == amount else claim.rhs
    if not number.is_Rational or not {zero, Equal(0, zero.lhs)} & {*goal.facts}:
        return None
    margin, allowed = (substitute(part, {root.variable: number}) for part in root.inner)
    return (number, margin) if margin.is_Rational and margin != 0 and holds(allowed) else None


def _is_used(c: sp.Symbol, proof: Proof) -> bool:
    """By some last step, other than to show that a term exists."""
    if isinstance(proof.goal.claim, Exists):
        return False
    return any(_is_used(c, each) for each in proof.premises) if proof.premises else proof.goal.has(c)


def _name_root(writer: Writer, proof: Proof) -> Iterator[Part]:
    (root,), (c,), (premise,) = proof.arguments, proof.step.terms, proof.premises
    if not (premise.goal.claim.has(c) or _is_used(c, premise)):
        yield from writer.argue(premise)
        return
    if (value := solved(root)) is not None:
        yield from _by_definition(writer, proof, Equal(root, value), premise, c)
        return
    letter, margin = writer.notes.names.amount(writer.meant(root)), root.body.xreplace({root.variable: c})
    rest, own = margin.as_independent(c, as_Add=True)
    equation = Equal(-own, rest) if own.could_extract_minus_sign() else Equal(own, -rest)
    inner = writer.renaming({c: letter}).renaming({Equal(margin, 0): equation})
    for fact in (fact for fact in proof.goal.facts if isinstance(fact, Relation) and fact.has(root)):
        inner = inner.having(substitute(fact, {root: c}), writer.source(fact))
    inside = inner.knowing(conjuncts(root.inner[1].xreplace({root.variable: c})))
    bounds = [each.xreplace({root.variable: c}) for each in bounds_of(root, signs_from(writer.facts))]
    bounds = [each for each in bounds if isinstance(each, Relation)]
    # This is put in words before the proof names its parts.
    said = inside.knowing(bounds).say("Write {} for {}, so that {}.", c, root, [equation, *bounds])
    parts = inner.argue(premise)
    claims = (part.claim for part in parts if isinstance(part, Conclusion))
    yield from only_if(any(term.has(letter) for term in (*terms_of(parts), *claims)), [said])
    yield from parts


WORDINGS: dict[str, Wording] = {
    "equivalents.across": _across,
    "equivalents.name_root": _name_root,
    "trends.by_parts": _by_parts,
}
