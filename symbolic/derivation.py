"""The steps from a theory's definition to its margin. Each formula comes from the theory's own methods."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.errors import InputError
from certeq.core.nodes import Less
from certeq.core.sign import holds
from certeq.symbolic import margins, windows
from certeq.symbolic.binders import RandomVariable
from certeq.symbolic.chain import ChainTheory, Learner, side
from certeq.symbolic.conditions import essential, shortest
from certeq.symbolic.formula import Formula, Requirement
from certeq.symbolic.function import Function
from certeq.symbolic.lottery import Branch, Finite, Lottery
from certeq.symbolic.markov import ALPHA, BETA, long_run
from certeq.symbolic.population import TRAIT, Population, chosen
from certeq.symbolic.printing import text
from certeq.symbolic.shapes import Ranked, cases
from certeq.symbolic.theories.rps import RATIO_RULE, RPS
from certeq.symbolic.theory import Theory

_MOST_STATES = 8  # of a transition matrix that is written out


class Name(sp.Symbol):
    """Of a step's result. It is primed if the user has a symbol of that name."""


U_A, U_B, S_A, S_B, V_A, V_B, P, Q = sp.symbols("U_a U_b S_a S_b V_a V_b p q", cls=Name)
MARGIN, CHAIN = Name("margin"), {ALPHA: Name("alpha"), BETA: Name("beta")}


class Named(NamedTuple):
    name: str | Expr
    value: Any  # an expression or a matrix


class Stage(NamedTuple):
    title: str
    parts: tuple[Any, ...]  # each is `Named`, or a condition


def stages(theory: Theory, a: Lottery = margins.X, b: Lottery = margins.Y) -> Iterator[Stage]:
    """For two lotteries; by default for any two, with the payoffs X and Y."""
    taken = {symbol.name for each in (theory, a, b) for symbol in each.free_symbols}

    def plain(part: Any) -> Any:
        if isinstance(part, Named):
            return Named(
                plain(Name(part.name) if isinstance(part.name, str) else part.name), plain(part.value)
            )
        return part.xreplace(
            {name: sp.Symbol(name.name + "'" * (name.name in taken)) for name in part.atoms(Name)}
        )

    for title, parts in _stages(theory, a, b):
        yield Stage(title, tuple(map(plain, parts)))


def _stages(theory: Theory, a: Lottery, b: Lottery) -> Iterator[Stage]:
    general = (a, b) == (margins.X, margins.Y)
    if not isinstance(theory, ChainTheory | Population) and not margins.needs_branches(theory):
        a, b = (
            Ranked(each.items) if isinstance(each, Finite) else each for each in (a, b)
        )  # no cases needed
    if functions := [
        _definition(name, f) for name, f in theory.parameters.items() if isinstance(f, Function)
    ]:
        yield Stage("The theory's functions", tuple(functions))
    if isinstance(theory, Learner):
        yield from _learner(theory, a, b, general)
    elif isinstance(theory, Population):
        yield from _population(theory, a, b, general)
    else:
        yield from _in_general(theory) if general else _for_a_pair(theory, a, b)


def abstract(theory: Theory) -> Theory:
    """With an unknown function for each of its functions."""

    def unknown(name: str, f: Function) -> Function:
        v = f.variable
        ends = (Requirement(Less(0, v) & Less(v, 1), "w(0) is 0, and w(1) is 1"),) * (v.name == "p")
        return Function(v, Formula(sp.Function(name)(v), ends))

    given = theory.parameters.items()
    return replace(theory, **{name: unknown(name, f) for name, f in given if isinstance(f, Function)})


def _definition(name: str, f: Function) -> Named:
    return Named(sp.Function(name)(f.variable), f.expr)


def _learner(theory: Learner, a: Lottery, b: Lottery, general: bool) -> Iterator[Stage]:
    priors = (Named(U_A, theory.prior_of(a)), Named(U_B, theory.prior_of(b)))
    yield Stage("Priors", priors)
    paid = theory.utility(margins.X.variable) if theory.memory == 1 else sp.Symbol("u_mean")
    stimuli = (Named(S_A, theory.stimulus(U_A, paid)), Named(S_B, theory.stimulus(U_B, sp.S.Zero)))
    after = (
        "a round of A that paid X"
        if theory.memory == 1
        else f"{theory.memory} rounds of A with mean utility u_mean"
    )
    yield Stage(f"Stimuli after {after}; likewise for B", stimuli)
    yield Stage("Choice rule: the chance that A is played next", (Named("P_a", theory.choice(S_A, S_B)),))
    if isinstance(theory, RPS):
        yield from _two_states(theory, a, b, general)
    elif isinstance(theory, ChainTheory):
        yield from _many_states(theory, a, b, general)


def _two_states(theory: RPS, a: Lottery, b: Lottery, general: bool) -> Iterator[Stage]:
    def shown(learner: RPS) -> RPS:
        """With names for the priors, where they are not numbers."""
        named = copy(learner)
        if general or not all(theory.prior_of(each).is_Rational for each in (a, b)):
            object.__setattr__(named, "prior_of", lambda lottery: U_A if lottery is a else U_B)
        return named

    def staying(played: Lottery, other: Lottery) -> Expr:
        own, rival = named.prior_of(played), named.stimulus(named.prior_of(other), sp.S.Zero)
        return played.expect(lambda x: named.choice(named.stimulus(own, named.utility(x)), rival))

    b = copy(b)  # so that a lottery can face itself
    named, run = shown(theory), long_run()
    formula = margins.margin(theory, a, b)
    if formula.expr == 0 and sum(theory.pull(theory.prior_of(each)) for each in (a, b)) == 0:
        yield Stage(
            "Neither lottery has any pull, so the learner is indifferent", (Named(MARGIN, formula.expr),)
        )
        return
    leaving = {CHAIN[ALPHA]: named.leaving(a, b), CHAIN[BETA]: named.leaving(b, a)}
    rational = all(chance.is_Rational for chance in leaving.values())
    numbers = {symbol: leaving[name] if rational else name for symbol, name in CHAIN.items()}
    truth = None if formula.expr.atoms(sp.Symbol) else holds(Less(0, formula.expr))
    here = {True: " (true here)", False: " (false here)", None: ""}[truth]
    yield Stage("The chances of leaving A, and of leaving B", tuple(Named(*pair) for pair in leaving.items()))
    yield Stage(
        "Transition matrix: column j gives the moves from state j",
        (Named("T", run.transitions.xreplace(numbers)),),
    )
    law = (Named(name, share.xreplace(numbers)) for name, share in zip((P, Q), run.law, strict=True))
    yield Stage("Stationary law: the shares of A and B that T leaves unchanged", tuple(law))
    yield Stage(
        "A is preferred when its share is the larger, which is when the margin is positive",
        (Named(MARGIN, run.margin.xreplace(numbers)),),
    )
    ratio = theory.phi == RATIO_RULE
    title = "Equation (9): that is," if ratio else "That is,"
    yield Stage(
        f"{title} when A is repeated more often than B{here}", (stated(staying(b, a), staying(a, b)),)
    )
    yield Stage(
        f"Equation ({5 if ratio else 6}): that is, when A is left less often than B{here}",
        (stated(*leaving.values()),),
    )
    if general and ratio:
        anyone = shown(abstract(theory))  # type: ignore[arg-type]
        yield Stage(
            "Equation (6): the same for any u and phi", (Less(anyone.leaving(a, b), anyone.leaving(b, a)),)
        )
    yield from _domain(formula)


def stated(left: Expr, right: Expr) -> Less:
    """left < right, even between two numbers."""
    return sp.Basic.__new__(Less, left, right)


def _many_states(theory: ChainTheory, a: Lottery, b: Lottery, general: bool) -> Iterator[Stage]:
    k, n = theory.memory, sp.Symbol("n")
    concrete = (
        isinstance(a, Finite)
        and isinstance(b, Finite)
        and not (theory.free_symbols | a.free_symbols | b.free_symbols)
    )
    sides = [side(theory, each, 1) for each in (a, b)] if concrete else []
    size = sp.S(sum(len(each.probabilities) for each in sides)) if sides else n
    states = 2 * sp.Pow(size, k - 1, evaluate=k < 30)
    window = ("outcome" if k == 2 else f"{k - 1} outcomes") + ("" if sides else ", each one of n,")
    yield Stage(f"A state is the last {window} and the lottery played next", (Named("states", states),))
    if sides and states.is_Integer and states <= _MOST_STATES:
        rows = windows.transitions(k, side(theory, a, k), side(theory, b, k))
        matrix = sp.ImmutableMatrix(len(rows), len(rows), lambda i, j: rows[j].get(i, 0))
        yield Stage(
            "Transition matrix: column j gives the moves from state j. Odd states play A",
            (Named("T", matrix),),
        )
    yield Stage(
        "A is preferred when its share under the stationary law is over a half",
        (Named(MARGIN, 2 * Name("share") - 1),),
    )


def _population(theory: Population, a: Lottery, b: Lottery, general: bool) -> Iterator[Stage]:
    member = theory.member(sp.Symbol(TRAIT.name.strip("_")))
    for stage in _in_general(member, verdict=False) if general else _for_a_pair(member, a, b, verdict=False):
        yield stage._replace(title=f"{stage.title}, for one member")
    lead, more, fewer = sp.symbols("lead P_a P_b", cls=Name)
    yield Stage(
        f"The trait is {theory.law}, cut at 0. P_a and P_b are the chances that the margin is > 0 and < 0",
        (Named(lead, more - fewer), Named("share", chosen(lead, theory.lapse))),
    )


def _in_general(theory: Theory, verdict: bool = True) -> Iterator[Stage]:
    try:
        found = list(_general_forms(abstract(theory)))
    except InputError:  # its code needs more of a function than its values
        found = list(_general_forms(theory))
    yield from found
    if margins.has_value(theory):
        yield Stage(_PREFERRED, (Named(MARGIN, V_A - V_B),))
    if verdict and not margins.needs_branches(theory):
        yield from _domain(margins.margin(theory, margins.X, margins.Y))


def _general_forms(theory: Theory) -> Iterator[Stage]:
    valued = margins.has_value(theory)
    if not margins.needs_branches(theory):
        if valued:
            yield Stage(
                "The value of a lottery that pays X", (Named("V", margins.value(theory, margins.X).expr),)
            )
        else:
            margin = margins.margin(theory, margins.X, margins.Y).expr
            yield Stage(f"{_PREFERRED}; A pays X and B pays Y, independently", (Named(MARGIN, margin),))
    elif valued:
        seen = set()
        for size, losses, order in _SHAPES:
            lottery = _branches("x", "p", size, losses)
            if (value := margins.value(theory, lottery).expr) not in seen:
                seen.add(value)
                yield Stage(f"The value of {lottery}, with {order}", (Named("V", value),))
    else:
        a, b = _branches("x", "p", 2, 0), _branches("y", "q", 2, 0)
        title = f"The margin of {a} over {b}, each with gains only, best first"
        yield Stage(title, (Named(MARGIN, margins.margin(theory, a, b).expr),))


def _for_a_pair(theory: Theory, a: Lottery, b: Lottery, verdict: bool = True) -> Iterator[Stage]:
    formula = margins.margin(theory, a, b)
    if margins.has_value(theory):
        for name, lottery in (("a", a), ("b", b)):
            values: dict[Expr, list[Boolean]] = {}
            for condition, case in cases(lottery):
                values.setdefault(margins.value(theory, case).expr, []).append(condition)
            for value, conditions in values.items():
                if (condition := shortest(sp.Or(*conditions))) is not sp.false:
                    where = f", if {text(condition)}" if len(values) > 1 else ""
                    yield Stage(f"The value of {name.upper()}{where}", (Named(f"V_{name}", value),))
        yield Stage(_PREFERRED, (Named(MARGIN, V_A - V_B),))
    else:
        yield Stage(_PREFERRED, (Named(MARGIN, formula.expr),))
    if verdict:
        yield from _domain(formula)


def _domain(formula: Formula) -> Iterator[Stage]:
    """Conditions without symbols are for the caller to check."""
    conditions = essential(need.condition for need in formula.requirements)
    needs = [c for c in conditions if c.free_symbols or c.has(RandomVariable)]
    if needs:
        yield Stage("For payoffs that can occur, it is defined where", tuple(needs))


def _branches(payoff: str, chance: str, size: int, losses: int) -> Ranked:
    items = (Branch(*sp.symbols(f"{payoff}_{i} {chance}_{i}")) for i in range(1, size + 1))
    return Ranked(tuple(items), loss_count=losses)


_PREFERRED = "A is preferred when the margin is positive"
_SHAPES = (
    (2, 0, "x_1 >= x_2 >= 0"),
    (3, 0, "x_1 >= x_2 >= x_3 >= 0"),
    (3, 1, "x_1 >= x_2 >= 0 > x_3"),
    (2, 2, "0 > x_1 >= x_2"),
)
