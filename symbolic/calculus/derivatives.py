"""Derivatives, with the conditions under which the rules of calculus give them."""

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.errors import InputError
from certeq.core.nodes import AtMost, Equal, If, Kink, Less, Relation, Whole, branches_of
from certeq.symbolic.calculus.expectations import interchangeable, pulled_out
from certeq.symbolic.terms import binders, unknowns
from certeq.symbolic.terms.algebra import power, substitute
from certeq.symbolic.terms.formula import Formula, guarded, record, require, require_defined, requiring
from certeq.symbolic.terms.unknowns import Declared

_ISOLATED = "diff needs a formula that is seen to be defined on one side of the point"
_MOST_ORDER = 8  # of the derivatives that tell a polynomial's sign beside a root


class _Power(sp.Function):
    """b^n, with the derivative n b^(n-1). SymPy's n b^n / b has no value at b = 0."""

    def fdiff(self, argindex: int = 1) -> Expr:
        base, exponent = self.args
        return exponent * _Power(base, exponent - 1)


def _slope(expr: Expr, variable: sp.Symbol) -> Expr:
    def is_plain_power(node: sp.Basic) -> bool:
        if not node.is_Pow or node.exp.is_Integer or (node.exp.is_Rational and node.exp < 1):
            return False
        return variable in node.base.free_symbols - node.exp.free_symbols

    marked = expr.replace(is_plain_power, lambda node: _Power(*node.args))
    return unknowns.differentiated(marked, variable).replace(_Power, power)


def derivative(formula: Formula, variable: sp.Symbol, functions: Declared = frozenset()) -> Formula:
    """By the rules of calculus, so defined where each piece is smooth: not at a kink or a switch."""

    def build() -> Expr:
        smooth = record(lambda: _require_smooth(formula.use(), variable, functions))
        smooth.use()
        # A binder stands in as an unknown function, whose derivative a theorem gives.
        calls = {node: sp.Function(f"_{i}")(variable) for i, node in enumerate(moving)}
        back = {call: node for node, call in calls.items()}
        back |= {unknowns.derivative_of(call): _of_binder(node, variable) for node, call in calls.items()}
        slope = record(lambda: _in_notation(_slope(formula.expr.xreplace(calls), variable).xreplace(back)))
        rise = slope.use()
        require(_unisolated(smooth, variable, set(sp.And.make_args(slope.domain))), _ISOLATED)
        for mean in moving:
            if isinstance(mean, binders.Expectation):
                require(interchangeable(mean, variable), "diff cannot pass through E[…]")
        return rise

    formula = Formula(pulled_out(formula.expr, variable), formula.requirements)
    moving = _moving(formula.expr, variable)
    for node in moving:
        if isinstance(node, binders.Expectation):
            if _moving(_integrand(node), variable):
                raise InputError(f"diff cannot pass an E[…] within which another varies with {variable}")
        elif isinstance(node, binders.Equivalent):
            if _moving(node.body, variable) or _moving(node.body, node.variable):
                raise InputError("diff passes through ce and root only for lotteries with listed branches")
        elif (
            any(part.has(binders.Binder) for part in node.args)
            or not isinstance(node, binders.Integral)
            or variable in node.body.free_symbols - {node.variable}
        ):
            raise InputError("diff cannot pass through a limit, nor under an integral's sign")
    return record(build)


def _in_notation(slope: Expr) -> Expr:
    if slope.has(sp.polygamma):
        raise InputError("diff cannot pass through Gamma, whose derivative is not in the notation")
    return require_defined(slope)


def _moving(term: sp.Basic, variable: sp.Symbol) -> list[binders.Binder]:
    """The outermost binders that vary."""
    if variable not in term.free_symbols:
        return []
    if isinstance(term, binders.Binder):
        return [term]
    return list(dict.fromkeys(node for arg in term.args for node in _moving(arg, variable)))


def _integrand(mean: Expr) -> Expr:
    return _integrand(mean.body) if isinstance(mean, binders.Expectation) else mean


def _of_binder(node: sp.Basic, variable: sp.Symbol) -> Expr:
    if isinstance(node, binders.Integral):
        return _across_ends(node, variable)
    if isinstance(node, binders.Equivalent):  # the implicit function theorem
        return substitute(
            -_slope(node.body, variable) / _slope(node.body, node.variable), {node.variable: node}
        )
    if isinstance(node, binders.Expectation):
        return binders.Expectation(node.variable, _of_binder(node.body, variable))
    return _slope(node, variable)


def _across_ends(node: binders.Integral, variable: sp.Symbol) -> Expr:
    ends = ((end, side) for end, side in zip(node.outer, (-1, 1), strict=True) if end.has(variable))
    return sp.Add(
        *(side * substitute(node.body, {node.variable: end}) * _slope(end, variable) for end, side in ends)
    )


def _continuous(body: Expr, variable: sp.Symbol, functions: Declared) -> Expr:
    _require_smooth(require_defined(body), variable, functions)
    for node in (node for node in body.atoms(sp.Pow) if node.exp.has(variable)):
        require(Less(0, node.base), "diff needs an integrand that is continuous at the end")
    return body


def _require_smooth(
    node: sp.Basic, variable: sp.Symbol, functions: Declared = frozenset(), strictly: bool = False
) -> None:
    """`strictly` also keeps the base of each fractional power from 0."""
    if variable not in node.free_symbols:
        return
    if isinstance(node, binders.Integral):
        for end in (end for end in node.outer if end.has(variable)):
            _require_smooth(end, variable, functions)
            record(lambda: _continuous(node.body, node.variable, functions)).use({node.variable: end})
        return
    if isinstance(node, binders.Equivalent):
        _require_simple_root(node, variable, functions)
        return
    if isinstance(node, binders.Expectation):
        with requiring(lambda condition: binders.Surely(node.variable, condition)):
            _require_smooth(node.body, variable, functions)
        return
    if isinstance(node, If):
        condition, then, otherwise = node.args
        _require_smooth(condition, variable, functions, strictly)
        for guard, branch in ((condition, then), (~condition, otherwise)):
            with guarded(guard):
                _require_smooth(branch, variable, functions, strictly)
        return
    for arg in node.args:
        _require_smooth(arg, variable, functions, strictly)
    if strictly and node.is_Pow and not node.exp.is_Integer:
        require(~Equal(node.base, 0), "diff is undefined where an equivalent takes a power of 0")
    if isinstance(node, Kink):
        node = branches_of(node)[0]
    if isinstance(node, Less | AtMost | Equal):
        require(sp.Not(Equal(*node.args)), "diff is undefined where a formula switches branches")
    elif isinstance(node, sp.core.function.AppliedUndef):
        name = unknowns.base(unknowns.name_of(node))
        if not unknowns.is_smooth(functions, name):
            raise InputError(f"{name} need not be smooth; add `smooth` to its properties")
        inside = unknowns.domain_of(functions, name).interior
        require(inside.contains(node.args[0]), f"{name} has derivatives only for {inside}")


def _require_simple_root(node: binders.Equivalent, variable: sp.Symbol, functions: Declared) -> None:
    """The margin is smooth about the root and has a slope there, and it stays the only root nearby."""
    c = sp.Dummy(node.variable.name)
    margin, allowed = (part.xreplace({node.variable: c}) for part in node.inner)

    def smooth() -> Expr:
        for moving in (c, variable):
            for part in (margin, allowed):
                _require_smooth(part, moving, functions, strictly=True)
        require(~Equal(_slope(margin, c), 0), "diff is undefined where the margin is flat at the equivalent")
        return margin

    def defined(t: sp.Symbol) -> Expr:
        return If(binders.Exists(substitute(node, {variable: t})), 0, sp.nan)

    record(smooth).use({c: node})
    require(binders.Exists(binders.Limit.bind(variable, defined, variable)), _ISOLATED)


def _unisolated(formula: Formula, x: sp.Symbol, given: set[Boolean]) -> Boolean:
    """A condition under which a point of the domain has an interval of the domain beside it."""
    edges: set[Expr] = set()  # terms that must not be negative, and may be 0

    def beside(node: sp.Basic, side: int, denied: bool = False) -> Boolean:
        """If the side is 0, the edges are only collected."""
        here = ~node if denied else node
        if x not in node.free_symbols:
            return here
        if isinstance(node, sp.Not):
            return beside(node.args[0], side, not denied)
        if isinstance(node, sp.Implies):
            return beside(~node.args[0] | node.args[1], side, denied)
        if isinstance(node, sp.Equivalent):
            return beside(sp.And(*node.args) | ~sp.Or(*node.args), side, denied)
        if isinstance(node, sp.And | sp.Or):
            join = sp.And if isinstance(node, sp.And) != denied else sp.Or
            return join(*(beside(part, side, denied) for part in node.args))
        if isinstance(node, Equal | Whole) and not denied:
            return sp.false
        if not isinstance(node, Relation | Whole):  # an integral's needs are stated at its ends too
            return here
        here &= _without_jump(node, x)
        if not isinstance(node, Less if denied else AtMost):
            return here
        low, high = node.args[::-1] if denied else node.args
        if Less(low, high) in given:
            return here
        edges.add(high - low)
        return here & _stays_up(high - low, x, side) if side else here

    def towards(side: int) -> Boolean:
        parts = sp.And.make_args(sp.And(*(beside(need, side) for need in needs)))
        return sp.And(*(set(parts) - {*needs, *given}))

    needs = [need.condition for need in formula.requirements if need.reason != _ISOLATED]
    plainly = towards(0)
    if len(edges) <= 1 and all(edge.is_polynomial(x) and not edge.diff(x).has(x) for edge in edges):
        return plainly  # a half-line has no isolated point
    return towards(1) | towards(-1)


def _without_jump(atom: Boolean, x: sp.Symbol) -> Boolean:
    """Only an `if` can jump, and 0^x."""
    atom = atom.xreplace({node: sp.Dummy() for node in atom.atoms(binders.Equivalent, binders.Limit)})
    tests = (test for fork in atom.atoms(If) for test in fork.args[0].atoms(Relation))
    pairs = [test.args for test in tests if x in test.free_symbols]
    pairs += [(node.base, 0) for node in atom.atoms(sp.Pow) if x in node.exp.free_symbols]
    return sp.And(*(~Equal(*pair) for pair in pairs))


def _stays_up(term: Expr, x: sp.Symbol, side: int) -> Boolean:
    """A term that is not negative stays so on one side if its first derivative that is not 0 says so."""
    if term.has(binders.Binder, sp.core.function.AppliedUndef, sp.gamma):
        return Less(0, term)

    def onwards(rest: Expr, order: int) -> Boolean:
        if x not in rest.free_symbols:
            return AtMost(0, rest)
        if order == (_MOST_ORDER if term.is_polynomial(x) else 2):
            return Less(0, rest)
        rise = record(lambda: require_defined(_slope(rest, x)))
        smooth = record(lambda: _require_smooth(rest, x)).domain & rise.domain
        level = Equal(rest, 0) if order else sp.true
        return Less(0, rest) | (level & smooth & onwards(side * rise.expr, order + 1))

    return Equal(term.as_independent(x, as_Add=False)[0], 0) | onwards(term, 0)
