"""A proof as plain data, and its check with no search. `docs/recheck.md` describes the format.

The data holds no goal. The caller states the first, and the rules give the rest.
"""

from dataclasses import replace
from functools import cache
from importlib import import_module
from itertools import count
from pkgutil import walk_packages
from typing import Any

from certeq.core.aliases import JsonObject
from certeq.core.errors import CerteqError, TimeLimitError
from certeq.proofs.trusted import rules
from certeq.proofs.trusted.arguments import read_arguments, written
from certeq.proofs.trusted.kernel import Goal, Proof, Rule, admitted, infer
from certeq.proofs.trusted.terms import FormatError, TermReader, TermWriter, expect


class RejectedError(CerteqError):
    """Saved evidence does not show what it is said to. The message has the place."""


@cache
def all_rules() -> dict[str, Rule]:
    """Every rule of the install, by its key. A saved proof can choose among these, and imports nothing."""
    for module in walk_packages(rules.__path__, f"{rules.__name__}."):
        import_module(module.name)
    return admitted()


def proof_data(proof: Proof, goal: Goal) -> JsonObject:
    """The proof of this goal, for JSON. Raises `FormatError` if an argument is not plain data."""
    terms = TermWriter()
    steps: list[dict[str, Any]] = []
    places: dict[Proof, int] = {}

    def reference(node: Proof, asked: Goal) -> JsonObject:
        if node not in places:
            arguments = written(node.arguments, terms)
            premises = list(map(reference, node.premises, node.step.premises))
            places[node] = len(steps)
            steps.append({"rule": node.key, "arguments": arguments, "premises": premises})
        if node.goal.facts == asked.facts:
            return {"step": places[node]}
        return {"step": places[node], "facts": list(map(asked.facts.index, node.goal.facts))}

    return reference(proof, goal) | {"steps": steps, "terms": terms.rows}


def rechecked(data: Any, goal: Goal) -> Proof:
    """The kernel's proof of the goal by the saved steps. Raises `RejectedError` at the first that fails."""
    all_rules()  # first, since their modules define kinds of terms
    try:
        expect(isinstance(data, dict) and isinstance(data.get("steps"), list), "the proof has no steps")
        checker = _Checker(data["steps"], TermReader(data.get("terms"), (goal.claim, *goal.facts)))
        return checker.follow(data, len(data["steps"]), goal)
    except (FormatError, TypeError, ValueError, ArithmeticError, RecursionError) as error:
        raise RejectedError(str(error)) from error


class _Checker:
    def __init__(self, steps: list[Any], terms: TermReader) -> None:
        self.steps, self.terms = steps, terms
        self.proofs: dict[tuple[int, Goal], Proof] = {}

    def follow(self, reference: Any, before: int, goal: Goal) -> Proof:
        """A step may rest only on earlier ones, and may leave facts out."""
        expect(isinstance(reference, dict), "a premise names no step")
        place, kept = reference.get("step"), reference.get("facts", list(range(len(goal.facts))))
        expect(_is_index(place, before), "a premise names no earlier step")
        expect(all(_is_index(i, len(goal.facts)) for i in kept), "a premise uses a fact that is not given")
        goal = replace(goal, facts=tuple(goal.facts[i] for i in kept))
        if (place, goal) not in self.proofs:
            try:
                self.proofs[place, goal] = self._step(place, goal)
            except (RejectedError, TimeLimitError):
                raise
            except FormatError as error:
                raise RejectedError(f"step {place}: {error}") from error
            except Exception as error:  # a rule may fail in any way on arguments that no tactic would give
                raise RejectedError(f"step {place}: the rule fails with {error!r}") from error
        return self.proofs[place, goal]

    def _step(self, place: int, goal: Goal) -> Proof:
        match self.steps[place]:
            case {"rule": str(name), "arguments": arguments, "premises": list(premises)}:
                expect(name in all_rules(), f"there is no rule {name!r}")
            case _:
                raise FormatError("it needs a rule, arguments and premises")
        inference, turns = all_rules()[name], count()

        def premise(asked: Goal) -> Proof:
            expect((i := next(turns)) < len(premises), f"a premise of the rule {name} has no proof")
            return self.follow(premises[i], place, asked)

        proof = infer(inference, goal, *read_arguments(inference, arguments, self.terms), by=premise)
        if proof is None:
            raise FormatError(f"the rule {name} does not apply")
        expect(len(proof.premises) == len(premises), f"the rule {name} has fewer premises")
        return proof


def _is_index(value: Any, length: int) -> bool:
    return type(value) is int and 0 <= value < length
