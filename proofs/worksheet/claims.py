"""Claims on random variables: where "almost surely" goes. Where two readers could differ, it is refused."""

from typing import Any

import sympy as sp
from lark import Token
from sympy.logic.boolalg import Boolean, BooleanFunction

from certeq.core.errors import InputError
from certeq.symbolic.lotteries.draws import almost_surely
from certeq.symbolic.notation.reader import Reader, pointing_at
from certeq.symbolic.notation.syntax import Node
from certeq.symbolic.notation.words.laws import require_joint_law
from certeq.symbolic.terms.binders import Expectation, ForAll, random_variables
from certeq.symbolic.terms.formula import Formula, record
from certeq.symbolic.terms.laws import Conditional, is_state

_CONNECTIVES = ("disjunction", "denial", "implication", "equivalence")


class ClaimReader(Reader):
    """A condition on a random variable holds almost surely: `X >= 0 => E[X] >= 0` is about X's law."""

    def read_assumption(self, node: Node) -> Boolean:
        """`E[X^2] < oo` may be assumed, though it adds nothing to what is taken for granted."""
        parts: list[Any] = node.children
        if node.data == "relation" and parts[1:] == ["<", Node("name", [Token("NAME", "oo")])]:
            side = record(lambda: self.read_number(parts[0]))
            if not random_variables(side):
                side.use()
                return sp.true
        return self.read_claim(node)

    def read_claim(self, node: Node) -> Boolean:
        formula = self._plain(node)
        if not (variables := random_variables(formula)):
            return formula.use()
        if node.data == "brackets":
            return self.read_claim(node.children[1].children[0])  # type: ignore[union-attr,arg-type]
        with pointing_at(node):
            if node.data == "disjunction" and _is_mixed(formula):
                _refuse_scattered([self._plain(part) for part in node.children])
            if node.data == "conjunction" or (_is_mixed(formula) and _is_connective(node)):
                return super().read_claim(node)
            if node.data == "name" and _is_mixed(formula):
                raise InputError(
                    f"{node.children[0]} joins a condition on a random variable to others; write it out here"
                )
            require_joint_law(self, formula)
            joins = formula.expr.has(sp.Implies, sp.Equivalent)
            averaged = {mean.variable.law for mean in formula.expr.atoms(Expectation, Conditional)}
            if joins and (both := variables & averaged):
                x = "the variables" if is_state(x := min(both, key=str)) else x
                raise InputError(
                    f"this may be about the law of {x}, or about each draw; "
                    "for the first `assume` the premise, and for the second write `not A or B`"
                )
        return almost_surely(formula)

    def _plain(self, node: Any) -> Formula:
        return record(lambda: Reader(self.scope).read_claim(node))


def _is_connective(node: Node) -> bool:
    return node.data in _CONNECTIVES or (node.data == "call" and node.children[0] in ("forall", "exists"))


def _refuse_scattered(parts: list[Formula]) -> None:
    """Or else `X > 0 or X <= 0` would be true, and false with one more alternative."""
    owners = [x for part in parts if not _is_mixed(part) for x in random_variables(part)]
    if twice := [x for x in owners if owners.count(x) > 1]:
        raise InputError(f"put the alternatives on {twice[0]} in brackets of their own")


def _is_mixed(formula: Formula) -> bool:
    """Whether it is more than a condition on one random variable."""
    if any(
        map(random_variables, formula.expr.atoms(ForAll))
    ):  # in exists(b, X <= b), one b serves every draw
        return True
    return len(random_variables(formula)) > 1 or not all(map(random_variables, _atoms(formula.expr)))


def _atoms(condition: Boolean) -> list[Boolean]:
    if isinstance(condition, BooleanFunction):
        return [atom for part in condition.args for atom in _atoms(part)]
    return [condition]
