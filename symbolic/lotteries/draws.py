"""Formulas in lotteries. Each name is one draw, and different draws are independent."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import Any

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core import limits
from certeq.core.errors import InputError
from certeq.core.functions import KNOWN
from certeq.core.nodes import Abs, AtMost, Equal, If, Kink
from certeq.core.sign import sign
from certeq.symbolic.lotteries.acts import act
from certeq.symbolic.lotteries.distributions import Continuous, normal, uniform
from certeq.symbolic.lotteries.lottery import Branch, Curve, Finite, Lottery, Mixture, Random, finite, sure
from certeq.symbolic.terms.algebra import power, substitute
from certeq.symbolic.terms.binders import Binder, Expectation, RandomVariable, random_variables
from certeq.symbolic.terms.formula import Formula, guarded, record, require, switch
from certeq.symbolic.terms.laws import is_state
from certeq.symbolic.terms.printing import text
from certeq.symbolic.terms.unknowns import Declared, name_of

_CURVED = ("concave", "strictly concave", "convex", "strictly convex")

_serial = count()
_STATE = "the state"  # the one draw that all acts share


class Draw(RandomVariable):
    """A random variable whose lottery is known. It lasts until its formula is averaged or made a lottery.

    Without a name it differs from every other draw.
    """

    lottery: Lottery
    serial: int
    _identity: tuple[Any, ...]

    def __new__(cls, lottery: Lottery, name: str = "", serial: int | None = None) -> Any:
        draw = sp.Symbol.__xnew__(cls, name or str(lottery))
        draw.lottery = lottery
        draw.serial = serial if serial is not None else -1 if name else next(_serial)
        draw._identity = draw.name, draw.serial, str(lottery)
        return draw

    def __getnewargs_ex__(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return (self.lottery, self.name, self.serial), {}

    def _hashable_content(self) -> tuple[Any, ...]:
        return self._identity


def draw(lottery: Lottery, name: str = "") -> Expr:
    """The lottery as a term. Acts, and variables with a joint law, stay tied to their states."""
    if lottery.states:
        numbered = [(sp.S(n), p) for n, (_, p) in enumerate(lottery.states)]
        state = Draw(replace(act(numbered), requirements=lottery.requirements), _STATE)  # type: ignore[attr-defined]
        return switch((Equal(state, n), partial(sp.S, x)) for n, (x, _) in enumerate(lottery.states))
    if not lottery.joint_states:
        return Draw(lottery, name)
    if isinstance(lottery, Mixture):
        coin = Draw(finite([(sp.S.One, lottery.chance), (sp.S.Zero, 1 - lottery.chance)]), name)
        first, second = (
            partial(draw, part, name and f"{name}[{i}]")
            for i, part in enumerate((lottery.first, lottery.second))
        )
        return switch([(Equal(coin, 1), first), (Equal(coin, 0), second)])
    return lottery.payoff.use()  # type: ignore[attr-defined]


def written_in(*terms: Any) -> list[Draw]:
    return [variable for variable in drawn_in(*terms) if isinstance(variable, Draw)]


def law_of(variable: RandomVariable) -> Lottery:
    return variable.lottery if isinstance(variable, Draw) else Random(variable)


def drawn_in(*terms: Any) -> list[RandomVariable]:
    """In the order of averaging: finite lotteries first, and those that may have a closed form last."""

    def place(variable: RandomVariable) -> tuple[Any, ...]:
        law = law_of(variable)
        return not isinstance(law, Finite), not isinstance(law, Random), variable._hashable_content()[:2]

    variables = random_variables(*terms)
    if sum(variable.name == _STATE for variable in variables) > 1:
        raise InputError("two acts share their states, so they need the same number, as likely in both")
    return sorted(variables, key=place)


@dataclass(frozen=True, repr=False)
class Derived(Lottery):
    """The law of a formula in draws, where no simpler kind of lottery is the same."""

    payoff: Formula

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        variables = drawn_in(self.payoff)
        return (self.payoff.free_symbols - {*variables}).union(*(law_of(v).free_symbols for v in variables))

    def expect(self, f: Curve = lambda x: x) -> Expr:
        return _mean_over(drawn_in(self.payoff), lambda draws: f(self.payoff.use(draws)))

    def surely(self, condition: Curve) -> Boolean:
        return _surely_over(drawn_in(self.payoff), lambda draws: condition(self.payoff.use(draws)), {})

    @property
    def joint_states(self) -> set[RandomVariable]:
        return set(filter(is_state, drawn_in(self.payoff)))

    def given(self, state: RandomVariable, value: Expr) -> Lottery:
        return Derived(self.payoff.at({state: value}))

    def __str__(self) -> str:
        return text(self.payoff.expr)


def mean(formula: Formula, variables: Sequence[RandomVariable] | None = None) -> Expr:
    """Over these variables, or else over all its draws."""
    if variables is not None:
        return _mean_over(variables, formula.use)
    if len(variables := drawn_in(formula)) > 2 and _are_numeric(variables):
        _require_defined(formula)
        return _finite(formula.expr, variables).expect()  # equal sums merge as they arise
    return _mean_over(variables, formula.use)


def surely(condition: Formula) -> Boolean:
    """The condition holds for almost all values of its draws."""
    return _surely_over(drawn_in(condition), condition.use, {})


def almost_surely(condition: Formula) -> Boolean:
    """The same, but a continuous lottery may break a condition at single points, as one breaks X != 0."""
    closed = all(
        isinstance(part, AtMost) and not _may_jump(part) for part in sp.And.make_args(condition.expr)
    )
    if closed or not any(_is_infinite(each.lottery) for each in written_in(condition)):
        return surely(condition)
    return Equal(mean(Formula(If(condition.expr, 0, 1), condition.requirements)), 0)


def _may_jump(term: sp.Basic) -> bool:
    """As its draws vary. 0^x does so at 0."""
    if not random_variables(term):
        return False
    if term.is_Pow and random_variables(term.exp) and (term.base.free_symbols or sign(term.base) != 1):
        return True
    return isinstance(term, If | Binder | AppliedUndef) or any(map(_may_jump, term.args))


def _is_infinite(lottery: Lottery) -> bool:
    """Whether a part of it is written out, and has infinitely many payoffs."""
    if isinstance(lottery, Mixture):
        return _is_infinite(lottery.first) or _is_infinite(lottery.second)
    if isinstance(lottery, Derived):
        return any(_is_infinite(each.lottery) for each in written_in(lottery.payoff))
    return not isinstance(lottery, Finite | Random)


Body = Callable[[dict[Expr, Expr]], Any]  # of a value for each variable


def _mean_over(variables: Sequence[RandomVariable], body: Body) -> Expr:
    def over(rest: Sequence[RandomVariable], draws: dict[Expr, Expr]) -> Expr:
        if not rest:
            return body(draws)
        law = law_of(rest[0])
        if len(rest) > 1 and not isinstance(law, Finite) and not isinstance(law_of(rest[-1]), Random):
            _require_absolute(rest, lambda more: body(draws | more))
        return _expect(law, lambda x: over(rest[1:], draws | {rest[0]: x}))

    return over(variables, {})


def _require_absolute(variables: Sequence[RandomVariable], body: Body) -> None:
    """One mean after another may converge where the joint mean does not, as for X/Y with X symmetric.

    It converges just when each independent function of the last variable has a coefficient that does.
    """
    *outer, last = variables
    if any(isinstance(law_of(variable), Random) for variable in outer):  # taken to be finite
        return
    values = {variable: sp.Dummy() for variable in variables}
    whole = record(lambda: body(values))
    light = all(isinstance(law := law_of(v), Continuous) and law.family != "lomax" for v in variables)
    if light and _grows_slowly(whole.expr, set(values.values())):
        return
    coefficients: dict[Expr, Expr] = defaultdict(int)
    for term in sp.Add.make_args(sp.expand(whole.expr, log=False, power_base=False)):
        coefficient, own = term.as_independent(values[last], as_Add=False)
        coefficients[own] += coefficient
    if all(own.free_symbols.isdisjoint(values[variable] for variable in outer) for own in coefficients):
        for coefficient in coefficients.values():
            _mean_over(outer, partial(_renamed, coefficient, values))
    elif not _is_size(whole.expr):
        _iterated(variables, lambda draws: Abs(body(draws)))


def refuse_iterated(formula: Formula, functions: Declared, *payoffs: sp.Symbol) -> None:
    """A mean within it varies with a draw, or with a payoff, that is averaged later.

    The two would be taken for one joint mean, so the order of averaging must be known not to matter.
    """
    later = [*payoffs, *(v for v in drawn_in(formula.expr) if is_abstract(law_of(v)))]
    for mean in _varying_means(formula.expr, later):
        inner = mean.body
        while isinstance(inner, Expectation):
            inner = inner.body
        variables = {*inner.atoms(RandomVariable), *payoffs}
        is_plain = _is_size(inner) or _is_size(-inner) or inner.is_polynomial(*variables)
        if not (is_plain or _is_derived_utility(inner, functions, variables)):
            raise InputError(
                "a mean of a mean may depend on the order of averaging; "
                f"write one E[…] in all the variables, as in {text(mean)}"
            )


def _varying_means(term: sp.Basic, variables: Sequence[sp.Symbol]) -> list[Expectation]:
    """The outermost means that depend on these variables."""
    if term.free_symbols.isdisjoint(variables):
        return []
    if isinstance(term, Expectation):
        return [term]
    return [mean for part in term.args for mean in _varying_means(part, variables)]


def _is_derived_utility(integrand: Expr, functions: Declared, variables: set[sp.Symbol]) -> bool:
    """A concave or convex function of a sum of draws. If its iterated mean is finite, so is the joint one."""
    curved = {name for name, shape in functions if shape in _CURVED}
    is_declared = isinstance(integrand, AppliedUndef) and name_of(integrand) in curved
    if not (is_declared or isinstance(integrand, sp.log)):
        return False
    terms = sp.Add.make_args(sp.expand_mul(integrand.args[0]))
    return all(term.as_independent(*variables, as_Add=False)[1] in (1, *variables) for term in terms)


def _renamed(term: Expr, names: dict[Any, Expr], draws: dict[Expr, Expr]) -> Expr:
    return substitute(term, {names[variable]: value for variable, value in draws.items()})


def _iterated(variables: Sequence[RandomVariable], body: Body) -> Expr:
    first, *rest = variables
    return law_of(first).expect(
        lambda x: _iterated(rest, lambda draws: body(draws | {first: x})) if rest else body({first: x})
    )


def _grows_slowly(term: Expr, variables: set[Expr]) -> bool:
    """Whether its form shows that a polynomial bounds it."""
    if (
        term in variables
        or term.free_symbols.isdisjoint(variables)
        or (term.func in KNOWN and KNOWN[term.func].is_sigmoid)
    ):
        return True
    if term.is_Pow:
        return bool(term.exp.is_Rational and term.exp > 0) and _grows_slowly(term.base, variables)
    operands = term.args[1:] if isinstance(term, If) else term.args
    return isinstance(term, sp.Add | sp.Mul | If | Kink) and all(
        _grows_slowly(x, variables) for x in operands
    )


def _is_size(term: Expr) -> bool:
    """Whether its form shows that it is never negative."""
    if term.is_Add or term.is_Mul:
        return all(map(_is_size, term.args))
    if isinstance(term, If):
        return all(map(_is_size, term.args[1:]))
    if term.is_Pow:
        return bool(term.exp.is_Rational and not term.exp.is_odd) or _is_size(term.base)
    return isinstance(term, Abs | sp.exp) or bool(term.is_Rational and term >= 0)


def _expect(law: Lottery, f: Callable[[Expr], Expr]) -> Expr:
    """A branch whose probability is 0 asks nothing of f."""
    if not isinstance(law, Finite):
        return law.expect(f)
    _require_valid(law)
    terms = []
    for payoff, probability in law.items:
        value = record(partial(f, payoff))
        absent = Equal(probability, 0) if probability.free_symbols and value.requirements else sp.false
        with guarded(~absent):
            terms.append(If(absent, 0, probability * value.use()))
    return sp.Add(*terms)


def _surely_over(variables: Sequence[RandomVariable], body: Body, draws: dict[Expr, Expr]) -> Boolean:
    if not variables:
        return body(draws)

    def rest(x: Expr) -> Boolean:
        return _surely_over(variables[1:], body, draws | {variables[0]: x})

    return surely_of(law_of(variables[0]), rest)


def surely_of(law: Lottery, condition: Callable[[Expr], Boolean]) -> Boolean:
    """Like `law.surely`, but a branch whose probability is 0 does not count."""
    if not isinstance(law, Finite):
        return law.surely(condition)
    _require_valid(law)
    parts = []
    for payoff, probability in law.items:
        absent = Equal(probability, 0) if probability.free_symbols else sp.false
        with guarded(~absent):
            parts.append(absent | condition(payoff))
    return sp.And(*parts)


def _require_valid(law: Finite) -> None:
    for need in law.requirements:
        require(need.condition, need.reason)


def lottery_of(payoff: Formula) -> Lottery:
    """The law of a formula, as the simplest kind of lottery that it is."""
    _require_defined(payoff)
    expr, variables = payoff.expr, drawn_in(payoff.expr)
    if any(variable.name == _STATE for variable in variables):
        return _act(expr, variables)
    if not variables or expr == variables[0]:
        return law_of(expr) if variables else sure(expr)
    laws = [law_of(variable) for variable in variables]
    if all(isinstance(law, Finite) for law in laws):
        return _finite(expr, variables)
    if len(variables) == 1 and not isinstance(variables[0], Draw) and not is_state(variables[0]):
        return Random(variables[0], expr)
    own = tuple(need for need in payoff.requirements if drawn_in(need.condition))
    return (not own and _in_family(expr, variables)) or Derived(Formula(expr, own))


def _require_defined(formula: Formula) -> None:
    for need in formula.requirements:
        require(surely(Formula(need.condition)), need.reason)


def _act(payoff: Expr, variables: Sequence[Any]) -> Lottery:
    if len(variables) > 1:
        raise InputError("a formula in an act and a lottery is no act, and may stand only in E[…]")
    states = variables[0].lottery
    made = act([(_real(substitute(payoff, {variables[0]: n})), p) for n, p in states.states])
    return replace(made, requirements=states.requirements)


def _real(payoff: Expr) -> Expr:
    """An undefined payoff can only have probability 0, as its formula's requirements say."""
    return sp.S.Zero if payoff.has(sp.nan, sp.zoo, sp.I) else payoff


def affine(payoff: Expr, variables: Sequence[Expr]) -> tuple[Expr, list[Expr]] | None:
    """The constant and the slopes, if the payoff is written as a sum of multiples of the variables."""

    def is_linear(term: Expr) -> bool:
        moving = [arg for arg in term.args if not arg.free_symbols.isdisjoint(variables)]
        if term.is_Add or (term.is_Mul and len(moving) == 1):
            return all(map(is_linear, moving))
        return term in variables or term.free_symbols.isdisjoint(variables)

    if not is_linear(payoff):
        return None
    origin = dict.fromkeys(variables, sp.S.Zero)
    plain = {variable: sp.Dummy() for variable in variables}
    return substitute(payoff, origin), [substitute(payoff, plain).diff(x) for x in plain.values()]


def _are_numeric(variables: Sequence[RandomVariable]) -> bool:
    return all(isinstance(law := law_of(v), Finite) and not law.free_symbols for v in variables)


def _finite(payoff: Expr, variables: Sequence[Any]) -> Finite:
    """Equal payoffs merge. Only a shift or a change of scale keeps the branches as they were typed."""
    laws: list[Finite] = [variable.lottery for variable in variables]
    needs = tuple(need for law in laws for need in law.requirements)
    rescaled = any(law.rescaled for law in laws)
    if len(variables) == 1 and (line := affine(payoff, variables)):
        payoffs = laws[0].payoffs
        unsplit = all(x.is_Rational for x in payoffs) and len({*payoffs}) == len(payoffs)
        branches = (Branch(substitute(payoff, {variables[0]: x}), p) for x, p in laws[0].items)
        merges = laws[0].merges or (unsplit and not line[1][0].is_Rational)
        return replace(finite(branches), merges=merges, requirements=needs, rescaled=rescaled)
    chances = {payoff: sp.S.One}
    for variable, law in zip(variables, laws, strict=True):
        following: dict[Expr, Expr] = defaultdict(int)
        for partly, chance in chances.items():
            for x, p in law.items:
                following[substitute(partly, {variable: x})] += chance * p
        limits.BRANCHES.check(len(chances := following))
    branches = (Branch(_real(x), p) for x, p in chances.items())
    merges = not all(x.is_Rational for x in chances)
    return Finite(tuple(branches), merges=merges, requirements=needs, rescaled=rescaled)


def _in_family(payoff: Expr, variables: Sequence[RandomVariable]) -> Lottery | None:
    """Sums of multiples of normal lotteries are normal, and a multiple of a uniform one is uniform."""
    laws = [law for variable in variables if isinstance(law := law_of(variable), Continuous)]
    if len(laws) < len(variables) or not (line := affine(payoff, variables)):
        return None
    offset, slopes = line
    sides = [None if slope.free_symbols else sign(slope) for slope in slopes]
    if all(law.family == "normal" for law in laws) and any(sides):
        centre = offset + sp.Add(*(k * law.parameters[0] for k, law in zip(slopes, laws, strict=True)))
        spreads = [k * law.parameters[1] for k, law in zip(slopes, laws, strict=True)]
        variance = sp.Add(*(spread**2 for spread in spreads))
        return normal(centre, sides[0] * spreads[0] if len(laws) == 1 else power(variance, sp.S.Half))
    if len(laws) == 1 and laws[0].family == "uniform" and sides[0]:
        return uniform(*(offset + slopes[0] * end for end in laws[0].parameters[:: sides[0]]))
    return None


def is_abstract(lottery: Lottery) -> bool:
    """Whether it depends on a variable that `random` declares."""
    return bool(random_variables(lottery))
