"""Unknown functions, quantifiers and moments as they are read, and what is refused as easily misread."""

import pytest
import sympy as sp
from sympy.logic.boolalg import Boolean

from certeq.core.errors import InputError
from certeq.core.sign import Point
from certeq.proofs.worksheet.context import Context
from certeq.proofs.worksheet.lines import WorksheetLine, statements
from certeq.symbolic.notation.inputs import as_theory
from certeq.symbolic.notation.reader import read
from certeq.symbolic.notation.typesetting import typeset
from certeq.symbolic.terms.printing import text
from certeq.symbolic.terms.unknowns import Domain
from certeq.symbolic.theories.library.catalogue import THEORIES

SMOOTH = "function u on x > 0: smooth; random X; let T = eu(u=u(x))"


def claim(lines):
    """From declarations and then a claim, parted by a bar."""
    *declarations, last = lines.split(" | ")
    context = Context()
    for line in statements("\n".join(part for each in declarations for part in each.split("; "))):
        context = context.after(line)
    return context.claim(WorksheetLine("claim", 1, last))


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("diff(u(x^2), x) > 0", "2*x*u'(x^2) > 0"),
        ("u″(x) < 0", "diff(u(x), x, 2) < 0"),
        ("u’(x) > 0", "u'(x) > 0"),
        (r"$u^{\prime\prime}(x) < u^{(4)}(x)$", "u''(x) < u''''(x)"),
        (r"$\frac{d}{dx} u(x) > \frac{\partial^2 u(x)}{\partial x^2}$", "u'(x) > u''(x)"),
        (r"$\forall x > 0: u'(x) > 0$", "forall(x, x > 0 => u'(x) > 0)"),
        (r"$u'(x) > 0, \quad \text{for all } x > 0$", "forall(x, x > 0 => u'(x) > 0)"),
        (r"$\forall x, y \in \mathbb{R}: x y \le 1$", "forall(x, forall(y, x*y <= 1))"),
        (r"$\forall x, x > 0 \implies x > y$", "forall(x, x > 0 => x > y)"),
        (r"$\exists p \in (0, 1]: u(p) = p$", "exists(p, 0 < p <= 1 and u(p) = p)"),
        (r"$\Pr(X > t) \le \operatorname{Var}[X]$", "P[X > t] <= Var[X]"),
        ("P(X > t) < P", "E[if(X > t, 1, 0)] < P"),
        ("Var(X) = Cov(X, X)", "0 = 0"),
        ("P(1 - P) > best(1 - best)", "P*(1 - P) > best*(1 - best)"),
        (r"$X \succeq 1$", "weakly_prefers(T, X, 1)"),
        (r"$1 \prec_{eu} X$", "prefers(eu, X, 1)"),
        ("diff(E[a^2*X + a], a) > 0", "2*a*E[X] + 1 > 0"),
        ("diff(E[u(a*X)], a) > 0", "E[X*u'(a*X)] > 0"),
        ("E[X*diff(X^2, X)] > 0", "E[2*X^2] > 0"),
    ],
)
def test_two_ways_to_say_one_thing(written, plain):
    assert claim(f"{SMOOTH} | {written}").expr == claim(f"{SMOOTH} | {plain}").expr


def test_one_value_that_exists_serves_every_draw():
    assert text(claim("random X | exists(b, X <= b)").expr) == "exists(b, (X <= b almost surely))"


def test_the_report_typesets_primes_moments_and_quantifiers():
    shown = typeset("forall(x, u''(x) < Var[X])")
    assert shown == r"\left(\forall x :\; u''\left(x\right) < \mathrm{Var}\left[X\right]\right)"


@pytest.mark.parametrize(
    ("lines", "advice"),
    [
        ("indifferent(eu(u=u(x)), 50, (100, 1/2; 0))", "`function u: increasing`"),
        ("prefers(rdu(w=w(p)), 50, (100, 1/2; 0))", "`weighting w`"),
        ("u'(x) > 0", "smooth"),
        (r"$\int_0^1 x \, dF(x) = x^2$", "random X"),
        (r"$\int_0^1 x \, dF = x$", "random X"),
        (r"$\pi(p) > p$", "pi is a constant"),
        (r"$u^{-1}(u(x)) = x$", "no inverse function"),
        (r"$u^2(x + 1) > u(x)$", "unknown function u"),
        (r"$u^i(x) + u^i(y) = u^i(x + y)$", "a function's argument"),
        (r"$\sigma^2(x) = \sigma^2 x$", "a function's argument"),
        (r"$\pi(p) u + \pi(1 - p) u = \pi u$", "a function's argument"),
        ("assume w > 0 | prefers(rdu(w=w(p)), w + 50, (w + 100, 1/2; w))", "a function's argument"),
        (r"$\frac{dy}{dx} = 0$", "write a derivative"),
        ("prefers(eu(u=z^2), 2, 1)", "formula in x, not in z"),
        ("prefers(rdu(w=q^2), 2, 1)", "formula in p, not in q"),
        ("ce(eu, (1, .3333333; 2, .3333333; 3, .3333333)) = 2", "exactly 1"),
        ("random X, Y | Var[X + Y] = Var[X] + Var[Y]", "`random X, Y: independent`"),
        ("random X, Y: independent; random Z | E[X*Z] = 0", "`random X, Z: independent`"),
        ("random X | integral(X, X, 0, 1) = 0", "another name"),
        ("random X | sd(X) > 0", "write sqrt(Var[X])"),
        ("sinh(x) > 0", "(exp(x) - exp(-x))/2"),
        ("function u: concave | u'(x) > 0", "add `smooth`"),
        ("function u: smooth | u' > 0", "forall(x, u'(x) > 0)"),
        ("function u; function u': convex | 1 > 0", "needs a smooth function"),
        ("function u: concave, nonnegative | u(100) = u(1)", "only a constant"),
        ("function u on x > 0: concave, positive, nonincreasing | 1 > 0", "only a constant"),
        ("function u: nondecreasing, nonincreasing | 1 > 0", "only a constant"),
        ("function u: nonnegative, nonpositive | 1 > 0", "only the constant 0"),
        ("function u: smooth, nondecreasing; function u': nonpositive | 1 > 0", "only a constant"),
        ("function u: smooth, increasing; function u': concave | 1 > 0", "u' would be one"),
        ("function u on x > 0: smooth, increasing, concave; function u': concave | 1 > 0", "of u' on x > 0"),
        ("function u: odd, nonnegative | 1 > 0", "only the constant 0"),
        ("function u on x > 0: odd | 1 > 0", "symmetric"),
        ("function u on x > a | 1 > 0", "plain numbers"),
        ("function u: prudent | 1 > 0", "function u': convex"),
        ("function u on x > 0: smooth; assume forall(x, u'(x) > 0) | 1 > 0", "forall(x, x > 0 => …)"),
        ("x ≽ y", "whose preference"),
    ],
)
def test_what_could_be_misread_is_refused_with_what_to_write(lines, advice):
    with pytest.raises(InputError) as refusal:
        claim(lines)
    assert advice in str(refusal.value)


@pytest.mark.parametrize(
    "lines",
    [
        "random X, Y | E[X - 2*(Y + X^2)] > 0",
        "random X, Y | prefers(regret, X, Y)",
        "random X, Y; random Y, X: independent | Cov[X, Y] = 0",
        "function u on x >= 0: concave, nonnegative | u(1) > 0",
        "assume p > 0 | p(1 - q) > 0",
        "if(p = 1, p(1 - q), 0) > 0",
        "prefers(weighted(weight=1), 2, 1)",
    ],
)
def test_what_is_plain_is_still_read(lines):
    assert isinstance(claim(lines).expr, Boolean)


def test_a_function_from_python_must_be_in_its_own_variable():
    with pytest.raises(InputError, match="not in z"):
        as_theory(THEORIES["eu"].create(u=sp.Symbol("z") ** 2))


@pytest.mark.parametrize(
    ("declared", "value", "derivative"),
    [
        ("x > 0", [1], [1]),
        ("x >= 0", [0, 1], [1]),
        ("[-1, 1)", [-1, 0], [0]),
        ("p <= 0", [-1, 0], [-1]),
        ("(-oo, oo)", [-1, 0, 1], [-1, 0, 1]),
    ],
)
def test_a_function_is_defined_on_its_domain_and_its_derivative_inside_it(declared, value, derivative):
    for name, expected in (("u", value), ("u'", derivative)):
        needs = claim(f"function u on {declared}: smooth | {name}(y) = 0").domain
        assert [y for y in (-1, 0, 1) if Point({sp.Symbol("y"): sp.S(y)}).holds(needs)] == expected


@pytest.mark.parametrize("written", ["x > -1/2", "x >= 0", "x < 3", "0 < x <= 1", "-2 <= x < -1"])
def test_a_domain_is_read_as_it_is_written(written):
    assert str(Domain.parse(written)) == written


@pytest.mark.parametrize(("p", "worst", "best"), [(0, 0, 0), (sp.S.Half, 0, 5), (1, 5, 5)])
def test_a_payoff_that_cannot_occur_is_neither_worst_nor_best(p, worst, best):
    for word, expected in (("worst", worst), ("best", best)):
        symbolic = read(f"{word}((5, p; 0))", "number").at({sp.Symbol("p"): p})
        assert symbolic.expr == read(f"{word}((5, {p}; 0))", "number").expr == expected
