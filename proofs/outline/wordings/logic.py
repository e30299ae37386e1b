"""Suppositions, cases, lemmas, and the instances of what holds for all values."""

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Equal, Kink, Less, Relation
from certeq.core.text import only_if
from certeq.proofs.outline.draft import BY_ALGEBRA, Assertion, Part, alike, because, listed, stating, words
from certeq.proofs.outline.names import Named, outside_binders, size
from certeq.proofs.outline.routine import is_linearity, is_plain, is_trivial
from certeq.proofs.outline.wordings.equivalences import by_one_identity
from certeq.proofs.outline.wordings.general import reduction
from certeq.proofs.outline.writer import CALCULATION, Wording, Writer
from certeq.proofs.trusted.kernel import InapplicableError, Proof, conjuncts, negation
from certeq.proofs.trusted.rules.draws import finite
from certeq.proofs.trusted.rules.pruning import forks
from certeq.proofs.trusted.rules.quantifiers import specialised
from certeq.proofs.trusted.rules.signs import signs_from
from certeq.proofs.trusted.rules.simplification import possible_cases
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Binder, Equivalent, Expectation, ForAll, Integrable, Surely
from certeq.symbolic.terms.printing import text

_LONG = 50  # characters of a statement that is not worth repeating


def _in_turn(writer: Writer, proof: Proof) -> Iterator[Part]:
    stated = (each for each in proof.premises if not is_trivial(each.goal.claim))
    main = [each for each in stated if not writer.is_routine(proof, each)] or [proof.premises[-1]]
    inner, points, grounds = writer.grounds(proof, [each for each in proof.premises if main != [each]])
    yield from points
    if len(main) == 1:
        yield from inner.argue(main[0])
    else:
        claim = writer.shown(sp.And(*(each.goal.claim for each in main)))
        yield writer.conclude(proof, "{}", because(grounds))._replace(claim=claim)


def _quietly(writer: Writer, proof: Proof) -> Iterator[Part]:
    yield from reduction(writer, proof, None)


def _prune(writer: Writer, proof: Proof) -> Iterator[Part]:
    """Which branch of a `min` or a `max` of numbers applies is a calculation."""
    meant = [writer.meant(each) for each in (proof.goal.claim, *proof.goal.facts)]
    kinks = (fork for each in meant for fork in forks(each) if isinstance(fork.node, Kink))
    numbers = {f.node: f for f in kinks if not (f.node.free_symbols or f.node.has(Binder, AppliedUndef))}
    for node, test, then, otherwise in numbers.values():
        if (truth := signs_from(()).holds(test)) is not None:
            equation, why = Equal(node, then if truth else otherwise), test if truth else negation(test)
            if alike(equation, meant[0]):
                yield writer.conclude(proof, "as {}, in ball arithmetic", writer.shown(why))
                return
            yield writer.say("In ball arithmetic {}, so that {}.", why, equation)
    yield from _quietly(writer, proof)


def _cut(writer: Writer, proof: Proof) -> Iterator[Part]:
    """An identity between means is stated without the terms that cancel."""
    lemmas = [each.goal.claim for each in proof.premises[:-1] if is_linearity(each)]
    identities = [claim for claim in lemmas if isinstance(claim, Equal)]
    others = [
        each
        for each in (*proof.goal.facts, *(p.goal.claim for p in proof.premises))
        if each not in identities
    ]
    used = {mean for each in others if not each.has(Integrable) for mean in _means(each)}
    known = {mean for each in identities for mean in _means(each)}
    sums = {mean: total for mean in known - used if (total := _by_linearity(mean, known)) is not None}
    plain = {claim: _without_cancelling(claim, sums) for claim in identities}
    if (
        identities
        and not writer.renamings
        and (sums or size(sp.Tuple(*plain.values())) < size(sp.Tuple(*plain)))
    ):
        writer = writer.renaming(plain)
    yield from _quietly(writer, proof)


def _by_linearity(mean: sp.Expr, known: set[sp.Expr]) -> sp.Expr | None:
    """The mean of a sum, in the means of its terms, if those are among the known."""
    if not mean.body.is_Add:
        return None
    terms = [term.as_independent(mean.variable, as_Add=False) for term in mean.body.args]
    parts = [(k, Expectation(mean.variable, rest)) for k, rest in terms]
    return sp.Add(*(k * part for k, part in parts)) if all(part in {1, *known} for _, part in parts) else None


def _without_cancelling(identity: Equal, sums: dict[sp.Expr, sp.Expr]) -> Boolean:
    gap = outside_binders(identity.lhs - identity.rhs, sums)
    means = {part: sp.Dummy() for part in gap.atoms(Binder, sp.Function)}  # which are not multiplied out
    terms = sp.Add.make_args(sp.expand(gap.xreplace(means)).xreplace({x: mean for mean, x in means.items()}))
    below = sp.Add(*(-term for term in terms if term.could_extract_minus_sign()))
    return Equal(sp.Add(*terms) + below, below)


def _means(term: sp.Basic) -> list[sp.Expr]:
    """The outermost."""
    return [term] if isinstance(term, Expectation) else [mean for arg in term.args for mean in _means(arg)]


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
    yield from _quietly(replace(writer, aliases=aliases), proof)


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
            part for part in parts if claim in writer.notes.wanted and len(text(writer.shown(part))) > _LONG
        ]
        if short := [part for part in parts if part not in long]:
            yield writer.say("Suppose that {}.", short)
        for part in long:  # it is numbered, so that it need not be repeated
            yield (point := Assertion(writer.shown(part), [], writer.say("Suppose that {}", part)))
            writer = writer.having(part, point)
        yield from writer.knowing(parts).argue(first)


def _cases(writer: Writer, proof: Proof) -> Iterator[Part]:
    (condition,) = proof.arguments
    either = proof.key == "logic.cases"
    if either and _beyond_its_mean(condition, proof):
        reason = words("since nothing lies always on one side of its own mean")
        yield (point := stating(writer.shown(denial := negation(condition)), reason))
        yield from writer.having(denial, point).argue(proof.premises[1])
        return
    claim, branches = writer.stated(proof.goal.claim), list(_branches(proof))
    long = len(text(claim)) > _LONG
    points = [
        _case(writer, premise, "It holds if {}" if long else "If {}, then {}", case)
        for case, premise in branches
    ]
    writer.idea(CALCULATION, "cases")
    exhaustive = [] if either else writer.cited([condition])
    yield from (*only_if(long, [words("Take cases.")]), *points)
    yield writer.conclude(proof, "in every case, {}", because([*points, *exhaustive]))


def _case(writer: Writer, premise: Proof, says: str, conditions: list[Boolean]) -> Assertion:
    """Where a symbol has a value, the two sides may just agree."""
    claim, (first, *others) = premise.goal.claim, conditions
    if isinstance(first, Equal) and not others and isinstance(claim, AtMost) and not claim.has(Binder):
        for x, value in (first.args, first.args[::-1]):
            if x.is_Symbol and value.is_Rational and (claim.lhs - claim.rhs).xreplace({x: value}) == 0:
                point = stating(writer.stated(claim), words("as the two sides then agree"))
                point.head = words(says, writer.shown(first), point.claim)
                return point
    return writer.point(premise, says, conditions)


def _branches(proof: Proof, outer: tuple[Boolean, ...] = ()) -> Iterator[tuple[list[Boolean], Proof]]:
    """Cases within cases stand side by side, each with the conditions that it needs."""
    (condition,) = proof.arguments
    cases = (condition, negation(condition)) if proof.key == "logic.cases" else condition.args
    for case, premise in zip(cases, proof.premises, strict=True):
        own = (*(each for each in outer if not signs_from((case,)).holds(each)), case)
        if premise.key == "logic.cases" and isinstance(premise.arguments[0], Relation):
            yield from _branches(premise, own)
        elif len(own) == 2 and isinstance(case, AtMost) and own[0] == AtMost(case.rhs, case.lhs):
            yield [Equal(*own[0].args)], premise
        else:
            yield list(own), premise


def _beyond_its_mean(condition: Boolean, proof: Proof) -> bool:
    """It says that something is almost surely below its finite mean, or above it."""
    if not (isinstance(condition, Surely) and isinstance(condition.body, Less)):
        return False
    pairs = (condition.body.args, condition.body.args[::-1])
    means = (
        mean for own, mean in pairs if isinstance(mean, Expectation) and _averaged(condition, own) == mean
    )
    return any(finite(mean) in proof.goal.facts for mean in means)


def _averaged(condition: Surely, term: sp.Expr) -> sp.Expr:
    return Expectation.bind(condition.variable, lambda x: term.xreplace({condition.variable: x}))


def _contradiction(writer: Writer, proof: Proof) -> Iterator[Part]:
    (premise,), denial = proof.premises, negation(proof.goal.claim)
    if denial is not sp.true:
        yield writer.say("Suppose instead that {}.", denial)
    yield from writer.knowing(conjuncts(denial)).argue(premise)
    if premise.goal.claim is not sp.false:
        yield words(
            "That contradicts {}.", listed(writer.cited(proof.arguments) or [writer.shown(*proof.arguments)])
        )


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
    "logic.cut": _cut,
    "logic.rewrite": _replace,
    "logic.eliminate": _replace,
    "logic.branch": _replace,
    "logic.suppose": _suppose,
    "logic.cases": _cases,
    "logic.alternatives": _cases,
    "logic.contradiction": _contradiction,
    "pruning.prune": _prune,
    "simplification.possible_cases": _possible_cases,
    "draws.as_numbers": _as_numbers,
    "quantifiers.detach": _detach,
    "quantifiers.instantiate": _instantiate,
}
