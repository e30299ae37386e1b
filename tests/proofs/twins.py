"""Direct tests of rules: a true step, which must also save and recheck, and a false twin.

    test_twins = twins(
        (logic.cut, ["x > 1 | x > 0", claim("x > 1/2")], ["x > 0 | x > 1", claim("x > 2")]),
    )

A case is a goal and then the rule's arguments. The goal is a `Goal`, or text with its facts before a bar.
A case may also be a function that gives these, if they take time to build.
"""

import json

import pytest

from certeq.proofs.prover import new_search
from certeq.proofs.tactics.axioms import prove
from certeq.proofs.trusted.kernel import Goal, infer, key
from certeq.proofs.trusted.recheck import proof_data, rechecked
from certeq.symbolic.notation.reader import read

TESTED = set()  # the keys of the rules that have twins


def claim(text):
    return read(text, "claim").expr


def term(text):
    return read(text, "number").expr


def goal(text):
    facts, _, wanted = text.rpartition("|")
    return Goal((), claim(wanted)).given(*(claim(fact) for fact in facts.split(";") if fact))


def applied(inference, stated, *args, effort=0):
    """The premises go to the whole prover, so a false goal fails only if the rule is sound."""
    search = new_search(600).at(effort)
    asked = goal(stated) if isinstance(stated, str) else stated
    return infer(inference, asked, *args, by=lambda premise: prove(premise, search))


def round_trip(proof, asked=None):
    """The proof after it has been saved as JSON and checked again."""
    asked = asked or proof.goal
    return rechecked(json.loads(json.dumps(proof_data(proof, asked))), asked)


def twins(*rows, effort=0):
    """A test for each row of a rule, a true case and a false one."""
    TESTED.update(key(row[0]) for row in rows)

    @pytest.mark.parametrize(("inference", "true", "false"), rows, ids=[key(row[0]) for row in rows])
    def test(inference, true, false):
        true, false = (case() if callable(case) else case for case in (true, false))
        proof = applied(inference, *true, effort=effort)
        assert proof
        assert round_trip(proof).goal == proof.goal
        assert applied(inference, *false, effort=effort) is None

    return test
