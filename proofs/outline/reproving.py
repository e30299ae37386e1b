"""Another checked proof of a step, without the computations that a reader could not follow."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from time import monotonic
from typing import Any

from certeq.core import limits
from certeq.core.errors import TimeLimitError
from certeq.core.sign_sets import NEGATIVE, POSITIVE
from certeq.proofs.outline.names import size
from certeq.proofs.outline.trimming import trimmed
from certeq.proofs.prover import new_search
from certeq.proofs.search import Search, first
from certeq.proofs.tactics.derivatives import differentiating
from certeq.proofs.tactics.polynomials import factors
from certeq.proofs.tactics.turning_values import by_turning_value
from certeq.proofs.trusted.kernel import Goal, InapplicableError, Proof, Prover, Rule
from certeq.proofs.trusted.rules.algebra import compared, factored
from certeq.proofs.trusted.rules.arithmetic import by_arithmetic
from certeq.proofs.trusted.rules.bisection import by_bisection
from certeq.proofs.trusted.rules.lemmas import Citation, Tangent
from certeq.proofs.trusted.rules.signs import signs_from
from certeq.proofs.trusted.rules.variables import by_elimination

_MOST_STEPS = 350  # that are tried
_EFFORTS = (1, 2)


def is_intricate(told: Sequence[Any]) -> bool:
    """Whether z3 was given numerical tangents, or more than one fine bound."""
    fine = [each for each in told if isinstance(each, Citation) and each.rank > 1]
    return len(fine) > 1 or any(isinstance(each, Tangent) for each in told)


def _has_bounds(told: Sequence[Any]) -> bool:
    return any(isinstance(each, Citation) and each.rank > 1 for each in told)


@dataclass(frozen=True)
class _PlainSearch(Search):
    refuses: Callable[[Sequence[Any]], bool] = is_intricate

    def apply(
        self, rule: Rule, goal: Goal, *args: Any, by: Prover | Sequence[Prover] | None = None
    ) -> Proof | None:
        if rule in (by_bisection, by_elimination) or (rule is by_arithmetic and self.refuses(args[1])):
            return None
        return super().apply(rule, goal, *args, by=by)


def _plainly(
    attempt: Callable[[Search], Proof | None], refuses: Callable[[Sequence[Any]], bool] = is_intricate
) -> Proof | None:
    search = _PlainSearch(new_search(0).tactics, monotonic() + limits.SECONDS / 2, refuses=refuses)
    with suppress(TimeLimitError, InapplicableError):
        found = search.within(_MOST_STEPS, attempt)
        return found and trimmed(found)
    return None


def _by_trend(search: Search, goal: Goal) -> Proof | None:
    """A first derivative is plainer than whatever the search would find before it."""
    return differentiating(search.at(1))(goal) or first(search.at(effort).prove(goal) for effort in _EFFORTS)


def by_main_factor(goal: Goal) -> Proof | None:
    """A proof that first cancels the factors of plain signs, if they make up most of the term."""
    with suppress(InapplicableError):
        term, signs = compared(goal)[0], signs_from(goal.facts)
        parts = [factor for factor, _ in factored(term, signs) if factor.free_symbols]
        main = [factor for factor in parts if signs.of(factor) not in (POSITIVE, NEGATIVE)]
        if len(parts) > len(main) == 1 and 2 * size(main[0]) < size(term):
            return _plainly(lambda search: factors(goal, search, partial(_by_trend, search)))
    return None


def without_bounds(proof: Proof) -> Proof | None:
    """By derivatives, in place of a fine bound from which no identity leads to the claim."""
    if proof.key != "arithmetic.by_arithmetic" or not _has_bounds(proof.arguments[1]):
        return None
    return _plainly(
        lambda search: _by_trend(search, proof.goal), lambda told: is_intricate(told) or _has_bounds(told)
    )


def plainer(proof: Proof) -> Proof | None:
    goal = proof.goal
    if proof.key == "variables.by_elimination" and (others := goal.claim.free_symbols - {proof.arguments[0]}):
        return _plainly(lambda search: by_turning_value(goal, search.at(_EFFORTS[-1] + 1), others.pop()))
    return _plainly(lambda search: first(search.at(effort).prove(goal) for effort in _EFFORTS))
