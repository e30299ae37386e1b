"""Proofs by cases, and the branches that the facts decide."""

from collections.abc import Iterator, Sequence

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Equal, If, Kink, Less, Relation
from certeq.core.text import only_if
from certeq.proofs.outline.draft import Assertion, Part, alike, because, citing, stating, words
from certeq.proofs.outline.names import plain_test
from certeq.proofs.outline.trimming import fewest
from certeq.proofs.outline.wordings.arithmetic import impossible, in_numbers
from certeq.proofs.outline.wordings.general import LONG, deciding_points, reduction
from certeq.proofs.outline.writer import CALCULATION, Wording, Writer
from certeq.proofs.trusted.kernel import Proof, negation
from certeq.proofs.trusted.rules.draws import finite
from certeq.proofs.trusted.rules.pruning import forks
from certeq.proofs.trusted.rules.signs import signs_from
from certeq.symbolic.terms.binders import Binder, Expectation, Surely
from certeq.symbolic.terms.printing import text


def _cases(writer: Writer, proof: Proof) -> Iterator[Part]:
    (condition,) = proof.arguments
    either = proof.key == "logic.cases"
    if either and _beyond_its_mean(condition, proof):
        reason = words("since nothing lies always on one side of its own mean")
        yield (point := stating(writer.shown(denial := negation(condition)), reason))
        yield from writer.having(denial, point).argue(proof.premises[1])
        return
    if (only := _only_case(writer, proof)) is not None:
        yield from writer.argue(only)
        return
    claim, branches = writer.stated(proof.goal.claim), list(_branches(proof))
    long = len(text(claim)) > LONG
    points = [
        _case(writer, premise, "It holds if {}" if long else "If {}, then {}", case)
        for case, premise in branches
    ]
    writer.idea(CALCULATION, "cases")
    exhaustive = [] if either else writer.cited([condition])
    yield from only_if(long, [words("Take cases.")])
    yield from points
    yield writer.conclude(proof, "in every case, {}", because([*points, *exhaustive]))


def _only_case(writer: Writer, proof: Proof) -> Proof | None:
    """Where a compound test of a formula always holds, or never, so that the reader sees one branch."""
    (condition,) = proof.arguments
    if proof.key != "logic.cases" or isinstance(condition, Relation):
        return None
    test = plain_test(writer.meant(condition), signs_from(writer.facts))
    return {sp.true: proof.premises[0], sp.false: proof.premises[1]}.get(test)


def _case(writer: Writer, premise: Proof, says: str, conditions: list[Boolean]) -> Assertion:
    """Where a symbol has a value, the two sides may just agree."""
    claim, (first, *others) = premise.goal.claim, conditions
    if isinstance(first, Equal) and not others and isinstance(claim, AtMost) and not claim.has(Binder):
        for x, value in (first.args, first.args[::-1]):
            if x.is_Symbol and value.is_Rational and (claim.lhs - claim.rhs).xreplace({x: value}) == 0:
                point = stating(writer.stated(claim), words("as the two sides then agree"))
                point.head = words(says, writer.shown(first), point.claim)
                return point
    inner = writer.knowing(conditions)
    if isinstance(claim, AtMost) and claim.has(If) and inner.pruned(claim.lhs) == inner.pruned(claim.rhs):
        point = stating(writer.stated(claim), words("as the two sides then agree"))
        point.head = words(says, writer.shown(conditions), point.claim)
        return point
    return impossible(writer, conditions) or writer.point(premise, says, conditions)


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


def _choosing(proof: Proof) -> list[Boolean]:
    """The facts that settle the tests of its branches."""
    goal = proof.goal
    tests = [fork.test for each in (goal.claim, *proof.arguments[0]) for fork in forks(each)]
    tests = [test for test in tests if isinstance(test, Less | AtMost)]

    def truths(facts: Sequence[Boolean]) -> list[bool | None]:
        return list(map(signs_from(tuple(facts)).holds, tests))

    return fewest(goal.facts, lambda some: truths(some) == truths(goal.facts))


def _prune(writer: Writer, proof: Proof) -> Iterator[Part]:
    """Which branch of a `min` or a `max` of numbers applies is a calculation."""
    meant = [writer.meant(each) for each in (proof.goal.claim, *proof.goal.facts)]
    kinks = (fork for each in meant for fork in forks(each) if isinstance(fork.node, Kink))
    numbers = {f.node: f for f in kinks if not (f.node.free_symbols or f.node.has(Binder, AppliedUndef))}
    for node, test, then, otherwise in numbers.values():
        if (truth := signs_from(()).holds(test)) is not None:
            equation, why = Equal(node, then if truth else otherwise), test if truth else negation(test)
            reason = in_numbers(writer, why, named=True)
            if alike(equation, meant[0]):
                yield writer.conclude(proof, "{}", reason)
                return
            yield words("Here {}, {}.", writer.shown(equation), reason)
    if points := deciding_points(writer, _choosing(proof)):
        yield citing(points, "Take the branches given by {}.")
    yield from reduction(writer, proof, None)


WORDINGS: dict[str, Wording] = {"logic.cases": _cases, "logic.alternatives": _cases, "pruning.prune": _prune}
