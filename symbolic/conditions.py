"""Conditions in fewer words, for a reader."""

from collections.abc import Iterable
from itertools import product

import sympy as sp
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Equal, Less, Relation
from certeq.symbolic.binders import Surely

_MOST_COMPARED = 4  # pairs of terms, up to which a condition is minimised


def shortest(condition: Boolean) -> Boolean:
    """An equivalent condition. It uses only that each pair of terms is less, equal or greater."""
    atoms = condition.atoms(Relation)
    pairs = list(sp.ordered({_pair(atom) for atom in atoms}))
    if len(pairs) > _MOST_COMPARED:
        return condition
    ordered = {_pair(atom) for atom in atoms if not isinstance(atom, Equal)}
    tests = [t for a, b in pairs for t in ((Less(a, b), Less(b, a)) if (a, b) in ordered else (Equal(b, a),))]
    table = {}
    for signs in product((-1, 0, 1), repeat=len(pairs)):
        sign = dict(zip(pairs, signs, strict=True))
        sign |= {pair[::-1]: -side for pair, side in sign.items()}
        truths = {atom: sp.S(sign[atom.args] in atom.signs) for atom in (*atoms, *tests)}
        table[tuple(int(bool(truths[test])) for test in tests)] = bool(condition.xreplace(truths))
    impossible = [row for row in product((0, 1), repeat=len(tests)) if row not in table]
    names = {sp.Dummy(): test for test in tests}
    found = sp.SOPform(list(names), [row for row, truth in table.items() if truth], impossible)
    denied = {~name: AtMost(test.rhs, test.lhs) for name, test in names.items() if isinstance(test, Less)}
    return _joined(found.xreplace(denied).xreplace(names))


def _pair(atom: Relation) -> tuple[sp.Expr, ...]:
    return tuple(sp.ordered(atom.args))


def _joined(condition: Boolean) -> Boolean:
    """With a = b for a <= b and b <= a."""
    if not isinstance(condition, sp.And | sp.Or):
        return condition
    parts = set(map(_joined, condition.args))
    both = {p for p in parts if isinstance(p, AtMost) and AtMost(p.rhs, p.lhs) in parts}
    if isinstance(condition, sp.And):
        parts = parts - both | {Equal(*_pair(p)[::-1]) for p in both}
    return condition.func(*parts)


def essential(conditions: Iterable[Boolean]) -> list[Boolean]:
    """Without those that plainly hold, or follow from one before them."""
    kept: list[Boolean] = []
    for condition in conditions:
        if not any(part in kept or _is_evident(part) for part in sp.Or.make_args(condition)):
            kept.append(condition)
    return kept


def _is_evident(condition: Boolean) -> bool:
    """That a sum of exponentials and positive numbers is not 0."""
    denied = condition.body if isinstance(condition, Surely) else condition
    if not (isinstance(denied, sp.Not) and isinstance(zero := denied.args[0], Equal) and zero.rhs == 0):
        return False
    return all(isinstance(t, sp.exp) or (t.is_Rational and t > 0) for t in sp.Add.make_args(zero.lhs))
