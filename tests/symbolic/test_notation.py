import contextlib
import random
from fractions import Fraction

import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st

import certeq as cq
from certeq.core.errors import NotationError
from certeq.core.nodes import Abs, AtMost, If, Less, Max
from certeq.core.sign import Point, holds
from certeq.symbolic.notation.reader import read
from certeq.symbolic.notation.scope import Scope
from certeq.symbolic.terms.binders import Expectation, Integral, Limit, RandomVariable
from certeq.symbolic.terms.printing import latex, text

a, b, c, p, x, y = sp.symbols("a b c p x y")
X, Y = RandomVariable("X"), RandomVariable("Y")
SCOPE = Scope({"X": X, "Y": Y})
R = sp.Rational


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("0.88", R(22, 25)),
        (".5 + 1e-3 + 80%", R(1301, 1000)),
        ("-x^2", -(x**2)),
        ("2^3^2", 512),
        ("2**-1", R(1, 2)),
        ("2x^2", 2 * x**2),
        ("2(1-p)", 2 - 2 * p),
        ("p(1-p)^2", p * (1 - p) ** 2),
        ("2E[X]", 2 * Expectation(X, X)),
        ("a/b*c", a * c / b),
        ("lambda + γ + S*N*I", sp.Symbol("lambda") + sp.Symbol("gamma") + sp.prod(sp.symbols("S N I"))),
        ("x² − ½ ≤ √2·x₁", AtMost(x**2 - R(1, 2), sp.sqrt(2) * sp.Symbol("x_1"))),
        ("0 < p < 1", Less(0, p) & Less(p, 1)),
        ("diff(x^3, x, 2)", 6 * x),
        (r"$(1+c)^{.2}-1$", (1 + c) ** R(1, 5) - 1),
        (r"$2(1/2)$", 1),
        (r"$\gamma \log x$", sp.Symbol("gamma") * sp.log(x)),
        (r"$x^2y$", x**2 * y),
        (r"$\frac12 ab^{2}c$", a * b**2 * c / 2),
        (r"$\frac{U_{a}}{U_a+\alpha_1}$", sp.sympify("U_a/(U_a + alpha_1)")),
        (r"$\mathbb{E}\left[\frac{1}{1+e^{X}}\right]$", Expectation(X, 1 / (1 + sp.exp(X)))),
        (r"$p(1-p) \le \sqrt[3]{x}.$", AtMost(p * (1 - p), x ** R(1, 3))),
        (r"$\max\{a, |b|\} + \log_2 x$", Max(a, Abs(b)) + sp.log(x) / sp.log(2)),
        (r"$\int_0^\infty x e^{-x}\,dx$", Integral(x, x * sp.exp(-x), sp.S.Zero, sp.oo)),
        (r"$\lim_{x \to 0} \frac{\ln(1+x)}{x}$", Limit(x, sp.log(1 + x) / x, sp.S.Zero)),
        (r"$\left|x + 2\left|y\right| - 1\right|$", Abs(x + 2 * Abs(y) - 1)),
        (r"$||x| - |y|| + 2|x||y|$", Abs(Abs(x) - Abs(y)) + 2 * Abs(x) * Abs(y)),
        (r"$\int_0^1 x \,\mathrm{d}x$", Integral(x, x, sp.S.Zero, sp.S.One)),
        (r"$\int_0^1 \frac{dx}{1+x}$", Integral(x, 1 / (1 + x), sp.S.Zero, sp.S.One)),
        (r"$\lim_{x \to 0^+} x$", Limit(x, If(Less(0, x), x, sp.nan), sp.S.Zero)),
        (r"$\lim_{x \to a^{-}} x$", Limit(x, If(Less(x, a), x, sp.nan), a)),
        (r"$x < 0 \quad\text{or}\quad y < 0$", Less(x, 0) | Less(y, 0)),
        (r"$\varpi + 2\operatorname{erf}(x)$", sp.Symbol("varpi") + 2 * sp.erf(x)),
        (r"$a+b$*c", (a + b) * c),
    ],
)
def test_reads_as_meant(typed, meant):
    assert read(typed, scope=SCOPE).expr == meant


@pytest.mark.parametrize(
    ("typed", "column"),
    [
        ("1/2x", 4),
        ("1/2(1-p)", 4),
        ("x^2y", 4),
        ("log 2x", 5),
        ("1 + q(1-p)", 5),
        ("import os", 8),
        ("__import__('os')", 1),
        ("x + * 2", 5),
        ("(1 + x", 7),
        ("(1,000)", 4),
        ("x + (y > 1)", 5),
        ("x + oo", 5),
        ("1½", 2),
        (r"$1/2x$", 5),
        (r"$\log 2x$", 2),
        (r"$x^23$", 5),
        (r"$2\frac{1}{2}$", 3),
        (r"$\sin x$", 2),
        (r"$\frac{d}{dx} 2 x$", 2),
        (r"$\frac{\mathrm{d}^2y}{\mathrm{d}x^2}$", 2),
        (r"$|x + 2|y| - 1|$", 10),
        (r"$x \ge 0 \text{ for } x > 0$", 10),
        (r"$\operatorname{sgn} x$", 2),
        (r"$x > 0 \quad y > 0$", 14),
        (r"$x > 0 and y > 0$", 8),
        (r"$\phi = \varphi$", 9),
        (r"$\log{x}^2$", 2),
        (r"$ln x$", 2),
        (r"$1e-3$", 2),
        (r"$3!=6$", 3),
        ("√x^2", 2),
    ],
)
def test_refusals_point_at_the_column(typed, column):
    with pytest.raises(NotationError) as error:
        read(typed)
    assert error.value.column == column


@pytest.mark.parametrize(
    ("typed", "outside", "inside"),
    [
        ("x/x", 0, 1),
        ("sqrt(x)^2", -1, 0),
        ("exp(log(x))", 0, 1),
        ("0*log(x)", -1, 1),
        ("if(x > -1, 1/x, log(-x))", 0, -1),
        ("x > -1 => log(x) > 0", 0, -1),
        ("x < 0 or log(x) > 0", 0, -1),
        ("(-2)^x", R(1, 2), 3),
        ("diff(abs(x), x)", 0, -1),
        ("diff(log(x), x)", -1, 1),
    ],
)
def test_the_domain_is_that_of_the_text(typed, outside, inside):
    domain = read(typed).domain
    assert (holds(domain, {x: sp.S(outside)}), holds(domain, {x: sp.S(inside)})) == (False, True)


def test_delicate_constants_are_not_left_to_sympy():
    zero = "tanh(log(6) - log(2) - log(3))"
    assert holds(read(f"{zero} < 0").expr) is False
    assert holds(read(f"sqrt(({zero} + 1e-300)^2) > 0").expr) is True


def test_an_inner_expectation_does_not_capture_the_outer_draw():
    theory = cq.theory("theory(value=E[(X - E[X])^2])")
    assert theory.value(cq.lottery("(4, 1/2; 0)")) == 4


@pytest.mark.parametrize(
    "typed",
    [
        "9^9^9^9",
        "1e999999999",
        "(" * 10_000 + "x" + ")" * 10_000,
        "$" + "{" * 10_000 + "x$",
        "-" * 5_000 + "x",
        "2^" * 5_000 + "2",
        "((x^9999)^9999)^9999",
        "exp(1e99*log(9))",
        "Gamma(10^9)",
        "x+" * 100_000 + "1",
        "diff(x, x, 1000)",
    ],
    ids=lambda typed: typed[:12],
)
def test_limits(typed):
    with pytest.raises(cq.LimitError):
        read(typed)


def test_a_power_with_many_decimals_is_not_multiplied_out():
    ball = Point().ball(read("200^0.753214987").expr, 60)
    assert float(ball) == pytest.approx(200**0.753214987)


@st.composite
def arithmetic(draw, depth=3):
    """Text and its value at x = 2/3, by Python's fractions."""
    if depth == 0 or draw(st.integers(0, 4)) == 0:
        n = draw(st.integers(0, 9))
        return (str(n), Fraction(n)) if n else ("x", Fraction(2, 3))
    (s, u), (t, v) = draw(arithmetic(depth - 1)), draw(arithmetic(depth - 1))
    options = [(f"({s}+{t})", u + v), (f"({s}-{t})", u - v), (f"({s}*{t})", u * v), (f"(-{s}^2)", -(u**2))]
    options += [
        (f"max({s},{t})", max(u, v)),
        (f"abs({s})", abs(u)),
        (f"if({s}<{t},{t},1)", v if u < v else 1),
    ]
    return draw(st.sampled_from(options + ([(f"({s}/{t})", Fraction(u) / v)] if v else [])))


@given(arithmetic())
def test_values_agree_with_fractions_and_survive_printing(case):
    typed, value = case
    expr = read(typed).expr
    for each in (expr, read(text(expr)).expr):
        assert Point({x: R(2, 3)}).sign(each - R(value)) == 0


WORDS = r"""
    x y p X Y e oo 0 1 2 .5 1e9 99 % + - * / ^ ( ( ) ) , ; = < >= => <=> and or not E[ ] $ log( exp(
    sqrt( if( max( Gamma( diff( integral( limit( rps cpt( u= tk( mix( prefers( ce( share( theory( value=
    normal( ² √ ½ \frac { } _ \log \int \lim \sqrt [ | \mathbb{E} \to d ' \\
"""
SEEDS = [
    "prefers( rps , ( x , p ; 0 ) , mix( 1 , .5 , 2 ) )",
    "ce( cpt( u= x ^ .5 ) , ( 2 , .5 ) ) < E[ X ] / log( 2 )",
    "integral( exp( - x ) , x , 0 , oo ) = diff( if( x < 1 , x ^ 2 , 0 ) , x )",
    "theory( value= E[ X ^ 2 ] - max( E[ X ] , 0 ) )",
    r"$ \frac { x _ 1 } { \log ( 2 ) } < \int _ 0 ^ 1 \sqrt { | x | } d x $",
]


def test_fuzzed_text_gives_a_result_or_our_own_error():
    chance, results = random.Random(7), 0
    for _ in range(4000):
        words = chance.choice(SEEDS).split()
        for _ in range(chance.randint(1, 2)):
            at = chance.randrange(len(words))
            words[at : at + chance.randint(0, 1)] = chance.choices(WORDS.split(), k=chance.randint(0, 1))
        with contextlib.suppress(cq.CerteqError):
            value = read(" ".join(words), scope=SCOPE).expr
            assert (text(value) and latex(value)) if isinstance(value, sp.Basic) else str(value)
            results += 1
    assert results > 100
