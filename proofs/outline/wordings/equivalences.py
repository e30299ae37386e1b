"""Two comparisons are equivalent if the sides of one differ by a positive multiple of the other's difference.

The lemmas come from the checked proof. The identity is worked out exactly, and the kernel checks the signs.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import Equal, If, Kink, Less, Relation
from certeq.proofs.outline.arithmetic.certificates import in_factors
from certeq.proofs.outline.draft import NOTHING, Ground, Part, because, listed, words
from certeq.proofs.outline.entailment import needed
from certeq.proofs.outline.names import Bracketed, released, size
from certeq.proofs.outline.trimming import steps
from certeq.proofs.outline.writer import METHOD, Writer
from certeq.proofs.trusted.kernel import InapplicableError, Phrase, Proof
from certeq.proofs.trusted.rules.signs import Signs, signs_from
from certeq.symbolic.terms.binders import expectations

_LARGEST = 1500  # nodes of the claim


def by_one_identity(writer: Writer, proof: Proof) -> list[Part] | None:
    sides = [writer.pruned(side) for side in proof.goal.claim.args]
    if len(sides) != 2 or size(proof.goal.claim) > _LARGEST:
        return None
    if not all(isinstance(side, Relation) and side.func is sides[0].func for side in sides):
        return None
    if any(side.has(If, Kink) for side in sides):
        return None
    lemmas = _lemmas(writer, proof)
    simple, hard = sorted(sides, key=size)
    gap, equations = _in_terms_of(_gap(hard), simple, lemmas, signs_from(writer.facts))
    try:
        ratio = released(in_factors(gap / _gap(simple), writer.facts))
        divisors = sp.Mul.make_args(sp.denom(released(in_factors(_gap(hard), writer.facts))))
    except InapplicableError:
        return None
    facts = [
        *(fact for fact in writer.facts if not fact.has(If)),
        *lemmas,
        *_with_properties(writer, proof).signed(proof.goal.claim),
    ]
    if isinstance(simple, Equal):  # the claim is defined
        facts += (~Equal(each.as_base_exp()[0], 0) for each in divisors if not each.is_Rational)
    if (signed := _signed(ratio, facts, isinstance(simple, Equal))) is None:
        return None
    wanted = {*_with_their_lemmas([*equations, *(f for used in signed.values() for f in used)], lemmas)}
    writer.idea(METHOD, "one identity gives both directions")
    inner, points, _ = writer.grounds(proof, [lemmas[each] for each in lemmas if each in wanted], False)
    differences = [_gap(writer.shown(side)) for side in (hard, simple)]
    multiple = differences[1] if ratio == 1 or not differences[1].is_Add else Bracketed(differences[1])
    identity = words("{} = {}", differences[0], writer.shown(ratio) * multiple)
    signs = [
        words("{}{}", writer.shown(sign), _aside(inner.cited(f for f in used if f != sign or f in lemmas)))
        for sign, used in signed.items()
    ]
    said = words("{}{}", identity, _aside(inner.cited(equations)))
    if not equations and released(identity.terms[1]) == identity.terms[0]:
        said = words("one is the other times {}", writer.shown(ratio))
    return [*points, writer.conclude(proof, "since {}", listed([said, *signs]))]


def _with_properties(writer: Writer, proof: Proof) -> Writer:
    """Those of the functions that the proof draws from the facts that hold here."""
    shown = (step for step in steps(proof) if step.key == "functions.established")
    held = {step.arguments for step in shown if {*step.premises[0].goal.facts} <= {*writer.facts}}
    return replace(writer, functions=writer.functions | held)


def _gap(comparison: Relation) -> Expr:
    """The greater side less the smaller; of an equation, the left less the right."""
    return (comparison.rhs - comparison.lhs) * (-1 if isinstance(comparison, Equal) else 1)


def _aside(grounds: list[Ground]) -> Phrase:
    return words(" ({})", because(grounds)) if grounds else NOTHING


def _lemmas(writer: Writer, proof: Proof) -> dict[Boolean, Proof]:
    """The comparisons that are shown on the way and that hold here, each from those before it."""
    found: dict[Boolean, Proof] = {}
    for step in (step for each in (*(p for _, p in writer.notes.routine), proof) for step in steps(each)):
        for lemma in step.premises[:-1] if step.key == "logic.cut" else ():
            claim = lemma.goal.claim
            if (
                isinstance(claim, Relation)
                and writer.meant(claim) == claim
                and {*lemma.goal.facts} <= {*writer.facts, *found}
            ):
                found.setdefault(claim, lemma)
    return found


def _in_terms_of(
    term: Expr, other: Boolean, lemmas: Iterable[Boolean], signs: Signs
) -> tuple[Expr, list[Equal]]:
    """With the means that the other lacks put in from the equations; and the equations that did so."""
    used = []
    for equation in (each for each in lemmas if isinstance(each, Equal)):
        zero, x = equation.lhs - equation.rhs, sp.Dummy()
        for mean in (mean for mean in expectations(zero) if term.has(mean) and not other.has(mean)):
            rest, own = zero.xreplace({mean: x}).as_independent(x, as_Add=True)
            if not (own / x).has(x) and 0 not in signs.of(own / x):
                term = term.xreplace({mean: -rest * x / own})
                used.append(equation)
                break
    return term, used


def _signed(ratio: Expr, facts: list[Boolean], either: bool) -> dict[Boolean, list[Boolean]] | None:
    """The sign of each factor and the facts that give it, if the ratio is positive; with `either`, not 0."""
    sign = 1
    signed: dict[Boolean, list[Boolean]] = {}
    for base, power in (factor.as_base_exp() for factor in sp.Mul.make_args(ratio)):
        options = [(1, Less(0, base)), (-1, Less(base, 0))]
        if either or power.is_even:
            options.append((1, ~Equal(base, 0)))
        found = ((s, claim, used) for s, claim in options if (used := needed(claim, facts)) is not None)
        if not (first := next(found, None)) or (first[0] < 0 and not power.is_Integer):
            return None
        sign *= first[0] if power.is_odd else 1
        signed |= {} if base.is_Rational or base is sp.E else {first[1]: first[2]}
    return signed if either or sign > 0 else None


def _with_their_lemmas(facts: Sequence[Boolean], lemmas: dict[Boolean, Proof]) -> Iterator[Boolean]:
    for fact in (fact for fact in facts if fact in lemmas):
        yield fact
        yield from _with_their_lemmas([each for each in lemmas[fact].goal.facts if each != fact], lemmas)
