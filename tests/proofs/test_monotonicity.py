import sympy as sp

from certeq.proofs.trusted.rules.monotonicity import by_form, by_summands
from tests.proofs.twins import term, twins

x, z = sp.symbols("x z")
RATIO = "(p*x + 1)/(p*x + 1 + c) <= (p*z + 1)/(p*z + 1 + c)"
SUM = "x^3 + (x - 1)*x <= z^3 + (z - 1)*z"

test_twins = twins(
    (by_summands, ["x <= 1; z > 0 | 0 < 1 - x + z", 1 - x], ["x <= 1; z > 0 | 0 < 1 - x + z - c", 1 - x]),
    (by_summands, ["x < 1; z >= 0 | 0 < 1 - x + z", 1 - x], ["x <= 1; z >= 0 | 0 < 1 - x + z", 1 - x]),
    (
        by_form,
        [f"0 < x; x <= z; p > 0; c >= 0 | {RATIO}", x, z, ()],
        [f"0 < x; x <= z; p > 0 | {RATIO}", x, z, ()],
    ),
    (by_form, ["x <= z | x^3 <= z^3", x, z, ()], ["z <= x | x^3 <= z^3", x, z, ()]),
    (by_form, ["0 < x; x <= z | -1/x <= -1/z", x, z, ()], ["x < 0; 0 < z | -1/x <= -1/z", x, z, ()]),
    (by_form, ["x <= z | x <= z", x, z, ()], ["x <= z | x <= z - 1", x, z, ()]),
    (
        by_form,
        [f"1/2 <= x; x <= z | {SUM}", x, z, (term("(x - 1)*x"),)],
        [f"0 <= x; x <= z | {SUM}", x, z, (term("(x - 1)*x"),)],
    ),
)
