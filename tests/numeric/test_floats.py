import numpy as np
import pytest
import sympy as sp

from certeq.numeric import compare
from certeq.numeric.floats import margins as floats
from certeq.numeric.floats.batches import Batch
from certeq.numeric.solvers import solver
from certeq.symbolic.notation.inputs import as_lottery, as_theory

G = sp.Symbol("g")
FIRST = ["(100, 1/2; 0)", "(30, 1/4; 10, 1/4; -20)", "7", "(-5, 1/2; -20)", "(100, 1/4; 10)"]
SECOND = ["30", "(10, 1/2; 0)", "(30, 1/4; 10, 1/2; 0)", "-20", "(100, 1/2; 0)"]
A, B = (Batch.rounded([as_lottery(text) for text in texts]) for texts in (FIRST, SECOND))


def certified(theory, a, b):
    share = compare.share(theory, a, b, 15)
    return float(compare.margin(theory, a, b, 15)) if share is None else 2 * float(share) - 1


@pytest.mark.parametrize(
    "text", ["cpt(w=tk(g), w_loss=prelec(g))", "regret(q=d^3 + g*d)", "rps(k=2, phi=exp(g*s/20))"]
)
def test_margins_agree_with_ball_arithmetic(text):
    theory, settings = as_theory(text), [sp.Rational(3, 5), sp.S(2)]
    found = solver(theory).float_margins(A, B, (G,))(np.array(settings, float)[:, None])
    for row, setting in zip(found, settings, strict=True):
        fixed = theory.at({G: setting})
        pairs = zip(map(as_lottery, FIRST), map(as_lottery, SECOND), strict=True)
        expected = [certified(fixed, a, b) for a, b in pairs]
        assert row == pytest.approx(expected, rel=1e-12)
        assert solver(fixed).float_margins(A, B, rough=True)() == pytest.approx(expected, rel=1e-6)


def test_only_the_rows_and_settings_outside_the_domain_are_not_numbers():
    found = floats.values(as_theory("eu(u=x^g + (g - 3)/(g - 3))"), A, (G,))(np.array([[0.5], [2], [3]]))
    assert np.isnan(found).tolist() == [[False, True, False, True, False], [False] * 5, [True] * 5]
    assert found[1] == pytest.approx([5001, 451, 50, 213.5, 2576])
