"""The text of `function`, `weighting` and `random` lines, and the heading of a `let`."""

import re
from typing import NamedTuple

import sympy as sp

from certeq.core.errors import InputError
from certeq.core.nodes import AtMost, Less
from certeq.core.text import only_if
from certeq.proofs.trusted.rules.functions import PROPERTIES
from certeq.proofs.trusted.rules.functions import properties as implied
from certeq.symbolic.notation.reader import read_all
from certeq.symbolic.notation.tokens import tokenize
from certeq.symbolic.terms.unknowns import Declared, Domain, base, domain_of

_PROBABILITIES = Domain(sp.S.Zero, sp.S.One, has_low=True, has_high=True)
_SYNONYMS = {
    "strictly increasing": "increasing",
    "strictly decreasing": "decreasing",
    "weakly increasing": "nondecreasing",
    "weakly decreasing": "nonincreasing",
    "weakly concave": "concave",
    "weakly convex": "convex",
    "strictly positive": "positive",
    "strictly negative": "negative",
}
_INSTEAD = {
    "differentiable": "write `smooth`, which gives every derivative",
    "linear": "write `concave, convex`",
    "averse": "write `concave`",
    "prudent": "write `smooth`, and then the line `function u': convex`",
    "temperate": "write `smooth`, and then the line `function u'': concave`",
    "dara": "write `smooth`, and then `assume forall(x, diff(-u''(x)/u'(x), x) <= 0)`",
    "bounded": "write `assume forall(x, abs(u(x)) <= b)`",
    "monotone": "write `increasing` or `nondecreasing`",
}
_STRICT = {"increasing", "decreasing", "strictly concave", "strictly convex"}


class Functions(NamedTuple):
    """The functions of one line, and their properties, among which is any domain."""

    names: tuple[str, ...]
    properties: tuple[str, ...]


def heading(text: str) -> tuple[str, tuple[sp.Symbol, ...]]:
    """`f` or `f(a, b)`. The name is empty if the text is neither."""
    tokens = list(tokenize(text))
    shape = "".join("n" if token.type == "NAME" else token[:1] for token in tokens if token.type != "BESIDE")
    names = [str(token) for token in tokens if token.type == "NAME"]
    if not re.fullmatch(r"n(\(n(,n)*\))?", shape) or not names or len(set(names[1:])) < len(names) - 1:
        return "", ()
    return names[0], tuple(map(sp.Symbol, names[1:]))


def declared_names(text: str) -> str:
    """The part of a line that names what it declares."""
    return re.split(r"[=:≔]|\son\s", text)[0]


def functions(text: str, weighting: bool) -> Functions:
    head, _, listed = text.partition(":")
    heads, *where = re.split(r"\son\s", head)
    headings = [heading(each) for each in re.split(r",(?![^(]*\))", heads)]
    if where[1:] or any(not name or parameters[1:] for name, parameters in headings):
        raise InputError(
            "write `function u: increasing, concave` or `function u on x > 0: concave`; "
            "a function takes one argument"
        )
    if weighting and where:
        raise InputError("a weighting function is on 0 <= p <= 1; leave the domain out")
    domain = _PROBABILITIES if weighting else _domain(where[0]) if where else Domain()
    properties = only_if(weighting, ["weighting", "increasing"]) + _properties(listed)
    if "odd" in properties and (domain.low, domain.has_low) != (-domain.high, domain.has_high):
        raise InputError(f"an odd function needs a domain that is symmetric about 0, and {domain} is not")
    properties = only_if(domain != Domain(), [f"on {domain}"]) + properties
    return Functions(tuple(name for name, _ in headings), tuple(dict.fromkeys(properties)))


def _properties(listed: str) -> list[str]:
    words = (" ".join(word.lower().replace("non-", "non").split()) for word in re.split(",| and ", listed))
    properties = [_SYNONYMS.get(word, word) for word in words if word]
    for word in properties:
        if word not in PROPERTIES:
            known = f"the properties are {', '.join(PROPERTIES)}"
            advice = _INSTEAD.get(re.split("[ -]", word)[-1], known)
            if " on " in word:
                advice = "the domain comes first, as in `function u on x > 0: concave`"
            raise InputError(f"unknown property `{word}`; {advice}")
    return properties


def _domain(text: str) -> Domain:
    """From `x > 0`, `0 <= p <= 1` or `[0, oo)`."""
    if interval := re.fullmatch(r"\s*([\[(])([^,]*),([^,]*)([\])])\s*", text):
        opener, low, high, closer = interval.groups()
        text = f"{low} <{only_if(opener == '[', '=')} x <{only_if(closer == ']', '=')} {high}"
    bounds = [part for each in read_all(text, "claim") for part in sp.And.make_args(each.expr)]
    lows = [b for b in bounds if isinstance(b, Less | AtMost) and b.rhs.is_Symbol and _is_end(b.lhs)]
    highs = [b for b in bounds if isinstance(b, Less | AtMost) and b.lhs.is_Symbol and _is_end(b.rhs)]
    variables = {b.rhs for b in lows} | {b.lhs for b in highs}
    low, high = lows[0].lhs if lows else -sp.oo, highs[0].rhs if highs else sp.oo
    if len(lows[:1] + highs[:1]) < len(bounds) or len(variables) != 1 or not low < high:
        raise InputError("a domain is an interval whose ends are plain numbers, such as x > 0 or 0 <= p <= 1")
    has_low = low.is_Rational and isinstance(lows[0], AtMost)
    has_high = high.is_Rational and isinstance(highs[0], AtMost)
    return Domain(low, high, bool(has_low), bool(has_high))


def _is_end(term: sp.Expr) -> bool:
    return bool(term.is_Rational or term in (sp.oo, -sp.oo))


def refuse_constants(declared: Declared, name: str) -> None:
    """The function and its derivatives bear on each other: if u increases, a concave u' is constant."""
    for owner in sorted({owner for owner, _ in declared if base(owner) == base(name)}):
        own = {each for other, each in declared if other == owner}
        shaped = owner == base(name) or own & {"concave", "convex"}  # a linear u may have a positive u'
        _refuse_constant(owner, own | implied(declared, owner) if shaped else own, domain_of(declared, owner))


def _refuse_constant(name: str, properties: set[str], domain: Domain) -> None:
    """Claims about such a function would be proved for a reason that nobody meant.

    With a strict property no function is left at all, and the verdict `vacuous` says so.
    """
    if properties & _STRICT:
        return
    if {"nondecreasing", "nonincreasing"} <= properties:
        raise InputError(f"only a constant is both nondecreasing and nonincreasing, so {name} would be one")
    if {"nonnegative", "nonpositive"} <= properties:
        raise InputError(f"only the constant 0 is both nonnegative and nonpositive, so {name} would be 0")
    if "odd" in properties and properties & {"nonnegative", "nonpositive"}:
        raise InputError(f"only the constant 0 is odd and has one sign, so {name} would be 0")
    for shape, signs, falling, rising in (
        ("concave", {"positive", "nonnegative"}, "nonincreasing", "nondecreasing"),
        ("convex", {"negative", "nonpositive"}, "nondecreasing", "nonincreasing"),
    ):
        leftwards = domain.low == -sp.oo or falling in properties
        rightwards = domain.high == sp.oo or rising in properties
        unbounded = (domain.low == -sp.oo and rightwards) or (domain.high == sp.oo and leftwards)
        if shape in properties and properties & signs and unbounded:
            sign = min(properties & signs)
            if domain != Domain():
                raise InputError(f"only a constant has all these properties of {name} on {domain}")
            raise InputError(
                f"only a constant is {shape} and {sign} on the whole line, since any other {shape} function "
                f"crosses 0{only_if(name != base(name), f', and so {name} would be one')}; "
                f"give a domain, as in `function {base(name)} on x >= 0`"
            )


def random_variables(text: str) -> tuple[list[str], str]:
    """Their names, and the word that says how they are related."""
    head, _, relation = text.partition(":")
    headings = [heading(each) for each in head.split(",")]
    if any(not name or parameters or name.endswith("'") for name, parameters in headings):
        raise InputError("write `random X, Y`, and state conditions with `assume`")
    if (relation := relation.strip().lower()) not in ("", "independent", "joint"):
        raise InputError("write `random X, Y: independent` or `: joint`, and state conditions with `assume`")
    return [name for name, _ in headings], relation
