"""Text in the notation as LaTeX, term for term. Nothing is computed or reordered, so x/x stays x/x."""

from collections.abc import Iterable
from typing import Any

from lark import Token

from certeq.core.functions import KNOWN
from certeq.core.text import only_if
from certeq.symbolic.notation.signs import GREEK
from certeq.symbolic.notation.syntax import Node, parse
from certeq.symbolic.notation.tokens import tokenize

_SIGNS = {"<=": r"\le", ">=": r"\ge", "!=": r"\ne", "*": r"\cdot"}
_SYMBOLS = {name: letter for letter, name in GREEK.items()} | {"oo": "∞"}
_JOINS = {
    "row": r",\, ",
    "equivalence": r" \;\Leftrightarrow\; ",
    "implication": r" \;\Rightarrow\; ",
    "disjunction": r" \;\text{or}\; ",
    "conjunction": r" \;\text{and}\; ",
}
_CALLS = {  # by name and number of arguments
    ("sqrt", 1): r"\sqrt{{{}}}",
    ("abs", 1): r"\left|{}\right|",
    **{(known.name, known.arity): known.latex for known in KNOWN.values() if known.latex},
    ("if", 3): r"\begin{{cases}} {1} & \text{{if }} {0} \\ {2} & \text{{otherwise}} \end{{cases}}",
    ("diff", 2): r"\frac{{\partial}}{{\partial {1}}} \left[{0}\right]",
    ("diff", 3): r"\frac{{\partial^{{{2}}}}}{{\partial {1}^{{{2}}}}} \left[{0}\right]",
    ("forall", 2): r"\left(\forall {0} :\; {1}\right)",
    ("exists", 2): r"\left(\exists {0} :\; {1}\right)",
    ("integral", 4): r"\int_{{{2}}}^{{{3}}} \left[{0}\right] \, d{1}",
    ("limit", 3): r"\lim_{{{1} \to {2}}} \left[{0}\right]",
}


def typeset(text: str) -> str:
    return "".join(typeset_in_parts(text))


def typeset_in_parts(text: str) -> list[str]:
    """Cut after each outermost comma and connective, where a line may break."""
    # A call and a product with a bracket look alike, so every name may be taken for a function.
    tree: Any = parse(text, {str(token) for token in tokenize(text)}, ())
    return _joined(r",\quad ", map(_content, tree.children))


def _joined(join: str, nodes: Iterable[Node]) -> list[str]:
    parts: list[str] = []
    for node in nodes:
        if parts:
            parts[-1] += join
        inner: list[Any] = node.children
        parts += _joined(_JOINS[node.data], inner) if node.data in _JOINS else [_latex(node)]
    return parts


def _latex(node: Any) -> str:
    if isinstance(node, Token):
        sign, _, theory = node.partition("_")
        return _SIGNS.get(sign, sign) + (f"_{{{_name(theory)}}}" if theory else "")
    parts = node.children
    match node.data:
        case "number":
            digits, _, exponent = parts[0].lower().rstrip("%").strip().partition("e")
            scaled = rf"\left({digits} \times 10^{{{exponent}}}\right)" if exponent else digits
            return scaled + only_if(parts[0].endswith("%"), r"\%")
        case "name":
            return _name(parts[0])
        case "call":
            return _call(parts[0], parts[1].children if parts[1:] else [])
        case "expectation":
            inside = _JOINS["row"].join(map(_bare, parts[1].children))
            return (r"\mathbb{E}" if parts[0] == "E" else _name(parts[0])) + rf"\left[{inside}\right]"
        case "brackets":
            inside = r";\; ".join(map(_latex, parts[1:])) if _content(node) is node else _bare(node)
            return rf"\left({inside}\right)"
        case "denial":
            return r"\text{not}\; " + _latex(parts[0])
        case "power":
            base = _latex(parts[0])
            base = rf"\left({base}\right)" if parts[0].data == "call" else base
            return f"{{{base}}}^{{{_bare(parts[1])}}}"
        case "product":
            return _product(parts)
        case "signed":
            return f"{{{parts[0]}{_latex(parts[1])}}}"
        case "sum" | "relation":  # LaTeX's fractions arrive in brackets
            parts = [
                p if isinstance(p, Token) or _content(p).data != "product" else _content(p) for p in parts
            ]
    return _JOINS.get(node.data, " ").join(map(_latex, parts))


def _product(parts: list[Any]) -> str:
    """Each divisor goes under the factor just before it."""
    factors, alone = [_latex(parts[0])], _bare(parts[0])
    for sign, factor in zip(parts[1::2], parts[2::2], strict=True):
        if sign == "/":
            factors[-1] = alone = rf"\frac{{{alone}}}{{{_bare(factor)}}}"
        else:
            shown, alone = _latex(factor), _bare(factor)
            factors.append(rf"\left({shown}\right)" if factor.data == "signed" else shown)
    return r" \cdot ".join(factors)


def _call(name: str, nodes: list[Node]) -> str:
    arguments = [_bare(node) for node in nodes]
    if form := _CALLS.get((str(name), len(nodes))):
        return form.format(*arguments)
    inside = _JOINS["row"].join(arguments)
    return rf"{_name(name)}\left({inside}\right)"


def _name(name: str) -> str:
    """Words are upright, and letters are italic."""
    if name.endswith("'"):
        return _name(name[:-1]) + "'"
    word, _, subscript = name.partition("_")
    if len(word) > 3 and len(subscript) > 3 and word not in _SYMBOLS:  # two words, as in weakly_prefers
        return r"\_".join(rf"\mathrm{{{each}}}" for each in name.split("_"))
    shown = _SYMBOLS.get(word) or (word if len(word) == 1 else rf"\mathrm{{{word}}}")
    return shown + only_if(subscript, rf"_{{\mathrm{{{subscript.replace('_', ',')}}}}}")


def _content(node: Any) -> Any:
    """Without the brackets that only group."""
    while node.data == "brackets" and [len(row.children) for row in node.children[1:]] == [1]:
        node = node.children[1].children[0]
    return node


def _bare(node: Node) -> str:
    return _latex(_content(node))
