import mpmath as mp
import pytest
import sympy as sp
from flint import acb

from certeq.core.functions import SHORTFALLS


@pytest.mark.parametrize("head", SHORTFALLS)
@pytest.mark.parametrize("y", [1, 2, 7])
def test_a_sigmoids_shortfall(head, y):
    ball, leading = SHORTFALLS[head]
    with mp.workdps(60):
        exact = float(1 - getattr(mp, head.__name__)(y))
    assert float(ball(acb(y)).real) == pytest.approx(exact, rel=1e-12, abs=0)
    assert 0.5 <= exact / float(leading(sp.S(y))) <= 1
