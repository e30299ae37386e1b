"""A worker's shortcuts, and the way there and back, leave a term as it is."""

import pickle
import random
from itertools import combinations, product

import sympy as sp

from certeq.core import worker
from certeq.core.derivatives import diff
from certeq.core.pickling import dumps
from certeq.core.shortcuts import power_of_sum

x, y = sp.symbols("x y")
u = sp.Function("u")
TERMS = [sp.S(3), sp.S(0.5), sp.sqrt(2), sp.oo, -sp.oo, x, sp.oo * x, 4 * sp.I, sp.oo * sp.I, sp.exp(x), u(y)]
EXPONENTS = [sp.S(-1), sp.S(2), sp.S.Half, -sp.S.Half, sp.oo, y]


def test_the_power_of_a_sum_is_sympys():
    sums = [a + b for a, b in combinations(TERMS, 2) if (a + b).is_Add]
    found = {pair: power_of_sum(*pair) for pair in product(sums, EXPONENTS)}
    assert found == {(base, exponent): base._eval_power(exponent) for base, exponent in found}
    assert found[3 + 4 * sp.I, sp.S.Half] == 2 + sp.I


def test_a_worker_orders_a_conjunction_as_its_caller_does():
    parts = [x + y + u(x) > 0, y < 1, sp.exp(x) < y, x > 0.5]
    assert worker.call(lambda: str(sp.And(*parts).args)) == str(sp.And(*parts).args)


def test_derivatives_are_written_as_sympy_writes_them():
    """Saved proofs hold them, so an equal value is not enough."""
    chance = random.Random(0)
    heads = [
        (sp.Add, 2),
        (sp.Add, 3),
        (sp.Mul, 2),
        (sp.Mul, 3),
        (sp.Pow, 2),
        (sp.exp, 1),
        (sp.log, 1),
        (sp.tanh, 1),
    ]

    def term(depth):
        head, arity = chance.choice(heads)
        leaves = [x, x, y, sp.S(2), sp.S(-3), sp.S.Half]
        return head(*(term(depth - 1) for _ in range(arity))) if depth else chance.choice(leaves)

    terms = [each for each in (term(1 + i % 3) for i in range(150)) if not each.has(sp.I, sp.nan, sp.zoo)]
    assert [diff(each, x) for each in terms] == [each.diff(x) for each in terms]


def test_a_term_arrives_as_it_stands():
    unevaluated = sp.Mul(x, sp.Pow(x, -1, evaluate=False), evaluate=False)
    for term in (unevaluated, u(x + 1) / (1 + sp.exp(y)) ** 2, sp.Mul(2, x + y, evaluate=False)):
        assert pickle.loads(dumps(term)) == term
