"""Equations (1) to (3) and (9): desirability, contexts, choice and willingness to pay.

r means "chosen as best", c is a context, m a money label and x an option. The arguments are

    contexts  p(c)         present  p(x|c)        best     p(r|x,c) or p(r|x,m,c)
    prices    p(m|c)       labels   p(m)          offered  p(x|m) or p(x|m,c)
"""

from collections.abc import Iterable
from typing import Any

import sympy as sp
from sympy import Expr

from certeq.core.errors import InputError
from certeq.magnitude.nesting import nest
from certeq.magnitude.tables import Chances, Space, Table, number, quotient
from certeq.symbolic.lotteries.lottery import decided_sign
from certeq.symbolic.terms.algebra import apply


def desirability(best: Any, contexts: Any, present: Any = None) -> Table:
    """Equation (1). Unless `present` says otherwise, a context holds just the options that `best` lists."""
    space = Space()
    prior = space.law("contexts", contexts, "c")
    wins = Chances(space, "best", best, "cx")
    seen = wins.listed if present is None else Chances(space, "present", present, "cx", optional="x")

    def worth(x: Any) -> Expr:
        def weight(c: Any) -> Expr:
            return (chance := prior(c=c)) and chance * seen(c=c, x=x)

        chosen = space.total("c", lambda c: (chance := weight(c)) and chance * wins(c=c, x=x))
        return quotient(chosen, space.total("c", weight), f"the option {x!r} is never present")

    return space.result("x", worth)


def update(contexts: Any, *likelihoods: Any) -> Any:
    """Equation (2): the contexts' law after observations, each given by its p(o|c)."""
    for likelihood in likelihoods or [1]:
        space = Space()
        prior = space.law("contexts", contexts, "c")
        seen = Chances(space, "the likelihood", likelihood, "c -", most=None)
        contexts = _posterior(space, "c", prior, seen, "no context allows this observation")
    return contexts


def anchoring(prices: Any, contexts: Any, seen: Iterable[Any]) -> list[Any]:
    """Equation (2) on money labels: the contexts' law after each of those `seen`."""
    space = Space()
    space.law("contexts", contexts, "c")
    price = space.law("prices", prices, "cm m")
    if isinstance(seen, str) or not isinstance(seen, Iterable):
        raise InputError("seen must be a list of labels")
    path = [contexts]
    for label in seen:
        m = space.member("m", label)
        path.append(update(path[-1], space.result("c", lambda c, m=m: price(c=c, m=m))))  # type: ignore[misc]
    return path[1:]


def choice(desirability: Any, temperature: Any = 0) -> Table:
    """Each option's chance: a softmax or, at temperature 0, equal chances for the most desirable."""
    space = Space()
    table = Chances(space, "desirability", desirability, "x")
    worths = {x: number(table(x=x), "desirabilities") for x in space.keys("x")}
    if (side := decided_sign(temperature := number(temperature, "temperatures"))) < 0:
        raise InputError("the temperature cannot be negative")
    pulls = {
        x: apply(sp.exp, worth / temperature)
        if side
        else sp.S(int(all(decided_sign(worth - other) >= 0 for other in worths.values())))
        for x, worth in worths.items()
    }
    return Table({x: pull / sum(pulls.values()) for x, pull in pulls.items()})


def labels(prices: Any, contexts: Any) -> Any:
    """p(m), the law of the money labels over all contexts."""
    space = Space()
    prior = space.law("contexts", contexts, "c")
    price = space.law("prices", prices, "cm m")
    return space.result("m", lambda m: space.total("c", lambda c: price(c=c, m=m) * prior(c=c)))


def desirability_over_labels(best: Any, offered: Any, prices: Any, contexts: Any) -> Table:
    """Equation (3)."""
    space = Space()
    prior = space.law("contexts", contexts, "c")
    price = space.law("prices", prices, "cm m")
    wins = Chances(space, "best", best, "cx cmx x")
    seen = Chances(space, "offered", offered, "mx xm cmx x", optional="x")

    def worth(x: Any) -> Expr:
        def weight(c: Any, m: Any) -> Expr:
            return (chance := prior(c=c) * price(c=c, m=m)) and chance * seen(c=c, m=m, x=x)

        def won(c: Any, m: Any) -> Expr:
            return (chance := weight(c, m)) and chance * wins(c=c, m=m, x=x)

        chosen, present = (
            space.total("c", lambda c, term=term: space.total("m", lambda m: term(c, m)))  # type: ignore[misc]
            for term in (won, weight)
        )
        return quotient(chosen, present, f"the option {x!r} is never offered")

    return space.result("x", worth)


def willingness_to_pay(offered: Any, labels: Any, accepted: Any = 1) -> Any:
    """Equation (9): one good's demand curve, p(m|r,x). `offered` is its p(x|m), `accepted` its p(r|x,m)."""
    space = Space()
    label = space.law("labels", labels, "m")
    seen, wins = (Chances(space, *each, "m -") for each in (("offered", offered), ("accepted", accepted)))
    return _posterior(space, "m", label, lambda m: seen(m=m) * wins(m=m), "the good is bought at no price")


def demand(offered: Any, labels: Any, at: Any) -> Table:
    """The goods' market shares `at` a price for each, in proportion to equation (9)."""
    if not isinstance(prices := nest("at", at), dict):
        raise InputError("`at` must have the form {good: price}")
    space = Space()
    label = space.law("labels", labels, "m")
    space.axes["x"] = list(prices)
    seen = Chances(space, "offered", offered, "mx xm x", optional="x")

    def pull(x: Any) -> Expr:
        m = space.member("m", prices[x])
        evidence = space.total("m", lambda m: (chance := label(m=m)) and chance * seen(m=m, x=x))
        return quotient(label(m=m) and label(m=m) * seen(m=m, x=x), evidence, f"{x!r} is bought at no price")

    total = space.total("x", pull)
    return space.result("x", lambda x: quotient(pull(x), total, "no good is bought at these prices"))


def _posterior(space: Space, axis: str, prior: Chances, likelihood: Any, impossible: str) -> Any:
    def joint(key: Any) -> Expr:
        return (chance := prior(**{axis: key})) and chance * likelihood(**{axis: key})

    evidence = space.total(axis, joint)
    return space.result(axis, lambda key: quotient(joint(key), evidence, impossible))
