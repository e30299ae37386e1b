"""Small changes to a claim, as text: a weaker or reversed sign, an assumption, a function's property."""

import re
from collections.abc import Iterator
from itertools import combinations
from typing import Any

import sympy as sp
from lark import Token
from sympy import Expr
from sympy.core.function import AppliedUndef

from certeq.proofs.trusted.problem import Problem
from certeq.proofs.trusted.rules.functions import properties
from certeq.proofs.trusted.witness import functions_of, laws_of, states_of
from certeq.proofs.worksheet.claims import ClaimReader
from certeq.proofs.worksheet.context import Context
from certeq.symbolic.notation.syntax import Node
from certeq.symbolic.terms.binders import Expectation, RandomVariable, expectations
from certeq.symbolic.terms.formula import Formula
from certeq.symbolic.terms.laws import is_state
from certeq.symbolic.terms.printing import text
from certeq.symbolic.terms.unknowns import is_smooth, name_of, order

_LONGEST = 40  # characters of a term that an assumption may speak of
_SIGNS = (">=", "<=", "!=", ">", "<")
_EDITS = {  # the weaker sign first, where there is one
    "<": ("<=", ">", ">="),
    ">": (">=", "<", "<="),
    "<=": (">", ">="),
    ">=": ("<", "<="),
    "=": ("<", ">", "<=", ">=", "!="),
    "!=": ("=",),
    "≻": ("≽", "≺", "≼"),
    "≺": ("≼", "≻", "≽"),
    "≽": ("≺", "≼"),
    "≼": ("≻", "≽"),
    "∼": ("≽", "≼"),
}
_IN_LATEX = {
    "<=": r"\le ",
    ">=": r"\ge ",
    "!=": r"\ne ",
    "≻": r"\succ ",
    "≽": r"\succeq ",
    "≺": r"\prec ",
    "≼": r"\preceq ",
}
_SPELLING = re.compile(r"\\[a-zA-Z]+ ?|[<>=!]=|.")
_SHAPES = (
    "nondecreasing",
    "increasing",
    "concave",
    "convex",
    "strictly concave",
    "strictly convex",
    "nonincreasing",
)


def other_signs(claim: str, context: Context) -> Iterator[str]:
    """The claim with one comparison of its conclusion changed."""
    (tree,) = ClaimReader(context.reading_scope).parse(claim)
    for node in _conclusions(tree):
        parts: list[Any] = node.children
        for sign in parts[1::2] if node.data == "relation" else ():
            old = _SPELLING.match(claim, start := sign.start_pos)
            in_latex = claim.count("$", 0, start) and claim.count("$", start)
            for new in _EDITS.get(sign.partition("_")[0], ()) if old else ():
                yield claim[:start] + (_IN_LATEX.get(new, new) if in_latex else new) + claim[old.end() :]  # type: ignore[union-attr]
        if node.data == "call":
            yield from _other_choices(claim, parts[0])


def _conclusions(node: Node) -> Iterator[Node]:
    parts: list[Any] = node.children
    if node.data == "brackets":
        yield from _conclusions(parts[1].children[0])
    elif node.data in ("implication", "conjunction"):
        for part in parts[-1:] if node.data == "implication" else parts:
            yield from _conclusions(part)
    else:
        yield node


def _other_choices(claim: str, word: Token) -> Iterator[str]:
    """With a weak preference for a strict one, or with the two lotteries exchanged."""
    start, depth, cuts = word.start_pos or 0, 0, []
    if word not in ("prefers", "weakly_prefers", "indifferent") or not claim.startswith(word, start):
        return
    for i in range(start, len(claim)):
        depth += (claim[i] in "([") - (claim[i] in ")]")
        if (depth == 1 and claim[i] == ",") or (depth == 0 and claim[i] == ")"):
            cuts.append(i)
    if len(cuts) >= 3:
        theory, a, b = claim[start + len(word) : cuts[0]], claim[cuts[0] : cuts[1]], claim[cuts[1] : cuts[2]]
        for new, pair in (
            ("prefers", a + b),
            ("weakly_prefers", a + b),
            ("prefers", b + a),
            ("weakly_prefers", b + a),
        ):
            yield claim[:start] + new + theory + pair + claim[cuts[2] :]


def assumptions(problem: Problem, context: Context) -> Iterator[str]:
    """Signs, orders and conditions on laws, the plainest first."""
    claim, parts = problem.claim, (problem.claim.expr, problem.claim.domain)
    numbers = sorted(map(text, claim.free_symbols))
    draws = [*(str(law) for law in laws_of(*parts) if not is_state(law)), *states_of(*parts)]
    named = _named_terms(claim, context)
    means = {mean: text(mean) for part in parts for mean in expectations(part)} | named
    twins = [
        (means[a], means[b]) for a, b in combinations(means, 2) if {a, b} <= named.keys() or _are_alike(a, b)
    ]
    operands = [
        text(term.xreplace({k: sp.Symbol(v) for k, v in named.items()})) for term in _operands(*parts)
    ]
    yield from (f"not constant({x})" for x in draws)
    for term in dict.fromkeys((*numbers, *draws, *operands, *named.values(), *(f"E[{x}]" for x in draws))):
        yield from (f"{term} {sign} 0" for sign in _SIGNS if len(term) <= _LONGEST)
    yield from (f"{term} {sign} 1" for term in (*numbers, *draws) for sign in _SIGNS)
    yield from (f"0 {sign} {term} {sign} 1" for term in (*numbers, *draws) for sign in ("<=", "<"))
    yield from (
        f"{name}(0) {sign} 0" for name in functions_of(problem) if name not in draws for sign in (">=", "<=")
    )
    for a, b in (*combinations(numbers[:8], 2), *twins[:10]):
        yield from (f"{a} {sign} {b}" for sign in _SIGNS if len(a + b) <= 2 * _LONGEST)
    yield from (f"E[{x}] = 0" for x in draws)
    for x, y in combinations(draws, 2):
        yield from (
            f"dominates({pair}{degree})" for degree in (", 2", "") for pair in (f"{x}, {y}", f"{y}, {x}")
        )
        yield from (f"E[{x}] {sign} E[{y}]" for sign in (">=", "<=", "="))
        yield from (f"{x} {sign} {y}" for sign in (">=", "<=") if x in states_of(*parts))
        yield from (f"Cov[{x}, {y}] {sign} 0" for sign in (">=", "<=", "=") if x in states_of(*parts))


def _are_alike(first: Expr, second: Expr) -> bool:
    """As E[u(X)] and E[u(Y)] are."""
    if not (isinstance(first, Expectation) and isinstance(second, Expectation)):
        return False
    return bool(first.body.xreplace({first.variable: second.variable}) == second.body)


def _named_terms(claim: Formula, context: Context) -> dict[Expr, str]:
    """The numbers that `let` has named, and that the claim holds."""
    terms = {
        m.expr: name
        for name, m in context.scope.names.items()
        if isinstance(m, Formula) and isinstance(m.expr, Expr)
    }
    varying = (
        term
        for term in terms
        if term.has(Expectation) or (term.free_symbols and not term.has(RandomVariable))
    )
    return {term: terms[term] for term in varying if claim.expr.has(term) or claim.domain.has(term)}


def _operands(*parts: Any) -> Iterator[Expr]:
    """Divisors, radicands, and the arguments of logarithms and of unknown functions."""
    for part in parts:
        for node in sp.ordered(part.atoms(sp.Pow, sp.log, AppliedUndef)):
            whole = node.is_Pow and node.exp.is_Integer and node.exp > 0
            if not whole and not node.args[0].is_number and not is_state(node.args[0]):
                yield node.args[0]


def shapes(problem: Problem) -> Iterator[tuple[str, str]]:
    """Properties that a function, or a derivative that the claim speaks of, is not yet known to have."""
    parts = (problem.claim.expr, problem.claim.domain)
    called = {name_of(call) for part in parts for call in part.atoms(AppliedUndef)}
    for name in (name for name in functions_of(problem) if name not in states_of(*problem.parts)):
        highest = max((order(each) for each in called if each.rstrip("'") == name), default=-1)
        for k in range(highest + 1):
            own = name + "'" * k
            wanted = (
                (*_SHAPES, "nonnegative", "positive")
                if k == 0
                else ("convex", "concave")
                if is_smooth(problem.functions, name)
                else ()
            )
            yield from ((own, each) for each in wanted if each not in properties(problem.functions, own))
