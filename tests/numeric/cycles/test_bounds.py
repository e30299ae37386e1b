"""The error bound of generated code, against mpmath at a precision that leaves no doubt."""

import math
import operator
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from flint import fmpq
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

import certeq as cq
from certeq.numeric.cycles import bounds, kernel
from certeq.numeric.cycles.batch import Column, exactly
from certeq.numeric.cycles.bounds import UNIT, Code
from certeq.numeric.cycles.hoisting import ROUNDINGS, rounded
from certeq.numeric.cycles.kernel import OPEN
from certeq.numeric.cycles.pool import Pool
from certeq.numeric.cycles.preferences import preferences_for

POSITIVE = frozenset({1})
mp = mpmath.mp.clone()
mp.prec = 1200


def within(condition, value):
    if not condition:
        raise ArithmeticError
    return value()


def power(exponent):
    return lambda x: within(x > 0, lambda: x ** (mp.mpf(exponent.numerator) / exponent.denominator))


# For each operation: how code is generated, and what it means.
UNARY = {
    "inverse": (lambda code, a: code.whole_power(a, -1), lambda x: 1 / x),
    "cube": (lambda code, a: code.whole_power(a, 3), lambda x: x**3),
    "root": (lambda code, a: code.power(a, 0.5), power(Fraction(1, 2))),
    "power": (lambda code, a: code.power(a, 0.88), power(Fraction(22, 25))),
    "negative power": (lambda code, a: code.power(a, -7 / 3), power(Fraction(-7, 3))),
    "exp": (Code.exp, lambda x: within(abs(x) < 1e6, lambda: mp.exp(x))),
    "logistic": (
        lambda code, a: code.exp(a, "1.0 / (1.0 + exp({}))"),
        lambda x: within(abs(x) < 1e6, lambda: 1 / (1 + mp.exp(x))),
    ),
    "log": (Code.log, lambda x: within(x > 0, lambda: mp.log(x))),
    "tanh": (lambda code, a: code.sigmoid("tanh", a), lambda x: within(abs(x) < 1e6, lambda: mp.tanh(x))),
    "erf": (lambda code, a: code.sigmoid("erf", a), lambda x: within(abs(x) < 1e6, lambda: mp.erf(x))),
    "abs": (Code.absolute, abs),
}
BINARY = {
    "+": (Code.add, operator.add),
    "*": (Code.times, operator.mul),
    "/": (lambda code, a, b: code.times(a, code.whole_power(b, -1)), operator.truediv),
    "min": (lambda code, a, b: code.extreme("<", a, b), min),
    "max": (lambda code, a, b: code.extreme(">", a, b), max),
    "if": (lambda code, a, b: code.choice(code.has_sign(a, POSITIVE), b, a), lambda x, y: y if x > 0 else x),
}

SMALL = st.builds(Fraction, st.integers(-30, 30), st.sampled_from([1, 3, 7, 10]))
SCALES = st.sampled_from([0] * 8 + [-330, -310, -200, -155, -17, 2, 17, 155, 200, 310])
NUMBERS = st.builds(lambda x, scale: x * Fraction(10) ** scale, SMALL, SCALES)
CANCELLING = st.builds(
    lambda x, digits: ("+", x * (1 + Fraction(1, 10**digits)), -x), NUMBERS, st.integers(1, 20)
)


def grown(trees):
    quotients = st.tuples(st.just("/"), trees, trees)
    return (
        st.tuples(st.sampled_from(list(UNARY)), trees)
        | st.tuples(st.sampled_from(list(BINARY)), trees, trees)
        | st.tuples(st.just("+"), quotients, quotients)
    )


def built(code, tree, inputs):
    """The term, and its exact value."""
    if isinstance(tree, Fraction):
        with exactly():
            data = rounded([Column(np.zeros(1, int), [fmpq(tree.numerator, tree.denominator)])])
        value, size = f"a{len(inputs)}", f"a{len(inputs) + 1}"
        inputs |= {value: data.values, size: data.sizes}
        term = code.term(value, lambda _: size, ROUNDINGS, data.signs, data.extent, data.denominator)
        return term, mp.mpf(tree.numerator) / tree.denominator
    generate, meaning = (UNARY | BINARY)[tree[0]]
    terms, values = zip(*(built(code, each, inputs) for each in tree[1:]), strict=True)
    exact = meaning(*values)
    cancelled = tree[0] == "+" and abs(exact) < abs(values[0]) * mp.mpf(2) ** -1100
    return generate(code, *terms), within(not cancelled or not exact, lambda: exact)


def evaluated(code, inputs, *results):
    source = "\n    ".join([f"def sign({', '.join(inputs)}):", *code.lines(f"[{', '.join(results)}]")])
    with np.errstate(all="ignore"):
        return [np.asarray(each).item() for each in kernel.vectorised(source)(*inputs.values())]


@settings(max_examples=400)
@example(("*", ("*", Fraction("1e-160"), Fraction("3e-162")), Fraction("1e200")))
@example(("+", ("/", Fraction(1), Fraction("1e160")), ("/", Fraction(1), Fraction("1e160"))))
@example(("+", ("/", Fraction(1), Fraction("1e-161")), ("/", Fraction(-1), Fraction("3e-161"))))
@given(grown(st.recursive(NUMBERS | CANCELLING, grown, max_leaves=5)))
def test_the_error_bound_holds_and_no_sign_is_wrong(tree):
    code, inputs = Code(), {}
    try:
        term, exact = built(code, tree, inputs)
    except ArithmeticError:
        assume(False)
    tests = [code.has_sign(term.numerator, frozenset({sign})).yes for sign in (-1, 0, 1)]
    value, error, *known = evaluated(code, inputs, term.value, code.error(term), *tests)
    assert int(mp.sign(exact)) in term.signs
    assert all(sign == mp.sign(exact) for sign, yes in zip((-1, 0, 1), known, strict=True) if yes)
    if math.isfinite(error):
        assert abs(value - exact) <= error


@pytest.mark.parametrize(
    ("scale", "floats"), [("1", -1), ("1e120", OPEN), ("1e-120", OPEN), ("1e-105", OPEN)]
)
def test_overflow_and_underflow_leave_a_pair_to_exact_arithmetic(scale, floats):
    """The margin is the cube of the scale, times (8 - 27)/2."""
    pool = Pool.of(map(cq.lottery, [f"3*{scale}", f"(6*{scale}, 1/2; {scale})"]))
    relation = preferences_for(cq.theory("theory(margin=E[(X - Y)^3])"), pool)
    sure = np.flatnonzero(pool.branches == 1)
    with exactly():
        assert relation.kernel(0, 0).signs(sure, 1 - sure, compiled=False).item() == floats
    assert relation.signs(sure, 1 - sure).item() == -1


@pytest.mark.parametrize(
    ("name", "low", "high"),
    [("exp", -700, 700), ("log", 0, 3), ("tanh", -5, 5), ("erf", -5, 5), ("power", 0, 99)],
)
def test_the_libraries_are_as_accurate_as_is_assumed(name, low, high):
    points, more = np.random.default_rng(0).uniform(low, high, 100), [0.88] * (name == "power")
    by_numpy = kernel.vectorised(f"def sign(*x): return {name}(*x)")(points, *more)
    for x, first in zip(points.tolist(), by_numpy.tolist(), strict=True):
        with mpmath.workdps(30):
            exact = getattr(mpmath, name)(x, *more)
        for found in first, getattr(math, "pow" if more else name)(x, *more):
            assert abs(found - exact) <= bounds.LIBRARY / 4 * UNIT * abs(exact)
