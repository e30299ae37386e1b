"""Expressions that bind a variable: expectations, integrals, limits and equivalents.

The first argument is the variable, the next `scoped` arguments see it, and the rest do not. Build one
with `bind`, which primes the variable's name just enough to capture nothing.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, lru_cache
from typing import Any, ClassVar

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean
from sympy.printing.printer import Printer

from certeq.core.nodes import Equal, free_in, nodes_in
from certeq.core.text import only_if

INDEPENDENCE = "Random variables within one E[…] are taken to be independent, and jointly integrable."
JOINT_INTEGRABILITY = "Random variables within one E[…] are taken to be jointly integrable."


class RandomVariable(sp.Symbol):
    """X. Inside nested expectations X' is an independent draw with the same law."""

    @property
    def law(self) -> "RandomVariable":
        return RandomVariable(self.name.rstrip("'"))


def random_variables(*terms: Any) -> set[RandomVariable]:
    """Those that are free in these terms, formulas or lotteries."""
    return {symbol for term in terms for symbol in term.free_symbols if isinstance(symbol, RandomVariable)}


class Binder(sp.Basic):
    scoped: ClassVar[int] = 1
    is_number = False

    @classmethod
    def bind(cls, variable: sp.Symbol, body: Callable[[sp.Symbol], Any], *outer: Expr) -> Any:
        """`body` gives the scoped argument, or a tuple of them, at the bound variable."""
        fresh = sp.Dummy(variable.name)
        made = body(fresh)
        inner = [sp.S(part) for part in (made if isinstance(made, tuple) else (made,))]
        taken = {symbol.name for part in inner for symbol in free_in(part) - {fresh}}
        name = variable.name.rstrip("'")
        while name in taken:
            name += "'"
        named = type(variable)(name)
        return cls(named, *(part.xreplace({fresh: named}) for part in inner), *outer)

    @property
    def variable(self) -> sp.Symbol:
        return self.args[0]

    @property
    def body(self) -> Any:
        return self.args[1]

    @property
    def inner(self) -> tuple[Any, ...]:
        return tuple(self.args[1 : 1 + self.scoped])

    @property
    def outer(self) -> tuple[Expr, ...]:
        return tuple(self.args[1 + self.scoped :])

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        return set(self._free)

    @cached_property
    def _free(self) -> set[sp.Symbol]:
        inside = set().union(*map(free_in, self.inner)) - {self.variable}
        return inside.union(*(part.free_symbols for part in self.outer))

    def taken_finite(self) -> list[Boolean]:
        """What a claim that holds this term takes for granted, besides that its expectations are finite."""
        return []

    def mapped(self, change: Callable[[Any], Any], terms: Iterable[sp.Basic] | None = None) -> Any:
        """Change each argument, with the bound variable renamed out of harm's way.

        A change that only replaces some `terms` by others among them can do no harm if they lack its name.
        """
        if terms is not None and not (name := self.variable.name).endswith("'"):
            symbols = (symbol for term in terms for symbol in nodes_in(term, sp.Symbol))
            if all(symbol.name != name for symbol in symbols):
                return self.func(self.variable, *map(change, self.args[1:]))
        return self.bind(
            self.variable,
            lambda v: tuple(change(part.xreplace({self.variable: v})) for part in self.inner),
            *map(change, self.outer),
        )

    def _sympystr(self, printer: Printer) -> str:
        return f"{type(self).__name__}({printer.stringify(self.args, ', ')})"

    def _xreplace(self, rule: Mapping[Any, Any]) -> tuple[Any, bool]:
        if self in rule:
            return rule[self], True
        if all(isinstance(old, sp.Symbol) for old in rule) and self.free_symbols.isdisjoint(rule):
            return self, False
        return self.mapped(lambda part: part.xreplace(rule), map(sp.S, (*rule, *rule.values()))), True

    def _eval_subs(self, old: Any, new: Any) -> Any:
        return self.mapped(lambda part: part.subs(old, new))


class Expectation(Binder, Expr):
    """(X, body): E[body] over X. Over two variables it nests."""

    is_commutative = True

    @sp.cacheit
    def __new__(cls, variable: RandomVariable, body: Expr) -> Any:
        return Expr.__new__(cls, variable, body) if variable in free_in(body) else body


class Integral(Binder, Expr):
    """(x, body, low, high)."""

    is_commutative = True


class Limit(Binder, Expr):
    """(x, body, a): from each side on which the body is defined; `if(c, f, nan)` is f where c holds."""

    is_commutative = True


class Equivalent(Binder, Expr):
    """(c, margin, domain, *payoffs): the one c in the domain at which the margin of c over a lottery is 0.

    The payoffs of a finite lottery are only hints of where to look for it.
    """

    is_commutative = True
    scoped = 2


class Quantifier(Binder, Boolean):
    @sp.cacheit
    def __new__(cls, variable: sp.Symbol, condition: Boolean, *outer: Expr) -> Any:
        constant = variable not in free_in(condition)
        return condition if constant else sp.Basic.__new__(cls, variable, condition, *outer)


class Surely(Quantifier):
    """(X, condition): it holds almost surely."""


class Throughout(Quantifier):
    """(x, condition, low, high): it holds for every x strictly between the two."""

    def mapped(self, change: Callable[[Any], Any], terms: Iterable[sp.Basic] | None = None) -> Any:
        """Should the condition lose its variable, it still need not hold if the range is empty."""
        changed, ends = super().mapped(change, terms), tuple(map(change, self.outer))
        kept = isinstance(changed, Throughout) and changed.outer == ends
        return changed if kept or len({*ends} & {sp.oo, -sp.oo}) == 1 else changed | Equal(*ends)


class ForAll(Quantifier):
    """(x, condition): it holds for every real x. `exists(x, c)` is the denial of `forall(x, not c)`."""

    sorts: ClassVar[tuple[Any, ...]] = (sp.Symbol, Boolean)

    def taken_finite(self) -> list[Boolean]:
        """Its expectations, at each value that meets its premise."""
        premise = self.body.args[0] if isinstance(self.body, sp.Implies) else sp.true
        finite = [fact for fact in finiteness(self.body) if self.variable in fact.free_symbols]
        unguarded = [fact for fact in finite if fact in finiteness(premise)]
        guarded = sp.And(*(fact for fact in finite if fact not in unguarded))
        return [ForAll(self.variable, sp.And(*unguarded, sp.Implies(premise, guarded)))] if finite else []


class Interchangeable(Binder, Boolean):
    """(t, mean, a): near t = a, the derivative of the expectation is the expectation of the derivative."""

    sorts: ClassVar[tuple[Any, ...]] = (sp.Symbol, Expr, Expr)


class Integrable(Binder, Boolean):
    """(X, body): E[body] converges absolutely; over all variables at once, if the body is an expectation."""

    @sp.cacheit
    def __new__(cls, variable: RandomVariable, body: Expr) -> Any:
        if variable in free_in(body):
            return sp.Basic.__new__(cls, variable, body)
        return sp.true


class Exists(Boolean):
    """The integral converges, the limit exists and is finite, or there is exactly one equivalent."""


class LawPredicate(Boolean):
    """A statement about laws, in which no draw is free."""

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        return set()


class Dominates(LawPredicate):
    """(X, Y): weak first-order dominance of one law over another."""


class Constant(LawPredicate):
    """(X): the law is that of a sure thing."""


def expectations(term: sp.Basic) -> list[Expectation]:
    """Those that hold no variable that is bound outside them, the inner ones first."""
    return list(_expectations(term))


@lru_cache(maxsize=1 << 14)
def _expectations(term: sp.Basic) -> tuple[Expectation, ...]:
    inner = (node for arg in term.args for node in _expectations(arg))
    bound = term.variable if isinstance(term, Binder) else None
    own = [term] if isinstance(term, Expectation) else []
    return tuple(dict.fromkeys([*(node for node in inner if bound not in node.free_symbols), *own]))


def finiteness(*terms: Any) -> list[Boolean]:
    """That the terms' expectations are finite; those of an equivalent's margin, throughout its domain."""
    facts = [Integrable(*node.args) for term in terms for node in expectations(term)]
    for root in (root for term in terms for root in sp.ordered(nodes_in(term, Equivalent))):
        varying = [Integrable(*e.args) for e in expectations(root.body) if root.variable in e.free_symbols]
        facts += [Throughout(root.variable, ~root.inner[1] | fact, -sp.oo, sp.oo) for fact in varying]
    for term in terms:
        more = (fact for node in nodes_in(term, Binder) for fact in node.taken_finite())
        facts += sp.ordered(fact for fact in more if fact.free_symbols <= term.free_symbols)
    return list(dict.fromkeys(facts))


def conventions(*terms: Any) -> tuple[str, ...]:
    """What a theorem about these terms takes for granted."""
    inside = {node for term in terms for node in term.atoms(Expectation)}
    joint = bool(random_variables(*inside))
    notes = ("The claim's expectations are taken to be finite.",) if inside else ()
    if any(term.has(Interchangeable) for term in terms):
        notes = ("The claim's expectations are taken to be finite; those within diff, near the point too.",)
    if any(getattr(node, "extreme", "") for term in terms for node in term.atoms(Binder)):
        notes = (" ".join((*notes, "So are worst(…) and best(…).")),)
    return notes + only_if(joint, (INDEPENDENCE,))
