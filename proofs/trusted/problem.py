"""A claim as typed, with its assumptions, and the goals that would settle it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import sympy as sp
from sympy.logic.boolalg import Boolean

from certeq.proofs.trusted.kernel import Goal
from certeq.proofs.trusted.narrowing import narrowed
from certeq.symbolic.terms.binders import Interchangeable, finiteness
from certeq.symbolic.terms.formula import Formula
from certeq.symbolic.terms.unknowns import about


def conditions(formula: Formula) -> tuple[Boolean, ...]:
    """What it takes for a claim to be defined, in order, and then true."""
    return (*(need.condition for need in formula.requirements), formula.expr)


def _asserted(parts: Sequence[Boolean]) -> Iterator[Boolean]:
    """What an assumption gives. A derivative may exist though `diff` cannot pass through its expectation."""
    for i, part in enumerate(parts):
        if part.has(Interchangeable):
            yield sp.Implies(part, sp.And(*_asserted(parts[i + 1 :])))
            return
        yield part


@dataclass(frozen=True)
class Problem:
    claim: Formula
    assumptions: tuple[Formula, ...] = ()
    functions: frozenset[tuple[str, str]] = frozenset()

    @classmethod
    def of(
        cls, claim: Formula, assumptions: Iterable[Formula], functions: Mapping[str, Iterable[str]]
    ) -> "Problem":
        """With the properties of just those declared functions that it uses."""
        assumptions = tuple(assumptions)
        bare = cls(narrowed(claim, assumptions), assumptions)
        declared = ((name, each) for name in functions for each in functions[name])
        return replace(bare, functions=about(declared, bare.parts))

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        return self.claim.free_symbols.union(*(each.free_symbols for each in self.assumptions))

    @property
    def parts(self) -> list[Boolean]:
        return [part for formula in (*self.assumptions, self.claim) for part in conditions(formula)]

    @property
    def denial(self) -> "Problem":
        """With a claim that is always false. A counterexample to it shows that the assumptions can hold."""
        return replace(self, claim=Formula(sp.false))

    @property
    def absurdity(self) -> Goal:
        """The assumptions contradict each other. Points where one is undefined are left out."""
        facts = (part for assumption in self.assumptions for part in _asserted(conditions(assumption)))
        return Goal((), sp.false, self.functions).given(*facts, *finiteness(*self.parts))

    @property
    def goal(self) -> Goal:
        """The claim is defined and true."""
        return self.absurdity.asking(sp.And(*conditions(self.claim)))
