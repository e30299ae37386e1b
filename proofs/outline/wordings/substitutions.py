"""New variables, and a value that is taken for an example."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations

import sympy as sp
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import Equal, Less, Relation
from certeq.proofs.outline.draft import Assertion, Part, citing, listed, stating, words
from certeq.proofs.outline.entailment import needed
from certeq.proofs.outline.layout import terms_of
from certeq.proofs.outline.wordings.general import any_rule
from certeq.proofs.outline.writer import METHOD, Wording, Writer
from certeq.proofs.trusted.kernel import Proof
from certeq.proofs.trusted.rules.domain import instance
from certeq.symbolic.terms.algebra import substitute


def _name_roots(writer: Writer, proof: Proof) -> Iterator[Part]:
    """Each new variable is defined by the old ones, which is why it has its sign."""
    (unit,), (equations,), (*conditions, last) = proof.arguments, proof.step.terms, proof.premises
    writer.idea(METHOD, "a change of variables")
    writer.fold(conditions)
    values = dict(each.args for each in equations)
    h = values[unit] - 1
    places = {power: (value - 1) / h for power, value in values.items() if power != unit}
    new = [Equal(h, unit - 1), *(Equal(t, (power - 1) / h) for power, t in places.items())]
    yield writer.say("Write {}, so that {}.", new, equations)
    origins = {instance(fact, values)[0]: fact for fact in proof.goal.facts if isinstance(fact, Relation)}
    inner, points, others = writer.entering(last.goal), [], []
    for fact in writer.supposed(proof, last):
        if isinstance(source := writer.source(origins.get(fact, fact)), Assertion):
            points.append(stating(inner.shown(fact), words("by {}", source)))
            writer = writer.having(fact, points[-1])
        else:
            others.append(fact)
    rest = list(writer.then(proof, last))
    used = {*terms_of(rest)}
    others = [fact for fact in others if not isinstance(fact, sp.Equivalent) or inner.fact(fact) in used]
    placed = [fact for fact in others if fact not in origins and not isinstance(fact, sp.Or)]
    orders = (Less(*pair) for pair in permutations([sp.S.One, *(power.base for power in values)], 2))
    why = citing(
        writer.cited(f for each in orders for f in needed(each, proof.goal.facts) or ()), ", given {}"
    )
    signs = listed(map(inner.fact, [Less(0, h), *placed]))
    yield words("A power with the exponent {} rises with its base, so {}{}.", unit.exp, signs, why)
    if rewritten := [inner.fact(fact) for fact in others if fact not in placed]:
        yield words("In these terms, {}.", listed(rewritten))
    yield from (*points, *rest)


def _example(writer: Writer, proof: Proof) -> Iterator[Part]:
    """Once the variable has its value, a call in it keeps its name."""
    (x, value), calls = proof.step.terms, writer.notes.names.calls
    claim: Boolean = proof.goal.claim
    names = {
        substitute(term, {x: value}): name for term, name in calls.items() if claim.has(term) and term.has(x)
    }
    yield from any_rule(replace(writer, aliases={**writer.aliases, **names}), proof)


WORDINGS: dict[str, Wording] = {"simplification.name_roots": _name_roots, "quantifiers.by_example": _example}
