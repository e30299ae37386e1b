"""The laws of money labels, with a proof of each derived formula."""

from collections.abc import Iterator

import sympy as sp
from sympy import Expr

from certeq.core.nodes import Equal, If, Less
from certeq.proofs.prover import decide
from certeq.proofs.trusted.verdict import Verdict
from certeq.symbolic.calculus.derivatives import derivative
from certeq.symbolic.calculus.mixtures import GammaMixture, m
from certeq.symbolic.derivation.stages import NamedValue, Stage
from certeq.symbolic.terms.binders import Exists, Integral, Limit
from certeq.symbolic.terms.formula import Formula, record, require, require_defined


def derived(mixture: GammaMixture, seconds: float) -> Iterator[tuple[Stage, list[Verdict]]]:
    """The density, the distribution function and relative risk aversion, each with its verdicts."""
    density, cdf, aversion = map(_tidied, (mixture.density, mixture.cdf, mixture.risk_aversion))
    positive = [Formula(Less(0, symbol)) for symbol in (m, *mixture.parameters)]

    def verdict(left: Expr, right: Expr) -> Verdict:
        def claim() -> Equal:
            equation = require_defined(Equal(left, right))
            for node in left.atoms(Limit, Integral):
                require(Exists(node), "it has no finite value")
            return equation

        return decide(record(claim), positive, seconds=seconds)

    def slope(term: Expr) -> Expr:
        return derivative(Formula(term), m).expr

    p, psi, r = (sp.Function(name)(m) for name in ("p", "psi", "R"))
    parts = (NamedValue(p, mixture.density_integral), NamedValue(p, density))
    yield Stage(f"Density, for {mixture.about}", parts), [verdict(mixture.density_integral, density)]
    x = sp.Symbol("x")
    ends = (Limit(x, If(Less(0, x), cdf.xreplace({m: x}), sp.nan), end) for end in (sp.S.Zero, sp.oo))
    checks = [verdict(slope(cdf), density), *map(verdict, ends, (sp.S.Zero, sp.S.One))]
    title = "Its distribution function: the derivative is p, and it runs from 0 to 1"
    yield Stage(title, (NamedValue(psi, mixture.cdf_integral), NamedValue(psi, cdf))), checks
    title = "Its relative risk aversion, -m psi''/psi'"
    yield Stage(title, (NamedValue(r, aversion),)), [verdict(-m * slope(density) / density, aversion)]


def _tidied(term: Expr) -> Expr:
    """SymPy's shortest proposal."""
    positive = {symbol: sp.Dummy(symbol.name, positive=True) for symbol in term.free_symbols}
    calls = {call: sp.Dummy(positive=True) for call in term.atoms(sp.besselk)}
    expanded = sp.expand(term.xreplace(calls).xreplace(positive))
    back = {new: old for old, new in (positive | calls).items()}
    forms = (sp.powsimp(form, combine="exp").xreplace(back) for form in (sp.factor(expanded), expanded))
    return min((term, *forms), key=sp.count_ops)
