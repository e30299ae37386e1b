"""The kernel: the only code that can make a `Proof`.

A goal says: for all real values of the symbols, all laws of the random variables and all functions with
the declared properties, if the facts hold then so does the claim. Outside its domain an operation has
some real value about which nothing is known. So a rule that needs a term to be defined, as any
rebuilding by SymPy does, must ask for that in a premise.

A rule reduces a goal to premises that imply it. Rules live in `proofs/trusted/rules`, and do not search.
What had to be found is an argument, which the proof keeps, so that it can be saved and checked again.
"""

from collections.abc import Callable, Iterable, Iterator, KeysView, Sequence, ValuesView
from dataclasses import InitVar, dataclass, replace
from typing import Annotated, Any, NamedTuple, TypeVar

import sympy as sp
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Less, free_in

Integrand = Annotated[sp.Expr, "in which a random variable may be free"]


@dataclass(frozen=True)
class Goal:
    facts: tuple[Boolean, ...]
    claim: Boolean
    functions: frozenset[tuple[str, str]] = frozenset()  # (name, property), such as ("u", "concave")

    def given(self, *facts: Boolean) -> "Goal":
        """With more facts, each split into its conjuncts."""
        parts = (part for fact in facts for part in conjuncts(fact))
        return replace(self, facts=tuple(dict.fromkeys((*self.facts, *parts))))

    def asking(self, claim: Boolean) -> "Goal":
        return replace(self, claim=claim)

    def keeping(self, wanted: Callable[[Boolean], bool]) -> "Goal":
        return replace(self, facts=tuple(filter(wanted, self.facts)))

    def covers(self, other: "Goal") -> bool:
        """It is the same claim from no more facts."""
        return (self.claim, self.functions) == (other.claim, other.functions) and {*self.facts} <= {
            *other.facts
        }

    def has(self, *kinds: Any) -> bool:
        return any(part.has(*kinds) for part in (self.claim, *self.facts))

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        return set(free_in(self.claim)).union(*map(free_in, self.facts))


def negation(condition: Boolean) -> Boolean:
    match condition:
        case Less() | AtMost():
            return (AtMost if isinstance(condition, Less) else Less)(condition.rhs, condition.lhs)
        case sp.And() | sp.Or():
            return (sp.Or if isinstance(condition, sp.And) else sp.And)(*map(negation, condition.args))
        case sp.Implies():
            return sp.And(condition.args[0], negation(condition.args[1]))
    return sp.Not(condition)


def conjuncts(condition: Boolean) -> Iterator[Boolean]:
    if isinstance(condition, sp.Not):
        condition = negation(condition.args[0])
    if isinstance(condition, sp.And):
        for part in condition.args:
            yield from conjuncts(part)
    elif condition is not sp.true:
        yield condition


class Phrase(NamedTuple):
    """Words for the reader, with a `{}` for each of the terms. A step may have it among its own terms."""

    says: str
    terms: tuple[Any, ...]


class Step:
    """What a rule gives: premises, and a sentence for the reader with a `{}` for each of the terms."""

    def __init__(self, premises: Iterable[Goal], says: str, *terms: Any, notes: Iterable[str] = ()) -> None:
        self.premises, self.says, self.terms, self.notes = tuple(premises), says, terms, tuple(notes)


class InapplicableError(Exception):
    """A rule does not apply to this goal."""


def need(condition: Any) -> None:
    """A rule's side condition."""
    if not condition:
        raise InapplicableError


Rule = Callable[..., Step]
R = TypeVar("R", bound=Rule)
_RULES: dict[Rule, str] = {}
_SEAL = object()


def key(inference: Rule) -> str:
    """What a saved proof calls the rule, such as "logic.cut"."""
    return f"{inference.__module__.rpartition('.')[2]}.{inference.__name__}"


def admitted() -> dict[str, Rule]:
    """The rules that have been imported, by their keys."""
    return {key(inference): inference for inference in _RULES}


def rule(name: str) -> Callable[[R], R]:
    """Admit a function from a goal, and any arguments, to a `Step`."""

    def admit(function: R) -> R:
        if not function.__module__.startswith("certeq.proofs.trusted.rules."):
            raise TypeError("a rule must be defined in certeq.proofs.trusted.rules")
        _RULES[function] = name
        return function

    return admit


@dataclass(frozen=True, eq=False, repr=False)
class Proof:
    goal: Goal
    rule: str  # as a reader knows it
    step: Step
    premises: tuple["Proof", ...]
    key: str
    arguments: tuple[Any, ...]
    seal: InitVar[object]

    def __post_init__(self, seal: object) -> None:
        if seal is not _SEAL:
            raise TypeError("only the kernel's `infer` makes a proof")

    def __repr__(self) -> str:
        return f"<Proof by {self.rule}>"


Prover = Callable[[Goal], Proof | None]
_CHANGING = (Iterator, list, KeysView, ValuesView)  # arguments that would not stay as the rule saw them


def infer(inference: Rule, goal: Goal, *args: Any, by: Prover | Sequence[Prover]) -> Proof | None:
    """Apply a rule, and prove its premises in order, with one prover for all or one for each."""
    name = _RULES[inference]
    args = tuple(tuple(arg) if isinstance(arg, _CHANGING) else arg for arg in args)
    try:
        step = inference(goal, *args)
    except InapplicableError:
        return None
    proofs = []
    for premise, prove in zip(step.premises, [by] * len(step.premises) if callable(by) else by, strict=True):
        proof = prove(premise)
        if not isinstance(proof, Proof) or not proof.goal.covers(premise):
            return None
        proofs.append(proof)
    return Proof(goal, name, step, tuple(proofs), key(inference), args, _SEAL)
