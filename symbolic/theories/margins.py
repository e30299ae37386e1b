"""A theory's formulas for given lotteries, with their domains. Every solver starts from these."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import accumulate, islice, product

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core import limits
from certeq.core.errors import CerteqError, InputError
from certeq.symbolic.lotteries.acts import Act, possible_states, require_same_states
from certeq.symbolic.lotteries.lottery import Finite, Lottery, NeedsBranchesError, Random, sure
from certeq.symbolic.lotteries.shapes import Shape, cases, template
from certeq.symbolic.terms.binders import Equivalent, Exists, RandomVariable
from certeq.symbolic.terms.branching import blaming, refusing_tests
from certeq.symbolic.terms.formula import Formula, record, require, require_defined, switch
from certeq.symbolic.theories.theory import Theory, ValueTheory

_FEW_BRANCHES = 6
X, Y = Random(RandomVariable("X")), Random(RandomVariable("Y"))


def margin(theory: Theory, a: Lottery, b: Lottery) -> Formula:
    """For lotteries of any kind. Symbolic branches give an `if` over their cases."""

    def difference() -> Expr:
        require_same_states(a, b)
        return value(theory, a).use() - value(theory, b).use()

    return record(difference) if has_value(theory) else _by_cases(theory, theory.margin, a, b)


def value(theory: Theory, lottery: Lottery) -> Formula:
    if not (isinstance(theory, ValueTheory) and has_value(theory)):
        raise InputError(f"{theory.title} compares lotteries in pairs, and gives none a value of its own")
    return _by_cases(theory, theory.value, lottery)


def share(theory: Theory, a: Lottery, b: Lottery) -> Formula:
    if not has_share(theory):
        raise InputError(f"{theory.title} says which lottery is preferred, but gives no share")
    return _by_cases(theory, theory.share, a, b)


def equivalent(theory: Theory, lottery: Lottery) -> Formula:
    """The certainty equivalent, defined implicitly."""

    def indifference(c: sp.Symbol) -> tuple[Expr, Expr]:
        formula = margin(theory, sure(c), lottery)
        for need in formula.requirements:
            if c not in need.condition.free_symbols:
                require(need.condition, need.reason)
        return formula.expr, sp.And(*(r.condition for r in formula.requirements if r.condition.has(c)))

    def build() -> Expr:
        payoffs = lottery.payoffs if isinstance(lottery, Finite) else ()
        root = Equivalent.bind(sp.Symbol("c"), indifference, *payoffs)
        require(Exists(root), "there is not exactly one certainty equivalent")
        return root

    return record(build)


@lru_cache(maxsize=1024)
def shape_margin(theory: Theory, a: Shape, b: Shape) -> Formula:
    """In the symbols of `template(a, "a")` and `template(b, "b")`."""
    return margin(theory, template(a, "a"), template(b, "b"))


@lru_cache(maxsize=1024)
def shape_share(theory: Theory, a: Shape, b: Shape) -> Formula:
    return share(theory, template(a, "a"), template(b, "b"))


@lru_cache(maxsize=1024)
def shape_value(theory: Theory, shape: Shape, side: str = "a") -> Formula:
    return value(theory, template(shape, side))


def has_value(theory: Theory) -> bool:
    return isinstance(theory, ValueTheory) and type(theory).margin is ValueTheory.margin


def has_share(theory: Theory) -> bool:
    return type(theory).share is not Theory.share


@lru_cache(maxsize=256)
def needs_branches(theory: Theory) -> bool:
    """False for a theory built from expectations alone: `margin(theory, X, Y)` is its general form."""
    try:
        _build(theory, theory.margin, X, Y)
    except NeedsBranchesError:
        return True
    return False


def minds_signs(theory: Theory, lottery: Lottery) -> bool:
    """False only if the value of a symbolic lottery has one formula, whichever of its payoffs are losses."""
    plain = type(lottery) is Finite and lottery.free_symbols and len(lottery.branches) <= _FEW_BRANCHES
    if not (plain and has_value(theory)):
        return True
    try:
        sizes = range(1, len(lottery.branches) + 1)
        return any(len({shape_value(theory, Shape(n, losses)) for losses in range(n + 1)}) > 1 for n in sizes)
    except CerteqError:
        return True


def sees_states(theory: Theory) -> bool:
    """Whether it matters, of two acts, which payoffs come in the same state. Otherwise only their laws do."""
    return not has_value(theory) and not theory.laws_only


def _by_cases(theory: Theory, method: Callable[..., Expr], *lotteries: Lottery) -> Formula:
    def build() -> Expr:
        theory.require_parameters()
        for lottery in lotteries:
            for need in lottery.requirements if isinstance(lottery, Finite) else ():
                require(need.condition, need.reason)
        if len(lotteries) == 2:
            require_same_states(*lotteries)
        found = list(islice(_cases(theory, lotteries), limits.CASES.most + 1))
        limits.CASES.check(len(found))
        return switch((condition, partial(_use, theory, method, *given)) for condition, given in found)

    return record(build)


def _cases(theory: Theory, lotteries: Sequence[Lottery]) -> Iterator[tuple[Boolean, list[Lottery]]]:
    """Conditions that exclude each other, each with the lotteries as the theory then receives them."""
    rank = needs_branches(theory) and not theory.any_order
    acts = [lottery for lottery in lotteries if isinstance(lottery, Act)]
    if len(acts) < 2 or not sees_states(theory):
        each = (
            cases(lottery, rank=rank, signs=rank and minds_signs(theory, lottery)) for lottery in lotteries
        )
        for case in product(*each):
            yield sp.And(*(condition for condition, _ in case)), [lottery for _, lottery in case]
        return
    for possible, a, b in possible_states(*acts):
        if not rank:
            yield possible, [a, b]
            continue
        for (one, first), (other, second) in product(cases(a), cases(b)):
            assert isinstance(first, Finite) and isinstance(second, Finite)
            yield possible & one & other, [replace(first, states=a.states), replace(second, states=b.states)]


def _use(theory: Theory, method: Callable[..., Expr], *lotteries: Lottery) -> Expr:
    return _build(theory, method, *lotteries).use()


def _build(theory: Theory, method: Callable[..., Expr], *lotteries: Lottery) -> Formula:
    """Run the theory's own code, which may be a user's."""

    def run() -> Expr:
        if theory.is_built_in():
            return method(*lotteries)
        unknown = theory.free_symbols.union(*(lottery.free_symbols for lottery in lotteries))
        if not unknown and all(isinstance(lottery, Finite) for lottery in lotteries):
            return method(*lotteries)
        with refusing_tests(theory.title, unknown, _chances(lotteries)):
            return method(*lotteries)

    with blaming(f"{theory.title}.{method.__name__}"):
        return record(lambda: require_defined(run()))


def _chances(lotteries: Sequence[Lottery]) -> set[Expr]:
    """The probabilities, and their sums from either end, that lie strictly between 0 and 1."""
    found: set[Expr] = set()
    for lottery in lotteries:
        if isinstance(lottery, Finite) and len(chances := lottery.probabilities) > 1:
            found |= {*chances, *accumulate(chances[:-1]), *accumulate(chances[:0:-1])}
    return found | {1 - chance for chance in found}
