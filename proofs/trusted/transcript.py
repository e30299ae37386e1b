"""A proof as an argument that a referee can read: numbered steps, each followed by those it rests on."""

from collections.abc import Iterator, Mapping
from textwrap import shorten
from typing import Any

import sympy as sp

from certeq.core.aliases import JsonObject
from certeq.proofs.trusted.kernel import Goal, Phrase, Proof, conjuncts
from certeq.symbolic.terms.printing import latex, text

_IN_TURN = ("conjunction", "lemma")  # rules whose premises each add only the claims before them
_WIDTH = 400  # characters of a formula in the text; the JSON has it whole


def as_json(proof: Proof) -> JsonObject:
    """A step's `given` lists only the facts that are new in it. A repeated step points back."""
    numbers: dict[Goal, str] = {}

    def visit(node: Proof, number: str, known: tuple[Any, ...]) -> JsonObject:
        goal = node.goal
        repeated = bool(node.premises) and numbers.setdefault(goal, number) != number
        premises = [] if repeated else [p for p in node.premises if not _evident(p.goal)]
        if not repeated and not premises and len(node.premises) == 1:
            premises = list(node.premises)
        # A part that an earlier step has shown is no new supposition.
        shown = [part for p in node.premises if node.rule in _IN_TURN for part in conjuncts(p.goal.claim)]
        return {
            "step": number,
            "given": [text(fact) for fact in goal.facts if fact not in known],
            "claim": "a contradiction" if goal.claim is sp.false else text(goal.claim),
            "latex": r"\bot" if goal.claim is sp.false else latex(goal.claim),
            "rule": node.rule,
            "says": f"As in step {numbers[goal]}." if repeated else _says(node),
            "premises": [visit(p, f"{number}.{i}", (*goal.facts, *shown)) for i, p in enumerate(premises, 1)],
        }

    return visit(proof, "1", ())


def as_text(proof: Proof | Mapping[str, Any]) -> str:
    def lines(step: Mapping[str, Any], indent: str) -> Iterator[str]:
        given = f"Given {brief(', '.join(step['given']))}: " if step["given"] else ""
        yield f"{indent}{step['step']}. {given}{brief(step['claim'])}"
        yield f"{indent}{' ' * len(step['step'])}  [{step['rule']}] {step['says']}"
        for premise in step["premises"]:
            yield from lines(premise, indent + "  ")

    return "\n".join(lines(as_json(proof) if isinstance(proof, Proof) else proof, ""))


def brief(formula: str) -> str:
    return shorten(formula, _WIDTH, placeholder=" …")


def notes(proof: Proof) -> tuple[str, ...]:
    """What the steps say that they rely on."""
    steps, seen = [proof], {proof}
    for step in steps:
        steps.extend(premise for premise in step.premises if premise not in seen)
        seen.update(step.premises)
    return tuple(dict.fromkeys(note for step in steps for note in step.step.notes))


def _evident(goal: Goal) -> bool:
    return all(part is sp.true or part in goal.facts for part in sp.And.make_args(goal.claim))


def _says(proof: Proof) -> str:
    def shown(term: Any) -> str:
        if isinstance(term, Phrase):
            return term.says.format(*map(shown, term.terms))
        if type(term) in (tuple, list):
            return "; ".join(map(shown, term))
        return text(term) if isinstance(term, sp.Basic) else str(term)

    return shown(Phrase(proof.step.says, proof.step.terms))
