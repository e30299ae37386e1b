"""Expressions as text in certeq's notation, and as LaTeX."""

from functools import lru_cache
from typing import Any

import sympy as sp
from flint import fmpz
from sympy.printing.latex import LatexPrinter
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.printer import Printer
from sympy.printing.str import StrPrinter

from certeq.core.functions import KNOWN
from certeq.core.nodes import Equal, Held, If, Less, Relation
from certeq.core.text import only_if
from certeq.symbolic.terms.binders import Binder, Expectation, ForAll
from certeq.symbolic.terms.laws import is_joint

_CONNECTIVES = (sp.Equivalent, sp.Implies, sp.Or, sp.And, sp.Not)  # loosest first
_MIRRORED = {"<": ">", "<=": ">=", "=": "="}


def text(expr: sp.Basic, positive_first: bool = False) -> str:
    """With `positive_first`, a sum reads b - a and not -a + b."""
    if isinstance(expr, sp.Rational):  # a long lottery has thousands, and a printer is slow to set up
        return str(fmpz(expr.p)) + only_if(expr.q > 1, f"/{fmpz(expr.q)}")
    printer = _TextPositiveFirst() if positive_first else _Text()
    return str(printer.doprint(_unheld(sp.sympify(expr, strict=True)))).replace("**", "^")


def latex(expr: Any, positive_first: bool = False) -> str:
    return str(
        (_LatexPositiveFirst if positive_first else _Latex)().doprint(_unheld(sp.sympify(expr, strict=True)))
    )


def amount(expr: sp.Basic) -> str:
    """Like `text`, but a short decimal is written as one."""
    if expr.is_Rational and expr.q > 1 and 10**20 % expr.q == 0:
        digits = str(fmpz(abs(expr.p) * 10**20 // expr.q)).rjust(21, "0")
        return only_if(expr.p < 0, "-") + f"{digits[:-20]}.{digits[-20:].rstrip('0')}"
    return text(expr)


@lru_cache(maxsize=1 << 13)  # a proof repeats its facts at each step
def _unheld(expr: sp.Basic) -> sp.Basic:
    """Held constants, in a node that tells the printers when to bracket them."""
    if not _has_held(expr):
        return expr
    return expr.xreplace({held: _Shown(_unheld(held.args[0])) for held in expr.atoms(Held)})


@lru_cache(maxsize=1 << 14)
def _has_held(expr: sp.Basic) -> bool:
    return isinstance(expr, Held) or any(map(_has_held, expr.args))


def _member(call: sp.Basic) -> str:
    """X, for the variable of a joint law at its state; X' at a copy of that."""
    return str(call.func.__name__ + "'" * call.args[0].name.count("'"))


class _Shown(sp.Expr):
    is_commutative, is_number = True, False

    @property
    def precedence(self) -> int:
        (content,) = self.args
        return int(
            PRECEDENCE["Atom" if content.is_Function or (content.is_Integer and content > 0) else "Add"]
        )


@lru_cache(maxsize=1 << 13)
def _remembered(printer: Printer, expr: Any) -> Any:
    """Ordering a sum's terms is slow, and a proof repeats the same sums at each step."""
    return Printer._print(printer(), expr)


class _Logic:
    """What the two printers share."""

    words: dict[Any, str]

    def _print(self, expr: sp.Basic, **options: Any) -> Any:
        if isinstance(expr, sp.Add | Relation | sp.Or | Binder) and not options:
            kind: type = type(self)
            return _remembered(kind, expr)
        return Printer._print(self, expr, **options)

    def _print__Shown(self, held: Any) -> str:
        return str(self._print(held.args[0]))

    def _print_Relation(self, relation: Relation) -> str:
        lhs, sign, rhs = relation.lhs, relation.sign, relation.rhs
        if lhs.is_number and not rhs.is_number:
            lhs, sign, rhs = rhs, _MIRRORED[sign], lhs
        return f"{self._print(lhs)} {self.words.get(sign, sign)} {self._print(rhs)}"

    def _print_Not(self, node: sp.Basic) -> str:
        (negated,) = node.args
        if isinstance(negated, Equal):
            return f" {self.words['!=']} ".join(map(self._print, negated.args))
        if isinstance(negated, ForAll):
            return self.words["exists"].format(self._print(negated.variable), self._print(~negated.body))
        return f"{self.words[sp.Not]} {self._operand(negated, sp.Not)}"

    def _print_And(self, node: sp.Basic) -> str:
        return f" {self.words[node.func]} ".join(self._operand(arg, node.func) for arg in node.args)

    _print_Or = _print_Implies = _print_And

    def _operand(self, arg: Any, parent: type) -> str:
        loose = arg.func in _CONNECTIVES[: _CONNECTIVES.index(parent) + 1]
        return f"({self._print(arg)})" if loose else str(self._print(arg))

    def _print_Equivalent(self, node: sp.Basic) -> str:
        if isinstance(node, sp.Equivalent):
            return self._print_And(node)
        c, margin = map(self._print, node.args[:2])
        return self.words["root"].format(c, margin)

    def _print_Expectation(self, node: Expectation) -> str:
        body = node.body
        while isinstance(body, Expectation):
            body = body.body
        if isinstance(body, If) and body.args[1:] == (1, 0):
            return self.words["P"].format(self._print(body.args[0]))
        return self.words[Expectation].format(self._print(body))

    def _print_Integrable(self, node: sp.Basic) -> str:
        return self.words["Integrable"].format(self._print(Expectation(*node.args)))

    def _template(self, node: sp.Basic) -> str:
        return self.words[type(node).__name__].format(*map(self._print, node.args))

    _print_If = _print_Whole = _print_Surely = _print_Throughout = _template
    _print_ForAll = _print_Interchangeable = _template
    _print_Exists = _print_Dominates = _print_Constant = _print_Integral = _template

    def _print_Limit(self, node: sp.Basic) -> str:
        x, body, at = node.args
        restricted = isinstance(body, If) and body.args[2] is sp.nan
        parts = sp.And.make_args(body.args[0]) if restricted else ()
        side = (
            self.words["left"]
            if Less(x, at) in parts
            else self.words["right"]
            if Less(at, x) in parts
            else ""
        )
        return self.words["Limit"].format(
            *map(self._print, (x, body.args[1] if restricted else body, at)), side
        )


class _Text(_Logic, StrPrinter):
    printmethod = "_notation"  # not the nodes' own `_sympystr`, which is for debugging
    words = {  # noqa: RUF012
        sp.Not: "not",
        sp.And: "and",
        sp.Or: "or",
        sp.Implies: "=>",
        sp.Equivalent: "<=>",
        Expectation: "E[{}]",
        "!=": "!=",
        "root": "root({1}, {0})",
        "If": "if({}, {}, {})",
        "Integral": "integral({1}, {0}, {2}, {3})",
        "Limit": "limit({1}, {0}, {2}{3})",
        "left": ", left",
        "right": ", right",
        "Whole": "{} is whole",
        "Surely": "({1} almost surely)",
        "Throughout": "({1} for all {0} between {2} and {3})",
        "ForAll": "forall({}, {})",
        "exists": "exists({}, {})",
        "P": "P[{}]",
        "Interchangeable": "(diff passes through {1} at {0} = {2})",
        "Exists": "{} exists",
        "Integrable": "{} is finite",
        "Dominates": "dominates({}, {})",
        "Constant": "constant({})",
    }

    def _print_Exp1(self, _: Any) -> str:
        return "e"

    def _print_ComplexInfinity(self, _: Any) -> str:
        return "(1/0)"

    def _print_NaN(self, _: Any) -> str:
        return "(0/0)"

    def _print_BooleanTrue(self, _: Any) -> str:
        return "0 = 0"

    def _print_BooleanFalse(self, _: Any) -> str:
        return "0 = 1"

    def _print_Dummy(self, symbol: sp.Dummy) -> str:
        return str(symbol.name)

    def _print_Rational(self, number: sp.Rational) -> str:
        # FLINT prints integers of any length, which Python refuses to.
        return f"{fmpz(number.p)}" + (f"/{fmpz(number.q)}" if number.q > 1 else "")

    _print_Integer = _print_Rational

    def _print_Function(self, call: sp.Basic) -> str:
        name = call.func.__name__
        if is_joint(call):
            return _member(call)
        if not isinstance(call, sp.core.function.AppliedUndef):
            name = KNOWN[call.func].name if call.func in KNOWN else name.lower()
        return f"{name}({self.stringify(call.args, ', ')})"

    def _print_Derivative(self, node: sp.Derivative) -> str:
        result = self._print(node.expr)
        for variable, order in node.variable_count:
            result = f"diff({result}, {variable}, {order})"
        return str(result)


class _Latex(_Logic, LatexPrinter):
    words = {  # noqa: RUF012
        sp.Not: r"\neg",
        sp.And: r"\wedge",
        sp.Or: r"\vee",
        sp.Implies: r"\Rightarrow",
        sp.Equivalent: r"\Leftrightarrow",
        Expectation: r"\mathbb{{E}}\left[{}\right]",
        "<=": r"\le",
        ">=": r"\ge",
        "!=": r"\ne",
        "root": r"\left(\text{{the }} {} \text{{ where }} {} = 0\right)",
        "If": r"\begin{{cases}} {1} & \text{{if }} {0} \\ {2} & \text{{otherwise}} \end{{cases}}",
        "Integral": r"\int_{{{2}}}^{{{3}}} \left({1}\right) \, d{0}",
        "Limit": r"\lim_{{{0} \to {2}{3}}} \left({1}\right)",
        "left": "{}^-",
        "right": "{}^+",
        "Whole": r"{} \in \mathbb{{Z}}",
        "Surely": r"\left({1} \text{{ almost surely}}\right)",
        "Throughout": r"\left({1} \text{{ for all }} {0} \text{{ between }} {2} \text{{ and }} {3}\right)",
        "ForAll": r"\left(\forall {} :\; {}\right)",
        "exists": r"\left(\exists {} :\; {}\right)",
        "P": r"\Pr\left[{}\right]",
        "Interchangeable": r"\left(\text{{diff passes through }} {1} \text{{ at }} {0} = {2}\right)",
        "Exists": r"{} \text{{ exists}}",
        "Integrable": r"{} \text{{ is finite}}",
        "Dominates": r"\operatorname{{dominates}}({}, {})",
        "Constant": r"\operatorname{{constant}}({})",
    }

    def _print_Rational(self, number: sp.Rational) -> str:
        top = fmpz(abs(number.p))
        return only_if(number.p < 0, "- ") + (
            rf"\frac{{{top}}}{{{fmpz(number.q)}}}" if number.q > 1 else str(top)
        )

    def _print_Function(self, call: sp.Basic, exp: str | None = None) -> str:
        if is_joint(call):
            return self._print(sp.Symbol(_member(call))) + (f"^{{{exp}}}" if exp else "")
        return str(super()._print_Function(call, exp))

    def _print_Pow(self, power: sp.Pow) -> str:
        if isinstance(power.base, _Shown) and power.base.precedence < PRECEDENCE["Atom"]:
            return rf"\left({self._print(power.base)}\right)^{{{self._print(power.exp)}}}"
        return str(super()._print_Pow(power))

    def _needs_mul_brackets(self, expr: Any, first: bool = False, last: bool = False) -> bool:
        return isinstance(expr, _Shown) or bool(super()._needs_mul_brackets(expr, first, last))


class _PositiveFirst:
    def _as_ordered_terms(self, expr: sp.Add, order: Any = None) -> list[sp.Expr]:
        terms = list(expr.as_ordered_terms())
        first = next((i for i, term in enumerate(terms) if not term.could_extract_minus_sign()), 0)
        return [terms.pop(first), *terms]


class _TextPositiveFirst(_PositiveFirst, _Text):
    pass


class _LatexPositiveFirst(_PositiveFirst, _Latex):
    pass
