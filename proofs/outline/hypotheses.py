"""What the argument takes for granted: the assumptions that it uses, and the meaning of a derivative."""

from collections.abc import Collection, Iterator

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.text import only_if
from certeq.proofs.outline.draft import Part, listed, words
from certeq.proofs.outline.routine import pointwise
from certeq.proofs.outline.wordings.axioms import introduction
from certeq.proofs.outline.writer import Writer
from certeq.proofs.trusted.axioms import Satisfies
from certeq.proofs.trusted.kernel import Proof, conjuncts
from certeq.proofs.trusted.problem import Problem
from certeq.proofs.trusted.rules.functions import properties
from certeq.symbolic.terms.unknowns import base, is_smooth, name_of, order


def assumed(
    writer: Writer, proof: Proof, problem: Problem | None, printed: Collection[sp.Basic]
) -> list[Part]:
    """The assumptions that the proof uses or cites, and the axiom that it is about."""
    stated = [part for each in problem.assumptions for part in conjuncts(each.expr)] if problem else []
    used = [fact for fact in stated if fact in proof.goal.facts or _is_cited(writer, fact, printed)]
    ends = [words("{} = {}", *end) for end in writer.notes.values.items()]
    return [
        *only_if(used, [writer.say("By assumption, {}.", used)]),
        *(introduction(claim.statement) if isinstance(claim := proof.goal.claim, Satisfies) else ()),
        *only_if(ends, [words("Any weighting function has {}.", listed(ends))]),
        *_one_sided(writer, printed),
    ]


def _is_cited(writer: Writer, fact: Boolean, printed: Collection[sp.Basic]) -> bool:
    return any(writer.fact(each) in printed for each in (fact, *conjuncts(pointwise(fact))))


def _one_sided(writer: Writer, printed: Collection[sp.Basic]) -> Iterator[Part]:
    """A concave function that is not declared smooth may have kinks."""
    functions, names = writer.notes.functions, {name_of(c) for t in printed for c in t.atoms(AppliedUndef)}
    for name in sorted(name for name in names if order(name) == 1 and not is_smooth(functions, name)):
        for shape in sorted(properties(functions, base(name)) & {"concave", "convex"})[:1]:
            says = (
                "As {0} need not be differentiable, {1} is its right derivative, which a {2} function has "
                "inside its domain, and a tangent is the supporting line of that slope."
            )
            yield words(says, sp.Symbol(base(name)), sp.Symbol(name), shape)
