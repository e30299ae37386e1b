"""What a theory says of lotteries."""

from collections.abc import Callable

from lark import Token
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.errors import InputError
from certeq.core.nodes import AtMost, Equal, Less
from certeq.symbolic.notation.reading import Reading, Word
from certeq.symbolic.notation.syntax import Node
from certeq.symbolic.notation.words.arguments import in_variable
from certeq.symbolic.terms.formula import (
    Formula,
)
from certeq.symbolic.terms.roots import root
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.satisfaction import AXIOM_NAMES, satisfies
from certeq.symbolic.theories.theory import Theory


def _pair(formula: Callable[..., Formula], reader: Reading, theory: Node, a: Node, b: Node) -> Expr:
    return formula(reader.read_theory(theory), reader.read_lottery(a), reader.read_lottery(b)).use()


def theory_of(reader: Reading, sign: Token) -> Node:
    """The T of `≽_T`. With no subscript, it is the only theory that has a name."""
    symbol, _, name = sign.partition("_")
    names = reader.scope.names
    named = [each for each in names if isinstance(getattr(names[each], "expr", None), Theory)]
    if not name and len(named) != 1:
        raise InputError(f"say whose preference this is: write `let T = …`, and then {symbol}_T")
    return Node("name", [sign.update("NAME", name or named[0])])


def preference(reader: Reading, a: Node, sign: Token, b: Node) -> Boolean:
    """`A ≽_T B`."""
    symbol, theory = sign.partition("_")[0], theory_of(reader, sign)
    word = {"≻": "prefers", "≺": "prefers", "∼": "indifferent"}.get(symbol, "weakly_prefers")
    return WORDS[word](reader, theory, *((b, a) if symbol in "≺≼" else (a, b)))


def _root(reader: Reading, f: Node, v: Node) -> Expr:
    variable, formula = in_variable(reader, f, v)
    if variable not in formula.expr.free_symbols:
        raise InputError(f"the formula in root(…, {variable}) does not depend on {variable}")
    return root(formula, variable)


def _satisfies(reader: Reading, theory: Node, axiom: Node) -> Boolean:
    name = str(axiom.children[0]) if axiom.data == "name" else ""
    if name not in AXIOM_NAMES:
        raise InputError(f"satisfies(…) takes a theory and one of the axioms {', '.join(AXIOM_NAMES)}")
    return satisfies(reader.read_theory(theory), name)


WORDS: dict[str, Word] = {
    "satisfies": _satisfies,
    "prefers": lambda r, theory, a, b: Less(0, _pair(margins.margin, r, theory, a, b)),
    "weakly_prefers": lambda r, theory, a, b: AtMost(0, _pair(margins.margin, r, theory, a, b)),
    "indifferent": lambda r, theory, a, b: Equal(_pair(margins.margin, r, theory, a, b), 0),
    "share": lambda r, theory, a, b: _pair(margins.share, r, theory, a, b),
    "root": _root,
    "value": lambda r, theory, lottery: margins.value(r.read_theory(theory), r.read_lottery(lottery)).use(),
    "ce": lambda r, theory, lottery: margins.equivalent(r.read_theory(theory), r.read_lottery(lottery)).use(),
}
