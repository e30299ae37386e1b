"""Suppositions, substitutions, and the instances of what holds for all values."""

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import Equal, Less
from certeq.proofs.outline.draft import BY_ALGEBRA, Assertion, Part, because, listed, stating, words
from certeq.proofs.outline.infinite_limits import is_said_by
from certeq.proofs.outline.names import Named
from certeq.proofs.outline.routine import is_plain, is_trivial
from certeq.proofs.outline.wordings.equivalences import by_one_identity
from certeq.proofs.outline.wordings.general import LONG, reduction
from certeq.proofs.outline.writer import CALCULATION, Wording, Writer
from certeq.proofs.trusted.kernel import InapplicableError, Proof, conjuncts, negation
from certeq.proofs.trusted.rules.quantifiers import specialised
from certeq.proofs.trusted.rules.simplification import possible_cases
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Equivalent, ForAll
from certeq.symbolic.terms.printing import text


def _in_turn(writer: Writer, proof: Proof) -> Iterator[Part]:
    claims = [each.goal.claim for each in proof.premises]
    told = [
        each for each in proof.premises if not any(is_said_by(each.goal.claim, other) for other in claims)
    ]
    stated = (each for each in told if not is_trivial(each.goal.claim))
    main = [each for each in stated if not writer.is_routine(proof, each)] or [proof.premises[-1]]
    inner, points, grounds = writer.grounds(proof, [each for each in told if main != [each]])
    yield from points
    if len(main) == 1:
        yield from inner.argue(main[0])
    else:
        claim = writer.shown(sp.And(*(each.goal.claim for each in main)))
        yield writer.conclude(proof, "{}", because(grounds))._replace(claim=claim)


def _possible_cases(writer: Writer, proof: Proof) -> Iterator[Part]:
    """An equivalent keeps its name when cases drop out of its margin."""
    aliases = dict(writer.aliases)
    for root in {root for part in (proof.goal.claim, *proof.goal.facts) for root in part.atoms(Equivalent)}:
        try:
            (plainer,) = possible_cases(proof.goal.asking(Less(root, sp.Dummy()))).premises
        except InapplicableError:
            continue
        if isinstance(name := writer.shown(root), Named):
            aliases[writer.meant(plainer.claim.lhs)] = name
    yield from reduction(replace(writer, aliases=aliases), proof, None)


def _replace(writer: Writer, proof: Proof) -> Iterator[Part]:
    *others, last = proof.premises
    if proof.key != "logic.branch":  # an equivalent keeps its name
        change = dict([proof.arguments[:2]])
        names = {
            substitute(root, change): writer.shown(root)
            for root in proof.goal.claim.atoms(Equivalent) - {*change}
        }
        aliases = {writer.meant(root): name for root, name in names.items() if isinstance(name, Named)}
        writer = replace(writer, aliases={**writer.aliases, **aliases})
    if proof.key != "logic.branch" and others[0].key == "algebra.identity" and not is_plain(last):
        writer.fold(others)
        yield from writer.then(proof, last, BY_ALGEBRA)
        return
    inner, points, grounds = writer.grounds(proof, others)
    yield from points
    if is_plain(last) and proof.key != "logic.branch":
        grounds += inner.cited(last.goal.facts, [last.goal.claim])
        yield writer.conclude(proof, "{}", because(grounds))
    else:
        yield from inner.then(proof, last, because(grounds, end=", "))


def _as_numbers(writer: Writer, proof: Proof) -> Iterator[Part]:
    meanings = {symbol: term for term, symbol in proof.arguments[0].items()}
    yield from writer.renaming(meanings).argue(*proof.premises)


def _suppose(writer: Writer, proof: Proof) -> Iterator[Part]:
    claim, first = proof.goal.claim, proof.premises[0]
    if isinstance(claim, sp.Equivalent) and (both := by_one_identity(writer, proof)):
        yield from both
    elif isinstance(claim, sp.Equivalent):
        pairs = zip(claim.args, proof.premises, strict=True)
        points = [writer.point(premise, "If {}, then {}", [side]) for side, premise in pairs]
        yield from points
        yield writer.conclude(proof, "{}", because(points))
    elif isinstance(claim, sp.Not):
        yield from writer.argue(first)
    else:
        others = sp.And(*(negation(part) for part in claim.args if part != first.goal.claim))
        supposed = claim.args[0] if isinstance(claim, sp.Implies) else others
        parts = list(conjuncts(supposed))
        long = [
            part for part in parts if claim in writer.notes.wanted and len(text(writer.shown(part))) > LONG
        ]
        if short := [part for part in parts if part not in long]:
            yield writer.say("Suppose that {}.", short)
        for part in long:  # it is numbered, so that it need not be repeated
            yield (point := Assertion(writer.shown(part), [], writer.say("Suppose that {}", part)))
            writer = writer.having(part, point)
        yield from writer.knowing(parts).argue(first)


def _contradiction(writer: Writer, proof: Proof) -> Iterator[Part]:
    (premise,), denial = proof.premises, negation(proof.goal.claim)
    if denial is not sp.true:
        yield writer.say("Suppose instead that {}.", denial)
    yield from writer.knowing(conjuncts(denial)).argue(premise)
    if premise.goal.claim is not sp.false and not _is_identity(writer.meant(*proof.arguments)):
        yield words(
            "That contradicts {}.", listed(writer.cited(proof.arguments) or [writer.shown(*proof.arguments)])
        )


def _is_identity(fact: Boolean) -> bool:
    """As the equation of an equivalent is, once its value has been put in."""
    return fact is sp.true or (isinstance(fact, Equal) and fact.lhs == fact.rhs)


def _instantiate(writer: Writer, proof: Proof) -> Iterator[Part]:
    writer.idea(CALCULATION, "instances of what holds for all values")
    for fact, values in proof.arguments[0]:
        lone = [each for each in writer.facts if each.has(ForAll)] == [fact] and not writer.source(fact)
        general = words("the hypothesis") if lone else listed(writer.cited([fact]) or [writer.shown(fact)])
        source = words("{} holds at {}", general, writer.shown(list(values)))
        writer = writer.having(specialised(fact, values), source)
    yield from writer.argue(*proof.premises)


def _detach(writer: Writer, proof: Proof) -> Iterator[Part]:
    (fact,), (premise, rest) = proof.arguments, proof.premises
    inner, points, grounds = writer.grounds(proof, [premise])
    reason, conclusion = because([writer.source(fact) or writer.shown(fact), *grounds]), fact.args[1]
    yield from points
    if rest.key == "logic.assumption" and proof.goal.claim == conclusion:
        yield writer.conclude(proof, "{}", reason)
    else:
        yield (point := stating(writer.shown(conclusion), reason))
        yield from inner.having(conclusion, point).argue(rest)


WORDINGS: dict[str, Wording] = {
    "logic.in_turn": _in_turn,
    "logic.rewrite": _replace,
    "logic.eliminate": _replace,
    "logic.branch": _replace,
    "logic.suppose": _suppose,
    "logic.contradiction": _contradiction,
    "simplification.possible_cases": _possible_cases,
    "draws.as_numbers": _as_numbers,
    "quantifiers.detach": _detach,
    "quantifiers.instantiate": _instantiate,
}
