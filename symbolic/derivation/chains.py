"""The steps from a learner's stimuli and choice rule to its chain, and so to its margin."""

from collections.abc import Iterator
from copy import copy

import sympy as sp
from sympy import Expr

from certeq.core.nodes import Less
from certeq.core.sign import holds
from certeq.symbolic.derivation.stages import (
    CHAIN,
    MARGIN,
    S_A,
    S_B,
    U_A,
    U_B,
    Name,
    NamedValue,
    P,
    Q,
    Stage,
    abstract,
    domain_stage,
)
from certeq.symbolic.lotteries.lottery import Finite, Lottery
from certeq.symbolic.markov import windows
from certeq.symbolic.markov.two_states import ALPHA, BETA, long_run
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.chain import ChainTheory, Learner, side
from certeq.symbolic.theories.library.rps import RATIO_RULE, RPS

_MOST_STATES = 8  # of a transition matrix that is written out


def learner_stages(theory: Learner, a: Lottery, b: Lottery, general: bool) -> Iterator[Stage]:
    priors = (NamedValue(U_A, theory.prior_of(a)), NamedValue(U_B, theory.prior_of(b)))
    yield Stage("Priors", priors)
    paid = theory.utility(margins.X.variable) if theory.memory == 1 else sp.Symbol("u_mean")
    stimuli = (NamedValue(S_A, theory.stimulus(U_A, paid)), NamedValue(S_B, theory.stimulus(U_B, sp.S.Zero)))
    after = (
        "a round of A that paid X"
        if theory.memory == 1
        else f"{theory.memory} rounds of A with mean utility u_mean"
    )
    yield Stage(f"Stimuli after {after}; likewise for B", stimuli)
    yield Stage(
        "Choice rule: the chance that A is played next", (NamedValue("P_a", theory.choice(S_A, S_B)),)
    )
    if isinstance(theory, RPS):
        yield from _two_states(theory, a, b, general)
    elif isinstance(theory, ChainTheory):
        yield from _many_states(theory, a, b)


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
            "Neither lottery has any pull, so the learner is indifferent", (NamedValue(MARGIN, formula.expr),)
        )
        return
    leaving = {CHAIN[ALPHA]: named.leaving(a, b), CHAIN[BETA]: named.leaving(b, a)}
    rational = all(chance.is_Rational for chance in leaving.values())
    numbers = {symbol: leaving[name] if rational else name for symbol, name in CHAIN.items()}
    truth = None if formula.expr.atoms(sp.Symbol) else holds(Less(0, formula.expr))
    here = {True: " (true here)", False: " (false here)", None: ""}[truth]
    yield Stage(
        "The chances of leaving A, and of leaving B", tuple(NamedValue(*pair) for pair in leaving.items())
    )
    yield Stage(
        "Transition matrix: column j gives the moves from state j",
        (NamedValue("T", run.transitions.xreplace(numbers)),),
    )
    law = (NamedValue(name, share.xreplace(numbers)) for name, share in zip((P, Q), run.law, strict=True))
    yield Stage("Stationary law: the shares of A and B that T leaves unchanged", tuple(law))
    yield Stage(
        "A is preferred when its share is the larger, which is when the margin is positive",
        (NamedValue(MARGIN, run.margin.xreplace(numbers)),),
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
    yield from domain_stage(formula)


def stated(left: Expr, right: Expr) -> Less:
    """left < right, even between two numbers."""
    return sp.Basic.__new__(Less, left, right)


def _many_states(theory: ChainTheory, a: Lottery, b: Lottery) -> Iterator[Stage]:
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
    yield Stage(f"A state is the last {window} and the lottery played next", (NamedValue("states", states),))
    if sides and states.is_Integer and states <= _MOST_STATES:
        rows = windows.transitions(k, side(theory, a, k), side(theory, b, k))
        matrix = sp.ImmutableMatrix(len(rows), len(rows), lambda i, j: rows[j].get(i, 0))
        yield Stage(
            "Transition matrix: column j gives the moves from state j. Odd states play A",
            (NamedValue("T", matrix),),
        )
    yield Stage(
        "A is preferred when its share under the stationary law is over a half",
        (NamedValue(MARGIN, 2 * Name("share") - 1),),
    )
