"""Mutate true claims, and judge each verdict by mpmath, which reads the same text as Python.

Nothing here uses certeq's parser or arithmetic.
"""

import ast
import re
from contextlib import suppress
from itertools import product
from operator import add, eq, ge, gt, le, lt, mul, ne, neg, sub, truediv
from random import Random

import mpmath
import pytest

from certeq.proofs.prover import decide
from certeq.symbolic.notation.reader import read

TRUE = [
    ("log(1 + x) <= x", "x > -1"),
    ("exp(x) >= 1 + x + x^2/2", "x >= 0"),
    ("exp(x) <= 1/(1 - x)", "x < 1"),
    ("x/(1 + x) <= log(1 + x)", "x > -1"),
    ("x*log(x) >= x - 1", "x > 0"),
    ("tanh(x) <= x", "x >= 0"),
    ("1 - exp(-3*x) >= x", "x >= 0", "x <= 9/10"),
    ("sqrt(x*y) <= (x + y)/2", "x >= 0", "y >= 0"),
    ("x/y + y/x >= 2", "x > 0", "y > 0"),
    ("x/(x + y) <= 1", "x > 0", "y >= 0"),
    ("x^3 + y^3 >= x*y*(x + y)", "x >= 0", "y >= 0"),
    ("(1 + x)^y >= 1 + y*x", "x > -1", "y >= 1"),
    ("abs(x + y) <= abs(x) + abs(y)",),
    ("min(x, y) <= 2*x*y/(x + y)", "x > 0", "y > 0"),
    ("x*exp(x) <= y*exp(y)", "x >= 0", "x <= y"),
    ("sqrt(1 + x) <= 1 + x/2", "x >= -1"),
]
SWAPS = [("<=", "<"), (">=", ">"), ("<=", ">="), (">=", "<="), (" > ", " >= "), (" < ", " <= "), ("<=", "!=")]
SWAPS += [("+", "-"), (" - ", " + "), ("1", "2"), ("2", "3"), ("0", "-1"), ("1", "(1001/1000)"), ("/", "*")]
GRID = "-3 -1 -999/1000 -1/2 -1/1000 0 1/1000 1/4 1/2 7/8 1 1001/1000 2 3 20".split()  # noqa: SIM905
OPERATIONS = {ast.Add: add, ast.Sub: sub, ast.Mult: mul, ast.Div: truediv, ast.Pow: pow, ast.USub: neg}
RELATIONS = {ast.Lt: lt, ast.LtE: le, ast.Gt: gt, ast.GtE: ge, ast.Eq: eq, ast.NotEq: ne}
NAMES = {"abs": abs, "min": min, "max": max} | {
    name: getattr(mpmath, name) for name in ("exp", "log", "sqrt", "tanh", "e", "pi")
}


def evaluate(node, point):
    match node:
        case str():
            return evaluate(ast.parse(node.replace("^", "**"), mode="eval").body, point)
        case ast.Compare(left, [relation], [right]):
            a, b = evaluate(left, point), evaluate(right, point)
            return RELATIONS[type(relation)](0 if mpmath.almosteq(a, b, 1e-70) else a - b, 0)
        case ast.Constant(number):
            return mpmath.mpf(str(number))
        case ast.Name(name):
            return point[name] if name in point else +NAMES[name]
        case ast.BinOp(left, operation, right):
            value = OPERATIONS[type(operation)](evaluate(left, point), evaluate(right, point))
        case ast.UnaryOp(operation, operand):
            value = OPERATIONS[type(operation)](evaluate(operand, point))
        case ast.Call(ast.Name(name), arguments):
            value = NAMES[name](*(evaluate(argument, point) for argument in arguments))
    if not (isinstance(value, mpmath.mpf) and mpmath.isfinite(value)):
        raise ZeroDivisionError
    return value


def outcome(claim, assumptions, point):
    """None where an assumption is false or undefined."""
    with suppress(ZeroDivisionError):
        if all(evaluate(each, point) for each in assumptions):
            with suppress(ZeroDivisionError):
                return "proved" if evaluate(claim, point) else "refuted"
            return "undefined"
    return None


def mutated(parts, random):
    parts, i = list(parts), random.randrange(len(parts))
    if random.random() < 0.5:
        i = 0
    if i and random.random() < 0.4:
        return parts[:i] + parts[i + 1 :]
    places = [(at.start(), old, new) for old, new in SWAPS for at in re.finditer(re.escape(old), parts[i])]
    at, old, new = random.choice([p for p in places if not parts[i][p[0] - 1].isdigit() or p[1] not in "012"])
    parts[i] = parts[i][:at] + new + parts[i][at + len(old) :]
    return parts


def judged(claim, *assumptions):
    verdict = decide(read(claim, "claim"), [read(each, "claim") for each in assumptions], effort=2)
    names = sorted(set(re.findall(r"\b[xy]\b", " ".join((claim, *assumptions)))))
    with mpmath.workdps(90):
        grid = product([evaluate(value, {}) for value in GRID], repeat=len(names))
        seen = {outcome(claim, assumptions, dict(zip(names, at, strict=True))) for at in grid} - {None}
        possible = {"proved": {"proved"}, "vacuous": set(), "refuted": {"proved", "refuted"}}
        assert seen <= possible.get(verdict.verdict, seen), (claim, assumptions, verdict)
        if verdict.witness is not None and "root" not in repr(verdict.witness):
            point = dict.fromkeys(names, mpmath.mpf(1)) | {
                x: evaluate(v, {}) for x, v in verdict.witness.items()
            }
            assert outcome(claim, assumptions, point) == verdict.verdict, (claim, assumptions, verdict)
    return verdict.verdict


@pytest.mark.parametrize("parts", TRUE, ids=lambda parts: parts[0])
def test_no_mutant_gets_a_wrong_verdict(parts):
    random = Random(parts[0])
    assert judged(*parts) == "proved"
    verdicts = [judged(*mutated(parts, random)) for _ in range(8)]
    assert {"refuted", "undefined"} & set(verdicts)
    assert verdicts.count("unknown") <= 1
